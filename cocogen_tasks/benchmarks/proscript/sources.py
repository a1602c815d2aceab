"""The published files, pinned."""

from cocogen_tasks.files.sources import COCOGEN, Source

SOURCES = {
    "proscript/train.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/train.jsonl", "git:22f114c0ac4fad87459be91f25a433836a913cab"
    ),
    "proscript/dev.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/dev.jsonl",
        "841386f34009b918c7a2dd1abf5c7e7955306f1fe0803560b058f1ff2116ddc3",
    ),
    "proscript/test.json": Source(
        "CyrenElysian/Non-Sequence/266ef5f95065997d516a5c87f262381496f62848/proscript/test.json",
        "94c1d3b4ea4e6e5fef23793f9a1548bf2cd5edbbac09fcfbbe78fd4518d653a5",
        caveat="proScript's test split is a third party's copy, which has not been compared with the authors' file. "
        "To use theirs, save it as proscript/test.jsonl in the data folder.",
    ),
    "prompts/proscript_script.txt": Source(
        f"{COCOGEN}/proscript_script_generation/prompt.txt",
        "d6b0b25117d212d7dff1cca1e603aa17c4cde25b19fc7e620bf076725463bc24",
    ),
    "prompts/proscript_edges.txt": Source(
        f"{COCOGEN}/proscript_edge_prediction/prompt.txt",
        "598943e60d5e68db35b2f6a41c95e1a952efe8c7de161591fefe86930bea4da2",
    ),
}
