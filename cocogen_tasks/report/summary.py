"""What some runs found, in plain sentences: the choice first, then what fails most, and then what to keep in mind."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cocogen_tasks.benchmarks.with_fields import fields_of
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import Note, counted, listed, texts
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.failures import glossary, outcomes
from cocogen_tasks.report.labels import label_notes
from cocogen_tasks.report.leaderboard import Leaderboard, task_names, where_of
from cocogen_tasks.report.verdicts import decision, in_sentences, name_of, narrower_answers
from cocogen_tasks.runs.cautions import gap_cautions, series_cautions
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import field_totals, fields_in, has_values, table_of
from cocogen_tasks.statistics.findings import Findings

_MOST_NAMED = 3
_SELDOM, _FEWEST_ANSWERED, _MOST_LOOKED_AT = 1 / 3, 5, 200
_RULES = {
    "fuzzy": 'Most differ only in spelling, so the rule "fuzzy" would help: give the field {"x-cocogen": "fuzzy"}.',
    "same": "It is free text, which is compared word for word. To compare its meaning, give the field a function of "
    'yours as {"x-cocogen": {"same": "FILE.py:NAME"}}. To leave it out, give it the rule "ignored".',
}


def summary(leaderboard: Leaderboard) -> dict[str, list[str]]:
    """Gives the sentences, by the title of their tasks."""
    return {title: texts(notes) for title, _, notes in sections(leaderboard)}


def sections(leaderboard: Leaderboard) -> Iterator[tuple[str, Findings | None, list[Note]]]:
    """Gives a title, the findings and the notes for all tasks together, and then for each task."""
    for overall in leaderboard.over_several_tasks:
        yield f"All of {listed(task_names(overall))} ({where_of(overall)})", overall, in_sentences(overall)
    titles = Counter[str]()
    for board in leaderboard.main_boards:
        # Two draws of the same size from one split would have the same title.
        yield board.heading + "'" * titles[board.heading], board.findings, list(_notes_on(board))
        titles[board.heading] += 1


def _notes_on(board: Board) -> Iterator[Note]:
    if not board.findings or not (choice := board.recommended):
        yield Note("untested", "There is no verdict, since --log_samples was not given.")
        return
    yield from decision(board.findings)
    yield from label_notes(board)
    yield from (Note("rule", text) for text in _unmatched_texts(board))
    yield from (Note("failure", text) for text in _failures(choice, len(board.results) > 1))
    yield from narrower_answers(board.findings)
    yield from _cautions(board, choice)
    yield Note("thinking", thinking_sentence(list(board.results)))
    yield Note("expense", _tokens(choice))


def _unmatched_texts(board: Board) -> Iterator[str]:
    """Tells of each field of text that every contestant answers, and none matches often, if a rule could help."""
    found = [series for series in board.logged if has_values(series)]
    totals = [field_totals(series.runs) for series in found]
    for field in sorted({field for counts in totals for field in counts} & fields_of(board.run.benchmark)):
        counts = [counts[field][:2] for counts in totals if sum(counts.get(field, ())[:2]) >= _FEWEST_ANSWERED]
        if not counts or (best := max(right / (right + wrong) for right, wrong in counts)) >= _SELDOM:
            continue
        runs = [series.first for series in found]
        tables = (table_of(run, sample, [field]) for run in runs for sample in run.samples[:_MOST_LOOKED_AT])
        wrong = [leaf for table in tables for leaf in table if leaf.outcome == "wrong"]
        if rule := fields_in(runs[0]).rule_for(field, wrong):
            yield f"The gold is seldom matched in {field}: the best contestant has {best:.0%} right. {_RULES[rule]}"


def _failures(choice: Series, has_rivals: bool) -> Iterator[str]:
    lost: Counter[str] = Counter()
    for run in choice.runs:
        lost.update(outcomes(run).lost)
    whose = " for the choice" if has_rivals else ""
    if lost:
        ((kind, amount),) = lost.most_common(1)
        meaning = glossary(choice.benchmark).get(kind, "")
        yield f"What fails most{whose} is {kind}, with {amount / lost.total():.0%} of the lost score. {meaning}".strip()
    else:
        yield f"Nothing fails{whose}: all of its answers are right."
    fields = [(name, counts) for name, counts in field_totals(choice.runs).items() if any(counts[1:])]
    if worst := [f"{name} ({sum(counts[1:]):,} of {sum(counts):,} values)" for name, counts in fields[:_MOST_NAMED]]:
        yield f"The {'fields that fail' if worst[1:] else 'field that fails'} most: {listed(worst)}."
    words = {"exact": "wholly right", "valid": "valid for your program"}
    if shares := [
        f"{choice.value(name):.0%} are {text}" for name, text in words.items() if name in choice.first.values
    ]:
        yield f"Of its answers, {listed(shares)}."


def _cautions(board: Board, choice: Series) -> Iterator[Note]:
    """Warns of what may mislead in the gaps to the choice's other formats, and to each other model at its best."""
    ranked = [series for series in board.results if board.score(series) is not None]
    best = {series.model: series for series in reversed(ranked)}
    rivals = [
        series
        for series in ranked
        if series is not choice and (series.model == choice.model or best[series.model] is series)
    ]
    comparisons = filter(None, (board.comparison(choice, series) for series in rivals))
    if doubtful := [name_of(comparison.sides[1]) for comparison in comparisons if comparison.depends_on_reading]:
        text = f"The gap to {listed(doubtful)} depends on reading: it changes without unreadable or repaired answers."
        yield Note("reading", text)
    notes = [note for series in rivals for note in gap_cautions(choice, series) if note.kind == "omission"]
    notes += [note for series in board.results for note in series_cautions(series) if note.kind == "answers"]
    yield from (Note(note.kind, f"Note that {note.text}.") for note in dict.fromkeys(notes))
    if len(board.results) > 1 and choice.prompts == 1:
        yield Note("one_prompt", "All of this holds for this one prompt only.")


def _tokens(choice: Series) -> str:
    prompt, answer = choice.tokens("prompt"), choice.tokens("answer")
    if prompt is None or answer is None:
        return "The choice's tokens were not counted, since the back end reports none."
    return f"The choice takes {prompt:,.0f} prompt tokens and {answer:,.0f} answer tokens for an example."


def thinking_sentence(found: Sequence[Series]) -> str:
    """Names each model that thought, or each of its contestants if some thought and others did not."""
    if not any(series.with_thinking for series in found):
        return f"No thinking was seen in {counted(sum(series.answers for series in found), 'answer')}."
    parts = []
    for model, group in grouped(found, lambda series: series.model).items():
        are_alike = all(series.with_thinking == series.answers for series in group) or not any(
            series.with_thinking for series in group
        )
        for name, some in ({model: group} if are_alike else {series.name: [series] for series in group}).items():
            count, size = sum(series.with_thinking for series in some), sum(series.answers for series in some)
            parts.append(f"{count:,} of {counted(size, 'answer')} of {name}")
    return f"There was thinking in {listed(parts)}."
