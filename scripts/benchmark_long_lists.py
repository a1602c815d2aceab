"""Times scoring and reviewing one long list, as a ratio to the same work on a quarter of it. Linear work gives 4."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cocogen_tasks.core.shapes import TEXT, object_of
from cocogen_tasks.report.labels import lines_to_review
from cocogen_tasks.report.review_sheets import cells_by_value
from lm_eval_plugins import score

ITEM = object_of(name=TEXT, miles={"type": "number"}, tax={"type": ["number", "string"]})
SCHEMA = object_of(cars={"type": "array", "items": ITEM})


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def timed(items: int, folder: Path) -> dict[str, float]:
    """Every number of the answer has a comma, so that each must be read against the input."""
    gold = [{"name": f"car {at}", "miles": 1000 + 7 * at, "tax": 2000 + at} for at in range(items)]
    text = "".join(f"{one['name']} drove {one['miles']:,} miles. {'And so on. ' * 8}\n" for one in gold)
    (data := folder / f"{items}.jsonl").write_text(json.dumps({"input": text, "output": {"cars": gold}}))
    cars = [one | {"miles": f"{one['miles']:,}", "tax": f"${one['tax']:,}", "seen": at} for at, one in enumerate(gold)]
    found = []
    answer = {"0": json.dumps({"cars": cars})}
    scoring = seconds(lambda: found.extend(score("cocogen_schema_json", answer, schema=SCHEMA, data=str(data))._series))
    print(f"{items:,} items, and an input of {len(text):,} characters")
    return {"scoring": scoring, "a review": seconds(lambda: cells_by_value(lines_to_review(found), found[0]))}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _, short, long = (timed(items, Path(folder)) for items in (10, 1000, 4000))
    for work in short:
        print(f"{work}: {long[work]:.1f} s, {long[work] / short[work]:.1f} times that of a quarter")


if __name__ == "__main__":
    main()
