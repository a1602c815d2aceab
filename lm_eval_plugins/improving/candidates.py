"""The prompts that a search tries, each as a job."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import BM25, PREFIX, RETRIEVER
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.planning import as_shots
from cocogen_tasks.prompting.prompt_files import Shipped
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.prompting.untouched import parted_rows
from lm_eval_plugins.harness.loading import CHAT_CLIENTS
from lm_eval_plugins.running.command import Command
from lm_eval_plugins.running.grid import task_names
from lm_eval_plugins.running.jobs import Job

logger = logging.getLogger("lm_eval.cocogen")
#: Among the parts of a wording, the one that is no field's description.
INSTRUCTIONS = "(instructions)"
_MORE_SHOTS, _DRAWS = 10, (1, 2, 3)


@dataclass(frozen=True)
class Candidate:
    task: str
    shots: int
    #: Where its shots come from: `random` with a seed, `retrieved` with a retriever, or `released`.
    examples: str
    seed: int = 1
    retriever: str | None = None
    #: Proposed texts, by `INSTRUCTIONS` or by their field.
    wording: tuple[tuple[str, str], ...] = ()


class Candidates:
    """Makes the variations of the prompt to beat, which is that of the command's first format."""

    def __init__(self, command: Command) -> None:
        self._experiment, self._catalog = command.experiment, command.catalog
        self.job_to_beat, self._named = _job_to_beat(command), list(dict.fromkeys(job.task for job in command.jobs))
        self.model, options = self.job_to_beat.model, self.job_to_beat.setup.options
        retriever = options.retriever if options.examples == "retrieved" else None
        self.yours = Candidate(
            self.job_to_beat.task, self.job_to_beat.shots or 0, options.examples, self.job_to_beat.seed or 0, retriever
        )
        self.data = self._setup(Candidate(self.yours.task, 0, "random"))
        self.rows = parted_rows(self.data, self.job_to_beat.all_queries, self.job_to_beat.setup.prompt)
        if options.examples != "released" and self.yours.shots > len(self.rows.pool):
            raise CocogenError(
                f"{self.yours.shots} shots were asked for, and the search has {len(self.rows.pool)} rows to draw on."
            )

    @cached_property
    def with_other_shots(self) -> list[Candidate]:
        """The candidates with other numbers, draws and retrievals of shots. The most promising is first."""
        experiment, yours, most = self._experiment, self.changeable(self.yours), len(self.rows.pool) - 1
        task = yours.task
        usual = yours.shots or self._setup(Candidate(self._twin(task), 0, "random")).default_shots
        stated = [usual if count == "usual" else int(count) for count in experiment.shots]
        counts = stated[::-1] if stated[1:] else [max(_MORE_SHOTS, 2 * usual), usual, 0]
        counts = list(dict.fromkeys(max(min(count, most), 0) for count in counts))
        seeds, some = experiment.seeds if experiment.seeds[1:] else _DRAWS, [count for count in counts if count]
        found = [Candidate(task, count, "retrieved", 1, self.yours.retriever or BM25) for count in some]
        if some and (encoder := self._encoder()):
            found.append(Candidate(task, some[-1], "retrieved", 1, encoder))
        found += [Candidate(task, count, "random", seed) for seed in seeds for count in some]
        if 0 in counts and yours.shots and self.data.benchmark.statement:
            found.append(Candidate(task, 0, "random"))
        return found

    def _encoder(self) -> str | None:
        """Names the paper's retriever for a benchmark. A schema does without, since it would need torch to ship."""
        if has_fields(self.data.benchmark) or self.yours.retriever:
            return None
        if not find_spec("sentence_transformers"):
            logger.warning("The paper's retrieval is not tried, since it needs the extra `retrieval`.")
            return None
        return RETRIEVER

    def in_other_formats(self, best: Candidate) -> list[Candidate]:
        """Lists the formats that the user has named, or else all that the model can take, with the shots of `best`."""
        usual = [task for task in self._catalog.in_formats(self.yours.task).values() if not self._own_prompt(task)]
        found = []
        for task in self._named if self._named[1:] else usual:
            candidate = replace(self.changeable(best), task=task)
            if isinstance(self._own_prompt(task), Shipped):
                candidate = Candidate(task, 0, "random")
            form = self._setup(candidate, self.data).format
            can_call = not form.is_call or self.model.backend in CHAT_CLIENTS
            if can_call and (not self.data.options.constrained or form.schema(self.rows.searched[0].input)):
                found.append(candidate)
        return found

    def changeable(self, candidate: Candidate) -> Candidate:
        """Gives the candidate itself. An exported prompt is fixed, so for that it gives its format with like shots."""
        if not isinstance(prompt := self._own_prompt(candidate.task), Shipped) or not (measured := prompt.measured):
            return candidate
        shots, task = max(min(measured.shots, len(self.rows.pool) - 1), 0), self._twin(candidate.task)
        return (
            Candidate(task, shots, "retrieved", 1, measured.pool.retriever)
            if measured.pool
            else Candidate(task, shots, "random")
        )

    def _own_prompt(self, task: str) -> OwnPrompt | None:
        return self._catalog.tasks[task].get("own_prompt")

    def _twin(self, task: str) -> str:
        prompt = self._own_prompt(task)
        return self._catalog.in_formats(task)[prompt.format] if prompt else task

    def name(self, candidate: Candidate) -> str:
        """Describes a candidate, as in `json with 10 shots retrieved by bm25`."""
        name = self._catalog.spec(candidate.task).format_name
        how = {"random": f"of draw {candidate.seed}", "retrieved": f"retrieved by {candidate.retriever}"}
        if candidate.shots:
            name += f" with {as_shots(candidate.shots)} {how.get(candidate.examples, 'as released')}"
        elif not self._own_prompt(candidate.task):
            name += " with no shots"
        return f"{name}, reworded as {digest(candidate.wording)[:4]}" if candidate.wording else name

    def job(self, candidate: Candidate, rows: Sequence[Shot]) -> Job:
        """Makes the job that asks a candidate these rows. Its shots are never untouched rows."""
        setup, texts = self._setup(candidate, self.data), dict(candidate.wording)
        setup.keep_to(rows, self.rows.pool)
        instructions = texts.pop(INSTRUCTIONS, "")
        if setup.prompt and not isinstance(setup.prompt, Shipped):
            setup.prompt = _varied(setup.prompt, bool(candidate.shots), instructions)
        elif instructions:
            setup.description = "\n\n".join(filter(None, [setup.description, instructions]))
        if texts and has_fields(setup.benchmark):
            setup.benchmark = setup.benchmark.with_descriptions(texts)
        place = {"task": candidate.task, "shots": candidate.shots, "seed": candidate.seed, "limit": None}
        prompter = replace(self.job_to_beat.prompter, setup=setup, shots=candidate.shots, seed=candidate.seed)
        return replace(self.job_to_beat, **place, prompter=prompter, peers=[prompter], fitted_peers={})  # type: ignore[arg-type]

    def _setup(self, candidate: Candidate, twin: Task | None = None) -> Task:
        chosen = {"prompts": 1, "examples": candidate.examples, "retriever": candidate.retriever}
        metadata = self._experiment.metadata | {PREFIX + name: value for name, value in chosen.items()}
        setup = self._catalog.setup(candidate.task, metadata)
        if twin:
            setup.share_data_with(twin)
        return setup


