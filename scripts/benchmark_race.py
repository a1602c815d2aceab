"""Replays published right-or-wrong verdicts as races, in many random orders, and counts the requests.

The file has a line for each model and category: `model`, `of` for the number of examples, and the positions of the
`wrong` ones. If banditeval is installed, it is measured beside the race.
"""

import argparse
import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cocogen_tasks.statistics.contest import USUAL_MARGIN, Contest, Contestant, Showing
from cocogen_tasks.statistics.rounds import rounds
from cocogen_tasks.statistics.significance import Estimate
from cocogen_tasks.statistics.verdict import decide


def read_scores(path: Path) -> np.ndarray:
    """By model and example."""
    rows: dict[str, list[float]] = {}
    for line in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        rows.setdefault(line["model"], []).extend(str(at) not in line["wrong"] for at in range(line["of"]))
    return np.array(list(rows.values()), dtype=float)


def race(scores: np.ndarray) -> tuple[float, list[int]]:
    """The share of the requests that were sent, and the models that are not beaten."""
    sizes, running = rounds(scores.shape[1]), list(range(len(scores)))
    showings: list[list[Showing]] = [[] for _ in scores]
    for size in sizes:
        for at in running:
            own = scores[at : at + 1, :size]
            showings[at].append(Showing(own.mean(), Estimate.of(own.mean(), own)))
        contestants = [Contestant(str(at), "", "", tuple(own)) for at, own in enumerate(showings)]
        verdict = decide(Contest(contestants, "accuracy", USUAL_MARGIN, rounds=sizes))
        running = [int(place.contestant.model) for place in verdict.unbeaten]
        if verdict.is_settled:
            break
    return sum(one.size for one in contestants) / scores.size, running


def banditeval_choice(scores: np.ndarray, share: float) -> int:
    """By its UCB-E, with this share of the requests."""
    import torch
    from banditeval.bandits import upper_confidence_bound_exploration

    truth, seen = torch.tensor(scores, dtype=torch.float32), torch.full(scores.shape, torch.nan)
    while (~seen.isnan()).sum() < share * scores.size:
        models, examples = upper_confidence_bound_exploration(seen, a=1, batch_size=32)
        seen[models, examples] = truth[models, examples]
    return int(seen.nanmean(dim=1).argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--shuffles", type=int, default=300)
    arguments = parser.parse_args()
    scores, draw = read_scores(arguments.file), np.random.default_rng(0)
    best, orders = scores.mean(axis=1).argmax(), [draw.permutation(scores.shape[1]) for _ in range(arguments.shuffles)]
    shares, left = zip(*(race(scores[:, order]) for order in orders), strict=True)
    print(f"{len(scores)} contestants, {scores.shape[1]:,} examples, {len(orders)} shuffles")
    print(
        f"race: {np.mean(shares):.1%} of the requests (from {min(shares):.1%} to {max(shares):.1%}), "
        f"kept the best in {np.mean([best in own for own in left]):.1%}, with {np.mean(list(map(len, left))):.1f} left"
    )
    if not find_spec("banditeval"):
        print("banditeval is not installed.")
        return
    import torch

    torch.manual_seed(0)
    for share in (0.05, 0.15, float(np.mean(shares))):
        named = np.mean([banditeval_choice(scores[:, order], share) == best for order in orders])
        print(f"banditeval with {share:.1%} of the requests: named the best in {named:.1%}")


if __name__ == "__main__":
    main()
