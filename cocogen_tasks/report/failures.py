"""Where a score was lost: by kind of mistake, and in the figures of one answer and its gold."""

from collections import defaultdict
from dataclasses import dataclass, replace

from cocogen_tasks.benchmarks.base import AnyBenchmark, main_metric
from cocogen_tasks.core.figures import Figure, has_faults, without_faults
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import score
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring import flags as faults
from cocogen_tasks.scoring.scorer import Sample

RIGHT, WRONG, OTHER, UNSCORED = "right", "wrong", "other", "unscored_difference"
#: Before a field's name, it is the kind of the answers that fail in that field.
FIELD = "field: "


def glossary(benchmark: AnyBenchmark) -> dict[str, str]:
    kinds = {
        RIGHT: f"The answer has a perfect {main_metric(benchmark).name}, and no part of it is marked as faulty.",
        WRONG: "The answer is not wholly right.",
        UNSCORED: f"The answer has a perfect {main_metric(benchmark).name}, and a fault that this metric does not see.",
        OTHER: "The answer differs from the gold one in a way that has no name here.",
    }
    return faults.GLOSSARY | kinds | dict(benchmark.glossary)


@dataclass(frozen=True)
class Outcomes:
    """The score and the kinds of failure of each of a run's answers."""

    scores: list[float]
    kinds: list[tuple[str, ...]]
    #: The lost score, by kind.
    lost: dict[str, float]


def loss_of(metric: Metric, sample: Sample) -> float:
    value = metric.own_value(sample.statistics[metric.name])
    return value if metric.better == "lower" else metric.scale - value


def outcomes(run: Run) -> Outcomes:
    metric, found = main_metric(run.benchmark), Outcomes([], [], defaultdict(float))
    for sample in run.samples:
        value = metric.own_value(sample.statistics[metric.name])
        loss = loss_of(metric, sample)
        found.scores.append(value)
        if loss < 1e-9:
            found.kinds.append((*((WRONG, UNSCORED) if _has_marks(run, sample) else (RIGHT,)), *sample.flags))
            continue
        blamed = _blamed(run, sample)
        fields = [
            FIELD + name for name, counts in sample.fields.items() if any(counts[1:]) and sample.prediction is not None
        ]
        found.kinds.append(tuple(dict.fromkeys((WRONG, *blamed, *sample.flags, *fields))))
        total = sum(blamed.values())
        for kind, count in blamed.items():
            found.lost[kind] += loss * count / total
    return found


def _has_marks(run: Run, sample: Sample) -> bool:
    """Says whether an answer has a fault that only another metric sees, as a script with no edges has."""
    if isinstance(run.benchmark, WithoutCode) or sample.prediction in (None, run.gold(sample)):
        return False
    figures = run.benchmark.view(sample.example, run.structure(sample))
    return any(map(has_faults, figures)) and any(has_lost(metric, sample) for metric in run.benchmark.metrics)


def has_lost(metric: Metric, sample: Sample) -> bool:
    return metric.better != "nearer" and metric.name in sample.statistics and loss_of(metric, sample) > 1e-9


def _blamed(run: Run, sample: Sample) -> dict[str, int]:
    """Counts the kinds that an answer's loss is put down to. One that failed outright has only that cause."""
    if sample.flags:
        forfeited = [flag for flag in run.benchmark.specifics.forfeits if flag in sample.flags]
        if cause := next(iter(forfeited), None) or faults.cause_of(sample.flags):
            return {cause: 1}
    return sample.mistakes or {OTHER: 1}


def view_of(run: Run, sample: Sample) -> tuple[Figure, Figure]:
    """Gives the gold's figure and the answer's. Where their marks do not explain the score, the answer has a note."""
    benchmark, structure, main = run.benchmark, run.structure(sample), main_metric(run.benchmark)
    empty = benchmark.nothing(sample.example.input)
    gold, answer = benchmark.view(sample.example, empty if structure is None else structure)
    lost = [metric for metric in dict.fromkeys((main, *benchmark.metrics)) if has_lost(metric, sample)]
    is_marked = has_faults(gold) or has_faults(answer)
    if structure is None:
        return gold, _noted(answer, f"It is scored as no answer. {_credit_for_nothing(run, sample)}".strip())
    if is_marked and not lost:
        return without_faults(gold), _noted(
            without_faults(answer), "It differs from the gold in no way that is scored."
        )
    if sample.prediction == run.gold(sample) and (is_marked or main in lost):
        said = f"This is the gold answer, which the official scorer gives no perfect {lost[0].name}."
        return without_faults(gold), _noted(without_faults(answer), said)
    if is_marked and main not in lost:
        return gold, _noted(answer, f"Its {main.name} is perfect. The marks are for {lost[0].name}.")
    if not is_marked and main in lost:
        reasons = [glossary(benchmark).get(kind, "") for kind in dict.fromkeys((*sample.flags, *sample.mistakes))]
        said = " ".join(filter(None, reasons)) or main.about
        return gold, _noted(answer, f"It lost {main.name} for what no single part shows. {said}")
    return gold, _noted(answer, _credit_for_nothing(run, sample) if main in lost and structure == empty else "")


def _credit_for_nothing(run: Run, sample: Sample) -> str:
    """Explains the score of an answer that says nothing, if it is not the worst."""
    main = main_metric(run.benchmark)
    value = main.own_value(sample.statistics[main.name])
    if main.better != "higher" or value <= 0:
        return ""
    scorer = "the official scorer" if run.benchmark.origin.submission else "this metric"
    return f"It still has {score(value)} in {main.name}, because {scorer} rewards saying nothing."


def _noted(figure: Figure, note: str) -> Figure:
    return replace(figure, notes=(note, *figure.notes)) if note else figure
