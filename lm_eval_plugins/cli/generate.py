import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cocogen_tasks.benchmarks import built_in_options
from cocogen_tasks.core.errors import CocogenError, not_one_of, require_extra
from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from lm_eval_plugins.generation import Generated


_BY_SUFFIX = {".json": "json", ".jsonl": "jsonl", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".svg": "svg"}
_VERSION_MARKS = {"dot": "// {}\n", "mermaid": "%% {}\n", "svg": "<!-- {} -->\n"}
OptionalText = str | None
OptionalTexts = list[str] | None


@flags.with_task_options
def generate(
    file: Annotated[
        Path | None, typer.Argument(help="Inputs as JSON Lines, JSON, CSV or TSV, or goals as .txt.")
    ] = None,
    goal: Annotated[OptionalText, typer.Option(help="Write a script for this goal.")] = None,
    num_steps: Annotated[int | None, typer.Option(help="The script's number of steps. By default 7.")] = None,
    step: Annotated[OptionalTexts, typer.Option(help="Order these steps. Repeat the flag for each.")] = None,
    paragraph: Annotated[OptionalText, typer.Option(help="Track the participants through this text.")] = None,
    sentence: Annotated[OptionalTexts, typer.Option(help="The paragraph, sentence by sentence.")] = None,
    participant: Annotated[OptionalTexts, typer.Option(help="Repeat the flag for each.")] = None,
    belief: Annotated[OptionalText, typer.Option(help="Explain how the argument bears on this belief.")] = None,
    argument: Annotated[OptionalText, typer.Option(help="The argument, for --belief.")] = None,
    field: Annotated[
        OptionalTexts, typer.Option(help="Any task's input, as NAME=TEXT. Repeat a name for a list.")
    ] = None,
    task: Annotated[OptionalText, typer.Option(help="The task, if the input's fields do not tell it.")] = None,
    kind: Annotated[
        OptionalText, typer.Option("--to", help="json, jsonl, dot, mermaid or svg. By default json.")
    ] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write. Its suffix can replace --to.")
    ] = None,
    form: Annotated[OptionalText, typer.Option("--format", help="The prompt's format. By default code.")] = None,
    shots: Annotated[
        int | None,
        typer.Option("--shots", min=0, help="Solved examples in the prompt."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the draw of shots.")] = 1234,
    benchmark_examples: Annotated[bool, typer.Option(help="Take the shots from the benchmark's data.")] = False,
    backend: flags.BackendName = None,
    model_args: flags.ModelArguments = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    gen_kwargs: flags.GenerationArguments = None,
    apply_chat_template: flags.Chat = False,
    one_message: flags.OneMessage = False,
    system_instruction: flags.System = None,
    price: flags.PriceText = None,
    max_cost: flags.MaxCost = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Ask for a structure for one input of yours. It exits with 1 if an answer is unreadable."""
    from cocogen_tasks.benchmarks.with_fields import has_fields
    from cocogen_tasks.prompting.queries import as_query, read_queries
    from lm_eval_plugins import generation
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.loading import parse_arguments

    if as_json and kind:
        raise CocogenError("Give --json or --to, and not both.")
    chosen = (kind or _BY_SUFFIX.get(target.suffix.lower() if target else "", "json")).lower()
    chosen = "json" if as_json and chosen != "jsonl" else chosen
    if chosen not in _BY_SUFFIX.values():
        raise not_one_of("--to value", kind, dict.fromkeys(_BY_SUFFIX.values()))
    sentences = sentence or (paragraph and re.split(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])(?=.)", paragraph.strip()))
    typed: dict[str, Any] = {"goal": goal, "steps": step, "sentences": sentences, "participants": participant}
    typed |= {"belief": belief, "argument": argument, **_fields(field or [])}
    if file and any(typed.values()):
        raise CocogenError("Give the inputs in a file or as flags, and not both.")
    usual = {option.name: option.as_input[0] for option in built_in_options() if option.as_input}
    defaults = {name: metadata.pop(PREFIX + name) for name in usual if PREFIX + name in metadata}
    among = generation.benchmarks_for(Catalog(include_path), task, metadata)
    if file:
        queries = read_queries(file, among, defaults | {"num_steps": num_steps})
    else:
        queries = [
            as_query(
                {
                    **(usual if any(not has_fields(benchmark) for benchmark in among) else {}),
                    **defaults,
                    "num_steps": num_steps,
                    **typed,
                },
                among,
            )
        ]
    if chosen == "svg":
        require_extra("pygraphviz", "report", "SVG")
        if len(queries) > 1 and not target:
            raise CocogenError("An SVG file holds one graph. Give --output, and the files are numbered.")
    placed = {name: value for name, value in (("device", device), ("batch_size", batch_size)) if value}
    with redirect_stdout(sys.stderr):
        results = generation.generate(
            queries,
            backend or "hf",
            placed | parse_arguments(model_args, "--model-args"),
            format=form,
            task=task,
            shots=shots,
            seed=seed,
            bundled=not benchmark_examples,
            gen_kwargs=gen_kwargs,
            apply_chat_template=apply_chat_template,
            fewshot_as_multiturn=not one_message,
            system_instruction=system_instruction,
            include_path=include_path or (),
            price=price,
            max_cost=max_cost,
            **{name.removeprefix(PREFIX): value for name, value in metadata.items()},
        )
    _deliver(results, chosen, target)
    raise typer.Exit(int(any(result.structure is None for result in results)))


def _fields(given: list[str]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for item in given:
        name, is_named, text = item.partition("=")
        if not is_named:
            raise CocogenError(f"--field takes NAME=TEXT, and not {item!r}.")
        values.setdefault(name, []).append(text)
    return {name: texts[0] if len(texts) == 1 else texts for name, texts in values.items()}


def _deliver(results: "list[Generated]", kind: str, target: Path | None) -> None:
    from cocogen_tasks.scoring.flags import cause_of
    from lm_eval_plugins.generation import NOT_ASKED

    if kind == "json":
        output.deliver(output.json_text({"results": [result.to_json() for result in results]}), target)
    elif kind == "jsonl":
        output.deliver("".join(output.json_text(result.to_json(), indent=None) for result in results), target)
    for number, result in enumerate(results, 1):
        if NOT_ASKED in result.faults:
            continue
        if result.structure is None:
            output.warn([f"Answer {number} is unreadable. The model wrote:\n{result.completions[0]}"])
            continue
        if result.faults:
            output.warn([f"Answer {number} has faults: {', '.join(result.faults)}."])
        if cause_of(result.faults) == "cut_off":
            output.warn([f"Answer {number} ends early. If it ran out of tokens, raise --gen-kwargs max_gen_toks=N."])
        if kind in _VERSION_MARKS:
            mark = _VERSION_MARKS[kind].format(f"format_version: {output.FORMAT_VERSION}") if target else ""
            path = target.with_stem(f"{target.stem}-{number}") if target and len(results) > 1 else target
            output.deliver(getattr(result, f"to_{kind}")() + mark, path)
