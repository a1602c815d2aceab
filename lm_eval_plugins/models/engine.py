"""Decodes rows in a batch that stays full: when one finishes, the next takes its slot."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from lm_eval_plugins.models.attention import fill, forward, shared_attention, sights_of
from lm_eval_plugins.models.drafts import Drafter, longest_draft
from lm_eval_plugins.models.grouping import Prefix, Tokens
from lm_eval_plugins.models.passes import NewPrefix, Span
from lm_eval_plugins.models.products import Copies
from lm_eval_plugins.models.slots import Slots, Stored, reusing_freed_memory

CHUNK = 512  # prompt tokens in one pass, which bounds the memory for activations


@dataclass(eq=False)
class Row:
    index: int
    prompt: Tokens
    prefix: Prefix | None
    budget: int
    #: Chooses the next token from the logits, or is None for the likeliest.
    choose: Callable[["Row", Tensor], int] | None
    #: Whether these generated tokens end the answer.
    stops: Callable[[list[int]], bool]
    generated: list[int] = field(default_factory=list)

    @property
    def chain(self) -> tuple[Prefix, ...]:
        return self.prefix.chain if self.prefix else ()

    @property
    def suffix(self) -> Tokens:
        return self.prompt[self.prefix.end if self.prefix else 0 :]


def tokens_held(rows: Sequence[Row], batch: int) -> int:
    """Counts the most tokens whose keys and values can be in memory at once."""
    prefixes = sorted((prefix.end for prefix in {row.prefix for row in rows} if prefix), reverse=True)
    distinct = sum(len(prefix.tokens) for prefix in {prefix for row in rows for prefix in row.chain})
    return min(distinct, sum(prefixes[: batch + 1])) + batch * max(len(row.suffix) + row.budget for row in rows)


class Engine:
    def __init__(self, model: Any, rows: Sequence[Row], batch: int, copies: Copies | None = None) -> None:
        """Queues the rows. `copies` spends the memory of a second set of weights on faster products."""
        self.model, self.copies = model, copies
        self.waiting = deque(rows)
        self.active: list[Row] = []
        # On a CPU, room that is never used costs nothing, and to grow would copy everything.
        room = max(len(row.suffix) + row.budget for row in rows) if model.device.type == "cpu" else 0
        self.slots = Slots(min(batch, len(rows)), room)
        self.prefixes: dict[Prefix, Stored] = {}
        self.readers = Counter(prefix for row in rows for prefix in row.chain)
        self.drafters: dict[Row, Drafter] = {}
        longest = max(len(row.prompt) + row.budget for row in rows)
        #: By layer, whether a prefix is packed. Packed keys take no mask and no cap.
        self.packs = [not sight.cap and (sight.window or longest) >= longest for sight in sights_of(model)]

    def run(self) -> Iterator[Row]:
        """Yields each row as it finishes."""
        with shared_attention(self.model, self.copies), reusing_freed_memory():
            while self.waiting or self.active:
                yield from self._step()

    def _step(self) -> list[Row]:
        longest = longest_draft(len(self.active))
        drafts = [self.drafters[row].draft(min(longest, row.budget - len(row.generated) - 1)) for row in self.active]
        spans = [
            self._span(row.prefix, [row.generated[-1], *draft], slot, len(row.suffix) + len(row.generated) - 1)
            for slot, (row, draft) in enumerate(zip(self.active, drafts, strict=True))
        ]
        prompts, new = self._admit()
        logits = forward(self.model, self.slots, spans + prompts, len(spans), new)
        drafts += [[] for _ in prompts]
        likeliest, first, ended = logits.max(-1).indices.tolist(), 0, []
        for slot, (row, draft) in enumerate(zip(self.active, drafts, strict=True)):
            positions = slice(first, first := first + len(draft) + 1)
            if self._extend(row, draft, logits[positions], likeliest[positions]):
                ended.append(slot)
        return [self._retire(slot) for slot in reversed(ended)]

    def _admit(self) -> tuple[list[Span], list[NewPrefix]]:
        """Fills free slots with waiting rows, and gives what the next pass must compute for them.

        Their prompts and prefixes ride along with the decoding rows, which makes the products larger and so faster.
        """
        prompts: list[Span] = []
        new: list[NewPrefix] = []
        admitted = 0
        while self.waiting and len(self.active) < self.slots.count and admitted < CHUNK:
            row = self.waiting[0]
            missing = [prefix for prefix in row.chain if prefix not in self.prefixes]
            if len(row.suffix) + (shared := sum(len(prefix.tokens) for prefix in missing)) <= CHUNK:
                new += map(self._begin, missing)
                admitted += shared
            elif new:
                break  # this row needs passes of its own, which could read a prefix before it is computed
            else:
                self._compute(missing)
            prompts.append(self._all_but_last_chunk(self.slots, row.prefix, row.suffix, len(self.active)))
            admitted += len(prompts[-1].tokens)
            self.active.append(self.waiting.popleft())
            self.drafters[row] = Drafter(row.prompt.tolist())
        return prompts, new

    def _extend(self, row: Row, draft: list[int], logits: Tensor, likeliest: list[int]) -> bool:
        """Takes tokens for as long as they are the drafted ones, and one more. True if the row has ended."""
        for place, drafted in enumerate([*draft, None]):
            token = row.choose(row, logits[place].float()) if row.choose else likeliest[place]
            row.generated.append(token)
            self.drafters[row].add(token)
            if len(row.generated) >= row.budget or row.stops(row.generated):
                return True
            if token != drafted:
                break
        return False

    def _span(self, prefix: Prefix | None, tokens: Sequence[int], slot: int, start: int) -> Span:
        chain = prefix.chain if prefix else ()
        return Span(tokens, slot, start, prefix.end if prefix else 0, [self.prefixes[link] for link in chain])

    def _all_but_last_chunk(self, slots: Slots, prefix: Prefix | None, tokens: Tokens, slot: int) -> Span:
        """Runs all chunks of some tokens but the last, and returns the last."""
        slots.reserve(len(tokens))
        *early, last = (
            self._span(prefix, tokens[start : start + CHUNK].tolist(), slot, start)
            for start in range(0, len(tokens), CHUNK)
        )
        for span in early:
            fill(self.model, slots, span)
        return last

    def _begin(self, prefix: Prefix) -> NewPrefix:
        self.prefixes[prefix] = stored = Stored(prefix.end - len(prefix.tokens), self.packs)
        return NewPrefix(prefix.tokens.tolist(), stored, [self.prefixes[link] for link in prefix.chain[:-1]])

    def _compute(self, prefixes: Sequence[Prefix]) -> None:
        """Runs each in passes of its own."""
        for prefix in prefixes:
            slot = Slots(1, len(prefix.tokens))
            fill(self.model, slot, self._all_but_last_chunk(slot, prefix.parent, prefix.tokens, 0))
            slot.hand_over(self._begin(prefix).stored)

    def _retire(self, slot: int) -> Row:
        """Removes a finished row. The last row moves into its slot, so that active rows always have the first slots."""
        row, last = self.active[slot], self.active.pop()
        if last is not row:
            self.active[slot] = last
            self.slots.move(len(self.active), slot, len(last.suffix) + len(last.generated) - 1)
        del self.drafters[row]
        for prefix in row.chain:
            self.readers[prefix] -= 1
            if not self.readers[prefix]:
                del self.prefixes[prefix]
        return row
