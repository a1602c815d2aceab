"""Replays published scores as races, in many random orders, and counts the requests and the dollars.

Give BFCL's `expected.jsonl`, or a CSV with a row for each question and a column for each model, as SOB's. A model's
mean over all questions is taken as its true score. If banditeval is installed, it is measured beside the race.
"""

import argparse
import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cocogen_tasks.core.metric import Metric
from cocogen_tasks.statistics.contest import USUAL_MARGIN, Contest, Contestant
from cocogen_tasks.statistics.multiple_tests import rounds
from cocogen_tasks.statistics.racing import to_ask_next
from cocogen_tasks.statistics.significance import Estimate
from cocogen_tasks.statistics.verdict import Verdict, decide


def read_scores(path: Path) -> np.ndarray:
    """Gives the scores by model and example."""
    if path.suffix == ".csv":
        import pandas as pd

        return pd.read_csv(path, index_col=0).to_numpy(float).T
    rows: dict[str, list[float]] = {}
    for line in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        rows.setdefault(line["model"], []).extend(str(at) not in line["wrong"] for at in range(line["of"]))
    return np.array(list(rows.values()), dtype=float)


def race(scores: np.ndarray, prices: np.ndarray | None = None, prompts: int = 1) -> Verdict:
    """Runs the product's own race. Each contestant is named by its position."""
    sizes, merits = rounds(scores.shape[1]), [() for _ in scores]
    asked = range(len(scores))
    while True:
        for at in asked:
            rows = scores[at : at + 1, : sizes[len(merits[at])]]
            clusters = tuple((np.arange(rows.size) % prompts).tolist())
            merits[at] += (Estimate.of(rows.mean(), rows, clusters=clusters),)
        contestants = [
            Contestant(
                str(at),
                str(at),
                "",
                tuple(merit.value for merit in own),
                own,
                expenses={} if prices is None else {"dollars": prices[at]},
            )
            for at, own in enumerate(merits)
        ]
        verdict = decide(Contest(contestants, Metric("score"), USUAL_MARGIN, widest=1, rounds=sizes))
        if not (asked := [int(one.name) for one in to_ask_next(verdict)]):
            return verdict


def outcome(scores: np.ndarray, truth: np.ndarray, prices: np.ndarray | None = None, prompts: int = 1) -> dict:
    verdict = race(scores, prices, prompts)
    asked = np.array([one.merits[-1].size for one in verdict.contest.contestants]) / scores.shape[1]
    choice = int(verdict.recommended.contestant.name)
    found = {
        "requests": asked.mean(),
        "the choice is within the margin": truth.max() - truth[choice] < USUAL_MARGIN,
        "it is shown to be": bool(verdict.recommended.good_enough),
        "a bound is false": any(
            one.loss_at_most < truth.max() - truth[int(one.contestant.name)] - 1e-9 for one in verdict.results
        ),
    }
    if prices is not None:
        found["dollars"] = np.average(asked, weights=prices)
        found["its price, of the best one's"] = prices[choice] / prices[truth.argmax()]
    return found


def just_outside(scores: np.ndarray) -> np.ndarray:
    """Scales the scores so that every rival of the best model is behind it by a little more than the margin."""
    truth = scores.mean(axis=1)
    wanted = np.full(len(truth), truth.min() - 1.05 * USUAL_MARGIN)
    wanted[truth.argmax()] = truth.min()
    return scores * (wanted / truth)[:, None]


def replayed(scores: np.ndarray, shuffles: int, has_prices: bool = False, prompts: int = 1) -> dict[str, float]:
    """Gives the mean outcome. Made-up prices span a factor of 30, and better models tend to be dearer."""
    draw, truth, outcomes = np.random.default_rng(0), scores.mean(axis=1), []
    for _ in range(shuffles):
        order = (truth.argsort().argsort() + draw.normal(0, len(truth) / 4, len(truth))).argsort().argsort()
        prices = np.geomspace(1, 30, len(truth))[order] if has_prices else None
        outcomes.append(outcome(scores[:, draw.permutation(scores.shape[1])], truth, prices, prompts))
    return {name: float(np.mean([one[name] for one in outcomes])) for name in outcomes[0]}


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
    parser.add_argument("--shuffles", type=int, default=200)
    arguments = parser.parse_args()
    scores, shuffles = read_scores(arguments.file), arguments.shuffles
    print(f"{len(scores)} contestants, {scores.shape[1]:,} examples, {shuffles} shuffles")
    cases = {
        "as published": (scores, False, 1),
        "dealt among 32 prompts": (scores, False, 32),
        "with made-up prices": (scores, True, 1),
        "all rivals just outside the margin": (just_outside(scores), False, 1),
        "the same, with made-up prices": (just_outside(scores), True, 1),
    }
    for title, (own, has_prices, prompts) in cases.items():
        found = replayed(own, shuffles, has_prices, prompts)
        print(f"{title}: {', '.join(f'{name} {share:.1%}' for name, share in found.items())}", flush=True)
    if not find_spec("banditeval"):
        print("banditeval is not installed.")
        return
    import torch

    torch.manual_seed(0)
    draw, truth = np.random.default_rng(0), scores.mean(axis=1)
    for share in (0.05, 0.15, 0.3):
        chosen = [banditeval_choice(scores[:, draw.permutation(scores.shape[1])], share) for _ in range(shuffles)]
        within = np.mean(truth.max() - truth[chosen] < USUAL_MARGIN)
        print(f"banditeval with {share:.0%} of the requests: the choice is within the margin {within:.1%}")


if __name__ == "__main__":
    main()
