"""A report's first lines: who leads, which format wins, how sure that is, and at what cost."""

from collections.abc import Iterator
from statistics import fmean

from cocogen_tasks.report.leaderboard_tables import Leaderboard
from cocogen_tasks.report.numbers import counted, dollars, interval, score, tokens, with_interval
from cocogen_tasks.report.overall import Overall
from cocogen_tasks.results.comparison import gap_cautions
from cocogen_tasks.results.pooling import Pooled, pool
from cocogen_tasks.results.run import known_mean
from cocogen_tasks.results.series import grouped


def summary(leaderboard: Leaderboard) -> dict[str, list[str]]:
    """Paragraphs, by their heading."""
    if not leaderboard.boards:
        return {}
    if not leaderboard.overall:
        return {"Who leads": list(_leaders_by_board(leaderboard))}
    overall = leaderboard.overall[0]
    return {
        "Who leads": [" ".join(_leader(overall)), f"This is on {', '.join(overall.benchmarks)} ({overall.where})."],
        "Which format wins": list(_formats(leaderboard)) or ["No model was run in two formats under one setting."],
        "At what cost": [_cost(overall), *_dollars(overall)],
    }


def _leaders_by_board(leaderboard: Leaderboard) -> Iterator[str]:
    for board in leaderboard.boards:
        first, tied = board.runs[0], sum(row.rank == 1 for row in board.runs) - 1
        value = max(first.values.values(), key=board.metric.merit)
        sure = f", within noise of {counted(tied, 'other row')}" if tied else ""
        below = ", below the floor" if board.is_below_floor(value) else ""
        yield f"{board.run.benchmark.name}, {board.metric.name}: {first.model} with {score(value)}{sure}{below}."


def _leader(overall: Overall) -> Iterator[str]:
    first, *rest = overall.entries
    yield f"{first.model}, as {first.format}, has the highest skill: {with_interval(first.skill)}."
    if first.skill.value <= 0:
        yield "That is no better than an answer that needs no model."
    if rivals := [entry for entry in rest if entry.model != first.model]:
        rival = rivals[0]
        gap = (first.estimate - rival.estimate).test()
        verdict = "within noise" if rival.rank == 1 else "more than noise"
        yield f"Its lead over {rival.model} is {gap.value:+.3f} {interval(gap.interval)}, which is {verdict}."
    if any(series.prompts == 1 for series in first.suite):
        yield "That rests on one prompt."


def _formats(leaderboard: Leaderboard) -> Iterator[str]:
    tested = (gain.comparison for board in leaderboard.boards for row in board.runs for gain in row.gains.values())
    pooled = pool(list(dict.fromkeys((one.a, one.b) for one in tested if one)))
    for (a, b), own in grouped(pooled, lambda one: tuple(side.signature.format for side in one.pairs[0])).items():
        verdict = _verdict(a, b, own)
        if any(one.depends_on_reading for one in own):
            verdict += (
                " That depends on reading: it changes when answers that were unreadable or needed repair are left out."
            )
        elif any("reading" in note for one in own for pair in one.pairs for note in gap_cautions(*pair)):
            verdict += " Some of that may be reading, since the two differ much in how many answers were parsed."
        yield verdict


def _verdict(a: str, b: str, own: list[Pooled]) -> str:
    if len(own) == 1:
        gap = own[0].difference
        verdict = {"a": f"{a} beats {b}", "b": f"{b} beats {a}", None: f"{a} and {b} are within noise"}[own[0].better]
        return f"Over the tasks, {verdict}: {a} minus {b} is {gap.value:+.3f} in skill {interval(gap.interval)}."
    wins = [sum(one.better == side for one in own) for side in ("a", "b", None)]
    mean = fmean(one.difference.value for one in own)
    return (
        f"Of {len(own)} comparisons, one for each model and setting, {a} wins {wins[0]} and {b} wins {wins[1]}, "
        f"with {wins[2]} within noise. On average {a} minus {b} is {mean:+.3f} in skill."
    )


def _cost(overall: Overall) -> str:
    known = [entry for entry in overall.entries if entry.tokens("answer") is not None]
    costs = [
        f"{name} {tokens(*(known_mean([entry.tokens(kind) for entry in own]) for kind in ('prompt', 'answer')))}"
        for name, own in grouped(known, lambda entry: entry.format).items()
    ]
    return f"Tokens for an example, prompt + answer: {', '.join(costs)}." if costs else "These runs recorded no tokens."


def _dollars(overall: Overall) -> Iterator[str]:
    """Of the leader, and of the cheapest that is within noise of it."""
    costs = [
        (known_mean([series.cost for series in entry.suite]), entry) for entry in overall.entries if entry.rank == 1
    ]
    known = [(cost, entry) for cost, entry in costs if cost is not None]
    for cost, entry in known:
        if entry is overall.entries[0]:
            yield f"{entry.model} as {entry.format} costs {dollars(1000 * cost)} for 1,000 examples."
        elif entry is min(known, key=lambda one: one[0])[1]:
            yield f"Within noise of the leader, {entry.model} as {entry.format} costs {dollars(1000 * cost)}."
