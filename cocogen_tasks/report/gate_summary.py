"""What the gate found, as Markdown for a pull request."""

from collections.abc import Iterator, Sequence

from cocogen_tasks.core.notes import counted, interval, p_value, score
from cocogen_tasks.core.paths import as_written
from cocogen_tasks.report.change_tables import change_table
from cocogen_tasks.report.tables import Table, markdown
from cocogen_tasks.runs.changes import own_ids
from cocogen_tasks.runs.classes import ClassScore, class_scores
from cocogen_tasks.runs.guarding import share_prompts
from cocogen_tasks.runs.pairing import Pair
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import fields_in, has_values
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.gate import Gate, Worse, got_worse
from cocogen_tasks.statistics.parts import Fall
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
    rows += [_row_of_a_part(gate, fall) for _, falls in gate.parts for fall in falls if gate.checks_parts]
    for collapse in gate.collapses:
        task = collapse.task if collapse.seed is None else f"{collapse.task}, seed {collapse.seed}"
        values = score(collapse.before), score(collapse.after), f"{collapse.after - collapse.before:+.3f}"
        rows.append([collapse.contestant, task, "parsed", *values, "", "", "", "REGRESSION (collapse)"])
    for held in gate.minimums:
        said = f"{'ok' if held.passed else 'FAILED'} (--min {held.least:g})"
        rows.append([held.contestant, held.task, held.metric, "", score(held.score), "", "", "", "", said])
    lead = [text for pair, falls in gate.parts for text in _what_fell_most(pair, falls, len(gate.parts) > 1)]
    title = f"CoCoGen gate: {'passed' if gate.passed else 'failed'}"
    table = Table(title, [*_HEADERS, "verdict"], rows, _notes(gate), lead=lead)
    changes = [
        change_table(its_changes, None if old.first.is_baseline else "baseline", "run", "the baseline")
        for old, its_changes in gate.changes
        if its_changes
    ]
    worse = (_worse(check, examples) for check, _ in gate.checks if (examples := got_worse(check)))
    return "\n".join(map(markdown, [table, *changes, *worse]))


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


def _row_of_a_part(gate: Gate, fall: Fall) -> list[str]:
    within = "ok (within noise)" if fall.before - fall.after > gate.tolerance else "ok"
    values = score(fall.before), score(fall.after), f"{fall.after - fall.before:+.3f}"
    said = "REGRESSION" if gate.fails_on(fall) else within
    return [fall.contestant, fall.task, fall.part.name, *values, "", p_value(fall.p_adjusted), "", said]


def _what_fell_most(pair: Pair, falls: Sequence[Fall], has_others: bool) -> Iterator[str]:
    new, old = pair
    whose, has_classes = f" for {new.name}" if has_others else "", bool(fields_in(new.first).classes)
    named = ""
    for kind in ("field", "class") if has_classes and has_values(old) else ("field",):
        if not (fall := next((fall for fall in falls if fall.is_largest and fall.kind == kind), None)):
            yield f"No {kind} fell{whose}."
            continue
        before, after = score(fall.before), score(fall.after)
        yield f"The {kind} that fell most{whose} is {fall.part.name}, from an F1 of {before} to {after}."
        named = fall.part.name if kind == "class" else ""
    if not has_values(old):
        yield "The baseline is of an earlier release. Save it again to check classes, and to list the changed values."
        return
    # A class's F1 can rise while far fewer of its rows are found, if fewer others are taken for it.
    recalls = _recalls(new, old)
    if named in recalls:
        yield _found(*recalls[named])
    worst = min(recalls, key=lambda name: recalls[name][1].recall - recalls[name][0].recall, default=None)
    if worst and worst != named and recalls[worst][1].recall < recalls[worst][0].recall:
        yield f"The recall that fell most{whose} is that of {worst}. {_found(*recalls[worst])}"


def _recalls(new: Series, old: Series) -> dict[str, tuple[ClassScore, ClassScore]]:
    """Gives each class's scores in the baseline and in the run, by its name as a metric."""
    ours, theirs = (
        {
            f"{field}={as_written(class_score.value)}": class_score
            for field, scores in class_scores(side, list(fields_in(side.first).classes)).items()
            for class_score in scores
        }
        for side in (new, old)
    )
    return {name: (theirs[name], ours[name]) for name in ours if name in theirs}


def _found(before: ClassScore, after: ClassScore) -> str:
    counts = [f"{round(class_score.recall * class_score.n, 1):g}" for class_score in (before, after)]
    return f"Of its {counted(after.n, 'gold value')}, the baseline found {counts[0]} and the run {counts[1]}."


def _notes(gate: Gate) -> list[str]:
    if not gate.checks:
        return []
    rule = (
        f"A regression is a fall of more than {gate.tolerance:g} that is also more than noise (p below 0.05), "
        "in one check or in all together. So is a collapse of parsed to half or less"
    )
    notes = [f"{rule}." if gate.max_drop is None else f"{rule}, and any fall of more than {gate.max_drop:g}."]
    if gate.parts and gate.checks_parts:
        notes.append(
            "Each field and class is checked for such a fall too, and its p allows for all of them. "
            "To fail on one whatever the noise, name it with --metric and give --max-drop."
        )
    notes.append(
        f'A true fall as large as "could miss" is caught at least {POWER:.0%} of the time. A smaller one may pass.'
    )
    notes += map(unchanged_note, gate.unchanged)
    notes += [f"{name} is not in the baseline, and was not checked." for name in gate.unchecked]
    notes += [f"The baseline also has {name}, which was not run and is not checked." for name in gate.left_out]
    for rows in gate.rows:
        notes.append(
            f"{rows.task}: the data has changed since the baseline. It compared the {rows.compared:,} rows that "
            f"both have, and not {rows.new:,} new, {rows.changed:,} changed and {rows.gone:,} gone. "
            "Save the baseline again to include them."
        )
    for check, _ in gate.checks:
        if share_prompts(check.a, check.b):  # and those prompts are what a gate asks about
            cautions = [note.text for note in check.notes if note.kind not in ("one_prompt", "tuned")]
        else:
            cautions = [*(note.text for note in check.notes if note.kind != "tuned"), _other_prompts(check)]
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
    run, id_of, rows = check.a.first, own_ids(check.a.first), []
    for worse in examples[:MOST_LISTED]:
        example = run.by_id[worse.id].example
        rows.append([id_of(example), run.benchmark.title(example.input)[:80], score(worse.before), score(worse.after)])
    what = f"{len(examples)} of {run.size} examples got worse in {check.metric.name}"
    notes = [f"These are the {MOST_LISTED} largest falls, and --json has all."] if len(examples) > len(rows) else []
    return Table(f"{check.a.name} on {run.signature.task}: {what}", ["id", "input", "baseline", "run"], rows, notes)
