"""Loads the comparers that a schema names with the rule `same`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.schema.options import COMPARERS_KEY, comparers_in, is_inline, loads_no_code
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Schema
from cocogen_tasks.files.checksums import checksum_of_files, digest
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.sourcecode import imported_files

#: Each function with its name, `FILE.py:NAME`.
Comparers = tuple[tuple[str, Callable[[Any, Any], Any]], ...]


def with_comparers(schema: Schema, given: Any, kind: Any, will_score: bool) -> tuple[Schema, Comparers]:
    """Adds the checksums of its comparers to a schema, so that no score outlives an edit of one.

    A schema that a run has stored has those already, and its comparers are never loaded.
    """
    if not (names := comparers_in(schema)) or loads_no_code(given):
        return schema, ()
    files = {name: _file_of(name, _folder_of(given, kind)) for name in names}
    checksums = {
        name: digest(name.rpartition(":")[2], checksum_of_files(sorted(imported_files([file]))))
        for name, file in files.items()
    }
    loaded = tuple((name, _function(name, file)) for name, file in files.items() if will_score)
    return schema | {COMPARERS_KEY: checksums}, loaded


def _folder_of(given: Any, kind: Any) -> Path:
    """Gives the folder of the schema's own file."""
    if file := getattr(sys.modules.get(getattr(kind, "__module__", "")), "__file__", None):
        return Path(file).parent
    return Path(given).expanduser().parent if isinstance(given, str | Path) and not is_inline(given) else Path()


def _file_of(name: str, folder: Path) -> Path:
    written = Path(name.rpartition(":")[0]).expanduser()
    if not (file := next((one for one in (folder / written, written) if one.is_file()), None)):
        raise CocogenError(f"The comparer {name} is neither beside the schema nor in the working directory.")
    return file


def _function(name: str, file: Path) -> Callable[[Any, Any], Any]:
    try:
        module = load_file(file)
    except (Exception, SystemExit) as error:  # a user's own code
        raise CocogenError(f"Cannot load the comparer {name}: {error!r}") from None
    function: Any = getattr(module, name.rpartition(":")[2], None)
    if not callable(function):
        raise CocogenError(f"The comparer {name} does not exist: {file} has no function of that name.")
    return function
