"""Wrappings that are made by combining kinds, over every registered format and those of the docs' examples.

In a template, a name in capitals is that text without the white space around it.
"""

import random
import re
import textwrap
from itertools import product

import pytest

from cocogen_tasks.core.replies import Reply
from tests.support.answers import BUILT_IN, USERS, case_of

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
    "no stop before the next example": "{answer}\n\n{other}",
    "another example behind a label": "{answer}\n\nInput:\n{unstopped}",
    "another example behind a label on its line": "{answer}\nExample 2: {unstopped}",
}
#: These may be flagged.
NOTES = {
    "none": "{answer}",
    "bullets before": "Let me see:\n{bullets}\n\nPutting it together:\n{answer}",
    "a numbered list before": "{numbered}\n\nSo:\n{answer}",
    "bullets after": "{answer}\n\nWhy:\n{bullets}",
    "a numbered list after": "{answer}\n\nStep by step:\n{numbered}\n",
    "a quotation after": "```\n{answer}\n```\nNote this part:\n```\n{last}\n```\nIt matters.",
    "a quotation in a sentence": "{answer}\nThe part {first} comes first.",
    "a draft in a tag": "<Scratch>\n{draft}\n</Scratch>\n{answer}",
    "a draft and the answer on a line each": "Draft: {DRAFT}\nFinal answer: {ANSWER}",
    "a correction": "{draft}\nDas stimmt nicht. Hier ist die richtige Antwort:\n{answer}",
}
SPELLINGS = {
    "none": lambda text: text,
    "trimmed": str.strip,
    "indented": lambda text: textwrap.indent(text.replace("\t", "  "), "   "),
    "single quotes": lambda text: text if "'" in text else text.replace('"', "'"),
    "curly quotes": lambda text: re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text),
    "quoted in Markdown": lambda text: textwrap.indent(text, "> "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "LaTeX's arrows": lambda text: text.replace("->", r"$\rightarrow$"),
    "escaped underscores": lambda text: text.replace("_", r"\_"),
}
SECOND_TRIES = (
    "{draft}\nSorry, that is wrong. The corrected answer:\n{answer}",
    "```\n{draft}\n```\nWait, I made a mistake.\n```\n{answer}\n```",
    "```python\n{draft}# END\n```\nHere is a better one:\n```python\n{answer}# END\n```",
    "<answer>{draft}</answer>\nHmm.\n<answer>{answer}</answer>",
    "{query}{draft}\nLet me redo this.\n{query}{answer}",
)


@pytest.fixture(params=BUILT_IN + USERS)
def case(request):
    return case_of(request.param)


@pytest.fixture(params=BUILT_IN)
def built_in(request):
    return case_of(request.param)


def combined(*kinds, more=60):
    """Each kind alone, and a seeded choice of their combinations."""
    every = list(product(*kinds))
    return [one for one in every if one.count("none") >= len(kinds) - 1] + random.Random(0).sample(every, more)


def test_a_wrapped_answer_reads_as_the_bare_one_with_no_flag(case):
    wrong = [
        names
        for names in combined(AROUND, ENDINGS, THINKING)
        if case.read(case.wrapped(case.answer, AROUND[names[0]], ENDINGS[names[1]], THINKING[names[2]])) != case.bare
    ]
    assert not wrong, wrong[:5]


def test_a_respelled_answer_among_notes_is_read(built_in):
    wrong = []
    for spelling, notes, ending, thinking in combined(SPELLINGS, NOTES, ENDINGS, THINKING):
        text = built_in.wrapped(SPELLINGS[spelling](built_in.answer), NOTES[notes], ENDINGS[ending], THINKING[thinking])
        if built_in.read(text)[0] != built_in.bare[0]:
            wrong.append((spelling, notes, ending, thinking))
    assert not wrong, wrong[:5]


@pytest.mark.parametrize("template", SECOND_TRIES)
def test_a_second_try_counts_and_is_flagged(case, template):
    assert case.read(case.wrapped(case.answer, template)) == (case.bare[0], ["several_answers"])


def test_what_follows_a_real_stop_does_not_count_and_is_flagged_if_it_says_otherwise(case):
    assert case.read(case.wrapped(case.answer, "{answer}# END\nOr:{draft}")) == (case.bare[0], ["several_answers"])
    assert case.read(case.wrapped(case.answer, "{answer}# END\nOr:{answer}")) == case.bare


def test_another_example_alone_is_no_answer(case):
    assert case.read(case.wrapped("", "\n\n{other}"))[0] is None


def test_a_try_that_is_taken_back_midway_is_not_mixed_into_the_next(case):
    draft = case.parts["draft"]
    assert case.read(f"{draft[: len(draft) // 2]}\nSorry, let me try again.\n{case.answer}")[0] == case.bare[0]


def test_only_a_plain_or_fenced_answer_is_well_formed(built_in):
    def is_well_formed(template):
        return built_in.reading(built_in.wrapped(built_in.answer, template)).well_formed

    assert all(map(is_well_formed, ["{answer}", "{ANSWER}", "{answer}# END", "<think>Hm.</think>```x\n{answer}```\n"]))
    assert not any(map(is_well_formed, [AROUND["prose"], AROUND["fence"], AROUND["said twice"], *SECOND_TRIES]))
    assert not built_in.reading(built_in.answer.rstrip()[:-9]).well_formed or built_in.name.endswith(("text", "yaml"))


def test_a_repair_is_flagged_and_is_not_well_formed(built_in):
    for respell in (SPELLINGS["LaTeX's arrows"], SPELLINGS["curly quotes"]):
        if (text := respell(built_in.answer)) != built_in.answer and not built_in.name.endswith(
            ("dot", "yaml", "/text")
        ):
            reading = built_in.reading(text)
            assert (reading.flags, reading.well_formed) == (("repaired",), False)


def test_a_part_that_is_lost_is_never_lost_in_silence(built_in):
    """Each bracket, quote, arrow or equals sign in turn is taken out."""
    silent = []
    if built_in.name == "cocogen_explagraphs":
        return  # its string is read as the official scorer reads it, and a broken edge is kept
    for sign in re.finditer(r'[][(){}"=]|->|</?', built_in.answer):
        structure, flags = built_in.read(built_in.answer[: sign.start()] + built_in.answer[sign.end() :])
        if structure != built_in.bare[0] and not flags:
            silent.append(built_in.answer[max(sign.start() - 20, 0) : sign.end()])
    assert not silent


@pytest.mark.parametrize("opening", ["<think>", "[THINK]", "<|channel|>analysis<|message|>"])
def test_unclosed_thinking_leaves_no_answer(case, opening):
    expected = (None, ["unreadable", "cut_off", "still_thinking"])
    assert case.read(opening + case.answer) == case.read(case.answer, Reply(opened=opening)) == expected


def test_an_unknown_mark_is_named_until_the_user_gives_it(case):
    text = f"<ponder>Perhaps\n{case.parts['draft']}\n</ponder>\nFinal answer:\n{case.answer}"
    assert case.read(text) == (case.bare[0], ["several_answers", "unknown_mark"])
    assert case.read(text, end_token="</ponder>") == case.bare
    assert "unknown_mark" in case.read(f"<ponder>Perhaps\n{case.answer}\nLet me check whether")[1]


def test_undecoded_tokens_are_named_and_not_blamed_on_the_budget(case):
    text = case.answer.replace(" ", "\u0120").replace("\n", "\u010a")
    assert case.read(text) == (None, ["unreadable", "undecoded_tokens"])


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
