"""Whether a job of format version 1, which recorded no checksum of its weights, is of the model that is here now."""

from pathlib import Path
from typing import Any

from cocogen_tasks.core.redaction import is_secret, redacted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_json
from cocogen_tasks.results.models import CHANGE_NO_ANSWER, NAME_KEYS, Model, weight_files
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.logs import model_arguments


def is_of_model(results: Path, spec: ModelSpec) -> bool:
    content = read_json(results)
    backend, arguments = content["config"]["model"], model_arguments(content)
    if Model.of(backend, arguments) != Model.of(spec.backend, spec.arguments):
        return False
    # Its cache's folder was named by the sizes and times of the files at the top of the model's folder.
    if f".work-{_digest(backend, arguments)}" not in str(content["config"].get("use_cache")):
        return False
    return all(file.stat().st_mtime <= content["date"] for file in weight_files(arguments))


def _digest(backend: str, arguments: dict[str, Any]) -> str:
    key = next((key for key in NAME_KEYS if key in arguments), None)
    rest = {
        name: str(redacted(value))
        for name, value in arguments.items()
        if name != key and name not in CHANGE_NO_ANSWER and not is_secret(name)
    }
    folders = [Path(value) for value in arguments.values() if isinstance(value, str) and value]
    files = [file for folder in folders if folder.is_dir() for file in sorted(folder.iterdir())]
    stamps = [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if file.is_file() and not file.name.startswith(".")
    ]
    return digest([backend, str(redacted(arguments[key])) if key else backend, rest, stamps])
