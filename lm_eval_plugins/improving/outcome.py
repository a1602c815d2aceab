"""Judges the winner of a search on the untouched rows, keeps what was measured, and says what to do."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from scipy import special

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.notes import counted, dollars, listed, score
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.exported import Measured
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.parts import floors_of_a_part
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.entrants import contest_of_two
from cocogen_tasks.statistics.significance import LEVEL, POWER
from cocogen_tasks.store.folder import Improvements
from lm_eval_plugins.exporting import export_cautions, measured_prompt
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.improving.candidates import INSTRUCTIONS, Candidate
from lm_eval_plugins.improving.search import Search
from lm_eval_plugins.running.jobs import Job


@dataclass(frozen=True)
class Improvement:
    """What `improve` has found. Printed, it is the sentences of `summary`."""

    #: Whether the winner of the search is better than your prompt on the untouched rows, by more than chance.
    improved: bool
    #: By how much it is better, with a 95% interval. Both are 0 if your own prompt has won the search.
    gain: float
    interval: tuple[float, float]
    #: The ids of the untouched rows.
    tested_on: list[str] = field(repr=False)
    #: The path of the exported prompt: the winner's if it has improved, and else yours. None if it can't be exported.
    prompt: str | None
    metric: str
    #: Each has its `name`, and if it was tested its `score` and what an example takes. The winner has its `wording`.
    yours: dict[str, Any]
    winner: dict[str, Any]
    #: The best score on the untouched rows of an answer that needs no model.
    floor: float | None
    #: The number of tests that the untouched rows have now been used for, in this output folder.
    uses: int
    #: The number of answers that the search and the test rest on, whether they were new or stored.
    requests: int
    #: The folder that holds the two tested runs, called `yours` and `winner`.
    runs: str | None
    #: Each candidate's `name`, the `rows` that it was asked, and its `score` on those, which proves nothing.
    candidates: list[dict[str, Any]] = field(repr=False)
    summary: list[str] = field(repr=False)

    def __str__(self) -> str:
        return "\n".join(self.summary)


def conclude(search: Search, winner: Candidate, rows: Sequence[Shot], jobs: Sequence[Job], folder: Path) -> Improvement:
    """Judges and keeps a search's outcome. `jobs` asked both prompts the untouched rows, unless the user's won."""
    candidates, catalog = search.candidates, search.runner.catalog
    tested = _as_tested(jobs, rows, search) if jobs else []
    sides = [search.series_of(run) for run in tested]
    test = Comparison.of(contest_of_two(sides[1], sides[0], search.metric_of(sides[0]))) if sides else None
    improved = bool(test and test.better == "a")
    kept = jobs[improved] if jobs else search.job(candidates.yours)
    measured, cautions = _exported(kept, StoredRuns(catalog))
    if measured and tested:
        tested[improved] = replace(tested[improved], prompt={"exported": asdict(measured), "tool_choice": None})
    key = digest(
        [(vars(run.model), run.stamp, run.test_ids) for run in tested or [search.runs[winner]]], winner.wording
    )
    place, uses = Improvements(folder, catalog.benchmark).keep(key, tested, measured)
    named: list[dict[str, Any]] = [{"name": candidates.name(candidate)} for candidate in (candidates.yours, winner)]
    named[1]["wording"] = dict(winner.wording)
    if improved and winner.wording:
        parts = listed(
            ["instructions" if part == INSTRUCTIONS else f"description of {part}" for part, _ in winner.wording]
        )
        cautions.append(
            f"A model wrote the winner's {parts}, and may have quoted your rows. Read that before you ship."
        )
    for about, side in zip(named, test.sides[::-1] if test else (), strict=False):
        about |= {"score": side.scores[-1], **side.expenses}
    outcome = Improvement(
        improved=improved,
        gain=test.advantage.value if test else 0.0,
        interval=(test and test.advantage.interval) or (0.0, 0.0),
        tested_on=sorted((row.id for row in rows), key=lambda name: (len(name), name)),
        prompt=str(place / Improvements.PROMPT) if measured else None,
        metric=search.metric_name,
        yours=named[0],
        winner=named[1],
        floor=_floor(sides[0], search) if sides else None,
        uses=uses,
        requests=search.requests + search.votes * sum(run.size for run in tested),
        runs=str(place) if tested else None,
        candidates=[
            {
                "name": candidates.name(candidate),
                "rows": run.size,
                "score": search.series_of(run).value(search.metric_name),
            }
            for candidate, run in search.runs.items()
        ],
        summary=[],
    )
    return replace(outcome, summary=[*_in_sentences(outcome, test), *cautions])


def _as_tested(jobs: Sequence[Job], rows: Sequence[Shot], search: Search) -> list[Run]:
    """Names the two runs, and gives them the floors of a lookup that knows only the rows that their shots could be."""
    task = replace(data := search.candidates.data)
    task.share_data_with(data)
    if has_fields(data.benchmark):
        task.benchmark = data.benchmark.with_training(search.candidates.rows.pool)
    floors, runs = compute_floors(task, rows), (job.run for job in jobs if job.run)
    return [
        replace(run, benchmark=task.benchmark, name=name, selection="untouched", floors=floors)
        for run, name in zip(runs, ("yours", "winner"), strict=True)
    ]


def _floor(series: Series, search: Search) -> float | None:
    metric = search.metric_of(series)
    floors = floors_of_a_part(series.first, metric.name) if metric.is_of_a_part else series.first.floors
    return max(
        (scores[metric.name] for scores in floors.values() if metric.name in scores), key=metric.merit, default=None
    )


def _exported(job: Job, stored: StoredRuns) -> tuple[Measured | None, list[str]]:
    assert job.run
    try:
        measured = measured_prompt(Series((job.run,)), stored, job.setup)
    except CocogenError as error:
        return None, [f"No prompt was written. {error}"]
    cautions = export_cautions(measured, job.run)
    if (votes := job.setup.options.votes) > 1:
        cautions.append(f"The scores are of {votes} votes, and a request of the exported prompt gives one.")
    return measured, cautions


def _in_sentences(outcome: Improvement, test: Comparison | None) -> list[str]:
    yours, winner, tried = outcome.yours, outcome.winner, counted(len(outcome.candidates) - 1, "other prompt")
    took = f"That took {counted(outcome.requests, 'request')}."
    if not test:
        return [
            f"Keep yours, which is {yours['name']}: of {tried}, none came out ahead of it by the margin.",
            f"{took} The {len(outcome.tested_on):,} untouched rows were not asked.",
        ]
    low, high = outcome.interval
    if outcome.improved:
        advice = f"Use {winner['name']}. It is better than yours, which is {yours['name']}."
    else:
        advice = f"Keep yours, which is {yours['name']}. The search chose {winner['name']}, but its gain is not shown."
    sentences = [
        advice,
        f"On {len(outcome.tested_on):,} untouched rows, the winner scores {score(winner['score'])} in "
        f"{outcome.metric}, and yours {score(yours['score'])}.",
        f"The gain is {outcome.gain:+.3f}, with a 95% interval from {low:+.3f} to {high:+.3f}.",
        _price(yours, winner),
    ]
    if outcome.floor is not None:
        is_above = test.metric.merit(winner["score"]) > test.metric.merit(outcome.floor) + 1e-9
        so = "" if is_above else ", so the winner does no better than that"
        sentences.append(f"An answer that needs no model, such as a lookup, scores {score(outcome.floor)} there{so}.")
    if not outcome.improved and outcome.gain >= test.verdict.contest.margin and (error := test.advantage.error):
        growth = ((special.ndtri(1 - LEVEL / 2) + special.ndtri(POWER)) * error / outcome.gain) ** 2
        needed = 10 * math.ceil(len(outcome.tested_on) * max(growth, 2) / 10)
        sentences.append(
            f"A gain of that size would take about {needed:,} untouched rows to show, of {2 * needed:,} in all."
        )
    sentences.append(f"The search tried {tried}. {took}")
    if outcome.uses > 1:
        chance = min(outcome.uses * LEVEL / 2, 1)
        sentences.append(
            f"The untouched rows have now been used for {outcome.uses} tests, so the chance that one of those has "
            f"claimed a false gain is up to {chance:.1%}. Label new rows before you try many more."
        )
    return sentences


def _price(yours: dict[str, Any], winner: dict[str, Any]) -> str:
    unit = next((unit for unit in ("dollars", "tokens", "seconds") if yours.get(unit) and unit in winner), None)
    if unit is None:
        return "Neither has a known price."
    ours, theirs = yours[unit], winner[unit]
    amounts = {
        "dollars": f"costs {dollars(1000 * theirs)} for 1,000 examples, and yours {dollars(1000 * ours)}",
        "tokens": f"takes {theirs:,.0f} tokens an example, and yours {ours:,.0f}",
        "seconds": f"takes {theirs:.3g} seconds an example, and yours {ours:.3g}",
    }
    return f"The winner {amounts[unit]}. That is {theirs / ours:.2f} times as much."
