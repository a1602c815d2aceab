"""Ranks models: a board for each test set and headline metric, with a row for each model and setting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks.benchmarks import built_in_options
from cocogen_tasks.benchmarks.base import Published
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.results.comparison import Comparison, compare_pair
from cocogen_tasks.results.identity import MODEL_AND_FORMAT
from cocogen_tasks.results.labels import describe_settings
from cocogen_tasks.results.pairing import recency
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.series import Series, grouped


def format_order(name: str) -> tuple[int, str]:
    return USUAL.index(name) if name in USUAL else len(USUAL), name


@dataclass(frozen=True)
class Gain:
    """A row's first format minus another."""

    formats: tuple[str, str]
    value: float
    #: Where both have sample logs.
    comparison: Comparison | None

    @property
    def is_significant(self) -> bool:
        return bool(self.comparison and self.comparison.better)

    @property
    def depends_on_reading(self) -> bool:
        return bool(self.comparison and self.comparison.depends_on_reading)

    def to_json(self) -> dict[str, Any]:
        return {
            "a": self.formats[0],
            "b": self.formats[1],
            "difference": self.value,
            "interval": self.comparison and self.comparison.difference.interval,
            "p_value": self.comparison and self.comparison.difference.p_value,
            "significant": self.is_significant,
            "depends_on_reading": self.depends_on_reading,
        }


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
    gains: dict[tuple[str, str], Gain] = field(default_factory=dict)

    @property
    def seeds(self) -> str:
        return span([len(series.runs) for series in self.series.values()])

    def to_json(self, metric: Metric) -> dict[str, Any]:
        formats: dict[str, dict[str, Any]] = {name: {"value": value} for name, value in self.values.items()}
        for name, series in self.series.items():
            formats[name] |= {
                "std": series.deviation(metric.name),
                "parsed": series.value("parsed"),
                "well_formed": series.value("well_formed") if "well_formed" in series.first.values else None,
                "cost": series.cost,
                "seconds": series.seconds,
                "price": series.first.price and str(series.first.price),
                "task": series.signature.task,
                "seeds": len(series.runs),
                **{f"{kind}_tokens": series.tokens(kind) for kind in ("prompt", "answer", "reasoning")},
            }
        of_code = self.gains[key].to_json() if (key := ("code", "text")) in self.gains else {}
        return {
            **{name: getattr(self, name) for name in ("kind", "rank", "model", "setting")},
            "gain": of_code.get("difference"),
            "gain_p_value": of_code.get("p_value"),
            "gains": [gain.to_json() for gain in self.gains.values()],
            "formats": formats,
        }


def source_of(run: Run) -> str:
    """A generated set goes by its checksum, since its seed may be a secret."""
    signature = run.signature
    if getattr(run.benchmark, "is_generated", False) and not signature.is_own_data:
        return f"generated set {signature.data_checksum[:6]}"
    if signature.sample:
        return "the bundled sample"
    own = f" of own data {signature.data_checksum[:6]}" if signature.is_own_data else ""
    return f"{signature.split} split{own}"


@dataclass(frozen=True)
class Board:
    #: Any of its runs, for what they all share.
    run: Run
    metric: Metric
    formats: list[str]
    rows: list[Row]

    @property
    def where(self) -> str:
        signature = self.run.signature
        protocol = "".join(f", {value} {name}" for name, value in signature.protocol.items())
        return f"{source_of(self.run)}, {self.run.size} examples{protocol}"

    @property
    def title(self) -> str:
        return f"{self.run.signature.benchmark}: {self.metric.name} ({self.where})"

    @property
    def floor(self) -> float | None:
        values = [value for row in self.rows if row.kind == "floor" for value in row.values.values()]
        return max(values, key=self.metric.merit, default=None)

    def is_below_floor(self, value: float) -> bool:
        return self.floor is not None and self.metric.merit(value) < self.metric.merit(self.floor) - 1e-9

    @property
    def runs(self) -> list[Row]:
        return [row for row in self.rows if row.kind == "run"]

    @property
    def series(self) -> list[Series]:
        return [series for row in self.runs for series in row.series.values()]

    def to_json(self) -> dict[str, Any]:
        signature = self.run.signature
        named = {name: getattr(signature, name) for name in ("benchmark", "split", "data_checksum")}
        named |= {one.name: signature.protocol.get(one.name) for one in built_in_options() if one.is_protocol}
        rows = [row.to_json(self.metric) for row in self.rows]
        return named | {"metric": self.metric.name, "n": self.run.size, "rows": rows}


