# Written by scripts/write_tasks.py.
task: cocogen_propara
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: propara
format: !function cocogen_tasks.benchmarks.propara.formats.code.TableCode
metadata:
  version: 4
