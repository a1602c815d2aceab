"""A loaded model's chat template."""

import copy
import json
import re
from datetime import datetime
from functools import partial
from types import SimpleNamespace
from typing import Any

from cocogen_tasks.formats.reading import marks

#: Many templates write today's date into the prompt. With the real one, no answer or score would hold for a second day.
_DAY = datetime(2027, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_THINKING = re.compile(f"thinking|{marks.OPENS_THINKING}|{marks.CLOSES_THINKING}")


def template_of(model: Any) -> Any:
    """Gives the function that turns messages into this model's prompt, the same on every day and every back end."""
    if not re.search("strftime_now|enable_thinking", _source(model)):
        return getattr(model, "apply_chat_template", None)
    own = copy.copy(model)
    own.tokenizer = SimpleNamespace(apply_chat_template=partial(rendered, model.tokenizer))
    return own.apply_chat_template


def rendered(tokenizer: Any, messages: Any, **named: Any) -> Any:
    """Applies a tokenizer's chat template with a fixed date. It takes the arguments of `apply_chat_template`."""
    source = tokenizer.get_chat_template(named.get("chat_template"))
    named["chat_template"] = _TODAY.sub(lambda call: json.dumps(_DAY.strftime(call[2])), source)
    # Where nobody has chosen, `vllm` hands over None, which SmolLM3's template takes for a no.
    if named.get("enable_thinking") is None:
        named.pop("enable_thinking", None)
    return tokenizer.apply_chat_template(messages, **named)


def mentions_thinking(model: Any) -> bool:
    return bool(_THINKING.search(_source(model)))


def _source(model: Any) -> str:
    """Gives no text for a model whose template is on a server."""
    return str(getattr(getattr(model, "tokenizer", None), "chat_template", None) or "")
