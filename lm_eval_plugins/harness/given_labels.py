"""`--data` and `--schema` on a command that reads runs: they are scored on those labels, and nothing is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.runs.relabelling import on_labels
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.test_sets import TestSet
from lm_eval_plugins.harness.catalog import Catalog


def on_given_labels(runs: Sequence[Run], catalog: Catalog, given: Mapping[str, Any]) -> list[Run]:
    """Scores runs on the labels in a file. Of several test sets of a benchmark, it takes the one most like the file."""
    if other := next((run for run in runs if not run.signature.options.get("data") or not run.samples), None):
        raise CocogenError(f"Only answers to your own data can be scored on other labels, and {other.source} has none.")
    scored = []
    for alike in grouped(runs, lambda run: run.benchmark.name).values():
        problems, candidates = Problems(), []
        for own in grouped(alike, lambda run: run.data_key).values():
            with problems.at():  # the file may fit the schema of only one of them
                labels = _labels_for(own[0], catalog, given)
                inputs = {one.content[0] for run in own for one in run.samples}
                candidates.append((len(inputs & labels.inputs) / len(inputs | labels.inputs), labels, own))
        if not candidates:
            problems.raise_any()
        most = max(share for share, _, _ in candidates)
        anew = [
            on_labels(run, labels, catalog.spec(run.signature.task))
            for share, labels, own in candidates
            if share == most
            for run in own
        ]
        if not any(run.samples for run in anew):
            raise CocogenError(f"None of these rows has an input that {alike[0].source} has answered.")
        scored += [run for run in anew if run.samples]
    return scored


def _labels_for(run: Run, catalog: Catalog, given: Mapping[str, Any]) -> TestSet:
    """Reads the given labels. What is not given is as the run's test set has it."""
    stored = run.test_set
    signature = stored.signature if stored else run.signature
    options = signature.metadata() | ({f"{PREFIX}data": stored.path} if stored else {}) | dict(given)
    if Path(options[f"{PREFIX}data"]).is_file():
        del options[f"{PREFIX}split"]
    labels = TestSet.of(catalog.setup(run.signature.task, options))
    if f"{PREFIX}schema" not in given and (validators := signature.model_checksums.get("validators")):
        checksums = labels.signature.model_checksums | {"validators": validators}
        labels = replace(labels, signature=replace(labels.signature, model_checksums=checksums))
    return replace(labels, name=stored.name, layout=labels.layout or stored.layout) if stored else labels
