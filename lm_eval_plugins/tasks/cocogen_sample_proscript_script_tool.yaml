# Written by scripts/write_tasks.py.
include: cocogen_proscript_script_tool.yaml
task: cocogen_sample_proscript_script_tool
sample: true
num_fewshot: 5
