"""`hf-shared-prefix`: the `hf` back end, with each shared prefix of the prompts computed and read once."""

NAME = "hf-shared-prefix"


def register() -> None:
    """Registers the `cocogen` back end by name, so that torch is not imported yet.

    The harness's own back ends are loaded first, because it loads them only while its registry is empty.
    """
    import lm_eval.models  # noqa: F401
    from lm_eval.api.registry import model_registry

    if NAME not in model_registry:
        model_registry.register(NAME, target="lm_eval_plugins.models.shared_prefix:SharedPrefixLM")
