import json
import sys
from dataclasses import replace
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.strictness import OPENAI
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def prompt(
    task: flags.TaskName,
    example: Annotated[str | None, typer.Option("--id", help="The example. By default the first.")] = None,
    shots: Annotated[
        int | None,
        typer.Option("--shots", min=0, help="Solved examples in the prompt."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the draw of shots.")] = 1234,
    tokenizer: Annotated[str | None, typer.Option(help="With --context: the model whose tokens count.")] = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Print the exact prompt that a base model gets for one example. A function call's is a list of messages."""
    from cocogen_tasks.prompting.backend import Backend
    from cocogen_tasks.prompting.frame import ChatLayout
    from cocogen_tasks.prompting.planning import Prompter
    from cocogen_tasks.prompting.task import refuse_idle_options
    from lm_eval_plugins.harness.backends import tokenizer_only
    from lm_eval_plugins.harness.catalog import Catalog

    setup = Catalog(include_path).setup(task, metadata)
    refuse_idle_options(metadata, [setup])
    if tokenizer and not setup.options.context:
        raise CocogenError("--tokenizer counts the tokens for --context, so give that too.")
    setup.check_data()
    examples = setup.examples
    query = examples[0] if example is None else setup.split.by_id.get(example)
    if query is None:
        raise CocogenError(
            f"The {setup.split_name} split of {task} has no example {example!r}. "
            f"Its ids begin {', '.join(known.id for known in examples[:5])}."
        )
    prompter = Prompter(setup, setup.default_shots if shots is None else shots, seed)
    if setup.format.is_call:
        prompter = replace(prompter, layout=ChatLayout(chat=True, turns=True), template=list)
    backend = tokenizer_only(tokenizer) if tokenizer else Backend()
    fitted = prompter.fitted(replace(backend, dialect=OPENAI, takes_calls=True), [query])
    output.warn(fitted.cautions)
    text = prompter.prompt(query, fitted.shots_of[query.id])
    if as_json:
        output.print_json(
            {"task": task, "id": query.id, "prompt": text, "target": setup.format.target(query.input, query.gold)}
        )
    elif setup.format.is_call:
        print(json.dumps(text, indent=2, ensure_ascii=False))
    else:
        print(text, end="\n" if sys.stdout.isatty() else "")  # a final newline would change the prompt
