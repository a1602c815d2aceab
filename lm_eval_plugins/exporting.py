"""From stored runs to the prompt that they measured."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError, not_one_of, validated
from cocogen_tasks.core.options import BM25
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.formats import DocumentFormat, notations
from cocogen_tasks.prompting.backend import OF_CALLS, adjusted_payload
from cocogen_tasks.prompting.exported import Measured, Prompt, request_template
from cocogen_tasks.prompting.frame import Frame, in_one_message
from cocogen_tasks.prompting.planning import Prompter, as_shots
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.report.boards import make_boards
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.models import FUNCTION
from cocogen_tasks.runs.relabelling import task_on
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.versions import several_test_sets
from cocogen_tasks.statistics.contest import Question
from lm_eval_plugins.harness.older_runs import first_prompt, has_first_wording
from lm_eval_plugins.harness.stored_runs import StoredRuns


def best_series(found: list[Series], form: str | None, metric: str | None) -> Series:
    """Finds the best series of one benchmark, in this format or in any, by this metric or the main one."""
    formats = dict.fromkeys(series.signature.format for series in found)
    if form and form not in formats:
        raise not_one_of("format of these runs:", form, formats)
    found = [series for series in found if form in (None, series.signature.format)]
    prompts = [
        series for series in found if series.signature.shots is not None and series.first.model.backend != FUNCTION
    ]
    boards = make_boards(prompts or found, Question(metric))
    first, *others = [board for board in boards if metric or board.metric == main_metric(board.run.benchmark)]
    # A contest on fewer of the same rows, such as that of a short log, is no rival of the whole.
    if others := [board for board in others if board.run.signature.test_set != first.run.signature.test_set]:
        raise several_test_sets("A prompt is the best on one test set", [board.run for board in (first, *others)])
    if first.results:
        return next(iter(first.results))
    return max(first.series, key=lambda series: first.metric.merit(series.value(first.metric.name)))


def measured_prompt(series: Series, stored: StoredRuns, task: Task | None = None) -> Measured:
    """Gives the prompt of the first seed, and the first of several: to pick the best of them would be to pick noise.

    `task` is the one that was run, if it is still at hand.
    """
    run = series.first
    require_code(run.benchmark)
    signature, used = run.signature, run.signature.shots_used
    if run.model.backend == FUNCTION:
        raise CocogenError(f"{run.called} is a Python function, so it has no prompt to export.")
    if signature.shots is None or used is None:
        raise CocogenError(f"{run.source} holds only completions, and not the prompts that gave them.")
    kept = first_prompt(run, stored.catalog)
    if not kept.get("is_one", True):
        tag = run.benchmark.shots_by
        raise CocogenError(f"This run had other shots for each {tag}, so it has no one prompt. Run one {tag} alone.")
    about = {
        "model": run.model.name,
        "task": signature.task,
        "task_version": signature.task_version,
        "scores": run.values,
    }
    forces_by_name = "tool_choice" not in kept
    if "exported" in kept:
        return replace(validated(Measured, kept["exported"]), run=about, forces_by_name=forces_by_name)
    measured = Measured(
        signature.benchmark,
        _own_options(run),
        _notation(run),
        validated(Frame, kept["frame"]),
        kept["shots"],
        bool(signature.chat_template),
        _settings(run),
        bool(signature.options.get("constrained")),
        refused={name: other for name, other in (signature.refused_settings or {}).items() if name in OF_CALLS},
        is_first_wording=has_first_wording(run),
        forces_by_name=forces_by_name,
        own=kept.get("own"),
        run=about,
    )
    if task and has_fields(task.benchmark):  # its prompts may describe the fields otherwise than its labels do
        measured = replace(
            measured, options=measured.options | {"schema": json.dumps(task.benchmark.codec.schema(None))}
        )
    measured = _without_users_code(measured, run, stored)
    if signature.options.get("examples") == "retrieved" and measured.shots:
        return _with_pool(measured, run, task or _task_with_its_pool(run, kept, stored))
    if not has_fields(BENCHMARKS[measured.benchmark]):
        return measured
    given = run.samples[0].example.input if run.samples else ""
    fields = measured.input_fields or (list(given) if isinstance(given, dict) else ["input"])
    return replace(measured, template=request_template(Prompt(measured), fields))


def _task_with_its_pool(run: Run, kept: dict[str, Any], stored: StoredRuns) -> Task:
    """Makes a run's task again from the stored labels, or else from its data, if that has the measured shots."""
    measured = run.signature.examples_checksum, run.signature.task_version
    if (labels := run.test_set) and labels.is_complete and has_fields(run.benchmark):
        task, flawed = task_on(labels, run, stored.catalog.spec(run.signature.task)), kept.get("flawed_ids", ())
        task.pool = [row for row in labels.rows[1] or task.split.examples if row.id not in flawed]
        if (task.pool_checksum, task.version) == measured:
            return task
    with suppress(CocogenError):  # the data may be gone
        if ((task := stored.setup_of(run)).pool_checksum, task.version) == measured:
            return task
    raise CocogenError(
        f"The rows that {run.unique_name} took its shots from, or its task, have changed since it was measured, or "
        "are not here. Give its `cocogen run` command again."
    )


