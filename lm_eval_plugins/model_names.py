"""What a model is called, and which of its arguments make it another model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from cocogen_tasks.loss import LossRun
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.redaction import is_secret, redacted

AnyRun = TypeVar("AnyRun", bound=Run | LossRun)

NAME_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")  # the harness's order
_CHANGE_NO_ANSWER = (
    *("device", "batch_size", "max_batch_size", "parallelize", "trust_remote_code", "cache_dir", "seed"),
    *("num_concurrent", "max_retries", "timeout", "verify_certificate"),
    *("gpu_memory_utilization", "tensor_parallel_size", "data_parallel_size", "enable_prefix_caching"),
)


def identify(backend: str, arguments: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """The name, and the other arguments that matter. Neither holds a credential."""
    key = next((key for key in NAME_KEYS if key in arguments), None)
    rest = {
        name: str(redacted(value))
        for name, value in sorted(arguments.items())
        if name != key and name not in _CHANGE_NO_ANSWER and not is_secret(name)
    }
    return str(redacted(arguments[key])) if key else backend, rest


def tell_apart(runs: Sequence[AnyRun]) -> list[AnyRun]:
    """Where one name stands for several models, such as two revisions, each gets the arguments that differ."""
    named = []
    for name, own in grouped(runs, lambda run: run.model).items():
        keys = sorted({key for run in own for key in run.model_arguments})
        varied = [key for key in keys if len({run.model_arguments.get(key) for run in own}) > 1]
        for run in own:
            marks = ", ".join(f"{key}={run.model_arguments[key]}" for key in varied if key in run.model_arguments)
            named.append(replace(run, model=f"{name} ({marks})" if marks else name))
    return named
