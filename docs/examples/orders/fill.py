"""Fills in an exported prompt with Python's standard library alone, as a program in any language can.

python fill.py prompt.json "Two kettles for Ann Lee, please."
"""

import html
import json
import re
import sys
from pathlib import Path

ENCODINGS = {
    "text": str,
    "json": lambda text: json.dumps(text, ensure_ascii=False),
    "xml": lambda text: html.escape(text, quote=False).replace("\n", "&#10;"),
}


def filled(value, fields, encode):
    if isinstance(value, dict):
        return {key: filled(member, fields, encode) for key, member in value.items()}
    if isinstance(value, list):
        return [filled(item, fields, encode) for item in value]
    if isinstance(value, str):
        return re.sub(r"<<cocogen:(.+?)>>", lambda gap: encode(fields[gap[1]].strip()), value)
    return value


template = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["template"]
given = dict(zip(template["fields"], sys.argv[2:], strict=True))
print(json.dumps(filled(template["request"], given, ENCODINGS[template["encoding"]])))
