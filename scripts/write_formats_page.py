"""Writes docs/formats.md from the formats themselves. A test fails when the page is out of date."""

from pathlib import Path

from cocogen_tasks.benchmarks import BENCHMARKS
from lm_eval_plugins.harness.catalog import Catalog

PAGE = Path(__file__).parents[1] / "docs/formats.md"
INTRODUCTION = """\
# Formats

<!-- Written by scripts/write_formats_page.py. Edit that, or the formats. -->

A task's bare name is code: for the paper's tasks, the format that its authors ran. `_text` is the flat baseline. Each
is shown on one model-written example of the bundled sample, with `▶` where the query ends and the model starts.
[Your own schema](schema.md) has all six, and its code and text follow from the schema.
The format `_tool` has JSON's documents, as the arguments of a [function call](hosted.md#function-calls-and-schemas).
[Prompts](prompts.md) says how shots become a prompt, and
[your own format](extending.md#your-own-format) how to add one.
"""


def page() -> str:
    catalog, parts = Catalog(), [INTRODUCTION]
    for benchmark in (name for name, one in BENCHMARKS.items() if one.origin.sample):
        examples = catalog.setup(catalog.task_of(benchmark, "code", sample=True)).split.examples
        example = min(examples, key=lambda one: len(repr(one)))
        parts.append(f"## {benchmark}\n")
        for spec in map(catalog.spec, catalog.expand(["cocogen_formats"])):
            if spec.benchmark.name == benchmark:
                form = spec.format
                text = f"{form.query(example.input)}▶{form.target(example.input, example.gold)}# END"
                parts.append(f"### `{spec.name}`\n\n```\n{text}\n```\n\nWhat it loses: {form.loses}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
