# Written by scripts/write_tasks.py.
task: cocogen_propara_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: propara
format: xml
metadata:
  version: 4
