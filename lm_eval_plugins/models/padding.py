"""Groups decoding rows into calls of attention. A call pads its rows to the most queries and keys that one has."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

#: On a CPU, a thread does about this many multiplications of a query with a key in the time that a call costs.
_PRODUCTS_OF_A_CALL = 1_000_000


def padding_worth_a_call(query: Tensor) -> float:
    """How many wasted pairs of a token and a key cost as much as one more call. A GPU makes a single call."""
    if query.device.type != "cpu":
        return torch.inf
    return _PRODUCTS_OF_A_CALL * torch.get_num_threads() / query[0].numel()


def runs(sizes: Sequence[tuple[int, int]], most_padding: float) -> Iterator[slice]:
    """Cuts rows, given by their numbers of tokens and keys, into runs that have at most so many padded pairs."""
    first = most_tokens = most_keys = needed = 0
    for row, (tokens, keys) in enumerate(sizes):
        most_tokens, most_keys, needed = max(most_tokens, tokens), max(most_keys, keys), needed + tokens * keys
        if (row + 1 - first) * most_tokens * most_keys - needed > most_padding:
            yield slice(first, row)
            first, most_tokens, most_keys, needed = row, tokens, keys, tokens * keys
    if sizes:
        yield slice(first, len(sizes))
