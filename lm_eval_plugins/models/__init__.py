"""`hf-shared-prefix`: the `hf` back end, with each shared prefix of the prompts computed and read once."""

NAME = "hf-shared-prefix"


def register() -> None:
    """By name, so that torch is not imported yet. The built-in back ends go first: an empty registry loads them."""
    import lm_eval.models  # noqa: F401
    from lm_eval.api.registry import model_registry

    if NAME not in model_registry:
        model_registry.register(NAME, target="lm_eval_plugins.models.shared_prefix:SharedPrefixLM")
