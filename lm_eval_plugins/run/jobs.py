"""An experiment as jobs. A job is one call of the harness, and gives one folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import every_option
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.planning import Plan, Prompter, needs_calls
from cocogen_tasks.prompting.shots import Shot, in_random_order
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs import loss
from cocogen_tasks.runs.identity import SEED, UPDATES, Identity, checksum_of_ids
from cocogen_tasks.runs.models import is_fine_tuned
from cocogen_tasks.runs.run import Race
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import metrics_of
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec
from lm_eval_plugins.hosted.function import FUNCTION, as_prompt
from lm_eval_plugins.run.experiment import Experiment


@dataclass(frozen=True, eq=False)
class GenerationJob:
    experiment: Experiment
    model: ModelSpec
    setup: Task
    #: The tasks that must get the same shots, this one among them.
    setups: tuple[Task, ...]
    shots: int
    seed: int
    #: The plans of those tasks by name, which their jobs share.
    plans: dict[str, Plan] = field(default_factory=dict)
    #: In a race, the number of examples to have after this round.
    round_size: int | None = None

    @property
    def task(self) -> str:
        return self.setup.name

    @property
    def metadata(self) -> dict[str, Any]:
        dealt = {f"{PREFIX}prompts": self.setup.options.prompts} if self.setup.options.prompts > 1 else {}
        return self.experiment.metadata | dealt

    @property
    def peers(self) -> list[str]:
        return [setup.name for setup in self.setups]

    @property
    def label(self) -> str:
        return f"{self.shots}-shot-seed-{self.seed}" + (f"-first-{self.stopped_at}" if self.stopped_at else "")

    @property
    def all_queries(self) -> Sequence[Shot]:
        return self.setup.examples[: self.experiment.limit]

    @cached_property
    def queries(self) -> Sequence[Shot]:
        """Those that are asked now, in the split's order."""
        if self.stopped_at is None:
            return self.all_queries
        ids = {query.id for query in in_random_order(self.all_queries)[: self.stopped_at]}
        return [query for query in self.all_queries if query.id in ids]

    @property
    def unlabelled(self) -> Sequence[Shot]:
        """They are asked beside the whole split only, and not in a trial or a race's early round."""
        return self._unlabelled_beside(self.queries)

    def _unlabelled_beside(self, queries: Sequence[Shot]) -> Sequence[Shot]:
        return self.setup.split.unlabelled if len(queries) == len(self.setup.split.examples) else ()

    @property
    def stopped_at(self) -> int | None:
        return self.round_size if self.round_size and self.round_size < len(self.all_queries) else None

    @property
    def race(self) -> Race | None:
        return Race(self.identity.size, self.identity.test_ids) if self.round_size else None

    @property
    def requests(self) -> int:
        return (len(self.queries) + len(self.unlabelled)) * self.setup.options.votes

    @cached_property
    def identity(self) -> Identity:
        """Of the whole job, in a round too."""
        model, queries = self.model.identity, self.all_queries
        signature = Signature.asked(self.prompter(self.setup), model.weights)
        return Identity(model, signature, len(queries), checksum_of_ids(query.id for query in queries))

    @property
    def key(self) -> str:
        return self.identity.key()

    @property
    def series(self) -> str:
        return self.identity.key(apart_from=SEED)

    @property
    def lineage(self) -> str:
        return self.identity.key(apart_from=UPDATES)

    def prompter(self, setup: Task, template: Any = None) -> Prompter:
        model, given = self.model, self.experiment.generation
        template = template if model.layout.chat else None
        return Prompter(setup, self.shots, self.seed, model.layout, template, given, is_fine_tuned(model.arguments))

    def plan(self, backend: Backend, template: Any) -> Plan:
        """With the most shots that fit in all of the formats. Each format is planned once."""
        every = [*self.all_queries, *self._unlabelled_beside(self.all_queries)]
        for setup in self.setups:
            if setup.name not in self.plans:
                self.plans[setup.name] = self.prompter(setup, template).plan(backend, every)
        plan = self.plans[self.task].capped(list(self.plans.values()))
        return replace(plan, shots={query.id: plan.shots[query.id] for query in (*self.queries, *self.unlabelled)})


@dataclass(frozen=True, eq=False)
class LossJob:
    experiment: Experiment
    model: ModelSpec
    task: str
    version: Any
    documents: dict[str, str]
    label, shots, seed, race, stopped_at = "loss", None, None, None, None

    @property
    def peers(self) -> list[str]:
        return []

    @property
    def requests(self) -> int:
        return len(self.documents)

    @cached_property
    def key(self) -> str:
        return digest(asdict(self.model.identity), self.task, self.version, loss.checksum(self.documents))

    @property
    def lineage(self) -> str:
        return self.key

    series = lineage


Job = GenerationJob | LossJob


