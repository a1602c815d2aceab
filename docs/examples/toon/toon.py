"""TOON as a notation, by its makers' library: pip install toon-format"""

from typing import Any

import toon_format

from cocogen_tasks.formats import Notation


class Toon(Notation):
    name = "toon"

    def write(self, document: Any, shape: Any) -> str:
        return toon_format.encode(document)

    def load(self, text: str, shape: Any) -> Any:
        return toon_format.decode(text)  # it raises a ValueError for a text that is not TOON