def _job_to_beat(command: Command) -> Job:
    experiment, jobs = command.experiment, [job for job in command.jobs if isinstance(job, Job)]
    if len(models := {job.model.called: job.model for job in command.jobs}) > 1 or experiment.models[1:]:
        raise CocogenError(
            f"A prompt is improved for one model at a time. Choose one with --models: {', '.join(models)}."
        )
    if command.jobs[0].model.function:
        raise CocogenError(f"{command.jobs[0].model.called} is a Python function, so it has no prompt to improve.")
    if len(jobs) < len(command.jobs) or len({job.setup.benchmark.name for job in jobs}) > 1:
        raise CocogenError("A prompt is improved for one task. Give --schema and --data, or name one with --tasks.")
    if int(experiment.metadata.get(f"{PREFIX}prompts", 1)) > 1:
        raise CocogenError("Each candidate is one prompt, as it would be shipped. Leave out --prompts.")
    formats = experiment.formats[:1] or ([] if experiment.tasks else ["json"])
    first = task_names(replace(experiment, formats=formats), command.catalog)[0]
    return next(job for job in jobs if job.task == first)


def _varied(prompt: OwnPrompt, has_shots: bool, instructions: str) -> OwnPrompt:
    """Adds shots before the last message of a user's prompt that has no gap for them, and instructions above it."""
    messages = [dict(message) for message in prompt.templates]
    if has_shots and "shots" not in prompt.variables:
        last = next((message for message in reversed(messages) if message["role"] == "user"), messages[-1])
        last["content"] = "These examples are solved:\n\n{{ shots }}\n\n" + last["content"]
    if instructions:
        as_text = "{{ " + json.dumps(instructions, ensure_ascii=False) + " }}"  # a model's words are never a template
        if messages[0]["role"] in ("system", "developer"):
            messages[0]["content"] += f"\n\n{as_text}"
        else:
            messages.insert(0, {"role": "system", "content": as_text})
    return (
        prompt if messages == list(prompt.templates) else replace(prompt, templates=messages, checksum=digest(messages))
    )
