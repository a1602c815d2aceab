# Scores against model size. The paper's models are retired, so this takes an open family. --models replaces it.
format_version: 1
models: [HuggingFaceTB/SmolLM2-135M, HuggingFaceTB/SmolLM2-360M, HuggingFaceTB/SmolLM2-1.7B]
tasks: [cocogen]
formats: [code, text_goal]
seeds: [1, 2, 3]
