"""Structures for the user's own inputs, from any model of the harness."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.queries import Query, as_query, benchmark_of
from cocogen_tasks.errors import CocogenError
from cocogen_tasks.fewshot.choice import DEFAULT_SEED
from cocogen_tasks.fewshot.prompts import Layout
from cocogen_tasks.options import PREFIX, Options
from cocogen_tasks.report import diagrams
from cocogen_tasks.results.scoring import read_completions
from cocogen_tasks.results.series import grouped
from cocogen_tasks.setup import Setup
from cocogen_tasks.structures import Example, Explanation, Script, StateTable
from lm_eval_plugins.backends import describe
from lm_eval_plugins.catalog import Catalog
from lm_eval_plugins.loading import ModelSpec, parse_arguments
from lm_eval_plugins.planning import Prompter

logger = logging.getLogger("lm_eval.cocogen")
Given = Query | str | Mapping[str, Any]


class UnreadableAnswer(CocogenError):
    """Its message holds the model's raw text."""


@dataclass(frozen=True)
class Generated:
    input: Query
    #: None if nothing in the answer could be read.
    structure: Script | StateTable | Explanation | None
    #: The model's raw text, one for each vote.
    completions: tuple[str, ...]
    cut_off: bool

    def require(self) -> Script | StateTable | Explanation:
        if self.structure is None:
            raise UnreadableAnswer(f"The answer is unreadable. The model wrote:\n{self.completions[0]}")
        return self.structure

    def to_json(self) -> dict[str, Any]:
        structure = self.structure and {k: v for k, v in asdict(self.structure).items() if k != "stated_actions"}
        read = {"structure": structure, "parsed": structure is not None, "cut_off": self.cut_off}
        return {"input": asdict(self.input), **read, "completions": list(self.completions)}

    def to_networkx(self) -> Any:
        """A `DiGraph` whose nodes and edges have their text as `label`."""
        return self.require().to_networkx()

    def to_table(self) -> dict[str, list[Any]]:
        """Columns, as `pandas.DataFrame` takes them: a participant's places by step, or else the edges."""
        if isinstance(structure := self.require(), StateTable):
            return structure.to_table()
        graph = structure.to_networkx()
        rows = [(graph.nodes[a]["label"], text, graph.nodes[b]["label"]) for a, b, text in graph.edges(data="label")]
        return {name: [row[index] for row in rows] for index, name in enumerate(("source", "relation", "target"))}

    def to_dot(self) -> str:
        return diagrams.to_dot(self.require())

    def to_mermaid(self) -> str:
        return diagrams.to_mermaid(self.require())

    def to_svg(self) -> str:
        return diagrams.to_svg(self.require())


def generate(
    inputs: Given | Iterable[Given],
    model: Any = "hf",
    model_args: str | Mapping[str, Any] | None = None,
    *,
    format: str = "code",
    shots: int | None = None,
    seed: int = DEFAULT_SEED,
    bundled: bool = True,
    gen_kwargs: str | Mapping[str, Any] | None = None,
    apply_chat_template: bool = False,
    fewshot_as_multiturn: bool = True,
    system_instruction: str | None = None,
    include_path: Sequence[str | Path] = (),
    **options: Any,
) -> list[Generated]:
    """One result for each input, in order. `model` is a back end's name, or a model that the harness has loaded.

    Shots come from the bundled examples, from the benchmark's if `bundled` is False, or from the folder `data`.
    `options` are the `cocogen_` options without that prefix, such as `votes=5`.
    """
    queries = [as_query(one) for one in ([inputs] if isinstance(inputs, Query | str | Mapping) else inputs)]
    catalog = Catalog([Path(path) for path in ([include_path] if isinstance(include_path, str) else include_path)])
    chosen = Options.from_metadata({PREFIX + name: value for name, value in options.items()})
    kinds = grouped(range(len(queries)), lambda index: benchmark_of(queries[index]))
    setups = {name: _setup(catalog, name, format, chosen, bundled) for name in kinds}
    settings = parse_arguments(gen_kwargs, "gen_kwargs")
    layout = Layout(apply_chat_template, apply_chat_template and fewshot_as_multiturn, system_instruction)
    spec = ModelSpec(model if isinstance(model, str) else "hf", parse_arguments(model_args, "model_args"))
    loaded = spec.load() if isinstance(model, str) and queries else model
    results: dict[int, Generated] = {}
    for name, indices in kinds.items():
        setup, template = setups[name], loaded.apply_chat_template if layout.chat else None
        count = min(setup.benchmark.shots, len(setup.pool)) if shots is None else shots
        prompter = Prompter(setup, count, seed, layout, template)
        own = _ask(loaded, spec, prompter, settings, [queries[index] for index in indices])
        results.update(zip(indices, own, strict=True))
    return [results[index] for index in range(len(queries))]


def _setup(catalog: Catalog, benchmark: str, form: str, options: Options, bundled: bool) -> Setup:
    on_sample = bundled and not options.data and options.examples != "released"
    spec = replace(catalog.spec(catalog.task_of(benchmark, form)), sample=on_sample)
    setup = Setup(spec, replace(options, split="train" if options.data else None))
    setup.check_data()
    return setup


def _ask(
    model: Any, spec: ModelSpec, prompter: Prompter, settings: dict[str, Any], given: list[Query]
) -> list[Generated]:
    from lm_eval.api.instance import Instance

    setup, backend = prompter.setup, describe(model, "max_length" in spec.arguments)
    queries = [Example(f"input-{index}", one, setup.benchmark.nothing(one)) for index, one in enumerate(given)]
    plan = prompter.plan(backend, settings, queries)
    for note in plan.cautions:
        logger.warning("%s", note)
    if plan.generation["do_sample"]:
        import transformers

        transformers.set_seed(prompter.seed)
    requests = [
        Instance("generate_until", {}, (prompter.prompt(query, plan.shots[query.id]), own), 0)
        for query in queries
        for own in prompter.requests(plan, backend, query)
    ]
    try:
        texts = iter(model.generate_until(requests))
    except Exception as error:  # back ends raise anything
        raise CocogenError(f"The model failed: {spec.explain(error)}") from None
    results = []
    for one in given:
        completions = tuple(next(texts) or "" for _ in range(setup.options.votes))
        reading = read_completions(setup, one, completions)
        results.append(Generated(one, reading.structure, completions, not reading.complete))
    return results
