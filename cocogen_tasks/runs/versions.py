"""Which of a folder's runs each name stands for.

A contestant is a model's name with a format. It gets a new version when its model, its prompt or its task changes, and
its name then means the version that was last asked for. Other settings, such as other numbers of shots, are no
successors: they stand side by side.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.models import FUNCTION, LOG, Model, labels
from cocogen_tasks.runs.run import Run

UNFINISHED = "has not finished its latest run"


def with_versions(runs: Sequence[Run]) -> list[Run]:
    """Numbers the versions of each contestant, and marks those that no longer stand for its name."""
    runs, marked = _with_later_names(runs), []
    models = grouped(runs, _where_a_name_holds)
    prompts = grouped(runs, lambda run: (run.signature.task, run.data_key))
    for contestant in grouped(runs, lambda run: (run.called, run.signature.task, run.data_key)).values():
        versions = list(grouped(contestant, lambda run: run.version_key).values())
        finished = [its_runs for its_runs in versions if any(run.is_finished for run in its_runs)]
        finished.sort(
            key=lambda its_runs: (
                min(run.made for run in its_runs),
                its_runs[0].signature.shots or 0,
                its_runs[0].version_key,
            )
        )
        words = [_words_of(its_runs[0]) for its_runs in finished]
        lasts = [max(its_runs, key=lambda run: run.date) for its_runs in versions]
        for version, last in zip(versions, lasts, strict=True):
            is_replaced = any(_replaces(other, last) for other in lasts)
            if number := next((at for at, other in enumerate(finished, 1) if other is version), 0):
                objection = _objection(
                    last, models[_where_a_name_holds(last)], prompts[last.signature.task, last.data_key]
                )
                facts = {"version": number, "is_replaced": is_replaced, "objection": objection}
                facts["wordings"] = len(set(words[:number]))
                marked += [replace(run, **facts) for run in version if run.is_finished]  # type: ignore[arg-type]
            elif not is_replaced and any(_replaces(last, other) and other.is_finished for other in contestant):
                marked.append(replace(last, version=0, objection=UNFINISHED))
    return _with_longer_names(marked)


def _words_of(run: Run) -> str:
    """Gives a key of what the user wrote for a run: the prompt, the system message and the fields' descriptions."""
    if run.model.backend in (FUNCTION, LOG):
        return ""
    benchmark, signature = run.benchmark, run.signature
    described = benchmark.descriptions if has_fields(benchmark) else {}
    return frozen(
        signature.own_prompt, signature.system_instruction, {key: text for key, text in described.items() if text}
    )


def _with_longer_names(runs: Sequence[Run]) -> list[Run]:
    """Names a run by its version where several stand side by side, and by its task where two have one format."""
    namesakes = grouped(filter(is_current, runs), lambda run: (run.contestant, run.data_key))

    def longer_name(run: Run) -> str:
        alike = namesakes.get((run.contestant, run.data_key), [])
        has_twin_task = any(other.signature.task != run.signature.task for other in alike)
        name = f"{run.called}/{run.signature.task}" if has_twin_task else run.contestant
        has_other_versions = any(
            other.signature.task == run.signature.task and other.version != run.version for other in alike
        )
        return f"{name}@{run.version}" if run.version and (has_other_versions or not is_current(run)) else name

    return [replace(run, longer_name=longer_name(run)) for run in runs]


def _with_later_names(runs: Sequence[Run]) -> list[Run]:
    """Gives a model's earlier runs the label that it got later, as long as that still means this model."""
    latest = {run.name: run for run in sorted(runs, key=lambda run: run.date) if run.name}
    named = {repr(run.model): run for run in sorted(latest.values(), key=lambda run: run.date)}
    return [
        replace(run, name=later.name)
        if not run.name and (later := named.get(repr(run.model))) and later.date > run.date
        else run
        for run in runs
    ]


def _where_a_name_holds(run: Run) -> tuple[str, str]:
    """Gives a name's scope, which is all published benchmarks together, or one test set of the user's."""
    return run.called, run.test_set.key if run.test_set else ""


def _replaces(later: Run, run: Run) -> bool:
    """Says whether one version of a contestant takes the place of another."""
    if later.version_key == run.version_key or not _is_later(later, run):
        return False
    is_same_command = bool(run.command) and run.command == later.command
    return is_same_command or _has_moved(later, run) or _is_reworded(later, run) or _slot(later) == _slot(run)


def _is_later(candidate: Run, other: Run) -> bool:
    """Says whether a run is later than another. Of two plain `lm_eval` logs, the higher task version is later."""
    ours, theirs = ((run.signature.task_version, run.signature.reading_version) for run in (candidate, other))
    are_numbers = all(isinstance(part, int | float) for part in (*ours, *theirs))
    if not (candidate.command or other.command) and are_numbers and ours != theirs:
        return ours > theirs
    return candidate.date > other.date


def _slot(run: Run) -> str:
    """Gives a key that is equal for runs that can't stand side by side. A system message is wording, not a setting."""
    settings = run.signature.settings | {"system instruction": None}
    return frozen(settings, run.name or (run.model.arguments, run.model.backend))


def _has_moved(later: Run, run: Run) -> bool:
    """Says whether a name has come to mean another model. With no label, other arguments make another name."""
    ours, theirs = later.model, run.model
    if (ours.name, ours.arguments, ours.backend) != (theirs.name, theirs.arguments, theirs.backend):
        return bool(later.name or run.name)
    return ours.instance != theirs.instance or (
        ours.weights != theirs.weights and None not in (ours.weights, theirs.weights)
    )


