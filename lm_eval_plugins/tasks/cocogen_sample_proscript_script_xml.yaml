# Written by scripts/write_tasks.py.
include: cocogen_proscript_script_xml.yaml
task: cocogen_sample_proscript_script_xml
sample: true
num_fewshot: 5
