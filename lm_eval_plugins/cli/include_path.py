from lm_eval_plugins.hook import TASKS


def include_path() -> None:
    """Print the folder for lm_eval's --include_path, for where the import hook is off."""
    print(TASKS)
