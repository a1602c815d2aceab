"""The published files, pinned."""

from cocogen_tasks.files.sources import COCOGEN, Source

EXPLAGRAPHS = "swarnaHub/ExplaGraphs/67ecab19d9a13ab91e09e99bd94e0480b705c1b7/data"
SOURCES = {
    "explagraphs/train.tsv": Source(
        f"{EXPLAGRAPHS}/train.tsv", "83eb96f38b1d91d0299924f6050c3ec173a7c5c5a7a3921908cc7fd46d27bba3"
    ),
    "explagraphs/dev.tsv": Source(
        f"{EXPLAGRAPHS}/dev.tsv", "1b7e069501cf6f2d7f5d98fe6f0950ee8bd9a0f1986054ecb23873854993745a"
    ),
    "explagraphs/relations.txt": Source(
        f"{EXPLAGRAPHS}/relations.txt", "fa067901224e660573cb67ea691a96d3d21e20440f1f94ae26341ae645ab799d"
    ),
    "explagraphs/dev_predicted_stance.jsonl": Source(
        f"{COCOGEN}/explagraphs/dev.jsonl", "677760bfb3dd2473c5de251fb9126d591e83ec2dedb7218f16699d44bdbbe7ed"
    ),
    "prompts/explagraphs.txt": Source(
        f"{COCOGEN}/explagraphs/prompt.txt", "0a09ab2185dc25e19d5cb951d00ed8b8282e28bf905c22cb9c6546a9410f8872"
    ),
}
