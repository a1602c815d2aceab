# Written by scripts/write_tasks.py.
include: cocogen_entailment.yaml
task: cocogen_sample_entailment
sample: true
num_fewshot: 3
