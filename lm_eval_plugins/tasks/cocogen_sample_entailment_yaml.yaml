# Written by scripts/write_tasks.py.
include: cocogen_entailment_yaml.yaml
task: cocogen_sample_entailment_yaml
sample: true
num_fewshot: 3
