"""The options, each declared once: `cocogen_NAME` in `--metadata`, `--NAME` on `cocogen`, and `NAME=` in Python."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, make_dataclass, replace
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval, MinLen

from cocogen_tasks.core.errors import CocogenError, refuse_unknown, validated

PREFIX = "cocogen_"
RETRIEVER = "sentence-transformers/all-mpnet-base-v2"
#: The retriever that compares words, and needs no model.
BM25 = "bm25"
Name = Annotated[str, MinLen(1)]
Count = Annotated[int, Ge(1)]
Share = Annotated[float, Interval(gt=0, le=1)]
#: What an option changes: which examples are scored, what the model is sent, or how its answers are scored.
Effect = Literal["examples", "answers", "scores"]


@dataclass(frozen=True)
class Option:
    name: str
    #: The type that pydantic holds its value to.
    kind: Any
    default: Any
    effect: Effect
    help: str
    clean: Callable[[Any], Any] = lambda value: value
    #: It is in a signature where this holds and it is not None.
    applies: Callable[["Options"], bool] = lambda options: True
    #: Whether scores under two of its values are never compared, and titles name it.
    is_protocol: bool = False
    #: For `cocogen generate`, where an input has a field of its name: that field's default, and the flag's help.
    as_input: tuple[str, str] | None = None
    #: The task that is meant where this option is given and no task is.
    task: str | None = None
    #: Whether a value names no code. A stored run's other values are never used.
    is_inert: Callable[[Any], bool] = lambda value: True


def _option(default: Any, effect: Effect, text: str, *more: Any, **named: Any) -> Any:
    return field(default=default, metadata={"option": Option("", None, default, effect, text, *more, **named)})


def word(value: Any) -> str:
    """Turns an option's value into a lowercase word. Numbers become words too, so that `true` is not taken for 1."""
    return str(value).strip().lower()


def _words(value: Any) -> list[str]:
    names = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    return [word(name) for name in names]


def model_option(metric: str, usual: str | None) -> Option:
    """Declares the option that names a learned metric's model."""
    text = f"The model of {metric}: a name or a folder."
    return Option(
        f"{metric}_model", Name | None, usual, "scores", text, applies=lambda options: metric in options.learned
    )


def _retriever(value: Any) -> Any:
    return BM25 if word(value) == BM25 else value


def _retrieves(options: "Options") -> bool:
    return options.examples == "retrieved"


def _votes(options: "Options") -> bool:
    return options.votes > 1


@dataclass(frozen=True)
class Options:
    split: Name | None = _option(
        None, "examples", "The part of the data to test on, such as dev or test.", applies=lambda _: False
    )
    data: Name | None = _option(
        None, "examples", "A folder of your own examples. With --schema, it may be one file.", str
    )
    subset: Count | None = _option(None, "examples", "Use only this many examples, drawn at random.", word)
    examples: Literal["random", "released", "retrieved"] = _option(
        "random", "answers", "Where the shots come from: random, released or retrieved.", word
    )
    prompts: Count = _option(
        1,
        "answers",
        "Make this many prompts with different shots, and divide the examples among them.",
        word,
        lambda options: options.prompts > 1,
    )
    instructions: Literal["brief", "full"] | None = _option(
        None,
        "answers",
        "brief or full. Full adds the task's rules and the format's shape, and is the default with no shots.",
        word,
        lambda options: options.instructions == "full",
    )
    constrained: bool = _option(
        False,
        "answers",
        "Let the model write only JSON that the schema allows.",
        applies=lambda options: options.constrained,
    )
    context: Count | None = _option(None, "answers", "The most tokens for a prompt and its answer.", word)
    retriever: Name = _option(
        RETRIEVER,
        "answers",
        "Retrieve the shots with bm25, or with the encoder of this name or folder.",
        _retriever,
        _retrieves,
    )
    near_duplicates: Literal["drop", "keep"] = _option(
        "drop", "answers", "Whether to drop or keep retrieved shots that repeat one another.", word, _retrieves
    )
    same_input: Literal["keep", "drop"] = _option(
        "keep", "answers", "Whether to keep or drop retrieved shots with the query's own input.", word, _retrieves
    )
    votes: Count = _option(1, "answers", "The number of sampled completions to merge.", word, _votes)
    vote_share: Share | None = _option(
        None, "scores", "The share of the votes that a step or an edge needs to be kept.", word, _votes
    )
    learned: tuple[str, ...] = _option((), "scores", "Learned metrics, separated by commas, or all.", _words)
    #: The values of the options that benchmarks declare.
    of_benchmark: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any], declared: Iterable[Option] = ()) -> "Options":
        """Reads the `cocogen_` keys alone: the harness mixes `--model_args`, API keys included, into the rest."""
        theirs = {option.name: option for option in declared}
        known, ours = SHARED | theirs, {key: value for key, value in metadata.items() if key.startswith(PREFIX)}
        refuse_unknown("option", ours, (PREFIX + name for name in known))
        given = {key.removeprefix(PREFIX): value for key, value in ours.items() if value is not None}
        cleaned = {name: known[name].clean(value) for name, value in given.items()}
        if "retriever" in cleaned:
            cleaned.setdefault("examples", "retrieved")
        options = validated(cls, cleaned, lambda name: PREFIX + name)
        values = {name: option.default for name, option in theirs.items()}
        if chosen := [(name, theirs[name].kind) for name in cleaned if name in theirs]:
            values |= vars(validated(make_dataclass("Own", chosen), cleaned, lambda name: PREFIX + name))
        learned = [name.removesuffix("_model") for name in theirs if name.endswith("_model")]
        refuse_unknown(f"{PREFIX}learned value", options.learned, (*learned, "all", "none"))
        asked = [
            name
            for name in learned
            if name in options.learned or ("all" in options.learned and values[f"{name}_model"])
        ]
        return replace(options, learned=tuple(asked), of_benchmark=values)

    def model_of(self, metric: str) -> str:
        if model := self.of_benchmark[f"{metric}_model"]:
            return str(model)
        raise CocogenError(
            f"{metric} needs its official classifier, which its authors share by a link in the README at the top of "
            f"their repository. Give that folder as cocogen_{metric}_model, or ask for the stand-in {metric}_nli."
        )

    def applied(self, declared: Iterable[Option]) -> dict[str, Any]:
        """Picks the shared and `declared` options that affect this run. The signature records them."""
        values = {name: getattr(self, name) for name, option in SHARED.items() if option.applies(self)}
        values |= {
            option.name: self.of_benchmark.get(option.name, option.default)
            for option in declared
            if option.applies(self)
        }
        return {name: value for name, value in values.items() if value is not None} | {"learned": list(self.learned)}


#: The options that every task has.
SHARED = {field.name: replace(field.metadata["option"], name=field.name) for field in fields(Options) if field.metadata}
