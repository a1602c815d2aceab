"""All that knows lm-evaluation-harness.

Every start of Python imports this file, by way of the hook, so it imports nothing until a name is asked for.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lm_eval_plugins.analysis import Results, changes, compare, load, score, triage, verdict
    from lm_eval_plugins.experiments import improve, run
    from lm_eval_plugins.generation import Generated, UnreadableAnswer, generate

__all__ = [
    "Generated",
    "Results",
    "UnreadableAnswer",
    "changes",
    "compare",
    "generate",
    "improve",
    "load",
    "run",
    "score",
    "triage",
    "verdict",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    homes = dict.fromkeys(("improve", "run"), "experiments")
    homes |= dict.fromkeys(("Generated", "UnreadableAnswer", "generate"), "generation")
    module = homes.get(name, "analysis")
    return getattr(import_module(f"{__name__}.{module}"), name)
