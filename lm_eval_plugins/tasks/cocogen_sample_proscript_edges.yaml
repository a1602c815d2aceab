# Written by scripts/write_tasks.py.
include: cocogen_proscript_edges.yaml
task: cocogen_sample_proscript_edges
sample: true
num_fewshot: 5
