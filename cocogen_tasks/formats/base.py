"""What every format provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Generic

from cocogen_tasks.formats import wrapping
from cocogen_tasks.structures import Input, Structure


@dataclass(frozen=True)
class Reading(Generic[Structure]):
    """What a text holds. `structure` is None when nothing in it is readable."""

    structure: Structure | None
    complete: bool
    over_limit: bool = False


class Format(ABC, Generic[Input, Structure]):
    """A subclass writes `query` and `target` and reads a bare answer in `parse`. `read` takes off the wrapping."""

    name: ClassVar[str]
    #: What the format can't express.
    loses: ClassVar[str] = "Nothing."
    #: A regular expression for the start of an example's first line.
    opening: ClassVar[str] = r"class[ \t]+\w+(\(.*\))?:"
    #: A regular expression for the line that tells one example from another. Group 1 is compared with the query's.
    subject: ClassVar[str] = r"(?:self\.)?(?:title|goal|belief)[ \t]*=(.*)"
    #: Small models seldom write `# END`, so the start of a next example stops them too. OpenAI allows us three.
    stops: ClassVar[tuple[str, ...]] = (wrapping.STOP, "\nclass ")

    @abstractmethod
    def query(self, given: Input) -> str:
        """An example's first part. It has no trailing whitespace, which tokenizers would join to what follows."""

    @abstractmethod
    def target(self, given: Input, structure: Structure) -> str:
        """The rest of the example: from the newline after the query up to the stop string."""

    @abstractmethod
    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        """Reads one answer, passing over lines that it does not understand. It must never execute the text."""

    def example(self, given: Input, structure: Structure) -> str:
        return self.query(given) + self.target(given, structure) + wrapping.STOP

    def read(self, given: Input, completion: str) -> Reading[Structure]:
        """Reads a raw completion, whatever a chat model or a server has put around the answer."""
        text = wrapping.without_thinking(completion)
        if text is None:
            return Reading(None, complete=True, over_limit=True)
        for section in wrapping.own_sections(text, self.query(given), self.opening, self.subject):
            if wrapping.is_over_limit(section):
                return Reading(None, complete=True, over_limit=True)
            for answer in wrapping.fenced_parts(section):
                reading = self.parse(given, answer)
                if reading.structure is not None and reading.complete:
                    break
            if reading.structure is not None:
                return reading
        # Prose that ends its sentence, such as a refusal, was not short of tokens.
        return replace(reading, complete=reading.complete or wrapping.is_finished_prose(text))
