"""The data of a report's browser: every answer's score and kinds, and as many answers in full as a page can hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.shots import shuffled
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.failures import FIELD, OTHER, UNSCORED, WRONG, Outcomes, glossary, outcomes, view_of
from cocogen_tasks.report.pages import Drawings, size_in_page
from cocogen_tasks.runs.changes import EXTRA, fault_keys
from cocogen_tasks.runs.checked import Reader
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import has_values
from cocogen_tasks.scoring.scorer import Sample

LONGEST_COMPLETION = 20_000
#: For the answers that are shown in full. The scores of all of them, the tables and the plots come on top.
MOST_BYTES = 14_000_000


@dataclass(frozen=True)
class Column:
    """One run, as the page's browser of examples shows it."""

    series: Series
    setting: str
    run: Run
    outcomes: Outcomes

    @property
    def key(self) -> str:
        """The run's name in the page's address, which stays the same when other runs are added."""
        return digest(
            self.run.label, self.run.version_key, self.run.data_key, self.run.test_ids, self.run.signature.draw
        )

    @property
    def is_first_seed(self) -> bool:
        return self.run.source == self.series.first.source


@dataclass
class ShownRuns:
    """The runs of one board. Each has its samples in the same order."""

    board: Board
    columns: list[Column]
    #: By an example's position: its input, and its answers by column.
    details: dict[int, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, board: Board) -> "ShownRuns":
        columns = []
        for series in board.logged:
            require_code(series.benchmark)
            for run in series.runs:
                run = replace(run, samples=[run.by_id[name] for name in series.ids])
                columns.append(Column(series, board.settings[series], run, outcomes(run)))
        return cls(board, columns)

    @property
    def key(self) -> str:
        return self.board.key

    def to_json(self, drawings: Drawings) -> dict[str, Any]:
        first, combinations = self.columns[0].run, dict[tuple[str, ...], int]()
        benchmark, faults = first.benchmark, dict[tuple[str, str], int]()

        def faults_of(column: Column) -> list[list[int]]:
            if len(self.columns) < 2 or not has_values(column.series):
                return []
            keys = (fault_keys(column.run, sample) for sample in column.run.samples)
            return [[faults.setdefault(key, len(faults)) for key in row_keys] for row_keys in keys]

        columns = [
            {
                "key": column.key,
                "name": column.series.name,
                "model": column.series.model,
                "task": column.run.signature.task,
                "setting": column.setting,
                "seed": column.run.signature.seed,
                "metrics": [metric.name for metric in _shown_metrics(column.run)],
                "scores": [round(100 * value) for value in column.outcomes.scores],
                "kinds": [combinations.setdefault(kinds, len(combinations)) for kinds in column.outcomes.kinds],
                "faults": faults_of(column),
            }
            for column in self.columns
        ]
        fields = {
            kind: "A value of this field is faulty."
            for kinds in combinations
            for kind in kinds
            if kind.startswith(FIELD)
        }
        return {
            "key": self.key,
            "title": self.board.heading,
            "metric": main_metric(benchmark).name,
            "ids": [sample.example.id for sample in first.samples],
            "titles": [drawings.text(benchmark.title(sample.example.input)) for sample in first.samples],
            "columns": columns,
            "drawn": [*benchmark.glossary, OTHER, UNSCORED, *fields],
            "causes": sorted({WRONG, UNSCORED, *fields}.union(*(column.outcomes.lost for column in self.columns))),
            "mistakes": sorted(
                {name for column in self.columns for sample in column.run.samples for name in sample.mistakes}
            ),
            "kinds": list(combinations),
            "fields": [field for field, _ in faults],
            "extras": [int(key.startswith(EXTRA)) for _, key in faults],
            "about": {metric.name: metric.about for column in self.columns for metric in column.run.metrics}
            | glossary(benchmark)
            | fields,
            "details": self.details,
        }


def _shown_metrics(run: Run) -> list[Any]:
    metrics = [metric for metric in run.metrics if metric.name not in ("parsed", "well_formed", "cut_off")]
    return sorted(metrics, key=lambda metric: metric.name not in run.benchmark.headline)


