"""Where a score was lost: each answer's shortfall, shared out among its kinds of mistake."""

from collections import defaultdict
from dataclasses import dataclass

from cocogen_tasks.benchmarks.base import AnyBenchmark, main_metric
from cocogen_tasks.core.figures import marks_of
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring import flags as faults
from cocogen_tasks.scoring.scorer import Sample

RIGHT, WRONG, OTHER, UNSCORED = "right", "wrong", "other", "unscored_difference"


def glossary(benchmark: AnyBenchmark) -> dict[str, str]:
    own = {
        RIGHT: f"The answer has a perfect {main_metric(benchmark).name}, and no part of it is marked as faulty.",
        WRONG: "The answer is not wholly right.",
        UNSCORED: f"The answer has a perfect {main_metric(benchmark).name}, and a fault that this metric does not see.",
        OTHER: "The answer differs from the gold one in a way that has no name here.",
    }
    return faults.GLOSSARY | own | dict(benchmark.glossary)


@dataclass(frozen=True)
class Outcomes:
    """Of one run, with a score and the kinds for each of its samples."""

    scores: list[float]
    kinds: list[tuple[str, ...]]
    #: The lost score, by kind.
    lost: dict[str, float]


def outcomes(run: Run) -> Outcomes:
    metric, found = main_metric(run.benchmark), Outcomes([], [], defaultdict(float))
    for sample in run.samples:
        value = metric.own_value(sample.statistics[metric.name])
        loss = value if metric.better == "lower" else metric.scale - value
        found.scores.append(value)
        if loss < 1e-9:
            found.kinds.append((*((WRONG, UNSCORED) if _has_marks(run, sample) else (RIGHT,)), *sample.flags))
            continue
        blamed = _blamed(run, sample)
        found.kinds.append(tuple(dict.fromkeys((WRONG, *blamed, *sample.flags))))
        total = sum(blamed.values())
        for kind, count in blamed.items():
            found.lost[kind] += loss * count / total
    return found


def _has_marks(run: Run, sample: Sample) -> bool:
    """Such as a script with the right steps and no edges."""
    if isinstance(run.benchmark, WithoutCode) or sample.prediction in (None, run.gold(sample)):
        return False
    figures = run.benchmark.view(sample.example, run.structure(sample))
    return any(mark not in ("", "right") for figure in figures for mark in marks_of(figure))


def _blamed(run: Run, sample: Sample) -> dict[str, int]:
    """An answer that failed outright is put down to that, and not to the edges that it then lacks."""
    if sample.flags:
        own = [flag for flag in run.benchmark.forfeits if flag in sample.flags]
        if cause := next(iter(own), None) or faults.cause_of(sample.flags):
            return {cause: 1}
    return sample.mistakes or {OTHER: 1}
