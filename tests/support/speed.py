"""Spares the tests the work that repeats only because thousands of commands run in one process."""

import gc
import os
from functools import cache

import pytest
import typer.main

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.files.folders import PublishedFolder
from lm_eval_plugins.cli import app

_DATA = os.environ.get("COCOGEN_DATA_DIR")


@pytest.fixture(autouse=True)
def _collect_only_new_objects():
    """Hides older objects from Python's collector, which would walk all of torch and transformers every time."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _build_once():
    """Builds the command's flags once, and parses each published split once."""
    build, command = typer.main.get_command, cache(lambda: build(app))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", lambda given: command() if given is app else build(given))
        for benchmark in (benchmark for benchmark in BENCHMARKS.values() if benchmark.origin.sources):
            patch.setitem(vars(benchmark), "load", _remembering(benchmark.load))
        yield


def _remembering(load):
    """Only the shared data folder is remembered, since no test writes to it."""
    known = {}

    def remembered(folder, split, chosen):
        if not isinstance(folder, PublishedFolder) or not _DATA or os.environ.get("COCOGEN_DATA_DIR") != _DATA:
            return load(folder, split, chosen)
        if (key := (split, frozen(dict(chosen)))) not in known:
            fresh = PublishedFolder(folder.family, folder.splits, folder._pinned)
            known[key] = load(fresh, split, chosen), fresh
        examples, fresh = known[key]
        folder.unpublished |= fresh.unpublished
        folder.caveats |= fresh.caveats
        return examples

    return remembered
