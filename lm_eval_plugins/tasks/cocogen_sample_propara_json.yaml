# Written by scripts/write_tasks.py.
include: cocogen_propara_json.yaml
task: cocogen_sample_propara_json
sample: true
num_fewshot: 3
