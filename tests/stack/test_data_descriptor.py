"""Since .NET 11 the runtime describes some of its own layout, as JSON, for Microsoft's debuggers.

The rows of clr/facts.def must lead to the same places, so that a name which has come to mean
something else is noticed.
"""

import json
import re

import pytest
from builds import repaired
from runtime_facts import FACTS
from stack.parked import NET11, running
from tools import ROOT, run

# The descriptor's name for each row that it has.
FIELDS = {
    "THREAD_OS_ID": "Thread.OSId",
    "THREAD_NEXT": "Thread.LinkNext",
    "THREAD_THROWS": "Thread.ExceptionTracker",
    "THREAD_STACK_HIGH": "Thread.CachedStackBase",
    "THREAD_STACK_LOW": "Thread.CachedStackLimit",
    "THREAD_CONTEXT": "Thread.AllocContext",
    "THREAD_TRANSITION": "Thread.TransitionFrame",
    "THREAD_STORE_LIST": "ThreadStore.FirstThreadLink",
    "CONTEXT_WRAPPER_BYTES": "EEAllocContext.GCAllocationContext",
    "CONTEXT_NEXT": "GCAllocContext.Pointer",
    "CONTEXT_LIMIT": "GCAllocContext.Limit",
    "THROW_PREVIOUS": "ExInfo.PreviousNestedInfo",
    "THROW_EXCEPTION": "ExInfo.ThrownObject",
    "GENERATION_CONTEXT": "Generation.AllocationContext",
    "GENERATION_REGIONS": "Generation.StartSegment",
    "FINALIZER_QUEUE_PARTS": "CFinalize.FillPointers",
    "REGION_START": "HeapSegment.Mem",
    "REGION_END": "HeapSegment.Allocated",
    "REGION_LIMIT": "HeapSegment.Reserved",
    "REGION_FLAGS": "HeapSegment.Flags",
    "REGION_NEXT": "HeapSegment.Next",
    "HANDLE_MAP_BUCKETS": "HandleTableMap.BucketsPtr",
    "HANDLE_BUCKET_TABLES": "HandleTableBucket.Table",
    "HANDLE_TABLE_SEGMENTS": "HandleTable.SegmentList",
    "HANDLE_SEGMENT_NEXT": "TableSegment.NextSegment",
    "HANDLE_SEGMENT_HANDLES": "TableSegment.RgValue",
    "HANDLE_SEGMENT_EXTRA_BLOCKS": "TableSegment.RgUserData",
    "MANAGED_THREAD_ID": "System.Threading.Thread._managedThreadId",
    "MANAGED_THREAD_NAME": "System.Threading.Thread._name",
}
RUNTIME, COLLECTOR = "DotNetRuntimeContractDescriptor", "GCContractDescriptorWKS"
GLOBALS = {
    "THE_RUNTIME": (RUNTIME, "RuntimeInstance"),
    "THE_THREAD_STORE": (RUNTIME, "ThreadStore"),
    "THE_HANDLE_MAP": (COLLECTOR, "HandleTableMap"),
    "HEAP_GENERATIONS": (COLLECTOR, "GCHeapGenerationTable"),
    "HEAP_OPEN_REGION": (COLLECTOR, "GCHeapEphemeralHeapSegment"),
    "HEAP_OPEN_REGION_END": (COLLECTOR, "GCHeapAllocAllocated"),
    "HEAP_FINALIZER_QUEUE": (COLLECTOR, "GCHeapFinalizeQueue"),
    "SCAN_MOVING_COUNT": (COLLECTOR, "StructureInvalidCount"),
}
METHOD_TABLE = {
    "flags": "Flags",
    "base_size": "BaseSize",
    "related_type": "RelatedType",
    "slot_count": "NumVtableSlots",
    "interface_count": "NumInterfaces",
    "hash": "HashCode",
}


@pytest.fixture(scope="module")
def described():
    """The types and globals of all the descriptors in the binary."""
    texts = re.findall(rb'\{"version":\d+,"baseline"[^\0]*', repaired(NET11).binary.read_bytes())
    descriptors = [json.loads(text) for text in texts]
    return {
        part: {name: value for d in descriptors for name, value in d[part].items()}
        for part in ("types", "globals")
    }


def owner_of(fact):
    return FACTS[fact.owner].spellings[0].replace(".", "::")


def offset_commands(fact):
    """One for each spelling. To gdb, the address of a managed reference is that of its object."""
    if FACTS[fact.owner].kind.startswith("MANAGED"):
        field = f"gdb.lookup_type('{owner_of(fact)}')['{fact.spellings[0]}']"
        return [f"python print('{fact.id}', {field}.bitpos // 8)"]
    places = (f"&((struct {owner_of(fact)} *)0)->{name}" for name in fact.spellings)
    return [f'printf "{fact.id} %ld\\n", {place}' for place in places]


def distance_command(fact, descriptor, index):
    """How far the row's variable is from where the descriptor points."""
    name = (f"{owner_of(fact)}::" if fact.owner != "NONE" else "") + fact.spellings[0]
    distance = f"(long)&'{name}' - ((long *)&{descriptor}PointerData)[{index}]"
    return f'printf "{fact.id} %ld\\n", {distance}'


def test_rows_lead_where_the_descriptor_says(described):
    commands, expected = ["set language c++"], {}
    for id, name in FIELDS.items():
        type, field = name.rsplit(".", 1)
        commands += offset_commands(FACTS[id])
        expected[id] = described["types"][type][field]
    for id, (descriptor, name) in GLOBALS.items():
        (index,), _ = described["globals"][name]
        commands.append(distance_command(FACTS[id], descriptor, index))
        expected[id] = 0

    words = [word for command in commands for word in ("-ex", command)]
    with running(repaired(NET11)) as parked:
        printed = run("gdb", "-nx", "-batch", "-p", parked.pid, *words).stdout
    assert {id: int(n) for id, n in re.findall(r"^(\w+) (-?\d+)$", printed, re.M)} == expected


def test_the_method_table_is_as_the_descriptor_says(described):
    header = (ROOT / "clr" / "method_table.h").read_text()
    members = re.search(r"struct clr_method_table \{(.*?)\};", header, re.S)[1]
    offsets, size = {}, 0
    for bits, names in re.findall(r"uint(\d+)_t ([\w, ]+);", members):
        for name in names.split(", "):
            offsets[METHOD_TABLE[name]], size = size, size + int(bits) // 8
    assert offsets | {"VTable": size} == described["types"]["MethodTable"]
