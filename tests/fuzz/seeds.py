"""Makes each fuzz target's first inputs, and the files that stay fixed beside them.

    seeds.py FOLDER [TARGET...]

The targets under targets/ say what the parts of an input are.
"""

import json
import random
import struct
import sys
from pathlib import Path

sys.path.extend(
    str(Path(__file__).parents[1] / to) for to in ("", "profiling", "record", "source", "tracing")
)

import builds
import diagnostics
import recording
import symbol_files
import synthetic
import tiny
from synthetic import MS, sized, utf16, varint
from tools import aotsym, run


def ipc(folder):
    d = diagnostics
    providers = [d.samples("SampleProfilerIntervalMS=0.5;Clock=both"), d.runtime(d.GC, ids=(1, 2))]
    yield from (d.collect_message(providers, version) for version in range(1, 6))
    yield d.message(d.STOP, bytes(8))
    yield d.message(d.SET_VARIABLE, d.string("Größe𝒳") + d.string("1"))
    yield d.message(d.PROCESS_INFO_3, bytes(4))
    replies = d.message(0xFF00, bytes(8)) + d.message(0xFF00, bytes(4))
    yield from (replies, b"ADVR_V1\0" + bytes(26) + replies, d.message(0xFFFF, bytes(4)))


def logs(folder):
    variant = builds.Variant("stepped")
    builds.repaired(variant).copy_to(folder / "logged")
    lines = run(builds.stock(variant).binary, "logs").stdout.splitlines(keepends=True)
    for start in range(0, len(lines), 8):
        text = "".join(lines[start : start + 8])
        yield from (form.encode() for form in (text, json.dumps(json.dumps({"error": text}))))
    yield b"System.NullReferenceException\r\n   at stepped!<BaseAddress>+0x8a123\r\n"
    yield b"./other(+0x8a123)[0x55d0c0a8a123]\nstepped[0x8a123]\n\x1b[31mat A.&lt;B&gt;() &#43; 0x5"
    yield b"A.B() + 0x5 at offset 5 in file:line:column <filename unknown>:0:0\n"


def with_small_pages(streams, size=512):
    """An MSF file. A linker's pages are so large that most mutations would hit padding."""
    pages = [b""] * 3

    def store(data):
        first = len(pages)
        pages.extend(data[pos : pos + size] for pos in range(0, len(data), size))
        return struct.pack(f"<{len(pages) - first}I", *range(first, len(pages)))

    sizes = struct.pack(f"<{len(streams) + 1}I", len(streams), *map(len, streams))
    directory = sizes + b"".join(map(store, streams))
    root = store(store(directory))
    pages[0] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
    pages[0] += struct.pack("<5I", size, 1, len(pages), len(directory), 0) + root
    return b"".join(page.ljust(size, b"\0") for page in pages)


def msf(folder):
    pdb = symbol_files.windows_pdb(folder)
    links = {
        "C:\\work\\*": "https://me:secret@git.invalid/*?raw",
        "C:\\a.h": "http://git.invalid/a",
    }
    for _ in range(2):
        streams = symbol_files.Container(pdb).streams
        yield with_small_pages([data if len(data) < 2048 else b"" for data in streams])
        aotsym("sourcelink", "inject", pdb, "--map", symbol_files.write_map(folder, links))


def from_stock_runtime(trace):
    runtime, path = synthetic.RUNTIME, utf16("/app/shop")
    program = tiny.compiled(tiny.VARIANTS[0]) / "app"
    base = trace.address("Main") - tiny.symbols(program)["run"]
    method_table = base + max(tiny.symbols(program, "_ZTV").values())
    module = struct.pack("<QQII", base, 0, 0, 0) + path + path + bytes(2 + 2 * 22) + utf16("00ff")
    trace.event(runtime, 152, module)
    trace.event(runtime, 152, module.replace(path, utf16(""), 1))
    trace.event(runtime, 10, bytes(18) + trace.word(method_table) + utf16("NULL"), stack=["Main"])
    for number in (9, 1, 3, 81, 91):  # a collection, and a contended lock
        trace.event(runtime, number, struct.pack("<IIQ", 1, 2, 3), time=trace.time + MS)
    trace.throw(1, "Oops", ["Main"])
    trace.allocate(2, "NULL", 1000, 10, ["Main"])


def from_agent(trace):
    trace.event("AotSym", 1, struct.pack("<IQQ", 1, MS, MS))
    trace.event("AotSym", 2, struct.pack("<4QI", 7, 0, 1, 9 << 16, 1) + utf16("/a") + utf16("00ff"))
    trace.event("AotSym", 4, struct.pack("<Q", 2))
    trace.event("Microsoft-DotNETCore-EventPipe", 1, utf16("a") + utf16("Linux") + utf16("x64"))
    trace.name_thread(1, "main")
    for clock in (1, 2):
        trace.event(synthetic.SAMPLER, 0, struct.pack("<IIQ", 2, clock, MS), stack=["Main"])


