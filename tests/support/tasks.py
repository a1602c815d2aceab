from functools import cache

from lm_eval_plugins.catalog import Catalog

CATALOG = Catalog()
#: Every registered task but those on the bundled sample, which repeat their formats.
TASKS = [name for name in CATALOG.generation_tasks if not CATALOG.spec(name).sample]
FOUR = CATALOG.expand(["cocogen"])
EDGES, SAMPLE_EDGES = "cocogen_proscript_edges", "cocogen_sample_proscript_edges"


@cache
def setup(task, **options):
    return CATALOG.setup(task, {f"cocogen_{name}": value for name, value in options.items()})


def sample_examples(task):
    return setup(CATALOG.task_of(CATALOG.spec(task).benchmark.name, "code", sample=True)).split.examples


def gold_completion(task, example):
    return setup(task).format.target(example.input, example.gold)
