"""The task that asks a model for structures, and scores them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from statistics import mode
from typing import Any

import datasets

from cocogen_tasks.answers.texts import completion_text
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.choice import DEFAULT_SEED, Shot
from cocogen_tasks.prompting.configured import ConfiguredTask
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.prompting.prompts import Layout
from cocogen_tasks.prompting.retrieval import count_same_inputs
from cocogen_tasks.results.declared import declaration
from cocogen_tasks.results.faults import cautions, data_cautions
from cocogen_tasks.results.floors import compute_floors, metrics_of
from cocogen_tasks.results.identity import checksum_of_ids
from cocogen_tasks.results.models import checksum_of_weights, is_fine_tuned
from cocogen_tasks.results.scoring import Answer, Sample, Scorer
from cocogen_tasks.results.series import grouped
from cocogen_tasks.results.signature import Signature
from lm_eval_plugins.harness.asking import Request, answers_of, requests_for, stand_in_for
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.sample_logs import DOC_KEYS, scored_fields
from lm_eval_plugins.harness.specs import spec_of
from lm_eval_plugins.task.base import BaseTask, Doc, own_metadata

logger = logging.getLogger("lm_eval.cocogen")


class CocogenTask(BaseTask):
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
