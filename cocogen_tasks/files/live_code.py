"""Checksums of a function or a class as it is in memory. That of a notebook has no file, or one that is out of date."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.sourcecode import files_of_module, is_users

_PLAIN = (str, bytes, int, float, complex, PurePath, type(None))
_DEEPEST = 12


class LiveCode:
    """A fingerprint of what a Python object's behaviour rests on: its code, and the values and code that it names."""

    def __init__(self, top: object) -> None:
        #: A checksum of each value, by a name such as `extract.PROMPT`.
        self.parts: dict[str, str] = {}
        #: The user's files that its code is from. The running script is not among them.
        self.files: set[Path] = set()
        self._seen: dict[int, object] = {}
        self._add("", top, 0)

    def _add(self, name: str, value: Any, depth: int) -> None:
        self.parts[name] = digest(self._described(name, value, depth))

    def _described(self, name: str, value: Any, depth: int) -> Any:
        """Gives a value as plain data. The members of code and of objects become parts of their own."""
        if isinstance(value, _PLAIN):
            return repr(value)
        if depth > _DEEPEST:
            return None
        if isinstance(value, CodeType):
            return value.co_code.hex(), value.co_names, self._described(name, value.co_consts, depth)
        if isinstance(value, Mapping):
            value = [pair for pair in list(value.items()) if not is_secret(pair[0])]
        if isinstance(value, list | tuple):
            return [self._described(f"{name}[{at}]", item, depth + 1) for at, item in enumerate(value)]
        if isinstance(value, set | frozenset):
            return sorted(digest(self._described(name, item, depth + 1)) for item in value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            for member, held in self._members(value):
                if not is_secret(member) or callable(held):
                    self._add(f"{name}.{member}", held, depth + 1)
        return str(value.__qualname__) if isinstance(value, type | FunctionType) else type(value).__qualname__

    def _members(self, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, functools.partial):
            yield from {"function": value.func, "arguments": value.args, **value.keywords}.items()
        elif inspect.ismethod(value):
            yield from {"function": value.__func__, "self": value.__self__}.items()
        elif isinstance(value, FunctionType):
            yield from self._of_a_function(value)
        elif isinstance(value, classmethod | staticmethod | property):
            yield "function", value.fget if isinstance(value, property) else value.__func__
        elif isinstance(value, type):
            for kind in (base for base in value.__mro__ if self._is_users(base.__module__)):
                yield from ((name, member) for name, member in vars(kind).items() if _is_written(name, member))
                yield "annotations", repr(vars(kind).get("__annotations__"))
        elif not isinstance(value, ModuleType):
            yield from self._of_an_object(value)

    def _of_a_function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        if not self._is_users(function.__globals__.get("__name__")):
            yield "wrapped", vars(function).get("__wrapped__")
            return
        code = function.__code__
        yield from {"code": code, "defaults": (function.__defaults__, function.__kwdefaults__)}.items()
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                yield name, cell.cell_contents
        names = sorted(_names_in(code))
        for name, value in ((name, function.__globals__[name]) for name in names if name in function.__globals__):
            yield name, value
            if isinstance(value, ModuleType) and self._is_users(value.__name__):
                yield from (
                    (f"{name}.{attribute}", vars(value)[attribute]) for attribute in names if attribute in vars(value)
                )
        imported = (
            instruction.argval for instruction in dis.get_instructions(code) if instruction.opname == "IMPORT_NAME"
        )
        self.files.update(file for name in imported for file in files_of_module(name))

    def _of_an_object(self, value: Any) -> Iterator[tuple[str, Any]]:
        """Yields an object's class and attributes.

        For a library's object, such as a client, it yields only settings.
        """
        is_data = self._is_users(type(value).__module__) or is_dataclass(value) or hasattr(type(value), "model_fields")
        yield "class", type(value)
        for name, attribute in list(getattr(value, "__dict__", {}).items()):
            if is_data or name == "__wrapped__" or (isinstance(attribute, _PLAIN) and not str(name).startswith("_")):
                yield name, attribute

    def _is_users(self, module: object) -> bool:
        """Tells whether a module is the user's, and notes its file if so. A notebook or script is `__main__`."""
        if module in (None, "__main__") or str(module) not in sys.modules:
            return True
        if is_users(str(module), file := getattr(sys.modules[str(module)], "__file__", None)):
            self.files.add(Path(str(file)))
            return True
        return False


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_written(name: str, value: Any) -> bool:
    """Tells whether a class's member was written by its author, and not added by Python or a library."""
    return not name.startswith("_") or isinstance(value, FunctionType | classmethod | staticmethod)
