# Written by scripts/write_tasks.py.
task: cocogen_bfcl_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: bfcl
format: text
metadata:
  version: 2
