# Written by scripts/write_tasks.py.
task: cocogen_text2kg_tekgen
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: text2kg_tekgen
format: code
metadata:
  version: 2
