"""Tests the promise of a triage on many draws of labelled rows: from published answers, and from simulated ones.

python scripts/check_triage.py [--runs FOLDER CONTESTANT CHECKERS] [--times N]

The promise is about all rows that could come. So a folder's rows stand for those, the labelled ones are drawn from them
with replacement, and a promise is broken if the rule's precision on all of the rows is under it.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cocogen_tasks.core.paths import Leaf
from cocogen_tasks.core.structures import Example
from cocogen_tasks.prompting.confidence import FOLDS, Claim
from cocogen_tasks.runs.checked import CheckedRow
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.promise import step_for
from cocogen_tasks.statistics.triage import fitted
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.triaging import Triaged

Random = np.random.Generator
#: For one row, whether each value is right, and whether each of two checkers agrees with it.
Row = tuple[np.ndarray, np.ndarray]


def promises(rows: Sequence[CheckedRow], labelled: int, precision: float, times: int) -> dict[str, float]:
    checkers, random, played = list(rows[0].claims[0].support), np.random.default_rng(labelled), []
    values = [(claim, leaf) for row in rows for claim, leaf in zip(row.claims, row.scored, strict=True)]
    has_value = np.array([claim.value is not None for claim, _ in values])
    are_right = np.array([leaf.outcome == "right" for _, leaf in values])
    for _ in range(times):
        drawn = random.integers(len(rows), size=labelled)
        fit = fitted([rows[at] for at in drawn], range(labelled), checkers)
        if not (step := step_for(fit.steps, precision)):
            played.append((False, 0.0, 0.0))
            continue
        rule = replace(fit.rule, threshold=step.threshold)
        confidences = np.array([one for row in rows for one in rule.confidences(row.claims, row.fold)])
        accepted = has_value & (confidences >= step.threshold)
        played.append((are_right[accepted].mean() < precision, 1.0, accepted.sum() / has_value.sum()))
    broken, made, shares = np.array(played).T
    return {"broken": broken.mean(), "made": made.mean(), "accepted": shares.mean(), "half": (shares >= 0.5).mean()}


def telling(random: Random) -> Row:
    """Hard rows have more wrong values, and checkers mostly agree with the right ones."""
    are_right = random.random(random.integers(2, 9)) < random.beta(4, 1)
    return are_right, random.random((2, len(are_right))) < np.where(are_right, 0.85, 0.3)


def useless(random: Random) -> Row:
    """The checkers tell nothing, and the precision is just under the aim at every threshold."""
    return random.random(5) < 0.893, random.random((2, 5)) < 0.7


def rare_disasters(random: Random) -> Row:
    """Besides scattered faults, all agree on one row in twenty that is wholly wrong."""
    are_right = random.random(10) < (0 if random.random() < 0.05 else 0.94)
    return are_right, np.ones((2, 10), bool)


def uneven(random: Random) -> Row:
    """A few rows have most of the values, and go wrong together."""
    size = min(int(random.lognormal(1, 1.2)) + 1, 100)
    are_right = random.random(size) < (0.3 if random.random() < 0.2 else 0.98)
    return are_right, random.random((2, size)) < np.where(are_right, 0.8, 0.6)


KINDS = (telling, useless, rare_disasters, uneven)


def simulated(kind: Callable[[Random], Row], size: int) -> list[CheckedRow]:
    random, rows = np.random.default_rng(0), []
    for number in range(size):
        are_right, agree = kind(random)
        claims = [Claim("", "", "x", {"a": float(a), "b": float(b)}, {"length": random.random()}) for a, b in agree.T]
        scored = [Leaf("", "", "right" if is_right else "wrong") for is_right in are_right]
        rows.append(CheckedRow(Example(str(number), "", ""), number % FOLDS, claims, scored, True))
    return rows


def stored_rows(folder: Path, contestant: str, checkers: Sequence[str]) -> list[CheckedRow]:
    stored = StoredRuns(Catalog())
    return Triaged.of(stored.series(folder), stored, contestant, checkers, 0.9, Question()).sorting.evidence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs=3, metavar=("FOLDER", "CONTESTANT", "CHECKERS"))
    parser.add_argument("--times", type=int, default=400)
    parser.add_argument("--labelled", type=int, nargs="+", default=[50, 140])
    parser.add_argument("--precision", type=float, nargs="+", default=[0.9])
    given = parser.parse_args()
    if given.runs:
        cases = {given.runs[1]: stored_rows(Path(given.runs[0]), given.runs[1], given.runs[2].split(","))}
    else:
        cases = {kind.__name__: simulated(kind, 3000) for kind in KINDS}
    for name, rows in cases.items():
        for labelled in given.labelled:
            for precision in given.precision:
                found = promises(rows, labelled, precision, given.times)
                shown = ", ".join(f"{key} {share:.3f}" for key, share in found.items())
                print(f"{name}, {labelled} labelled rows, precision {precision}: {shown}", flush=True)


if __name__ == "__main__":
    main()
