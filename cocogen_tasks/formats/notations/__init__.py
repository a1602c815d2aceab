"""The notations, one file each. A file's `NOTATION` gives every benchmark a format of its name."""

import pkgutil
from functools import cache
from importlib import import_module

from cocogen_tasks.formats.codec import Notation

#: These come first, in this order.
USUAL = ("code", "text", "json", "yaml", "xml", "tool")


@cache
def built_in() -> dict[str, Notation]:
    found = [import_module(f"{__name__}.{module.name}").NOTATION for module in pkgutil.iter_modules(__path__)]
    by_name = {notation.name: notation for notation in found}
    return {name: by_name[name] for name in (*USUAL, *sorted(by_name.keys() - set(USUAL)))}
