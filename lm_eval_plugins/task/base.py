"""What both kinds of task do for the harness: their configuration, their metrics, and what it prints and writes."""

import atexit
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask
from lm_eval.utils import simple_parse_args_string

from cocogen_tasks.core.metric import Metric, Statistic
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.core.redaction import REDACTED, is_secret, redacted, redacted_arguments
from lm_eval_plugins.harness.sample_logs import HIGHER_IS_BETTER, logged_metrics
from lm_eval_plugins.harness.specs import OWN_KEYS
from lm_eval_plugins.internals import declare_metric, redact_results

logger = logging.getLogger("lm_eval.cocogen")
Doc = dict[str, Any]
#: Keys of the harness's YAML whose work the benchmark and the format do.
_WITHOUT_EFFECT = (
    *("doc_to_text", "doc_to_target", "gen_prefix", "target_delimiter", "fewshot_delimiter", "fewshot_config"),
    *("dataset_path", "process_docs", "test_split", "fewshot_split", "metric_list", "process_results", "repeats"),
)


def own_metadata(config: dict[str, Any]) -> dict[str, Any]:
    """Picks our options from a task's metadata, into which the harness merges `--model_args` and their API keys."""
    return {
        key: value for key, value in config.get("metadata", {}).items() if key.startswith(PREFIX) or key == "version"
    }


class Score(float):
    """A plain number in the harness's log, which holds all that a metric needs in its table."""

    statistic: Statistic
    draw: int


def _value(metric: Metric, scores: Sequence[Score]) -> float:
    return metric.value([score.statistic for score in scores])


def _stderr(metric: Metric, scores: Sequence[Score]) -> float | str:
    error = metric.stderr([score.statistic for score in scores], [score.draw for score in scores])
    return "N/A" if error is None else error


class BaseTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any], metrics: Sequence[Metric], dealt: bool = False, **settings: Any) -> None:
        self._model: Any = None
        #: With `--model_args`, which are never written anywhere.
        self._given_metadata = dict(config.get("metadata", {}))
        if ignored := [key for key in _WITHOUT_EFFECT if key in config]:
            logger.warning("%s: a cocogen task does not use %s.", config["task"], ", ".join(ignored))
        given = {key: value for key, value in config.items() if key not in ("class", *OWN_KEYS, *ignored)}
        super().__init__(config=given | settings | {"metric_list": [], "metadata": own_metadata(config)})
        self._by_key = logged_metrics(metrics, dealt)
        for key, metric in self._by_key.items():
            aggregate: Any = partial(_value if key == metric.name else _stderr, metric)
            is_plain = f"{metric.name}_stderr" not in self._by_key
            declare_metric(self, key, mean if is_plain else aggregate, HIGHER_IS_BETTER[metric.better])

    def _scores(self, statistics: Mapping[str, Statistic], draw: int = 0) -> dict[str, Score]:
        scores = {}
        for key, metric in self._by_key.items():
            scores[key] = score = Score(metric.own_value(statistics[metric.name]))
            score.statistic, score.draw = statistics[metric.name], draw
        return scores

    @property
    def _model_arguments(self) -> dict[str, Any]:
        """The model's arguments. One that was loaded beforehand may have none, and then names its folder."""
        loaded_from = getattr(self._model, "pretrained", None)
        return ({"pretrained": loaded_from} if isinstance(loaded_from, str) else {}) | self._given_metadata

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        """Prepares the run. The harness calls this on every task, just before it evaluates them."""
        protect_keys()
        close_the_group_at_exit()

    def fewshot_docs(self) -> None:
        """Gives None to turn off the harness's sampler, which would draw new shots for every query."""


def protect_keys() -> None:
    """Keeps credentials out of all that a plain `lm_eval` writes or prints of this run."""
    redact_results(_redact, redacted_arguments)


def _redact(results: dict[str, Any]) -> None:
    """Removes keys from results. The harness copies them into every task's metadata and every sample."""
    config = results["config"]
    given = config["model_args"] or {}
    names = simple_parse_args_string(given) if isinstance(given, str) else given
    config.update({name: redacted_arguments(config.get(name)) for name in ("model_args", "gen_kwargs")})
    for task in results.get("configs", {}).values():
        if metadata := task.get("metadata"):
            task["metadata"] = metadata | redacted({name: metadata[name] for name in names if name in metadata})
        if "generation_kwargs" in task:
            task["generation_kwargs"] = _without_keys(task["generation_kwargs"])
    for sample in (sample for samples in results.get("samples", {}).values() for sample in samples):
        sample["arguments"] = [tuple(map(_without_keys, arguments)) for arguments in sample["arguments"]]


def _without_keys(settings: Any) -> Any:
    """Hides the keys at the top of some settings. A schema further down may have a field called `key`."""
    if not isinstance(settings, dict):
        return settings
    return {name: REDACTED if is_secret(name) else value for name, value in settings.items()}


def close_the_group_at_exit() -> None:
    """Closes the processes of `accelerate launch` in order, before Python shuts down.

    Else a thread may still be freeing the last message's tensors, and its process aborts. The launcher then kills the
    first process, which may not have written the results.
    """
    atexit.unregister(_close)
    atexit.register(_close)


def _close() -> None:
    group = sys.modules.get("torch.distributed")
    has_crashed = hasattr(sys, "last_value")  # the others would then never meet it
    if group and group.is_available() and group.is_initialized() and not has_crashed:
        group.destroy_process_group()


def headlines_first(make_table: Callable[[dict[str, Any]], str], results: dict[str, Any]) -> str:
    """Makes the harness's table with only the headline metrics of our tasks, and then gives their other metrics.

    One task has those in a second table. Several have a line each.
    """
    leading, others = dict(results["results"]), {}
    for task, values in results["results"].items():
        declared = results.get("configs", {}).get(task, {}).get("metadata", {}).get("benchmark")
        if isinstance(declared, dict) and "headline" in declared:
            metrics = {key: key.partition(",")[0].removesuffix("_stderr") for key in values if "," in key}
            rest = [key for key, metric in metrics.items() if metric not in declared["headline"]]
            if len(rest) < len(metrics):
                leading[task] = {key: value for key, value in values.items() if key not in rest}
                others[task] = {key: values[key] for key in rest}
    table = make_table(results | {"results": leading})
    if not others:
        return table
    if len(others) == 1:
        return f"{table}\nOther metrics:\n{make_table(results | {'results': others, 'group_subtasks': {}})}"
    lines = [
        f"{task}: " + ", ".join(f"{key.partition(',')[0]} {values[key]:.3g}" for key in values if "_stderr," not in key)
        for task, values in others.items()
    ]
    return "\n".join([table, "Other metrics, whose standard errors --output_path keeps:", *lines, ""])
