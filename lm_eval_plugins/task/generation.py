"""The task by which a plain `lm_eval` prompts, asks and scores as `cocogen run` does."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from statistics import mode
from typing import Any

import datasets

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import DEFAULT_SEED, Shot
from cocogen_tasks.runs.declared import declaration
from cocogen_tasks.runs.models import checksum_of_weights, is_fine_tuned
from cocogen_tasks.runs.run import checksum_of_ids
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.flags import cautions
from cocogen_tasks.scoring.floors import compute_floors, metrics_of
from cocogen_tasks.scoring.scorer import Answer, Sample, Scorer
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.local_models import template_of
from lm_eval_plugins.harness.sample_logs import DOC_KEYS, asked_fields, doc_of, scored_fields
from lm_eval_plugins.harness.specs import spec_of
from lm_eval_plugins.hosted.dispatch import Dispatcher
from lm_eval_plugins.internals import calling_model, intercept_generation, predicts_only, set_requests
from lm_eval_plugins.running import ask
from lm_eval_plugins.running.habits import Trials
from lm_eval_plugins.running.requests import announce, answers_of, requests_of, same_inputs, warn
from lm_eval_plugins.task.base import BaseTask, Doc, own_metadata

logger = logging.getLogger("lm_eval.cocogen")


class CocogenTask(BaseTask):
    """The class of a task's YAML file, by which a plain `lm_eval` prompts, asks and scores."""

    def __init__(
        self,
        config: dict[str, Any],
    ) -> None:
        spec = spec_of(config)
        self.setup = setup = spec.configured(spec.options_in(own_metadata(config)))
        self._given: dict[str, Any] = {}
        self._shots_seed = DEFAULT_SEED
        self._has_usual_shots = True
        self._restore: Callable[[], None] = lambda: None
        self._fitted: Prompter | None = None
        self._queries: list[Shot] = []
        self._scorer: Scorer | None = None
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
        """Gives the harness the ids alone, since Arrow can't hold every record. `doc_iterator` has the rest."""
        docs, first = [{"id": example.id} for example in self.setup.examples], self.setup.examples[0]
        if taken := [key for key in DOC_KEYS if key in self.setup.benchmark.to_record(first.input, first.gold)]:
            raise CocogenError(f"A record of {self.setup.benchmark.name} has the field {taken[0]}, as logs do.")
        self.dataset = datasets.DatasetDict({self.setup.split_name: datasets.Dataset.from_list(docs)})

    def _example(self, doc: Doc) -> Shot:
        return self.setup.split.by_id[doc["id"]]

    def selected(self, limit: int | None = None, samples: Sequence[int] | None = None) -> list[tuple[int, Shot]]:
        """Lists the examples to run, each with the position by which the harness labels it."""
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
        """Gives an example as the log has it, with all that has been asked and scored so far."""
        doc = doc_of(self.setup.benchmark, example)
        if self._fitted:
            doc |= asked_fields(self._fitted, example, self.config.metadata["signature"])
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
        template = (template_of(self._model) or chat_template) if chat else None
        return Prompter(
            self.setup, shots, self._shots_seed, layout, template, self._given, is_fine_tuned(self._model_arguments)
        )

    def fewshot_context(self, doc: Doc, num_fewshot: int, **layout: Any) -> Any:
        return self._prompter(num_fewshot, **layout).prompt(self._example(doc), num_fewshot)

    def _backend(self, prompter: Prompter) -> Backend:
        backend = describe(self._model, self._model_arguments)
        if self._model is None:
            return backend
        with Dispatcher() as dispatcher:
            return Trials(ask.Asker(self._model, dispatcher)).with_habits(backend, prompter.template, [prompter])

    def build_all_requests(self, *, rank: int = 0, world_size: int = 1, **arguments: Any) -> None:
        self._model = calling_model()
        if self._has_usual_shots:
            self.config.num_fewshot = self.setup.usual_shots(bool(arguments.get("apply_chat_template")))
        prompter = self._prompter(self.config.num_fewshot or 0, **arguments)
        selected = self.selected(arguments.get("limit"), arguments.get("samples"))
        self._queries, self._answers, self._samples = [example for _, example in selected], {}, {}
        self._fitted = fitted = prompter.fitted(self._backend(prompter), self._queries)
        asked = Signature.asked(prompter, checksum_of_weights(self._model_arguments))
        self._signature = asked.planned(fitted, self._queries)
        if not predicts_only(self):  # now, so that a learned metric's missing model fails before generation
            self._scorer = Scorer(self.setup, fitted.backend.think_end_token)
        if rank == 0:
            is_limited = bool(arguments.get("limit")) and len(selected) < len(self.setup.examples)
            announce(fitted, self._queries, asked, is_limited)
        self.config.generation_kwargs = dict(fitted.generation)
        self.config.metadata["signature"] = self._signature.to_json()
        requests, positions = (
            requests_of(fitted, self._queries[rank::world_size]),
            {example.id: at for at, example in selected},
        )
        for request in requests:
            request.doc, request.task_name, request.repeats = self.doc_of(request.query), self.config.task, 1
            request.doc_id = positions[request.query.id]
        set_requests(self, requests)
        if self._model is not None:
            self._restore = intercept_generation(self._model, ask.generate_until)

    # Scores

    def apply_filters(self) -> None:
        """Scores the completions. No other call sees all of them together, and learned metrics need batches."""
        self._restore()  # for a cache that held every answer
        for request in self.instances:
            request.resps = list(map(completion_text, request.resps))  # a cache may hold anything
        super().apply_filters()
        for request in self.instances:
            request.text = next(iter(request.filtered_resps.values()))
        answers = answers_of(self.instances)
        self._answers = {answer.example.id: answer for answer in answers}
        self._describe(replies := [reply for answer in answers for reply in answer.replies])
        errors = [reply.error for reply in replies if reply.error]
        warn(
            self.setup.name, (f"The server failed on {len(errors)} requests, and said: {error}" for error in errors[:1])
        )
        if not self._scorer or predicts_only(self):
            return
        self._samples = {sample.example.id: sample for sample in self._scorer.score(answers)}
        end_token = self._signature.think_end_token
        facts = [(sample.flags, sample.has_thinking(end_token)) for sample in self._samples.values()]
        if self._model is not None and self._model.world_size > 1:
            facts = [fact for process in self._model.gather_object(facts, dst=0) or [] for fact in process]
        flags = [raised for raised, _ in facts]
        self.config.metadata["with_thinking"] = count = sum(thought for _, thought in facts)
        if facts:
            logger.info("%s: There was thinking in %d of %d answers.", self.setup.name, count, len(facts))
        self.config.metadata["flags"] = dict(sorted(Counter(flag for raised in flags for flag in raised).items()))
        warn(self.setup.name, cautions(flags, self.setup.benchmark))

    def _describe(self, replies: Sequence[Reply]) -> None:
        """Adds to the results what a run has beside its samples."""
        fitted, queries = self._fitted, self._queries
        assert fitted
        self.config.metadata.update(
            signature=self._signature.answered(replies).to_json(),
            benchmark=declaration(self.setup.benchmark),
            test_ids=checksum_of_ids(query.id for query in queries),
            floors=compute_floors(self.setup, queries),
            prompt=fitted.first_prompt(mode(fitted.shots_of.values()), queries),
            **({"same_input": same} if (same := same_inputs(fitted, queries)) else {}),
        )

    def process_results(self, doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
        if predicts_only(self):
            return {"bypass": None}
        completions, sample = tuple(map(completion_text, results)), self._samples.get(doc["id"])
        if sample is None or sample.completions != completions:
            scorer = self._scorer or Scorer(self.setup)
            (sample,) = scorer.score([Answer(self._example(doc), completions)])
        scores = self._scores(sample.statistics, doc.get("draw", 0))
        # Converters of sample logs, such as Every Eval Ever's, take the first metric for the score.
        return {name: scores[name] for name in (main_metric(self.setup.benchmark).name, *scores)}
