"""A checksum of the user's own code behind a format or a benchmark, so that no score outlives it."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.files.checksums import checksum_of_files

_OURS = ("cocogen_tasks", "lm_eval_plugins", "abc", "builtins", "typing", "pydantic")


def checksum_of_code(objects: Sequence[object]) -> str | None:
    """Of modules or the files that define objects' classes, and the neighbours that those import. None if ours."""
    kinds = [
        kind
        for one in objects
        for kind in (one if isinstance(one, type) else type(one)).__mro__
        if kind.__module__.partition(".")[0] not in _OURS
    ]
    modules = [one for one in objects if inspect.ismodule(one)]
    waiting = [namespace for kind in (*kinds, *modules) for namespace in _namespaces(kind)]
    folders, seen = {Path(namespace["__file__"]).parent for namespace in waiting}, set[Path]()
    while waiting:
        file = Path((namespace := waiting.pop())["__file__"])
        is_ours = str(namespace.get("__name__")).partition(".")[0] in _OURS
        is_beside = any(
            file.is_relative_to(one) and "site-packages" not in file.relative_to(one).parts for one in folders
        )
        if file not in seen and is_beside and not is_ours:
            seen.add(file)
            waiting += [other for value in namespace.values() for other in _namespaces(value)]
    return checksum_of_files(sorted(file for file in seen if file.is_file()))


def _namespaces(value: Any) -> Iterator[dict[str, Any]]:
    """By way of functions, since the harness runs a task's file without making it a module that could be looked up."""
    for one in [value, inspect.getmodule(value), *vars(value).values()] if inspect.isclass(value) else [value]:
        namespace = vars(one) if inspect.ismodule(one) else one.__globals__ if inspect.isfunction(one) else {}
        if isinstance(namespace.get("__file__"), str):
            yield namespace
