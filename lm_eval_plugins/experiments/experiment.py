"""What to run, from a YAML file and from flags of the same names."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.errors import CocogenError, not_one_of
from cocogen_tasks.fewshot.prompts import Layout
from cocogen_tasks.files.records import field_name
from cocogen_tasks.files.text import read_text
from cocogen_tasks.options import PARSERS, PREFIX, Options
from cocogen_tasks.results.signature import check_format_version
from lm_eval_plugins.loading import ModelSpec, parse_arguments
from lm_eval_plugins.redaction import is_secret

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("paper")
SEEDS = (1, 2, 3)
_MODEL_KEYS = (
    *("model", "model_args", "device", "batch_size"),
    *("apply_chat_template", "fewshot_as_multiturn", "system_instruction"),
)
_KEYS = (
    "format_version",
    "models",
    "tasks",
    "formats",
    "shots",
    "seeds",
    "limit",
    "gen_kwargs",
    *_MODEL_KEYS,
    *PARSERS,
)
_OTHER_NAMES = {"backend": "model", "num_fewshot": "shots", **{PREFIX + name: name for name in PARSERS}}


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


class _Loader(yaml.SafeLoader):
    """PyYAML would let the later of two equal keys replace the earlier in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = [field_name(key.value) for key, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise yaml.MarkedYAMLError(problem=f"{twice[0]} is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> dict[str, Any]:
    """A name such as `main` stands for one of the paper's experiments."""
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if not path.is_file():
        if str(path) not in shipped:
            raise CocogenError(f"{path} is neither a file nor one of the paper's experiments: {', '.join(shipped)}.")
        path = shipped[str(path)]
    try:
        content = yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a key
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CocogenError(f"{path}, line {line}: not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, RecursionError):
        raise CocogenError(f"{path} is not valid YAML.") from None
    settings = _keyed(content, _KEYS, str(path))
    check_format_version({"format_version": 1} | settings, path, FORMAT_VERSION)
    if isinstance(settings.get("data"), str):
        settings["data"] = str(path.parent / Path(settings["data"]).expanduser())
    return settings


def _keyed(content: Any, valid: tuple[str, ...], where: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise CocogenError(f"{where} must hold settings, such as `models:` and `tasks:`.")
    settings = {_OTHER_NAMES.get(field_name(key), field_name(key)): value for key, value in content.items()}
    if unknown := [key for key in settings if key not in valid]:
        raise not_one_of(f"setting in {where}:", unknown[0], valid)
    return {key: value for key, value in settings.items() if value is not None}


def _items(value: Any) -> list[Any]:
    """A list, or text with commas, or a list of such texts."""
    listed = [] if value is None else value if isinstance(value, list) else [value]
    parts = [part for item in listed for part in (item.split(",") if isinstance(item, str) else [item])]
    return [part.strip() if isinstance(part, str) else part for part in parts if str(part).strip()]


def _numbers(name: str, value: Any, least: int = 0) -> list[int]:
    if wrong := [item for item in _items(value) if not str(item).isdecimal() or not least <= int(item) < 2**32]:
        raise CocogenError(f"{name} takes whole numbers from {least}, and not {wrong[0]!r}.")
    return list(dict.fromkeys(map(int, _items(value))))


def _switch(settings: Mapping[str, Any], name: str, usual: bool) -> bool:
    if not isinstance(value := settings.get(name, usual), bool):
        raise CocogenError(f"{name} must be true or false, not {value!r}.")
    return value


def model_of(common: Mapping[str, Any], entry: Any = None) -> ModelSpec:
    """An entry of `models` is a name, or settings that replace the common ones."""
    own = _keyed(entry, ("name", *_MODEL_KEYS), "models") if isinstance(entry, dict) else {"name": entry}
    settings = {**common, **own}
    arguments: dict[str, Any] = {name: settings[name] for name in ("device", "batch_size") if name in settings}
    for source in (common, own):
        arguments |= parse_arguments(source.get("model_args"), "model_args")
    chat = _switch(settings, "apply_chat_template", False)
    system = str(settings["system_instruction"]) if settings.get("system_instruction") else None
    layout = Layout(chat, chat and _switch(settings, "fewshot_as_multiturn", True), system)
    spec = ModelSpec(str(settings.get("model", "hf")), arguments, layout)
    return spec.named(str(own["name"])) if own.get("name") else spec


def experiment_of(settings: Mapping[str, Any]) -> Experiment:
    metadata = {PREFIX + name: settings[name] for name in PARSERS if name in settings}
    Options.from_metadata(metadata)
    generation = parse_arguments(settings.get("gen_kwargs"), "gen_kwargs")
    if secret := next(filter(is_secret, generation), None):
        raise CocogenError(f"gen_kwargs are written to the logs, so {secret} belongs in model_args.")
    if not settings.get("models") and not settings.get("model_args"):
        raise CocogenError("Name the models, as in --models HuggingFaceTB/SmolLM2-135M.")
    if len(limits := _numbers("limit", settings.get("limit"), 1)) > 1:
        raise CocogenError("limit takes one number.")
    tasks = [str(task).lower() for task in _items(settings.get("tasks"))]
    return Experiment(
        models=[model_of(settings, entry) for entry in _items(settings.get("models")) or [None]],
        tasks=tasks or ["cocogen", *([] if settings.get("formats") else ["cocogen_text"])],
        formats=[str(form).lower() for form in _items(settings.get("formats"))],
        shots=[*_numbers("shots", settings.get("shots"))] or [None],
        seeds=_numbers("seeds", settings.get("seeds")) or list(SEEDS),
        limit=limits[0] if limits else None,
        generation=generation,
        metadata=metadata,
    )