def task_names(experiment: Experiment, catalog: Catalog) -> list[str]:
    """With `formats`, a task stands for its benchmark, in those of the formats that it has."""
    names = catalog.expand(experiment.tasks)
    if not experiment.formats and not experiment.prompts:
        return names
    by_format = [catalog.in_formats(name) for name in names if name in catalog.generation_tasks]
    refuse_unknown("format", experiment.formats, sorted({form for own in by_format for form in own}))
    tasks = [task for own in by_format for form, task in own.items() if form in experiment.formats]
    tasks += [catalog.with_prompt(next(iter(own.values())), one) for own in by_format for one in experiment.prompts]
    return list(dict.fromkeys(tasks + [name for name in names if name not in catalog.generation_tasks]))


def make_jobs(experiment: Experiment, catalog: Catalog) -> list[Job]:
    """Model by model. It reads all of the data, so that a problem in it is found before any model is loaded."""
    names = task_names(experiment, catalog)
    setups = _setups(experiment, catalog, [name for name in names if name in catalog.generation_tasks])
    if metric := experiment.question.metric:
        for setup in setups:
            known = [one.name for one in metrics_of(setup.benchmark, setup.options.learned)]
            refuse_unknown(f"metric of {setup.name}:", [metric], known)
    corpora = {}
    for name in names:
        if name not in catalog.generation_tasks:
            documents = catalog.loss_documents(catalog.tasks[name]["loss"], experiment.metadata)[0]
            corpora[name] = dict(list(documents.items())[: experiment.limit])
    jobs: list[Job] = []
    for model in experiment.models:
        if model.backend == FUNCTION:
            prompt = as_prompt(model.arguments.get("format", "json"))
            tasks = dict.fromkeys(catalog.with_prompt(setup.name, prompt) for setup in setups)
            own = replace(experiment, generation={}, metadata=_of_examples(experiment.metadata))
            jobs += _generation_jobs(own, model, _setups(own, catalog, list(tasks)))
            continue
        jobs += _generation_jobs(experiment, model, _suited(experiment, model, setups))
        for name, documents in corpora.items():
            jobs.append(
                LossJob(experiment, model, name, catalog.tasks[name].get("metadata", {}).get("version", 1), documents)
            )
    return jobs


def _of_examples(metadata: dict[str, Any]) -> dict[str, Any]:
    """A function asks in its own way."""
    return {
        key: value for key, value in metadata.items() if every_option()[key.removeprefix(PREFIX)].effect != "answers"
    }


def _setups(experiment: Experiment, catalog: Catalog, tasks: list[str]) -> list[Task]:
    """The formats of a benchmark read its data once."""
    firsts: dict[str, Task] = {}
    setups = []
    for task in tasks:
        own = _setup(experiment, catalog, task)
        first = firsts.setdefault(repr((id(own.benchmark), own.sample, own.options)), own)
        if first is own:
            own.check_data()
            own.read_ahead(with_shots=experiment.shots != [0] and (own.default_shots > 0 or any(experiment.shots)))
        else:
            own.share_data_with(first)
        setups.append(own)
    return setups


def _setup(experiment: Experiment, catalog: Catalog, task: str) -> Task:
    setup = catalog.setup(task, experiment.metadata)
    if experiment.has_usual_draws and (prompts := setup.benchmark.origin.prompts) > 1:
        return catalog.setup(task, experiment.metadata | {f"{PREFIX}prompts": prompts})
    return setup


def _suited(experiment: Experiment, model: ModelSpec, setups: list[Task]) -> list[Task]:
    """Where nobody named the formats, those that the model or `--constrained` can't take are left out."""
    if experiment.has_usual_formats:
        setups = [one for one in setups if not one.format.is_call or model.backend in CHAT_CLIENTS]
        return [one for one in setups if not one.options.constrained or one.format.schema(one.examples[0].input)]
    if calls := [setup.name for setup in setups if setup.format.is_call and not model.layout.chat]:
        raise needs_calls(calls[0])
    return setups


def _peer_key(setup: Task) -> tuple[Any, ...]:
    return setup.benchmark.name, setup.data_checksum, setup.default_shots, setup.takes_shots


def _generation_jobs(experiment: Experiment, model: ModelSpec, setups: list[Task]) -> list[GenerationJob]:
    """Seeds that would send the same requests are one job."""
    jobs: dict[str, GenerationJob] = {}
    # Seed by seed, so that an experiment that is stopped early has whole comparisons.
    for seed in experiment.seeds:
        for peers in grouped(setups, _peer_key).values():
            is_dealt = experiment.has_usual_draws and peers[0].benchmark.origin.prompts > 1
            for count in () if is_dealt and seed != experiment.seeds[0] else experiment.shots:
                shots, plans = peers[0].usual_shots(model.layout.chat) if count is None else count, dict[str, Plan]()
                for setup in peers:
                    job = GenerationJob(experiment, model, setup, tuple(peers), shots * setup.takes_shots, seed, plans)
                    jobs.setdefault(job.key, job)
    return list(jobs.values())
