# Does the choice of Python format matter?
format_version: 1
tasks: [cocogen_proscript_script, cocogen_proscript_edges, cocogen_explagraphs]
formats: [code, tree, networkx, add_edge]
seeds: [1, 2, 3]
