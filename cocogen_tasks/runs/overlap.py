"""The rows and fields that runs have in common, on which alone they can be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cocogen_tasks.benchmarks.stored import checksums_by_field
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.test_sets import row_keys
from cocogen_tasks.runs.values import on_fields
from cocogen_tasks.runs.versions import several_test_sets
from cocogen_tasks.scoring.scorer import Sample

# Contests


def contests(found: Sequence[Series]) -> list[list[Series]]:
    """Sorts series into contests, each on rows that all of its members have.

    One that lacks a few rows, as a log may, takes the contest down to its own, but never below half. Any other gets a
    contest of its own, in which all that have its rows take part too.
    """
    groups = []
    for series in grouped(found, lambda entry: frozen(entry.signature.test_set)).values():
        logged = [entry for entry in series if entry.has_samples]
        waiting, made = sorted(logged, key=lambda entry: -entry.whole_size), list[list[Series]]()
        while waiting:
            members = _members(waiting, logged)
            waiting = [entry for entry in waiting if entry not in members]
            made.append(list(members.values()))
        for bare in (entry for entry in series if not entry.has_samples):
            if not (same := next((other for other in made if other[0].first.test_ids == bare.first.test_ids), None)):
                made.append(same := [])
            same.append(bare)
        groups += made
    return groups


def of_one_test_set(found: Iterable[Series], what: str) -> list[Series]:
    """Refuses series of several test sets, with an error that starts with `what`."""
    first, *others = grouped(found, lambda series: frozen(series.signature.test_set)).values()
    if others:
        raise several_test_sets(what, [series[0].first for series in (first, *others)])
    return first


def _rows_of(series: Series) -> set[str]:
    """Gives the ids of the rows that a series has, or would have had if no race had stopped it."""
    return series.first.race.first() if series.first.race else set(series.first.by_id)


def _members(waiting: Sequence[Series], every: Sequence[Series]) -> dict[Series, Series]:
    """Makes the contest of the first series that waits. It gives each member with the part of it that competes."""
    first = waiting[0]
    rows = _rows_of(first)
    for other in () if first.first.selection else waiting:
        if not other.first.selection and 2 * len(shared := rows & _rows_of(other)) >= first.whole_size:
            rows = shared
    joining = [series for series in every if rows <= _rows_of(series) and (series in waiting or not series.is_stopped)]
    # Those that a race stopped can be judged only by the rounds of that race.
    raced = [series for series in joining if series.first.race and series in waiting]
    leading = max(
        raced, key=lambda series: (series is first and series.is_stopped, series.is_stopped, series.date), default=None
    )
    race, members = leading and leading.first.race, {}
    for entry in joining:
        if entry.is_stopped and entry.first.race != race:
            continue
        its_series = entry if entry.first.race in (None, race) else entry.changed(race=None)
        if entry.whole_size < first.whole_size and not (entry.first.out_of or entry.first.race):
            its_series = its_series.changed(out_of=first.whole_size)
        if len(rows) < its_series.whole_size:
            its_series = its_series.among(rows).changed(floors={}, selection=first.first.selection)
        members[entry] = its_series
    if not any(series.first.floors for series in members.values()):
        members[first] = members[first].changed(floors=first.first.floors)
    return members


def lacking_rows(members: Sequence[Series]) -> list[str]:
    """Says on which rows a contest is, if some of its members have no answer to the others."""
    if not (short := [series for series in members if series.first.out_of]):
        return []
    names = dict.fromkeys(series.first.contestant for series in short)
    size, whole = max(series.whole_size for series in members), max(series.first.out_of or 0 for series in short)
    lacks = f"{', '.join(names)} {'has' if len(names) == 1 else 'have'} no answer to the others"
    can_be_asked = any(series.signature.shots is not None for series in short)
    advice = " `cocogen run` would ask for those." if can_be_asked else ""
    return [f"This is on {size:,} of the {whole:,} rows, since {lacks}.{advice}"]


# Pairs


@dataclass(frozen=True)
class RowsCompared:
    """What became of the rows of two runs whose data differs."""

    task: str
    compared: int
    new: int
    changed: int
    gone: int


def _by_input(series: Series) -> dict[tuple[str, int], Sample]:
    samples = [sample for sample in series.first.samples if sample.content]
    return dict(zip(row_keys(sample.content[0] for sample in samples), samples, strict=True))


def share_their_data(a: Series, b: Series) -> bool:
    """Says whether two series are of one test set, perhaps before and after it was edited."""
    if a.signature.test_set == b.signature.test_set:
        return True
    are_own = all(side.signature.is_own_data or side.benchmark.data for side in (a, b))
    if not are_own or (a.benchmark.name, a.signature.protocol) != (b.benchmark.name, b.signature.protocol):
        return False
    ours, theirs = _by_input(a), _by_input(b)
    return 2 * len(ours.keys() & theirs.keys()) > min(len(ours), len(theirs))


def lined_up(new: Series, old: Series) -> tuple[Series, Series, RowsCompared | None]:
    """Puts two series on the rows and the fields that both have. Those that can't be are left as they are."""
    if not (new.has_samples and old.has_samples and share_their_data(new, old)) or new.is_stopped or old.is_stopped:
        return new, old, None
    new, old = _on_shared_fields(new, old)
    ignored = new.first.left_out_fields | old.first.left_out_fields
    if new.signature.test_set != old.signature.test_set:
        return _on_unchanged_rows(new, old, ignored)
    shared = new.first.by_id.keys() & old.first.by_id.keys()
    is_meant = any(side.first.selection for side in (new, old)) and not (
        new.first.test_set and len(shared) == old.first.size
    )
    if new.first.test_ids == old.first.test_ids or not shared or is_meant:
        return new, old, None
    most = max(new.first.size, old.first.size)
    notes = (*new.first.notes, f"they are compared on the {len(shared):,} rows that both have answered, of {most:,}")
    return new.among(shared).changed(notes=notes), old.among(shared), None


