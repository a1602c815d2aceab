# Written by scripts/write_tasks.py.
include: cocogen_proscript_script_text.yaml
task: cocogen_sample_proscript_script_text
sample: true
num_fewshot: 5
