"""The paper's human evaluation: which examples are rated, on which side each run stands, and the tally."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems, not_one_of
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.records import Record, read_id, read_records
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.upgrading import upgraded

logger = logging.getLogger(__name__)
CRITERIA = ("relevance", "correctness")
CHOICES = ("left", "tie", "right")
#: Two raters may well agree on fewer ratings than this.
_LEAST_SHARED = 10
_COLUMNS = ("format_version", "sheet", "seed", "id", *CRITERIA)
#: By id and criterion: `a`, `b` or `tie`.
Verdicts = dict[tuple[str, str], str]


def _hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Sheet:
    """The items of a rating page, and the side that each run has in each.

    It follows from the answers and the seed, so the tally needs no key file, and A and B may change places.
    """

    runs: dict[str, Run]
    seed: int

    @cached_property
    def _contents(self) -> dict[str, str]:
        return {
            side: _hash(
                sorted((sample.example.id, sample.completions, _submitted(run, sample)) for sample in run.samples)
            )
            for side, run in self.runs.items()
        }

    @cached_property
    def name(self) -> str:
        return f"s{_hash(sorted(self._contents.values()), self.seed)[:12]}"

    def sample(self, size: int) -> list[str]:
        return sorted(self.runs["a"].by_id, key=lambda name: _hash(self.seed, name))[:size]

    def sides(self, name: str) -> dict[str, str]:
        first, second = sorted(self.runs, key=self._contents.__getitem__)
        # From the contents, which the page does not hold, so that a rater can't work it out.
        is_swapped = int(_hash(self.seed, name, self._contents[first]), 16) % 2
        return {"left": second, "right": first} if is_swapped else {"left": first, "right": second}


def _submitted(run: Run, sample: Sample) -> Any:
    """Gives what a leaderboard file gave in place of completions."""
    submission = run.benchmark.origin.submission
    structure = run.structure(sample) if submission and not sample.completions else None
    return (submission.content(structure) or None) if submission and structure else None


def read_ratings(path: Path, runs: dict[str, Run]) -> tuple[str, Verdicts]:
    """Reads a rater's name, which may be empty, and their verdicts. An item that was not rated is left out."""
    problems, verdicts, rater = Problems(), {}, ""
    sheets: dict[int, Sheet] = {}
    lines: dict[str, int] = {}
    for line, record in read_records(path, _COLUMNS, problems):
        with problems.at(f"{path}, line {line}"):
            if missing := [name for name in _COLUMNS if name not in record]:
                raise CocogenError(f"it has no {missing[0]}. Give the file that the rating page's Save button wrote.")
            record = upgraded("ratings", record, "it")
            sheet = sheets.setdefault(seed := _number(record, "seed"), Sheet(runs, seed))
            if str(record["sheet"]).strip().lower().partition("-")[0] != sheet.name:
                raise CocogenError(
                    "it rates other runs than these two. Give the two runs of which its page was made. "
                    "If one has been run again since, name its earlier version, such as NAME@1."
                )
            if (name := read_id(record["id"])) not in runs["a"].by_id:
                raise CocogenError(
                    f"the runs have no example {name!r}. If the id was edited, have the rater save again."
                )
            if lines.setdefault(name, line) != line:
                raise CocogenError(f"example {name} is on line {lines[name]} too. Give each rater a file of their own.")
            rater = str(record.get("rater") or "").strip()
            for criterion in CRITERIA:
                if choice := str(record[criterion] or "").strip().lower():
                    if choice not in CHOICES:
                        raise not_one_of(f"{criterion} rating", record[criterion], CHOICES)
                    verdicts[name, criterion] = sheet.sides(name).get(choice, "tie")
    # A fault of the whole file is on each of its lines, and is told once.
    alike = grouped(problems.found, lambda text: re.sub(r", line \d+:", "", text, count=1))
    problems.found = [texts[0] for texts in alike.values()]
    problems.raise_any()
    if not verdicts:
        raise CocogenError(f"{path} holds no ratings. Leave it out, or have its rater save it again after rating.")
    return rater, verdicts


def _number(record: Record, name: str) -> int:
    if not (text := read_id(record[name])).isdecimal():
        raise CocogenError(f"{name} must be a whole number, not {record[name]!r}.")
    return int(text)


def read_raters(paths: Sequence[Path], runs: dict[str, Run]) -> list[Verdicts]:
    """Reads each rater's verdicts. A file with no name that another holds in full is an earlier save of it."""
    named: dict[str, tuple[Path, Verdicts]] = {}
    unnamed = []
    for path in paths:
        name, verdicts = read_ratings(path, runs)
        if not name:
            unnamed.append((path, verdicts))
        elif (key := name.casefold()) in named:
            raise CocogenError(
                f"{named[key][0]} and {path} are by the same rater, {name}. Give only the later one. "
                "If two people had that name, change `rater` on every line of one file."
            )
        else:
            named[key] = path, verdicts
    kept: list[tuple[Path, Verdicts]] = []
    for path, verdicts in sorted(unnamed, key=lambda item: -len(item[1])):
        if fuller := next((other for other, theirs in kept if verdicts.items() <= theirs.items()), None):
            logger.warning("%s has no rater's name and nothing that %s lacks, so the two count as one.", path, fuller)
        else:
            kept.append((path, verdicts))
    if len(kept) > 1:
        logger.warning("%d files have no rater's name and differ, so each counts as a rater of its own.", len(kept))
    for (a, ours), (b, theirs) in combinations([*named.values(), *kept], 2):
        shared = ours.keys() & theirs.keys()
        if len(shared) >= _LEAST_SHARED and (same := sum(ours[key] == theirs[key] for key in shared)) >= 0.9 * len(
            shared
        ):
            logger.warning(
                "%s and %s are the same in %d of %d ratings. Check that one is not a copy of the other.",
                a,
                b,
                same,
                len(shared),
            )
    return [verdicts for _, verdicts in (*named.values(), *kept)]


def tally(raters: Sequence[Verdicts]) -> dict[str, dict[str, Any]]:
    """Gives each criterion's win rates, how often two raters of an item agree, and Fleiss' kappa."""
    results = {}
    for criterion in CRITERIA:
        items: dict[str, list[str]] = {}
        for verdicts in raters:
            for (name, asked), verdict in verdicts.items():
                if asked == criterion:
                    items.setdefault(name, []).append(verdict)
        counts = Counter(verdict for verdicts in items.values() for verdict in verdicts)
        shares = {side: counts[side] / counts.total() if counts else None for side in ("a", "b", "tie")}
        results[criterion] = {"ratings": counts.total(), **shares, **_agreement(list(items.values()))}
    return results


def _agreement(items: list[list[str]]) -> dict[str, float | None]:
    if not (shared := [verdicts for verdicts in items if len(verdicts) > 1]):
        return {"agreement": None, "kappa": None}
    observed = fmean(fmean(a == b for a, b in combinations(verdicts, 2)) for verdicts in shared)
    counts = Counter(verdict for verdicts in shared for verdict in verdicts)
    chance = sum((count / counts.total()) ** 2 for count in counts.values())
    return {"agreement": observed, "kappa": (observed - chance) / (1 - chance) if chance < 1 else None}
