# Written by scripts/write_tasks.py.
task: cocogen_text2kg_webnlg_tool
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: text2kg_webnlg
format: tool
metadata:
  version: 2
