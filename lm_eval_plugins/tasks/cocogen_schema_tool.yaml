# Written by scripts/write_tasks.py.
task: cocogen_schema_tool
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: schema
format: tool
metadata:
  version: 4
