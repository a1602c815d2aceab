"""What a result was computed from, as a JSON object that travels with it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.options import PREFIX, Options
from cocogen_tasks.setup import Setup

FORMAT_VERSION = 1


def check_format_version(content: Mapping[str, Any], what: object, newest: int = FORMAT_VERSION) -> None:
    if str(version := content.get("format_version")) not in map(str, range(1, newest + 1)):
        raise CocogenError(
            f"{what} has format version {version!r}, and this release reads up to {newest}. "
            "If a later release wrote it, upgrade."
        )


@dataclass(frozen=True)
class Signature:
    """The fields from `shots` on are None for bare completions, of which nobody knows how they were generated."""

    task: str
    task_version: int
    benchmark: str
    format: str
    split: str
    data_checksum: str
    published_data: bool
    unpublished_files: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    shots: int | None = None
    #: How many queries got each number of shots, which a short context lowers.
    shots_used: dict[str, int] | None = None
    seed: int | None = None
    examples_checksum: str | None = None
    generation: dict[str, Any] | None = None
    chat_template: bool | None = None
    fewshot_as_multiturn: bool | None = None
    system_instruction: str | None = None

    @classmethod
    def of(cls, setup: Setup) -> "Signature":
        checksum = setup.data_checksum
        return cls(
            task=setup.spec.name,
            task_version=setup.spec.version,
            benchmark=setup.benchmark.name,
            format=setup.format.name,
            split=setup.split_name,
            data_checksum=checksum,
            published_data=not setup.unpublished_files,
            unpublished_files=setup.unpublished_files,
            options=_options(setup),
        )

    @classmethod
    def from_json(cls, content: Any, where: object) -> "Signature":
        if not isinstance(content, dict):
            raise CocogenError(f"{where} has no signature, so no cocogen task wrote it.")
        check_format_version(content, f"The signature in {where}")
        try:
            return cls(**{item.name: content[item.name] for item in fields(cls) if item.name in content})
        except TypeError:
            raise CocogenError(f"The signature in {where} is incomplete.") from None

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @property
    def stance(self) -> str | None:
        return self.options.get("stance")

    def metadata(self) -> dict[str, Any]:
        """The options, as they would be given to run the task again."""
        return {PREFIX + name: value for name, value in {"split": self.split, **self.options}.items()}


def _options(setup: Setup) -> dict[str, Any]:
    """Those that apply to the task."""
    options: Options = setup.options
    applied: dict[str, Any] = {
        "examples": options.examples,
        "stance": setup.split.rules.stance,
        "learned": list(options.learned),
        **{f"{name}_model": options.model_of(name) for name in options.learned},
        "context": options.context,
        "data": options.data,
    }
    if options.examples == "retrieved":
        applied |= {name: getattr(options, name) for name in ("retriever", "near_duplicates", "same_input")}
    if options.votes > 1:
        applied |= {"votes": options.votes, "vote_share": setup.vote_share}
    return {name: value for name, value in applied.items() if value is not None}
