"""The paper's baseline: an encoder-decoder model, fine-tuned on a text format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import transformers

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.training.folder import TrainingFolder
from cocogen_tasks.training.trainer import Recipe, train


def extend_vocabulary(tokenizer: Any, texts: Sequence[str]) -> list[str]:
    """Adds the characters that the tokenizer would lose. T5 has no line break, `<`, `{` or `\\`, among others."""
    # Its clean-up would turn ProPara's `lake , river` into `lake, river`.
    tokenizer.clean_up_tokenization_spaces = tokenizer.init_kwargs["clean_up_tokenization_spaces"] = False
    lost = [
        char
        for char in sorted(set().union(*texts) - {" "})
        if char not in _round_trip(tokenizer, f"a{char}a")  # between letters, where no space is trimmed
    ]
    tokenizer.add_tokens([transformers.AddedToken(char, normalized=False) for char in lost])
    return lost


def _round_trip(tokenizer: Any, text: str) -> str:
    return str(tokenizer.decode(tokenizer.encode(text, verbose=False), skip_special_tokens=True))


def altered_targets(setup: Task, tokenizer: Any, examples: Sequence[Shot]) -> list[str]:
    """Lists the ids of the examples whose target, once tokenized and decoded, is read as another structure."""
    form, altered = setup.format, []
    for example in examples:
        target = form.target(example.input, example.gold)
        ours, theirs = (form.read(example.input, text).structure for text in (_round_trip(tokenizer, target), target))
        if ours is None or _words(ours) != _words(theirs):
            altered.append(example.id)
    return altered


def _words(structure: Any) -> list[str]:
    """Splits a structure into words, ignoring runs of spaces, which SentencePiece joins."""
    return repr(structure).split()


def train_seq2seq(setup: Task, recipe: Recipe, output: Path, dropout: float | None = None) -> dict[str, Any]:
    examples = recipe.examples(setup)
    queries = [setup.format.query(example.input) for example in examples]
    targets = [setup.format.target(example.input, example.gold) for example in examples]
    found: dict[str, Any] = {"examples": len(examples)}

    def build(folder: TrainingFolder) -> Any:
        transformers.set_seed(recipe.seed)
        model, tokenizer = _load(recipe.model, dropout)
        found["added_characters"] = extend_vocabulary(tokenizer, queries + targets)
        found["altered_targets"] = altered_targets(setup, tokenizer, examples)
        if 20 * len(found["altered_targets"]) > len(examples):
            raise CocogenError(
                f"The tokenizer of {recipe.model} changes {len(found['altered_targets'])} of {len(examples)} targets, "
                f"such as that of example {found['altered_targets'][0]}. Choose another model or format."
            )
        if len(tokenizer) > model.get_input_embeddings().num_embeddings:
            model.resize_token_embeddings(len(tokenizer))
        return transformers.Seq2SeqTrainer(
            model=model,
            args=transformers.Seq2SeqTrainingArguments(**recipe.arguments(folder)),
            train_dataset=datasets.Dataset.from_dict(dict(tokenizer(queries, text_target=targets, verbose=False))),
            data_collator=transformers.DataCollatorForSeq2Seq(tokenizer, model, pad_to_multiple_of=8),
            processing_class=tokenizer,
        )

    return train(setup, recipe, output, {"dropout": dropout}, build, lambda _: found)


def _load(name: str, dropout: float | None) -> tuple[Any, Any]:
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if not config.is_encoder_decoder:
            raise ValueError("it is not an encoder-decoder model")
        if dropout is not None:
            setattr(config, "dropout_rate" if hasattr(config, "dropout_rate") else "dropout", dropout)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, config=config).float()
        return model, transformers.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise CocogenError(f"Cannot fine-tune {name!r}: {error}") from None
