"""The published files, pinned."""

from cocogen_tasks.files.sources import Source

_FOLDER = "allenai/entailment_bank/daac2fdb7ab52ec3ef8f2953f59288c1edd7c2f0/data/processed_data/angles"
_CHECKSUMS = {
    "task_1/train.jsonl": "620f31c45f6c906012f27f926b1e9a1ed31573a463b0ed7ff842d84f1e42b713",
    "task_1/dev.jsonl": "48a6469a31f9cff23844c05d21e3345ddcbc474aeb48617cbc8162dafade2e8c",
    "task_1/test.jsonl": "1d984d5f7694f9b77f3087d9b5eb48d32e592c9e7b17826ad2ab664f68e8e82f",
    "task_2/train.jsonl": "80dfafd7242d1659426fe8c192d30da9ed6492d855fcdf51e505700802aadb56",
    "task_2/dev.jsonl": "61a1e84d3df6918e9db2d99647918876af02804e89985dfe23b2eaa7ed46a2ae",
    "task_2/test.jsonl": "456a288664d9ee5e408eea3f1f3df35ff3da3fa37c6ccbc6af6b14825ef13397",
}
SOURCES = {f"entailmentbank/{name}": Source(f"{_FOLDER}/{name}", checksum) for name, checksum in _CHECKSUMS.items()}
