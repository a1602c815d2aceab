# Written by scripts/write_tasks.py.
task: cocogen_fresh_states_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: fresh_states
format: !function cocogen_tasks.benchmarks.propara.formats.text.TableText
metadata:
  version: 2
