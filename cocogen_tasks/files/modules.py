"""Imports a user's Python file as Python would run it, so that it can import its neighbours."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.sourcecode import imported_files, is_users, place_of

#: By name, the modules that came from users' folders, each with its file's content when it was loaded.
_LOADED: dict[str, tuple[Path, bytes]] = {}
#: By folder, those of their files that no import statement names, as `importlib` loads them.
_UNNAMED: dict[Path, set[Path]] = {}


def load_file(file: Path) -> ModuleType:
    """Imports a user's Python file.

    It is imported once, so that a benchmark and its formats share their classes, and again after any of its files
    changes.
    """
    file, (root, parts) = file.resolve(), place_of(file)
    _forget_stale(root, imported_files([file]))
    with running(file):
        importlib.invalidate_caches()
        return _import(".".join(parts), file)


@contextmanager
def running(file: Path) -> Iterator[None]:
    """Lets a file's code import its neighbours first, and notes the modules that it loads."""
    root, before = place_of(file)[0], set(sys.modules)
    sys.path.insert(0, str(root))
    was_cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # a cache would miss an edit within a second
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_cached
        sys.path[:] = [*(path for path in sys.path if path != str(root)), str(root)]  # for imports inside functions
        note_loaded(file, before)


def note_loaded(file: Path, before: set[str]) -> None:
    """Notes the user's modules that a file's code has loaded, which are those that were not there `before`."""
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in set(sys.modules) - before}
    if new := {name: Path(str(path)).resolve() for name, path in files.items() if is_users(name, path)}:
        named = imported_files([file])
        folders = {place_of(path)[0] for path in named}
        for name, path in new.items():
            if path.is_file() and any(map(path.is_relative_to, folders)):
                _LOADED.setdefault(name, (path, path.read_bytes()))
                _UNNAMED.setdefault(place_of(file)[0], set()).update({path} - named)


def unnamed_files(file: Path) -> set[Path]:
    """Gives the files that code beside this one has loaded so far, though no import statement names them."""
    return set(_UNNAMED.get(place_of(file)[0], ()))


def _forget_stale(root: Path, named: set[Path]) -> None:
    """Drops the modules that have been edited, and those that hide a module of the same name in this folder."""
    started = psutil.Process().create_time()
    recent = {str(file) for file in named if file.stat().st_mtime > started}
    for name, module in list(sys.modules.items()) if recent else ():
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file in recent and name not in (*_LOADED, "__main__"):  # a notebook may have imported it before an edit
            _LOADED[name] = Path(str(file)), b""
    loaded = {name: entry for name, entry in _LOADED.items() if entry[0].is_relative_to(root) or entry[0] in named}
    is_edited = any(not path.is_file() or path.read_bytes() != content for path, content in loaded.values())
    for name in list(_LOADED):
        top = name.partition(".")[0]
        is_hidden = name not in loaded and ((root / f"{top}.py").is_file() or (root / top).is_dir())
        if is_hidden or (is_edited and name in loaded):
            sys.modules.pop(name, None)
            del _LOADED[name]


def _import(name: str, file: Path) -> ModuleType:
    """Imports a file. One that shares its name with another module, such as `types.py`, gets a new name."""
    taken = sys.modules.get(name)
    if all(part.isidentifier() for part in name.split(".")) and (
        not taken or getattr(taken, "__file__", "") == str(file)
    ):
        return importlib.import_module(name)
    if (name := f"cocogen_own_{digest(file)}") not in sys.modules:
        spec: Any = importlib.util.spec_from_file_location(name, file)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