def _on_shared_fields(new: Series, old: Series) -> tuple[Series, Series]:
    """Scores both on the fields that they compare by the same rule, with the weights of the first."""
    ours, theirs = new.benchmark, old.benchmark
    if not (has_fields(ours) and has_fields(theirs) and ours.fields and theirs.fields):
        return new, old
    if not (shared := ours.fields & theirs.fields):
        raise CocogenError(f"{new} and {old} are not comparable. Their schemas have no field in common.")
    if not (alike := {field for field in shared if ours.rules[field] == theirs.rules[field]}):
        raise CocogenError(
            f"{new} and {old} are not comparable. Every field was scored by another rule in each. "
            "If one is a baseline, save it again."
        )
    notes = []
    if apart := ", ".join(sorted(ours.fields ^ theirs.fields)):
        notes.append(f"the schemas differ, so the fields that both have are compared, and not {apart}")
    if ruled := ", ".join(sorted(shared - alike)):
        notes.append(f"the two were scored by different rules in {ruled}, so that is not compared")
    if ours.weights != theirs.weights:
        notes.append(f"the weights differ, so both are scored with those of {new.name}")
    if not notes:
        return new, old
    return on_fields(new, alike, ours).changed(notes=tuple(notes)), on_fields(old, alike, ours)


def _has_same_label(a: Sample, b: Sample, ignored: frozenset[str]) -> bool:
    if not ignored:
        return a.content[1] == b.content[1]

    def labels(sample: Sample) -> dict[str, str] | None:
        """Gives the checksums of the labels, since a baseline has no gold itself."""
        by_field = (
            next(iter(sample.content[2:]), None) if sample.example.gold is None else checksums_by_field(sample.example)
        )
        return by_field and {name: checksum for name, checksum in by_field.items() if name not in ignored}

    return labels(a) == labels(b)


def _on_unchanged_rows(new: Series, old: Series, ignored: frozenset[str]) -> tuple[Series, Series, RowsCompared]:
    """Puts two series on the rows that are the same in both. A row is known by its content, not its position."""
    ours, theirs = _by_input(new), _by_input(old)
    both = [(ours[key], theirs[key]) for key in ours if key in theirs]
    same = {b.example.id: a.example for a, b in both if _has_same_label(a, b, ignored)}
    if not same:
        raise CocogenError(
            f"{new} and {old} are not comparable, since no row has the same label in both. "
            "If one is a baseline, save it again."
        )
    only_ours, only_theirs = (
        {samples[key].example.id for key in samples if key not in other}
        for samples, other in ((ours, theirs), (theirs, ours))
    )
    reworded = len(only_ours & only_theirs)
    changed = len(both) - len(same) + reworded
    rows = RowsCompared(new.signature.task, len(same), len(only_ours) - reworded, changed, len(only_theirs) - reworded)
    renamed = [
        replace(
            run,
            samples=[replace(run.by_id[name], example=example) for name, example in same.items()],
            signature=replace(run.signature, data_checksum=new.signature.data_checksum, split=new.signature.split),
            race=None,
        )
        for run in old.runs
    ]
    return new.among({example.id for example in same.values()}), Series(tuple(renamed)), rows
