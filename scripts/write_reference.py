"""Writes the pages that list the commands, the options and the tasks. A test fails when they are out of date."""

from pathlib import Path
from typing import Any

import typer

from cocogen_tasks.benchmarks import BENCHMARKS, every_option
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.report.boards import format_order
from cocogen_tasks.scoring.flags import GLOSSARY
from lm_eval_plugins.cli import app
from lm_eval_plugins.cli.help import EXAMPLES, PURPOSES, sections
from lm_eval_plugins.harness.catalog import Catalog

FOLDER = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- Written by scripts/write_reference.py. -->\n"


def table(headers: list[str], rows: Any) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines)


def commands() -> str:
    group: Any = typer.main.get_command(app)
    parts = [
        "# Commands\n",
        "Each flag with a dash in its name may have an underscore there instead, as the harness's flags do. "
        "The commands that read runs also take a file of completions, and then the flags of `cocogen score` apply.\n",
    ]
    for purpose, names in PURPOSES.items():
        parts.append(f"## {purpose}\n")
        for name in names:
            inner = getattr(group.commands[name], "commands", None)
            for command in inner.values() if inner else [group.commands[name]]:
                title = f"{name} {command.name}" if inner else name
                rows = (row for own in sections(command, command.context_class(command)).values() for row in own)
                parts += [f"### cocogen {title}\n", f"{command.help}\n", f"```sh\n{EXAMPLES[command.name]}\n```\n"]
                if listed := [[f"`{flag}`", text] for flag, text in rows if flag != "--help"]:
                    parts.append(table(["Argument or flag", "Meaning"], listed))
    return "\n".join(parts)


def options() -> str:
    rows = (
        [f"`{name}`", "" if one.default in (None, ()) else f"`{one.default}`", one.help]
        for name, one in every_option().items()
    )
    introduction = (
        "An option changes a task. The option `subset` is `--subset 8` on `cocogen`, `subset=8` in Python, and "
        "`--metadata '{\"cocogen_subset\": 8}'` on `lm_eval`. An unknown name or value is an error. "
        "A task ignores an option that belongs to another benchmark."
    )
    return f"# Options\n\n{introduction}\n\n{table(['Option', 'Default', 'Meaning'], rows)}"


def tasks() -> str:
    catalog = Catalog()
    specs = [spec for spec in map(catalog.spec, catalog.generation_tasks) if not spec.sample]
    parts = [
        "# Tasks\n",
        "A task is a benchmark in one format. Its bare name is code, and another format is added to that name, as in "
        "`cocogen_propara_json`. The budget is the most tokens that an answer may take. XML gets twice as many, and a "
        "chat gets 4,096. Headline metrics are in bold.\n",
    ]
    for name, benchmark in BENCHMARKS.items():
        formats = sorted((spec.format.name for spec in specs if spec.benchmark is benchmark), key=format_order)
        usual = f"It has {benchmark.shots} shots and a budget of {benchmark.budget:,} tokens. "
        parts += [
            f"## cocogen_{name}\n",
            f"> {benchmark.statement}\n" if not has_fields(benchmark) else "This is [your own schema](../schema.md).\n",
            f"{'' if has_fields(benchmark) else usual}Its formats are {', '.join(f'`{one}`' for one in formats)}.\n",
            table(
                ["Metric", "Meaning"],
                (
                    [f"**`{one.name}`**" if one.name in benchmark.headline else f"`{one.name}`", one.about]
                    for one in benchmark.metrics
                ),
            ),
        ]
    groups = (
        [f"`{name}`", ", ".join(f"`{task}`" for task in own) if len(own) < 5 else f"{len(own)} tasks"]
        for name, own in sorted(catalog.groups.items())
    )
    flags = table(["Flag", "Meaning"], ([f"`{name}`", text] for name, text in GLOSSARY.items()))
    return "\n".join([*parts, "## Groups\n", table(["Group", "Tasks"], groups), "## Flags of an answer\n", flags])


def pages() -> dict[str, str]:
    return {f"{write.__name__}.md": MARK + write() for write in (commands, options, tasks)}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
