"""An experiment as jobs: every model on every task, with every number of shots and every seed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import every_option, implied_tasks
from cocogen_tasks.benchmarks.base import variants_of
from cocogen_tasks.core.errors import CocogenError, refuse_unknown
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.limits import without_collecting
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.prompting.planning import Prompter, needs_calls
from cocogen_tasks.prompting.prompt_files import is_prompt_file, read_prompt
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.models import is_fine_tuned
from cocogen_tasks.runs.parts import has_gold, no_gold, refuse_unknown_metrics
from cocogen_tasks.scoring.floors import metrics_of
from cocogen_tasks.statistics.verdict import ENOUGH_PROMPTS
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.function import as_prompt
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec
from lm_eval_plugins.running.experiment import models_of
from lm_eval_plugins.running.flags import Experiment
from lm_eval_plugins.running.jobs import AnyJob, Job, LossJob

#: For a command that gives `--prompts` and no `--seeds`.
_SEEDS_WITH_PROMPTS = (1, 2, 3)


@without_collecting()
def make_jobs(experiment: Experiment, catalog: Catalog) -> list[AnyJob]:
    """Makes the jobs, model by model. It reads all data, so that a problem is found before any model is loaded."""
    models, names = models_of(experiment), task_names(experiment, catalog)
    setups = _setups(experiment, catalog, [name for name in names if name in catalog.generation_tasks])
    if metric := experiment.metric:
        for setup in setups:
            known = [metric.name for metric in metrics_of(setup.benchmark, setup.options.learned)]
            refuse_unknown_metrics([metric], known, [setup.benchmark], f"metric of {setup.name}:")
            if metric not in known and not has_gold(metric, setup.benchmark, setup.examples[: experiment.limit]):
                raise no_gold(metric)
    corpora = {}
    for name in (name for name in names if name not in catalog.generation_tasks):
        documents = catalog.loss_documents(catalog.tasks[name]["loss"], experiment.metadata)[0]
        corpora[name] = dict(list(documents.items())[: experiment.limit])
    jobs: list[AnyJob] = []
    for model in models:
        if model.function:
            prompt = as_prompt(model.arguments.get("format", "json"))
            tasks = dict.fromkeys(catalog.with_prompt(setup.name, prompt) for setup in setups)
            # A function asks in its own way.
            metadata = _with_effects(experiment.metadata, "examples", "scores")
            its_experiment = replace(experiment, gen_kwargs={}, metadata=metadata, shots=[])
            jobs += _jobs_of(its_experiment, model, _setups(its_experiment, catalog, list(tasks)))
            continue
        jobs += _jobs_of(experiment, model, _suited(experiment, model, setups))
        for name, documents in corpora.items():
            version = catalog.tasks[name].get("metadata", {}).get("version", 1)
            jobs.append(LossJob(model=model, task=name, version=version, documents=documents))
    return jobs


def _has_usual_formats(experiment: Experiment) -> bool:
    """Says whether a schema is given with no tasks and no formats. A model is then run in all that it can take."""
    return not (experiment.formats or experiment.tasks) and bool(implied_tasks(experiment.metadata))


def _asks_once(experiment: Experiment) -> bool:
    """Says whether each row is asked once, under one of many prompts. It is, unless seeds or prompts are given."""
    return not experiment.seeds and f"{PREFIX}prompts" not in experiment.metadata


def task_names(experiment: Experiment, catalog: Catalog) -> list[str]:
    """Names the tasks to run. With formats, a task stands for its benchmark, in those of the formats that it has."""
    given = list(USUAL) if _has_usual_formats(experiment) else list(dict.fromkeys(experiment.formats))
    usual = ["cocogen"] if given else ["cocogen", "cocogen_text"]
    names = catalog.expand(experiment.tasks or implied_tasks(experiment.metadata) or usual)
    if not given:
        return names
    formats = [name.lower() for name in given if not is_prompt_file(name)]
    prompts = [read_prompt(Path(name).expanduser()) for name in given if is_prompt_file(name)]
    by_format = [catalog.in_formats(name) for name in names if name in catalog.generation_tasks]
    variants = {
        name: usual for benchmark in catalog.benchmarks.values() for name, usual in variants_of(benchmark).items()
    }
    known = {form for tasks_by_format in by_format for form in tasks_by_format}
    refuse_unknown("format", [form for form in formats if variants.get(form) not in known], sorted(known))
    tasks = []
    for tasks_of_one in by_format:
        wanted = [form if form in tasks_of_one else variants.get(form) for form in formats]
        tasks += [task for form, task in tasks_of_one.items() if form in wanted]
    tasks += [
        catalog.with_prompt(next(iter(tasks_by_format.values())), prompt)
        for tasks_by_format in by_format
        for prompt in prompts
    ]
    return list(dict.fromkeys(tasks + [name for name in names if name not in catalog.generation_tasks]))


def _with_effects(metadata: dict[str, Any], *effects: str) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if every_option()[key.removeprefix(PREFIX)].effect in effects}


def _setups(experiment: Experiment, catalog: Catalog, tasks: list[str]) -> list[Task]:
    """Configures the tasks. The formats of a benchmark read its data once."""
    firsts: dict[str, Task] = {}
    setups = []
    for task in tasks:
        declared = catalog.tasks[task].get("metadata", {})  # a task's YAML may have a number of prompts of its own
        is_dealt = _asks_once(experiment) and f"{PREFIX}prompts" not in declared
        its_task = catalog.setup(task, experiment.metadata | ({f"{PREFIX}prompts": ENOUGH_PROMPTS} if is_dealt else {}))
        if (
            first := firsts.setdefault(repr((id(its_task.benchmark), its_task.sample, its_task.options)), its_task)
        ) is its_task:
            its_task.check_data()
            counts = (its_task.default_shots if count == "usual" else count for count in experiment.shots or ["usual"])
            its_task.read_ahead(with_shots=any(counts))
        else:
            its_task.share_data_with(first)
        its_task.check_prompt()
        setups.append(its_task)
    return setups


def _suited(experiment: Experiment, model: ModelSpec, setups: list[Task]) -> list[Task]:
    """Leaves out the formats that the model or `--constrained` can't take, unless the user has named them."""
    if _has_usual_formats(experiment):
        setups = [task for task in setups if not task.format.is_call or model.backend in CHAT_CLIENTS]
        return [task for task in setups if not task.options.constrained or task.format.schema(task.examples[0].input)]
    if calls := [setup.name for setup in setups if setup.format.is_call and not model.layout.chat]:
        raise needs_calls(calls[0])
    return setups


