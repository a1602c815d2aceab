"""What the gate found, as Markdown for a pull request."""

from cocogen_tasks.report.numbers import interval, p_value, score
from cocogen_tasks.report.tables import Table, markdown
from cocogen_tasks.runs.guarding import share_prompts
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.gate import Gate, Worse, got_worse
from cocogen_tasks.statistics.significance import POWER

MOST_LISTED = 20  # a comment on GitHub holds 65,536 characters
_HEADERS = ("contestant", "task", "metric", "baseline", "run", "change", "95% interval", "p (Holm)", "could miss")


def gate_summary(gate: Gate) -> str:
    rows = [_row(gate, check, tests) for check, tests in gate.checks]
    if together := gate.together:
        change = together.advantage
        test = f"{change.value:+.3f}", interval(change.interval), p_value(together.p_adjusted)
        said = "REGRESSION" if gate.has_fallen(together) else "ok"
        rows.append(["", "all checks together", "mean", "", "", *test, "", said])
    for one in gate.collapses:
        task = one.task if one.seed is None else f"{one.task}, seed {one.seed}"
        values = score(one.before), score(one.after), f"{one.after - one.before:+.3f}"
        rows.append([one.contestant, task, "parsed", *values, "", "", "", "REGRESSION (collapse)"])
    for held in gate.minimums:
        said = f"{'ok' if held.passed else 'FAILED'} (--min {held.least:g})"
        rows.append([held.contestant, held.task, held.metric, "", score(held.score), "", "", "", "", said])
    table = Table(f"CoCoGen gate: {'passed' if gate.passed else 'failed'}", [*_HEADERS, "verdict"], rows, _notes(gate))
    worse = (_worse(check, examples) for check, _ in gate.checks if (examples := got_worse(check)))
    return "\n".join(map(markdown, [table, *worse]))


def _row(gate: Gate, check: Comparison, tests: int) -> list[str]:
    name = check.metric.name
    if gate.reasons(check):
        said = "REGRESSION" if gate.has_fallen(check) else "REGRESSION (beyond --max-drop)"
    else:
        said = "ok (within noise)" if check.advantage.value < -gate.tolerance else "ok"
    values = score(check.b.value(name)), score(check.a.value(name)), f"{check.difference.value:+.3f}"
    test = interval(check.difference.interval), p_value(check.p_adjusted)
    return [
        check.a.name,
        check.a.signature.task,
        name,
        *values,
        *test,
        score(gate.could_miss(check, tests)) or "any fall",
        said,
    ]


def _notes(gate: Gate) -> list[str]:
    if not gate.checks:
        return []
    rule = (
        f"A regression is a fall of more than {gate.tolerance:g} that is also more than noise (p below 0.05), "
        "in one check or in all together. So is a collapse of parsed to half or less"
    )
    notes = [f"{rule}." if gate.max_drop is None else f"{rule}, and any fall of more than {gate.max_drop:g}."]
    notes.append(
        f'A true fall as large as "could miss" is caught at least {POWER:.0%} of the time. A smaller one may pass.'
    )
    notes += map(unchanged_note, gate.unchanged)
    notes += [f"{name} is not in the baseline, and was not checked." for name in gate.unchecked]
    notes += [f"The baseline also has {name}, which was not run and is not checked." for name in gate.left_out]
    for rows in gate.rows:
        notes.append(
            f"{rows.task}: the data has changed since the baseline. Compared were the {rows.compared:,} rows that "
            f"both have, and not {rows.new:,} new, {rows.changed:,} changed and {rows.gone:,} gone. "
            "Save the baseline again to take them in."
        )
    for check, _ in gate.checks:
        if share_prompts(check.a, check.b):  # and those prompts are what a gate asks about
            cautions = [note.text for note in check.notes if note.kind != "one_prompt"]
        else:
            cautions = [*(note.text for note in check.notes), _other_prompts(check)]
        notes += [f"{check.a.signature.task}: {text}." for text in cautions]
    return list(dict.fromkeys(notes))


def _other_prompts(check: Comparison) -> str:
    text = "the run and the baseline have other prompts, whose noise makes the check weaker"
    if check.a.prompt_of_each and not check.b.prompt_of_each and check.b.signature.prompt_seed is not None:
        return f"{text}. Save the baseline again, or ask as it did with --seeds {','.join(map(str, check.b.seeds))}"
    return text


def unchanged_note(contestant: str) -> str:
    return (
        f"{contestant} was compared with itself: the baseline has the same model, the same prompt and the same score "
        "on every row. If you have changed something, run it first, with --again if no file shows the change."
    )


def _worse(check: Comparison, examples: list[Worse]) -> Table:
    run = check.a.first
    rows = [
        [one.id, run.benchmark.title(run.by_id[one.id].example.input)[:80], score(one.before), score(one.after)]
        for one in examples[:MOST_LISTED]
    ]
    what = f"{len(examples)} of {run.size} examples got worse in {check.metric.name}"
    notes = [f"These are the {MOST_LISTED} largest falls, and --json has all."] if len(examples) > len(rows) else []
    return Table(f"{check.a.name} on {run.signature.task}: {what}", ["id", "input", "baseline", "run"], rows, notes)
