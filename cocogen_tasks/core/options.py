"""The options, each declared once: `cocogen_NAME` in `--metadata`, `--NAME` on `cocogen`, and `NAME=` in Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval, MinLen

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.validation import refuse_unknown, validated

PREFIX = "cocogen_"
RETRIEVER = "sentence-transformers/all-mpnet-base-v2"
Name = Annotated[str, MinLen(1)]
Count = Annotated[int, Ge(1)]
Share = Annotated[float, Interval(gt=0, le=1)]
#: What an option changes: which examples are scored, what the model is sent, or how its answers are scored.
Effect = Literal["examples", "answers", "scores"]


def _option(
    default: Any,
    effect: Effect,
    text: str,
    clean: Callable[[Any], Any] = lambda value: value,
    applies: Callable[["Options"], bool] = lambda options: True,
) -> Any:
    """An option is in a signature where it `applies` and is not None."""
    return field(default=default, metadata={"effect": effect, "help": text, "clean": clean, "applies": applies})


def _word(value: Any) -> str:
    """Also for numbers, so that `true` is not taken for 1."""
    return str(value).strip().lower()


def _words(value: Any) -> list[str]:
    names = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    return [_word(name) for name in names]


def _model_of(metric: str, usual: str | None) -> Any:
    text = f"The model of {metric}: a name or a folder."
    return _option(usual, "scores", text, applies=lambda options: metric in options.learned)


def _retrieves(options: "Options") -> bool:
    return options.examples == "retrieved"


def _votes(options: "Options") -> bool:
    return options.votes > 1


@dataclass(frozen=True)
class Options:
    split: Name | None = _option(None, "examples", "The split, if not the usual one.", applies=lambda _: False)
    data: Name | None = _option(None, "examples", "A folder of your own examples.")
    subset: Count | None = _option(None, "examples", "Only this many examples, drawn at random.", _word)
    stance: Literal["predicted", "gated", "gold"] = _option(
        "predicted", "examples", "The stance protocol: predicted, gated or gold.", _word
    )
    examples: Literal["random", "released", "retrieved"] = _option(
        "random", "answers", "Where the shots come from: random, released or retrieved.", _word
    )
    prompts: Count = _option(
        1, "answers", "Deal the examples out among this many draws of shots.", _word, lambda own: own.prompts > 1
    )
    instructions: Literal["brief", "full"] | None = _option(
        None,
        "answers",
        "brief, or full: the task's rules and the format's shape. Full is the default with no shots.",
        _word,
        lambda own: own.instructions == "full",
    )
    constrained: bool = _option(
        False, "answers", "Hold a JSON answer to its schema.", applies=lambda own: own.constrained
    )
    context: Count | None = _option(None, "answers", "The context, in tokens.", _word)
    retriever: Name = _option(
        RETRIEVER, "answers", "The encoder that retrieves examples: a name or a folder.", applies=_retrieves
    )
    near_duplicates: Literal["drop", "keep"] = _option(
        "drop", "answers", "Retrieved examples that repeat one another: drop or keep.", _word, _retrieves
    )
    same_input: Literal["keep", "drop"] = _option(
        "keep", "answers", "Retrieved examples with the query's own input: keep or drop.", _word, _retrieves
    )
    votes: Count = _option(1, "answers", "The number of sampled completions to merge.", _word, _votes)
    vote_share: Share | None = _option(
        None, "scores", "The share of the votes that a step or an edge needs.", _word, _votes
    )
    learned: tuple[str, ...] = _option((), "scores", "Learned metrics, separated by commas, or all.", _words)
    bleurt_model: Name = _model_of("bleurt", "lucadiliello/bleurt-base-128")
    step_f1_model: Name = _model_of("step_f1", RETRIEVER)
    order_f1_model: Name = _model_of("order_f1", RETRIEVER)
    g_bs_model: Name = _model_of("g_bs", "FacebookAI/roberta-large")
    # The official classifiers of these two are on no model hub.
    seca_model: Name | None = _model_of("seca", None)
    ea_model: Name | None = _model_of("ea", None)
    seca_nli_model: Name = _model_of("seca_nli", "facebook/bart-large-mnli")
    ea_nli_model: Name = _model_of("ea_nli", "facebook/bart-large-mnli")

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Options":
        """Reads the `cocogen_` keys alone: the harness mixes `--model_args`, API keys included, into the rest."""
        ours = {key: value for key, value in metadata.items() if key.startswith(PREFIX)}
        refuse_unknown("option", ours, (PREFIX + name for name in DECLARED))
        given = {key.removeprefix(PREFIX): value for key, value in ours.items() if value is not None}
        cleaned = {name: DECLARED[name]["clean"](value) for name, value in given.items()}
        options = validated(cls, cleaned, lambda name: PREFIX + name)
        asked = options.learned
        refuse_unknown(f"{PREFIX}learned value", asked, (*LEARNED, "all", "none"))
        learned = [name for name in LEARNED if name in asked or ("all" in asked and getattr(options, f"{name}_model"))]
        return replace(options, learned=tuple(learned))

    def model_of(self, metric: str) -> str:
        if model := getattr(self, f"{metric}_model"):
            return str(model)
        raise CocogenError(
            f"{metric} needs its official classifier, which its authors share by a link in the README at the top of "
            f"their repository. Give that folder as cocogen_{metric}_model, or ask for the stand-in {metric}_nli."
        )

    def applied(self) -> dict[str, Any]:
        """Those that a signature names."""
        values = {name: getattr(self, name) for name, declared in DECLARED.items() if declared["applies"](self)}
        return {name: value for name, value in values.items() if value is not None} | {"learned": list(self.learned)}


DECLARED = {option.name: option.metadata for option in fields(Options)}
LEARNED = [name.removesuffix("_model") for name in DECLARED if name.endswith("_model")]
