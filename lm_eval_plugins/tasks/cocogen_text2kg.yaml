group: cocogen_text2kg
task:
  - cocogen_text2kg_webnlg
  - cocogen_text2kg_tekgen
aggregate_metric_list:
  - metric: triple_f1
    weight_by_size: false
  - metric: skill
    weight_by_size: false
metadata:
  version: 1