class Browser:
    def __init__(self, sets: Sequence[ShownRuns], reader: Reader) -> None:
        self.sets, self._drawings, self._size = sets, Drawings(), 0
        one_of_each = {column.run.signature.task: column.run for shown in sets for column in shown.columns}
        self._formats = {name: task.format if (task := reader(run)) else None for name, run in one_of_each.items()}

    def fill(self, most_bytes: float) -> None:
        """Adds answers until the page is full: those that links lead to, and then those of random examples."""
        turns = []
        for number, shown in enumerate(self.sets):
            examples = [sample.example for sample in shown.columns[0].run.samples]
            places = {example.id: place for place, example in enumerate(examples)}
            for rank, example in enumerate(shuffled(examples, "report")):
                turns += [(is_later, rank / len(examples), number, places[example.id]) for is_later in (False, True)]
        for shown in self.sets:
            for index, place in _examples_of_each_kind(shown):
                if self._size + self._drawings.size < most_bytes / 2:
                    self._add(shown, place, index)
        for is_later, _, number, place in sorted(turns):
            if self._size + self._drawings.size > most_bytes:
                return
            shown = self.sets[number]
            for index, column in enumerate(shown.columns):
                if column.is_first_seed != is_later:
                    self._add(shown, place, index)

    def _add(self, shown_runs: ShownRuns, place: int, index: int) -> None:
        run, drawings = shown_runs.columns[index].run, self._drawings
        sample, benchmark = run.samples[place], run.benchmark
        given, structure = sample.example.input, run.structure(sample)
        if index in shown_runs.details.get(place, {}).get("answers", ()):
            return
        if place not in shown_runs.details:
            shown_runs.details[place] = {"input": list(map(drawings.text, benchmark.input_lines(given))), "answers": {}}
        gold, answer = view_of(run, sample)
        form = self._formats[run.signature.task]
        shown = {
            "gold": drawings.add(gold),
            "answer": None if structure is None else drawings.add(answer),
            "reason": drawings.text(answer.notes[0]) if structure is None else None,
            "query": drawings.text(form.query(given)) if form and not run.signature.own_prompt else None,
            "texts": [drawings.text(_shortened(text)) for text in (*sample.completions, *_messages(sample))],
            "scores": [round(metric.own_value(sample.statistics[metric.name]), 3) for metric in _shown_metrics(run)],
        }
        shown_runs.details[place]["answers"][index] = shown
        self._size += size_in_page(shown) + 6

    def left_out(self) -> list[str]:
        """Says which answers are in the page with their score and their faults alone."""
        notes = []
        for shown in self.sets:
            size = len(shown.columns[0].run.samples)
            whole = sum(len(detail["answers"]) == len(shown.columns) for detail in shown.details.values())
            if len(shown.details) < size:
                which = f"only the first seed of each run, on {len(shown.details):,} random examples of {size:,}"
            else:
                which = f"the first seed of each run, and the other seeds on {whole:,} random examples of {size:,}"
            if whole < size:
                notes.append(f"{shown.board.name}: {which}")
        return notes

    def to_json(self) -> dict[str, Any]:
        sets = [shown.to_json(self._drawings) for shown in self.sets]
        return {"sets": sets, **self._drawings.to_json()}


def _examples_of_each_kind(shown: ShownRuns) -> Iterator[tuple[int, int]]:
    """Yields the column and the position of each series' first answer with each kind of failure."""
    seen: set[tuple[Series, str]] = set()
    for index, column in enumerate(shown.columns):
        for place, kinds in enumerate(column.outcomes.kinds):
            if new := {(column.series, kind) for kind in kinds} - seen:
                seen |= new
                yield index, place


def _messages(sample: Sample) -> list[str]:
    """Gives what a server or a user's function said in place of an answer."""
    return [text for reply in sample.replies if (text := reply.error or reply.refusal)]


def _shortened(text: str) -> str:
    """Cuts the middle out of a long text. The end is kept, since a reasoning model's answer is there."""
    half, lost = LONGEST_COMPLETION // 2, len(text) - LONGEST_COMPLETION
    return text if lost <= 0 else f"{text[:half]}\n[{lost:,} characters are in the log only]\n{text[-half:]}"
