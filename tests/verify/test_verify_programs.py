"""Real NativeAOT programs, as the compiler leaves them and as `aotsym fix` does."""

import re
import struct

import pytest
from builds import Variant, repaired, stock
from matrix import variants
from tools import AOTSYM_SANITIZED, aotsym, run
from verdicts import findings, report

ALWAYS = """
    string-offset-invalid range-overlap dead-code range-outside-code member-outside-type
    static-misplaced array-stride-mismatch declaration-size-mismatch funclet-not-split line-borrowed
    declaration-line-false prologue-end-missing method-without-entry length-missing name-mangled
    type-symbol-missing unit-not-split unwind-stack-mismatch
"""


def known_defects(variant):
    """Those that depend on the release, and whether this variant has each."""
    return {
        "pieces-reversed": variant.arch == "x64" and variant.net < 11,
        "location-outside-function": variant.net == 8,
        "location-stale": variant.config == "Release",
    }


@variants()
def test_stock_output_fails_for_its_known_defects(variant):
    document = report(stock(variant).binary, "--deep")
    found = {item["rule"]: item for item in document["findings"]}
    assert not document["passed"]
    assert set(ALWAYS.split()) <= set(found)
    assert {rule: rule in found for rule in known_defects(variant)} == known_defects(variant)
    assert [rule for rule, item in found.items() if item["failed"] and item["fix"] != "yes"] == []
    assert any("Triple" in e["subject"] for e in found["array-stride-mismatch"]["examples"])


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_misnumbered_floats_are_named(arch):
    found = findings(stock(Variant(arch=arch)).debug, "--deep", tool=AOTSYM_SANITIZED)
    for rule in ("register-mismatch", "argument-misplaced"):
        subjects = [example["subject"] for example in found[rule]["examples"]]
        assert "values_Depot_Stock_Program__Floats: a" in subjects


def test_string_offsets_are_counted_as_llvm_counts_them():
    debug = stock(Variant()).debug
    theirs = run("llvm-dwarfdump-19", "--verify", debug, code=1).stdout
    count = theirs.count("invalid string offset *")
    assert findings(debug)["string-offset-invalid"]["count"] == count


def test_report_fits_on_a_screen():
    for build in (stock(Variant()), repaired(Variant())):
        lines = aotsym("verify", build.binary, "--deep", code=None).stdout.splitlines()
        assert 5 < len(lines) <= 50


@variants()
def test_repaired_output_passes(variant):
    document = report(repaired(variant).binary, "--deep", "--fail-on", "warning")
    assert [item for item in document["findings"] if item["failed"]] == []
    assert document["repaired"]
    coverage = {item["name"]: item for item in document["coverage"]["assemblies"]}
    assert coverage["values"]["withName"] == coverage["values"]["methods"]
    assert 30 < coverage["values"]["withLines"] < coverage["System.Private.CoreLib"]["withLines"]


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_repaired_without_inputs_lacks_only_names(arch):
    found = findings(repaired(Variant(arch=arch), inputs=False).binary, "--deep")
    assert {item["fix"] for item in found.values() if item["severity"] != "note"} == {"with-inputs"}


def test_repaired_types_are_held_to_their_method_tables(tmp_path):
    """The rules find a MethodTable by its C# name, and would be silent if they did not."""
    build = repaired(Variant()).copy_to(tmp_path)
    image = build.binary.read_bytes()
    flags = struct.pack("<H", 0xE002)  # of a vector: it has a component size
    for old in re.finditer(re.escape(struct.pack("<H", 12) + flags), image):
        image = image[: old.start()] + struct.pack("<H", 16) + image[old.start() + 2 :]
    build.binary.write_bytes(image)
    examples = findings(build.binary)["array-stride-mismatch"]["examples"]
    assert "Triple[]" in [example["subject"] for example in examples]


def test_source_coverage_follows_the_links():
    """The test programs are in no repository, and the framework is."""
    document = report(repaired(Variant()).binary)
    coverage = {item["name"]: item for item in document["coverage"]["assemblies"]}
    core = coverage["System.Private.CoreLib"]
    assert core["withSource"] == core["withLines"] > 1000
    assert coverage["values"]["withSource"] == 0


def test_a_record_is_reported():
    for inputs, words in ((True, "Made with the JIT's"), (False, "Made without the JIT's")):
        binary = repaired(Variant("inlined"), inputs=inputs).binary
        assert report(binary)["recorded"] == inputs
        assert words in aotsym("verify", binary).stdout


@pytest.mark.parametrize("change", ["call line", "origin", "range"])
def test_inlined_calls_are_held_to_the_name_table(change, tmp_path):
    """Each changes the first copy of Order.Check, which lies in one of Order.Total."""
    build = repaired(Variant("inlined")).copy_to(tmp_path)
    options = ["--name=Shop.Order.Check", "--verbose"]
    listing = run("llvm-dwarfdump-19", *options, build.debug).stdout
    copy = re.search(r"(0x\w+): +DW_TAG_inlined_subroutine \[(\d+)\].*\n((?: .*\n)*)", listing)
    sections = run("readelf", "--sections", "--wide", build.debug).stdout
    start = int(re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", sections)[1], 16)
    origin = start + int(copy[1], 0) + (1 if int(copy[2]) < 128 else 2)
    assert re.findall(r"DW_FORM_(\w+)", copy[3]) == ["ref4", "sec_offset", "udata", "udata"]

    data = bytearray(build.debug.read_bytes())
    parent = start + int(re.search(r"\((0x\w+)\)", copy[0].splitlines()[0])[1], 0)
    parent_origin = parent + (1 if data[parent] < 128 else 2)
    if change == "call line":
        data[origin + 9] += 1
    else:
        field = 0 if change == "origin" else 4
        data[origin + field : origin + field + 4] = data[parent_origin + field :][:4]
    build.debug.write_bytes(data)
    assert findings(build.binary).keys() >= {"name-table-mismatch"}
