# Written by scripts/write_tasks.py.
include: cocogen_proscript_edges_json.yaml
task: cocogen_sample_proscript_edges_json
sample: true
num_fewshot: 5
