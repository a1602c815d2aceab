# Written by scripts/write_tasks.py.
include: cocogen_propara.yaml
task: cocogen_sample_propara
sample: true
num_fewshot: 3
