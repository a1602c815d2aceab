"""`cocogen_schema`: a user's schema and examples as a benchmark. Its structures are plain documents."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import median
from typing import Any

from cocogen_tasks.benchmarks.origin import Chosen, Origin, Rules, Split
from cocogen_tasks.benchmarks.schema import COMPARERS_KEY, OPTIONS, rows, scores, wording
from cocogen_tasks.benchmarks.schema import fields as schema_fields
from cocogen_tasks.benchmarks.schema.canonical import DocumentCodec, without_blanks
from cocogen_tasks.benchmarks.schema.classes import InstancePair, as_instances, checksum_of_validators
from cocogen_tasks.benchmarks.schema.columns import INPUT, OUTPUT
from cocogen_tasks.benchmarks.schema.definition import Comparers, schema_of, with_comparers
from cocogen_tasks.benchmarks.schema.fields import ComparedByField
from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.lookup import Lookup
from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.benchmarks.schema.times import is_allowed, schema_faults
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.figures import Figure
from cocogen_tasks.core.judgements import Judgements
from cocogen_tasks.core.metric import Measurement
from cocogen_tasks.core.shapes import DAY_FIRST_KEY, Schema, Shape
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import checksum_of_files, digest, frozen
from cocogen_tasks.files.folders import Folder, OwnFiles, documents_in
from cocogen_tasks.files.records import Record
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.formats import Reading

_LONG_EXAMPLE = 8_000  # characters, from which one shot will do
#: A row that is longer than both of these is never a shot, which every prompt would pay for.
_USUAL_EXAMPLE, _TIMES_THE_MEDIAN = 2_000, 5
_CHARACTERS_A_TOKEN = 2  # of indented JSON that is full of numbers, which is about the worst
#: The options `input_field`, `answer_field` and `split`.
Fields = tuple[str | None, str | None, str | None]


class SchemaBenchmark(ComparedByField):
    name = "schema"
    version = 4
    options = OPTIONS
    structure_type = object
    input_fields: tuple[str, ...] = (INPUT,)
    answer_fields = (OUTPUT,)
    statement = "Give only what the input says, and leave out any field that it does not settle."
    shots = 3
    metrics = scores.METRICS
    headline = ("field_f1",)
    glossary = scores.MISTAKES

    def __init__(
        self,
        schema: Schema | None = None,
        data: Path | None = None,
        fields: Fields = (None, None, None),
        kind: Any = None,
        comparers: Comparers = (),
    ) -> None:
        """Reads the examples of a schema. With no schema, it only serves to have `configured` called on it."""
        self.schema, self.data, self._kind = schema or {}, data, kind
        folder = OwnFiles(data, self.name) if data else None
        read = _read_files(folder, Shape.of(self.schema), *fields) if folder else {}
        # Answers that copy a date from the input have the order that the gold shows.
        if len(orders := {order for its_rows in read.values() for order in its_rows.days_come_first}) == 1:
            self.schema = self.schema | {DAY_FIRST_KEY: orders.pop()}
        self._shape = Shape.of(self.schema)
        self.codec = DocumentCodec(self.schema, wording.described(self._shape))
        code = checksum_of_validators(kind) if isinstance(kind, type) else None
        checksums = {"schema": digest(self.schema), **({"validators": code} if code else {})}
        self.origin = Origin(0, sources=None, own_folder=OwnFiles, checksums=checksums)
        self.fields = frozenset(schema_fields.field_paths(self._shape))
        if COMPARERS_KEY in self.schema:
            self.judgements = Judgements(self.schema[COMPARERS_KEY], dict(comparers))
        #: By file, and by whether they are the training rows that a review carries beside the tested ones.
        self._splits: dict[tuple[Path, bool], list[Example[Any, Any]]] = {}
        self._unlabelled: dict[Path, list[Example[Any, Any]]] = {}
        self._training: Sequence[Example[Any, Any]] = ()
        self._settled: dict[str, str] = {"schema": json.dumps(self.schema)}
        if read:
            self._keep(read)
        elif fields[0]:
            self.input_fields = tuple(map(field_name, fields[0].split(",")))

    def configured(self, chosen: Chosen) -> "SchemaBenchmark":
        if chosen["schema"] is None:
            raise CocogenError(
                "cocogen_schema needs a schema. Give --schema FILE.py:Name or a JSON Schema file, and --data FILE. "
                "Under lm_eval, they are cocogen_schema and cocogen_data in --metadata."
            )
        data = Path(chosen["data"]).expanduser() if chosen["data"] else None
        paths = OwnFiles(data, self.name).files(chosen["split"]) if data else []
        content = checksum_of_files(
            file for path in paths for file in (documents_in(path) if path.is_dir() else [path])
        )
        schema, kind = schema_of(chosen["schema"])
        schema, comparers = with_comparers(schema, chosen["schema"], kind, will_score=bool(data))
        return _made(
            json.dumps(schema),
            kind,
            data,
            content,
            (chosen["input_field"], chosen["answer_field"], chosen["split"]),
            comparers,
        )

    # Data

    def _keep(self, read: dict[Path, rows.Rows]) -> None:
        for path, its_rows in read.items():
            self._splits[path, False] = [example for example in its_rows.examples if example.gold is not None]
            self._splits |= {(path, True): its_rows.training} if its_rows.training else {}
            self._unlabelled[path] = [example for example in its_rows.examples if example.gold is None]
            self.input_fields = its_rows.columns.inputs
            self._settled["input_field"] = ",".join(its_rows.columns.inputs)
        self._training, self.layout = list(self._splits.values())[-1], next(iter(read.values())).layout
        every = [example for examples in self._splits.values() for example in examples]
        longest = max(len(json.dumps(example.gold, indent=2, ensure_ascii=False).encode()) for example in every)
        # A power of two, so that it seldom changes as the data grows.
        self.budget = max(256, 2 ** (longest // _CHARACTERS_A_TOKEN).bit_length())
        self.shots = 1 if median(map(_length, every)) > _LONG_EXAMPLE else self.shots
        if unlabelled := [(example.id, example.input) for example in next(iter(self._unlabelled.values()))]:
            self.origin = replace(self.origin, checksums={**self.origin.checksums, "unlabelled": digest(unlabelled)})

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Any, Any]:
        path = folder.split_file(split)
        examples = self._splits.get((path, split == "train")) or self._splits[path, False]
        longest = max(_USUAL_EXAMPLE, _TIMES_THE_MEDIAN * median(map(_length, examples)))
        too_long = frozenset(example.id for example in examples if _length(example) > longest)
        return Split(examples, Rules(tuple(self._settled.items())), too_long, self._unlabelled[path])

    def from_record(self, record: Record) -> tuple[Any, Any]:
        return record[INPUT], record[OUTPUT]

    def to_record(self, given: Any, structure: Any) -> Record:
        return {INPUT: given, OUTPUT: structure}

    def fingerprint(self, example: Example[Any, Any]) -> str:
        """Gives the input alone, since a shot with the same input would give the answer away."""
        return json.dumps(example.input, ensure_ascii=False, sort_keys=True).casefold()

    def read_input(self, record: Record) -> Any:
        if not record.keys() & set(self.input_fields) and len(self.input_fields) == 1:
            # An input that was an object, or one from a file whose fields nobody has named.
            record = {name: value for name, value in record.items() if name != "id" and value is not None}
            return rows.read_input(record, list(record) or self.input_fields)
        return rows.read_input(record, self.input_fields)

    def claims(self, given: Any) -> bool:
        return False

    def shape(self) -> tuple[Any, Any]:
        given = {name: f"the {name.replace('_', ' ')}" for name in self.input_fields}
        return given if len(given) > 1 else "the input", wording.placeholder(self._shape)

    # Prompts

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return wording.descriptions_of(self._shape)

    def with_descriptions(self, texts: Mapping[str, str]) -> "SchemaBenchmark":
        other, schema = copy(self), wording.with_descriptions(self.schema, texts)
        other.codec = DocumentCodec(schema, wording.described(Shape.of(schema)))
        return other

    # Scores

    def nothing(self, given: Any) -> Any:
        return {} if "object" in self._shape.types else []

    def measure(self, example: Example[Any, Any], predicted: Any, rules: Rules) -> Measurement:
        return self.measure_reading(example, Reading(predicted, True), rules)[1]

    def measure_reading(
        self, example: Example[Any, Any], reading: Reading[Any], rules: Rules
    ) -> tuple[Any, Measurement]:
        gold, answer, shape, is_repaired = example.gold, reading.structure, self._shape, "repaired" in reading.flags
        written = answer if reading.as_written is None and not is_repaired else reading.as_written
        fits = not schema_faults(answer, shape)
        if self._kind:
            pair = as_instances(self._kind, shape, gold, answer, written)
            fits = fits or (pair.answer is not answer and not schema_faults(pair.answer, shape))
        else:
            pair = InstancePair(gold, answer, written is not None and is_allowed(written, shape), fits)
        meant = without_blanks(pair.answer, pair.gold, DocumentPlace.top(shape))
        leaves, judged = self._judged(pair.gold, meant)
        measurement = replace(scores.measured(leaves, fits, pair.is_valid), judged=judged or None)
        if pair.gold is not gold:
            measurement.values = [list(leaf[:5]) for leaf in self.values(pair.gold, meant)]
        if fits and not pair.is_valid and not (is_repaired and pair.is_taken):
            measurement.flags.append("fails_validation")
        if meant != pair.answer:
            measurement.flags.append("word_for_nothing")
        # What is kept is later shown beside the gold as it is, so it must be written as that is.
        return pair.answer if pair.gold is gold else answer, measurement

    def main_statistic(self, example: Example[Any, Any], predicted: Any, rules: Rules) -> float:
        meant = without_blanks(predicted, example.gold, DocumentPlace.top(self._shape))
        return scores.f1(self._judged(example.gold, meant)[0])

    def measure_unreadable(self, example: Example[Any, Any], rules: Rules) -> Measurement:
        measurement = scores.measured(self._leaves(example.gold, None), True, True)
        return replace(measurement, statistics=dict.fromkeys(measurement.statistics, 0.0))

    def faults(self, given: Any, structure: Any, rules: Rules) -> list[str]:
        return ["breaks_schema"] if schema_faults(structure, self._shape) else []

    def mistakes(self, example: Example[Any, Any], predicted: Any) -> dict[str, int]:
        outcomes = Counter(leaf.outcome for leaf in self._leaves(example.gold, predicted))
        return {f"{outcome}_value": count for outcome, count in sorted(outcomes.items()) if outcome != "right"}

    def floors(self, given: Any) -> dict[str, Any]:
        floors = {"the empty document": self.nothing(given)}
        if not self._training:
            return floors
        looked_up = self._lookup.answer(self.input_text(given), self._gold_by_input.get(frozen(given)))
        return floors | {
            "the commonest value of each field": self._commonest,
            "known values that stand in the input": looked_up or self.nothing(given),
        }

    def with_training(self, examples: Sequence[Example[Any, Any]]) -> "SchemaBenchmark":
        if examples is self._training:
            return self
        other = SchemaBenchmark(self.schema, kind=self._kind)
        other._training, other.input_fields, other.judgements = examples, self.input_fields, self.judgements
        return other

    @cached_property
    def _gold_by_input(self) -> dict[str, Any]:
        return {frozen(example.input): example.gold for example in self._training}

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self._gold_by_input.values())

    @cached_property
    def _commonest(self) -> Any:
        return scores.commonest(
            [example.gold for example in self._training], DocumentPlace.top(self._shape)
        ) or self.nothing(None)

    def merge(self, given: Any, votes: Sequence[Any], share: float) -> Any:
        """Gives the vote that the others agree with most. No comparer is asked, since that would take every pair."""
        top = DocumentPlace.top(self._shape)

        def agreement(vote: Any) -> tuple[Fraction, str]:
            each = (scores.f1(compared(other, without_blanks(vote, other, top), top)) for other in votes)
            return sum(map(Fraction, each), Fraction()), repr(vote)

        return max(votes, key=agreement)

    # Drawings

    def input_text(self, given: Any) -> str:
        return " ".join(map(str, given.values())) if isinstance(given, Mapping) else str(given)

    def input_lines(self, given: Any) -> list[str]:
        texts = [f"{name}: {text}" for name, text in given.items()] if isinstance(given, Mapping) else [given]
        return [line for text in texts for line in text.splitlines() if line.strip()]

    def figure(self, given: Any, structure: Any) -> Figure:
        return scores.listing(self._leaves(structure, None))

    def view(self, example: Example[Any, Any], predicted: Any) -> tuple[Figure, Figure]:
        return self.figure(example.input, example.gold), scores.difference(self._leaves(example.gold, predicted))


def _read_files(
    folder: OwnFiles, shape: Shape, input_field: str | None, answer_field: str | None, split: str | None
) -> dict[Path, rows.Rows]:
    problems, read = Problems(), {}
    for path in folder.files(split):
        with problems.at():
            read[path] = rows.read_examples(path, shape, input_field, answer_field)
    problems.raise_any()
    return read


def _length(example: Example[Any, Any]) -> int:
    return len(str(example.input)) + len(str(example.gold))


@lru_cache(maxsize=8)
def _made(
    schema: str, kind: Any, data: Path | None, content: str | None, fields: Fields, comparers: Comparers
) -> SchemaBenchmark:
    """Makes the benchmark once for all formats of a run, so that its files are read and checked once."""
    return SchemaBenchmark(json.loads(schema), data, fields, kind, comparers)


BENCHMARKS = (SchemaBenchmark(),)
