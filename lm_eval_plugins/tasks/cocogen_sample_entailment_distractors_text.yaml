# Written by scripts/write_tasks.py.
include: cocogen_entailment_distractors_text.yaml
task: cocogen_sample_entailment_distractors_text
sample: true
num_fewshot: 3
