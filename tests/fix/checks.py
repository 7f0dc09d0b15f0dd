"""What independent tools must say about any repaired file."""

import re

from fix import dump
from tools import run

# These change their form or their place, and keep their meaning.
REFERENCES = {"type", "abstract_origin", "call_origin", "object_pointer"}
REFERENCES |= {"unknown_3e0e", "LLVM_alloc_type"}  # one attribute, new to LLVM 19
REWRITTEN = {"sibling", "stmt_list", "str_offsets_base", "loclists_base", "rnglists_base"}
REWRITTEN |= {"GNU_locviews", "macros", "GNU_macros"}


def assert_well_formed(path):
    for version in (19, 22):
        done = run(f"llvm-dwarfdump-{version}", "--verify", path, timeout=120)
        assert not re.findall(r"^(?:warning|error).*", done.stdout + done.stderr, re.M)


def assert_well_formed_but_for_gcc_expressions(path):
    """LLVM cannot decode some valid operations of GCC's, such as DW_OP_implicit_pointer."""
    for version in (19, 22):
        done = run(f"llvm-dwarfdump-{version}", "--verify", path, timeout=120, code=None)
        found = re.findall(r"^(?:warning|error).*", done.stdout + done.stderr, re.M)
        assert not [line for line in found if not re.search("DWARF expression|Aggregated", line)]


def complaints(*command):
    """The kinds of message that a tool prints, without their numbers."""
    done = run(*command, code=None)
    text = done.stderr + (done.stdout if command[0] == "eu-elflint" else "")
    return {re.sub(r"0x\w+|\w*\d\w*|'.*'|/\S+", "N", line) for line in text.splitlines()}


def meaning(entry):
    """An entry and its children, without what depends on where things stand in the file."""
    attributes = {}
    for name, value in entry.attributes.items():
        value = re.sub(r"^indexed \(\w+\) \w+ = ", "", value)
        value = re.sub(r'^0x\w+(?=:? *\n| ")', "", value)  # the offset of a list or an entry
        value = re.sub(r"\[(0x\w+), \1\)[^\n]*", "", value)  # an empty range
        value = re.sub(
            r"(convert|_type|_pointer|parameter_ref|entry_value|decoding error)\b.*", r"\1", value
        )
        value = " ".join(value.lstrip(":").split())
        is_unnamed_target = name in REFERENCES
        if re.fullmatch(r"0x\w+", value):
            value = (
                "" if is_unnamed_target or name in ("ranges", "specification") else int(value, 0)
            )
        if name not in REWRITTEN and value != "":
            attributes[name] = int(value) if str(value).isdigit() else value
    children = [child for child in entry.children if not child.tag.endswith("call_site")]
    if entry.tag == "subprogram":
        children += call_sites(entry)
    return entry.tag, attributes, [meaning(child) for child in children]


def call_sites(scope):
    """Those of a function, in whichever of its blocks and inlined calls they stand."""
    for child in scope.children:
        if child.tag.endswith("call_site"):
            yield child
        elif child.tag != "subprogram":
            yield from call_sites(child)


def native_parts(path):
    """The first description of each live function by address, and all else outside functions."""
    low, high = dump.code_bounds(path)
    functions, others = {}, set()

    def visit(entry, unit):
        start = entry.start
        if entry.tag in ("subprogram", "label") and start is not None:
            if low <= start < high:
                functions.setdefault(start, meaning(entry))
        elif entry.tag != "variable":
            others.add((unit, entry.tag, entry.text("name"), entry.attributes.get("decl_file")))
            for child in entry.children:
                visit(child, unit)

    native = [unit for unit in dump.units(path) if not unit.is_managed]
    for unit in native:
        visit(unit, unit.text("name"))
    tables = dump.sequences(path)
    rows = {}
    for unit in native:
        for sequence in tables.get(unit.number("stmt_list"), []):
            if sequence and low <= sequence[0][0] < high:
                rows.setdefault(sequence[0][0], sequence)
    return functions, others, rows


def assert_native_code_is_intact(before, after):
    old_functions, old_others, old_rows = native_parts(before)
    functions, others, rows = native_parts(after)
    assert len(old_functions) > 500
    assert not functions.keys() ^ old_functions.keys()
    for address, function in old_functions.items():
        assert_same_entry(function, functions[address])
    assert not sorted(old_others - others, key=str)[:5]
    assert not [
        start for start in rows.keys() | old_rows.keys() if rows.get(start) != old_rows.get(start)
    ]


def assert_same_entry(old, new):
    assert old[:2] == new[:2]
    for old_child, new_child in zip(old[2], new[2], strict=True):
        assert_same_entry(old_child, new_child)
