# Written by scripts/write_tasks.py.
task: cocogen_bfcl_live_xml
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: bfcl_live
format: xml
metadata:
  version: 2
