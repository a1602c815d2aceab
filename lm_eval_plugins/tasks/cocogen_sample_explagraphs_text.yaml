# Written by scripts/write_tasks.py.
include: cocogen_explagraphs_text.yaml
task: cocogen_sample_explagraphs_text
sample: true
num_fewshot: 5
