"""Paths from each kind of root, through each kind of reference."""

import re

import pytest
from heap.leaky import GARBAGE, MAIN, littered, routes, setups

LIST = "System.Collections.Generic.List<Order>  ._items"

# For each type, the paths to its instances, without the last hop.
PATHS = {
    "InBaseField": [["static Leaky.Holders.Orders", LIST, "Order[]  [7]", "Leaky.Order  .Tag"]],
    "Address": [
        ["static Leaky.Holders.Orders", LIST, "Order[]  [9]", "Leaky.Order  .Shipping.To"],
        ["static Leaky.Holders.inStruct.To"],
    ],
    "InStructArray": [["static Leaky.Holders.slots", "Slot[]  [3].Second"]],
    "InBox": [["static Leaky.Holders.boxed", "Leaky.Slot  .Second"]],
    "InGrid": [["static Leaky.Holders.grid", "object[,]  [#9]"]],
    "InLargeArray": [["static Leaky.Holders.largeArray", "object[]  [399999]"]],
    "InPreinitialized": [["static Leaky.Preinitialized.Instance", "Leaky.Owner  .Own"]],
    "InDictionary": [
        [
            "static Leaky.Holders.ByName",
            "System.Collections.Generic.Dictionary<string, object>  ._entries",
            "Dictionary<string, object>.Entry[]  [0].value",
        ]
    ],
    "ByKey": [["static Leaky.Holders.key", "Leaky.Key  as the key of a dependent handle"]],
    "InRuntimeType": [
        [
            "static Leaky.Holders.runtimeType",
            "Leaky.Wrapper<Leaky.Key>  .cells",
            "Leaky.Wrapper<Leaky.Key>.Cell[]  [1].Content",
        ]
    ],
    "Größe": [["static Leaky.Holders.unusual"]],
    "AwaitsFinalizer": [["the queue of objects whose finalizer is due"]],
}

# The same where details vary, as a pattern for the root.
ROOTS = {
    "ByHandle": r"strong handle 0x\w+",
    "ByPinnedHandle": r"pinned handle 0x\w+",
    "ByStack": r"stack of thread \d+ \(conservative\), in Leaky.Holders.Park at .*Holders.cs:\d+",
    "ByInteriorPointer": r"stack of thread \d+ \(conservative\), in Leaky.Holders.Park at .*",
    # .NET 8 does not describe a generic class that has only statics.
    "InGenericStatic": r"static (Leaky.Cache<Order>.Latest|at \+0x8 of leaky_Leaky_Cache_1<\w+>)",
}


@setups
def test_a_leak_behind_a_static_event_is_traced_to_it(setup):
    text = littered(setup).heap("--why", "Subscriber")
    ((root, event, handlers, handler, subscriber),) = routes(text)
    assert "500 objects, 12,000 bytes, held like this" in text
    assert root == "static Leaky.Ticker.Ticked"
    assert re.fullmatch(r"System.EventHandler  \.m?_helperObject", event)
    assert re.fullmatch(r"Delegate\S*\[\]  \[0\](\.Value)?", handlers)
    assert re.fullmatch(r"System.EventHandler  \.(m?_firstParameter|_target)", handler)
    assert subscriber == "Leaky.Subscriber"


@setups
def test_fields_and_roots_are_named(setup):
    core = littered(setup)
    for name, paths in PATHS.items():
        assert sorted(routes(core.heap("--why", name))) == [[*p, f"Leaky.{name}"] for p in paths]
    for name, pattern in ROOTS.items():
        text = core.heap("--why", name)
        (route,) = routes(text)
        assert re.fullmatch(pattern, route[0]) and route[-1] == f"Leaky.{name}"
        assert ("Conservative:" in text) == ("conservative" in pattern)


@setups
def test_a_thread_static_is_named_where_the_compiler_locates_it(setup):
    (route,) = routes(littered(setup).heap("--why", "ByThreadStatic"))
    which = "static Leaky.Holders.perThread" if setup.variant.config == "Debug" else "statics"
    assert re.fullmatch(rf"thread {which} of thread \d+", route[0])


def address_of(core, name, containing=""):
    lines = core.heap("--type", name, "--top", "all").splitlines()
    return next(line.split()[0] for line in lines if line.startswith("0x") and containing in line)


def test_an_address_gets_a_path_from_each_root():
    core = littered(MAIN)
    shared = address_of(core, "byte[]", "length 40,000")
    text = core.heap("--why", shared)
    assert f"{shared}, byte[] of 40,024 bytes, is held by" in text
    exact = [route for route in routes(text) if "conservative" not in route[0]]
    assert routes(text)[:2] == exact
    assert sorted(exact) == [
        [f"static Leaky.Holders.{side}", "Leaky.Owner  .Shared", "byte[]"]
        for side in ("left", "right")
    ]
    # As SOS prints it, and pointing inside.
    assert core.heap("--why", f"{int(shared, 16) + 1000:016x}") == text


def test_a_long_path_is_shortened_and_a_list_is_one_way():
    core = littered(MAIN)
    assert "100,000 objects, 2,400,000 bytes, held like this" in core.heap("--why", "Link")
    route = routes(core.heap("--why", address_of(core, "Link", " 24              24 ")))[0]
    assert route[0] == "static Leaky.Holders.chain" and route[-1] == "Leaky.Link"
    assert route.count("Leaky.Link  .Next") == 23 and "... 99,976 more" in route


def test_garbage_has_no_path():
    core = littered(MAIN)
    assert core.heap("--why", "Garbage") == f"Garbage: 0 alive, {GARBAGE} garbage\n"
    assert "is garbage: no root leads to it" in core.heap("--why", address_of(core, "ByWeakHandle"))


@pytest.mark.parametrize("subject", ["0x10", "0xffffffffffffffff", "Nothing", "\x1b[2J%s"])
def test_what_is_not_there_is_said(subject):
    text = littered(MAIN).heap("--why", subject, code=1)
    assert re.match("There is no object at|No object has the type", text) and "\x1b" not in text
