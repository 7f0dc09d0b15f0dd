"""What each compiler's record says of Sample.cs."""

import functools

import pytest
from recording import NETS, sample

CORE = "[System.Private.CoreLib]System."
pytestmark = pytest.mark.parametrize(
    ("net", "arch"), [*((net, "x64") for net in NETS), (8, "arm64"), (10, "arm64")]
)


@functools.cache
def bodies(net, arch):
    return {body["nodes"][0]["name"]: body for body in sample(net, arch).bodies()}


def uses(node):
    return [(kind, value, count) for kind, _, value, count in node["uses"]]


def test_parents_are_right_between_failed_attempts(net, arch):
    nodes = bodies(net, arch)["Nested"]["nodes"]
    tree = [(node["name"], node["parent"]) for node in nodes[1:]]
    assert tree == [("Left", 0), ("Leaf", 1), ("Leaf", 0), ("Right", 0), ("Leaf", 4)]
    assert all(node["call_token"] == node["token"] for node in nodes[1:])
    # Each statement is a load of one byte and a call of five.
    offsets = [1, 1, 13, 25, 7] if net < 10 else [None] * 5
    assert [node["call_offset"] for node in nodes[1:]] == offsets
    assert ("call", "Costly", 3) in uses(nodes[0]) and "Far" not in str(uses(nodes[0]))


def test_statements_are_mapped_to_their_copies(net, arch):
    mappings = bodies(net, arch)["Nested"]["mappings"]
    assert [node for kind, _, node, _ in mappings if kind == "statement"] == [
        2,
        1,
        0,
        3,
        0,
        4,
        5,
        0,
    ]
    assert mappings[0][:2] == ["prologue", 0] and mappings[-1][0] == "epilogue"


def test_dead_code_has_no_uses(net, arch):
    _, choose = bodies(net, arch)["Dead"]["nodes"]
    assert uses(choose) == [("call", "Far", 1)]


def test_fields_have_their_offsets(net, arch):
    root, size = bodies(net, arch)["Fields"]["nodes"]
    assert uses(size) == [("field", 8, 1), ("field", 16, 1)]
    assert uses(root) == [("call", "Size", 1)]  # a static field is none


def test_a_devirtualized_copy_knows_its_call(net, arch):
    root, price = bodies(net, arch)["Direct"]["nodes"]
    assert price["owner"] == "[sample]Post.Stamp"
    assert [token for _, token, _, _ in root["uses"]] == [price["call_token"]] != [price["token"]]


def test_types_have_their_assemblies_and_arguments(net, arch):
    _, count = bodies(net, arch)["Generic"]["nodes"]
    shelf = "[sample]Post.Shelf`1"
    assert count["owner"] == f"{shelf}+Row`1<{CORE}Int32,{shelf}<{CORE}Byte>>"
    assert (count["assembly"], count["arguments"]) == ("sample", f"<{CORE}Double>")


def test_clauses(net, arch):
    (node,) = bodies(net, arch)["Guarded"]["nodes"]
    code = bytes.fromhex(node["il"]["code"])
    filtered, final = node["il"]["clauses"]
    _, try_end, filter_start, handler_start, _, is_finally = filtered
    assert try_end == filter_start and not is_finally
    assert code[:handler_start].endswith(b"\xfe\x11")  # endfilter
    _, _, filter_start, handler_start, handler_end, is_finally = final
    assert filter_start == handler_start and is_finally
    assert code[:handler_end].endswith(b"\xdc")  # endfinally


def test_a_parameter_with_one_range_has_its_bounds(net, arch):
    body = bodies(net, arch)["Twice"]
    ((variable, start, end),) = body["ranges"]
    assert variable == start == 0 < end < body["size"]
