"""Fuzzes every format's reader, and the metrics behind it, with atheris. Its arguments are libFuzzer's.

pip install atheris && python scripts/fuzz_readers.py -max_total_time=300 -timeout=5
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cocogen_tasks"]):
    from cocogen_tasks.prompting.task import Task
    from cocogen_tasks.scoring.scorer import Answer, Scorer
    from lm_eval_plugins.harness.catalog import Catalog

    catalog, setups = Catalog(), list[Task]()
    for spec in map(catalog.spec, catalog.expand(["cocogen_formats"])):
        if spec.benchmark.origin.sample:
            setups.append(catalog.setup(catalog.task_of(spec.benchmark.name, "code", sample=True)))
            setups[-1].format = spec.format


def score(data: bytes) -> None:
    """The first byte chooses the task."""
    setup = setups[data[0] % len(setups) if data else 0]
    Scorer(setup).score([Answer(setup.split.examples[0], (data[1:].decode(errors="surrogateescape"),))])


with tempfile.TemporaryDirectory() as corpus:
    for number, setup in enumerate(setups):
        example = setup.split.examples[0]
        for kind, write in enumerate((setup.format.target, setup.format.example)):
            seed = bytes([number]) + write(example.input, example.gold).encode()
            score(seed)  # imports the metrics' libraries, which would count as a timeout
            Path(corpus, f"{number}-{kind}").write_bytes(seed)
    atheris.Setup([*sys.argv, corpus], score)
    atheris.Fuzz()
