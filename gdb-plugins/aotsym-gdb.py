"""Loads the extension into gdb: `source` this file. Loading it again does nothing."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    import aotsym_gdb  # noqa: F401
finally:
    del sys.path[0]
