"""Simulates the gate on tickets with two rare classes, and prints how often it fails.

python scripts/simulate_classes.py [--trials 500]

Each rare class has nine rows. A model finds eight in nine of any class, and has four in five of the other values right.
In each trial, a share of the rows is answered anew, and the rest as in the baseline.
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.gate import check_against
from cocogen_tasks.statistics.named_pairs import compare
from lm_eval_plugins import score

COMMON, RARE, RARE_ROWS, USUAL_RECALL = ["billing", "delivery", "technical", "account"], ["fraud", "legal"], 9, 8 / 9
SCHEMA = {
    "properties": {
        "category": {"enum": COMMON + RARE},
        "refund": {"type": "boolean", "default": False},
        "products": {"type": "array", "items": {"type": "string"}},
        "summary": {"type": "string"},
    }
}


def gold(row: int) -> dict:
    category = RARE[row % 2] if row < 2 * RARE_ROWS else COMMON[row % len(COMMON)]
    return {"category": category, "refund": row % 5 == 0, "products": list("abc"), "summary": f"Row {row}"}


def answer(row: int, draw: random.Random) -> dict:
    own = gold(row)
    if draw.random() > USUAL_RECALL:
        own["category"] = draw.choice([one for one in COMMON + RARE if one != own["category"]])
    own["refund"] ^= draw.random() < 0.2
    own["products"] = [one if draw.random() < 0.8 else "other" for one in own["products"]]
    return own | ({"summary": "other"} if draw.random() < 0.2 else {})


def rates(rows: int, anew: float, fallen: int, trials: int) -> dict[str, float]:
    """In so many of the rare classes as `fallen`, six rows that the baseline found are lost."""
    counts = dict.fromkeys(("gate", "gate without fields and classes", "compare on one rare class"), 0)
    with TemporaryDirectory() as folder:
        data = Path(folder, "rows.jsonl")
        data.write_text("\n".join(json.dumps({"input": f"Row {row}", "output": gold(row)}) for row in range(rows)))

        def scored(answers: list[dict]) -> Series:
            texts = dict(enumerate(map(json.dumps, answers)))
            return score("cocogen_schema_json", texts, schema=SCHEMA, data=str(data))._series[0]

        for draw in map(random.Random, range(trials)):
            before = [answer(row, draw) for row in range(rows)]
            after = [answer(row, draw) if draw.random() < anew else one for row, one in enumerate(before)]
            for name in RARE[:fallen]:
                for row in [row for row in range(rows) if gold(row)["category"] == before[row]["category"] == name][:6]:
                    after[row] = after[row] | {"category": draw.choice(COMMON)}
            new, old = scored(after), scored(before)
            gate = check_against([new], [old], [], 0.01, None)
            counts["gate"] += not gate.passed
            whole = [*(check for check, _ in gate.checks), gate.together]
            counts["gate without fields and classes"] += any(map(gate.has_fallen, whole))
            counts["compare on one rare class"] += bool(compare([(new, old)], ["category=fraud"])[0][0].better)
    return {name: count / trials for name, count in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    for rows in (60, 200):
        for anew in (0.1, 1):
            for fallen in (0, 1, 2):
                found = rates(rows, anew, fallen, trials if not fallen else trials // 5)
                said = "; ".join(f"{name} {rate:.1%}" for name, rate in found.items())
                print(f"{rows} rows, {anew:.0%} answered anew, {fallen} rare classes fell: {said}", flush=True)


if __name__ == "__main__":
    main()
