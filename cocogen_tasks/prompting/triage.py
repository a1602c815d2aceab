"""A triage that was measured, for use in a program: prompts, and the rule that says which values to accept."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.stored import structure_from_json, structure_to_json
from cocogen_tasks.core.errors import CocogenError, refuse_unknown, validated
from cocogen_tasks.files.records import read_json
from cocogen_tasks.prompting.confidence import ConfidenceRule, claims_of, fold_of
from cocogen_tasks.prompting.exported import Measured, Prompt
from cocogen_tasks.prompting.shots import draw_by_input
from cocogen_tasks.upgrading import VERSIONS, upgraded

KIND = "cocogen triage"


@dataclass(frozen=True)
class Asked:
    """How one contestant is asked."""

    #: An input gets one of these by its checksum, as a row of a user's did. Those of a log or a function only read.
    prompts: list[Measured]
    has_requests: bool = True
    votes: int = 1
    vote_share: float = 1.0


@dataclass(frozen=True)
class MeasuredTriage:
    """The content of an exported triage's file."""

    contestant: str
    #: By name, the contestant and its checkers.
    asked: dict[str, Asked]
    rule: ConfidenceRule
    precision: float
    #: For the reader: what was promised, and on how many rows.
    summary: list[str] = field(default_factory=list)

    def to_text(self) -> str:
        versions = {"format_version": VERSIONS["triage"], "prompt_version": VERSIONS["prompt"]}
        return json.dumps({"kind": KIND, **versions, **asdict(self)}, indent=1, ensure_ascii=False) + "\n"


@dataclass(frozen=True)
class Value:
    """One value of an answer. If it may be missing, its `value` is None, and `suggested` is what the checkers have."""

    field: str
    value: Any
    confidence: float
    accepted: bool
    #: The share of the checkers that say the same.
    agreement: float
    suggested: Any = None


class Triage:
    """Asks a contestant and its checkers, and says which values of its answer to accept.

    triage = Triage.load("triage.json")
    replies = {name: client.chat.completions.create(**request) for name, request in triage.requests(email).items()}
    doubtful = [value for value in triage.values(email, replies) if not value.accepted]
    """

    def __init__(self, measured: MeasuredTriage) -> None:
        self._measured = measured
        self._prompts = {name: list(map(Prompt, asked.prompts)) for name, asked in measured.asked.items()}
        self._first = self._prompts[measured.contestant][0]

    @classmethod
    def load(cls, path: str | Path) -> "Triage":
        """Reads a file that `cocogen export --to triage` wrote."""
        content = read_json(Path(path))
        if not isinstance(content, dict) or content.get("kind") != KIND:
            raise CocogenError(f"{path} is not a triage. Write one with: cocogen export RUNS --to triage -o FILE")
        content = upgraded("triage", content, path)
        for asked in content.get("asked", {}).values():
            version = {"format_version": content.get("prompt_version")}
            asked["prompts"] = [upgraded("prompt", prompt | version, path) for prompt in asked["prompts"]]
        return cls(validated(MeasuredTriage, content, lambda name: f"In {path}, {name}"))

    @property
    def names(self) -> list[str]:
        """The names of the replies that `values` needs. The contestant's own comes first."""
        return [key for name in self._measured.asked for key in self._keys(name)]

    def _keys(self, name: str) -> list[str]:
        return [name, *(f"{name}:vote-{number}" for number in range(2, self._measured.asked[name].votes + 1))]

    def requests(self, input: Any) -> dict[str, dict[str, Any]]:
        """Gives the OpenAI-style requests for an input by name, each with its `model`. A log or a function has none."""
        given, found = self._first.read_input(input), {}
        for name, prompts in self._prompts.items():
            prompt = prompts[draw_by_input(given, len(prompts))]
            for key in self._keys(name) if self._measured.asked[name].has_requests else ():
                found[key] = {"model": prompt.model, **prompt.request(input)}
        return found

    def values(self, input: Any, replies: Mapping[str, Any]) -> list[Value]:
        """Gives each value of the contestant's answer. A reply is what `Prompt.parse` takes, or None for a failure."""
        refuse_unknown("reply", replies, self.names)
        if lacking := [name for name in self.names if name not in replies]:
            raise CocogenError(f"The reply of {lacking[0]} is missing. If its request has failed, give None.")
        benchmark, given, rule = self._first.benchmark, self._first.read_input(input), self._measured.rule
        votes = {
            name: [None if replies[key] is None else prompts[0].parse(replies[key], input) for key in self._keys(name)]
            for name, prompts in self._prompts.items()
        }
        answer = self._merged(given, [vote for vote in votes[self._measured.contestant] if vote is not None])
        claims = claims_of(benchmark, given, answer, {name: votes[name] for name in rule.checkers})
        confidences = rule.confidences(claims, fold_of(benchmark, given))
        return [
            Value(
                claim.path,
                claim.value,
                confidence,
                rule.accepts(claim, confidence),
                claim.agreement(rule.checkers),
                claim.suggested,
            )
            for claim, confidence in zip(claims, confidences, strict=True)
        ]

    def _merged(self, given: Any, votes: list[Any]) -> Any:
        if len(votes) < 2:
            return votes[0] if votes else None
        benchmark, share = self._first.benchmark, self._measured.asked[self._measured.contestant].vote_share
        structures = [structure_from_json(benchmark, vote) for vote in votes]
        return structure_to_json(benchmark, benchmark.merge(given, structures, share))
