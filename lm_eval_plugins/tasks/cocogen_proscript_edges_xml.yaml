# Written by scripts/write_tasks.py.
task: cocogen_proscript_edges_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: proscript_edges
format: xml
metadata:
  version: 5
