"""The files that are installed with this package, which is in PREFIX/share/aotsym/python."""

import os

_PREFIX = os.path.normpath(os.path.join(os.path.realpath(__file__), *[os.pardir] * 5))
AOTSYM = os.path.join(_PREFIX, "bin", "aotsym")
LIBRARY = os.path.join(_PREFIX, "lib", "aotsym", "libaotsym-inspect.so")
