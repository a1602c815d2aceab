"""The task by which a plain `lm_eval` plans, asks and scores as `cocogen run` does."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import datasets

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import completion_text
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import DEFAULT_SEED, Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.models import checksum_of_weights, is_fine_tuned
from cocogen_tasks.scoring.flags import cautions
from cocogen_tasks.scoring.floors import metrics_of
from cocogen_tasks.scoring.scorer import Answer, Sample, Scorer
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.sample_logs import DOC_KEYS, scored_fields
from lm_eval_plugins.harness.specs import spec_of
from lm_eval_plugins.internals import calling_model, intercept_generation, predicts_only, set_requests
from lm_eval_plugins.run import ask
from lm_eval_plugins.run.plan import Planned, Request
from lm_eval_plugins.run.score import answers_of, metadata_of
from lm_eval_plugins.task.base import BaseTask, Doc, own_metadata


class CocogenTask(BaseTask):
    def __init__(self, config: dict[str, Any], setup: Task | None = None) -> None:
        spec = spec_of(config)
        self.setup = setup = setup or spec.configured(spec.options_in(own_metadata(config)))
        self._given: dict[str, Any] = {}
        self._shots_seed = DEFAULT_SEED
        self._has_usual_shots = True
        self._restore: Callable[[], None] = lambda: None
        self._planned: Planned | None = None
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
        for position, example in islice(self.selected(limit, samples), rank, None, world_size):
            yield position, self.doc_of(example)

    def doc_of(self, example: Shot) -> Doc:
        """A sample log holds no config, so each doc also carries the signature, and all that was scored."""
        tags = {"tags": dict(example.tags)} if example.tags else {}
        doc = {**self.setup.benchmark.to_record(example.input, example.gold), "id": example.id, **tags}
        if planned := self._planned:
            doc.update(shots=planned.plan.shots.get(example.id), signature=self.config.metadata["signature"])
            doc["draw"] = planned.prefix_of(example)[1]
        if answer := self._answers.get(example.id):
            doc["replies"] = [reply.to_json() for reply in answer.replies]
        sample = self._samples.get(example.id)
        return doc | (scored_fields(self.setup.benchmark, sample) if sample else {})

    # Prompts

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        super().set_fewshot_seed(seed)
        self._shots_seed = DEFAULT_SEED if seed is None else seed

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            self._given = {**(self._given if update else {}), **value}
        self._has_usual_shots &= key != "num_fewshot"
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
        layout = ChatLayout(chat, chat and bool(fewshot_as_multiturn), system_instruction or None)
        template = chat_template if chat else None
        return Prompter(
            self.setup, shots, self._shots_seed, layout, template, self._given, is_fine_tuned(self._model_arguments)
        )

    def fewshot_context(self, doc: Doc, num_fewshot: int, **layout: Any) -> Any:
        return self._prompter(num_fewshot, **layout).prompt(self._example(doc), num_fewshot)

    def build_all_requests(self, *, rank: int = 0, world_size: int = 1, **arguments: Any) -> None:
        self._model = calling_model()
        if self._has_usual_shots:
            self.config.num_fewshot = self.setup.usual_shots(bool(arguments.get("apply_chat_template")))
        prompter = self._prompter(self.config.num_fewshot or 0, **arguments)
        selected = self.selected(arguments.get("limit"), arguments.get("samples"))
        queries = [example for _, example in selected]
        plan = prompter.plan(describe(self._model, self._model_arguments), queries)
        planned = Planned(prompter, plan, queries, checksum_of_weights(self._model_arguments))
        if not predicts_only(self):
            _ = planned.scorer  # so that a learned metric's missing model fails before generation
        if rank == 0:
            planned.announce(bool(arguments.get("limit")) and len(queries) < len(self.setup.examples))
        self.take(planned, planned.requests(queries[rank::world_size]), {one.id: at for at, one in selected})
        if self._model is not None:
            self._restore = intercept_generation(self._model, ask.generate_until)

    def take(self, planned: Planned, requests: Sequence[Request], positions: Mapping[str, int]) -> None:
        """Makes these requests its own."""
        self._planned, self._answers, self._samples = planned, {}, {}
        self.config.generation_kwargs = dict(planned.plan.generation)
        self.config.metadata["signature"] = planned.signature.to_json()
        for request in requests:
            request.doc, request.task_name, request.repeats = self.doc_of(request.query), self.config.task, 1
            request.doc_id = positions[request.query.id]
        set_requests(self, requests)

    # Scores

    def apply_filters(self) -> None:
        """The one call that sees all completions together, so they are scored here: learned metrics need batches."""
        self._restore()  # for a cache that held every answer
        for request in self.instances:
            request.resps = list(map(completion_text, request.resps))  # a cache may hold anything
        super().apply_filters()
        for request in self.instances:
            request.text = next(iter(request.filtered_resps.values()))
        planned, answers = self._planned, answers_of(self.instances)
        assert planned
        self._answers = {answer.example.id: answer for answer in answers}
        self.config.metadata.update(metadata_of(planned, answers))
        errors = [reply.error for answer in answers for reply in answer.replies if reply.error and not reply.raised]
        planned.warn(f"The server failed on {len(errors)} requests, and said: {error}" for error in errors[:1])
        if predicts_only(self):
            return
        self._samples = {sample.example.id: sample for sample in planned.scorer.score(answers)}
        flags = [sample.flags for sample in self._samples.values()]
        if self._model is not None and self._model.world_size > 1:
            flags = [own for process in self._model.gather_object(flags, dst=0) or [] for own in process]
        self.config.metadata["flags"] = dict(sorted(Counter(flag for own in flags for flag in own).items()))
        planned.warn(cautions(flags, self.setup.benchmark))

    def process_results(self, doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
        if predicts_only(self):
            return {"bypass": None}
        completions, sample = tuple(map(completion_text, results)), self._samples.get(doc["id"])
        if sample is None or sample.completions != completions:
            scorer = self._planned.scorer if self._planned else Scorer(self.setup)
            (sample,) = scorer.score([Answer(self._example(doc), completions)])
        scores = self._scores(sample.statistics, doc.get("draw", 0))
        # Converters of sample logs, such as Every Eval Ever's, take the first metric for the score.
        return {name: scores[name] for name in (main_metric(self.setup.benchmark).name, *scores)}
