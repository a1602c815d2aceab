# Written by scripts/write_tasks.py.
task: cocogen_proscript_script_dot
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_script
format: !function cocogen_tasks.benchmarks.proscript.formats.dot.ScriptDot
metadata:
  version: 5
