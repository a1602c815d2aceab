"""Kinds that were written after the readers, and apart from them. New kinds for measuring a change belong here."""

import json
import random
import re
import textwrap

from cocogen_tasks.formats.reading.finding import LENIENCY
from tests.support.answers import BUILT_IN, case_of

BEFORE = (
    "{answer}",
    "### Analysis\nThe input (see above; it is short) has a few parts [1].\n\n### Result\n{answer}",
    "Okay, so the user wants a {{structure}}. It's tricky: I'd start from {first}, then check.\n\n{answer}",
    "| part | note |\n|---|---|\n| {first} | sure |\n| {last} | likely |\n\n{answer}",
    "\u597d\u7684\uff0c\u7b54\u6848\u5982\u4e0b\uff1a\n{answer}",
    "Thought: I need to work this out.\nAction: none\nObservation: done\nFinal Answer: {ANSWER}",
    "[SCRATCHPAD]\n{draft}\n[/SCRATCHPAD]\n{answer}",
    "<details><summary>First attempt</summary>\n\n{draft}\n\n</details>\n\n{answer}",
    "**Attempt 1**\n{draft}\n---\n**Attempt 2**\n{answer}",
    "Following this example:\n\n{unstopped}\nthe answer for the new one is:\n{answer}",
    "assistant\n\n{ANSWER}",
    "Step 1: read the input.\nStep 2: find the parts.\nStep 3: write them down.\n\n{answer}",
    "a) {first}\nb) {last}\n\nCombined:\n{answer}",
    "~~~\n{draft}\n~~~\nOn reflection:\n~~~\n{answer}\n~~~",
)
AFTER = (
    "{answer}",
    "{answer}\n\nConfidence: 0.95",
    "{answer}\n---\n*Note: I assumed the usual order (1, 2, 3).*",
    "{answer}\n\nUser: thanks! And this one?\n{unstopped}",
    "{answer}\n\n## Example 7\n\n{other}",
    "{answer}\n\nExplanation:\n* `{first}` is stated outright.\n* `{last}` follows from it.",
    "{answer}\n\nDouble-checking: {last} \u2713",
    "{answer}\n\nLet me know if you'd like it as a table, e.g. [from, to]: I'm happy to help! \U0001f60a",
    "<solution>\n{answer}\n</solution>",
    "\\boxed{{\n{answer}\n}}",
)
INSIDE = (
    lambda text: text,
    lambda text: text.replace("\n", "\n\n"),
    lambda text: text.replace("\n", "  \n"),
    lambda text: textwrap.indent(text, "\t"),
    lambda text: text.replace(" -> ", " \u2192 "),
    lambda text: re.sub(r"(?m)^(\w[\w ]*[:=])", r"**\1**", text),
    lambda text: json.dumps(json.loads(text), indent=2) if text.strip().startswith("{") else text,
    lambda text: text.replace("; ", ";\n") if "->" in text else text.replace(")(", ")\n("),
)


def test_few_right_answers_are_misread_and_none_in_silence():
    chance, misread, silent, total = random.Random(0), [], [], 0
    for case in map(case_of, BUILT_IN):
        for _ in range(60):
            kinds = [chance.randrange(len(kind)) for kind in (INSIDE, BEFORE, AFTER)]
            text = case.wrapped(INSIDE[kinds[0]](case.answer), BEFORE[kinds[1]], AFTER[kinds[2]])
            structure, flags = case.read(text)
            total += 1
            if structure != case.bare[0]:
                (misread if set(flags) & {*LENIENCY, "unreadable"} else silent).append((case.name, *kinds))
    print(f"{len(misread)} flagged and {len(silent)} silent misreadings of {total}", misread, silent)
    assert not silent
    assert len(misread) <= 0.03 * total
