"""The Task classes behind the YAML files. What depends on the harness's task API stays in this file."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import datasets
from lm_eval.api.instance import Instance
from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask

from cocogen_tasks import loss
from cocogen_tasks.errors import CocogenError
from cocogen_tasks.fewshot.choice import DEFAULT_SEED, Shot
from cocogen_tasks.fewshot.prompts import Layout
from cocogen_tasks.fewshot.retrieval import count_same_inputs
from cocogen_tasks.metrics.base import Metric
from cocogen_tasks.options import PREFIX, Options
from cocogen_tasks.results.floors import compute_floors
from cocogen_tasks.results.run import checksum_of_ids
from cocogen_tasks.results.scoring import Answer, Sample, Scorer, cautions, count_flags
from cocogen_tasks.results.signature import FORMAT_VERSION
from cocogen_tasks.setup import Setup
from lm_eval_plugins.backends import Backend, calling_model, describe
from lm_eval_plugins.catalog import OWN_KEYS, Catalog, spec_of
from lm_eval_plugins.planning import Plan, Prompter, generation_settings

logger = logging.getLogger("lm_eval.cocogen")
Doc = dict[str, Any]


def own_metadata(config: dict[str, Any]) -> dict[str, Any]:
    """The harness merges `--model_args`, API keys included, into the metadata, and writes it to the results."""
    return {
        key: value for key, value in config.get("metadata", {}).items() if key.startswith(PREFIX) or key == "version"
    }


class _Task(ConfigurableTask):
    def __init__(self, config: dict[str, Any], metrics: Sequence[Metric], **settings: Any) -> None:
        given = {key: value for key, value in config.items() if key not in ("class", *OWN_KEYS)}
        # Given a metric that it does not know, the harness looks for it on the network.
        super().__init__(config=given | settings | {"metric_list": [], "metadata": own_metadata(config)})
        for metric in metrics:
            self._declare(metric)

    def _declare(self, metric: Metric) -> None:
        higher_is_better = {"higher": True, "lower": False, "nearer": None}[metric.better]
        self.config.metric_list.append({"metric": metric.name, "higher_is_better": higher_is_better})
        self._higher_is_better[metric.name] = higher_is_better
        self._aggregation_list[metric.name] = metric.value if metric.corpus else mean
        if metric.corpus:
            # The harness has a standard error for its own aggregations only, but a metric of this name fills it in.
            self._aggregation_list[f"{metric.name}_stderr"] = partial(_stderr, metric)

    def fewshot_docs(self) -> None:
        """None, which turns off the harness's sampler: it would draw anew for every query."""

    def build_all_requests(self, **arguments: Any) -> None:
        # The harness's cache of requests keys on neither the seed nor our options, and prompts are quick to build.
        super().build_all_requests(**arguments | {"cache_requests": False, "rewrite_requests_cache": False})

    @property
    def _predicts_only(self) -> bool:
        return "bypass" in self._metric_fn_list


