# Written by scripts/write_tasks.py.
task: cocogen_entailment_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: entailment
format: xml
metadata:
  version: 3
