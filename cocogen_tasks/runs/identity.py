"""The one answer to "is this the same run?". Resuming, pooling, pairing and labels all derive from it."""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import every_option
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.signature import Signature

Facts = dict[str, Any]
#: Runs that differ in this alone are pooled.
SEED = ("draw",)
#: What differs when one command is given again after its weights, files or task changed.
UPDATES = (*SEED, "weights", "contents", "revision")
#: What differs among the runs of one experiment.
MODEL_AND_FORMAT = (*SEED, "model", "weights", "wording", "revision")


def checksum_of_ids(ids: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def differences(a: Facts, b: Facts) -> list[str]:
    return [f"{name}: {a.get(name)} against {b.get(name)}" for name in a | b if a.get(name) != b.get(name)]


@dataclass(frozen=True)
class Identity:
    """Its parts are facts by the names that users read. `key` is the one digest of them."""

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
        own = {"file": self.signature.own_prompt["checksum"][:6]} if self.signature.own_prompt else {}
        return {"task": self.signature.task, "until": (self.signature.requested or {}).get("until"), **own}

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
    def _parts(self) -> dict[str, str]:
        model = self.model
        parts = {"model": (model.name, model.arguments, model.backend), "weights": model.weights}
        others = ("test_set", "settings", "contents", "wording", "revision", "draw")
        return {name: frozen(part) for name, part in (parts | {name: getattr(self, name) for name in others}).items()}

    def key(self, apart_from: Collection[str] = ()) -> str:
        """Equal for runs that are the same, apart from these parts."""
        return digest([part for name, part in self._parts.items() if name not in apart_from])
