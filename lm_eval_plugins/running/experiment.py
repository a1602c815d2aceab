"""Reads an experiment from a YAML file and from flags of the same names, and makes its models."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.benchmarks import built_in_options, every_option
from cocogen_tasks.core.errors import CocogenError, refuse_unknown, validated
from cocogen_tasks.core.options import PREFIX, Options
from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.core.replies import Price
from cocogen_tasks.files.tables import field_name, with_field_names
from cocogen_tasks.files.text import read_text
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.prompt_files import is_prompt_file
from cocogen_tasks.runs.models import FUNCTION
from cocogen_tasks.upgrading import upgraded
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec, parse_arguments
from lm_eval_plugins.running.flags import FLAGS, Experiment, ModelFlags, items_of

SHIPPED = Path(__file__).with_name("shipped")
_OF_A_MODEL = [field.name for field in fields(ModelFlags)]
_OF_A_FILE = ("format_version", "fewshot_as_multiturn")
_LABELLED = re.compile(r"([^=/\\]+)=(.+)")
_FUNCTION_NAME = re.compile(r".+\.py:\w+")


class _StrictLoader(yaml.SafeLoader):
    """A YAML loader that refuses a repeated key, which PyYAML would let replace the earlier one in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = [field_name(key.value) for key, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise yaml.MarkedYAMLError(problem=f"{twice[0]} is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> dict[str, Any]:
    """Reads an experiment's file. A name such as `main` stands for one of the shipped experiments."""
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if not path.is_file():
        if str(path) not in shipped:
            raise CocogenError(f"{path} is neither a file nor one of the shipped experiments: {', '.join(shipped)}.")
        path = shipped[str(path)]
    try:
        content = yaml.load(read_text(path), _StrictLoader)
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a key
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CocogenError(f"{path}, line {line}: not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, RecursionError):
        raise CocogenError(f"{path} is not valid YAML.") from None
    settings = _keyed(content, (*FLAGS, *_OF_A_FILE, *every_option()), str(path))
    settings = upgraded("experiment", {"format_version": 1} | settings, path)
    del settings["format_version"]
    for name in ("data", "schema"):
        if isinstance(given := settings.get(name), str) and (
            name == "data" or re.search(r"\.(py|json|ya?ml)(:[\w.]+)?$", given)
        ):
            settings[name] = str(path.parent / Path(given).expanduser())
    if "formats" in settings:
        settings["formats"] = [
            str(path.parent / name) if is_prompt_file(str(name)) else name for name in items_of(settings["formats"])
        ]
    return settings


def _keyed(content: Any, valid: tuple[str, ...], where: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise CocogenError(f"{where} must hold settings, such as `models:` and `tasks:`.")
    settings = with_field_names(content)
    refuse_unknown(f"setting in {where}:", settings, valid)
    if (as_turns := settings.pop("fewshot_as_multiturn", None)) is not None:  # the harness's name for the opposite
        settings["one_message"] = not validated(bool, as_turns, lambda _: "fewshot_as_multiturn")
    return {key: value for key, value in settings.items() if value is not None}


def experiment_of(flags: Mapping[str, Any], file: str | Path | None = None) -> Experiment:
    """Checks what the user has said. `flags` override the file, and one that is None was not given."""
    from_flags = _keyed(dict(flags), (*FLAGS, *every_option(), _OF_A_FILE[1]), "the flags")
    from_file = read_file(Path(file)) if file else {}
    given = from_file | from_flags
    cleaned = {name: clean(given[name]) for name in given if name in FLAGS and (clean := FLAGS[name]["clean"])}
    if "models" in from_file and "models" in from_flags:
        cleaned["models"] = _by_label(cleaned["models"], FLAGS["models"]["clean"](from_file["models"]))
    metadata = {PREFIX + name: given[name] for name in every_option() if name in given}
    experiment = validated(Experiment, {name: given[name] for name in given if name in FLAGS} | cleaned)
    Options.from_metadata(metadata, built_in_options())
    generation = parse_arguments(experiment.gen_kwargs, "gen_kwargs")
    if secret := next(filter(is_secret, generation), None):
        raise CocogenError(f"gen_kwargs are written to the logs, so {secret} belongs in model_args.")
    if not experiment.models and not experiment.model_args:
        raise CocogenError("Name the models, as in --models HuggingFaceTB/SmolLM2-135M.")
    return replace(experiment, gen_kwargs=generation, metadata=metadata)


def _by_label(named: Iterable[Any], in_the_file: Iterable[Any]) -> list[Any]:
    """Replaces each label of the file's models by its entry, so that `--models small` picks one of them."""
    entries: dict[Any, Any] = {}
    for entry in in_the_file:
        if isinstance(entry, dict):
            entries[entry.get("label")] = entry
        elif labelled := _LABELLED.fullmatch(str(entry)):
            entries[labelled[1].strip()] = entry
    return [entries.get(name, name) if isinstance(name, str) else name for name in named]


def models_of(experiment: Experiment) -> list[ModelSpec]:
    common = {name: value for name in _OF_A_MODEL if (value := getattr(experiment, name)) is not None}
    models: list[ModelSpec] = []
    for entry in experiment.models or [None]:
        model = _model_of(common, entry)
        if model.label and any(model.label == other.label for other in models):
            raise CocogenError(f"Two models are called {model.label}.")
        if model.given_function:
            # Nothing else tells two callables apart for certain, so each goes by the first name that it was given.
            same = (other.name for other in models if other.given_function == model.given_function)
            model = model.named(next(same, model.called))
            if any(other.name == model.name and other.given_function != model.given_function for other in models):
                raise CocogenError(f"Two functions are called {model.name}. Give the models as a mapping from labels.")
        models.append(model)
    return models


def _model_of(common: Mapping[str, Any], entry: Any) -> ModelSpec:
    """Makes a model of a name, `LABEL=NAME`, a callable, or settings that replace the common ones."""
    keys = ("name", "label", *_OF_A_MODEL, _OF_A_FILE[1])
    settings = _keyed(entry, keys, "models") if isinstance(entry, dict) else {"name": entry}
    if function := settings["name"] if callable(settings.get("name")) else None:
        settings["name"] = getattr(function, "__name__", type(function).__name__)
    elif labelled := _LABELLED.fullmatch(str(settings.get("name"))):
        settings |= {"label": labelled[1].strip(), "name": labelled[2].strip()}
    if function or (_FUNCTION_NAME.fullmatch(str(settings.get("name"))) and "model" not in settings):
        is_for_functions = common.get("model") == FUNCTION
        common = {name: common[name] for name in ("price", "model_args") if is_for_functions and name in common}
        settings["model"] = FUNCTION
    flags = validated(ModelFlags, {**common, **settings})
    arguments = {name: value for name in ("device", "batch_size") if (value := getattr(flags, name)) is not None}
    for source in (common, settings):
        arguments |= parse_arguments(source.get("model_args"), "model_args")
    backend = flags.model or "hf"
    chat = (flags.apply_chat_template and backend != FUNCTION) or backend in CHAT_CLIENTS
    layout = ChatLayout(chat, chat and not flags.one_message, flags.system_instruction or None)
    price = None if flags.price is None else Price.of(flags.price)
    spec = ModelSpec(backend, arguments, layout, price, str(settings.get("label", "")), function)
    return spec.named(str(settings["name"])) if settings.get("name") else spec
