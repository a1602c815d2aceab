# Written by scripts/write_tasks.py.
task: cocogen_propara_json
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: propara
format: json
metadata:
  version: 4
