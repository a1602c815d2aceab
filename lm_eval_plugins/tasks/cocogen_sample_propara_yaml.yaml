# Written by scripts/write_tasks.py.
include: cocogen_propara_yaml.yaml
task: cocogen_sample_propara_yaml
sample: true
num_fewshot: 3
