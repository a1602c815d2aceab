# Written by scripts/write_tasks.py.
include: cocogen_proscript_script_json.yaml
task: cocogen_sample_proscript_script_json
sample: true
num_fewshot: 5
