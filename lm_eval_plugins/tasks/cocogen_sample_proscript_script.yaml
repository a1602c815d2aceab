# Written by scripts/write_tasks.py.
include: cocogen_proscript_script.yaml
task: cocogen_sample_proscript_script
sample: true
num_fewshot: 5
