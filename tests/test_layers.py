"""Which folder may include which. docs/architecture.md draws the same."""

import ast
import collections
import graphlib
import re

from tools import ROOT

# A longer path is a layer of its own. Each may also use `base`.
ALLOWED = {
    "base": set(),
    "base/net": set(),
    "clr": set(),
    "stacks": {"clr"},
    "image": {"clr", "stacks"},
    "jit-recorder": set(),
    "metadata": {"clr", "jit-recorder"},
    "sourcelink": {"base/net", "image", "metadata"},
    "dwarfgen": {"clr", "stacks", "image", "jit-recorder", "metadata", "sourcelink"},
    "verifier": {"base/net", "clr", "stacks", "image", "sourcelink"},
    "symbolize": {"clr", "stacks", "image"},
    "profile/shared": {"stacks"},
    "profile": {"base/net", "stacks", "profile/shared"},
    "eventpipe/format": {"clr", "stacks", "profile/shared"},
    "eventpipe": {"clr", "stacks", "image", "profile/shared", "profile", "eventpipe/format"},
    "agent": {"clr", "stacks", "profile/shared", "eventpipe/format"},
    "inspect": {"clr", "stacks", "image", "symbolize"},
}


def layer_of(path):
    return max((name for name in ALLOWED if path.startswith(name + "/")), key=len, default=path)


def includes():
    """Each (file, header) of the project's own, outside the command line and the tests."""
    for top in {name.split("/")[0] for name in ALLOWED}:
        for file in (ROOT / top).rglob("*.[ch]"):
            for header in re.findall(r'^#include "(.*)"', file.read_text("utf-8"), re.MULTILINE):
                yield str(file.relative_to(ROOT)), header


def test_a_folder_includes_only_what_is_below_it():
    wrong = collections.defaultdict(list)
    for file, header in includes():
        user, used = layer_of(file), layer_of(header)
        if used not in {user, "base", *ALLOWED[user]}:
            wrong[user, used].append(file)
    assert wrong == {}


def test_the_layers_have_no_circle():
    for position, allowed in enumerate(ALLOWED.values()):
        assert allowed <= set(list(ALLOWED)[:position])


def test_no_two_headers_define_one_type():
    """Else they cannot be included together, and a debugger cannot tell the types apart."""
    homes = collections.defaultdict(set)
    for top in {"cli", *(name.split("/")[0] for name in ALLOWED)}:
        for header in (ROOT / top).rglob("*.h"):
            for name in re.findall(r"\b(?:struct|enum|union) (\w+) \{", header.read_text("utf-8")):
                homes[name].add(str(header.relative_to(ROOT)))
    assert len(homes) > 200
    assert {name: sorted(files) for name, files in homes.items() if len(files) > 1} == {}


def test_the_python_core_has_no_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    imports = collections.defaultdict(set)
    for file in (ROOT / "debugger-core" / "aotsym_core").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                imports[file.stem] |= {node.module or alias.name for alias in node.names}
    assert "reading" in imports["decoder"]
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError
