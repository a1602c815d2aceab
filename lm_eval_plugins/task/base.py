"""What both kinds of task do for the harness: their configuration, their metrics, and finding their model."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask

from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.prompting.planning import Plan
from lm_eval_plugins.harness.asking import Asker
from lm_eval_plugins.harness.backends import calling_model
from lm_eval_plugins.harness.scores import Score, stderr_of, value_of
from lm_eval_plugins.harness.specs import OWN_KEYS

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


class BaseTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any], metrics: Sequence[Metric], dealt: bool = False, **settings: Any) -> None:
        self._metrics = {metric.name: metric for metric in metrics}
        self._model: Any = None
        self._handed: tuple[Any, Plan | None] | None = None
        #: With `--model_args`, which are never written anywhere.
        self._given_metadata = dict(config.get("metadata", {}))
        if ignored := [key for key in _WITHOUT_EFFECT if key in config]:
            logger.warning("%s: a cocogen task does not use %s.", config["task"], ", ".join(ignored))
        given = {key: value for key, value in config.items() if key not in ("class", *OWN_KEYS, *ignored)}
        # Given a metric that it does not know, the harness looks for it on the network.
        super().__init__(config=given | settings | {"metric_list": [], "metadata": own_metadata(config)})
        for metric in metrics:
            self._declare(metric, is_plain=not (metric.corpus or dealt))

    def hand_over(self, model: Any, plan: Plan | None) -> None:
        """`cocogen run` plans for all formats together, and gives the harness a model that it has wrapped itself."""
        self._handed = model.lm if isinstance(model, Asker) else model, plan

    def _find_model(self) -> None:
        self._model = self._handed[0] if self._handed else calling_model()

    def _declare(self, metric: Metric, is_plain: bool) -> None:
        higher_is_better = {"higher": True, "lower": False, "nearer": None}[metric.better]
        self.config.metric_list.append({"metric": metric.name, "higher_is_better": higher_is_better})
        self._higher_is_better[metric.name] = higher_is_better
        self._aggregation_list[metric.name] = mean if is_plain else partial(value_of, metric)
        if not is_plain:
            # The harness has a standard error for its own aggregations only, but a metric of this name fills it in.
            self._aggregation_list[f"{metric.name}_stderr"] = partial(stderr_of, metric)

    def _scores(self, statistics: dict[str, Any], draw: int = 0) -> dict[str, Score]:
        metrics = {key: self._metrics[key.removesuffix("_stderr")] for key in self._aggregation_list}
        return {key: Score.of(metric, statistics[metric.name], draw) for key, metric in metrics.items()}

    @property
    def _model_arguments(self) -> dict[str, Any]:
        """A model that was loaded beforehand may come with none, and then tells its own folder."""
        loaded_from = getattr(self._model, "pretrained", None)
        return ({"pretrained": loaded_from} if isinstance(loaded_from, str) else {}) | self._given_metadata

    def fewshot_docs(self) -> None:
        """None, which turns off the harness's sampler: it would draw anew for every query."""

    def build_all_requests(self, **arguments: Any) -> None:
        # The harness's cache of requests keys on neither the seed nor our options, and prompts are quick to build.
        super().build_all_requests(**arguments | {"cache_requests": False, "rewrite_requests_cache": False})

    @property
    def _predicts_only(self) -> bool:
        return "bypass" in self._metric_fn_list
