group: cocogen
task:
  - cocogen_proscript_script
  - cocogen_proscript_edges
  - cocogen_propara
  - cocogen_explagraphs
metadata:
  version: 1
