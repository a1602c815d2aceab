"""Which labels to look at: those on which contestants agree with one another, and not with the gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.stored import structure_to_json
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, values_of
from cocogen_tasks.core.structures import CHECKED, DRAFTED, Example, fold
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.files.review_columns import DRAFT
from cocogen_tasks.runs.parts import with_parts
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in
from cocogen_tasks.scoring.scorer import Sample

SUSPECT = "suspect"
#: Models leave out and misplace the same values for the same reasons, so that says less than a new value does.
_LEFT_OUT = 0.5


@dataclass(frozen=True)
class ReviewLine:
    """One value of the gold, with what the answers suggest in its place."""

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

    @property
    def is_checked(self) -> bool:
        return self._has(CHECKED)

    @property
    def is_drafted(self) -> bool:
        """Whether its gold was copied from a draft."""
        return self.has_gold and self._has(DRAFTED)

    def _has(self, mark: str) -> bool:
        paths = self.example.marks.get(mark, ())
        return self.example.gold is not None and ("" in paths or self.field in paths)


@dataclass(frozen=True)
class _Vote:
    run: int
    model: str
    weight: float
    #: By path, what it has in place of the gold. None for an unreadable answer, which says nothing.
    differences: dict[str, Any] | None


def review(found: Sequence[Series]) -> list[ReviewLine]:
    """Gives a line for each value of one test set. Suspects come first, then drafts, and the checked labels last."""
    alike = grouped((run for series in found for run in series.runs), lambda run: run.answers_key)
    runs = [max(its_runs, key=lambda run: run.size) for its_runs in alike.values()]
    # Formats and seeds of one model err together, so each model has the same say.
    sizes = Counter(map(model_behind, runs))
    examples = {sample.example.id: sample.example for run in runs for sample in run.samples}
    votes: dict[str, list[_Vote]] = defaultdict(list)
    for number, run in enumerate(runs):
        model = model_behind(run)
        for sample in run.samples:
            votes[sample.example.id].append(_Vote(number, model, 1 / sizes[model], _differences(run, sample)))
    golds = {name: _Gold(_gold_values(runs[0], example)) for name, example in examples.items()}
    trust = _trust(votes, golds)
    lines = [line for name, example in examples.items() for line in _lines(example, golds[name], votes[name], trust)]
    order = {SUSPECT: 0, DRAFT: 1, "": 2}
    return sorted([*lines, *_drafts(runs)], key=lambda line: (order[line.note], line.is_checked, -line.doubt))


def model_behind(run: Run) -> str:
    """Gives a key that is equal for the runs of one model, also on another back end or in another precision."""
    return frozen(run.model.name, run.model.weights, run.model.instance)


def _gold_values(run: Run, example: Example[Any, Any]) -> dict[str, Any]:
    if has_fields(run.benchmark):
        return dict(values_of(example.gold))
    return {"": structure_to_json(run.benchmark, example.gold)}


def _differences(run: Run, sample: Sample) -> dict[str, Any] | None:
    metric = main_metric(run.benchmark)
    if sample.prediction is None:
        return None
    if metric.own_value(sample.statistics[metric.name]) >= metric.scale:
        return {}
    if not has_fields(run.benchmark):
        return {"": sample.prediction}
    return fields_in(run).differences(sample.example.gold, sample.prediction)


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
    label, other = fold(str(gold[path])), fold(str(value))
    return field, "shorter" if other in label else "longer" if label in other else "wrong"


def _trust(votes: dict[str, list[_Vote]], golds: dict[str, _Gold]) -> dict[tuple[int, str, str], float]:
    """Gives how seldom each run differs from the gold in each field and way. A habit is no evidence."""
    chances = Counter(_field_of(path) for gold in golds.values() for path in gold if gold[path] is not None)
    counts = Counter(
        (vote.run, *_kind(path, value, golds[name]))
        for name, its_votes in votes.items()
        for vote in its_votes
        for path, value in (vote.differences or {}).items()
    )
    return {key: (chances[key[1]] + 1) / (chances[key[1]] + 4 * count) for key, count in counts.items()}


def _lines(
    example: Example[Any, Any], gold: _Gold, votes: list[_Vote], trust: dict[tuple[int, str, str], float]
) -> Iterator[ReviewLine]:
    checked = example.marks.get(CHECKED, ())
    read = [(vote, vote.differences) for vote in votes if vote.differences is not None]
    for path in dict.fromkeys([*gold, *(path for _, values in read for path in values), *filter(None, checked)]):
        line, total = ReviewLine(example, path, path in gold, gold.get(path)), sum(vote.weight for vote in votes)
        differing = [(vote, values[path]) for vote, values in read if path in values]
        support = sum(vote.weight for vote, values in read if path not in values)
        alike = grouped(differing, lambda pair: fold(frozen(pair[1]))).values()
        if most := max(alike, key=lambda group: sum(vote.weight for vote, _ in group), default=None):
            value, weight = most[0][1], sum(vote.weight for vote, _ in most)
            kind = _kind(path, value, gold)
            evidence = sum(vote.weight * trust[(vote.run, *kind)] for vote, _ in most)
            evidence *= _LEFT_OUT if kind[1] in ("missing", "moved") else 1
            is_suspect = len({vote.model for vote, _ in most}) > 1 and 2 * weight > total and evidence > support
            line = replace(line, suggested=value, agreement=len(most) / len(votes), note=SUSPECT if is_suspect else "")
            line = replace(line, doubt=(evidence * (len(most) > 1) - support) / total)
        if line.has_gold or line.note or path in checked:
            yield ReviewLine(example, path, line.has_gold, line.gold) if line.is_checked else line


def _drafts(runs: Sequence[Run]) -> Iterator[ReviewLine]:
    """Drafts the gold of unlabelled rows from the answer that the others agree with most."""
    if not has_fields(runs[0].benchmark):
        return
    benchmark = fields_in(runs[0])
    for samples in grouped(
        (sample for run in runs for sample in run.unlabelled), lambda sample: sample.example.id
    ).values():
        example, read = samples[0].example, [sample.prediction for sample in samples if sample.prediction is not None]
        draft = benchmark.merge(example.input, read, 1) if read else {}
        differences = [benchmark.differences(draft, other) for other in read]
        against, agreeing = Counter(path for each in differences for path in each), differences.count({})
        for path, value in values_of(draft):
            share = (len(read) - against[path] if path else agreeing) / len(samples)
            yield ReviewLine(example, path, False, None, value, share, DRAFT, 1 - agreeing / len(samples))


def as_suggested(series: Series, suspects: Sequence[ReviewLine]) -> Series:
    """Scores a series as if every suggestion were right."""
    benchmark, corrected = fields_in(series.first), {}
    for name, lines in grouped(suspects, lambda line: line.example.id).items():
        values = dict(values_of(lines[0].example.gold)) | {line.field: line.suggested for line in lines}
        corrected[name] = replace(lines[0].example, gold=document_of(values))

    def scored(sample: Sample) -> Sample:
        if sample.example.id not in corrected or sample.prediction is None:
            return sample
        measured = benchmark.measure_against(corrected[sample.example.id].gold, sample.prediction)
        statistics = sample.statistics | measured.statistics | {"valid": sample.statistics.get("valid", 1)}
        example = corrected[sample.example.id]
        return replace(sample, example=example, statistics=statistics, fields=measured.fields, values=None)

    runs = (replace(run, samples=list(map(scored, run.samples)), more_metrics=()) for run in series.runs)
    return with_parts(Series(tuple(runs)), [metric.name for metric in series.first.more_metrics])
