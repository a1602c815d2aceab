import xml.etree.ElementTree as ET

import pytest

from cocogen_tasks import Argument, Goal, Paragraph, Script
from lm_eval_plugins import UnreadableAnswer, generate
from tests.support.command import write_lines
from tests.support.harness import Replay
from tests.support.tasks import setup

TEXT = 'say "hi" <b>&amp;</b> \\N]'
SCRIPT = setup("cocogen_proscript_script").format.target(Goal("", 2), Script((TEXT, "leave"), ((0, 1),)))


@pytest.fixture(autouse=True)
def _no_data(monkeypatch):
    monkeypatch.delenv("COCOGEN_DATA_DIR", raising=False)


def test_each_kind_of_input_gives_its_structure():
    answers = {
        "steps = 7": SCRIPT,
        "def get_relations(self):": 'return [\n"step1 -> step0",\n]',
        "def init():": '\n\t\tstate_0 = "UNK"\n\tdef melts():\n\t\tstate_0 = None\n',
        "self.graph =": ' "(a; causes; b)"',
    }
    model = Replay(lambda request: next(text for end, text in answers.items() if request.args[0].endswith(end)))
    inputs = ["greet", Paragraph(("It melts.",), ("ice",)), {"steps": ["a", "b"]}, Argument("x", "y", "counter")]
    script, table, edges, explanation = generate(inputs, model)
    assert list(script.to_networkx().edges) == [(0, 1)]
    assert table.to_table() == {"ice": ["?", None]}
    assert edges.structure == Script(("a", "b"), ((1, 0),))
    assert explanation.to_table() == {"source": ["a"], "relation": ["causes"], "target": ["b"]}
    assert all("# END" in prompt for prompt in model.prompts)


def test_text_stays_text_in_every_drawing():
    (result,) = generate("greet", Replay(lambda _: SCRIPT))
    assert TEXT in [node.text for node in ET.fromstring(result.to_svg()).findall(".//{*}text")]
    assert 'n0["say #34;hi#34; #60;b#62;#38;amp#59;#60;#47;b#62; #92;N#93;"]' in result.to_mermaid()


def test_an_unreadable_answer_is_reported_with_its_raw_text(cocogen, server):
    with pytest.raises(UnreadableAnswer, match="No idea"):
        generate("greet", Replay(lambda _: "No idea."))[0].to_dot()
    server.answer = lambda body: "No idea."
    outcome = cocogen("generate", "--goal", "greet", *server.flags(), status=1)
    assert outcome.json["results"][0]["completions"] == ["No idea."]
    assert "No idea." in outcome.err


def test_a_file_of_inputs_gives_numbered_drawings(cocogen, server, tmp_path):
    server.answer = lambda body: SCRIPT
    (file := tmp_path / "goals.csv").write_text("Goal;Num steps\ngreet;2\nwave;3\n")
    cocogen("generate", file, "-o", tmp_path / "plan.svg", *server.flags())
    assert [ET.parse(path).getroot().tag[-3:] for path in tmp_path.glob("plan-[12].svg")] == ["svg"] * 2
    assert sorted(body["prompt"][-9:] for body in server.bodies) == ["steps = 2", "steps = 3"]


def test_a_paragraph_on_the_command_line(cocogen, server):
    flags = ("--paragraph", "Ice melts. It boils!", "--participant", "ice", "--participant", "steam")
    (result,) = cocogen("generate", *flags, *server.flags(), status=1).json["results"]
    assert result["input"] == {"sentences": ["Ice melts.", "It boils!"], "participants": ["ice", "steam"]}


def test_shots_from_a_folder_of_own_examples(tmp_path):
    write_lines(tmp_path / "train.jsonl", [{"goal": "ship it", "steps": ["test", "tag"], "edges": [[0, 1]]}])
    generate("greet", model := Replay(lambda _: ""), data=str(tmp_path), format="dot")
    assert model.prompts[0].startswith('digraph G {\n    goal = "ship it";')


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Give one of"),
        (("--goal", "a", "--belief", "b"), "Give one of"),
        (("--belief", "b"), "argument is missing"),
    ],
)
def test_an_unclear_input_is_refused(cocogen, flags, message):
    assert message in cocogen("generate", *flags, status=2).err


def test_faults_come_with_the_structure(cocogen, server):
    server.answer = lambda body: 'return [\n"step0 -> step1",\n"step1 -> step0",\n"step1 -> step7",\n]'
    outcome = cocogen("generate", "--step", "a", "--step", "b", *server.flags())
    assert outcome.json["results"][0]["faults"] == ["cycle", "unknown_step"]
    assert "has faults: cycle, unknown_step" in outcome.err
    server.answer = lambda body: 'return [\n"step0 -> step1",\n]'
    assert "faults" not in cocogen("generate", "--step", "a", "--step", "b", *server.flags()).err
