# Written by scripts/write_tasks.py.
task: cocogen_propara_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: propara
format: !function cocogen_tasks.benchmarks.propara.formats.text.TableText
metadata:
  version: 4
