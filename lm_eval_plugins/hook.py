"""Makes the tasks and the back end visible to a plain `lm_eval`, which loads no plugins.

`hook.pth` calls `install` at every start of Python unless COCOGEN_NO_HOOK=1, so this file imports only what Python has
already loaded, and does nothing until the harness is imported. Delete both once the harness has entry points.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TASKS = os.path.join(os.path.dirname(os.path.realpath(__file__)), "tasks")  # noqa: PTH118, PTH120


def add_tasks(module: "Any") -> None:
    import functools
    import inspect
    import logging

    original = module.TaskManager.__init__
    signature = inspect.signature(original)
    if "include_path" not in signature.parameters:
        raise TypeError("TaskManager takes no include_path")

    @functools.wraps(original)
    def with_our_tasks(manager: "Any", *args: "Any", **kwargs: "Any") -> None:
        original(manager, *args, **kwargs)
        theirs = signature.bind(manager, *args, **kwargs).arguments.get("include_path") or []
        manager.load = functools.partial(_load, manager.load, theirs if isinstance(theirs, list | tuple) else [theirs])
        # Only what is not there yet: a user's task of the same name wins, and so does a loader of plugins.
        if "cocogen_formats" in manager.all_tasks:
            return
        ours = object.__new__(type(manager))
        original(ours, include_path=[TASKS], include_defaults=False)
        new = set(ours.all_tasks) - set(manager.all_tasks)
        manager.task_index.update({name: ours.task_index[name] for name in new})
        for kind in ("all_tasks", "all_subtasks", "all_groups"):
            getattr(manager, kind)[:] = sorted({*getattr(manager, kind), *new.intersection(getattr(ours, kind))})

    module.TaskManager.__init__ = with_our_tasks
    logging.getLogger("lm_eval.evaluator").addFilter(_without_keys)


def _without_keys(record: "Any") -> bool:
    """Removes keys from the line in which the harness logs a model's arguments, before it has loaded any task."""
    if str(record.msg).startswith("Initializing") and record.args:
        from cocogen_tasks.core.redaction import redacted

        record.args = tuple(redacted(record.args))
    return True


def _load(load: "Any", paths: "Any", *args: "Any", **kwargs: "Any") -> "Any":
    """Loads tasks with their folders on the path, so that a task's Python file can import its neighbours."""
    from pathlib import Path

    files = (file for path in paths for file in Path(path).rglob("*.yaml"))
    folders = {str(file.parent.resolve()) for file in files if b"lm_eval_plugins.task" in file.read_bytes()}
    added = sorted(folders - {*sys.path, TASKS})
    sys.path += added
    try:
        return load(*args, **kwargs)
    finally:
        sys.path[:] = [folder for folder in sys.path if folder not in added]


def lead_with_headlines(module: "Any") -> None:
    import functools

    original = module.make_table

    @functools.wraps(original)
    def make_table(result_dict: "Any", column: str = "results", *args: "Any", **kwargs: "Any") -> "Any":
        tables = sys.modules.get("lm_eval_plugins.task.base")  # which only a run of one of our tasks has loaded
        if not tables or column != "results":
            return original(result_dict, column, *args, **kwargs)
        return tables.headlines_first(lambda results: original(results, column, *args, **kwargs), result_dict)

    module.make_table = make_table


def add_backend(_module: "Any") -> None:
    from lm_eval_plugins.models import register

    register()


class _Finder:
    """Finds nothing itself. It has a module's usual loader call us once the module has run."""

    def __init__(self) -> None:
        self.pending = {"lm_eval.tasks": add_tasks, "lm_eval.models": add_backend, "lm_eval.utils": lead_with_headlines}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self.pending:
            return None
        others = (
            finder for finder in sys.meta_path if hasattr(finder, "find_spec") and not isinstance(finder, _Finder)
        )
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or spec.loader is None:
            return spec
        run = spec.loader.exec_module

        def run_and_extend(module: "Any") -> None:
            run(module)
            try:
                if extend := self.pending.pop(module.__name__, None):
                    extend(module)
            except Exception as error:  # the harness must still work without us
                print(f"CoCoGen could not extend {name}: {error}. See `cocogen include-path`.", file=sys.stderr)

        spec.loader.exec_module = run_and_extend
        return spec


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
