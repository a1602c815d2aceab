# Written by scripts/write_tasks.py.
include: cocogen_explagraphs_json.yaml
task: cocogen_sample_explagraphs_json
sample: true
num_fewshot: 5
