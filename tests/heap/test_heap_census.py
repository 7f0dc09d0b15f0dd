"""Counts, sizes and retained sizes, against what the program keeps and what its collector says."""

import os
import re

import pytest
from builds import Variant
from debuggers import QEMU_CPU, SYSROOT
from heap.leaky import (
    GARBAGE,
    MAIN,
    Core,
    Row,
    Setup,
    littered,
    parts,
    routes,
    rows,
    running,
    setups,
    types,
)
from stack.parked import createdump_tool
from tools import AOTSYM, run

ORDER, SUBSCRIBER, SMALLEST = 48, 24, 24


def array(length, element=1):
    return (24 + length * element + 7) // 8 * 8


def assert_planted(found):
    held_by_orders = 2 * SMALLEST  # an InBaseField and an Address
    assert found["Leaky.Order"] == Row(1234, 1234 * ORDER, 1234 * ORDER + held_by_orders, 0)
    assert found["Leaky.Subscriber"] == Row(
        500, 500 * SUBSCRIBER, 500 * (SUBSCRIBER + array(1000)), 0
    )
    # Each link retains all after it, but they count once.
    assert found["Leaky.Link"] == Row(100_000, 2_400_000, 2_400_000, 0)
    # What two owners share is retained by neither.
    owned = array(10_000) + array(20_000) + SMALLEST
    assert found["Leaky.Owner"] == Row(3, 3 * 32, 3 * 32 + owned, 0)
    assert found["Leaky.Key"] == Row(1, SMALLEST, 2 * SMALLEST, 0)
    assert found["Large[]"] == Row(1, array(3_000_000), array(3_000_000), 0)
    assert found["Pinned[]"] == Row(1, array(5000), array(5000), 0)


@setups
def test_a_process_has_exactly_the_objects_that_it_keeps(setup):
    with running(setup) as leaky:
        text = leaky.heap("--top", "all")
        assert leaky.ask("collect") == "done"
        after = leaky.heap("--top", "all")
    assert_planted(types(text))
    assert_planted(types(after))
    assert re.match(r"The process was paused for \d+\.\d ms", text)
    heaps = min(2, len(os.sched_getaffinity(0)))
    assert (f"Server GC, {heaps} heap" if setup.is_server else "Workstation GC") in text
    assert "conservatively" in text


@setups
def test_a_core_has_them_too_and_its_garbage_apart(setup):
    text = littered(setup).heap("--top", "all")
    found, summary = types(text), parts(text)
    assert_planted(found)
    assert found["Leaky.Garbage"] == Row(0, 0, 0, GARBAGE)
    assert found["Leaky.ByWeakHandle"] == found["Leaky.ByDeadKey"] == Row(0, 0, 0, 1)
    assert found["Leaky.AwaitsFinalizer"].alive == 25
    assert "paused" not in text

    assert summary["large"][:2] == [2, array(3_000_000) + array(400_000, 8)]
    assert summary["pinned"][1] > array(5000) and summary["frozen"][0] > 500
    assert summary["alive"] == [sum(row[i] for row in found.values()) for i in (0, 1)]
    assert summary["garbage"][0] == sum(row.garbage for row in found.values())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["--full", "--withheap", "--normal"])
def test_createdump_writes_the_heap_or_its_lack_is_said(kind, tmp_path):
    with running(MAIN) as leaky:
        core = Core(leaky.build.binary, tmp_path / "core")
        run(createdump_tool(), kind, "--name", core.path, leaky.pid)
    done = run(AOTSYM, "heap", *core, "--top", "all", code=None)
    core.path.unlink()
    if kind == "--normal":
        assert done.returncode and "cannot be read" in done.stdout + done.stderr
    else:
        assert_planted(types(done.stdout))


@pytest.mark.slow
@pytest.mark.parametrize("net", [10, 11])
def test_a_core_from_arm64(net, tmp_path):
    setup = Setup(Variant("leaky", net, arch="arm64"), False)
    qemu = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT]
    with running(setup, {"DOTNET_GCHeapHardLimit": "0x4000000"}, qemu, folder=tmp_path) as leaky:
        core = leaky.crash()
    assert_planted(types(core.heap("--sysroot", SYSROOT, "--top", "all")))
    for name, root in (("Subscriber", "static Leaky.Ticker.Ticked"), ("ByStack", "Holders.Park")):
        assert root in routes(core.heap("--sysroot", SYSROOT, "--why", name))[0][0]


@setups
def test_totals_agree_with_the_collector(setup):
    with running(setup) as leaky:
        leaky.ask("fill 100000")
        leaky.ask("measure")  # the first answer fills caches
        is_server, *generations = map(int, leaky.ask("measure").split())
        summary = parts(leaky.heap())
    assert is_server == setup.is_server
    # The answer itself was allocated in generation 0, after the collection.
    assert [summary[part][1] for part in ("gen 1", "gen 2", "large", "pinned")] == generations[1:]
    assert 0 <= summary["gen 0"][1] - generations[0] < 4000
    assert summary["garbage"][1] < 4000


def test_counting_alone_includes_garbage():
    core = littered(MAIN)
    counted = rows(core.heap("--counts", "--top", "all"), columns=2)
    whole = types(core.heap("--top", "all"))
    assert {name: row[0] for name, row in counted.items()} == {
        name: row.alive + row.garbage for name, row in whole.items()
    }
    assert counted["Leaky.Garbage"] == [GARBAGE, GARBAGE * SMALLEST]


def test_the_types_that_retain_most_come_first():
    core = littered(MAIN)
    everything, text = types(core.heap("--top", "all")), core.heap("--top", "5")
    retained = [row.retained for row in everything.values()]
    assert retained == sorted(retained, reverse=True)
    assert list(types(text)) == list(everything)[:5]
    assert f"5 of {len(everything)} types" in text


def instances(text):
    return [line.split(None, 1) for line in text.splitlines() if line.startswith("0x")]


def test_instances_are_listed_largest_first():
    core = littered(MAIN)
    owners = [rest.split() for _, rest in instances(core.heap("--type", "Owner"))]
    assert [owner[:2] for owner in owners] == [["32", "20,056"], ["32", "10,056"], ["32", "56"]]

    for top in (1, 2, 7):
        every = instances(core.heap("--type", "byte[]", "--top", "all"))
        assert instances(core.heap("--type", "byte[]", "--top", top)) == every[:top]
    ((_, large),) = instances(core.heap("--type", "Large[]"))
    assert " ".join(large.split()) == "3,000,024 3,000,024 large Large[], length 3,000,000"
    assert all("garbage" in rest for _, rest in instances(core.heap("--type", "Leaky.Garbage")))


def test_strings_show_their_start_as_text():
    text = littered(MAIN).heap("--type", "string", "--top", "all")
    assert r'frozen  string, length 34 "a \"literal\"\u000a\u001b[31m, which"...' in text
    assert 'length 3 "one"\n' in text and "\x1b" not in text


def test_a_type_may_be_named_in_part():
    core = littered(MAIN)
    for name in ("List<Order>", "System.Collections.Generic.List<Order>", "List<>", "List"):
        assert "List<Order>: 1 alive" in core.heap("--type", name)
    assert "Dictionary<string, object>: " in core.heap("--type", "Dictionary<string,object>")
    assert "Leaky.Wrapper<Leaky.Key>: 1" in core.heap("--type", "Wrapper")
    text = core.heap("--type", "Shop.subscriber", code=1)
    assert "No object has the type" in text and "  Leaky.Subscriber\n" in text
