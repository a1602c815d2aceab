# Written by scripts/write_tasks.py.
include: cocogen_entailment_distractors_json.yaml
task: cocogen_sample_entailment_distractors_json
sample: true
num_fewshot: 3
