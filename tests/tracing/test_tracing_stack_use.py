"""Tracing takes next to nothing of a thread's own stack, which may be small or nearly full."""

from diagnostics import ALLOCATIONS, CONTENTION, EXCEPTIONS, GC, runtime, samples
from subject import TYPES, everywhere, on_x64, running, uses_runtime_eventpipe
from trace_event import CUT
from traced import traced

EVERYTHING = [samples("Clock=both"), runtime(GC | ALLOCATIONS | EXCEPTIONS | CONTENTION, level=5)]
ACTIONS = [
    "spin-depth 100",
    "mix-depth 10",
    "throw-depth 3",
    "contend-depth 100",
    "collect-depth 1",
]
# A collection takes more stack than an allocation, and would hide what the hook takes. On .NET 8
# it overflows the smallest stack by itself.
NO_COLLECTIONS = {"DOTNET_GCgen0size": "8000000"}


@everywhere
def test_no_hook_or_signal_takes_a_kilobyte_of_the_threads_stack(variant):
    with running(traced(variant), NO_COLLECTIONS) as subject:
        for action in ACTIONS:  # the first call of a native function looks it up
            subject.tell(action)
        untraced = [int(subject.tell(action)) for action in ACTIONS]
        trace = subject.trace(EVERYTHING, *ACTIONS)
    more = {a: int(b) - c for a, b, c in zip(ACTIONS, subject.answers, untraced, strict=True)}
    if (
        uses_runtime_eventpipe(variant) and variant.net > 8
    ):  # the runtime's own event takes this, agent or no agent
        more["contend-depth 100"] -= 2048
    assert max(more.values()) < 1024, more

    measured = {thread for thread, name in trace.thread_names.items() if name == "measured"}
    for name in ("GC/AllocationSampled", "Exception/Start", "Contention/Start"):
        stacks = [event.frames for event in trace.named(name) if event.thread in measured]
        assert any("Traced.StackUse.PaintAndRun" in frames for frames in stacks), name
        # A thread also allocates as it starts and ends, and a sample may fall on that.
        assert not [frames for frames in stacks if CUT in frames], name
    cut = [s.frames for s in trace.samples() if s.thread in measured and CUT in s.frames]
    # The unwinder's one gap is where the runtime rewrites the registers of a fault.
    assert not [frames for frames in cut if "RedirectNativeContext" not in " ".join(frames)]


@on_x64
def test_a_thread_with_the_smallest_stack_lives_and_is_traced(variant):
    with running(traced(variant), NO_COLLECTIONS) as subject:
        trace = subject.trace(EVERYTHING, "cramped 10")
    assert set(TYPES) <= {e.fields["TypeName"] for e in trace.named("GC/AllocationSampled")}
