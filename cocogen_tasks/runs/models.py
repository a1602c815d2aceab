"""Which model a run is of: its name, the arguments that can change an answer, and its weights."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import is_secret, redacted
from cocogen_tasks.files.checksums import checksum_of_files, model_files
from cocogen_tasks.files.records import read_json

NAME_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")  # the harness's order
CHANGE_NO_ANSWER = (
    *("device", "batch_size", "max_batch_size", "parallelize", "trust_remote_code", "cache_dir", "seed"),
    *("num_concurrent", "max_retries", "timeout", "verify_certificate"),
    *("gpu_memory_utilization", "tensor_parallel_size", "data_parallel_size", "enable_prefix_caching"),
)
_HOLD_FILES = (*NAME_KEYS, "tokenizer", "lora_local_path", "gguf_file", "steer_path")
_OTHER_NAMES = {"hf-auto": "hf", "huggingface": "hf"}
#: The back ends that stand for a user's function, and for answers from a log.
FUNCTION, LOG = "python", "log"
TRAINING_RECORD = "cocogen_training.json"


@dataclass(frozen=True)
class Model:
    """What identifies a model. It holds no credential, and a part that is None was not recorded."""

    name: str
    arguments: dict[str, str] = field(default_factory=dict)
    backend: str | None = None
    weights: str | None = None
    #: Tells apart models that are equal in all of the above, such as two servers on one host. Empty for the first.
    instance: str = ""

    @classmethod
    def of(cls, backend: str | None, arguments: Mapping[str, Any], weights: str | None = None) -> "Model":
        key = next((key for key in NAME_KEYS if key in arguments), None)
        rest = {
            name: str(redacted(value))
            for name, value in sorted(arguments.items())
            if name != key and name not in CHANGE_NO_ANSWER and not is_secret(name)
        }
        if key is None:
            return cls(str(backend), rest, backend, weights)
        return cls(str(redacted(arguments[key])), without_port(rest), _OTHER_NAMES.get(backend or "", backend), weights)

    @property
    def marks(self) -> dict[str, str | None]:
        """The facts beside its name that tell it from another model."""
        return {**self.arguments, "backend": self.backend, "weights": self.weights, "instance": self.instance or None}


def without_port(arguments: dict[str, str]) -> dict[str, str]:
    """Drops the port from a server's address. A restarted server often has another, and is still the same."""
    if "base_url" not in arguments:
        return arguments
    url = re.sub(r"^(\w+://[^/]*?):\d+(?=/|$)", r"\1", arguments["base_url"])
    return arguments | {"base_url": re.sub(r"://(?:localhost|0\.0\.0\.0|\[::1\])(?=/|$)", "://127.0.0.1", url)}


def port_of(arguments: Mapping[str, Any]) -> str:
    """Gives the port of a model's server, or nothing."""
    found = re.match(r"\w+://[^/]*?:(\d+)(?=/|$)", str(arguments.get("base_url")))
    return found[1] if found else ""


def weight_files(arguments: Mapping[str, Any]) -> list[Path]:
    """Lists the local files that the model is loaded from, an adapter's base model included."""
    folders = [Path(value) for key in _HOLD_FILES if isinstance(value := arguments.get(key), str) and value]
    if subfolder := arguments.get("subfolder"):
        folders += [folder / str(subfolder) for folder in folders]
    files = [file for folder in folders for file in model_files(folder)]
    for file in [file for file in files if file.name == "adapter_config.json"]:
        with suppress(CocogenError, LookupError, TypeError):
            files += model_files(Path(read_json(file)["base_model_name_or_path"]))
    return list(dict.fromkeys(files))


def checksum_of_weights(arguments: Mapping[str, Any]) -> str | None:
    return checksum_of_files(weight_files(arguments))


def is_fine_tuned(arguments: Mapping[str, Any]) -> bool:
    """Says whether `cocogen train` made a model."""
    return any(file.name == TRAINING_RECORD for file in weight_files(arguments))


def labels(models: Sequence[Model]) -> list[str]:
    """Names each model. Where several have one name, as two revisions do, each gets the marks that differ."""
    distinct = list({repr(model): model for model in models}.values())
    named = {}
    for model in distinct:
        namesakes = [other for other in distinct if other.name == model.name]
        marks = [
            f"{key}={value}"
            for key, value in model.marks.items()
            if value is not None and any(other.marks.get(key) != value for other in namesakes)
        ]
        named[repr(model)] = f"{model.name} ({', '.join(marks)})" if marks else model.name
    return [named[repr(model)] for model in models]