def from_perf(trace):
    place = varint(trace.address("Main")) + varint(trace.address("Main") + 8)
    trace.introduce(3, "worker", process=43)
    trace.event("Universal.System", 3, b"\1" + place + b"\0" + sized(b"/bin/a") + b"\0", 3)
    trace.event("Universal.System", 4, b"\1\1" + place + sized(b"main"), 3)
    label = trace.label(bytes(range(16)), bytes(range(8)))
    trace.event("Universal.Events", 7, b"\1", 3, stack=["Main"], name="cpu", label=label)
    trace.flush()
    trace.block("Remove", varint(trace.index_of(3)) + varint(6))


def nettrace(folder):
    tiny.fixture(folder)
    for add_events, *layout in [
        (from_stock_runtime, 4, 8, True),
        (from_stock_runtime, 6, 4, False),
        (from_agent, 5, 8, False),
        (from_perf, 6, 8, True),
    ]:
        trace = synthetic.Trace(*layout)
        add_events(trace)
        for step in range(8):
            trace.sample(1 + step % 2, step * 20 * MS, ["Main", "Größe"][: step % 3], step < 3)
        trace.lose(1, 3)
        trace.sequence_point()
        data = trace.save(folder / "trace", rundown=trace.version != 4).read_bytes()
        yield from (data + bytes(extra) for extra in range(6))  # one size for each format


def parts(*contents):
    return b"--part--".join(contents)


def words(numbers, size=4):
    return b"".join(number.to_bytes(size, "little") for number in numbers)


def metadata(folder):
    home = tiny.fixture(folder)
    names, app, core = ((home / name).read_bytes() for name in ("names", "app.dll", tiny.CORE))
    yield from (parts(names, app), parts(names, app, core))


def pdb(folder):
    yield (tiny.fixture(folder) / "app.pdb").read_bytes()


def mstat(folder):
    tiny.fixture(folder)
    yield from ((tiny.compiled(variant) / "app.mstat").read_bytes() for variant in tiny.VARIANTS)


def record(folder):
    yield from (recording.sample(net).record.read_bytes() for net in (8, 10))


def fix(folder):
    tiny.fixture(folder)
    for variant in tiny.VARIANTS:
        program = (tiny.compiled(variant) / "app").read_bytes()
        yield from (program + bytes([options]) for options in (1, 2))


def name_table(folder):
    is_dynamic, is_generic, array, vector, start = 1 << 19, 1 << 25, 0x17 << 26, 0x18 << 26, 1 << 24
    for variant in tiny.VARIANTS:
        program = tiny.repaired(variant)
        types = tiny.symbols(tiny.compiled(variant) / "app", "_ZTV")
        generic = next(vaddr for name, vaddr in types.items() if name.endswith("Box_1"))
        # MethodTables that are built at run time: an instance of Box<T>, and two arrays.
        memory = struct.pack("<II16xQQ8x", is_dynamic | is_generic, 0, generic, min(types.values()))
        memory += struct.pack("<IIQ8x", is_dynamic | vector, 24, start)
        memory += struct.pack("<IIQ8x", is_dynamic | array, 40, start + 48)
        table = (tiny.section(program, f".aotsym.{name}") for name in ("names", "lines"))
        yield parts(*table, words([*types.values(), start + 72]), memory)


def cfi(folder):
    for variant in tiny.VARIANTS:
        program, dice = tiny.repaired(variant), random.Random(1)
        code = [
            vaddr + 4 * i for vaddr in tiny.symbols(program, kinds="Tt").values() for i in (0, 1, 5)
        ]
        stack = words((dice.choice([*code, (1 << 24) + 8 * i + 64]) for i in range(128)), 8)
        rules = (tiny.section(program, name) for name in (".aotsym.names", ".debug_frame"))
        yield parts(words(dice.sample(code, 24)), stack, tiny.loaded_part(program), *rules)


TARGETS = {
    function.__name__.replace("_", "-"): function
    for function in (cfi, fix, ipc, logs, metadata, msf, mstat, name_table, nettrace, pdb, record)
}


def make(target, folder):
    """Returns the paths of the seeds."""
    seeds = folder / "seeds" / target
    seeds.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(TARGETS[target](folder)):
        (seeds / str(number)).write_bytes(data)
    return sorted(seeds.iterdir())


if __name__ == "__main__":
    for name in sys.argv[2:] or TARGETS:
        if name not in TARGETS:
            sys.exit(f"there is no target {name}; choose from {', '.join(TARGETS)}")
        make(name, Path(sys.argv[1]).resolve())
        print(name)
