# Written by scripts/write_tasks.py.
include: cocogen_entailment_json.yaml
task: cocogen_sample_entailment_json
sample: true
num_fewshot: 3
