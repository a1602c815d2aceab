from functools import cache

from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns

CATALOG = Catalog()
#: Every task on published data. Those on the bundled sample repeat their formats.
TASKS = [
    name for name in CATALOG.generation_tasks if (own := CATALOG.spec(name)).benchmark.origin.sample and not own.sample
]
#: Those of them that need no server.
EVERYWHERE = [task for task in CATALOG.expand(["cocogen_formats"]) if task in TASKS]
FOUR = CATALOG.expand(["cocogen"])
EDGES, SAMPLE_EDGES = "cocogen_proscript_edges", "cocogen_sample_proscript_edges"


@cache
def setup(task, **options):
    return CATALOG.setup(task, {f"cocogen_{name}": value for name, value in options.items()})


def sample_examples(task):
    return setup(CATALOG.task_of(CATALOG.spec(task).benchmark.name, "code", sample=True)).split.examples


def gold_completion(task, example):
    return setup(task).format.target(example.input, example.gold)


def sample_folder(task):
    """The bundled examples, as a folder of own data."""
    benchmark = CATALOG.spec(task).benchmark
    return setup(CATALOG.task_of(benchmark.name, "code", sample=True)).folder.root


def score_file(task, path, **options):
    stored = StoredRuns(CATALOG, [task], {f"cocogen_{name}": value for name, value in options.items()})
    return stored.answers(task, path).scored(path.stem)
