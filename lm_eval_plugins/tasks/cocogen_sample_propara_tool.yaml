# Written by scripts/write_tasks.py.
include: cocogen_propara_tool.yaml
task: cocogen_sample_propara_tool
sample: true
num_fewshot: 3
