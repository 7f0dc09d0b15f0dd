"""The runtime's private names, from clr/facts.def, which is installed beside this module.

Each row is an attribute: `facts.LIST_ITEMS` is "_items". Several spellings have a `|` between them.
"""

from __future__ import annotations

import functools
import os
import re

_TABLE = os.path.join(os.path.dirname(os.path.realpath(__file__)), "facts.def")


@functools.cache
def _spellings() -> dict[str, str]:
    with open(_TABLE, encoding="utf-8") as table:
        rows = re.findall(r'^CLR_FACT\((\w+),[^"]*([^)]*)\)', table.read(), re.MULTILINE)
    return {name: "".join(re.findall(r'"(.*?)"', literals)) for name, literals in rows}


def __getattr__(name: str) -> str:
    if not name.isupper() or name not in _spellings():
        raise AttributeError(name)
    globals()[name] = _spellings()[name]  # so that the next use does not come here
    return _spellings()[name]
