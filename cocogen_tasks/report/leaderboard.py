"""A board for each test set and headline metric, with a row for each model and setting."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import built_in_options
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.report.verdicts import findings_json, standing_json
from cocogen_tasks.runs.review import Line, review
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.contest import Contestant
from cocogen_tasks.statistics.findings import Findings
from cocogen_tasks.statistics.significance import LEVEL
from cocogen_tasks.statistics.verdict import Place


def format_order(name: str) -> tuple[int, str]:
    return USUAL.index(name) if name in USUAL else len(USUAL), name


@dataclass(frozen=True)
class Gain:
    """A row's first format minus another."""

    formats: tuple[str, str]
    value: float
    #: Where both have sample logs. It holds together with those of all other pairs.
    interval: tuple[float, float] | None = None
    comparison: Comparison | None = None

    @property
    def is_significant(self) -> bool:
        return bool(self.comparison and self.comparison.p_adjusted < LEVEL)

    @property
    def depends_on_reading(self) -> bool:
        return bool(self.comparison and self.comparison.depends_on_reading)

    def to_json(self) -> dict[str, Any]:
        return {
            "a": self.formats[0],
            "b": self.formats[1],
            "difference": self.value,
            "interval": self.interval,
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
    #: By format, also for those that a race stopped, which have no value and no series here.
    places: dict[str, Place] = field(default_factory=dict)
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
        for name, place in self.places.items():
            formats[name] = formats.get(name, {"value": None}) | standing_json(place) | {"n": place.size}
        of_code = self.gains[key].to_json() if (key := ("code", "text")) in self.gains else {}
        return {
            **{name: getattr(self, name) for name in ("kind", "rank", "model", "setting")},
            "gain": of_code.get("difference"),
            "gains": [gain.to_json() for gain in self.gains.values()],
            "formats": formats,
        }


def source_of(run: Run) -> str:
    """A generated set goes by its checksum, since its seed may be a secret."""
    signature = run.signature
    if run.benchmark.origin.sources is None and not signature.is_own_data:
        return f"generated set {signature.data_checksum[:6]}"
    if signature.sample:
        return "the bundled sample"
    if run.test_set and run.test_set.name:
        return run.test_set.name
    own = f" of own data {signature.data_checksum[:6]}" if signature.is_own_data else ""
    return f"{signature.split} split{own}"


@dataclass(frozen=True)
class Board:
    #: Any of its runs, for what they all share.
    run: Run
    #: Equal for the boards of one contest.
    key: str
    metric: Metric
    formats: list[str]
    rows: list[Row]
    #: Those that have sample logs, and None if none has.
    contestants: dict[Series, Contestant]
    findings: Findings | None

    @property
    def where(self) -> str:
        signature = self.run.signature
        protocol = "".join(f", {value} {name}" for name, value in signature.protocol.items())
        size = f"{self.run.size} of {whole}" if self.run.size < (whole := self.whole_size) else self.run.size
        return f"{source_of(self.run)}, {size} examples{protocol}{', in a race' * self.is_race}"

    @property
    def whole_size(self) -> int:
        return max([self.run.size, *(series.whole_size for series in self.contestants)])

    @property
    def is_race(self) -> bool:
        return bool(self.findings and self.findings.whole.contest.is_race)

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
    def floor_not_passed(self) -> float | None:
        """The floor, if the leader is no better."""
        if self.floor is None or not self.leader or self.metric.better == "nearer":
            return None
        merit = self.metric.merit
        return self.floor if merit(self.leader.value(self.metric.name)) <= merit(self.floor) + 1e-9 else None

    @cached_property
    def review(self) -> list[Line]:
        """Only a user's own labels are theirs to mend."""
        return review(self.logged) if self.run.benchmark.has_fields and self.logged else []

    @property
    def leader(self) -> Series | None:
        first = self.findings and self.findings.whole.unbeaten[0].contestant
        return next((series for series in self.logged if self.contestants[series] is first), None)

    def differ(self, a: Series, b: Series) -> bool:
        pair = self.contestants[a], self.contestants[b]
        return bool(self.findings and (self.findings.whole.beats(*pair) or self.findings.whole.beats(*pair[::-1])))

    @property
    def logged(self) -> list[Series]:
        return [series for series in self.series if series.has_samples]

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
        verdict = self.findings and findings_json(self.findings, self.floor_not_passed)
        return named | {"metric": self.metric.name, "n": self.run.size, "rows": rows, "verdict": verdict}
