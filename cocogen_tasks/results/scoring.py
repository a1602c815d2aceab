"""From raw completions to statistics. The harness and `cocogen score` both come through here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks import limits
from cocogen_tasks.benchmarks import Benchmark
from cocogen_tasks.formats import Reading
from cocogen_tasks.metrics.base import Statistic
from cocogen_tasks.metrics.learned import load_scorer
from cocogen_tasks.setup import Setup
from cocogen_tasks.structures import Example
from cocogen_tasks.voting import merge

CUT_OFF_WARNING_SHARE = 0.05


@dataclass(frozen=True)
class Answer:
    """What was given for one example: completions, a structure from a leaderboard file, or neither."""

    example: Example[Any, Any]
    completions: tuple[str, ...] = ()
    structure: Any = None


@dataclass(frozen=True)
class Sample:
    """A scored answer. Its flags say what went wrong, such as `unreadable` or `cycle`."""

    example: Example[Any, Any]
    completions: tuple[str, ...]
    statistics: dict[str, Statistic]
    flags: list[str] = field(default_factory=list)
    #: What a leaderboard file gave in place of completions.
    structure: Any = None


def read_completions(setup: Setup, given: Any, completions: Sequence[str]) -> Reading[Any]:
    """With votes, the readable ones are merged, and the answer is cut off if most of them are."""
    benchmark, options = setup.benchmark, setup.options
    readings = [_within_limits(benchmark, setup.format.read(given, text)) for text in completions[: options.votes]]
    structures = [reading.structure for reading in readings if reading.structure is not None]
    complete = 2 * sum(reading.complete for reading in readings) >= len(readings)
    if not structures:
        return Reading(None, complete, any(reading.over_limit for reading in readings))
    return _within_limits(benchmark, Reading(merge(given, structures, setup.vote_share), complete))


def _within_limits(benchmark: Benchmark[Any, Any], reading: Reading[Any]) -> Reading[Any]:
    if reading.structure is not None and benchmark.count_nodes(reading.structure) > limits.NODES:
        return Reading(None, reading.complete, over_limit=True)
    return reading


class Scorer:
    """Loads the learned metrics' models at once, so that a missing one fails before anything is generated."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._learned = {name: load_scorer(name, setup.options.model_of(name)) for name in setup.options.learned}

    def score(self, answers: Iterable[Answer]) -> list[Sample]:
        benchmark = self.setup.benchmark
        samples, judged = [], []
        for answer in answers:
            example = answer.example
            if answer.completions:
                reading = read_completions(self.setup, example.input, answer.completions)
            else:
                reading = _within_limits(benchmark, Reading(answer.structure, complete=True))
            parsed = reading.structure is not None
            predicted = reading.structure if parsed else benchmark.nothing(example.input)
            measurement = benchmark.measure(example, predicted, self.setup.split.rules)
            happened = {
                "missing": not answer.completions and answer.structure is None,
                "unreadable": not parsed,
                "over_limit": reading.over_limit,
                "cut_off": not reading.complete,
            }
            statistics = measurement.statistics | dict.fromkeys(self._learned, 0.0)
            statistics.update(parsed=float(parsed), cut_off=float(not reading.complete))
            flags = [flag for flag, true in happened.items() if true] + measurement.flags
            samples.append(Sample(example, answer.completions, statistics, flags, answer.structure))
            if self._learned and benchmark.merits_learned(measurement):
                judged.append((samples[-1], predicted))
        for name, scorer in self._learned.items():
            values = scorer([(sample.example, predicted) for sample, predicted in judged])
            for (sample, _), value in zip(judged, values, strict=True):
                sample.statistics[name] = value
        return samples


def count_flags(samples: Iterable[Sample]) -> Counter[str]:
    return Counter(flag for sample in samples for flag in sample.flags)


def cautions(counts: Counter[str], total: int) -> list[str]:
    """What a reader of the scores should be told."""
    notes = {
        "missing": "have no completion in the file, and count as unparsed.",
        "over_limit": "are past a limit on length, nesting or nodes, and count as unparsed.",
        "ged_upper_bound": "are too large for an exact edit distance, so ged is an upper bound.",
    }
    if counts["cut_off"] > CUT_OFF_WARNING_SHARE * total:
        notes["cut_off"] = (
            "end before their structure is complete. If the model ran out of tokens, "
            "raise the budget with --gen_kwargs max_gen_toks=N."
        )
    return [f"{counts[flag]} of {total} examples {note}" for flag, note in notes.items() if counts[flag]]


def structure_of(setup: Setup, sample: Sample) -> Any:
    """The structure that was scored, or None if there was none to read."""
    if not sample.completions:
        return sample.structure
    return read_completions(setup, sample.example.input, sample.completions).structure
