# Written by scripts/write_tasks.py.
task: cocogen_proscript_script_json
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_script
format: json
metadata:
  version: 5
