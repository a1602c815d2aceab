"""YAML as the harness reads it, with `include` and `!function`."""

import importlib
import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.text import read_text


@dataclass(frozen=True)
class _Reference:
    """A `!function` tag. As in the harness, it names a file beside the YAML, or else an installed module."""

    folder: Path
    name: str

    def resolve(self) -> Any:
        module, _, attribute = self.name.rpartition(".")
        file = self.folder / f"{module.replace('.', '/')}.py"
        try:
            loaded = load_file(file) if file.is_file() else importlib.import_module(module)
            return getattr(loaded, attribute)
        except (Exception, SystemExit) as error:  # a user's own code
            raise CocogenError(f"Cannot load {self.name} for a task in {self.folder}: {error!r}") from None


def resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: resolved(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(resolved, value))
    return value.resolve() if isinstance(value, _Reference) else value


def read_yaml(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_constructor("!function", lambda _, node: _Reference(path.parent, node.value))
    try:
        config = yaml.load(read_text(path), Loader)
    except yaml.YAMLError as error:
        raise CocogenError(f"{path} is not valid YAML: {error}") from None
    if path in including:
        raise CocogenError(f"{path} includes itself.")
    if not isinstance(config, dict):
        return {}
    included = config.pop("include", [])
    merged: dict[str, Any] = {}
    for other in included if isinstance(included, list) else [included]:
        merged |= read_yaml((path.parent / other).resolve(), (*including, path))
    return merged | config
