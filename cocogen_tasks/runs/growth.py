"""Lines up a run with a baseline that was made before its data grew or was corrected."""

from collections import Counter
from dataclasses import dataclass, replace

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series


@dataclass(frozen=True)
class Rows:
    task: str
    compared: int
    new: int
    changed: int
    gone: int


def lined_up(new: Series, old: Series) -> tuple[Series, Series, Rows | None]:
    """Both on the rows that they share. A row is known by its content, since a new one moves the positions."""
    is_own = all(side.signature.is_own_data or side.benchmark.data for side in (new, old))
    is_edited = (
        new.signature.data_checksum != old.signature.data_checksum and new.signature.split == old.signature.split
    )
    if not (is_own and is_edited and new.has_samples and old.has_samples):
        return new, old, None
    ours = _by_input(new.first)
    theirs = _by_input(old.first)
    if not theirs:
        return new, old, None
    same = {theirs[key][0]: ours[key][0] for key in ours if key in theirs and ours[key][1] == theirs[key][1]}
    only_ours, only_theirs = (
        {own[key][0] for key in own if key not in other} for own, other in ((ours, theirs), (theirs, ours))
    )
    reworded = len(only_ours & only_theirs)
    changed = len(ours.keys() & theirs.keys()) - len(same) + reworded
    if not same:
        raise CocogenError(f"{new} and {old} are not comparable. They differ in their data, and have no row in common.")
    rows = Rows(new.signature.task, len(same), len(only_ours) - reworded, changed, len(only_theirs) - reworded)
    renamed = [
        replace(
            run,
            samples=[replace(run.by_id[name], example=new.first.by_id[same[name]].example) for name in same],
            signature=replace(run.signature, data_checksum=new.signature.data_checksum),
        )
        for run in old.runs
    ]
    return new.on(set(same.values())), Series(tuple(renamed)), rows


def _by_input(run: Run) -> dict[tuple[str, int], tuple[str, str]]:
    """From an input, and how often it came before, to the id and the whole row's checksum."""
    seen: Counter[str] = Counter()
    found = {}
    for name, (given, whole) in ((name, one.content) for name, one in run.by_id.items() if one.content):
        seen[given] += 1
        found[given, seen[given]] = name, whole
    return found
