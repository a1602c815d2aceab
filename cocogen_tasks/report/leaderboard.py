"""Ranks models: a board for each test set and headline metric, with a row for each model and setting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.metrics.base import Metric
from cocogen_tasks.report.published import SOURCE, published_for
from cocogen_tasks.results.comparison import Comparison, compare_one, span
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.series import Series, frozen, grouped, settings, test_set, variant

_NEVER_SHOWN = ("task version", "shots")


@dataclass
class Row:
    #: `run`, `floor` or `published`.
    kind: str
    model: str
    setting: str
    #: By format.
    values: dict[str, float]
    series: dict[str, Series] = field(default_factory=dict)
    rank: int | None = None
    #: Of code against text, where both have sample logs.
    comparison: Comparison | None = None

    @property
    def best(self) -> str:
        return max(self.values, key=self.values.__getitem__)

    @property
    def gain(self) -> float | None:
        both = self.kind == "run" and self.values.keys() >= {"code", "text"}
        return self.values["code"] - self.values["text"] if both else None

    @property
    def seeds(self) -> str:
        return span([len(series.runs) for series in self.series.values()])

    def to_json(self, metric: str) -> dict[str, Any]:
        formats: dict[str, dict[str, Any]] = {name: {"value": value} for name, value in self.values.items()}
        for name, series in self.series.items():
            formats[name] |= {
                "std": series.deviation(metric),
                "parsed": series.value("parsed"),
                "task": series.signature.task,
                "seeds": len(series.runs),
            }
        test = self.comparison and self.comparison.difference.p_value
        named = {name: getattr(self, name) for name in ("kind", "rank", "model", "setting", "gain")}
        return named | {"gain_p_value": test, "formats": formats}


@dataclass(frozen=True)
class Board:
    #: Any of its runs, for what they all share.
    run: Run
    metric: str
    formats: list[str]
    rows: list[Row]

    @property
    def title(self) -> str:
        signature = self.run.signature
        where = f"{signature.split} split"
        if signature.task.startswith("cocogen_sample"):
            where = "the bundled sample"
        elif signature.options.get("data"):
            where += f" of own data {signature.data_checksum[:6]}"
        stance = f", {signature.stance} stance" if signature.stance else ""
        return f"{signature.benchmark}: {self.metric} ({where}, {self.run.size} examples{stance})"

    @property
    def floor(self) -> float | None:
        return max((row.values[row.best] for row in self.rows if row.kind == "floor"), default=None)

    @property
    def runs(self) -> list[Row]:
        return [row for row in self.rows if row.kind == "run"]

    def to_json(self) -> dict[str, Any]:
        signature = self.run.signature
        named = {name: getattr(signature, name) for name in ("benchmark", "split", "stance", "data_checksum")}
        rows = [row.to_json(self.metric) for row in self.rows]
        return named | {"metric": self.metric, "n": self.run.size, "rows": rows}


def make_boards(found: Sequence[Series]) -> list[Board]:
    in_order = sorted(found, key=lambda series: list(BENCHMARKS).index(series.benchmark.name))
    groups = grouped(in_order, lambda series: frozen(test_set(series.first))).values()
    return [_board(own, metric) for own in groups for metric in own[0].benchmark.headline]


def _board(found: list[Series], metric: str) -> Board:
    formats = sorted(
        {series.signature.format for series in found}, key=lambda name: (name != "code", name != "text", name)
    )
    described = describe_settings(found)
    measured = next(one for one in found[0].benchmark.metrics if one.name == metric)
    rows = []
    for own in grouped(found, lambda series: (series.model, variant(series))).values():
        # Two tasks or versions may have one format's name, and then each gets a row.
        for depth in range(max(map(len, (alike := grouped(own, lambda one: one.signature.format)).values()))):
            by_format = {name: alike[name][depth] for name in formats if len(alike.get(name, ())) > depth}
            rows.append(_row(by_format, measured, described))
    rows.sort(key=lambda row: (-row.values[row.best], row.model))
    _rank(rows, measured)
    floors = next((series.first.floors for series in found if series.first.floors), {})
    rows += sorted(
        (Row("floor", name, "no model", dict.fromkeys(formats, values[metric])) for name, values in floors.items()),
        key=lambda row: -row.values[row.best],
    )
    for figure in published_for(found[0].first, metric):
        setting = f"{figure.setting}, whole split ({SOURCE})"
        rows.append(Row("published", figure.model, setting, {figure.format: figure.values[metric]}))
        formats += [figure.format] * (figure.format not in formats)
    return Board(found[0].first, metric, formats, rows)


def _row(by_format: dict[str, Series], metric: Metric, described: dict[Series, list[str]]) -> Row:
    first = next(iter(by_format.values()))
    used = {name: span(series.shots_used) for name, series in by_format.items() if series.shots_used}
    shots = [f"{count} shots" for count in set(used.values())]
    if len(shots) > 1:
        shots = [f"unequal shots ({', '.join(f'{name} {count}' for name, count in used.items())})"]
    elif used and first.shots_used != [first.signature.shots]:
        shots = [f"{span(first.shots_used)} of {first.signature.shots} shots"]
    values = {name: series.value(metric.name) for name, series in by_format.items()}
    row = Row("run", first.model, ", ".join(shots + described[first]), values, by_format)
    if row.gain is not None and by_format["code"].has_samples and by_format["text"].has_samples:
        row.comparison = compare_one(by_format["code"], by_format["text"], metric)
    return row


def describe_settings(found: Sequence[Series]) -> dict[Series, list[str]]:
    """The settings that are not the usual ones, and any other that tells two series of one model apart."""
    described: dict[Series, list[str]] = {}
    for series in found:
        own = settings(series.first)
        unusual = {
            f"{own.get('examples')} examples": own.get("examples", "random") != "random",
            f"{own.get('votes')} votes": "votes" in own,
            "sampled": own.get("do_sample") and "votes" not in own,
            "chat": own["chat template"],
        }
        described[series] = [text for text, holds in unusual.items() if holds]
    for alike in grouped(found, lambda one: (one.model, one.signature.shots, *described[one])).values():
        every = [settings(series.first) for series in alike]
        names = dict.fromkeys(name for own in every for name in own if name not in _NEVER_SHOWN)
        varied = [name for name in names if len({frozen(own.get(name)) for own in every}) > 1]
        for series, own in zip(alike, every, strict=True):
            described[series] += [f"{name}={own[name]}" for name in varied if own.get(name) is not None]
            if len({one.signature.task_version for one in alike if one.signature.task == series.signature.task}) > 1:
                described[series].append(f"task version {series.signature.task_version}")
    return described


def _rank(rows: list[Row], metric: Metric) -> None:
    """A row shares the rank of the row that heads its group, unless it is worse by more than noise."""
    head: Row | None = None
    for position, row in enumerate(rows, 1):
        ours = row.series[row.best]
        theirs = head.series[head.best] if head else None
        if head and theirs and ours.has_samples and not compare_one(theirs, ours, metric).better:
            row.rank = head.rank
        else:
            row.rank = position
            head = row if ours.has_samples else head
