"""What SmolLM2-135M and SmolLM2-135M-Instruct wrote for the bundled sample, and what each answer must be read as."""

import pytest

from cocogen_tasks import Script
from tests.support.tasks import sample_examples, setup


def read(task, number, answer):
    reading = setup(f"cocogen_{task}").format.read(sample_examples(f"cocogen_{task}")[number].input, answer)
    return reading.structure, reading.complete


@pytest.mark.parametrize(
    ("task", "number", "answer"),
    [
        pytest.param(
            "proscript_script",
            1,
            'class SleepInATent:\n\n    title = "sleep in a tent"\n    steps = 5',
            id="only the query",
        ),
        pytest.param(
            "proscript_edges",
            1,
            'class SleepInATent:\n\n    title = "sleep in a tent"\n    steps = 5\n\n    def step0(self):\n'
            '        return "sleep in a tent"\n\n    def step1(self):\n        return "unroll the sleeping bag"\n\n'
            '    def step2(self):\n        return "climb into the sleeping bag"\n\n    def step3(self):\n'
            '        return "pitch the tent"\n\n    def step4(self):\n        return "find flat ground"',
            id="only the query, with its steps",
        ),
        pytest.param(
            "propara_text",
            0,
            "Question 0: after step 0 (init) is executed where are the participants?\nAnswers:\n"
            "water is poured into a tray\nwater freezes into ice\n\n"
            "Question 1: after step 1 (water is poured into a tray) is executed where are the participants?\nAnswers:\n"
            "water is poured into tray\nwater freezes into ice\n\n"
            "Question 2: after step 2 (the water freezes into ice) is executed where are the participants?\nAnswers:\n"
            "water is poured into tray\nwater freezes into ice\n# END",
            id="sentences for places",
        ),
    ],
)
def test_unreadable(task, number, answer):
    assert read(task, number, answer)[0] is None


@pytest.mark.parametrize(
    ("task", "number", "answer", "edges"),
    [
        pytest.param(
            "explagraphs",
            1,
            'self.graph = "(bottled water; has property; plastic bottles)(purchases; waste)'
            '(waste; not used for; bottles)"\n\n# End',
            ("bottled water; has property; plastic bottles", "purchases; waste", "waste; not used for; bottles"),
            id="no indent, an edge of two parts, and another case of the stop string",
        ),
        pytest.param(
            "explagraphs",
            2,
            '\n        self.graph = "(offices; has property; rest; naps)(rest; not used for; naps)'
            '(naps; desires; rest)"\n\n',
            ("offices; has property; rest; naps", "rest; not used for; naps", "naps; desires; rest"),
            id="an edge of four parts",
        ),
        pytest.param(
            "explagraphs_text",
            3,
            "\nOutput: (cash; not used for; power cut)(power cut; not used for; cash)(cash; not used for; power cut)\n",
            ("cash; not used for; power cut", "power cut; not used for; cash", "cash; not used for; power cut"),
            id="a cycle and a repeated edge",
        ),
    ],
)
def test_an_explanation_keeps_its_faults(task, number, answer, edges):
    explanation, complete = read(task, number, answer)
    assert (tuple(map("; ".join, explanation.edges)), complete) == (edges, True)


@pytest.mark.parametrize(
    ("number", "answer", "edges"),
    [
        pytest.param(
            1,
            "Output = step4 -> step3; step3 -> step2; step2 -> step1; step1 -> step4\n# END",
            {(4, 3), (3, 2), (2, 1), (1, 4)},
            id="a cycle",
        ),
        pytest.param(
            3,
            "\nOutput = step1 -> step2; step0 -> step2; step2 -> step3; step3 -> step4; step4 -> step5\n",
            {(1, 2), (0, 2), (2, 3), (3, 4), (4, 5)},
            id="the shots' edges",
        ),
    ],
)
def test_edges(number, answer, edges):
    assert set(read("proscript_edges_text", number, answer)[0].edges) == edges


def test_methods_with_no_class_the_same_step_five_times_and_an_edge_to_no_step():
    answer = "".join(f'def step{number}(self):\n    return "break out the pasta"\n\n' for number in range(5)) + (
        'def get_relations(self):\n    return [\n        "step0 -> step1",\n        "step1 -> step3",\n'
        '        "step2 -> step3",\n        "step3 -> step4",\n        "step4 -> step5",\n    ]\n\n# END'
    )
    expected = Script((*["break out the pasta"] * 5, ""), ((0, 1), (1, 3), (2, 3), (3, 4), (4, 5)))
    assert read("proscript_script", 0, answer) == (expected, True)


def test_states_under_invented_names_that_stop_a_step_short():
    answer = (
        '\n\tdef init():\n\t\tstate_0 = None\n\t\tstate_1 = "UNK"\n'
        '\tdef flour_is_poured_into_sack():\n\t\tstate_0 = None\n\t\tstate_1 = "sack"\n'
        '\tdef wheat_is_poured_into_mould():\n\t\tstate_0 = "mould"\n\t\tstate_1 = None\n'
    )
    table, complete = read("propara", 1, answer)
    assert (table.places, complete) == (((None, None, "mould", "mould"), ("?", "sack", None, None)), False)


def test_states_of_one_participant_among_other_sentences():
    steps = (
        "init",
        "wheat is brought to the mill",
        "the mill grinds the wheat into flour",
        "the flour is packed in a sack",
    )
    answer = "\n".join(
        f"Question {number}: after step {number} ({step}) is executed where are the participants?\nAnswers:\n"
        "wheat is located at mill\nwheat is packed in a sack\n"
        for number, step in enumerate(steps)
    )
    assert read("propara_text", 1, answer + "# END")[0].to_table()["wheat"] == ["mill"] * 4
