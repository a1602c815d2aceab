"""An answer beside its gold, as figures that never disagree with its score."""

from dataclasses import replace

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.figures import Figure, has_faults, without_faults
from cocogen_tasks.report.failures import glossary, has_lost
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Sample


def view_of(run: Run, sample: Sample) -> tuple[Figure, Figure]:
    """A benchmark marks what differs. Where that is not what was scored, a note says so."""
    benchmark, structure, main = run.benchmark, run.structure(sample), main_metric(run.benchmark)
    gold, answer = benchmark.view(
        sample.example, benchmark.nothing(sample.example.input) if structure is None else structure
    )
    lost = [metric for metric in dict.fromkeys((main, *benchmark.metrics)) if has_lost(metric, sample)]
    is_marked = has_faults(gold) or has_faults(answer)
    if sample.prediction == run.gold(sample) and (is_marked or main in lost):
        said = f"This is the gold answer, which the official scorer gives no perfect {(lost or [main])[0].name}."
        return without_faults(gold), _noted(without_faults(answer), said * bool(lost))
    if is_marked and not lost:
        return without_faults(gold), _noted(
            without_faults(answer), "It differs from the gold, in ways that are not scored."
        )
    if is_marked and main not in lost:
        return gold, _noted(answer, f"Its {main.name} is perfect. The marks are for {lost[0].name}.")
    if not is_marked and main in lost:
        reasons = [glossary(benchmark).get(kind, "") for kind in dict.fromkeys((*sample.flags, *sample.mistakes))]
        said = " ".join(filter(None, reasons)) or main.about
        return gold, _noted(answer, f"It lost {main.name} for what no single part shows. {said}")
    return gold, answer


def _noted(figure: Figure, note: str) -> Figure:
    return replace(figure, notes=(note, *figure.notes)) if note else figure
