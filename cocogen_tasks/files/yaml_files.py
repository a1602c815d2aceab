"""YAML files that users keep, read as YAML 1.2 has it: `NO`, `on`, `010`, `1:30` and a date are text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.text import read_text

_CORE = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|\.nan",
    "merge": r"<<",
}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_CORE + kind, re.compile(rf"(?:{pattern})\Z")) for kind, pattern in _PLAIN.items()]
    }

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Makes every key a text, as JSON has them. PyYAML itself would let the last of two equal keys win."""
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
            key.tag = f"{_CORE}str"
        super().flatten_mapping(node)
        node.value = list({str(key.value): (key, value) for key, value in node.value}.values())  # after a merge


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def yaml_items(text: str, where: object, splits_lists: bool) -> Iterator[tuple[int, Any]]:
    """Yields each document with its line, or with `splits_lists` each item of a document that is a list."""
    loader = _Loader(text)
    try:
        while loader.check_node():
            top = loader.get_node()
            for node in top.value if splits_lists and isinstance(top, yaml.SequenceNode) else [top]:
                if (value := loader.construct_document(node)) is not None:
                    yield node.start_mark.line + 1, value
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}" if mark else ""
        raise CocogenError(f"{where}{line}: not valid YAML ({problem}).") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, where: object) -> Any:
    """Gives the one document of a text."""
    documents = [value for _, value in yaml_items(text, where, splits_lists=False)]
    if len(documents) > 1:
        raise CocogenError(f"{where} holds {len(documents)} YAML documents, and must hold one.")
    return documents[0] if documents else None
