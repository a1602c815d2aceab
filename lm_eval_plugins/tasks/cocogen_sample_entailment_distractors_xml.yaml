# Written by scripts/write_tasks.py.
include: cocogen_entailment_distractors_xml.yaml
task: cocogen_sample_entailment_distractors_xml
sample: true
num_fewshot: 3
