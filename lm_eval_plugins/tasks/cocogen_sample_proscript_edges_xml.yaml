# Written by scripts/write_tasks.py.
include: cocogen_proscript_edges_xml.yaml
task: cocogen_sample_proscript_edges_xml
sample: true
num_fewshot: 5
