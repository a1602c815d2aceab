# Written by scripts/write_tasks.py.
task: cocogen_proscript_edges_text_goal
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_edges
format: !function cocogen_tasks.benchmarks.proscript.formats.text.ScriptTextWithGoal
metadata:
  version: 5
