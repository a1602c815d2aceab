from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import RETRIEVER
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from cocogen_tasks.prompting.task import Task

OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The model's folder. Give it again to resume.")]
Size = Annotated[str, typer.Option(help="Training examples: a number, such as 100 or 1500, or all.")]
Epochs = Annotated[float, typer.Option(min=0.001, help="Passes over the training examples.")]
Rate = Annotated[float, typer.Option(*flags.spellings("learning_rate"), min=0, help="The highest learning rate.")]
Batch = Annotated[int, typer.Option(*flags.spellings("batch_size"), min=1, help="Examples in a step.")]
Bf16 = Annotated[bool, typer.Option("--bf16", help="Compute in bfloat16.")]
SaveSteps = Annotated[int, typer.Option(*flags.spellings("save_steps"), min=1, help="Steps between checkpoints.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the subset and of the training.")]


def _size(text: str) -> int | None:
    if text.lower() != "all" and not text.isdecimal():
        raise CocogenError(f"--size must be a number or all, not {text!r}.")
    return None if text.lower() == "all" else int(text)


def _setup(task: str, include_path: list[Path] | None, metadata: flags.Metadata, as_text: bool = False) -> "Task":
    from lm_eval_plugins.harness.catalog import Catalog

    catalog = Catalog(include_path)
    spec = catalog.spec(task)
    if as_text and spec.format.name == "code":
        as_flat = catalog.task_of(spec.benchmark.name, "text", spec.sample)
        raise CocogenError(f"The baseline is trained on a text format. Name {as_flat}.")
    setup = catalog.setup(task, metadata | {"cocogen_examples": "random"})
    setup.check_data()
    return setup


@flags.with_task_options
def retriever(
    task: flags.TaskName,
    folder: OutputFolder,
    model: Annotated[str, typer.Option(help="The encoder to start from.")] = "microsoft/mpnet-base",
    graph_model: Annotated[str, typer.Option(help="The frozen encoder that compares graphs.")] = RETRIEVER,
    similarity: Annotated[str, typer.Option(help="Of two graphs: cosine or bleu.")] = "cosine",
    pairs: Annotated[int, typer.Option(min=1, help="Pairs for each training example.")] = 8,
    size: Size = "all",
    epochs: Epochs = 1,
    learning_rate: Rate = 2e-5,
    batch_size: Batch = 32,
    seed: Seed = 1234,
    bf16: Bf16 = False,
    save_steps: SaveSteps = 200,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Tune an encoder to retrieve examples whose graphs are like the query's (KST)."""
    from cocogen_tasks.training.retriever import train_retriever
    from cocogen_tasks.training.trainer import Recipe

    recipe = Recipe(model, epochs, learning_rate, batch_size, seed, _size(size), bf16, save_steps)
    results = train_retriever(_setup(task, include_path, metadata), recipe, folder, graph_model, similarity, pairs)
    if as_json:
        output.print_json({"folder": str(folder), **results})
    elif "graph_similarity" in results:  # of several processes, the main one has it
        print(f"Cosine between the shots' graphs and the gold graph, on the {results['split']} split:")
        rows = [(name, f"{value:.4f}") for name, value in results["graph_similarity"].items()]
        output.print_table(("shots", "cosine"), rows)
        print(f"Use it with --retriever {folder}, which under lm_eval is cocogen_retriever={folder}")


@flags.with_task_options
def t5(
    task: flags.TaskName,
    folder: OutputFolder,
    model: Annotated[str, typer.Option(help="Any encoder-decoder checkpoint, such as google-t5/t5-large.")],
    size: Size = "all",
    epochs: Epochs = 5,
    learning_rate: Rate = 3e-4,
    batch_size: Batch = 8,
    dropout: Annotated[float | None, typer.Option(min=0, max=1, help="By default the checkpoint's own.")] = None,
    seed: Seed = 1234,
    bf16: Bf16 = False,
    save_steps: SaveSteps = 200,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Fine-tune an encoder-decoder model on a text format: the paper's baseline."""
    import shlex

    setup = _setup(task, include_path, metadata, as_text=True)
    from cocogen_tasks.training.seq2seq import train_seq2seq
    from cocogen_tasks.training.trainer import Recipe

    recipe = Recipe(model, epochs, learning_rate, batch_size, seed, _size(size), bf16, save_steps)
    results = train_seq2seq(setup, recipe, folder, dropout)
    if altered := results.get("altered_targets"):
        output.warn([f"The tokenizer changes the targets of {len(altered)} examples: {', '.join(altered[:10])}."])
    if as_json:
        output.print_json({"folder": str(folder), **results})
    else:
        arguments = ["--tasks", task, "--model", "hf", "--model_args", f"pretrained={folder}", "--num_fewshot", "0"]
        print(f"Evaluate it with: lm_eval {shlex.join(arguments)}")
