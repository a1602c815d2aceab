# Written by scripts/write_tasks.py.
include: cocogen_entailment_tool.yaml
task: cocogen_sample_entailment_tool
sample: true
num_fewshot: 3
