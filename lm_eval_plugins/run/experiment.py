"""What to run, from a YAML file and from flags of the same names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StringConstraints

from cocogen_tasks.benchmarks import built_in_options, every_option, implied_tasks
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import PREFIX, Options
from cocogen_tasks.core.prices import Price
from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.core.validation import refuse_unknown, validated
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.prompt_files import is_prompt_file, read_prompt
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.upgrading import VERSIONS, upgraded
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec, parse_arguments
from lm_eval_plugins.hosted.function import FUNCTION

SHIPPED = Path(__file__).with_name("shipped")
SEEDS = (1, 2, 3)
_FUNCTION_NAME = re.compile(r".+\.py:\w+")


def _items(value: Any) -> list[Any]:
    """A list, or text with commas, or a list of such texts."""
    items: list[Any] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            items.append(item)
        else:
            items += filter(None, map(str.strip, str(item).split(",")))
    return items


def _distinct(items: list[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


Listed = BeforeValidator(_items)
Names = Annotated[list[Annotated[str, StringConstraints(to_lower=True)]], Listed]
Numbers = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Listed, AfterValidator(_distinct)]


class _ModelSettings(BaseModel):
    model_config = ConfigDict(protected_namespaces=(), coerce_numbers_to_str=True)

    model: str = "hf"
    model_args: Any = None
    device: str | None = None
    batch_size: int | str | None = None
    apply_chat_template: StrictBool = False
    fewshot_as_multiturn: StrictBool = True
    system_instruction: str | None = None
    price: Any = None


class _Settings(_ModelSettings):
    format_version: Any = VERSIONS["experiment"]
    models: Annotated[list[Any], Listed] = []
    tasks: Names = []
    formats: Annotated[list[str], Listed] = []
    #: `usual` is each task's own number.
    shots: Annotated[list[Annotated[int, Field(ge=0)] | Literal["usual"]], Listed, AfterValidator(_distinct)] = []
    seeds: Numbers = []
    limit: Annotated[int, Field(ge=1)] | None = None
    gen_kwargs: Any = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = None
    max_cost: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    race: StrictBool = False
    metric: str | None = None
    margin: float | None = None


@dataclass(frozen=True)
class Experiment:
    models: list[ModelSpec]
    tasks: list[str]
    formats: list[str]
    #: None stands for each task's usual number.
    shots: list[int | None]
    seeds: list[int]
    limit: int | None
    generation: dict[str, Any]
    metadata: dict[str, Any]
    #: The user's own, which stand among the formats.
    prompts: list[OwnPrompt] = field(default_factory=list)
    #: Whether nobody named the formats, so that a model is run in those that it can take.
    has_usual_formats: bool = False
    #: Whether nobody gave seeds or prompts, so that a benchmark may choose.
    has_usual_draws: bool = False
    #: The requests in flight for each server, and the dollars that this command may spend.
    concurrency: int | None = None
    max_cost: float | None = None
    is_race: bool = False
    question: Question = field(default_factory=Question)


class _Loader(yaml.SafeLoader):
    """PyYAML would let the later of two equal keys replace the earlier in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = [field_name(key.value) for key, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise yaml.MarkedYAMLError(problem=f"{twice[0]} is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> dict[str, Any]:
    """A name such as `main` stands for one of the shipped experiments."""
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if not path.is_file():
        if str(path) not in shipped:
            raise CocogenError(f"{path} is neither a file nor one of the shipped experiments: {', '.join(shipped)}.")
        path = shipped[str(path)]
    try:
        content = yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a key
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CocogenError(f"{path}, line {line}: not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, RecursionError):
        raise CocogenError(f"{path} is not valid YAML.") from None
    settings = _keyed(content, (*_Settings.model_fields, *every_option()), str(path))
    settings = upgraded("experiment", {"format_version": 1} | settings, path)
    for name in ("data", "schema"):
        if isinstance(own := settings.get(name), str) and (
            name == "data" or re.search(r"\.(py|json|ya?ml)(:[\w.]+)?$", own)
        ):
            settings[name] = str(path.parent / Path(own).expanduser())
    if "formats" in settings:
        settings["formats"] = [
            str(path.parent / one) if is_prompt_file(str(one)) else one for one in _items(settings["formats"])
        ]
    return settings


def _keyed(content: Any, valid: tuple[str, ...], where: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise CocogenError(f"{where} must hold settings, such as `models:` and `tasks:`.")
    settings = {field_name(key): value for key, value in content.items()}
    refuse_unknown(f"setting in {where}:", settings, valid)
    return {key: value for key, value in settings.items() if value is not None}


def model_of(common: Mapping[str, Any], entry: Any = None) -> ModelSpec:
    """An entry of `models` is a name, `LABEL=NAME`, or settings that replace the common ones."""
    keys = ("name", "label", *_ModelSettings.model_fields)
    own = _keyed(entry, keys, "models") if isinstance(entry, dict) else {"name": entry}
    if labelled := re.fullmatch(r"([^=/\\]+)=(.+)", str(own.get("name"))):
        own |= {"label": labelled[1].strip(), "name": labelled[2].strip()}
    if _FUNCTION_NAME.fullmatch(str(own.get("name"))) and "model" not in own:
        common = {
            name: common[name] for name in ("price", "model_args") if common.get("model") == FUNCTION and name in common
        }
        own["model"] = FUNCTION
    settings = validated(_ModelSettings, {**common, **own})
    arguments = settings.model_dump(include={"device", "batch_size"}, exclude_none=True)
    for source in (common, own):
        arguments |= parse_arguments(source.get("model_args"), "model_args")
    chat = (settings.apply_chat_template and settings.model != FUNCTION) or settings.model in CHAT_CLIENTS
    layout = ChatLayout(chat, chat and settings.fewshot_as_multiturn, settings.system_instruction or None)
    spec = ModelSpec(settings.model, arguments, layout, None if settings.price is None else Price.of(settings.price))
    spec = replace(spec, label=str(own["label"]) if "label" in own else None)
    return spec.named(str(own["name"])) if own.get("name") else spec


def experiment_of(given: Mapping[str, Any]) -> Experiment:
    settings = validated(_Settings, given)
    metadata = {PREFIX + name: given[name] for name in every_option() if name in given}
    Options.from_metadata(metadata, built_in_options())
    generation = parse_arguments(settings.gen_kwargs, "gen_kwargs")
    if secret := next(filter(is_secret, generation), None):
        raise CocogenError(f"gen_kwargs are written to the logs, so {secret} belongs in model_args.")
    if not settings.models and not settings.model_args:
        raise CocogenError("Name the models, as in --models HuggingFaceTB/SmolLM2-135M.")
    usual_tasks = ["cocogen"] if settings.formats else ["cocogen", "cocogen_text"]
    implied = [] if settings.tasks else implied_tasks(metadata)
    models = [model_of(given, entry) for entry in settings.models or [None]]
    if twice := [one.label for one in models if one.label and sum(one.label == other.label for other in models) > 1]:
        raise CocogenError(f"Two models are called {twice[0]}.")
    return Experiment(
        models=models,
        tasks=settings.tasks or implied or usual_tasks,
        formats=[one.lower() for one in settings.formats if not is_prompt_file(one)]
        if settings.formats
        else list(USUAL if implied else ()),
        prompts=[read_prompt(Path(one).expanduser()) for one in dict.fromkeys(settings.formats) if is_prompt_file(one)],
        has_usual_formats=not settings.formats and bool(implied),
        has_usual_draws=not settings.seeds and f"{PREFIX}prompts" not in metadata,
        shots=[None if count == "usual" else count for count in settings.shots] or [None],
        seeds=settings.seeds or list(SEEDS),
        limit=settings.limit,
        generation=generation,
        metadata=metadata,
        concurrency=settings.concurrency,
        max_cost=settings.max_cost,
        is_race=settings.race,
        question=Question(settings.metric, settings.margin),
    )
