"""Independent readers accept repaired files, and find in them all that was there before."""

import bisect
import re

import checks
import dump
import pytest
from builds import Variant, fixed, repaired, stock
from matrix import variants
from templates import web
from tools import aotsym, digest, run

SLOW = [Variant(config="Debug"), Variant(net=8), Variant(net=9), Variant(net=8, arch="arm64")]
COMPARED = [Variant(net=11), Variant(arch="arm64")]
COMPARED += [pytest.param(variant, marks=pytest.mark.slow) for variant in SLOW]


@variants()
def test_llvm_finds_no_fault(variant):
    checks.assert_well_formed(repaired(variant).debug)
    assert digest(repaired(variant).binary) == digest(stock(variant).binary)


def test_llvm_finds_faults_in_stock_symbols():
    with pytest.raises(AssertionError):
        checks.assert_well_formed(stock(Variant()).debug)


@pytest.mark.parametrize("net", [10, pytest.param(11, marks=pytest.mark.slow)])
def test_the_web_template(net):
    build = fixed(web(net))
    checks.assert_well_formed(build.debug)
    assert build.debug.stat().st_size < 1.3 * web(net).debug.stat().st_size
    names = run("llvm-dwarfdump-19", "--regex", "--name=^Microsoft_AspNetCore", build.debug).stdout
    assert "DW_TAG_subprogram" not in names
    assert ".AsyncCallable" not in run("nm", build.debug).stdout


def test_the_false_frame_address_of_net_11_is_understood(tmp_path):
    build = stock(Variant(net=11))
    lists = run("llvm-dwarfdump-19", "--debug-loc", build.debug).stdout
    assert "DW_OP_call_frame_cfa, DW_OP_consts" in lists
    report = aotsym("fix", build.binary, "-o", tmp_path, "-v").stdout
    assert re.search(r"bad-locations +0 ", report)


def test_the_labels_of_net_11_are_dropped():
    """Unlike earlier ones they have a size."""
    labels = r" (_lsda|__DispatchCell_|__GenericDict_|__writableData|__readonlydata_)"
    assert len(set(re.findall(labels, run("nm", stock(Variant(net=11)).debug).stdout))) == 5
    assert not re.search(labels, run("nm", repaired(Variant(net=11)).debug).stdout)


@pytest.mark.parametrize("variant", COMPARED, ids=str)
def test_other_tools_have_no_new_complaint(variant):
    before, after = stock(variant), repaired(variant)
    low, high = dump.code_bounds(before.debug)
    addresses = [hex(address) for address in range(low, high, 9973)]
    for tool, *rest in [
        ("eu-elflint", "--gnu-ld", "--debuginfo"),
        ("readelf", "--debug-dump"),
        ("llvm-nm-19",),
        ("addr2line", "-f", "-i", *addresses, "-e"),
        ("eu-addr2line", "-f", "-i", *addresses, "-e"),
    ]:
        new = checks.complaints(tool, *rest, after.debug)
        assert new <= checks.complaints(tool, *rest, before.debug), tool

    report = run("dwarfdump", "-ka", "-ki", after.debug, code=None).stdout
    # It does not see a function that has several ranges, and may take a block in one for it.
    symptoms = r"outside a valid \.text range|match high function addr"
    unseen = re.findall(rf"(?:{symptoms}).*\n\nCU Name.*\n.* = NetRuntime", report)
    assert re.findall(r"errors = +(\d+), NetRuntime", report) == [str(len(unseen))]


@pytest.mark.parametrize("variant", COMPARED, ids=str)
def test_native_code_is_intact(variant):
    checks.assert_native_code_is_intact(stock(variant).debug, repaired(variant).debug)


MAY_BE_SHARED = "<may be shared>"  # such methods belong to no class, so they are listed under this


def managed_parts(path):
    """Each function's variables by its address, and each type's members by its name."""
    functions, types, statics = {}, {MAY_BE_SHARED: set()}, set()
    for unit in (unit for unit in dump.units(path) if unit.is_managed):
        for entry in unit.walk():
            if entry.tag == "subprogram" and entry.start is not None:
                variables = (e for e in entry.walk() if e.tag in ("variable", "formal_parameter"))
                functions[entry.start] = list(variables)
                if MAY_BE_SHARED in entry.attributes.get("linkage_name", ""):
                    types[MAY_BE_SHARED].add(entry.text("name"))
            elif entry.tag == "variable" and "specification" in entry.attributes:
                statics.add(entry.attributes["location"])
            elif entry.tag.endswith(("class_type", "structure_type", "enumeration_type")):
                members = types.setdefault(entry.text("name"), set())
                for child in entry.children:
                    if child.tag in ("member", "enumerator", "subprogram"):
                        offset = child.number("data_member_location")
                        name = child.text("name").removeprefix(entry.text("name") + ".")
                        members.add((as_property(name), offset))  # without an override's class
    return functions, types, statics


def as_property(name):
    return re.sub(r"^<([^.]*)>k__BackingField$", r"\1", name)


@pytest.mark.parametrize("variant", COMPARED, ids=str)
def test_managed_code_is_all_there(variant, tmp_path):
    """Without the build's inputs names stay as they were, so they can be compared."""
    before = stock(variant)
    report = aotsym("fix", before.binary, "-o", tmp_path, "--keep-unproven", "-v").stdout
    counts = {name: int(count) for name, count in re.findall(r"^  (\S+) +(\d+)", report, re.M)}
    after = tmp_path / before.debug.name
    old_functions, old_types, old_statics = managed_parts(before.debug)
    functions, types, statics = managed_parts(after)
    assert len(old_functions) > 1500

    unlocated = 0
    for address, old_variables in old_functions.items():
        names = {variable.text("name") for variable in functions[address]}
        located = {v.text("name") for v in functions[address] if "location" in v.attributes}
        for name in {variable.text("name") for variable in old_variables} - {"this", ""}:
            assert name in names
            unlocated += name not in located
    only_in_funclets = counts["funclets"]  # their variables have no location in the body
    assert unlocated <= only_in_funclets
    assert len(old_statics) + counts["initializers"] == len(statics)

    moved = types.get("statics", set())
    for name, members in old_types.items():
        is_reshaped = name.startswith(("__Array<", "__MDArray<", "StateMachineLocals_"))
        if members and not is_reshaped and name not in ("String", "Object", "IntPtr", "UIntPtr"):
            missing = {member for member, _ in members - types[name] - moved}
            missing -= types[MAY_BE_SHARED]
            assert all(m == "MoveNext" or m.startswith("<") for m in missing), name  # not members
    assert {"string", "object", "int[]"} <= types.keys()

    (old_unit,) = (unit for unit in dump.units(before.debug) if unit.is_managed)
    old_rows = {row[0]: row for rows in dump.sequences(before.debug)[0] for row in rows}
    assert old_unit.number("stmt_list") == 0
    rows = sorted(row for table in dump.sequences(after).values() for rows in table for row in rows)
    addresses = [row[0] for row in rows]
    code = before.binary.read_bytes()  # whose offsets are its addresses
    changed = sum(
        rows[bisect.bisect_right(addresses, address) - 1][1:3] != row[1:3]
        for address, row in old_rows.items()
        if variant.arch != "x64" or code[address] != 0x90  # a nop may take its neighbour's line
    )
    assert changed <= counts["funclet-lines"] < len(old_rows) / 5
