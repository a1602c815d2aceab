"""Which files a user's code rests on, and their checksum, so that no score outlives an edit."""

import ast
import importlib.machinery
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cocogen_tasks.files.checksums import checksum_of_files

_OURS = ("cocogen_tasks", "lm_eval_plugins", "lm_eval")
_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


def is_users(module: str, file: object) -> bool:
    """Tells whether a module is source code of the user's, and not Python's, an installed library's or ours."""
    if not isinstance(file, str | Path) or module.partition(".")[0] in _OURS or not str(file).endswith(".py"):
        return False
    path = Path(file).resolve()
    return not {"site-packages", "dist-packages"} & set(path.parts) and not path.is_relative_to(_LIBRARY)


def place_of(file: Path) -> tuple[Path, list[str]]:
    """Gives the folder from which a file is imported, and the parts of its module's name."""
    root, parts = file.resolve().parent, [file.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    return root, parts


def imported_files(files: Iterable[Path]) -> set[Path]:
    """Gives these files and all of the user's that they import, also inside a function or by way of others."""
    waiting, found = [file.resolve() for file in files if file.is_file()], set[Path]()
    roots = [str(place_of(file)[0]) for file in waiting]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            for level, name in _imports(file.read_bytes()):
                folders = [file.parents[min(level, len(file.parents)) - 1]] if level else None
                waiting += _files_of(name.split("."), folders, roots)
    return found


def files_of_module(name: str) -> list[Path]:
    """Finds the user's files that importing a module would run."""
    return list(_files_of(name.split("."), None, [])) if name else []


@lru_cache(maxsize=1000)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Lists each imported name that may be a module, with the number of dots before it."""
    names = []
    with suppress(SyntaxError, ValueError):  # it is raised when the file is imported
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [(0, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names += [(node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names]
    return names


def _files_of(parts: list[str], folders: list[Path] | None, roots: list[str]) -> Iterator[Path]:
    """Finds the files that importing a dotted name would run, without running any."""
    if folders is None:
        if parts[0] in _OURS or parts[0] in sys.builtin_module_names:
            return
        spec = importlib.machinery.PathFinder.find_spec(parts[0], [*roots, *sys.path])
        with suppress(ImportError, ValueError):
            spec = spec or importlib.util.find_spec(parts[0])  # an editable install may have a finder of its own
        if spec is None or (spec.origin and not is_users(parts[0], spec.origin)):
            return
        yield from [Path(spec.origin).resolve()] if spec.origin else ()
        folders, parts = list(map(Path, spec.submodule_search_locations or ())), parts[1:]
    for part in parts:
        candidates = [file for folder in folders for file in (folder / part / "__init__.py", folder / f"{part}.py")]
        yield from (file.resolve() for file in candidates if file.is_file() and is_users("", file))
        folders = [folder / part for folder in folders]


def checksum_of_code(objects: Sequence[object]) -> str | None:
    """Gives a checksum of the files that define these objects' classes, and of what those import. None if ours."""
    kinds = [kind for thing in objects for kind in (thing if isinstance(thing, type) else type(thing)).__mro__]
    theirs = [kind for kind in kinds if kind.__module__.partition(".")[0] not in (*_OURS, "abc", "typing", "pydantic")]
    return checksum_of_files(sorted(imported_files(file for kind in theirs for file in _defining_files(kind))))


def _defining_files(kind: type) -> Iterator[Path]:
    """Finds the files that define a class.

    It looks at the class's functions too, because the harness runs a task's file without registering it as a module.
    """
    methods = [var.__globals__ for var in vars(kind).values() if inspect.isfunction(var)]
    for namespace in [getattr(inspect.getmodule(kind), "__dict__", {}), *methods]:
        if namespace.get("__name__") == kind.__module__ and isinstance(namespace.get("__file__"), str):
            yield Path(namespace["__file__"])
