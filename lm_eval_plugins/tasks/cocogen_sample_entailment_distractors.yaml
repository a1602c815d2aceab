# Written by scripts/write_tasks.py.
include: cocogen_entailment_distractors.yaml
task: cocogen_sample_entailment_distractors
sample: true
num_fewshot: 3
