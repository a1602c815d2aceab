"""Whether a model ended in a loop, which no larger budget would mend."""

import re

_TAIL = 4000
_LEAST_LOOP = 120  # characters
#: No query counts this far, so these numbers are a model's that counts on.
_LARGE_NUMBER = re.compile(r"[2-9]\d|\d{3,}")
#: An edge with what stands before it, which tells a table's rows apart though their cells are the same.
_ITEM = re.compile(r"(?s:.{0,60}?)(?:\([^()\n]{12,}\)|\[[^\[\]\n]{12,}\])")


def ends_in_a_loop(completion: str) -> bool:
    """The end is one stretch three times over, or ten times but for its numbers, or the same few edges in any order."""
    tail = completion[-_TAIL:].rstrip()
    # The last word may be cut short.
    counting = _LARGE_NUMBER.sub("#", re.sub(r"\w{1,20}\Z", "", tail))
    items = _ITEM.findall(tail)[-18:]
    goes_round = len(items) == 18 and len(set(items)) <= 6
    return goes_round or _is_periodic(tail, 3) or _is_periodic(counting, 10)


def _is_periodic(text: str, repeats: int) -> bool:
    backwards = text[::-1]
    period = backwards.find(backwards[:8], 1)
    while 0 < period <= len(text) // repeats:
        length = max(period * repeats, _LEAST_LOOP)
        if length <= len(text) and backwards[period:length] == backwards[: length - period]:
            return True
        period = backwards.find(backwards[:8], period + 1)
    return False
