# Written by scripts/write_tasks.py.
include: cocogen_explagraphs_tool.yaml
task: cocogen_sample_explagraphs_tool
sample: true
num_fewshot: 5
