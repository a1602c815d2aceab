"""What both kinds of task do for the harness: their configuration, their metrics, and finding their model."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask

from cocogen_tasks.core.metric import Metric, Statistic
from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.harness.sample_logs import HIGHER_IS_BETTER, logged_metrics
from lm_eval_plugins.harness.specs import OWN_KEYS
from lm_eval_plugins.internals import declare_metric
from lm_eval_plugins.task.keys import protect_keys
from lm_eval_plugins.task.processes import close_the_group_at_exit

logger = logging.getLogger("lm_eval.cocogen")
Doc = dict[str, Any]
#: Keys of the harness's YAML whose work the benchmark and the format do.
_WITHOUT_EFFECT = (
    *("doc_to_text", "doc_to_target", "gen_prefix", "target_delimiter", "fewshot_delimiter", "fewshot_config"),
    *("dataset_path", "process_docs", "test_split", "fewshot_split", "metric_list", "process_results", "repeats"),
)


def own_metadata(config: dict[str, Any]) -> dict[str, Any]:
    """The harness merges `--model_args`, API keys included, into the metadata, and writes it to the results."""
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
        """A model that was loaded beforehand may come with none, and then tells its own folder."""
        loaded_from = getattr(self._model, "pretrained", None)
        return ({"pretrained": loaded_from} if isinstance(loaded_from, str) else {}) | self._given_metadata

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        """The harness calls this on every task, just before it evaluates them."""
        protect_keys()
        close_the_group_at_exit()

    def fewshot_docs(self) -> None:
        """None, which turns off the harness's sampler: it would draw anew for every query."""
