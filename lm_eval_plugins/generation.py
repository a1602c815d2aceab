"""Structures for the user's own inputs, from any model of the harness."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, is_dataclass, replace
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks import Split, implied_tasks
from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.core.replies import Price
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.folders import NoFiles
from cocogen_tasks.prompting.frame import ChatLayout
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.queries import as_query
from cocogen_tasks.prompting.shots import DEFAULT_SEED
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.report import diagrams
from cocogen_tasks.runs.models import is_fine_tuned
from cocogen_tasks.scoring.scorer import flags_of, read_answer
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog, Folders
from lm_eval_plugins.harness.loading import CHAT_CLIENTS, ModelSpec, parse_arguments
from lm_eval_plugins.harness.local_models import template_of
from lm_eval_plugins.hosted.dispatch import CapReached, Dispatcher

logger = logging.getLogger("lm_eval.cocogen")
NOT_ASKED = "not_asked"


class UnreadableAnswer(CocogenError):
    """An error that says that no structure could be read. Its message holds the model's raw text."""


@dataclass(frozen=True)
class Generated:
    """What a model wrote for one input, with the structure that was read from it."""

    input: Any
    #: The benchmark's own type, such as `Script`. None if nothing in the answer could be read.
    structure: Any
    #: The model's raw text, one for each vote.
    completions: tuple[str, ...]
    cut_off: bool
    #: What is wrong with it, such as `cycle`, in the names of a log's flags.
    faults: tuple[str, ...] = ()
    #: The input's own, if it had one.
    id: str | None = None

    def require(self) -> Any:
        """Gives the structure, or raises `UnreadableAnswer` if there is none."""
        if self.structure is None:
            raise UnreadableAnswer(f"The answer is unreadable. The model wrote:\n{self.completions[0]}")
        return self.structure

    def _drawable(self) -> Any:
        if not hasattr(self.require(), "to_networkx"):
            raise CocogenError("This structure is not a graph, so it can only be given as JSON.")
        return self.structure

    def to_json(self) -> dict[str, Any]:
        read = {"structure": _as_json(self.structure), "parsed": self.structure is not None, "cut_off": self.cut_off}
        return {
            **({} if self.id is None else {"id": self.id}),
            "input": _as_json(self.input),
            **read,
            "faults": list(self.faults),
            "completions": list(self.completions),
        }

    def to_networkx(self) -> Any:
        """Gives a `DiGraph` whose nodes and edges have their text as `label`."""
        return self._drawable().to_networkx()

    def to_table(self) -> dict[str, list[Any]]:
        """Gives columns that `pandas.DataFrame` takes: each participant's places by step, or else the edges."""
        return dict(self._drawable().to_table())

    def to_dot(self) -> str:
        return diagrams.to_dot(self._drawable())

    def to_mermaid(self) -> str:
        return diagrams.to_mermaid(self._drawable())

    def to_svg(self) -> str:
        return diagrams.to_svg(self._drawable())


def _as_json(value: Any) -> Any:
    if not is_dataclass(value) or isinstance(value, type):
        return to_jsonable_python(value, by_alias=True, fallback=str)
    return {name: part for name, part in asdict(value).items() if part is not None}


def benchmarks_for(catalog: Catalog, task: str | None, metadata: Mapping[str, Any]) -> list[AnyBenchmark]:
    if task := task or next(iter(implied_tasks(metadata)), None):
        spec = catalog.spec(task)
        return [spec.configured(spec.options_in(metadata)).benchmark]
    return list(catalog.benchmarks.values())


