"""From raw completions to statistics. The harness and `cocogen score` both come through here."""

import logging
import marshal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

from cocogen_tasks.benchmarks.base import LearnedMetric, main_metric
from cocogen_tasks.benchmarks.stored import content_of, structure_to_json
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core import limits
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Measurement, Statistic
from cocogen_tasks.core.replies import MALFORMED, Reply
from cocogen_tasks.core.structures import Example
from cocogen_tasks.formats.held import as_meant, is_json
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.reading.readings import Reading
from cocogen_tasks.formats.reading.texts import ends_in_a_loop
from cocogen_tasks.formats.reading.thinking import has_thinking, in_known_marks, without_thinking
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.scoring.floors import SKILL, skill_scale

logger = logging.getLogger(__name__)
#: The fields of a sample that files have only where they are not None.
SELDOM_HELD = ("judged", "values")


@dataclass(frozen=True)
class Answer:
    """What was given for one example: completions, a structure from a leaderboard file, or neither.

    With both, the structure is what the completions were read as before.
    """

    example: Example[Any, Any]
    completions: tuple[str, ...] = ()
    structure: Any = None
    #: One for each completion, or none.
    replies: tuple[Reply, ...] = ()


@dataclass(frozen=True, slots=True)
class Sample:
    """A scored answer. Its flags say what went wrong, such as `unreadable` or `cycle`."""

    example: Example[Any, Any]
    completions: tuple[str, ...]
    statistics: dict[str, Statistic]
    flags: Sequence[str] = ()
    #: The structure that was scored, as JSON, or None if there was none to read.
    prediction: Any = None
    mistakes: dict[str, int] = field(default_factory=dict)
    replies: tuple[Reply, ...] = ()
    #: Which of `cocogen_prompts` it got.
    draw: int = 0
    #: By a document's field, its counts of right, wrong, missing and extra values.
    fields: dict[str, list[int]] = field(default_factory=dict)
    #: Checksums of its input and of the whole example, by which the gate knows a row of data that has grown.
    #: A baseline adds those of its gold by field.
    content: Sequence[Any] = ()
    #: As `Measurement` has them. `runs/values.py` gives any sample's table of values.
    judged: Mapping[str, bool] | None = None
    values: Sequence[Sequence[Any]] | None = None
    #: In a baseline, which holds no text: its faulty values as checksums.
    masked: Sequence[Sequence[str]] | None = None

    def tokens(self, kind: str) -> int | None:
        """Counts the `prompt`, `answer` or `reasoning` tokens of all votes together."""
        counts = [getattr(reply, f"{kind}_tokens") for reply in self.replies]
        return sum(counts) if counts and None not in counts else None

    def has_thinking(self, think_end_token: str | None = None) -> bool:
        """Says whether the model thought, in any of its votes."""
        pairs = zip(self.completions, chain(self.replies, repeat(Reply())), strict=False)
        return any(has_thinking(text, reply, think_end_token) for text, reply in pairs)

    def seldom_held(self) -> dict[str, Any]:
        return {name: held for name in SELDOM_HELD if (held := getattr(self, name)) is not None}

    @property
    def has_failed(self) -> bool:
        """Whether an exception or an outage stands in place of its answer."""
        return any(reply.error for reply in self.replies)


class _Packed(Sample):
    """A sample that keeps its structure packed.

    A report reads every answer, and as objects they would fill its memory.
    """

    __slots__ = ("_prediction",)
    prediction = property(
        lambda self: marshal.loads(self._prediction),
        lambda self, value: object.__setattr__(self, "_prediction", marshal.dumps(value)),
    )


@lru_cache(maxsize=10_000)
def _shared(packed: bytes) -> Any:
    """Unpacks a value once, since most samples have the same flags, mistakes and statistics as many others."""
    return marshal.loads(packed)


