"""What SmolLM3-3B wrote in scripts/check_real_model.py. A model checked each expected reading against its text."""

from pathlib import Path

import pytest

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.formats.reading.thinking import has_thinking
from cocogen_tasks.scoring.scorer import Answer, read_answer
from tests.support import orders
from tests.support.command import read_lines
from tests.support.tasks import setup

ORDERS, CALLS = (read_lines(Path(__file__).with_name(f"smollm3_{name}.jsonl")) for name in ("orders", "calls"))
OPTIONS = {"schema": f"{orders.FOLDER}/orders.py:Order", "data": str(orders.FOLDER / "orders.jsonl")}


@pytest.mark.parametrize("case", ORDERS, ids=lambda case: f"{case['check']}-{case['task']}-{case['id']}")
def test_an_order(case):
    options = OPTIONS | {"constrained": "constrained" in case["check"]}
    own, reply = orders.setup_of(options, case["task"].removeprefix("cocogen_schema")), Reply(**case["reply"])
    reading = read_answer(own, Answer(own.split.by_id[case["id"]], (case["completion"],), replies=(reply,)))
    assert (reading.structure, set(reading.flags)) == (case["prediction"], set(case["flags"]))
    assert has_thinking(case["completion"], reply) == (
        "thinking" in case["check"] or case["check"] == "fast-constrained"
    )


def test_calls_that_the_server_left_as_text(data):
    own, reply = setup("cocogen_bfcl_tool"), Reply(finish_reason="stop", not_called=True)
    for case in CALLS:
        question = own.split.by_id[case["id"]]
        reading = read_answer(own, Answer(question, (case["completion"],), replies=(reply,)))
        assert len(reading.structure.calls) == case["completion"].count("<tool_call>")
        assert own.benchmark.mistakes(question, reading.structure) == case["mistakes"]
        assert ("no_call" in reading.flags, reading.well_formed) == (True, False)
