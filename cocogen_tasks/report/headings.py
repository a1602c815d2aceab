"""A plain phrase for each heading of the report's tables, for a reader who has not read the manual."""

from cocogen_tasks.formats.notations import USUAL

_MEANINGS = {
    "rank": "One more than the number that beat it. A floor needs no model, and a published row is from a paper.",
    "contestant": "A model, and the format in which it was asked. The commands take this name.",
    "format": "How the answer was asked for, such as Python code or plain text.",
    "setting": "How the model was asked. A shot is a solved example, and a prompt is one choice of shots.",
    "seeds": "How many times it was run, each time with other shots.",
    "skill [95% interval]": "0 is the best answer that needs no model, and 1 is perfect. "
    "On other examples of this kind, it would probably be within the brackets.",
    "standing": "The best beats all others. A contender is beaten by none, and could be the best.",
    "loses at most": "The most that it may truly be behind the best.",
    "good enough": "Whether it is shown to lose less than the margin to the best.",
    "recommended": "The one to choose: the cheapest that is good enough, or else the one that can lose the least.",
    "parsed": "The share of answers in which a structure could be read.",
    "tokens": "The length of a prompt and of an answer, in the pieces of text that a model reads and writes.",
    "cost": "Dollars for 1,000 examples.",
    "below a half from": "The lowest level from which the score stays under a half.",
    "field": "A value of the schema, by its path.",
    "loss per token": "How much the model is surprised by right answers. Lower is better.",
    "bits per byte": "The same, for each byte of the text.",
}


def meaning(heading: str) -> str:
    """Explains a heading. It gives nothing for one that is a name, or that its table explains."""
    return f"The score when the answer is asked for as {heading}." if heading in USUAL else _MEANINGS.get(heading, "")