def stored_sample(example: Example[Any, Any], stored: Mapping[str, Any]) -> Sample:
    """Makes a sample, in little memory, from its other fields as JSON has them."""
    repeated = [name for name in ("statistics", "flags", "mistakes", "fields", "content") if name in stored]
    return _Packed(
        example,
        tuple(stored["completions"]),
        prediction=stored.get("prediction"),
        replies=tuple(Reply(**reply) for reply in stored.get("replies", ())),
        draw=stored.get("draw", 0),
        **{name: stored[name] for name in SELDOM_HELD if name in stored},
        **{name: _shared(marshal.dumps(stored[name], 2)) for name in repeated},
    )


def read_answer(setup: Task, answer: Answer, think_end_token: str | None = None) -> Reading[Any]:
    """Reads an answer's structure. Readable votes are merged, and a flag stands if most votes have it."""
    given, votes = answer.example.input, setup.options.votes
    if not answer.completions:
        return _within_limits(setup, Reading(answer.structure, complete=True, well_formed=True))
    pairs = zip(answer.completions[:votes], chain(answer.replies, repeat(Reply())), strict=False)
    readings = [_read_one(setup, given, text, reply, think_end_token) for text, reply in pairs]
    if len(readings) == 1:
        return readings[0] if answer.structure is None else replace(readings[0], structure=answer.structure)
    complete = 2 * sum(reading.complete for reading in readings) >= len(readings)
    every = [flag for reading in readings for flag in reading.flags]
    flags = tuple(flag for flag in dict.fromkeys(every) if 2 * every.count(flag) > len(readings))
    structures = [reading.structure for reading in readings if reading.structure is not None]
    if not structures:
        return Reading(None, complete, any(reading.over_limit for reading in readings), flags)
    well_formed = 2 * sum(reading.well_formed for reading in readings) > len(readings)
    if len(structures) > 1:
        structures = [setup.benchmark.merge(given, structures, setup.options.vote_share or 1)]
    written = next((reading.as_written for reading in readings if reading.structure == structures[0]), None)
    merged = structures[0] if answer.structure is None else answer.structure
    return _within_limits(setup, Reading(merged, complete, flags=flags, well_formed=well_formed, as_written=written))


def _read_one(setup: Task, given: Any, text: str, reply: Reply, think_end_token: str | None) -> Reading[Any]:
    if reply.refusal is not None:
        return Reading(None, complete=True, flags=("refused",))
    if reply.raised:
        return Reading(None, complete=True, flags=("exception",))
    marked = in_known_marks(text, reply.opened, think_end_token)
    if setup.options.constrained:
        marked = as_meant(marked, setup.format.schema(given), setup.format.is_call)
    try:
        reading = _within_limits(setup, setup.format.read(given, marked))
    except Exception as error:  # a user's own reader, which must not lose the other answers
        logger.warning("The reader of %s failed: %r", setup.name, error)
        return Reading(None, complete=True, flags=("reader_error",))
    ran_out = reply.finish_reason == "length"
    if reply.not_called and not ran_out:
        reading = _without_a_call(setup, given, reading)
    flags = list(reading.flags)
    if not text.strip() and ran_out:
        flags = ["still_thinking"]  # a server that takes the thinking out has nothing left to send
    elif not text.strip():
        flags = ["empty"]
    said = "" if len(marked) > limits.COMPLETION_CHARACTERS else without_thinking(marked)[0]
    if not reading.over_limit and ends_in_a_loop(text if "still_thinking" in flags else said):
        flags.append("repetition")
    complete = reading.complete
    wrote_the_stop = text.rstrip().endswith(STOP) and "still_thinking" not in flags
    if reply.finish_reason is not None or wrote_the_stop:
        complete = not ran_out
        if complete and reading.structure is not None and not reading.complete:
            flags.append("incomplete")
    was_held = setup.options.constrained and "no_call" not in flags
    if was_held and complete and text.strip() and not is_json(said.removesuffix(STOP)):
        flags.append("off_schema")
    if setup.format.goes_on_with_input(given, said):
        flags.append("continued_input")
    if reply.prompt_cut:
        flags.append("prompt_cut")
    if reply.finish_reason == MALFORMED:
        flags, reading = [*flags, "malformed_call"], replace(reading, well_formed=False)
    return replace(reading, complete=complete, flags=tuple(flags))