def make_boards(found: Sequence[Series]) -> list[Board]:
    in_order = sorted(found, key=lambda series: series.benchmark.position)
    groups = grouped(in_order, lambda series: frozen(series.identity.test_set)).values()
    return [_board(own, own[0].benchmark.metric(name)) for own in groups for name in own[0].benchmark.headline]


def _board(found: list[Series], metric: Metric) -> Board:
    formats = sorted({series.signature.format for series in found}, key=format_order)
    described, rows = describe_settings(found), []
    for own in grouped(found, lambda series: (series.model, series.identity.key(apart_from=MODEL_AND_FORMAT))).values():
        # Two tasks or versions may have one format's name, and then each gets a row. The newest share the first.
        alike = grouped(sorted(own, key=recency, reverse=True), lambda series: series.signature.format)
        for depth in range(max(map(len, alike.values()))):
            by_format = {name: alike[name][depth] for name in formats if len(alike.get(name, ())) > depth}
            rows.append(_row(by_format, metric, described))

    def best(row: Row) -> str:
        return max(row.values, key=lambda name: metric.merit(row.values[name]))

    def order(row: Row) -> tuple[float, str]:
        return -metric.merit(row.values[best(row)]), row.model

    rows.sort(key=order)
    leading = [row.series[best(row)] for row in rows]
    ranks = shared_ranks(
        leading, lambda one: one.has_samples, lambda a, b: bool(compare_pair(a, b, [metric])[0].better)
    )
    for row, rank in zip(rows, ranks, strict=True):
        row.rank = rank
    floors = max(found, key=lambda series: (bool(series.first.floors), recency(series))).first.floors
    no_model = [
        Row("floor", name, "no model", dict.fromkeys(formats, own[metric.name])) for name, own in floors.items()
    ]
    rows += sorted(no_model, key=order)
    for figure in published_for(found[0].first, metric.name):
        setting = f"{figure.setting}, whole split ({figure.source})"
        rows.append(Row("published", figure.model, setting, {figure.format: figure.values[metric.name]}))
        if figure.format not in formats:
            formats.append(figure.format)
    return Board(found[0].first, metric, formats, rows)


def published_for(run: Run, metric: str) -> list[Published]:
    signature = run.signature
    return [
        figure
        for figure in run.benchmark.published
        if (figure.split, figure.protocol) == (signature.split, signature.protocol)
        and metric in figure.values
        and not signature.is_own_data
    ]


def _row(by_format: dict[str, Series], metric: Metric, described: dict[Series, list[str]]) -> Row:
    (reference, first), *others = by_format.items()
    used = {name: span(series.shots_used) for name, series in by_format.items() if series.shots_used}
    shots = [f"{count} shots" for count in set(used.values())]
    if len(shots) > 1:
        shots = [f"unequal shots ({', '.join(f'{name} {count}' for name, count in used.items())})"]
    elif used and first.shots_used != [first.signature.shots]:
        shots = [f"{span(first.shots_used)} of {first.signature.shots} shots"]
    setting = dict.fromkeys(shots + [text for series in by_format.values() for text in described[series]])
    values = {name: series.value(metric.name) for name, series in by_format.items()}
    row = Row("run", first.model, ", ".join(setting), values, by_format)
    for name, other in others:
        tested = compare_pair(first, other, [metric])[0] if first.has_samples and other.has_samples else None
        row.gains[reference, name] = Gain((reference, name), values[reference] - values[name], tested)
    return row


def shared_ranks(ordered: Sequence[Any], is_testable: Callable[[Any], bool], differ: Callable[..., bool]) -> list[int]:
    """Each shares the rank of the one that heads its group, unless it is worse by more than noise."""
    ranks, head, head_rank = [], None, 0
    for position, item in enumerate(ordered, 1):
        if head is not None and is_testable(item) and not differ(head, item):
            ranks.append(head_rank)
            continue
        ranks.append(position)
        if is_testable(item):
            head, head_rank = item, position
    return ranks
