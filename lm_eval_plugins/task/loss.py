"""The task that measures how likely a model finds the gold structures' text."""

from collections.abc import Callable, Sequence
from typing import Any

import datasets

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.runs import loss
from cocogen_tasks.runs.models import checksum_of_weights
from cocogen_tasks.upgrading import VERSIONS
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.internals import calling_model, predicts_only
from lm_eval_plugins.task.base import BaseTask, Doc, own_metadata


class LossTask(BaseTask):
    def __init__(self, config: dict[str, Any]) -> None:
        self._kind = config["loss"]
        self.documents, self._unpublished = Catalog().loss_documents(self._kind, own_metadata(config))
        self._count: Callable[[str], int] | None = None
        super().__init__(config, loss.LOSS_METRICS, test_split="test", num_fewshot=0)

    def download(self, dataset_kwargs: Any = None, **kwargs: Any) -> None:
        docs = [{"id": name, "text": text} for name, text in self.documents.items()]
        self.dataset = datasets.DatasetDict({"test": datasets.Dataset.from_list(docs)})

    def doc_to_text(self, doc: Doc, doc_to_text: Any = None) -> str:
        return ""

    def doc_to_target(self, doc: Doc, doc_to_target: Any = None) -> str:
        return str(doc["text"])

    def build_all_requests(self, **arguments: Any) -> None:
        self._model = calling_model()
        self._count = describe(self._model, self._model_arguments).count
        if self._count is None:
            raise CocogenError(f"{self.config.task} needs a back end with a tokenizer and log-probabilities.")
        docs = self.doc_iterator(limit=arguments.get("limit"), samples=arguments.get("samples"))
        self.config.metadata["signature"] = {
            "format_version": VERSIONS["signature"],
            "task": self.config.task,
            "task_version": self.config.metadata.get("version", 1),
            "loss": self._kind,
            "data_checksum": loss.checksum({doc["id"]: doc["text"] for _, doc in docs}),
            "published_data": not self._unpublished,
            "unpublished_files": self._unpublished,
            "weights": checksum_of_weights(self._model_arguments),
        }
        # The harness's cache of requests does not key on our options.
        super().build_all_requests(**arguments | {"cache_requests": False, "rewrite_requests_cache": False})

    def process_results(self, doc: Doc, results: Sequence[float]) -> dict[str, Any]:
        if predicts_only(self) or self._count is None:
            return {"bypass": None}
        statistic = [-float(results[0]), float(self._count(doc["text"])), float(len(doc["text"].encode()))]
        return self._scores({metric.name: statistic for metric in loss.LOSS_METRICS})
