"""Self-contained HTML pages. Their text is escaped by jinja2, and their scripts set it only as text."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

FORMAT_VERSION = 1
_COMPACT: dict[str, Any] = {"separators": (",", ":")}
_SCRIPTS = {"report": ("draw.js", "point.js", "report.js"), "judge": ("draw.js", "judge.js")}
_HERE = Path(__file__).parent


def size_in_page(content: Any) -> int:
    return len(htmlsafe_json_dumps(content, **_COMPACT)) + 1


def render(page: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = _COMPACT
    script = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in _SCRIPTS[page])
    return environment.get_template(f"{page}.html").render(
        content,
        format_version=FORMAT_VERSION,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
