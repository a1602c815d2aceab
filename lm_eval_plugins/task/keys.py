"""Keeps credentials out of all that a plain `lm_eval` writes or prints of a run with one of our tasks."""

from typing import Any

from lm_eval.utils import simple_parse_args_string

from cocogen_tasks.core.redaction import REDACTED, is_secret, redacted, redacted_arguments
from lm_eval_plugins.internals import redact_results


def protect_keys() -> None:
    redact_results(_redact, redacted_arguments)


def _redact(results: dict[str, Any]) -> None:
    """The harness copies the model's arguments into every task's metadata, and the settings into every sample."""
    config = results["config"]
    given = config["model_args"] or {}
    names = simple_parse_args_string(given) if isinstance(given, str) else given
    config.update({name: redacted_arguments(config.get(name)) for name in ("model_args", "gen_kwargs")})
    for task in results.get("configs", {}).values():
        if metadata := task.get("metadata"):
            task["metadata"] = metadata | redacted({name: metadata[name] for name in names if name in metadata})
        if "generation_kwargs" in task:
            task["generation_kwargs"] = _without_keys(task["generation_kwargs"])
    for sample in (one for own in results.get("samples", {}).values() for one in own):
        sample["arguments"] = [tuple(map(_without_keys, own)) for own in sample["arguments"]]


def _without_keys(settings: Any) -> Any:
    """Only at their top: a schema below may have a field called `key`."""
    if not isinstance(settings, dict):
        return settings
    return {name: REDACTED if is_secret(name) else value for name, value in settings.items()}
