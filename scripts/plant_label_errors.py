"""How many wrong labels `cocogen review` puts in the first tenth of its list.

python scripts/plant_label_errors.py RUNS [RUNS ...]

Each folder holds real answers to one set of your own data. In 5% of its rows, one value of the gold is spoilt.
"""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cocogen_tasks.core.paths import values_of
from cocogen_tasks.core.structures import Example
from cocogen_tasks.runs.review import ReviewLine, as_suggested, review
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns

SHARE, TRIALS = 0.05, 50
KINDS = ("another value", "a word lost", "left out", "added")


def spoilt(
    example: Example[Any, Any], kind: str, every: Sequence[tuple[str, Any]], draw: random.Random
) -> ReviewLine | None:
    own = dict(values_of(example.gold))
    options: list[tuple[str, Any]] = {
        "another value": [(path, value) for path, value in every if own.get(path, value) != value],
        "a word lost": [(path, value.rsplit(" ", 1)[0]) for path, value in own.items() if " " in str(value)],
        "left out": [(path, None) for path in own],
        "added": [(path, value) for path, value in every if path not in own],
    }[kind]
    if not options:
        return None
    path, value = draw.choice(options)
    return ReviewLine(example, path, path in own, own.get(path), value)


def main() -> None:
    planted, found = Counter[str](), Counter[str]()
    for folder in sys.argv[1:]:
        contestants = StoredRuns(Catalog()).series(Path(folder))
        examples = [sample.example for sample in contestants[0].first.samples]
        every = [pair for example in examples for pair in values_of(example.gold)]
        for draw in map(random.Random, range(TRIALS)):
            chosen = [(one, draw.choice(KINDS)) for one in draw.sample(examples, round(SHARE * len(examples)))]
            errors = [(line, kind) for one, kind in chosen if (line := spoilt(one, kind, every, draw))]
            lines = review([as_suggested(series, [line for line, _ in errors]) for series in contestants])
            first = {(line.example.id, line.field) for line in lines[: len(lines) // 10]}
            planted.update(kind for _, kind in errors)
            found.update(kind for line, kind in errors if (line.example.id, line.field) in first)
    for kind in KINDS:
        print(f"{kind}: {found[kind] / planted[kind]:.0%} of {planted[kind]}")
    print(f"all: {found.total() / planted.total():.0%} of {planted.total()}")


if __name__ == "__main__":
    main()
