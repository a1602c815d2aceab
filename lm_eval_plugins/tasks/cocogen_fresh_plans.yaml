# Written by scripts/write_tasks.py.
task: cocogen_fresh_plans
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: fresh_plans
format: !function cocogen_tasks.benchmarks.proscript.formats.code.ScriptCode
metadata:
  version: 3
