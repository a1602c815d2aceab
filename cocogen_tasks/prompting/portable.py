"""An exported prompt's whole request with a gap for the input, which any language can fill in."""

import html
import json
from collections.abc import Callable
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.exported import Prompt

#: How a text is written into its gap.
_ENCODINGS: dict[str, Callable[[str], str]] = {
    "text": str,
    "json": lambda text: json.dumps(text, ensure_ascii=False),
    "xml": lambda text: html.escape(text, quote=False).replace("\n", "&#10;"),
}
_AWKWARD = 'A "b": <c> & d\\e\n\u00e9'


def template_of(prompt: Prompt, fields: list[str]) -> dict[str, Any] | None:
    """None where the input's fields are not written as plain gaps. It is found by trying an awkward input."""
    probes = {name: f"{_AWKWARD} {number}." for number, name in enumerate(fields)}
    try:
        request = json.dumps(prompt.request(probes if len(fields) > 1 else probes[fields[0]]))
    except CocogenError:
        return None
    for encoding, encode in _ENCODINGS.items():
        gaps = {json.dumps(encode(probe))[1:-1]: f"<<cocogen:{name}>>" for name, probe in probes.items()}
        if all(written in request for written in gaps):
            for written, gap in gaps.items():
                request = request.replace(written, gap)
            return (
                None if "<c>" in request else {"fields": fields, "encoding": encoding, "request": json.loads(request)}
            )
    return None
