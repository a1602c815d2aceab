"""The format version of each kind of file that we read back, and the one function that brings old ones up to date.

To change a format, raise its version here, add a step from the old one, and add files of the new one to `tests/stored`.
"""

from collections.abc import Callable, Collection
from typing import Literal

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.files.records import Record, read_id
from cocogen_tasks.formats.reading.thinking import opened_by

FileKind = Literal[
    "answers", "judgements", "models", "labels", "run", "signature", "sample", "baseline", "training", "prompt",
    "ratings", "experiment", "improvement", "triage", "job", "unlabelled",
]  # fmt: skip
#: A results file and the samples of its log have the version of their signature.
_OF_A_RUN = 2
VERSIONS: dict[FileKind, int] = {
    "answers": 1,
    "judgements": 1,
    "models": 1,
    "labels": 1,
    "run": 1,
    "signature": _OF_A_RUN,
    "sample": _OF_A_RUN,
    "baseline": 4,
    "training": 1,
    "prompt": 4,
    "ratings": 1,
    "experiment": 1,
    "improvement": 1,
    "triage": 1,
    # Only earlier releases wrote these.
    "job": 3,
    "unlabelled": 1,
}


def upgraded(kind: FileKind, content: Record, what: object, model_arguments: Collection[str] = ()) -> Record:
    """Brings stored content up to this release's format, as far as the content alone allows.

    The result still names its old version. `what` names the content in an error, and a sample needs the names of its
    model's arguments.
    """
    version = (content["doc"]["signature"] if kind == "sample" else content).get("format_version")
    if version is None or read_id(version) not in map(str, range(1, VERSIONS[kind] + 1)):
        raise CocogenError(
            f"{what} has format version {version!r}, and this release reads up to {VERSIONS[kind]}. "
            "If a later release wrote it, upgrade."
        )
    for older in range(int(read_id(version)), VERSIONS[kind]):
        content = _STEPS[kind, older](content, model_arguments)
    return content


def _signature_from_1(signature: Record, _: Collection[str]) -> Record:
    """Upgrades a signature whose `generation` held the settings that were asked for."""
    is_sample = str(signature.get("task")).startswith("cocogen_sample")
    return signature | {"requested": signature.get("generation"), "sample": is_sample}


def _sample_from_1(line: Record, model_arguments: Collection[str]) -> Record:
    """Upgrades a sample that had counts in place of a corpus metric, and no record of whether it opened thinking."""
    counts = {name: line[name] for name in line.get("metrics", ()) if isinstance(line.get(name), list)}
    prompt = line.get("arguments", {}).get("gen_args_0", {}).get("arg_0")
    # With a `think_end_token`, the back end has stripped the thinking off.
    reply = Reply(None if "think_end_token" in model_arguments else opened_by(prompt)).to_json()
    return line | {"doc": {"statistics": counts, "replies": [reply] * len(line["filtered_resps"])} | line["doc"]}


def _as_it_is(content: Record, _: Collection[str]) -> Record:
    """Changes nothing, since the next version only added fields that may be absent."""
    return content


_STEPS: dict[tuple[FileKind, int], Callable[[Record, Collection[str]], Record]] = {
    ("signature", 1): _signature_from_1,
    ("sample", 1): _sample_from_1,
    ("baseline", 1): _as_it_is,
    ("baseline", 2): _as_it_is,
    ("baseline", 3): _as_it_is,
    ("job", 1): _as_it_is,
    ("job", 2): _as_it_is,
    ("prompt", 1): lambda prompt, _: prompt | {"is_first_wording": True, "refused": {"parallel_tool_calls": None}},
    ("prompt", 2): lambda prompt, _: prompt | {"forces_by_name": True},
    ("prompt", 3): _as_it_is,
}
