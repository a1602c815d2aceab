"""Which checker tells best whether a value is right? One local model checks itself on SNIPS' weather requests.

python scripts/study_triage.py OUTPUT_FOLDER

Other notations, other shots and votes each take two more requests a row. Log-probabilities take none where a back end
gives them. The requests and their labels are by Coucke et al. (2018).
"""

import argparse
import json
import math
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from study_snips import rows_of, schema_of
from transformers import AutoModelForCausalLM, AutoTokenizer

from cocogen_tasks.runs.checked import CheckedRow
from cocogen_tasks.runs.run import Run
from cocogen_tasks.statistics.promise import step_for, steps_of
from cocogen_tasks.statistics.triage import Sorting, fitted
from lm_eval_plugins import run
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns

MODEL, INTENT, ROWS, SHOTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "GetWeather", 300, 10
PRECISIONS, DRAWS, LOG_PROBABILITY = (0.8, 0.9), 1000, "log-probability"


def ask(output: Path) -> None:
    flags = {"schema": schema_of(INTENT), "data": [*rows_of(INTENT, "train"), *rows_of(INTENT, "validate")]}
    flags |= {"models": MODEL, "model": "hf-shared-prefix", "model_args": "dtype=bfloat16", "apply_chat_template": True}
    flags |= {"gen_kwargs": "max_gen_toks=128", "shots": SHOTS, "subset": ROWS, "output": output}
    run(**flags, formats="json", seeds="1,2,3")
    run(**flags, formats="code,xml", seeds=1)
    run(**flags, formats="json", seeds=1, votes=2)


@torch.inference_mode()
def token_scores(own: Run) -> dict[str, list[tuple[int, int, float]]]:
    """Gives, by row, where each token of the answer starts and ends, and its log-probability."""
    (log,) = Path(own.source).parent.glob("samples_*.jsonl")
    lines = list(map(json.loads, log.read_text(encoding="utf-8").splitlines()))
    prompts = {line["doc"]["id"]: line["arguments"]["gen_args_0"]["arg_0"] for line in lines}
    tokenizer, model = (
        AutoTokenizer.from_pretrained(MODEL),
        AutoModelForCausalLM.from_pretrained(MODEL, dtype="bfloat16"),
    )
    cache, cached, found = None, [], {}
    for name, prompt in sorted(prompts.items(), key=lambda one: one[1]):
        before = tokenizer.encode(prompt, add_special_tokens=False)
        answer = tokenizer(own.by_id[name].completions[0], add_special_tokens=False, return_offsets_mapping=True)
        tokens = before + answer["input_ids"]
        pairs = zip(cached, before[:-1], strict=False)
        if shared := len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))):
            cache.crop(shared - len(cached))
        result = model(torch.tensor([tokens[shared:]]), past_key_values=cache if shared else None, use_cache=True)
        cache, cached = result.past_key_values, tokens
        scores = result.logits[0, len(before) - shared - 1 : -1].float().log_softmax(-1)
        each = zip(answer["offset_mapping"], scores, answer["input_ids"], strict=True)
        found[name] = [(start, end, float(row[token])) for (start, end), row, token in each]
    return found


def with_log_probabilities(rows: list[CheckedRow], own: Run) -> list[CheckedRow]:
    """Adds a checker whose support of a value is the probability of its name and its text together."""
    scores, changed = token_scores(own), []
    for row in rows:
        text, claims = own.by_id[row.example.id].completions[0], []
        for claim in row.claims:
            written = re.search(rf'"{re.escape(claim.path)}":\s*"[^"]*"', text)
            first, last = written.span() if written else (0, len(text))
            total = sum(score for start, end, score in scores[row.example.id] if start < last and end > first)
            claims.append(replace(claim, support={**claim.support, LOG_PROBABILITY: math.exp(total)}))
        changed.append(replace(row, claims=claims))
    return changed


def measured(rows: list[CheckedRow], checkers: list[str]) -> np.ndarray:
    """Gives the AUROC and the shares accepted: first on the rows, and then on draws of them, for the intervals."""
    rule = fitted(rows, range(len(rows)), checkers).rule
    tables = []
    for row in rows:
        each = zip(row.claims, rule.confidences(row.claims, row.fold), row.scored, strict=True)
        own = [(confidence, leaf.outcome == "right") for claim, confidence, leaf in each if claim.value is not None]
        tables.append(np.array(own).reshape(-1, 2))
    random, found = np.random.default_rng(0), []
    for drawn in [range(len(rows)), *random.integers(len(rows), size=(DRAWS, len(rows)))]:
        confidences, are_right = np.concatenate([tables[at] for at in drawn]).T
        numbers = np.repeat(np.arange(len(rows)), [len(tables[at]) for at in drawn])
        steps = steps_of(confidences, are_right.astype(bool), numbers)
        shares = [step.share if (step := step_for(steps, precision)) else 0 for precision in PRECISIONS]
        found.append([roc_auc_score(are_right, confidences), *shares])
    return np.array(found)


def with_intervals(figures: np.ndarray) -> str:
    lows, highs = np.percentile(figures[1:], [2.5, 97.5], axis=0)
    return " | ".join(
        f"{one:.2f} [{low:.2f}, {high:.2f}]" for one, low, high in zip(figures[0], lows, highs, strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    ask(output := parser.parse_args().output)
    found = (stored := StoredRuns(Catalog())).series(output)
    own = next(series for series in found if len(series.runs) == 3)
    sorting = Sorting.of(own, found, stored.task_of, 0.9)
    rows, sources = with_log_probabilities(sorting.evidence, own.first), sorting.checkers
    kinds = {
        "none": [],
        "other notations": [one.name for one in sources if one.run.signature.format != "json"],
        "other shots": [one.name for one in sources if one.run.signature.seed != 1],
        "sampled votes": [one.name for one in sources if one.task],
        "log-probabilities": [LOG_PROBABILITY],
    }
    print(f"{sorting.fit.steps[-1].precision:.3f} of the values are right. AUROC, and accepted at {PRECISIONS}:")
    figures = {kind: measured(rows, checkers) for kind, checkers in kinds.items()}
    for kind, own_figures in figures.items():
        gap = with_intervals(own_figures - figures["other shots"])
        print(f"{kind}: {with_intervals(own_figures)}; less other shots: {gap}")


if __name__ == "__main__":
    main()