def _without_a_call(setup: Task, given: Any, reading: Reading[Any]) -> Reading[Any]:
    """Reads a text that came in place of a call. It is a choice of no function, where that is allowed."""
    if reading.structure is None and are_calls(setup.format.schema(given)):
        return setup.format.read(given, "[]")
    return replace(reading, flags=(*reading.flags, "no_call"), well_formed=False)


def _within_limits(setup: Task, reading: Reading[Any]) -> Reading[Any]:
    if reading.structure is not None and setup.benchmark.count_nodes(reading.structure) > limits.NODES:
        return replace(reading, structure=None, over_limit=True)
    return reading


def flags_of(reading: Reading[Any]) -> list[str]:
    happened = {
        "unreadable": reading.structure is None,
        "over_limit": reading.over_limit,
        "cut_off": not reading.complete,
    }
    return [*(flag for flag, holds in happened.items() if holds), *reading.flags]


class Scorer:
    """Scores the answers to a task. It loads any learned metric at once, so that a missing model fails early."""

    def __init__(self, setup: Task, think_end_token: str | None = None) -> None:
        self.setup, self._think_end_token = setup, think_end_token
        self._learned = {name: self._load(name) for name in setup.options.learned}
        self._scale = skill_scale(setup)

    def _load(self, metric: str) -> LearnedMetric:
        model, learned = self.setup.options.model_of(metric), self.setup.benchmark.specifics.learned
        assert learned
        try:
            return learned.load(metric, model)
        except (OSError, ValueError) as error:
            raise CocogenError(
                f"Cannot load {model!r} for {metric}: {error}\nName a model or a folder with cocogen_{metric}_model."
            ) from None

    def score(self, answers: Iterable[Answer]) -> list[Sample]:
        benchmark, rules, learned = self.setup.benchmark, self.setup.split.rules, self.setup.benchmark.specifics.learned
        samples, judged = [], []
        for answer in answers:
            reading = read_answer(self.setup, answer, self._think_end_token)
            if (predicted := reading.structure) is None:
                predicted = benchmark.nothing(answer.example.input)
                measurement = benchmark.measure_unreadable(answer.example, rules)
            elif has_fields(benchmark):
                predicted, measurement = benchmark.measure_reading(answer.example, reading, rules)
                reading = replace(reading, structure=predicted)
            else:
                measurement = benchmark.measure(answer.example, predicted, rules)
            samples.append(self._sample(answer, reading, measurement))
            if learned and measurement.statistics.get(learned.only_with, True):
                judged.append((samples[-1], predicted))
        for name, scorer in self._learned.items():
            values = scorer([(sample.example, predicted) for sample, predicted in judged])
            for (sample, _), value in zip(judged, values, strict=True):
                sample.statistics[name] = value
        return samples

    def unscored(self, answer: Answer) -> Sample:
        """Makes the sample of a row with no gold."""
        structure = read_answer(self.setup, answer, self._think_end_token).structure
        prediction = None if structure is None else structure_to_json(self.setup.benchmark, structure)
        return Sample(answer.example, answer.completions, {}, prediction=prediction, replies=answer.replies)

    def _sample(self, answer: Answer, reading: Reading[Any], measurement: Measurement) -> Sample:
        benchmark, parsed = self.setup.benchmark, reading.structure is not None
        statistics = measurement.statistics | dict.fromkeys(self._learned, 0.0)
        statistics[SKILL] = self._scale.statistic(statistics[main_metric(benchmark).name], answer.example.id)
        statistics.update(
            parsed=float(parsed), well_formed=float(parsed and reading.well_formed), cut_off=float(not reading.complete)
        )
        flags = flags_of(reading) + measurement.flags
        if not answer.completions and answer.structure is None:
            flags.insert(0, "missing")
        return Sample(
            answer.example,
            answer.completions,
            statistics,
            flags,
            structure_to_json(benchmark, reading.structure) if parsed else None,
            benchmark.mistakes(answer.example, reading.structure) if parsed else {},
            answer.replies,
            self.setup.draw_of(answer.example),
            measurement.fields,
            content_of(benchmark, answer.example),
            measurement.judged,
            measurement.values,
        )
