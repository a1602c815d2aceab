"""What every format provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, Generic

from cocogen_tasks.core import limits
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.reading.choice import choose
from cocogen_tasks.formats.reading.finding import find_answer
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.reading.readings import Candidate, Reading
from cocogen_tasks.formats.reading.spans import readable_spans

__all__ = ["Format", "Message", "Reading", "SearchingFormat"]

#: In OpenAI's layout: a `role` and `content`, and perhaps `tool_calls` or a `tool_call_id`.
Message = dict[str, Any]


class Format(ABC, Generic[Input, Structure]):
    """A subclass writes `query` and `target` and reads a bare answer in `parse`. `read` takes off the wrapping."""

    name: str
    #: What the format can't express.
    loses: str = "Nothing."
    #: A regular expression for the start of an example's first line.
    opening: str = r"class[ \t]+\w+(\(.*\))?:"
    #: A regular expression for the line that tells one example from another. Group 1 is compared with the query's.
    subject: str = r"(?:self\.)?(?:title|goal|belief)[ \t]*=(.*)"
    #: A regular expression for text that looks like a part of an answer. Left unread, it is flagged.
    answer_like: str = ""
    #: Small models seldom write `# END`, so the start of a next example stops them too. OpenAI allows us three.
    stops: tuple[str, ...] = (STOP, "\nclass ")
    #: Whether Markdown inside a value that reads well is part of that value.
    keeps_markup: bool = True
    #: The most characters that an answer may have.
    longest: int = limits.ANSWER_CHARACTERS
    #: How many times the benchmark's budget of tokens its answers need.
    budget_factor: int = 1
    #: Whether the answer is the arguments of a function call, which only a chat server can be asked for.
    is_call: bool = False

    @abstractmethod
    def query(self, given: Input) -> str:
        """An example's first part. It has no trailing whitespace, which tokenizers would join to what follows."""

    @abstractmethod
    def target(self, given: Input, structure: Structure) -> str:
        """The rest of the example: from the newline after the query up to the stop string."""

    @abstractmethod
    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        """Reads one answer. It is tried on the spans of a completion, and must never execute them."""

    def example(self, given: Input, structure: Structure) -> str:
        return self.query(given) + self.target(given, structure) + STOP

    def preamble(self, given: Input) -> str:
        """What stands once above the examples, such as class definitions."""
        return ""

    def omits(self, given: Input) -> tuple[str, ...]:
        """What of the input its query does not show, in words. A comparison with another format then says so."""
        return ()

    def schema(self, given: Input) -> dict[str, Any] | None:
        """A JSON schema of the answer, for `cocogen_constrained` and for a function call."""
        return None

    # Reading

    def read(self, given: Input, completion: str) -> Reading[Structure]:
        """Reads a raw completion, whatever a chat model or a server has put around the answer."""
        return find_answer(self, given, completion)

    def candidates(self, given: Input, text: str) -> Iterable[Candidate]:
        """The largest spans that `parse` can read. A `parse` that raises on every one has its error raised."""
        errors, found, tries = [], [], 0

        def read(span: str) -> Reading[Structure] | None:
            nonlocal tries
            tries += 1
            try:
                reading = self.parse(given, span)
            except Exception as error:  # a strict parser, given prose
                errors.append(error)
                return None
            return None if reading.structure is None else reading

        def write(reading: Any) -> str:
            with suppress(Exception):  # a writer need not cope with all that its reader lets through
                return self.target(given, reading.structure)
            return repr(reading.structure)

        for start, end, reading in readable_spans(text, read, write):
            parts = frozenset(filter(None, map(str.strip, re.split(r"[\n;]|\)\(", write(reading)))))
            found.append(Candidate(start, end, reading, parts))
        if errors and len(errors) == tries and not isinstance(errors[0], ValueError):
            raise errors[0]
        return found

    def accepts(self, given: Input, text: str) -> bool:
        """Whether the standard parser takes a candidate's text. If not, its reading is flagged `repaired`."""
        return True

    def allows(self, given: Input, text: str, structure: Structure) -> bool:
        """Whether a program with the standard parser and the schema would get this structure from the whole text."""
        with suppress(Exception):
            return bool(self.parse(given, text).structure == structure)
        return False

    def own_tags(self, given: Input) -> Collection[str]:
        """The names of tags that are part of an answer, and so are never taken for thinking."""
        return ()


class SearchingFormat(Format[Input, Structure]):
    """One that finds its own candidates. A subclass that writes its own `parse` is read by that."""

    @abstractmethod
    def search(self, given: Input, text: str) -> Iterable[Candidate]: ...

    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        found = list(self.search(given, answer))
        return choose(found).reading if found else Reading(None, complete=False)

    def candidates(self, given: Input, text: str) -> Iterable[Candidate]:
        has_own_parse = type(self).parse is not SearchingFormat.parse
        return super().candidates(given, text) if has_own_parse else self.search(given, text)