def _with_pool(measured: Measured, run: Run, task: Task) -> Measured:
    """Adds all the shots that an input may get, and the rules by which it gets them."""
    positions, exceptions = {shot.id: at for at, shot in enumerate(task.pool)}, {}
    for row in task.split.examples:
        shown = [positions[shot.id] for shot in reversed(task.shots(row, measured.shots, 0))]
        if shown != task.retriever.nearest(row.input, measured.shots):
            exceptions[digest(task.benchmark.input_text(row.input))] = shown
    return _with_shots(replace(measured, pool=task.retriever.pool, exceptions=exceptions), run, task, task.pool)


def _with_shots(measured: Measured, run: Run, task: Task, shots: Sequence[Shot]) -> Measured:
    if measured.own:
        return replace(measured, own=measured.own | {"shots": Prompter(task, 0).for_own_prompt(shots)})
    frame = Frame(tuple(map(task.solved, shots)), is_call=task.format.is_call)
    if run.signature.one_message_for:
        frame = in_one_message(frame, are_calls(task.format.schema(shots[0].input)))
    return replace(measured, frame=replace(measured.frame, shots=frame.shots))


def every_prompt(run: Run, stored: StoredRuns) -> list[Measured]:
    """Gives all the prompts that a run's rows were dealt among, in the order of their numbers."""
    first, signature = measured_prompt(Series((run,)), stored), run.signature
    if not (count := signature.options.get("prompts")) or not first.shots:
        return [first]
    task = _task_with_its_pool(run, first_prompt(run, stored.catalog), stored)
    group = task.shots_group_of(task.split.examples[0])
    drawn = (task.drawn(signature.seed or 0, number, group, first.shots) for number in range(count))
    return [_with_shots(first, run, task, shots[: first.shots + 1]) for shots in drawn]


def reading_only(run: Run, stored: StoredRuns) -> Measured:
    """Gives what it takes to read the answers of a log or a function, which have no prompt."""
    is_held = bool(run.signature.options.get("constrained"))
    measured = Measured(run.signature.benchmark, _own_options(run), _notation(run), Frame(), 0, False, {}, is_held)
    return _without_users_code(measured, run, stored)


def _own_options(run: Run) -> dict[str, Any]:
    options = run.signature.options
    return {option.name: options[option.name] for option in run.benchmark.options if option.name in options}


def _notation(run: Run) -> str:
    return run.signature.own_prompt["notation"] if run.signature.own_prompt else run.signature.format


def export_cautions(measured: Measured, run: Run) -> list[str]:
    """Says what a user must know before they ship a prompt."""
    cautions = []
    if pool := measured.pool:
        cautions.append(
            f"The file holds {len(pool.texts):,} labelled rows, from which it retrieves its shots. "
            "Share it only with those who may see them."
        )
        if pool.retriever != BM25:
            cautions.append(
                f"It retrieves with the encoder {pool.retriever}, which needs the extra retrieval and torch."
            )
    if len(run.signature.shots_used or ()) > 1:
        cautions.append(
            f"Each request of this prompt has {as_shots(measured.shots)}, and some measured rows had another number."
        )
    return cautions


def _settings(run: Run) -> dict[str, Any]:
    used = dict(run.signature.generation or {})
    budget = "max_completion_tokens" if run.model.backend == "openai-chat-completions" else "max_tokens"
    names = {"until": "stop", "max_gen_toks": budget}
    sent = {names.get(name, name): value for name, value in used.items() if value is not None and name != "do_sample"}
    return adjusted_payload(sent, run.signature.refused_settings or {})


def _without_users_code(measured: Measured, run: Run, stored: StoredRuns) -> Measured:
    """Stores a user's benchmark in one of our notations as a plain schema, and refuses any other code of theirs."""
    task, given = stored.task_of(run), run.samples[0].example.input if run.samples else None
    form = task.format if task else None
    is_ours = isinstance(form, DocumentFormat) and form.notation is notations.built_in().get(form.name)
    if measured.benchmark in BENCHMARKS and form and (is_ours or type(form) in run.benchmark.formats):
        return measured
    if not isinstance(form, DocumentFormat) or not is_ours or given is None:
        raise CocogenError(
            f"The format {measured.format} of {run.signature.task} is code of your own, "
            "which an exported prompt never loads. Export one of the built-in notations, such as json."
        )
    document = form.codec.input_document(given)
    (holder,) = (benchmark for benchmark in BENCHMARKS.values() if has_fields(benchmark))
    names = list(document) if isinstance(document, dict) else None
    options = {"schema": form.codec.schema(given)}
    return replace(measured, benchmark=holder.name, options=options, preamble=form.preamble(given), input_fields=names)
