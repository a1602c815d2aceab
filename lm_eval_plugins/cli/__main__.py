from lm_eval_plugins.cli import main

main()
