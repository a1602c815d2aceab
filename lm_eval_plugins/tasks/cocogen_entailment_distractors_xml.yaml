# Written by scripts/write_tasks.py.
task: cocogen_entailment_distractors_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment_distractors
format: xml
metadata:
  version: 3
