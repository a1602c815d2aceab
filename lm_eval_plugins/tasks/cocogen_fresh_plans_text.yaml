# Written by scripts/write_tasks.py.
task: cocogen_fresh_plans_text
class: !function lm_eval_plugins.task.CocogenTask
output_type: generate_until
benchmark: fresh_plans
format: !function cocogen_tasks.benchmarks.fresh.benchmark.PlanText
metadata:
  version: 3