def generate(
    inputs: Any,
    model: Any = "hf",
    model_args: str | Mapping[str, Any] | None = None,
    *,
    format: str | None = None,
    task: str | None = None,
    shots: int | None = None,
    seed: int = DEFAULT_SEED,
    bundled: bool = True,
    gen_kwargs: str | Mapping[str, Any] | None = None,
    apply_chat_template: bool = False,
    fewshot_as_multiturn: bool = True,
    system_instruction: str | None = None,
    include_path: Folders = (),
    price: Any = None,
    max_cost: float | None = None,
    **options: Any,
) -> list[Generated]:
    """Asks a model for the structure of each input, and gives the results in order.

    `model` is a back end's name, or a model that the harness has loaded. An input's fields or type say which benchmark
    it is of, unless `task` does. `format` is by default that of `task`, or else `code`.

    Shots come from the bundled examples, from the benchmark's if `bundled` is False, or from the folder `data`.
    `options` are the `cocogen_` options without that prefix, such as `votes=5`.
    """
    catalog = Catalog(include_path)
    is_one = isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable)
    metadata = {PREFIX + name: value for name, value in options.items()}
    among = benchmarks_for(catalog, task, metadata)
    queries = [as_query(given_input, among) for given_input in ([inputs] if is_one else inputs)]
    spec = ModelSpec(model if isinstance(model, str) else "hf", parse_arguments(model_args, "model_args"))
    spec = replace(spec, given_price=None if price is None else Price.of(price))
    if max_cost is not None and not (spec.is_hosted and spec.price):
        raise CocogenError(f"--max-cost needs a model behind a server, and its price. Give --price for {spec.name}.")
    chat = apply_chat_template or spec.backend in CHAT_CLIENTS
    layout = ChatLayout(chat, chat and fewshot_as_multiturn, system_instruction)
    settings = parse_arguments(gen_kwargs, "gen_kwargs")
    kinds = grouped(range(len(queries)), lambda index: queries[index].benchmark.name)
    prompters = {}
    for name in kinds:
        own_task = task if task and not format else catalog.task_of(name, format or "code")
        setup = _setup(catalog.spec(own_task), metadata, bundled)
        count = min(setup.usual_shots(layout.chat), len(setup.pool)) if shots is None else shots
        prompters[name] = Prompter(setup, count, seed, layout, None, settings, is_fine_tuned(spec.arguments))
        _ = prompters[name].schema  # a format without one is refused before the model is loaded
    loaded = spec.load() if isinstance(model, str) and queries else model
    results: dict[int, Generated] = {}
    with Dispatcher(max_cost) as dispatcher:
        for name, indices in kinds.items():
            prompter = replace(prompters[name], template=template_of(loaded) if layout.chat else None)
            generateds = _ask(loaded, spec, prompter, [queries[index].input for index in indices], dispatcher)
            results.update(zip(indices, generateds, strict=True))
    return [replace(results[index], id=query.id) for index, query in enumerate(queries)]


def _setup(spec: Task, metadata: Mapping[str, Any], bundled: bool) -> Task:
    options = spec.options_in(metadata)
    on_sample = bundled and bool(spec.benchmark.origin.sample) and not options.data and options.examples != "released"
    setup = replace(spec, sample=on_sample).configured(replace(options, split="train" if options.data else None))
    if isinstance(setup.folder, NoFiles):
        setup.split, setup.pool = Split([Example("shape", *setup.benchmark.shape())]), []
    setup.check_data()
    return setup


def _ask(
    model: Any, spec: ModelSpec, prompter: Prompter, given: Sequence[Any], dispatcher: Dispatcher
) -> list[Generated]:
    from lm_eval_plugins.running.ask import Asker, ask_and_wait
    from lm_eval_plugins.running.habits import Trials
    from lm_eval_plugins.running.requests import answers_of, requests_of

    setup = prompter.setup
    queries = [Example(f"input-{index}", query, setup.benchmark.nothing(query)) for index, query in enumerate(given)]
    asker = Asker(model, dispatcher, price=spec.price)
    backend = describe(model, spec.arguments)
    with suppress(CapReached):  # which the real requests meet too
        backend = Trials(asker).with_habits(backend, prompter.template, [prompter])
    fitted = prompter.fitted(backend, queries)
    for note in fitted.cautions:
        logger.warning("%s", note)
    if fitted.used["do_sample"]:
        import transformers

        transformers.set_seed(prompter.seed)
    requests = requests_of(fitted, queries)
    try:
        ask_and_wait(asker, requests)
    except CapReached as reached:
        logger.warning("%s The rest is marked %s.", reached, NOT_ASKED)
    except Exception as error:  # back ends raise anything
        raise CocogenError(f"The model failed: {spec.explain(error)}") from None
    answers, results = (
        {
            answer.example.id: answer
            for answer in answers_of([request for request in requests if request.text is not None])
        },
        [],
    )
    for query in queries:
        if (answer := answers.get(query.id)) is None:
            results.append(Generated(query.input, None, ("",), False, (NOT_ASKED,)))
            continue
        asked, reading = answer.example.input, read_answer(setup, answer, fitted.backend.think_end_token)
        faults = flags_of(reading)
        if reading.structure is not None:
            faults += setup.benchmark.faults(asked, reading.structure, setup.split.rules)
        results.append(Generated(asked, reading.structure, answer.completions, not reading.complete, tuple(faults)))
    return results
