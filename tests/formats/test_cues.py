"""Every query ends where its answer begins."""

import pytest

from tests.support.answers import BUILT_IN, case_of


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_query_does_not_end_in_a_list_that_could_go_on(name):
    case = case_of(name)
    form, examples = case.setup.format, case.setup.split.examples
    endings = {form.query(one.input).splitlines()[-1].strip()[:8] for one in examples}
    is_sized = "proscript_script" in name
    assert form.is_call or is_sized or len(endings) == 1
    assert not any(form.goes_on_with_input(one.input, form.target(one.input, one.gold)) for one in examples)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("cocogen_proscript_edges_text", "; step9: go home"),
        ("cocogen_proscript_edges", '\n    def step9(self):\n        return "go home"\n'),
    ],
)
def test_an_answer_that_adds_to_the_input_is_flagged(name, more):
    case = case_of(name)
    assert "continued_input" in case.read(more + case.answer)[1]