def _is_reworded(later: Run, run: Run) -> bool:
    ours, theirs = (side.signature.own_prompt or {} for side in (later, run))
    return ours.get("checksum") != theirs.get("checksum")


def _objection(run: Run, namesakes: Sequence[Run], same_task: Sequence[Run]) -> str:
    """Says what has changed since a run was made, if its contestant was not run again."""

    def is_overtaken(among: Sequence[Run], differs: Callable[[Run, Run], bool], key: Callable[[Run], Hashable]) -> bool:
        kept = max(other.date for other in among if key(other) == key(run))
        return any(other.date > kept and differs(other, run) for other in among)

    if is_overtaken(namesakes, _has_moved, lambda run: repr(run.model)):
        return f"was run when {run.called} was another model"
    if is_overtaken(same_task, _is_reworded, lambda run: frozen(run.signature.own_prompt)):
        return f"was run with an earlier wording of {run.signature.format}"
    was_shown_one = has_fields(run.benchmark) and run.model.backend not in (FUNCTION, LOG)
    if (
        was_shown_one
        and run.test_set
        and run.benchmark.codec.context(None) != run.test_set.benchmark.codec.context(None)
    ):
        return "was shown an earlier schema"
    return ""


# Names


def is_current(run: Run) -> bool:
    return not run.is_replaced and not run.objection


def named(runs: Sequence[Run], name: str) -> tuple[list[Run], bool] | None:
    """Finds the runs that a name such as `small/mine`, `mine@1` or `en/small` means, and whether it has a version."""
    wanted = name.replace(" as ", "/").casefold()
    if found := _of_a_contestant(runs, wanted):
        return found
    for cut in reversed([at for at, sign in enumerate(f"{wanted}/") if sign == "/"]):
        data, rest = wanted[:cut], wanted[cut + 1 :]
        if its_runs := [run for run in runs if run.test_set and data in map(str.casefold, run.test_set.names)]:
            return _of_a_contestant(its_runs, rest) if rest else (its_runs, False)
    return None


def _of_a_contestant(runs: Sequence[Run], wanted: str) -> tuple[list[Run], bool] | None:
    def is_meant(run: Run, name: str, by_label: bool) -> bool:
        called = run.called if by_label else run.model.name
        form = run.signature.format
        models = {called, called.rpartition("/")[2], called.rpartition(":")[2]}
        both = (f"{model}/{asked}" for model in models for asked in (form, run.signature.task))
        return name in {name.casefold() for name in (form, *models, *both)}

    numbered = re.fullmatch(r"(.+)@(\d+)(/[^/]+)?", wanted)
    for by_label in (True, False):
        if found := [run for run in runs if is_meant(run, wanted, by_label)]:
            return found, False
        if numbered and (
            its_runs := [run for run in runs if is_meant(run, numbered[1] + (numbered[3] or ""), by_label)]
        ):
            if found := [run for run in its_runs if run.version == int(numbered[2])]:
                return found, True
            most = max(run.version for run in its_runs)
            raise CocogenError(f"There is no {wanted}: the last version of {numbered[1]} is {numbered[1]}@{most}.")
    return None


def names_in(runs: Sequence[Run]) -> list[str]:
    """Lists the name of each contestant and of each earlier version."""
    return list(dict.fromkeys(map(full_name, sorted(runs, key=lambda run: (run.contestant, run.version)))))


def full_name(run: Run) -> str:
    data = f"{run.test_set.name}/" if run.test_set and run.test_set.name else ""
    return data + run.contestant + ("" if is_current(run) or not run.version else f"@{run.version}")


def several_test_sets(what: str, runs: Sequence[Run]) -> CocogenError:
    """Makes the error of a command that takes one test set, with the way to choose among these runs'."""
    if names := list(dict.fromkeys(run.test_set.name for run in runs if run.test_set and run.test_set.name)):
        how = f"Name one after the folder, as in runs/{names[0]}, or give its file as --data: {', '.join(names)}."
    else:
        how = (
            f"Choose with --task, or give a subfolder: {', '.join(dict.fromkeys(run.signature.task for run in runs))}."
        )
    return CocogenError(f"{what}, and these runs are of several test sets. {how}")


def with_labels(runs: Sequence[Run], others: Sequence[Model] = ()) -> list[Run]:
    """Gives each run its name in tables. `others` are further models that it must be told from."""
    unnamed = [run.model for run in runs if not run.name and is_current(run)]
    marked = dict(zip(map(repr, unnamed), labels([*unnamed, *others]), strict=False))
    labelled = [
        replace(run, label=run.name or marked[repr(run.model)] if is_current(run) else f"{run.called}@{run.version}")
        for run in runs
    ]
    return _with_their_folders(labelled)


def _with_their_folders(runs: Sequence[Run]) -> list[Run]:
    """Puts its folder before a run's label or name, where another folder has the same one for something else."""
    by_label = grouped(runs, lambda run: run.label)
    by_name = grouped(runs, lambda run: (run.unique_name, run.benchmark.name))
    found = []
    for run in runs:
        label, name = run.label, run.unique_name
        if run.home and any(other.home != run.home and other.model != run.model for other in by_label[label]):
            label = f"{run.home}/{label}"
        alike = by_name[name, run.benchmark.name]
        if run.home and any(other.home != run.home and other.version_key != run.version_key for other in alike):
            name = f"{run.home}/{name}"
        found.append(replace(run, label=label, longer_name=name))
    return found