class CocogenTask(_Task):
    def __init__(self, config: dict[str, Any]) -> None:
        self.setup = setup = Setup(spec_of(config), Options.from_metadata(own_metadata(config)))
        #: At most this many shots for a query, by id. `cocogen run` sets it, so that formats get the same shots.
        self.shot_caps: dict[str, int] = {}
        self._length_was_given = "max_length" in config.get("metadata", {})
        self._chosen: dict[str, Any] = dict(config.get("generation_kwargs") or {})
        self._seed = DEFAULT_SEED
        self._model: Any = None
        self._backend = Backend()
        self._plan: Plan | None = None
        self._samples: dict[tuple[str, tuple[str, ...]], Sample] = {}
        self._flags: dict[str, list[str]] = {}
        setup.check_data()
        super().__init__(
            config,
            setup.metrics,
            output_type="generate_until",
            test_split=setup.split_name,
            num_fewshot=setup.default_shots,
            target_delimiter="",
            generation_kwargs=generation_settings(setup, False, self._chosen),
        )

    # Data

    def download(self, dataset_kwargs: Any = None, **kwargs: Any) -> None:
        record = self.setup.benchmark.to_record
        docs = [{"id": example.id, **record(example.input, example.gold)} for example in self.setup.split.examples]
        self.dataset = datasets.DatasetDict({self.setup.split_name: datasets.Dataset.from_list(docs)})

    def _example(self, doc: Doc) -> Shot:
        return self.setup.split.by_id[doc["id"]]

    def selected(self, limit: int | None = None, samples: Sequence[int] | None = None) -> list[tuple[int, Shot]]:
        """The examples to run, each with the position by which the harness labels it."""
        examples = self.setup.split.examples
        if not samples:
            return list(enumerate(examples[: int(limit) if limit else None]))
        if outside := [index for index in samples if not 0 <= index < len(examples)]:
            raise CocogenError(f"--samples has {outside[0]}, and {self.config.task} has 0 to {len(examples) - 1}.")
        positions = {index: position for position, index in reversed(list(enumerate(samples)))}
        return sorted(((position, examples[index]) for index, position in positions.items()), key=lambda pair: pair[0])

    def doc_iterator(
        self, *, rank: int = 0, limit: int | None = None, world_size: int = 1, samples: Sequence[int] | None = None
    ) -> Iterator[tuple[int, Doc]]:
        """A sample log holds no config, so each doc also carries the signature, and its own shots and flags."""
        for position, example in islice(self.selected(limit, samples), rank, None, world_size):
            doc = {"id": example.id, **self.setup.benchmark.to_record(example.input, example.gold)}
            if self._plan:
                doc.update(shots=self._plan.shots.get(example.id), signature=self.config.metadata["signature"])
            if example.id in self._flags:
                doc["flags"] = self._flags[example.id]
            yield position, doc

    # Prompts

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        self._seed = DEFAULT_SEED if seed is None else seed

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            self._chosen = {**(self._chosen if update else {}), **value}
        super().set_config(key, value, update)

    def doc_to_text(self, doc: Doc, doc_to_text: Any = None) -> str:
        return self.setup.format.query(self._example(doc).input)

    def doc_to_target(self, doc: Doc, doc_to_target: Any = None) -> str:
        example = self._example(doc)
        return self.setup.format.target(example.input, example.gold)

    def _prompter(
        self,
        shots: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., Any] | None = None,
        **_: Any,
    ) -> Prompter:
        if shots < 0:
            raise CocogenError(f"The number of shots must be 0 or more, not {shots}.")
        chat = bool(apply_chat_template and chat_template)
        layout = Layout(chat, chat and bool(fewshot_as_multiturn), system_instruction or None)
        return Prompter(self.setup, shots, self._seed, layout, chat_template if chat else None)

    def fewshot_context(self, doc: Doc, num_fewshot: int, **layout: Any) -> Any:
        fitted = doc.get("shots")
        shots = num_fewshot if fitted is None else min(fitted, num_fewshot)
        return self._prompter(shots, **layout).prompt(self._example(doc), shots)

    def build_all_requests(self, **arguments: Any) -> None:
        self._model = calling_model()
        self._backend = describe(self._model, self._length_was_given)
        if not self._predicts_only:
            _ = self._scorer  # so that a learned metric's missing model fails before generation
        prompter = self._prompter(self.config.num_fewshot or 0, **arguments)
        queries = [example for _, example in self.selected(arguments.get("limit"), arguments.get("samples"))]
        self._plan = prompter.plan(self._backend, self._chosen, queries, self.shot_caps)
        self._flags = {}
        signature = prompter.signature(self._plan)
        self.config.generation_kwargs = self._plan.generation
        self.config.metadata["signature"] = signature.to_json()
        self.config.metadata["test_ids"] = checksum_of_ids(query.id for query in queries)
        self.config.metadata["floors"] = compute_floors(self.setup, queries)
        notes = list(self._plan.cautions)
        if signature.unpublished_files and not (self.setup.spec.sample or self.setup.options.data):
            notes.append(f"Not the published data: {', '.join(signature.unpublished_files)}.")
        if self.setup.options.examples == "retrieved" and prompter.shots:
            same = self.config.metadata["same_input"] = count_same_inputs(self.setup.pool, queries)
            if same["queries"] and self.setup.options.same_input == "keep":
                notes.append(
                    f"{same['queries']} of {len(queries)} queries ({same['inputs']} distinct inputs) have a training "
                    "example with the same input. cocogen_same_input=drop keeps those out of their prompts."
                )
        self._warn(notes)
        super().build_all_requests(**arguments)

    def construct_requests(self, doc: Doc, ctx: Any, **kwargs: Any) -> list[Instance]:
        plan = self._plan or Plan(self.config.generation_kwargs, {})
        requests = self._prompter(0).requests(plan, self._backend, self._example(doc))
        metadata = kwargs.get("metadata", (None, None, None))
        return [
            Instance("generate_until", doc, (ctx, settings), vote, metadata=metadata)
            for vote, settings in enumerate(requests)
        ]

    # Scores

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.setup)

    def _score(self, completions: dict[str, Sequence[str | None]]) -> list[Sample]:
        keys = [(name, tuple(text or "" for text in texts)) for name, texts in completions.items()]
        new = [key for key in keys if key not in self._samples]
        answers = (Answer(self.setup.split.by_id[name], texts) for name, texts in new)
        self._samples.update(zip(new, self._scorer.score(answers), strict=True))
        return [self._samples[key] for key in keys]

    def apply_filters(self) -> None:
        """The one call that sees all completions together, so they are scored here: learned metrics need batches."""
        super().apply_filters()
        if self._predicts_only:
            return
        completions: dict[str, Any] = {}
        for instance in self.instances:
            completions.setdefault(instance.doc["id"], []).append(next(iter(instance.filtered_resps.values())))
        samples = self._score(completions)
        self._flags = {sample.example.id: sample.flags for sample in samples}
        counts = count_flags(samples)
        if self._model is not None and self._model.world_size > 1:
            counts = sum(self._model.gather_object(counts, dst=0) or [], Counter())
        self.config.metadata["flags"] = dict(sorted(counts.items()))
        self._warn(cautions(counts, len(self._plan.shots) if self._plan else len(samples)))

    def process_results(self, doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
        if self._predicts_only:
            return {"bypass": None}
        statistics = self._score({doc["id"]: results})[0].statistics
        return {name: statistics[name.removesuffix("_stderr")] for name in self._aggregation_list}

    def _warn(self, notes: Sequence[str]) -> None:
        for note in notes if getattr(self._model, "rank", 0) == 0 else ():
            logger.warning("%s: %s", self.config.task, note)


class LossTask(_Task):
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
        self._count = describe(calling_model()).count
        if self._count is None:
            raise CocogenError(f"{self.config.task} needs a back end with a tokenizer and log-probabilities.")
        docs = self.doc_iterator(limit=arguments.get("limit"), samples=arguments.get("samples"))
        self.config.metadata["signature"] = {
            "format_version": FORMAT_VERSION,
            "task": self.config.task,
            "task_version": self.config.metadata.get("version", 1),
            "loss": self._kind,
            "data_checksum": loss.checksum({doc["id"]: doc["text"] for _, doc in docs}),
            "published_data": not self._unpublished,
            "unpublished_files": self._unpublished,
        }
        super().build_all_requests(**arguments)

    def process_results(self, doc: Doc, results: Sequence[float]) -> dict[str, Any]:
        if self._predicts_only or self._count is None:
            return {"bypass": None}
        statistic = [-float(results[0]), float(self._count(doc["text"])), float(len(doc["text"].encode()))]
        return dict.fromkeys(self._aggregation_list, statistic)


def _stderr(metric: Metric, statistics: Sequence[Any]) -> float | str:
    error = metric.stderr(statistics)
    return "N/A" if error is None else error
