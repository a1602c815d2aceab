"""Times `graph_edit_distance` against networkx on pairs of proScript's graphs, and on a very large answer."""

import argparse
import random
import time

import networkx as nx

from cocogen_tasks import graph_edit_distance
from lm_eval_plugins.harness.catalog import Catalog


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=60)
    count = parser.parse_args().pairs
    scripts = [example.gold.to_networkx() for example in Catalog().setup("cocogen_proscript_script").split.examples]
    draw = random.Random(0)
    pairs = [draw.sample(scripts, 2) for _ in range(count)]

    start = time.perf_counter()
    ours = [graph_edit_distance(a, b).distance for a, b in pairs]
    middle = time.perf_counter()
    theirs = [nx.graph_edit_distance(a, b) for a, b in pairs]
    our_time, their_time = (middle - start) / count, (time.perf_counter() - middle) / count
    print(
        f"{count} pairs: {our_time * 1000:.2f} ms each, {their_time / our_time:.0f} times networkx; "
        f"equal: {ours == theirs}"
    )

    for nodes, edges, against in ((12, 16, (12, 16)), (12, 24, (12, 24)), (200, 260, (9, 10))):
        results, slowest = [], 0.0
        for seed in range(10):
            answer = nx.gnm_random_graph(nodes, edges, seed=seed, directed=True)
            other = nx.gnm_random_graph(*against, seed=seed + 100, directed=True)
            start = time.perf_counter()
            results.append(graph_edit_distance(answer, other))
            slowest = max(slowest, time.perf_counter() - start)
        exact = sum(result.exact for result in results)
        print(f"{nodes, edges} against {against} nodes and edges: {exact} of 10 exact, at most {slowest:.2f} s")


if __name__ == "__main__":
    main()
