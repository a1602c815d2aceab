# Written by scripts/write_tasks.py.
include: cocogen_propara_xml.yaml
task: cocogen_sample_propara_xml
sample: true
num_fewshot: 3
