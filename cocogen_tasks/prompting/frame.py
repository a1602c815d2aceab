"""All of a prompt but its query, as plain data. Runs and exported prompts both make their prompts from one."""

from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.formats.base import Format, Message
from cocogen_tasks.formats.notations.tool import call_messages
from cocogen_tasks.formats.reading.marks import STOP

INSTRUCTION = "Complete the last example in the same format as the others. Write only the missing part."
CALL = "Answer the last input by calling the function."
# Without such a line, a model that thinks may take the last shot for "the last example", and answer that.
NOW = "Those examples are solved. Now complete this one in the same format:"
NOW_CALL = "Those inputs are answered. Now answer this one by calling the function:"


@dataclass(frozen=True)
class Solved:
    """A shot, as its format writes it."""

    query: str
    target: str
    example: str


@dataclass(frozen=True)
class Frame:
    shots: tuple[Solved, ...] = ()
    system: str | None = None
    instructions: str | None = None
    #: Whether a chat's shots are turns of their own. Those of a function call always are.
    turns: bool = False
    is_call: bool = False
    #: A line that sets the query apart from the shots, where one message holds them all.
    before_query: str | None = None

    def text(self, query: str, preamble: str) -> str:
        above = filter(None, (self.system, self.instructions, preamble))
        return "\n\n".join([*above, *(shot.example for shot in self.shots), query])

    def messages(self, query: str, preamble: str) -> list[Message]:
        as_turns, messages = self.turns or self.is_call, list[Message]()
        for number, shot in enumerate(self.shots if as_turns else ()):
            messages.append({"role": "user", "content": shot.query})
            if self.is_call:
                messages += call_messages(shot.target.strip(), number)
            else:
                messages.append({"role": "assistant", "content": shot.target.removeprefix(" ").lstrip("\n") + STOP})
        solved = [] if as_turns else [shot.example for shot in self.shots]
        if solved and self.before_query:
            solved.append(self.before_query)
        messages.append({"role": "user", "content": "\n\n".join([*solved, query])})
        # Not a system message: some templates have none, and that place is the user's.
        above = self.instructions or (CALL if self.is_call else INSTRUCTION), preamble, messages[0]["content"]
        messages[0]["content"] = "\n\n".join(filter(None, above))
        return [{"role": "system", "content": self.system}, *messages] if self.system else messages


def in_one_message(frame: Frame, are_several: bool) -> Frame:
    """Moves the shots from turns into the query's message. `are_several` says whether an answer is a list of calls."""
    if not frame.is_call:
        return replace(frame, turns=False, before_query=NOW)
    label, told = ("Calls:", "their calls") if are_several else ("Arguments:", "the arguments of their calls")
    shots = tuple(replace(shot, example=f"{shot.query}\n{label} {shot.target.strip()}") for shot in frame.shots)
    instructions = f"{frame.instructions or CALL}\n\nEarlier inputs are shown with {told}."
    return Frame(shots, frame.system, instructions, before_query=NOW_CALL)


SHAPE = "Complete the last example, and write only its missing part. This is the format, filled with placeholders:"
CALL_SHAPE = "Answer the last input by calling the function. These are an input and its arguments, as placeholders:"


@dataclass(frozen=True)
class ChatLayout:
    chat: bool = False
    turns: bool = False
    system: str | None = None


def full_instructions(benchmark: AnyBenchmark, rules: Rules, form: Format[Any, Any]) -> str:
    """Writes the task in words, which are the same in every format, and an example of placeholders."""
    if not (statement := benchmark.statement):
        raise CocogenError(f"{benchmark.name} has no `statement`, so it needs shots or cocogen_instructions=brief.")
    if rules.relations:
        statement += f" Each relation is one of these: {', '.join(sorted(rules.relations))}."
    shape = form.example(*benchmark.shape())
    if form.is_call and are_calls(form.schema(benchmark.shape()[0])):
        return statement
    if form.is_call:
        return f"{statement}\n\n{CALL_SHAPE}\n\n{shape.removesuffix(STOP).rstrip()}"
    return f"{statement}\n\n{SHAPE}\n\n{shape}"
