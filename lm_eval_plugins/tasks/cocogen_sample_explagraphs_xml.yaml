# Written by scripts/write_tasks.py.
include: cocogen_explagraphs_xml.yaml
task: cocogen_sample_explagraphs_xml
sample: true
num_fewshot: 5
