# The paper's main tables: the four tasks as code and as text, with three prompts each. It used five for ProPara.
# The text of edge prediction has the goal, as its code has. The paper's text lacks it.
format_version: 1
tasks: [cocogen]
formats: [code, text_goal]
seeds: [1, 2, 3]
