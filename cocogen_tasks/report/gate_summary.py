"""The gate's verdict, as Markdown for a pull request."""

from collections.abc import Sequence

from cocogen_tasks.fewshot.texts import input_text
from cocogen_tasks.report.numbers import interval, p_value, score
from cocogen_tasks.report.tables import Table, markdown
from cocogen_tasks.results.gate import Check

MOST_LISTED = 20  # a comment on GitHub holds 65,536 characters


def gate_summary(checks: Sequence[Check], tolerance: float) -> str:
    rows = []
    for check in checks:
        one, name = check.comparison, check.comparison.metric.name
        verdict = "REGRESSION" if check.regression else "ok"
        if not check.regression and one.advantage.value < -tolerance:
            verdict = "ok (within noise)"
        values = score(one.b.value(name)), score(one.a.value(name)), f"{one.difference.value:+.3f}"
        test = interval(one.difference.interval), p_value(check.p_adjusted)
        rows.append([one.a.signature.task, name, *values, *test, verdict])
    notes = [f"A regression is a fall of more than {tolerance:g} that is also more than noise (p below 0.05)."]
    notes += dict.fromkeys(f"{c.comparison.a.signature.task}: {note}." for c in checks for note in c.comparison.notes)
    headers = ["task", "metric", "baseline", "run", "change", "95% interval", "p (Holm)", "verdict"]
    title = f"CoCoGen gate: {'failed' if any(check.regression for check in checks) else 'passed'}"
    parts = [Table(title, headers, rows, notes), *(_worse(check) for check in checks if check.worse)]
    return "\n".join(map(markdown, parts))


def _worse(check: Check) -> Table:
    run = check.comparison.a.first
    rows = [
        [one.id, input_text(run.by_id[one.id].example.input)[:80], score(one.before), score(one.after)]
        for one in check.worse[:MOST_LISTED]
    ]
    title = (
        f"{run.signature.task}: {len(check.worse)} of {run.size} examples got worse in {check.comparison.metric.name}"
    )
    notes = [f"These are the {MOST_LISTED} largest falls, and --json has all."] * (len(check.worse) > MOST_LISTED)
    return Table(title, ["id", "input", "baseline", "run"], rows, notes)
