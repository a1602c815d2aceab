"""The gate's verdict, as Markdown for a pull request."""

from cocogen_tasks.report.numbers import interval, p_value, score
from cocogen_tasks.report.tables import Table, markdown
from cocogen_tasks.statistics.gate import Check, Verdict
from cocogen_tasks.statistics.significance import POWER

MOST_LISTED = 20  # a comment on GitHub holds 65,536 characters


def gate_summary(verdict: Verdict) -> str:
    rows = [_row(check, verdict.tolerance) for check in verdict.checks]
    if together := verdict.together:
        test = f"{together.value:+.3f}", interval(together.interval), p_value(together.p_value)
        rows.append(["all checks together", "mean", "", "", *test, "", "REGRESSION" if verdict.fell_together else "ok"])
    for one in verdict.collapses:
        task = one.task if one.seed is None else f"{one.task}, seed {one.seed}"
        values = score(one.before), score(one.after), f"{one.after - one.before:+.3f}"
        rows.append([task, "parsed", *values, "", "", "", "REGRESSION (collapse)"])
    for level in verdict.levels:
        said = f"ok (--min {level.least:g})" if level.passed else f"FAILED (--min {level.least:g})"
        rows.append([f"{level.task} by {level.model}", level.metric, "", score(level.score), "", "", "", "", said])
    headers = ["task", "metric", "baseline", "run", "change", "95% interval", "p (Holm)", "could miss", "verdict"]
    table = Table(f"CoCoGen gate: {'passed' if verdict.passed else 'failed'}", headers, rows, _notes(verdict))
    return "\n".join(map(markdown, [table, *(_worse(check) for check in verdict.checks if check.worse)]))


def _row(check: Check, tolerance: float) -> list[str]:
    one, name = check.comparison, check.comparison.metric.name
    verdict = "ok (within noise)" if one.advantage.value < -tolerance else "ok"
    if check.regression:
        verdict = "REGRESSION" if "significant" in check.reasons else "REGRESSION (beyond --max-drop)"
    values = score(one.b.value(name)), score(one.a.value(name)), f"{one.difference.value:+.3f}"
    test = interval(one.difference.interval), p_value(one.p_adjusted), score(check.could_miss) or "any fall"
    return [one.a.signature.task, name, *values, *test, verdict]


def _notes(verdict: Verdict) -> list[str]:
    if not verdict.checks:
        return []
    rule = (
        f"A regression is a fall of more than {verdict.tolerance:g} that is also more than noise (p below 0.05), "
        "in one check or in all together. So is a collapse of parsed to half or less"
    )
    notes = [f"{rule}." if verdict.max_drop is None else f"{rule}, and any fall of more than {verdict.max_drop:g}."]
    notes.append(f'A fall below "could miss" could have been missed. One that large is caught {POWER:.0%} of the time.')
    notes += map(unchanged_note, verdict.unchanged)
    notes += [f"{name} is not in the baseline, and was not checked." for name in verdict.unchecked]
    notes += [f"The baseline also has {name}, which was not run and is not checked." for name in verdict.left_out]
    for rows in verdict.rows:
        notes.append(
            f"{rows.task}: the data has changed since the baseline. Compared were the {rows.compared:,} rows that "
            f"both have, and not {rows.new:,} new, {rows.changed:,} changed and {rows.gone:,} gone. "
            "Save the baseline again to take them in."
        )
    for check in verdict.checks:
        own = check.comparison.notes
        if check.fixed_prompts:
            own = [note for note in own if "that prompt only" not in note]  # which is what a gate asks about
        else:
            own.append("the run and the baseline have other prompts, whose noise makes the check weaker")
        notes += [f"{check.comparison.a.signature.task}: {note}." for note in own]
    return list(dict.fromkeys(notes))


def unchanged_note(contestant: str) -> str:
    return (
        f"{contestant} was compared with itself: the baseline has the same model, the same prompt and the same score "
        "on every row. If you have changed something, run it first, with --again if no file shows the change."
    )


def _worse(check: Check) -> Table:
    run, metric = check.comparison.a.first, check.comparison.metric.name
    rows = [
        [one.id, run.benchmark.title(run.by_id[one.id].example.input)[:80], score(one.before), score(one.after)]
        for one in check.worse[:MOST_LISTED]
    ]
    title = f"{run.signature.task}: {len(check.worse)} of {run.size} examples got worse in {metric}"
    notes = [f"These are the {MOST_LISTED} largest falls, and --json has all."] if len(check.worse) > len(rows) else []
    return Table(title, ["id", "input", "baseline", "run"], rows, notes)
