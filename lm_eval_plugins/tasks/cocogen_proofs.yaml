group: cocogen_proofs
task:
  - cocogen_entailment
  - cocogen_entailment_distractors
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 2
