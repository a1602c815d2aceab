import json
from pathlib import Path

from lm_eval_plugins import verdict
from tests.support.improving import OWN, SCHEMA, answering, by_luck

TUNED = "these rows have been tuned on: 2 versions"


def run(cocogen, server, *flags, formats="mine.txt"):
    return cocogen(
        "run", *server.flags("local-chat-completions"), *OWN, "--limit", 20, "--formats", formats, *flags
    ).out


def test_an_edited_prompt_is_told_so_in_each_verdict_but_the_gates(cocogen, server):
    answering(server, by_luck(0.8))
    Path("mine.txt").write_text("Read {input}")
    assert "tuned" not in run(cocogen, server)
    cocogen("gate", "runs", "--save-baseline", "baseline.json")
    Path("mine.txt").write_text("Read well {input}")
    assert TUNED in (printed := run(cocogen, server)) and "cocogen improve" in printed
    assert TUNED in cocogen("compare", "runs", "mine@1", "mine@2").out
    assert TUNED in cocogen("leaderboard", "runs").out
    assert "tuned" in [note["kind"] for note in verdict("runs").attrs["notes"]]
    assert "tuned" not in cocogen("leaderboard", "runs/mine@1").out
    assert "tuned" not in cocogen("gate", "runs", "--baseline", "baseline.json").out


def test_a_description_is_wording_and_other_shots_or_another_model_are_not(cocogen, server):
    answering(server, by_luck(0.8))
    run(cocogen, server, formats="json")
    assert "tuned" not in run(cocogen, server, "--shots", "0,5", "--again", formats="json")
    described = SCHEMA["properties"] | {"town": {"type": "string", "description": "Where it goes."}}
    Path("schema.json").write_text(json.dumps(SCHEMA | {"properties": described}))
    assert TUNED in run(cocogen, server, formats="json")
