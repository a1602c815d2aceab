# Written by scripts/write_tasks.py.
include: cocogen_explagraphs.yaml
task: cocogen_sample_explagraphs
sample: true
num_fewshot: 5
