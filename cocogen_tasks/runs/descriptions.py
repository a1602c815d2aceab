"""The few words that tell one series of a model from another."""

from collections.abc import Callable, Sequence

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.signature import Facts


def describe_settings(found: Sequence[Series]) -> dict[Series, list[str]]:
    """The settings that are not the usual ones, and any other fact that differs from a sibling's."""
    described = {series: _unusual(series) for series in found}
    kinds = grouped(found, lambda one: (one.model, one.benchmark.name, one.signature.shots, *described[one]))
    for alike in kinds.values():
        for series, facts in _varied(alike, lambda one: one.signature.settings | one.signature.contents).items():
            described[series] += [f"{name}={value}" for name, value in facts.items()]
        for same in grouped(alike, lambda one: (one.signature.task, one.setting)).values():
            for series, facts in _varied(same, lambda one: one.signature.wording | one.signature.revision).items():
                shown = {"task version": facts["task version"]} if "task version" in facts else facts
                described[series] += [f"{name} {value}" for name, value in shown.items()]
    return described


def _unusual(series: Series) -> list[str]:
    own, used = series.signature.settings, series.signature.generation or {}
    holds = {
        f"{own.get('examples')} examples": own.get("examples", "random") != "random",
        f"{own.get('prompts')} prompts": "prompts" in own,
        "full instructions": "instructions" in own,
        "constrained": "constrained" in own,
        f"{own.get('votes')} votes": "votes" in own,
        "sampled": used.get("do_sample") and "votes" not in own,
        "chat": own["chat template"],
    }
    return [text for text, is_so in holds.items() if is_so]


def _varied(alike: Sequence[Series], facts_of: Callable[[Series], Facts]) -> dict[Series, Facts]:
    every = {series: facts_of(series) for series in alike}
    names = dict.fromkeys(name for facts in every.values() for name in facts)
    varied = [name for name in names if len({frozen(facts.get(name)) for facts in every.values()}) > 1]
    return {one: {name: facts[name] for name in varied if facts.get(name) is not None} for one, facts in every.items()}
