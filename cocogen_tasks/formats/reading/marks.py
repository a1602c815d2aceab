"""The tokens that model families put around an answer, as regular expressions.

A draft inside any other tag loses to the answer after it. Only a listed mark shows that a model is still thinking.
"""

import re
from collections.abc import Container

import regex

STOP = "# END"

#: What opens thinking, and what closes it. A lone closing mark ends thinking that the chat template opened.
THINKING = (
    (r"<think>", r"</think>"),  # DeepSeek, Qwen, GLM
    (r"<thinking>", r"</thinking>"),  # prompted
    (r"<thought>", r"</thought>"),  # EXAONE
    (r"<reasoning>", r"</reasoning>"),  # prompted
    (r"<seed:think>", r"</seed:think>"),  # Seed-OSS
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"<unused94>", r"<unused95>"),  # MedGemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command A
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|channel\|>analysis(?:<\|message\|>)?", r"<\|channel\|>final[^\n]{0,40}?<\|message\|>"),  # gpt-oss
    (r"\Aanalysis(?=[A-Z])", r"assistantfinal|\Afinal(?=[A-Z{`(\n\t]|  )"),  # the same, without its special tokens
)

#: What opens an answer, and what closes it.
ANSWER = (
    (r"<answer>", r"</answer>"),
    (r"<final_answer>", r"</final_answer>"),
    (r"<tool_call>", r"</tool_call>"),
    (r"<\|begin_of_box\|>", r"<\|end_of_box\|>"),
    (r"<\|begin_of_solution\|>", r"<\|end_of_solution\|>"),
    (r"<\|START_RESPONSE\|>", r"<\|END_RESPONSE\|>"),
)

#: End tokens that a server lets through. Nothing after one counts.
END = (
    r"<\|(?:eot_id|eom_id|eot|im_end|end|endoftext|end_of_text|end_of_turn|return|END_OF_TURN_TOKEN)\|>",
    r"<(?:end_of_turn|turn\||eos|/s)>",
    r"<\uff5cend\u2581of\u2581sentence\uff5c>",
    r"\[\|endofturn\|\]",
)


def any_of(patterns: tuple[str, ...]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


OPENS_THINKING = any_of(tuple(opening for opening, _ in THINKING))
CLOSES_THINKING = any_of(tuple(closing for _, closing in THINKING))
_EVERY = (*(mark for pair in (*THINKING, *ANSWER) for mark in pair), *END)
#: Inside a writer's line, where no mark that needs the start of the text can stand.
KNOWN = re.compile(any_of(_EVERY).replace(r"\A", "(?!)"))
_KNOWN_OR_STOP = re.compile(f"{STOP}|{KNOWN.pattern}")


#: The start of a line up to inside a quoted value.
_IN_QUOTES = regex.compile(r"""(?:"(?:[^"\\]|\\.)*+"|[^"])*(?:[:=\[(,]|return|^) *"(?:[^"\\]|\\.)*""")


def is_mark(found: re.Match[str], own_tags: Container[str], text: str | None = None) -> bool:
    """Tells whether a match is a model's special token, and not an element of the answer or HTML's `</s>`."""
    name = found[0].strip().strip("</>")
    return name not in own_tags and not (name == "s" and "<s>" in (text or found.string).lstrip()[1:])


def is_quoted(text: str, start: int, end: int) -> bool:
    """Tells whether a span is inside a string that opens and closes on its line."""
    before, after = text[max(start - 2000, 0) : start].rpartition("\n")[2], text[end : end + 2000].partition("\n")[0]
    return bool('"' in before and re.search(r'"\s*(?:[,)\]}]|$)', after) and _IN_QUOTES.fullmatch(before))


def escape_marks(literal: str, as_json: bool = False) -> str:
    """Respells, inside a string literal, what a reader or a server would take for wrapping."""

    def escape(mark: re.Match[str]) -> str:
        code = ord(mark[0][0])
        return (f"\\x{code:02x}" if code < 256 and not as_json else f"\\u{code:04x}") + mark[0][1:]

    return _KNOWN_OR_STOP.sub(escape, literal)


#: What the gold of a fine-tuning set ends in, such as `END`, `###` or `<|endoftext|>`.
_STOP_MARK = re.compile(
    r"(?:(?<=[\s}\]])(?:# ?)?(?:END|STOP|EOS|EOF|DONE)|#{2,9}|<[|/]?\w{1,20}\|?>|\[/?[A-Z_]{3,20}\])$"
)


def without_stop_mark(text: str) -> str:
    text = text.rstrip()
    for _ in range(2):
        if (mark := _STOP_MARK.search(text, max(len(text) - 30, 0))) and text[: mark.start()].strip():
            text = text[: mark.start()].rstrip()
    return text


def one_line(text: str) -> str:
    """Makes a text safe for a place without escapes, such as a comment. Line breaks and marks are taken apart."""
    line = re.sub(r"\s*[\r\n]\s*", " ", text).strip()
    return KNOWN.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", line.replace(STOP, "#END"))
