# Written by scripts/write_tasks.py.
task: cocogen_fresh_plans_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: fresh_plans
format: xml
metadata:
  version: 3
