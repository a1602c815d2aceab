"""The report: leaderboard, plots, failures and a browser of examples, in one page."""

from collections.abc import Callable, Sequence
from typing import Any

from cocogen_tasks.fewshot.texts import input_text
from cocogen_tasks.loss import LossRun
from cocogen_tasks.report import pages
from cocogen_tasks.report.drawing import Drawings, shared_edges
from cocogen_tasks.report.leaderboard import Board, make_boards
from cocogen_tasks.report.leaderboard_tables import LEGEND, tables
from cocogen_tasks.report.plots import make_plots
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.scoring import count_flags, structure_of
from cocogen_tasks.results.series import Series, grouped
from cocogen_tasks.setup import Setup
from cocogen_tasks.structures import Goal

LONGEST_COMPLETION = 20_000
_ALWAYS_SHOWN = ("unreadable", "cut_off")


def _fault(flag: str) -> str:
    return flag.replace("stca_", "StCA: ").replace("_", " ")


def _shortened(text: str) -> str:
    """Both ends are kept, since a reasoning model's answer is at the end."""
    half, lost = LONGEST_COMPLETION // 2, len(text) - LONGEST_COMPLETION
    return text if lost <= 0 else f"{text[:half]}\n[{lost:,} characters are in the log only]\n{text[-half:]}"


def _failures(settings: dict[Series, str]) -> list[dict[str, Any]]:
    found = []
    for benchmark, own in grouped(settings, lambda series: series.benchmark.name).items():
        counts = {series: count_flags(one for run in series.runs for one in run.samples) for series in own}
        flags = list(dict.fromkeys([*_ALWAYS_SHOWN, *sorted({flag for count in counts.values() for flag in count})]))
        rows = [
            (
                (series.model, series.signature.format, settings[series]),
                [counts[series][flag] / (len(series.runs) * series.first.size) for flag in flags],
            )
            for series in own
        ]
        found.append({"benchmark": benchmark, "faults": list(map(_fault, flags)), "rows": rows})
    return found


class _Examples:
    """What the browser shows. A text or a figure that runs share is stored once."""

    def __init__(self) -> None:
        self.drawings = Drawings()
        self.texts: dict[str, int] = {}
        self.runs: list[dict[str, Any]] = []

    def _text(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def add(self, run: Run, setup: Setup, setting: str) -> None:
        metrics = [metric for metric in run.metrics if metric.name not in ("parsed", "cut_off")]
        metrics.sort(key=lambda metric: metric.name not in run.benchmark.headline)
        samples = []
        for sample in run.samples:
            given, gold, answer = sample.example.input, sample.example.gold, structure_of(setup, sample)
            by_position = isinstance(given, Goal) and bool(given.steps)
            samples.append(
                {
                    "id": sample.example.id,
                    "title": self._text(given.text if isinstance(given, Goal) else input_text(given)),
                    "query": self._text(setup.format.query(given)),
                    "completions": list(map(_shortened, sample.completions)),
                    "scores": [round(metric.value([sample.statistics[metric.name]]), 3) for metric in metrics],
                    "faults": list(map(_fault, sample.flags)),
                    "gold": self.drawings.add(gold),
                    "answer": self.drawings.add(answer),
                    "found": shared_edges(gold, answer, by_position),
                    "right": shared_edges(answer, gold, by_position),
                }
            )
        seed = "" if run.signature.seed is None else f"seed {run.signature.seed}"
        name = " · ".join(filter(None, (run.signature.task, run.model, setting, seed)))
        self.runs.append({"name": name, "metrics": [metric.name for metric in metrics], "samples": samples})

    def to_json(self) -> dict[str, Any]:
        drawn = {"figures": self.drawings.figures, "layouts": self.drawings.layouts}
        return {"runs": self.runs, "texts": list(self.texts), **drawn}


def _settings(boards: Sequence[Board]) -> dict[Series, str]:
    """With the number of examples, where a benchmark was run on several test sets."""
    sets = grouped(boards, lambda board: (board.run.benchmark.name, board.metric))
    return {
        series: ", ".join(filter(None, (row.setting, f"{board.run.size} examples" * (len(alike) > 1))))
        for alike in sets.values()
        for board in alike
        for row in board.runs
        for series in row.series.values()
    }


def html_report(found: Sequence[Series], losses: Sequence[LossRun], setup_of: Callable[[Run], Setup]) -> str:
    boards, examples = make_boards(found), _Examples()
    logged = {series: setting for series, setting in _settings(boards).items() if series.has_samples}
    for series, setting in logged.items():
        for run in series.runs:
            examples.add(run, setup_of(run), setting)
    return pages.render(
        "report",
        legend=LEGEND,
        tables=tables(boards, losses),
        plots=list(make_plots(boards, losses)),
        failures=_failures(logged),
        unlogged=[str(series) for series in found if series not in logged],
        data=examples.to_json(),
    )
