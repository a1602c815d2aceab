"""What `--help` shows: commands by purpose, and for each command an example and the flags that bear on it."""

from typing import Any

import typer

from cocogen_tasks.benchmarks import every_option

PURPOSES = {
    "Ask a model": ("run", "improve", "generate", "prompt"),
    "Judge the answers": ("compare", "gate", "score", "review", "triage", "judge"),
    "Show and share the results": ("leaderboard", "report", "plot", "export"),
    "Data and training": ("data", "train", "include-path"),
}
EXAMPLES = {
    "run": "cocogen run --models HuggingFaceTB/SmolLM2-135M --tasks cocogen_propara --formats code,text --subset 8",
    "improve": "cocogen improve --models HuggingFaceTB/SmolLM2-135M --tasks cocogen_fresh_plans --shots 2 --dry-run",
    "generate": 'cocogen generate --model-args pretrained=HuggingFaceTB/SmolLM2-135M --goal "plant a tree"',
    "prompt": "cocogen prompt cocogen_fresh_plans --shots 1",
    "compare": "cocogen compare runs --formats code text",
    "gate": "cocogen gate runs --baseline baseline.json",
    "score": "cocogen score cocogen_propara answers.jsonl --partial",
    "review": "cocogen review runs --task cocogen_propara -o review.xlsx",
    "triage": "cocogen triage runs --precision 0.9 -o check.xlsx",
    "judge": "cocogen judge runs-old runs-new -o judge.html",
    "leaderboard": "cocogen leaderboard runs -o tables.tex",
    "report": "cocogen report runs -o report.html",
    "plot": "cocogen plot runs -o figure.pdf",
    "export": "cocogen export runs --task cocogen_propara --to prompt -o prompt.json",
    "data": "cocogen data cocogen_fresh --size 80 -o fresh",
    "retriever": "cocogen train retriever cocogen_proscript_script -o encoder",
    "t5": "cocogen train t5 cocogen_proscript_edges_text --model google-t5/t5-small -o t5-edges",
    "include-path": "cocogen include-path",
}
_MODEL = ("backend", "model_args", "device", "batch_size", "gen_kwargs")
_CHAT = ("apply_chat_template", "one_message", "system_instruction")
_BY_EFFECT = {"examples": "Which examples", "answers": "How the model is asked", "scores": "How answers are scored"}
_READ_RUNS = ("compare", "gate", "review", "triage", "judge", "leaderboard", "report", "plot", "export")
#: All that most first runs need.
_FIRST = (
    "models",
    "model",
    "model_args",
    "schema",
    "data",
    "tasks",
    "formats",
    "apply_chat_template",
    "subset",
    "folder",
)
_SECTIONS = ("For a first run", "Flags", "The model", "Hosted models", *_BY_EFFECT.values(), "Other flags")


def _section(command: str, flag: Any) -> str | None:
    """Names the section of the help that shows a flag, or gives None if the command hides it."""
    if command in ("run", "improve") and flag.name in _FIRST:
        return "For a first run"
    if flag.rich_help_panel:
        return _BY_EFFECT[every_option()[flag.name].effect] if command not in _READ_RUNS else None
    if flag.name in (*_MODEL, *_CHAT) and command in ("run", "improve", "generate"):
        return "The model"
    if flag.name in ("concurrency", "price", "max_cost"):
        return "Hosted models"
    return "Other flags" if flag.name in ("as_json", "include_path", "help") else "Flags"


def sections(command: Any, context: Any) -> dict[str, list[tuple[str, str]]]:
    """Lists each flag in its usual spelling, with what it does, by section."""
    found: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *_SECTIONS)}
    for flag in command.get_params(context):
        if flag.param_type_name == "argument":
            found["Arguments"].append((flag.name.upper(), flag.help or ""))
        elif section := _section(command.name, flag) if hasattr(flag, "rich_help_panel") else "Other flags":
            names = ", ".join([*(name for name in flag.opts if len(name) == 2), flag.opts[0]])
            has_default = flag.default is not None and not flag.is_flag
            text = f"{flag.help or ''}{f' By default {flag.default}.' if has_default else ''}".strip()
            found[section].append((names if flag.is_flag else f"{names} VALUE", text))
    return {name: rows for name, rows in found.items() if rows}


class CommandWithExample(typer.core.TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        formatter.write(f"\nExample:\n  {EXAMPLES[self.name or '']}\n")
        for name, rows in sections(self, ctx).items():
            with formatter.section(name):
                formatter.write_dl(rows)
        if self.name in _READ_RUNS:
            formatter.write("\nFor a file of completions, the flags of `cocogen score` apply too.\n")


class Commands(typer.core.TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for purpose, names in PURPOSES.items():
            with formatter.section(purpose):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])
        formatter.write("\n`cocogen COMMAND --help` has a command's flags, and an example.\n")
