"""The one answer to "is this the same run?". Resuming, pooling, pairing and labels all derive from it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import every_option
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.results.models import Model
from cocogen_tasks.results.signature import Signature

Facts = dict[str, Any]


def checksum_of_ids(ids: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def differences(a: Facts, b: Facts) -> list[str]:
    return [f"{name}: {a.get(name)} against {b.get(name)}" for name in a | b if a.get(name) != b.get(name)]


@dataclass(frozen=True)
class Identity:
    """Its parts are facts by the names that users read. Its keys are digests of some of those parts."""

    model: Model
    signature: Signature
    size: int
    test_ids: str

    @cached_property
    def test_set(self) -> Facts:
        """Two runs are comparable when this is equal."""
        signature = self.signature
        return {
            "benchmark": signature.benchmark,
            "split": signature.split,
            **{f"{name} protocol": value for name, value in signature.protocol.items()},
            "data checksum": signature.data_checksum,
            "test ids": f"{self.size} examples, {self.test_ids[:12]}",
        }

    @cached_property
    def settings(self) -> Facts:
        """What the user chose, which the formats of one experiment share."""
        signature = self.signature
        requested = dict(signature.requested or {})
        if signature.room > 1:
            requested["max_gen_toks"] //= signature.room
        of_examples = [name for name, option in every_option().items() if option.effect == "examples"]
        return {
            "shots": signature.shots,
            **{name: value for name, value in signature.options.items() if name not in of_examples},
            **{name: value for name, value in requested.items() if name != "until" or signature.own_stops},
            "chat template": signature.chat_template,
            "examples as turns": signature.fewshot_as_multiturn,
            "system instruction": signature.system_instruction,
        }

    @cached_property
    def contents(self) -> Facts:
        """What was in the files and folders that the settings name."""
        checksum = self.signature.examples_checksum
        folders = {f"{name} checksum": value for name, value in self.signature.model_checksums.items()}
        return {"training examples": checksum and checksum[:12], **folders}

    @cached_property
    def wording(self) -> Facts:
        """What sets it apart from the other formats."""
        return {"task": self.signature.task, "until": (self.signature.requested or {}).get("until")}

    @cached_property
    def revision(self) -> Facts:
        """The state of the task when it was run."""
        signature = self.signature
        return {
            "task version": signature.task_version,
            "reading version": signature.reading_version,
            "prompt text": signature.text_checksum,
            **({"own code": signature.code_checksum} if signature.code_checksum else {}),
        }

    @cached_property
    def prompt_seed(self) -> int | None:
        """The seed, if it changed the prompts. It does not for released or retrieved examples, or for no shots."""
        signature = self.signature
        has_shots = signature.shots and list(signature.shots_used or ()) != ["0"]
        return signature.seed if has_shots and signature.options.get("examples", "random") == "random" else None

    @cached_property
    def draw(self) -> int | None:
        """The seed, if it changed anything."""
        is_sampled = (self.signature.generation or self.signature.requested or {}).get("do_sample")
        return self.signature.seed if is_sampled else self.prompt_seed

    @cached_property
    def variant(self) -> str:
        """Equal for the formats of one experiment."""
        return digest(self.test_set, self.settings, self.contents)

    @cached_property
    def series(self) -> str:
        """Equal for runs that differ in their draw alone, which are pooled."""
        return digest(asdict(self.model), self.variant, self.wording, self.revision)

    @cached_property
    def key(self) -> str:
        """Equal for the same run, which is not made twice."""
        return digest(self.series, self.draw)

    @cached_property
    def lineage(self) -> str:
        """Equal for one command, given before and after its weights, files or task changed."""
        model = self.model
        return digest(model.name, model.arguments, model.backend, self.test_set, self.settings, self.wording)

    @cached_property
    def prompts(self) -> str:
        """Equal where each example was sent the same shots in the same task, whatever the model."""
        options = {name: self.settings.get(name) for name in ("shots", "examples", "prompts", "retriever")}
        return digest(self.signature.task, options, self.contents["training examples"], self.prompt_seed)
