# Written by scripts/write_tasks.py.
task: cocogen_schema_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: schema
format: text
metadata:
  version: 4
