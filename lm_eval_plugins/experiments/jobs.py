"""An experiment as jobs. A job is one call of the harness, and gives one folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from cocogen_tasks import loss
from cocogen_tasks.errors import not_one_of
from cocogen_tasks.fewshot.choice import Shot
from cocogen_tasks.results.series import frozen, grouped
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.setup import Setup
from lm_eval_plugins.backends import Backend
from lm_eval_plugins.catalog import Catalog
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.loading import ModelSpec
from lm_eval_plugins.planning import Plan, Prompter, generation_settings


def digest(*parts: Any) -> str:
    return hashlib.sha256(frozen(*parts).encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Job:
    task: str
    #: Everything but the model that shapes its result.
    settings: str
    #: The tasks that must get the same shots, this one among them. A loss task has none.
    peers: tuple[Setup, ...] = ()
    shots: int | None = None
    seed: int = 0
    documents: Sequence[str] = ()

    @property
    def label(self) -> str:
        return f"{self.shots}-shot-seed-{self.seed}" if self.peers else "loss"

    def key(self, model: ModelSpec) -> str:
        return f"{self.label}-{digest(self.settings, model.identity, asdict(model.layout))}"

    @property
    def setup(self) -> Setup:
        return next(setup for setup in self.peers if setup.spec.name == self.task)

    def queries(self, experiment: Experiment) -> Sequence[Shot]:
        return self.setup.split.examples[: experiment.limit]

    def prompter(self, setup: Setup, model: ModelSpec, template: Any) -> Prompter:
        return Prompter(setup, self.shots or 0, self.seed, model.layout, template if model.layout.chat else None)

    def plan(self, experiment: Experiment, model: ModelSpec, backend: Backend, template: Any) -> Plan:
        """With the most shots that fit in all of the formats."""
        asked = backend, experiment.generation, self.queries(experiment)
        plans = [self.prompter(setup, model, template).plan(*asked) for setup in self.peers]
        caps = {name: min(plan.shots[name] for plan in plans) for name in plans[0].shots}
        return self.prompter(self.setup, model, template).plan(*asked, caps)


def task_names(experiment: Experiment, catalog: Catalog) -> list[str]:
    """With `formats`, a task stands for its benchmark, in those of the formats that it has."""
    names = catalog.expand(experiment.tasks)
    if not experiment.formats:
        return names
    specs = [catalog.spec(name) for name in catalog.generation_tasks]
    asked = {(spec.benchmark.name, spec.sample) for spec in specs if spec.name in names}
    valid = [spec for spec in specs if (spec.benchmark.name, spec.sample) in asked]
    forms = sorted({spec.format.name for spec in valid})
    if unknown := [form for form in experiment.formats if form not in forms]:
        raise not_one_of("format", unknown[0], forms)
    chosen = [spec for spec in valid if spec.format.name in experiment.formats]
    tasks = [catalog.task_of(spec.benchmark.name, spec.format.name, spec.sample) for spec in chosen]
    return list(dict.fromkeys(tasks + [name for name in names if name not in catalog.generation_tasks]))


def make_jobs(experiment: Experiment, catalog: Catalog) -> list[Job]:
    """Reads all of the data, so that a problem in it is found before any model is loaded."""
    names, jobs = task_names(experiment, catalog), []
    setups = [catalog.setup(name, experiment.metadata) for name in names if name in catalog.generation_tasks]
    for setup in setups:
        setup.check_data()
    pool_checksum = cache(lambda setup: setup.benchmark.checksum(setup.pool, setup.split.rules))
    # Seed by seed, so that an experiment that is stopped early has whole comparisons.
    for seed in experiment.seeds:
        for peers in grouped(setups, lambda setup: (setup.benchmark.name, setup.spec.sample)).values():
            for shots in (peers[0].default_shots if count is None else count for count in experiment.shots):
                for setup in peers:
                    example = setup.split.examples[0]
                    settings = frozen(
                        pool_checksum(setup) if shots else None,
                        Signature.of(setup).to_json(),
                        setup.format.example(example.input, example.gold),  # a user's own format may be edited
                        len(setup.split.examples[: experiment.limit]),
                        generation_settings(setup, False, experiment.generation),
                    )
                    jobs.append(Job(setup.spec.name, settings, tuple(peers), shots, seed))
    for name in names:
        if name not in catalog.generation_tasks:
            config = catalog.tasks[name]
            documents = dict(
                list(catalog.loss_documents(config["loss"], experiment.metadata)[0].items())[: experiment.limit]
            )
            settings = frozen(config.get("metadata"), loss.checksum(documents))
            jobs.append(Job(name, settings, documents=list(documents.values())))
    return jobs
