"""Which labels to look at: those on which contestants agree with one another, and not with the gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.base import Rules, main_metric
from cocogen_tasks.benchmarks.stored import structure_to_json
from cocogen_tasks.core.graph import fold
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, values_of
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.scorer import Sample

SUSPECT, DRAFT = "suspect", "model-labelled draft"
#: Models leave out and misplace the same values for the same reasons, so that says less than a new value does.
_LEFT_OUT = 0.5


@dataclass(frozen=True)
class Line:
    example: Example[Any, Any]
    #: Empty for a benchmark whose answers have no fields.
    field: str
    #: Whether the gold has this value, which may be null.
    has_gold: bool
    gold: Any
    #: What most of those that differ say. None is to leave the value out.
    suggested: Any = None
    #: The share of the answers that say so.
    agreement: float = 0.0
    note: str = ""
    doubt: float = -1.0


@dataclass(frozen=True)
class _Vote:
    run: int
    weight: float
    #: By path, what it has in place of the gold. None for an unreadable answer, which says nothing.
    differences: dict[str, Any] | None


def review(found: Sequence[Series]) -> list[Line]:
    """A line for each value, of runs on the same data. Suspects come first, then drafts, and then the rest."""
    # Two labels of one model have the very same answers, which are no second opinion.
    alike = grouped((run for one in found for run in one.runs), lambda run: (run.version_key, run.signature.draw))
    runs = [max(own, key=lambda run: run.size) for own in alike.values()]
    # Formats and seeds of one model err together, so each model has the same say.
    sizes = Counter(repr(run.model) for run in runs)
    examples = {one.example.id: one.example for run in runs for one in run.samples}
    votes: dict[str, list[_Vote]] = defaultdict(list)
    for number, run in enumerate(runs):
        weight = 1 / sizes[repr(run.model)]
        for sample in run.samples:
            votes[sample.example.id].append(_Vote(number, weight, _differences(run, sample)))
    golds = {name: _Gold(_gold_values(runs[0], example)) for name, example in examples.items()}
    trust = _trust(votes, golds)
    lines = [line for name, one in examples.items() for line in _lines(one, golds[name], votes[name], trust)]
    order = {SUSPECT: 0, DRAFT: 1, "": 2}
    return sorted([*lines, *_drafts(runs)], key=lambda line: (order[line.note], -line.doubt))


def _gold_values(run: Run, example: Example[Any, Any]) -> dict[str, Any]:
    if run.benchmark.has_fields:
        return dict(values_of(example.gold))
    return {"": structure_to_json(run.benchmark, example.gold)}


def _differences(run: Run, sample: Sample) -> dict[str, Any] | None:
    metric = main_metric(run.benchmark)
    if sample.prediction is None:
        return None
    if metric.own_value(sample.statistics[metric.name]) >= metric.scale:
        return {}
    if not run.benchmark.has_fields:
        return {"": sample.prediction}
    return run.benchmark.differences(sample.example.gold, sample.prediction)


def _field_of(path: str) -> str:
    return "".join(sign for sign in path if not sign.isdecimal())


class _Gold(dict[str, Any]):
    """A gold answer's values by their paths."""

    @cached_property
    def folded(self) -> set[str]:
        return {fold(frozen(value)) for value in self.values()}


def _kind(path: str, value: Any, gold: _Gold) -> tuple[str, str]:
    field = _field_of(path)
    if gold.get(path) is None:
        return field, "moved" if fold(frozen(value)) in gold.folded else "extra"
    if value is None:
        return field, "missing"
    own, other = fold(str(gold[path])), fold(str(value))
    return field, "shorter" if other in own else "longer" if own in other else "wrong"


def _trust(votes: dict[str, list[_Vote]], golds: dict[str, _Gold]) -> dict[tuple[int, str, str], float]:
    """For a run, a field and a kind of difference: how seldom that run differs so. A habit is no evidence."""
    chances = Counter(_field_of(path) for gold in golds.values() for path in gold if gold[path] is not None)
    counts = Counter(
        (vote.run, *_kind(path, value, golds[name]))
        for name, own in votes.items()
        for vote in own
        for path, value in (vote.differences or {}).items()
    )
    return {key: (chances[key[1]] + 1) / (chances[key[1]] + 4 * count) for key, count in counts.items()}


def _lines(
    example: Example[Any, Any], gold: _Gold, votes: list[_Vote], trust: dict[tuple[int, str, str], float]
) -> Iterator[Line]:
    read = [(vote, vote.differences) for vote in votes if vote.differences is not None]
    for path in dict.fromkeys([*gold, *(path for _, own in read for path in own)]):
        line, total = Line(example, path, path in gold, gold.get(path)), sum(vote.weight for vote in votes)
        differing = [(vote, own[path]) for vote, own in read if path in own]
        support = sum(vote.weight for vote, own in read if path not in own)
        alike = grouped(differing, lambda one: fold(frozen(one[1]))).values()
        if most := max(alike, key=lambda own: sum(vote.weight for vote, _ in own), default=None):
            value, weight = most[0][1], sum(vote.weight for vote, _ in most)
            kind = _kind(path, value, gold)
            evidence = sum(vote.weight * trust[(vote.run, *kind)] for vote, _ in most)
            evidence *= _LEFT_OUT if kind[1] in ("missing", "moved") else 1
            is_suspect = len(most) > 1 and 2 * weight > total and evidence > support
            line = replace(line, suggested=value, agreement=len(most) / len(votes), note=SUSPECT * is_suspect)
            line = replace(line, doubt=(evidence * (len(most) > 1) - support) / total)
        if line.has_gold or line.note:
            yield line


def _drafts(runs: Sequence[Run]) -> Iterator[Line]:
    """The answer that the others agree with most, with the share of them behind each of its values."""
    benchmark = runs[0].benchmark
    if not benchmark.has_fields:
        return
    for own in grouped((one for run in runs for one in run.unlabelled), lambda one: one.example.id).values():
        example, read = own[0].example, [one.prediction for one in own if one.prediction is not None]
        draft = benchmark.merge(example.input, read, 1) if read else {}
        differences = [benchmark.differences(draft, other) for other in read]
        against, agreeing = Counter(path for each in differences for path in each), differences.count({})
        for path, value in values_of(draft):
            share = (len(read) - against[path] if path else agreeing) / len(own)
            yield Line(example, path, False, None, value, share, DRAFT, 1 - agreeing / len(own))


def as_suggested(series: Series, suspects: Sequence[Line]) -> Series:
    """As it would score if every suggestion were right."""
    benchmark, corrected = series.benchmark, {}
    for name, own in grouped(suspects, lambda line: line.example.id).items():
        values = dict(values_of(own[0].example.gold)) | {line.field: line.suggested for line in own}
        corrected[name] = replace(own[0].example, gold=document_of(values))

    def scored(sample: Sample) -> Sample:
        if sample.example.id not in corrected or sample.prediction is None:
            return sample
        measured = benchmark.measure(corrected[sample.example.id], sample.prediction, Rules())
        statistics = sample.statistics | measured.statistics | {"valid": sample.statistics.get("valid", 1)}
        return replace(sample, example=corrected[sample.example.id], statistics=statistics)

    return Series(tuple(replace(run, samples=list(map(scored, run.samples))) for run in series.runs))
