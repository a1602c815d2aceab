"""Imports a user's Python file as Python would run it, so that it can import its neighbours."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from cocogen_tasks.files.checksums import digest

#: By name, the modules that came from users' folders, each with its file's content when it was loaded.
_LOADED: dict[str, tuple[Path, bytes]] = {}


def load_file(file: Path) -> ModuleType:
    """Once, so that a benchmark and its formats share their classes, and again when any file of it has changed."""
    root, parts = file.resolve().parent, [file.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    _forget_others(root)
    before = set(sys.modules)
    sys.path.insert(0, str(root))
    was_cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # a cache would miss an edit within a second
    try:
        importlib.invalidate_caches()
        return _import(".".join(parts), file.resolve())
    finally:
        sys.dont_write_bytecode = was_cached
        sys.path[:] = [*(path for path in sys.path if path != str(root)), str(root)]  # for imports inside functions
        for name in set(sys.modules) - before:
            path = Path(getattr(sys.modules[name], "__file__", None) or "/")
            if path.is_relative_to(root) and "site-packages" not in path.relative_to(root).parts and _is_users(name):
                _LOADED[name] = path, path.read_bytes()


def _is_users(name: str) -> bool:
    return name.partition(".")[0] not in ("cocogen_tasks", "lm_eval_plugins")


def _forget_others(root: Path) -> None:
    """Two folders may each have a module of one name."""
    own = {name: loaded for name, loaded in _LOADED.items() if loaded[0].is_relative_to(root)}
    is_edited = any(not path.is_file() or path.read_bytes() != content for path, content in own.values())
    for name in list(_LOADED):
        top = name.partition(".")[0]
        is_hidden = name not in own and ((root / f"{top}.py").is_file() or (root / top).is_dir())
        if is_hidden or (is_edited and name in own):
            sys.modules.pop(name, None)
            del _LOADED[name]


def _import(name: str, file: Path) -> ModuleType:
    """A file that is named as another module is, such as `types.py`, gets a name of its own."""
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