def _jobs_of(experiment: Experiment, model: ModelSpec, setups: list[Task]) -> list[Job]:
    """Makes a model's jobs seed by seed, so that an experiment that is stopped early has whole comparisons."""
    jobs, layout = [], model.layout
    seeds = [1] if _asks_once(experiment) else list(dict.fromkeys(experiment.seeds)) or _SEEDS_WITH_PROMPTS
    is_tuned, asked = is_fine_tuned(model.arguments), _with_effects(experiment.metadata, "answers", "scores")
    flags = (
        asked,
        experiment.gen_kwargs,
        layout.chat,
        layout.turns,
        model.label or (model.backend, model.identity.arguments),
    )
    alike = grouped(
        setups, lambda task: (task.benchmark.name, task.data_checksum, task.default_shots, task.takes_shots)
    )
    for seed in seeds:
        for formats in alike.values():
            for count in dict.fromkeys(experiment.shots or ["usual"]):
                shots = formats[0].usual_shots(layout.chat) if count == "usual" else int(count)
                shots = shots if formats[0].takes_shots else 0
                peers = [Prompter(task, shots, seed, layout, None, experiment.gen_kwargs, is_tuned) for task in formats]
                command, fitted = digest(count, *flags), dict[str, Prompter]()
                for prompter in peers:
                    place: dict[str, Any] = {"model": model, "task": prompter.setup.name, "shots": shots, "seed": seed}
                    jobs.append(
                        Job(
                            **place,
                            prompter=prompter,
                            limit=experiment.limit,
                            command=command,
                            peers=peers,
                            fitted_peers=fitted,
                        )
                    )
    return jobs


def refuse_idle_flags(experiment: Experiment, models: list[ModelSpec], flags: set[str]) -> None:
    """Refuses a flag that would do nothing. A YAML file may hold such a one, for the sake of other models."""
    if "one_message" in flags and experiment.one_message and not any(model.layout.chat for model in models):
        raise CocogenError("--one-message is for a chat, so it needs --apply-chat-template.")
    if flags & {"concurrency", "max_cost"} and not any(model.is_hosted or model.function for model in models):
        raise CocogenError("--concurrency and --max-cost are for models behind a server, and none of these is.")
