# Written by scripts/write_tasks.py.
include: cocogen_explagraphs_yaml.yaml
task: cocogen_sample_explagraphs_yaml
sample: true
num_fewshot: 5
