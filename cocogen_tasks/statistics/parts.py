"""Whether any one field or class fell by more than noise, allowing for the look at all of them.

A rare class rests on a few rows, where Student's test can't be trusted far out in its tail. So each row's two answers
are also swapped at random, which shows exactly how often chance makes some part fall so far (Westfall and Young 1993).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cocogen_tasks.core.metric import Vector
from cocogen_tasks.runs.guarding import share_prompts
from cocogen_tasks.runs.parts import FieldOrClass, classes_in, counts_of, with_metrics_of
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, has_values
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.entrants import contest_on_shared_prompts
from cocogen_tasks.statistics.significance import LEVEL, Groups

_SWAPS, _AT_A_TIME = 10_000, 500


@dataclass(frozen=True)
class Fall:
    """A part whose F1 is lower in the run than in the baseline."""

    contestant: str
    task: str
    part: FieldOrClass
    #: Whether no other field fell further, or for a class no other class.
    is_largest: bool
    before: float
    after: float
    #: The number of gold values in it.
    size: int
    p_adjusted: float

    @property
    def kind(self) -> str:
        return "field" if self.part.choice is None else "class"

    def to_json(self) -> dict[str, Any]:
        return {
            "contestant": self.contestant,
            "task": self.task,
            "kind": self.kind,
            "name": self.part.name,
            "fell_most": self.is_largest,
            "before": self.before,
            "after": self.after,
            "n": self.size,
            "p_adjusted": self.p_adjusted,
        }


def falls(new: Series, old: Series, rivals: int) -> list[Fall]:
    """Finds the field and the class that fell most, and any other that fell by more than noise.

    The parts together are one of so many `rivals` that share a level.
    """
    if not (parts := _parts_of(new, old)):
        return []
    after, before = (np.mean([counts_of(run, parts, new.ids) for run in side.runs], axis=0) for side in (new, old))
    # A class that no gold has can't be recalled, and whatever is put into it is lost to another.
    kept = [at for at, part in enumerate(parts) if part.choice is None or before[:, at, :3].any()]
    parts, after, before = [parts[at] for at in kept], after[:, kept], before[:, kept]
    swapped = _falls_under_swaps(_right_and_lost(after, new.copies), _right_and_lost(before, new.copies))
    alone, together = _exact_tests(swapped)
    fallen = [at for at in np.argsort(-swapped[0], kind="stable") if swapped[0, at] > 0]
    largest = {parts[at].choice is None: at for at in reversed(fallen)}.values()
    found = []
    for at in (at for at in fallen if at in largest or not alone[at] or together[at] * rivals < LEVEL):
        part = _with_a_free_name(parts[at], new, old)
        a, b = (side if part.name in side.first.values else with_metrics_of(side, [part]) for side in (new, old))
        p_value = Comparison.of(contest_on_shared_prompts(a, b, part.metric)).advantage.p_value
        # Swaps know nothing of the noise of other prompts, and can't show a p-value below their own resolution.
        by_contest = max(p_value, alone[at]) * together[at] / max(alone[at], 2 / len(swapped))
        adjusted = min(by_contest, together[at]) if share_prompts(new, old) else by_contest
        if (p_adjusted := float(min(adjusted * rivals, 1))) < LEVEL or at in largest:
            scores, size = (b.value(part.name), a.value(part.name)), round(before[:, at, :3].sum())
            found.append(Fall(new.name, new.signature.task, part, at in largest, *scores, size, p_adjusted))
    return found


def _parts_of(new: Series, old: Series) -> list[FieldOrClass]:
    if not any(sample.fields for sample in old.first.samples):
        return []
    ours, theirs = fields_in(new.first), fields_in(old.first)
    fields = sorted(ours.fields - new.first.left_out_fields)
    classes = [part for field in fields if has_values(old) for part in classes_in(ours, field)]
    shared = {part.name for field in fields for part in classes_in(theirs, field)}
    return [*(FieldOrClass(field, field) for field in fields), *(part for part in classes if part.name in shared)]


def _with_a_free_name(part: FieldOrClass, *sides: Series) -> FieldOrClass:
    """Renames a field that is called as a metric is, such as `valid`."""
    is_taken = any(
        metric.name == part.name and not metric.is_of_a_part for side in sides for metric in side.first.metrics
    )
    return replace(part, name=f"{part.name} (field)") if is_taken else part


def _right_and_lost(counts: Vector, copies: Groups) -> Vector:
    """Gives each row the two terms of each part's F1, which is the first over their sum. Copies of a row are one."""
    right, wrong, missing, extra = np.moveaxis(counts, -1, 0)
    terms = np.zeros((max(copies) + 1, counts.shape[1], 2))
    np.add.at(terms, list(copies), np.stack([2 * right, 2 * wrong + missing + extra], axis=-1))
    return terms


def _falls_under_swaps(after: Vector, before: Vector) -> Vector:
    """Gives each part's fall in F1: first as it was seen, and then with the two answers of random rows swapped."""
    gaps = (before - after).reshape(len(after), -1)
    gaps, random = gaps[gaps.any(axis=1)], np.random.default_rng(0)
    moves = [random.integers(2, size=(_AT_A_TIME, len(gaps))).astype(float) @ gaps for _ in range(_SWAPS // _AT_A_TIME)]
    moved = np.concatenate([np.zeros((1, gaps.shape[1])), *moves]).reshape(-1, *after.shape[1:])

    def f1(terms: Vector) -> Vector:
        total = terms.sum(axis=-1)
        return np.asarray(np.divide(terms[..., 0], total, out=np.ones_like(total), where=total > 1e-9))

    return np.asarray(np.round(f1(before.sum(axis=0) - moved) - f1(after.sum(axis=0) + moved), 9))


def _exact_tests(swapped: Vector) -> tuple[Vector, Vector]:
    """Gives each part's two-sided p-value, and the chance that some part or other has one as small.

    The first is 0 where no swap gave so large a fall.
    """
    as_far = np.stack([len(column) - np.searchsorted(np.sort(column), column) for column in swapped.T], axis=1)
    seen, least = as_far[0], np.sort(as_far.min(axis=1))
    return 2 * seen * (seen > 1) / len(swapped), 2 * np.searchsorted(least, seen, side="right") / len(swapped)
