"""Collections, exceptions, contention, allocations and EventSource, as TraceEvent reads them."""

from collections import Counter

import pytest
from diagnostics import ALLOCATIONS, CONTENTION, EXCEPTIONS, GC, Provider, runtime
from subject import (
    TYPES,
    X64,
    everywhere,
    on_x64_and_the_newest,
    over,
    running,
    uses_runtime_eventpipe,
    with_runtime_server,
)
from trace_event import allocated_bytes
from traced import traced


@everywhere
@pytest.mark.parametrize("server", "01")
def test_collections_and_their_pauses(variant, server):
    with running(traced(variant), {"DOTNET_gcServer": server}) as subject:
        first = int(subject.tell("collect 1")) + 1
        trace = subject.trace([runtime(GC)], "collect 5")
    starts = [
        (e.fields["Count"], e.fields["Depth"], e.fields["Reason"]) for e in trace.named("GC/Start")
    ]
    induced = 1
    assert starts == [(first + i, 2, induced) for i in range(5)]
    assert [e.fields["Count"] for e in trace.named("GC/Stop")] == [count for count, _, _ in starts]
    steps = ["SuspendEEStart", "SuspendEEStop", "Start", "Stop", "RestartEEStart", "RestartEEStop"]
    order = [e.name[3:] for e in trace.events if e.name[:3] == "GC/" and e.name[3:] in steps]
    # A server GC's last step may come after the program's answer.
    assert order[order.index(steps[0]) :][:29] == (steps * 5)[:29]
    assert {e.fields["Reason"] for e in trace.named("GC/SuspendEEStart")} == {1}


@everywhere
def test_exceptions_have_their_type_and_start_at_the_thrower(variant):
    with running(traced(variant)) as subject:
        trace = subject.trace([runtime(EXCEPTIONS, level=2)], "throw 10")
    thrown = trace.named("Exception/Start")

    def thrower(event):
        """On arm64 a helper throws for a division."""
        return next(frame for frame in event.frames if "ThrowHelpers" not in frame)

    assert Counter((e.fields["ExceptionType"], thrower(e)) for e in thrown) == {
        ("Traced.OrderException", "Traced.Faults.Refuse"): 10,
        ("System.NullReferenceException", "Traced.Faults.Dereference"): 10,
        ("System.DivideByZeroException", "Traced.Faults.Divide"): 10,
    }
    # As .NET documents them: COR_E_EXCEPTION, E_POINTER and COR_E_DIVIDEBYZERO.
    codes = [event.fields["ExceptionHRESULT"] % 2**32 for event in thrown]
    assert codes == [0x80131500, 0x80004003, 0x80020012] * 10
    assert thrown[0].fields["ExceptionMessage"] == "no stock ü"
    assert all("Traced.Program.Main" in event.frames for event in thrown)


@everywhere
def test_contention_has_its_stack_and_duration(variant):
    with running(traced(variant)) as subject:
        trace = subject.trace([runtime(CONTENTION)], "contend 400")
    (start,) = (e for e in trace.named("Contention/Start") if "Traced.Faults.Enter" in e.frames)
    stop = next(
        e
        for e in trace.named("Contention/Stop")
        if e.thread == start.thread and e.time > start.time
    )
    assert start.frames[0].startswith("System.Threading.Lock.")
    assert trace.thread_names[start.thread] == "waiter"
    assert 20 <= stop.fields["DurationNs"] / 1e6 <= stop.time - start.time + 1000


@everywhere
def test_allocation_samples_estimate_the_bytes_of_each_type(variant):
    megabytes = 400
    with running(traced(variant)) as subject:
        trace = subject.trace([runtime(ALLOCATIONS)], f"mix {megabytes}")
    found, truth = (
        allocated_bytes(trace),
        dict(zip(TYPES, map(int, subject.answers[0].split()), strict=True)),
    )
    assert sum(found.values()) == pytest.approx(megabytes * 1e6, rel=0.08)
    for name, size in truth.items():
        assert found[name] == pytest.approx(size, rel=0.25), name
    for event in trace.named("GC/AllocationSampled"):
        if event.fields["TypeName"] == "Traced.Wide":
            assert event.frames[0] == "Traced.Heap.Make"
        if event.fields["TypeName"] == "short[]":
            assert (event.fields["AllocationKind"], event.fields["ObjectSize"]) == (1, 200_024)


@on_x64_and_the_newest
def test_allocation_ticks_have_type_names_and_stacks(variant):
    with running(traced(variant)) as subject:
        ticks = subject.trace([runtime(GC, level=5)], "mix 100").named("GC/AllocationTick")
    assert {e.fields["TypeName"] for e in ticks} >= set(TYPES)
    assert sum(e.fields["AllocationAmount64"] for e in ticks) == pytest.approx(100e6, rel=0.2)
    assert sum("Traced.Heap.Make" in e.frames for e in ticks) > 0.95 * len(ticks)


@with_runtime_server
def test_event_source_events_gain_stacks(variant):
    bridge = "FilterAndPayloadSpecs=[AS]Traced"
    providers = [Provider("Traced-Orders", 2**64 - 1, 5)]
    providers += [Provider("Microsoft-Diagnostics-DiagnosticSource", 3, 5, bridge)]
    with running(traced(variant)) as subject:
        subject.tell("emit 1")
        trace = subject.trace(providers, "emit 3")
    placed = trace.named("Placed")
    assert [event.fields["number"] for event in placed] == [0, 1, 2]
    assert all(event.frames[0].startswith("Traced.Telemetry.") for event in placed)
    assert [e.fields["ActivityName"] for e in trace.named("Activity/Stop")] == ["Place"] * 3


# The runtime of .NET 8 does not have that version of the command.
@over([v for v in X64 if v.net > 8 or not uses_runtime_eventpipe(v)])
def test_a_client_can_do_without_stacks(variant):
    with running(traced(variant)) as subject:
        trace = subject.trace(
            [runtime(EXCEPTIONS | ALLOCATIONS)], "throw 1", "mix 5", version=3, stacks=False
        )
    assert len(trace.named("Exception/Start")) == 3 and trace.named("GC/AllocationSampled")
    assert not any(event.frames for event in trace.events)
    assert not trace.named("Method/LoadVerbose")
