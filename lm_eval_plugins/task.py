"""The Task classes behind the YAML files. What depends on the harness's task API stays in this file."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from statistics import mode
from typing import Any

import datasets
from lm_eval.api.metrics import mean
from lm_eval.api.task import ConfigurableTask

from cocogen_tasks.answers.texts import completion_text
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.prompting.choice import DEFAULT_SEED, Shot
from cocogen_tasks.prompting.configured import ConfiguredTask
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.prompting.prompts import Layout
from cocogen_tasks.prompting.retrieval import count_same_inputs
from cocogen_tasks.results import loss
from cocogen_tasks.results.declared import declaration
from cocogen_tasks.results.faults import cautions, data_cautions
from cocogen_tasks.results.floors import compute_floors, metrics_of
from cocogen_tasks.results.identity import checksum_of_ids
from cocogen_tasks.results.models import checksum_of_weights, is_fine_tuned
from cocogen_tasks.results.scoring import Answer, Sample, Scorer
from cocogen_tasks.results.series import grouped
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.upgrading import VERSIONS
from lm_eval_plugins.harness.asking import Asker, Request, answers_of, requests_for, stand_in_for
from lm_eval_plugins.harness.backends import calling_model, describe
from lm_eval_plugins.harness.catalog import OWN_KEYS, Catalog, spec_of
from lm_eval_plugins.harness.sample_logs import DOC_KEYS, scored_fields
from lm_eval_plugins.harness.scores import Score, stderr_of, value_of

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


class _Task(ConfigurableTask):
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


class CocogenTask(_Task):
    def __init__(self, config: dict[str, Any], setup: ConfiguredTask | None = None) -> None:
        spec = spec_of(config)
        self.setup = setup = setup or ConfiguredTask(spec, spec.options(own_metadata(config)))
        self._given: dict[str, Any] = {}
        self._seed = DEFAULT_SEED
        self._restore: Callable[[], None] = lambda: None
        self._planned: tuple[Prompter, Plan] | None = None
        self._answers: dict[str, Answer] = {}
        self._samples: dict[str, Sample] = {}
        setup.check_data()
        requested = Prompter(setup, 0).requested
        super().__init__(
            config,
            metrics_of(setup.benchmark, setup.options.learned),
            setup.options.prompts > 1,
            output_type="generate_until",
            test_split=setup.split_name,
            num_fewshot=setup.default_shots,
            target_delimiter="",
            generation_kwargs={name: value for name, value in requested.items() if value is not None},
        )

    # Data

    def download(self, dataset_kwargs: Any = None, **kwargs: Any) -> None:
        """Ids alone, since Arrow can't hold every record. `doc_iterator` has the rest."""
        docs, first = [{"id": example.id} for example in self.setup.examples], self.setup.examples[0]
        if taken := [key for key in DOC_KEYS if key in self.setup.benchmark.to_record(first.input, first.gold)]:
            raise CocogenError(f"A record of {self.setup.benchmark.name} has the field {taken[0]}, as logs do.")
        self.dataset = datasets.DatasetDict({self.setup.split_name: datasets.Dataset.from_list(docs)})

    def _doc(self, example: Shot) -> Doc:
        tags = {"tags": dict(example.tags)} if example.tags else {}
        return {**self.setup.benchmark.to_record(example.input, example.gold), "id": example.id, **tags}

    def _example(self, doc: Doc) -> Shot:
        return self.setup.split.by_id[doc["id"]]

    def selected(self, limit: int | None = None, samples: Sequence[int] | None = None) -> list[tuple[int, Shot]]:
        """The examples to run, each with the position by which the harness labels it."""
        examples = self.setup.examples
        if not samples:
            return list(enumerate(examples[: int(limit) if limit else None]))
        if outside := [index for index in samples if not 0 <= index < len(examples)]:
            raise CocogenError(f"--samples has {outside[0]}, and {self.config.task} has 0 to {len(examples) - 1}.")
        positions = {index: position for position, index in reversed(list(enumerate(samples)))}
        return sorted(((position, examples[index]) for index, position in positions.items()), key=lambda pair: pair[0])

    def doc_iterator(
        self, *, rank: int = 0, limit: int | None = None, world_size: int = 1, samples: Sequence[int] | None = None
    ) -> Iterator[tuple[int, Doc]]:
        """A sample log holds no config, so each doc also carries the signature, and all that was scored."""
        for position, example in islice(self.selected(limit, samples), rank, None, world_size):
            doc = self._doc(example)
            if self._planned:
                doc.update(shots=self._planned[1].shots.get(example.id), signature=self.config.metadata["signature"])
                doc["draw"] = self.setup.draw_of(example) if self._planned[0].shots else 0
            if answer := self._answers.get(example.id):
                doc["replies"] = [reply.to_json() for reply in answer.replies]
            if sample := self._samples.get(example.id):
                doc |= scored_fields(self.setup.benchmark, sample)
            yield position, doc

    # Prompts

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        self._seed = DEFAULT_SEED if seed is None else seed

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            self._given = {**(self._given if update else {}), **value}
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
        template = chat_template if chat else None
        return Prompter(
            self.setup, shots, self._seed, layout, template, self._given, is_fine_tuned(self._model_arguments)
        )

    def fewshot_context(self, doc: Doc, num_fewshot: int, **layout: Any) -> Any:
        if self._planned and doc.get("shots") is not None:
            return self._planned[0].prompt(self._example(doc), min(doc["shots"], num_fewshot))
        return self._prompter(num_fewshot, **layout).prompt(self._example(doc), num_fewshot)

    def build_all_requests(self, **arguments: Any) -> None:
        self._find_model()
        prompter = self._prompter(self.config.num_fewshot or 0, **arguments)
        queries = [example for _, example in self.selected(arguments.get("limit"), arguments.get("samples"))]
        plan = (self._handed and self._handed[1]) or prompter.plan(
            describe(self._model, self._model_arguments), queries
        )
        self._planned, self._answers, self._samples = (prompter, plan), {}, {}
        if not self._predicts_only:
            _ = self._scorer  # so that a learned metric's missing model fails before generation
        self._signature = signature = Signature.asked(prompter, checksum_of_weights(self._model_arguments)).planned(
            plan
        )
        self.config.generation_kwargs = dict(plan.generation)
        self.config.metadata.update(
            signature=signature.to_json(),
            benchmark=declaration(self.setup.benchmark),
            test_ids=checksum_of_ids(query.id for query in queries),
            floors=compute_floors(self.setup, queries),
            prompt=prompter.kept(mode(plan.shots.values())),
        )
        is_limited = bool(arguments.get("limit")) and len(queries) < len(self.setup.examples)
        self._warn([*plan.cautions, *data_cautions(self.setup.benchmark, signature, is_limited)])
        # With one file for both, all are, and that is no news.
        if prompter.shots and 0 < (seen := self.setup.seen_in_training) < (size := len(self.setup.examples)):
            self._warn([f"{seen} of {size} examples are in the training data too. None is shown as its own shot."])
        if self.setup.options.examples == "retrieved" and prompter.shots:
            self._count_same_inputs(queries)
        super().build_all_requests(**arguments)
        # Those that share a prefix stay together, for a server's cache.
        self._instances.sort(key=lambda request: (self.setup.kin_of(self._example(request.doc)), request.doc["draw"]))
        if self._model is not None and not self._handed:
            self._restore = stand_in_for(self._model)

    def _count_same_inputs(self, queries: Sequence[Shot]) -> None:
        same = self.config.metadata["same_input"] = count_same_inputs(self.setup.benchmark, self.setup.pool, queries)
        if same["queries"] and self.setup.options.same_input == "keep":
            note = (
                f"{same['queries']} of {len(queries)} queries ({same['inputs']} distinct inputs) have a training "
                "example with the same input. cocogen_same_input=drop keeps those out of their prompts."
            )
            self._warn([note])

    def construct_requests(self, doc: Doc, ctx: Any, **kwargs: Any) -> list[Request]:
        prompter = self._planned[0] if self._planned else self._prompter(0)
        plan = self._planned[1] if self._planned else Plan(prompter.requested, {})
        return requests_for(prompter, plan, self._example(doc), ctx, doc, kwargs.get("metadata", (None, None, None)))

    # Scores

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.setup, self._planned[1].backend.think_end_token if self._planned else None)

    def apply_filters(self) -> None:
        """The one call that sees all completions together, so they are scored here: learned metrics need batches."""
        self._restore()  # for a cache that held every answer
        for request in self.instances:
            request.resps = list(map(completion_text, request.resps))  # a cache may hold anything
        super().apply_filters()
        assert self._planned
        asked = [
            (self._example(own[0].doc), [(request, next(iter(request.filtered_resps.values()))) for request in own])
            for own in grouped(self.instances, lambda request: request.doc["id"]).values()
        ]
        answers = answers_of(self._planned[1], asked)
        self._answers = {answer.example.id: answer for answer in answers}
        replies = [reply for answer in answers for reply in answer.replies]
        self.config.metadata["signature"] = self._signature.answered(replies).to_json()
        if errors := [reply.error for reply in replies if reply.error]:
            self._warn([f"The server failed on {len(errors)} requests, and said: {errors[0]}"])
        if self._predicts_only:
            return
        self._samples = {sample.example.id: sample for sample in self._scorer.score(answers)}
        flags = [sample.flags for sample in self._samples.values()]
        if self._model is not None and self._model.world_size > 1:
            flags = [own for process in self._model.gather_object(flags, dst=0) or [] for own in process]
        self.config.metadata["flags"] = dict(sorted(Counter(flag for own in flags for flag in own).items()))
        self._warn(cautions(flags, self.setup.benchmark))

    def process_results(self, doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
        if self._predicts_only:
            return {"bypass": None}
        completions, sample = tuple(map(completion_text, results)), self._samples.get(doc["id"])
        if sample is None or sample.completions != completions:
            (sample,) = self._scorer.score([Answer(self._example(doc), completions)])
        scores = self._scores(sample.statistics, doc.get("draw", 0))
        # Converters of sample logs, such as Every Eval Ever's, take the first metric for the score.
        return {name: scores[name] for name in (self.setup.benchmark.main_metric.name, *scores)}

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
        self._find_model()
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
        super().build_all_requests(**arguments)

    def process_results(self, doc: Doc, results: Sequence[float]) -> dict[str, Any]:
        if self._predicts_only or self._count is None:
            return {"bypass": None}
        statistic = [-float(results[0]), float(self._count(doc["text"])), float(len(doc["text"].encode()))]
        return self._scores(dict.fromkeys(self._metrics, statistic))
