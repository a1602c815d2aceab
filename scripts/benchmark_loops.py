"""Times the scoring of a whole split of looping answers, as a ratio to that of its gold answers."""

import time
from collections import Counter
from itertools import pairwise, product

import networkx as nx

from cocogen_tasks import Script
from cocogen_tasks.benchmarks.proscript.metrics import compare_shapes
from cocogen_tasks.scoring.scorer import Answer, Scorer
from lm_eval_plugins.harness.catalog import Catalog

LOOPS = {
    "40 separate edges": [(2 * n, 2 * n + 1) for n in range(40)],
    "a chain of 60": list(pairwise(range(60))),
    "20 chains of 3": [(3 * n + step, 3 * n + step + 1) for n in range(20) for step in (0, 1)],
    "a star of 50": [(0, n) for n in range(1, 50)],
    "a zigzag of 50": [(n, n + 1) if n % 2 else (n + 1, n) for n in range(50)],
    "a ladder of 40": [(n, n + step) for n in range(38) for step in (1, 2)],
    "6 to 6, all": list(product(range(6), range(6, 12))),
    "6 to 6, all but one each": [(a, b) for a, b in product(range(6), range(6, 12)) if b != a + 6],
    "6 to 6, at random": list(nx.bipartite.random_graph(6, 6, 0.6, seed=0).edges),
}


def main() -> None:
    setup = Catalog().setup("cocogen_proscript_script_text")
    scorer, examples = Scorer(setup), setup.split.examples

    def timed(texts: list[str]) -> tuple[float, Counter[str]]:
        compare_shapes.cache_clear()
        start = time.perf_counter()
        samples = scorer.score(Answer(one, (text,)) for one, text in zip(examples, texts, strict=True))
        return time.perf_counter() - start, Counter(flag for sample in samples for flag in sample.flags)

    gold = timed([setup.format.target(one.input, one.gold) for one in examples])[0]
    print(f"gold answers: {gold:.1f} s for {len(examples)}")
    for name, edges in LOOPS.items():
        seconds, flags = timed(
            [setup.format.target(examples[0].input, Script(("go",) * 8, tuple(edges)))] * len(examples)
        )
        print(
            f"{name}: {seconds:.1f} s, {seconds / gold:.1f} times gold; {flags['ged_upper_bound']} upper bounds",
            flush=True,
        )


if __name__ == "__main__":
    main()
