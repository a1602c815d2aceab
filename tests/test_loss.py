import math

import pytest
import torch
from lm_eval.models.huggingface import HFLM

from tests.support import tiny
from tests.support.harness import evaluate, scores
from tests.support.tasks import CATALOG

TEXTS = {"a.py": "def tea():\n    return 'thé'\n", "sub/b.py": "x = 1\n"}


def test_loss_on_an_own_corpus_equals_the_models_own(cocogen, tmp_path):
    for name, text in {**TEXTS, ".hidden": "no"}.items():
        (path := tmp_path / "corpus/code" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    model, tokenizer = tiny.causal(), tiny.byte_tokenizer()
    options, folder = {"data": str(tmp_path / "corpus")}, tmp_path / "runs"
    results = evaluate("cocogen_loss_code", HFLM(model, tokenizer=tokenizer), options, folder, {"pretrained": "tiny"})
    rows = [torch.tensor([[0, *tokenizer.encode(text)]]) for text in TEXTS.values()]
    nats = sum(model(row, labels=row).loss.item() * (row.numel() - 1) for row in rows)
    size = len("".join(TEXTS.values()).encode())  # here a token is a byte
    found = scores(results, "cocogen_loss_code")
    assert found["loss_per_token"] == pytest.approx(nats / size, rel=1e-4)
    assert found["bits_per_byte"] == pytest.approx(nats / size / math.log(2), rel=1e-4)
    (row,) = cocogen("leaderboard", folder, "--json").json["losses"]
    assert (row["model"], row["loss_per_token"]) == ("tiny", found["loss_per_token"])


def test_by_default_both_tasks_measure_the_same_gold_structures(data):
    code, text = (CATALOG.loss_documents(kind, {})[0] for kind in ("code", "text"))
    assert list(code) == list(text)
    assert len(code) == 2 * 1085 + 54 + 398
    assert len({name.partition("/")[0] for name in list(code)[:4]}) == 4
    assert code["proscript_edges/0"].startswith("class ")
    assert text["proscript_edges/0"].startswith("Input = ")
