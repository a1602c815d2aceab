"""Times every format's reader on hostile answers of 1 MB and at its limit, as a ratio to `json.loads` of 1 MB."""

import json
import time
from collections.abc import Callable

from cocogen_tasks.core import limits
from lm_eval_plugins.harness.catalog import Catalog

MEGABYTE = 1_000_000


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def texts(query: str, answer: str, size: int) -> dict[str, str]:
    line = max(answer.split("\n"), key=len)
    units = {
        "a repeated line": f"{line}\n",
        "a line that never ends": line,
        "a repeated answer": f"{answer}\nOnce more:",
        "a cut line": f"{line[: len(line) // 2]}\n",
        "a repeated query": f"{query}\n",
        "prose": "Let me think about the order of the steps. ",
        **{
            f"only {unit!r}": unit
            for unit in ('"a', "{}", "[\n", "(a; ", "<a>", "*a", "- a\n", "a: ", "# END\n", " ", "1")
        },
    }
    repeated = {name: unit * (size // len(unit)) for name, unit in units.items()}
    return repeated | {"thinking": f"<think>{repeated['a repeated answer']}</think>{answer}"}


def main() -> None:
    catalog, peer = Catalog(), seconds(json.loads, json.dumps([[1, "a"]] * (MEGABYTE // 10)))
    slowest = []
    for task in catalog.expand(["cocogen_formats"]):
        spec = catalog.spec(task)
        if spec.benchmark.origin.sample:
            example = catalog.setup(catalog.task_of(spec.benchmark.name, "code", sample=True)).split.examples[0]
            form, given = spec.format, example.input
            for size in (MEGABYTE, limits.ANSWER_CHARACTERS):
                own = texts(form.query(given), form.target(given, example.gold), size)
                slowest += [(seconds(form.read, given, text), task, name, size) for name, text in own.items()]
    for spent, task, name, size in sorted(slowest, reverse=True)[:25]:
        print(f"{spent:6.2f} s {spent / peer:6.0f} times json.loads  {task}, {name}, {size:,} characters")


if __name__ == "__main__":
    main()
