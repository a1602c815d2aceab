# Written by scripts/write_tasks.py.
include: cocogen_proscript_edges_yaml.yaml
task: cocogen_sample_proscript_edges_yaml
sample: true
num_fewshot: 5
