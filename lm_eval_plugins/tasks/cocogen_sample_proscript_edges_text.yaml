# Written by scripts/write_tasks.py.
include: cocogen_proscript_edges_text.yaml
task: cocogen_sample_proscript_edges_text
sample: true
num_fewshot: 5
