"""Every wrapping, alone and combined, over every registered format and those of the docs' examples."""

import re
import textwrap
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.results.scoring import Answer, flags_of, read_answer
from lm_eval_plugins.harness.catalog import Catalog
from tests.support.tasks import TASKS, sample_folder

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
CATALOG = Catalog([EXAMPLES / "arrows", EXAMPLES / "triples"])
FOLDERS = {task: sample_folder(task) for task in TASKS}
FOLDERS |= {"edges_arrows": FOLDERS["cocogen_proscript_edges"], "triples": None, "triples_text": None}

THINKING = {
    "none": "{answer}",
    "think": "<think>Perhaps\n{draft}\nNo.</think>{answer}",
    "opened by the template": "Perhaps\n{draft}\nNo.\n</think>\n{answer}",
    "prompted": "<thinking>{draft}# END</thinking>\n{answer}",
    "magistral": "[THINK]{draft}[/THINK]{answer}",
    "gemma": "<|channel>thought\n{draft}<channel|>{answer}",
    "gpt-oss": "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>final<|message|>{answer}",
    "gpt-oss, stripped": "analysisA first guess:{draft}No.assistantfinal{answer}",
}
AROUND = {
    "none": "{answer}",
    "prose": "Sure! Here is the missing part:\n{answer}\nI hope this helps.",
    "fence": "Here you are:\n\n```python\n{answer}\n```\n\nThis completes the example.",
    "tags": "<answer>{answer}</answer>",
    "tags and a fence": "I am done.\n<answer>\n```\n{answer}\n```\n</answer> Goodbye!",
    "stop in prose": "Here is the rest, up to the # END line:\n{answer}",
    "stop in prose, and a fence": "I stop at `# END`.\n```\n{answer}\n# END\n```",
    "query repeated": "{query}\n{answer}",
    "query repeated in a fence": "```python\n{query}\n{answer}\n# END\n```",
    "prompt repeated": "{other}\n\n{query}\n{answer}",
    "said twice": "```\n{answer}\n```\nOnce more:\n```\n{answer}\n```",
}
ENDINGS = {
    "none": "{answer}",
    "end token": "{answer}<|eot_id|>",
    "end token, and on": "{answer}<|im_end|>\nSorry, I meant:{draft}",
    "stop ignored": "{answer}\n# END\n\n{other}",
    "stop, and on": "{answer}\n# END\nSorry, I meant:{draft}",
    "no stop before the next example": "{answer}\n\n{other}",
}
SPELLINGS = {
    "as written": lambda text: text,
    "trimmed": str.strip,
    "indentation lost": lambda text: "\n".join(map(str.strip, text.split("\n"))),
    "indentation changed": lambda text: textwrap.indent(text.replace("\t", "  "), "   "),
    "single quotes": lambda text: text if "'" in text else text.replace('"', "'"),
    "curly quotes": lambda text: re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text),
    "quoted in Markdown": lambda text: textwrap.indent(text, "> "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
SECOND_TRIES = (
    "{draft}\nSorry, that is wrong. The corrected answer:\n{answer}",
    "```\n{draft}\n```\nWait, I made a mistake.\n```\n{answer}\n```",
    "```python\n{draft}# END\n```\nHere is a better one:\n```python\n{answer}# END\n```",
    "{draft}\nDas stimmt nicht. Hier ist die richtige Antwort:\n{answer}",
    "<answer>{draft}</answer>\nHmm.\n<answer>{answer}</answer>",
    "{query}{draft}\nLet me redo this.\n{query}{answer}",
)


class Case:
    def __init__(self, task):
        self.setup = CATALOG.setup(task, {"cocogen_data": FOLDERS[task] and str(FOLDERS[task])})
        form, (other, self.example, *_) = self.setup.format, self.setup.split.examples
        given, gold = self.example.input, self.example.gold
        self.answer = form.target(given, gold)
        draft = form.target(given, self._spoiled(gold))
        self.parts = {"query": form.query(given), "other": form.example(other.input, other.gold), "draft": draft}
        self.bare = self.read(self.answer)
        assert self.bare[1] == []
        assert self.read(draft)[0] not in (None, self.bare[0])

    @staticmethod
    def _spoiled(gold):
        """Another answer of the same size."""
        fields = dict(vars(gold))
        if "edges" in fields:
            fields["edges"] = tuple(edge[::-1] for edge in gold.edges)
        elif "places" in fields:
            fields["places"] = tuple(row[::-1] for row in gold.places)
        else:
            fields["steps"] = tuple(replace(step, premises=step.premises[::-1]) for step in gold.steps)
        return type(gold)(**fields)

    def wrapped(self, text, *templates):
        for template in templates:
            text = template.format(answer=text, **self.parts)
        return text

    def read(self, text, reply=None, end_token=None):
        reading = read_answer(self.setup, Answer(self.example, (text,), replies=(reply or Reply(),)), end_token)
        return reading.structure, flags_of(reading)


@pytest.fixture(scope="module", params=FOLDERS)
def case(request):
    return Case(request.param)


def test_a_wrapped_answer_reads_as_the_bare_one(case):
    every = product(SPELLINGS, AROUND, ENDINGS, THINKING)
    # Any two kinds together, and every seventh of the larger combinations.
    chosen = [one for n, one in enumerate(every) if one.count("none") + one.count("as written") >= 2 or n % 7 == 0]
    wrong = []
    for spelling, around, ending, thinking in chosen:
        text = case.wrapped(SPELLINGS[spelling](case.answer), AROUND[around], ENDINGS[ending], THINKING[thinking])
        if case.read(text) != case.bare:
            wrong.append((spelling, around, ending, thinking))
    assert not wrong, wrong[:5]


@pytest.mark.parametrize("template", SECOND_TRIES)
def test_a_second_try_counts_and_is_flagged(case, template):
    for thinking in THINKING.values():
        assert case.read(case.wrapped(case.answer, template, thinking)) == (case.bare[0], ["several_answers"])


def test_a_try_that_is_taken_back_midway_is_not_mixed_into_the_next(case):
    draft = case.parts["draft"]
    assert case.read(f"{draft[: len(draft) // 2]}\nSorry, let me try again.\n{case.answer}")[0] == case.bare[0]


def test_a_remark_that_quotes_a_part_is_no_second_try(case):
    lines = case.answer.strip().split("\n")
    part = lines[-1] if len(lines) > 1 else lines[0][: len(lines[0]) // 2]
    assert case.read(f"```\n{case.answer}\n```\nNote this part:\n```\n{part}\n```\nIt matters.") == case.bare


@pytest.mark.parametrize("opening", ["<think>", "[THINK]", "<thinking>", "<|channel|>analysis<|message|>"])
def test_unclosed_thinking_leaves_no_answer(case, opening):
    expected = (None, ["unreadable", "cut_off", "still_thinking"])
    assert case.read(opening + case.answer) == case.read(case.answer, Reply(opened=opening)) == expected


def test_an_unknown_mark_is_named_until_the_user_gives_it(case):
    text = f"<ponder>Perhaps\n{case.parts['draft']}\n</ponder>\nFinal answer:\n{case.answer}"
    assert "unknown_mark" in case.read(text)[1]
    assert case.read(text, end_token="</ponder>") == case.bare


def test_a_loop_is_flagged(case):
    line = max(case.answer.split("\n"), key=len)
    assert "repetition" in case.read(case.answer + f"{line}\n" * 12 + line[:7])[1]


def test_a_model_that_wrote_the_stop_did_not_run_out(case):
    unfinished = case.answer.rstrip()[:-2]
    assert case.read(f"{unfinished}\n# END") == case.read(f"{unfinished}\n# END", Reply(finish_reason="stop"))
    assert "cut_off" not in case.read(f"{unfinished}\n# END")[1]
    assert "cut_off" in case.read(f"<think>{unfinished}\n# END")[1]


def test_a_known_finish_reason_decides_cut_off(case):
    assert case.read(case.answer, Reply(finish_reason="length"))[1] == ["cut_off"]
    assert "cut_off" not in case.read(case.answer[:20], Reply(finish_reason="stop"))[1]
