"""What a result was computed from, as a JSON object that travels with it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import built_in_options, every_option
from cocogen_tasks.core.errors import CocogenError, validated
from cocogen_tasks.core.options import PREFIX, Options
from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.backend import adjusted_settings
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.upgrading import VERSIONS, upgraded

#: Of finding the answer in a completion, which all tasks share. Users' tasks are scored again when it rises.
READING_VERSION = 6
#: Facts by the names that users read.
Facts = dict[str, Any]
#: Among `model_checksums`, those that belong to a user's labels, and not to how a model is asked or judged.
OF_LABELS = ("schema", "validators", "unlabelled")
#: The options that a signature leaves out at these values.
_WHEN_ABSENT = {"prompts": 1, "votes": 1}


@dataclass(frozen=True)
class Signature:
    """What a result was computed from. For bare completions, the fields from `shots` on are None."""

    task: str
    task_version: int | float | str
    benchmark: str
    format: str
    split: str
    data_checksum: str
    published_data: bool
    unpublished_files: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    reading_version: int = 1
    #: Whether the examples are the bundled sample.
    sample: bool = False
    caveats: list[str] = field(default_factory=list)
    #: What of the input the format does not show. Version 1 did not record it.
    omits: list[str] | None = None
    #: By option, of a retriever or a learned metric's model in a local folder.
    model_checksums: dict[str, str] = field(default_factory=dict)
    #: Of the user's own code that read and scored it.
    code_checksum: str | None = None
    #: If the prompt was the user's own: the `notation` in which it was read, and its file's `checksum`.
    own_prompt: dict[str, str] | None = None
    shots: int | None = None
    #: How many queries got each number of shots, which a short context lowers.
    shots_used: dict[str, int] | None = None
    seed: int | None = None
    examples_checksum: str | None = None
    #: Of all the text that prompts are made of.
    text_checksum: str | None = None
    #: The generation settings that were asked for, and those that the back end really used.
    requested: dict[str, Any] | None = None
    generation: dict[str, Any] | None = None
    #: The settings that the server refused, each with the name that it was sent under instead, if any.
    refused_settings: dict[str, str | None] | None = None
    #: What `generation` would have been without that.
    before_refusals: dict[str, Any] | None = None
    #: Whether the stop strings are the user's, and not the format's.
    own_stops: bool | None = None
    #: The multiple of the benchmark's budget that was asked for. It is 2 for XML, which needs more tokens.
    room: int = 1
    chat_template: bool | None = None
    fewshot_as_multiturn: bool | None = None
    #: Why the shots were in one message though turns were asked for: the model's `thinking`, or its template's `calls`.
    one_message_for: str | None = None
    system_instruction: str | None = None
    think_end_token: str | None = None
    #: Of the model's files, if they are in a local folder.
    weights: str | None = None

    @classmethod
    def of(cls, setup: Task) -> "Signature":
        checksum, prompt = setup.data_checksum, setup.prompt
        return cls(
            task=setup.name,
            task_version=setup.version,
            benchmark=setup.benchmark.name,
            format=setup.format_name,
            split=setup.split_name,
            data_checksum=checksum,
            published_data=not setup.unpublished_files,
            unpublished_files=setup.unpublished_files,
            options=_options(setup, setup.options),
            reading_version=READING_VERSION,
            sample=setup.sample,
            caveats=setup.caveats,
            omits=[] if setup.prompt else list(setup.format.omits(setup.split.examples[0].input)),
            model_checksums=setup.model_checksums,
            code_checksum=setup.code_checksum,
            own_prompt={"notation": prompt.format, "checksum": prompt.checksum} if prompt else None,
        )

    @classmethod
    def asked(cls, prompter: Prompter, weights: str | None = None) -> "Signature":
        """Makes the signature of a job from all that is known before its model is loaded."""
        setup, layout = prompter.setup, prompter.layout
        return replace(
            cls.of(setup),
            options=_options(setup, prompter.options),
            shots=prompter.shots,
            seed=prompter.seed,
            examples_checksum=setup.pool_checksum if prompter.shots else None,
            text_checksum=prompter.wording,
            requested=_without_secrets(prompter.requested),
            own_stops="until" in prompter.chosen,
            room=prompter.budget_factor,
            chat_template=layout.chat,
            fewshot_as_multiturn=layout.turns,
            system_instruction=layout.system,
            weights=weights,
        )

    def planned(self, fitted: Prompter, queries: Iterable[Shot]) -> "Signature":
        """Adds what these queries are really sent."""
        counts = Counter(fitted.shots_of[query.id] for query in queries)
        return replace(
            self,
            shots_used={str(number): count for number, count in sorted(counts.items())},
            generation=_without_secrets(fitted.used),
            think_end_token=fitted.backend.think_end_token,
            one_message_for=fitted.one_message_for,
        )

    def answered(self, replies: Iterable[Reply]) -> "Signature":
        refused = {name: other for reply in replies for name, other in (reply.adjusted or {}).items()}
        if not refused or self.generation is None:
            return self
        used = adjusted_settings(self.generation, refused)
        return replace(
            self, generation=used, refused_settings=dict(sorted(refused.items())), before_refusals=self.generation
        )

    def scored_again(self, setup: Task) -> "Signature":
        """Gives the signature of the same answers under today's task, and perhaps other options of scoring."""
        now = Signature.of(setup)
        settled = {name: self.options[name] for name in ("prompts", "instructions") if name in self.options}
        return replace(
            self,
            task_version=now.task_version,
            reading_version=now.reading_version,
            omits=now.omits,
            code_checksum=now.code_checksum,
            model_checksums=now.model_checksums,
            options=now.options | settled,
        )

    @classmethod
    def from_json(cls, content: Any, where: object) -> "Signature":
        if not isinstance(content, dict):
            raise CocogenError(f"{where} has no signature, so no cocogen task wrote it.")
        content = upgraded("signature", content, f"The signature in {where}")
        return validated(cls, content, lambda name: f"In the signature in {where}, {name}")

    def to_json(self) -> dict[str, Any]:
        return {"format_version": VERSIONS["signature"], **asdict(self)}

    @property
    def protocol(self) -> dict[str, Any]:
        """The options that make it another test."""
        return {
            option.name: self.options[option.name]
            for option in built_in_options()
            if option.is_protocol and option.name in self.options
        }

    @property
    def is_own_data(self) -> bool:
        return self.sample or bool(self.options.get("data"))

    # Its facts, in the groups by which runs are pooled, paired and told apart

    @cached_property
    def test_set(self) -> Facts:
        """The facts that say which examples there are, whichever of them were asked."""
        return {
            "benchmark": self.benchmark,
            "split": self.split,
            **{f"{name} protocol": value for name, value in self.protocol.items()},
            "data checksum": self.data_checksum,
        }

    @cached_property
    def settings(self) -> Facts:
        """What the user chose, which the formats of one experiment share."""
        requested = dict(self.requested or {})
        if self.room > 1:
            requested["max_gen_toks"] //= self.room
        of_examples = [name for name, option in every_option().items() if option.effect == "examples"]
        return {
            "shots": self.shots,
            **{name: value for name, value in self.options.items() if name not in of_examples},
            **{name: value for name, value in requested.items() if name != "until" or self.own_stops},
            "chat template": self.chat_template,
            "examples as turns": self.fewshot_as_multiturn,
            "system instruction": self.system_instruction,
        }

    @cached_property
    def contents(self) -> Facts:
        """What was in the files and folders that the settings name. A user's own rows and labels are left out."""
        training = None if self.options.get("data") else self.examples_checksum
        folders = {f"{name} checksum": value for name, value in self.model_checksums.items() if name not in OF_LABELS}
        return {"training examples": training and training[:12], **folders}

    @cached_property
    def wording(self) -> Facts:
        """The facts that set it apart from the other formats."""
        prompt = {"prompt checksum": self.own_prompt["checksum"][:6]} if self.own_prompt else {}
        return {"task": self.task, "until": (self.requested or {}).get("until"), **prompt}

    @cached_property
    def revision(self) -> Facts:
        """The state of the task when it was run."""
        return {
            "task version": self.task_version,
            "reading version": self.reading_version,
            "prompt text": self.text_checksum,
            **({"own code": self.code_checksum} if self.code_checksum else {}),
        }

    @property
    def prompt_seed(self) -> int | None:
        """The seed, if it changed the prompts. It does not for released or retrieved examples, or for no shots."""
        has_shots = self.shots and list(self.shots_used or ()) != ["0"]
        return self.seed if has_shots and self.options.get("examples", "random") == "random" else None

    @property
    def draw(self) -> int | None:
        """The seed, if it changed anything."""
        return self.seed if (self.generation or self.requested or {}).get("do_sample") else self.prompt_seed

    def metadata(self) -> dict[str, Any]:
        """The options, as they would be given to run the task again."""
        known, options = every_option(), {"split": self.split, **self.options}
        return {
            PREFIX + name: value for name, value in options.items() if name not in known or known[name].is_inert(value)
        }


def differences(a: Facts, b: Facts) -> list[str]:
    values = {name: [side.get(name, _WHEN_ABSENT.get(name)) for side in (a, b)] for name in a | b}
    return [f"{name}: {ours} against {theirs}" for name, (ours, theirs) in values.items() if ours != theirs]


def _options(setup: Task, options: Options) -> dict[str, Any]:
    applied = options.applied(setup.benchmark.options) | dict(setup.split.rules.settled)
    return {name: value for name, value in applied.items() if value is not None}


def _without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Drops the settings that hold credentials, which a client would pass on to its server."""
    return {name: value for name, value in settings.items() if not is_secret(name)}
