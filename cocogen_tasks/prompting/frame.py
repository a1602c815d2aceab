"""All of a prompt but its query, as plain data. Runs and exported prompts both make their prompts from one."""

from dataclasses import dataclass

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.tool import call_messages

INSTRUCTION = "Complete the last example in the same format as the others. Write only the missing part."
CALL = "Answer the last input by calling the function."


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
                messages.append({"role": "assistant", "content": shot.target.lstrip("\n") + STOP})
        solved = [] if as_turns else [shot.example for shot in self.shots]
        messages.append({"role": "user", "content": "\n\n".join([*solved, query])})
        # Not a system message: some templates have none, and that place is the user's.
        above = self.instructions or (CALL if self.is_call else INSTRUCTION), preamble, messages[0]["content"]
        messages[0]["content"] = "\n\n".join(filter(None, above))
        return [{"role": "system", "content": self.system}, *messages] if self.system else messages
