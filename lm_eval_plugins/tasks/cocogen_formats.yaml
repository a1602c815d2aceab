# Written by scripts/write_tasks.py.
group: cocogen_formats
task:
  - cocogen_proscript_script
  - cocogen_proscript_script_text
  - cocogen_proscript_script_json
  - cocogen_proscript_script_yaml
  - cocogen_proscript_script_xml
  - cocogen_proscript_script_tree
  - cocogen_proscript_script_networkx
  - cocogen_proscript_script_dot
  - cocogen_proscript_script_edgelist
  - cocogen_proscript_edges
  - cocogen_proscript_edges_text
  - cocogen_proscript_edges_json
  - cocogen_proscript_edges_yaml
  - cocogen_proscript_edges_xml
  - cocogen_proscript_edges_tree
  - cocogen_proscript_edges_networkx
  - cocogen_proscript_edges_dot
  - cocogen_proscript_edges_edgelist
  - cocogen_proscript_edges_text_goal
  - cocogen_propara
  - cocogen_propara_text
  - cocogen_propara_json
  - cocogen_propara_yaml
  - cocogen_propara_xml
  - cocogen_explagraphs
  - cocogen_explagraphs_text
  - cocogen_explagraphs_json
  - cocogen_explagraphs_yaml
  - cocogen_explagraphs_xml
  - cocogen_explagraphs_add_edge
  - cocogen_explagraphs_tree
  - cocogen_entailment
  - cocogen_entailment_text
  - cocogen_entailment_json
  - cocogen_entailment_yaml
  - cocogen_entailment_xml
  - cocogen_entailment_distractors
  - cocogen_entailment_distractors_text
  - cocogen_entailment_distractors_json
  - cocogen_entailment_distractors_yaml
  - cocogen_entailment_distractors_xml
aggregate_metric_list:
  - metric: skill
    weight_by_size: false
metadata:
  version: 3
