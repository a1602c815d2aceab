"""What a reader should be told of a run: what sets it apart from the others, and why a gap may mislead."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import Note
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.signature import READING_VERSION, Facts, Signature, differences


def data_cautions(benchmark: AnyBenchmark, signature: Signature, is_limited: bool) -> list[str]:
    """Says what a reader should know of a published benchmark's examples. A user's own need no word."""
    if signature.is_own_data or benchmark.data:
        return []
    notes = list(signature.caveats)
    if signature.unpublished_files:
        notes.append(f"Not the published data: {', '.join(signature.unpublished_files)}.")
    if is_limited and benchmark.origin.order_caution and "subset" not in signature.options:
        notes.append(
            f"--limit takes the first rows of {benchmark.name}, but {benchmark.origin.order_caution}. "
            "cocogen_subset (--subset) draws them at random."
        )
    return notes


#: From this gap in `parsed`, a difference may be one of reading.
READING_GAP = 0.1


def other_settings(a: Series, b: Series) -> list[Note]:
    def facts(side: Series) -> Facts:
        signature, used = side.signature, side.signature.generation or {}
        settings = signature.settings | {name: value for name, value in used.items() if name != "until"}
        if side.signature.room > 1 and used.get("max_gen_toks") == (side.signature.requested or {}).get("max_gen_toks"):
            settings["max_gen_toks"] = signature.settings["max_gen_toks"]  # the same budget, for a wordier format
        if signature.one_message_for:
            settings["examples as turns"] = False
        return {**settings, **signature.contents, **side.first.model.arguments}

    notes = differences(facts(a), facts(b))
    if a.signature.task == b.signature.task:
        ours, theirs = (side.signature.wording | side.signature.revision for side in (a, b))
        # What one of the two did not record is no difference.
        known = [name for name in ours if ours[name] is not None and theirs[name] is not None]
        notes += differences({name: ours[name] for name in known}, {name: theirs[name] for name in known})
    return [Note("setting", text) for text in dict.fromkeys(notes)]


def gap_cautions(a: Series, b: Series) -> list[Note]:
    """Says why a gap between two formats may not be what it seems."""
    if a.signature.format == b.signature.format:
        return []
    notes = []
    for ours, theirs in ((a.signature, b.signature), (b.signature, a.signature)):
        if lacks := " and ".join(part for part in ours.omits or () if part not in (theirs.omits or ())):
            notes.append(Note("omission", f"the {ours.format} prompt lacks {lacks}, which {theirs.format} shows"))
    if all("parsed" in side.first.values for side in (a, b)):
        first, second = a.value("parsed"), b.value("parsed")
        if abs(first - second) >= READING_GAP:
            text = (
                f"{first:.0%} of the {a.signature.format} answers were parsed and {second:.0%} of the "
                f"{b.signature.format} answers, so the gap may be one of reading and not of reasoning"
            )
            notes.append(Note("parsed", text))
    return notes


def series_cautions(series: Series) -> list[Note]:
    """Says what is amiss with a series' examples or its answers."""
    signature = replace(series.signature, unpublished_files=[])
    of_data = data_cautions(series.benchmark, signature, series.first.is_limited)
    notes = [Note("data", text.removesuffix(".")) for text in of_data]
    notes += [Note("rows", text) for text in series.first.notes]
    if series.signature.reading_version < READING_VERSION:
        said = f"{series.name} was scored by an earlier release. Give its command again, which reads its answers anew"
        notes.append(Note("rows", said))
    size, faults = series.first.size * len(series.runs), []
    if count := series.flags["missing"]:
        faults.append(
            f"{count} of the {size} answers of {series.name} are missing from its file, and count as failures"
        )
    if count := series.flags["refused"]:
        faults.append(f"{count} of the {size} answers of {series.name} were refused, and count as failures")
    if count := series.flags["exception"]:
        faults.append(
            f"{count} of the {size} calls of {series.model} raised an exception, and count as failures "
            "until the next run asks them again"
        )
    if count := series.flags["prompt_cut"]:
        faults.append(
            f"the server cut {count} of the {size} prompts of {series.name}, so a gap may come from that alone"
        )
    if len(series.served_as) > 1:
        faults.append(f"the server answered for {series.model} as several models: {', '.join(series.served_as)}")
    return notes + [Note("answers", text) for text in faults]


def tuning_cautions(found: Iterable[Series]) -> list[Note]:
    """Says that the rows have been tuned on, if a prompt has been edited and run on them again."""
    if (most := max((series.first for series in found), key=lambda run: run.wordings)).wordings == 1:
        return []
    text = (
        f"these rows have been tuned on: {most.wordings} versions of the prompt of {most.contestant} were run on them, "
        "so a gain may not hold on new rows. `cocogen improve` measures one on rows that no search has seen"
    )
    return [Note("tuned", text)]


def describe_settings(found: Sequence[Series]) -> dict[Series, list[str]]:
    """Lists each series' unusual settings, and any other fact in which it differs from a similar one."""
    described = {series: _unusual(series) for series in found}
    kinds = grouped(found, lambda entry: (entry.model, entry.benchmark.name, entry.signature.shots, *described[entry]))
    for alike in kinds.values():
        for series, facts in _varied(alike, lambda entry: entry.signature.settings | entry.signature.contents).items():
            described[series] += [f"{name}={value}" for name, value in facts.items()]
        for same in grouped(alike, lambda entry: (entry.signature.task, entry.setting)).values():
            for series, facts in _varied(
                same, lambda entry: entry.signature.wording | entry.signature.revision
            ).items():
                shown = {"task version": facts["task version"]} if "task version" in facts else facts
                described[series] += [f"{name} {value}" for name, value in shown.items()]
    return described


def _unusual(series: Series) -> list[str]:
    asked, used = series.signature.settings, series.signature.generation or {}
    holds = {
        f"{asked.get('examples')} examples": asked.get("examples", "random") != "random",
        f"{asked.get('prompts')} prompts": "prompts" in asked,
        "full instructions": "instructions" in asked,
        "constrained": "constrained" in asked,
        f"{asked.get('votes')} votes": "votes" in asked,
        "sampled": used.get("do_sample") and "votes" not in asked,
        "chat": asked["chat template"],
    }
    return [text for text, is_so in holds.items() if is_so]


def _varied(alike: Sequence[Series], facts_of: Callable[[Series], Facts]) -> dict[Series, Facts]:
    every = {series: facts_of(series) for series in alike}
    names = dict.fromkeys(name for facts in every.values() for name in facts)
    varied = [name for name in names if len({frozen(facts.get(name)) for facts in every.values()}) > 1]
    return {
        series: {name: facts[name] for name in varied if facts.get(name) is not None} for series, facts in every.items()
    }
