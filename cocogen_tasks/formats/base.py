"""What every format provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, Generic

from cocogen_tasks.core import limits
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.reading import asides, cues, finding, thinking
from cocogen_tasks.formats.reading.choice import choose, doubts
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.reading.readings import CandidateSpan, OverLimit, Reading
from cocogen_tasks.formats.reading.spans import readable_spans
from cocogen_tasks.formats.reading.texts import has_plain_markup, is_undecoded, without_markup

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
    #: The same for the start of one more item of the input.
    input_like: str = ""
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
    #: The name of a format that it is a variant of. Across benchmarks, either stands in where the other is missing.
    variant_of: str | None = None

    @abstractmethod
    def query(self, given: Input) -> str:
        """Writes the part of an example that shows the input.

        It must not end in white space, which a tokenizer would join to the text that follows.
        """

    @abstractmethod
    def target(self, given: Input, structure: Structure) -> str:
        """Writes the rest of a solved example, from the white space after the query up to the stop string."""

    @abstractmethod
    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        """Reads one answer. It is tried on the spans of a completion, and must never execute them."""

    def example(self, given: Input, structure: Structure) -> str:
        return self.query(given) + self.target(given, structure) + STOP

    def preamble(self, given: Input) -> str:
        """Writes what stands once above all the examples, such as class definitions."""
        return ""

    def cue(self, given: Input) -> str:
        """Writes an ending for the query that shows where the answer begins, if the paper's query lacks one."""
        return ""

    def goes_on_with_input(self, given: Input, completion: str) -> bool:
        """Tells whether a completion adds to a list in the query, such as its steps, and so gives no answer."""
        added = re.finditer(self.input_like, completion[:2000].partition(STOP)[0]) if self.input_like else ()
        return any(found[0] not in self.query(given) for found in islice(added, 1))

    def omits(self, given: Input) -> tuple[str, ...]:
        """Names, in words, the parts of the input that the query does not show. Comparisons of formats mention them."""
        return ()

    def schema(self, given: Input) -> dict[str, Any] | None:
        """Gives a JSON Schema of the answer, for constrained decoding and function calls, or None."""
        return None

    # Reading

    def read(self, given: Input, completion: str) -> Reading[Structure]:
        """Reads a raw completion. The standard parser comes first, and then a search among whatever is around."""
        if len(completion) > limits.COMPLETION_CHARACTERS:
            return Reading(None, complete=True, over_limit=True)
        completion, tags = completion.replace("\r\n", "\n").replace("\r", "\n"), self.own_tags(given)
        standard, budget = None, 2 * self.longest
        for text, is_all in finding.whole_texts(completion, self.opening, tags):
            if len(text) <= min(self.longest, budget) and (standard := self.standard(given, text)):
                if is_all:
                    return standard
                break
            budget -= len(text)
        searched = self._search(given, *thinking.without_thinking(completion, tags))
        if standard is None:
            return searched
        # Only the search knows whether what follows the document says otherwise.
        return (
            replace(searched, well_formed=not searched.flags) if searched.structure == standard.structure else standard
        )

    def _search(self, given: Input, written: str, still_thinking: bool) -> Reading[Structure]:
        """Searches a text for the answer. If Markdown or LaTeX may be in the way, it searches again without them."""
        if is_undecoded(written):
            return Reading(None, complete=True, flags=("undecoded_tokens",))
        try:
            written = finding.within_limits(written, self.longest, self.opening)
            reading = self._choose(given, text := finding.MARGIN.sub("", written))
            is_clear = reading.structure is not None and reading.complete and not reading.flags
            is_suspect = not is_clear or (not self.keeps_markup and has_plain_markup(text))
            if is_suspect and (plain := without_markup(text)) != text:
                other = self._choose(given, plain)
                if other.structure is not None and (other.structure, other.complete) != (
                    reading.structure,
                    reading.complete,
                ):
                    reading = replace(other, flags=(*other.flags, "repaired"), well_formed=False, as_written=None)
        except (OverLimit, RecursionError):
            return Reading(None, complete=True, over_limit=True)
        if reading.structure is None and still_thinking:
            return Reading(None, complete=False, flags=("still_thinking",))
        flags = tuple(flag for flag in finding.LENIENCY if flag in reading.flags)
        return replace(reading, flags=flags, well_formed=reading.well_formed and text == written)

    def _choose(self, given: Input, text: str) -> Reading[Structure]:
        query, searched = self.query(given), []
        for section in asides.sections(text, self.opening, self.subject):
            part = text[section.start : section.end]
            candidates = list(islice(self.candidates(given, part), limits.CANDIDATES + 1)) if part.strip() else []
            if len(candidates) > limits.CANDIDATES:
                raise OverLimit
            searched.append((section, [candidate.moved(section.start) for candidate in candidates]))
        found = asides.sort_out(text, query, self.subject, searched)
        if not found.answers:
            has_unknown_tag, _ = thinking.unknown_tags(text, query)
            return Reading(None, not finding.looks_cut(text), flags=("unknown_mark",) if has_unknown_tag else ())
        chosen = choose(cues.with_cues(text, finding.in_answer_tags(text, found.answers) or found.answers), query)
        reading, unread = chosen.reading, finding.passed_over(text, found.spans, found.answers)
        structure: Any = reading.structure
        flags = {*reading.flags, *doubts(chosen, found.answers + found.late)}
        if self.answer_like and any(re.search(self.answer_like, line) and line.strip() not in query for line in unread):
            flags.add("unread_parts")
        around, written = text[: chosen.start] + text[chosen.end : found.stop], query
        with suppress(Exception):  # a writer need not cope with all that its reader lets through
            written += self.target(given, structure) if "<" in around or "[" in around else ""
        has_tags, is_unclosed = thinking.unknown_tags(around, written)
        if is_unclosed or (has_tags and (flags or not reading.complete)):
            flags.add("unknown_mark")
        bare = finding.without_fence(text[: found.stop])
        well_formed = reading.complete and not flags and self.is_well_formed(given, bare, structure)
        return replace(reading, flags=tuple(flags), well_formed=well_formed)

    def standard(self, given: Input, text: str) -> Reading[Structure] | None:
        """Reads the whole text with the standard parser. Gives None unless the parser and the schema both accept it."""
        return None

    def candidates(self, given: Input, text: str) -> Iterable[CandidateSpan]:
        """Finds the largest spans of a text that `parse` can read. If `parse` raises on all, its error is raised."""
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
            found.append(CandidateSpan(start, end, reading, parts))
        if errors and len(errors) == tries and not isinstance(errors[0], ValueError):
            raise errors[0]
        return found

    def is_well_formed(self, given: Input, text: str, structure: Structure) -> bool:
        """Tells whether a plain program would get this structure from the whole text.

        It is used for formats that have no `standard` parser.
        """
        with suppress(Exception):
            return bool(self.parse(given, text).structure == structure)
        return False

    def own_tags(self, given: Input) -> Collection[str]:
        """Gives the names of tags that are part of an answer, and so are never taken for thinking."""
        return ()


class SearchingFormat(Format[Input, Structure]):
    """One that finds its own candidates. A subclass that writes its own `parse` is read by that."""

    @abstractmethod
    def search(self, given: Input, text: str) -> Iterable[CandidateSpan]: ...

    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        found = list(self.search(given, answer))
        return choose(found).reading if found else Reading(None, complete=False)

    def candidates(self, given: Input, text: str) -> Iterable[CandidateSpan]:
        has_own_parse = type(self).parse is not SearchingFormat.parse
        return super().candidates(given, text) if has_own_parse else self.search(given, text)
