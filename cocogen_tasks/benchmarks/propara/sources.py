"""The published files, pinned."""

from cocogen_tasks.files.sources import COCOGEN, Source

PROPARA = "allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data"
SOURCES = {
    "propara/train/answers.tsv": Source(
        f"{PROPARA}/train/answers.tsv", "2f2b014aa071583f9180cd8487c855438821abe1c9aae5474ac685854934e8cd"
    ),
    "propara/train/sentences.tsv": Source(
        f"{PROPARA}/train/sentences.tsv", "e14ff5f915ced3c5cf068262050e8cd4b830e137129d452dd40b406fa6f03888"
    ),
    "propara/dev/answers.tsv": Source(
        f"{PROPARA}/dev/answers.tsv", "a496afe5bb2b81ad79b0da7a935f81d5d0a6b4cefc89d865ba09fece38a30217"
    ),
    "propara/dev/sentences.tsv": Source(
        f"{PROPARA}/dev/sentences.tsv", "088906d9f64ce15513350b6985d1e843282928ce1eb17737b205883d7a4cabb1"
    ),
    "propara/test/answers.tsv": Source(
        f"{PROPARA}/test/answers.tsv", "cf1a71f38ccad7609e54b1dcf5cbc6e342ea3d2513490c0c09883d5bd80625d6"
    ),
    "propara/test/sentences.tsv": Source(
        f"{PROPARA}/test/sentences.tsv", "87787ef5fa5d0c3825e428c55e2d3af246a0146a546e7883559f5a2c7f4377e3"
    ),
    "prompts/propara.txt": Source(
        f"{COCOGEN}/propara/prompt.txt", "ea08479f7d881f8645e7ae5ffebd5195c3fa0f35547623cc1559322f35f6d730"
    ),
}
