"""Says how many answers had thinking, since a reasoning model without it is another contestant."""

from collections.abc import Sequence

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.report.numbers import counted, listed
from cocogen_tasks.runs.series import Series


def thinking_sentence(found: Sequence[Series]) -> str:
    """Names each model that thought, or each of its contestants if some thought and others did not."""
    if not any(series.with_thinking for series in found):
        return f"No thinking was seen in {counted(sum(series.answers for series in found), 'answer')}."
    parts = []
    for model, own in grouped(found, lambda series: series.model).items():
        are_alike = all(one.with_thinking == one.answers for one in own) or not any(one.with_thinking for one in own)
        for name, some in ({model: own} if are_alike else {one.name: [one] for one in own}).items():
            count, size = sum(one.with_thinking for one in some), sum(one.answers for one in some)
            parts.append(f"{count:,} of {counted(size, 'answer')} of {name}")
    return f"There was thinking in {listed(parts)}."
