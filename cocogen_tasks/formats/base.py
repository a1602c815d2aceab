"""What every format provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

from cocogen_tasks.answers.finding import find_answer
from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.answers.reading import Reading
from cocogen_tasks.core.structures import Input, Structure

__all__ = ["Format", "Reading"]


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
    stops: ClassVar[tuple[str, ...]] = (STOP, "\nclass ")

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
        return self.query(given) + self.target(given, structure) + STOP

    def read(self, given: Input, completion: str) -> Reading[Structure]:
        """Reads a raw completion, whatever a chat model or a server has put around the answer."""
        return find_answer(self, given, completion)

    def omits(self, given: Input) -> tuple[str, ...]:
        """What of the input its query does not show, in words. A comparison with another format then says so."""
        return ()

    def schema(self, given: Input) -> dict[str, Any] | None:
        """A JSON schema of the answer, for `cocogen_constrained`. It is the same for all inputs of a benchmark."""
        return None
