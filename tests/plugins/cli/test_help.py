import re

import pytest
import typer

from cocogen_tasks.benchmarks import every_option
from lm_eval_plugins.cli import app
from lm_eval_plugins.cli.help import PURPOSES

COMMANDS = typer.main.get_command(app).commands


def test_every_command_is_listed_under_a_purpose(cocogen):
    assert re.findall(r"(?m)^  ([a-z-]+)  +[A-Z]", cocogen("--help").out) == [
        n for own in PURPOSES.values() for n in own
    ]
    assert sorted(name for own in PURPOSES.values() for name in own) == sorted(COMMANDS)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "train"] + ["train t5", "train retriever"])
def test_a_command_has_an_example_and_explains_each_flag(cocogen, name):
    text = cocogen(*name.split(), "--help").out
    assert f"Example:\n  cocogen {name}" in text
    assert not re.search(r"(?m)^  -\S+( VALUE)?$\n(?!   )", text)


def test_run_shows_every_option_and_a_report_none_though_it_takes_them(cocogen):
    run, report = cocogen("run", "--help").out, cocogen("report", "--help").out
    for name in every_option():
        flag = f"--{name.replace('_', '-')} "
        assert (flag in run, flag in report) == (True, False)
        taken = {spelling for one in COMMANDS["report"].params for spelling in one.opts}
        assert {flag.strip(), f"--{name}"} <= taken or every_option()[name].effect == "answers"
