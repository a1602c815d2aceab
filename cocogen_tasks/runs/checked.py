"""One contestant's answers as rows of claims, with what the other runs on its test set say of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.stored import structure_to_json
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.core.structures import CHECKED, DRAFTED, Example
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.prompting.confidence import Claim, claims_of, fold_of
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.relabelling import task_to_read
from cocogen_tasks.runs.run import Run, known_mean
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, table_of
from cocogen_tasks.scoring.scorer import Answer, Sample, read_answer

#: It names one seed of a contestant that has several, as in `small/json:seed-2`.
SEED_MARK = ":seed-"
#: Gives a run's task as it is declared, if its code is at hand.
Reader = Callable[[Run], Task | None]


@dataclass(frozen=True, eq=False)
class AnswerSource:
    """A run that gives answers, under the name that a triage knows it by."""

    name: str
    run: Run
    #: Set if its completions have to be read again: for each vote, or as they were before any validator changed them.
    task: Task | None

    @classmethod
    def of(cls, name: str, run: Run, reader: Reader) -> "AnswerSource":
        is_read_again = run.signature.options.get("votes") or "validators" in run.signature.model_checksums
        declared = reader(run) if is_read_again else None
        return cls(name, run, declared and task_to_read(run, declared, run.benchmark))

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample in (*self.run.samples, *self.run.unlabelled) if "missing" not in sample.flags]

    @property
    def dollars(self) -> float | None:
        """The price of an example."""
        return known_mean([self.run.cost(sample) for sample in self.samples])

    def answer(self, sample: Sample) -> Any:
        if not self.task or not sample.completions:
            return sample.prediction
        return self._read(Answer(sample.example, sample.completions, replies=sample.replies))

    def votes(self, sample: Sample | None) -> list[Any]:
        if sample is None or not self.task or len(sample.completions) < 2:
            return [sample and self.answer(sample)]
        each = enumerate(sample.completions)
        return [self._read(Answer(sample.example, (text,), replies=sample.replies[at : at + 1])) for at, text in each]

    def _read(self, answer: Answer) -> Any:
        assert self.task
        structure = read_answer(self.task, answer, self.run.signature.think_end_token).structure
        return None if structure is None else structure_to_json(self.run.benchmark, structure)


def sources_of(found: Sequence[Series], reader: Reader) -> Iterator[AnswerSource]:
    """Yields each seed of each contestant. A run with the very answers of an earlier one is no second opinion."""
    seen = set()
    for series in found:
        for run in series.runs:
            if run.answers_key not in seen:
                seen.add(run.answers_key)
                name = f"{series.name}{SEED_MARK}{run.signature.seed}" if series.runs[1:] else series.name
                yield AnswerSource.of(name, run, reader)


@dataclass(frozen=True)
class CheckedRow:
    """One row's claims, with how each of them was scored."""

    example: Example[Any, Any]
    fold: int
    claims: list[Claim]
    #: For each claim, how it was scored. None for a row with no gold.
    scored: list[Leaf] | None
    #: Whether a rule may be fitted on it: every checker has answered it, and its gold is no unchecked draft.
    is_evidence: bool


def checked_rows(source: AnswerSource, checkers: Sequence[AnswerSource], samples: Sequence[Sample]) -> list[CheckedRow]:
    """Makes a row of each of these samples of `own`, which is among the `checkers` if it has votes."""
    benchmark, rows = source.run.benchmark, []
    answered = [{sample.example.id: sample for sample in checker.samples} for checker in checkers]
    for sample in samples:
        example, answer = sample.example, source.answer(sample)
        checks = {
            other.name: other.votes(by_id.get(example.id)) for other, by_id in zip(checkers, answered, strict=True)
        }
        claims = claims_of(benchmark, example.input, answer, checks)
        scored = None if example.gold is None else _scored(source.run, sample, answer, claims)
        is_evidence = scored is not None and all(example.id in by_id for by_id in answered) and not _is_drafted(example)
        rows.append(CheckedRow(example, fold_of(benchmark, example.input), claims, scored, is_evidence))
    return rows


def _is_drafted(example: Example[Any, Any]) -> bool:
    checked = set(example.marks.get(CHECKED, ()))
    return "" not in checked and not checked.issuperset(example.marks.get(DRAFTED, ()))


def _scored(run: Run, sample: Sample, answer: Any, claims: Sequence[Claim]) -> list[Leaf]:
    """Finds each claim's row in the table of values, whose paths are the gold's."""
    if not has_fields(run.benchmark):
        metric = main_metric(run.benchmark)
        is_right = answer is not None and metric.own_value(sample.statistics[metric.name]) >= metric.scale
        return [Leaf("", "", "right" if is_right else "wrong")] * len(claims)
    table = table_of(run, sample)
    by_value = grouped(table, lambda leaf: frozen(leaf.field, leaf.answer))
    by_path, lacking = {leaf.path: leaf for leaf in table}, Counter[str]()
    backed = set[str]()
    if (
        any(len({leaf.outcome == "right" for leaf in leaves}) > 1 for leaves in by_value.values())
        and answer is not None
    ):
        backed = {leaf.path for leaf in fields_in(run).beside(answer, sample.example.gold) if leaf.outcome == "right"}
    found = []
    for claim in claims:
        same = by_value.get(frozen(claim.field, claim.value), [])
        if claim.value is None:  # it is right to leave a value out unless the gold has one more in that field
            missed = [leaf for leaf in same if leaf.gold is not None][lacking[claim.field] :]
            lacking[claim.field] += 1
            found.append(
                missed[0] if missed else Leaf(claim.path, claim.field, "right" if claim.path else "unreadable")
            )
        elif same:  # a list may have one value both where it is right and where it is wrong
            same.sort(key=lambda leaf: (leaf.outcome == "right") != (claim.path in backed))
            found.append(same.pop(0))
        else:  # a validator has changed it
            found.append(by_path.get(claim.path, Leaf(claim.path, claim.field, "extra")))
    return found
