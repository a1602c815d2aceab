# Written by scripts/write_tasks.py.
include: cocogen_propara_text.yaml
task: cocogen_sample_propara_text
sample: true
num_fewshot: 3
