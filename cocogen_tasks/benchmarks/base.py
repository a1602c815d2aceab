"""A benchmark: its data, its scoring and its drawing, and what a prompt needs of it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.data import Chosen, Data, Rules, Split, Submission
from cocogen_tasks.benchmarks.declaration import Published
from cocogen_tasks.benchmarks.drawing import Drawing
from cocogen_tasks.benchmarks.scoring import Scorer, Scoring
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import Option
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats import Codec, Format
from cocogen_tasks.formats.codec import TypeCodec

__all__ = ["Benchmark", "Chosen", "Published", "Rules", "Scorer", "Split", "Submission"]


class Benchmark(Data[Input, Structure], Scoring[Input, Structure], Drawing[Input, Structure]):
    """Its attributes may be set on the class or on an instance. For a labelled graph, derive from `GraphBenchmark`."""

    #: Of its tasks. It rises when their prompts or scores change.
    version: int = 1
    #: Its own options, beside those that every task has.
    options: tuple[Option, ...] = ()
    #: Formats that are written by hand. One that has a notation's name takes that notation's place.
    formats: tuple[type[Format[Any, Any]], ...] = ()
    #: The draws of shots among which `cocogen run` deals the examples out, unless it is given seeds or prompts.
    prompts: int = 1
    #: Whether an answer is read against its input, as edges are against their steps.
    needs_input: bool = True
    #: The task, in words that suit every format.
    statement: str = ""
    #: Tokens for an answer: well above the longest gold answer as JSON. A wordier format has a multiple of it.
    budget: int = 512

    @cached_property
    def codec(self) -> Codec[Input, Structure]:
        """By default it follows from `input_type` and `structure_type`."""
        return TypeCodec(self.input_type, self.structure_type)

    def configured(self, chosen: Mapping[str, Any]) -> "Benchmark[Input, Structure]":
        """The benchmark that these values of its options, `data` and `split` make. Most never change."""
        return self

    def restored(self, options: Chosen) -> "Benchmark[Input, Structure]":
        """As a stored run had it, with no data and none of the code that it may name."""
        own = {
            one.name: options[one.name] if one.is_inert(options.get(one.name)) and one.name in options else one.default
            for one in self.options
        }
        return self.configured(own | {"data": None, "split": None})

    def checksums(self) -> dict[str, str]:
        """Of what else its scores rest on, by name. A run under another is not the same run."""
        return {}

    def instructions(self, rules: Rules) -> str:
        return self.statement

    def shape(self) -> tuple[Input, Structure]:
        """An example made of placeholders, which a format writes to show its shape."""
        raise CocogenError(f"{self.name} has no `shape`, so it needs shots or cocogen_instructions=brief.")
