group: cocogen_fresh
task:
  - cocogen_fresh_plans
  - cocogen_fresh_states
  - cocogen_fresh_proofs
aggregate_metric_list:
  - metric: solved
    weight_by_size: false
  - metric: skill
    weight_by_size: false
metadata:
  version: 2
