"""Reads traces with TraceEvent, the library under dotnet-trace and PerfView."""

import atexit
import fcntl
import functools
import json
import math
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import builds
from tools import CACHE, run

TOOLS = CACHE / "dotnet-tools"
WAITING, RUNNING, WALL, CPU = 1, 2, 1, 2
CUT, TOO_DEEP, IDLE = "[stack.cut]", "[stack.too_deep]", "[thread.idle]"


def compile_reader(source, libraries, folder):
    """With the compiler alone, which takes a fraction of the time of `dotnet build`."""
    version, sdks = re.findall(r"(\S+) \[(.*)\]", run("dotnet", "--list-sdks").stdout)[-1]
    pack = max(Path(sdks).parent.glob("packs/Microsoft.NETCore.App.Ref/10.*"))
    references = [f"-r:{file}" for file in (*libraries, *pack.glob("ref/*/*.dll"))]
    compiler = Path(sdks, version, "Roslyn", "bincore", "csc.dll")
    run("dotnet", compiler, "-nologo", "-o", f"-out:{folder}/reader.dll", source, *references)
    for library in libraries:
        shutil.copy(library, folder)
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
    options["configProperties"] = {"System.Globalization.Invariant": True}
    (folder / "reader.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))


@functools.cache
def reader():
    source, folder = Path(__file__).with_name("Reader.cs"), CACHE / "trace-event-reader"
    tool = next(TOOLS.glob(".store/dotnet-trace/**/dotnet-trace.dll")).parent
    libraries = [*tool.glob("*.TraceEvent.dll"), *tool.glob("*.FastSerialization.dll")]
    libraries += [tool / "Dia2Lib.dll", tool / "TraceReloggerLib.dll"]
    wanted, done = builds.fingerprint([source, *libraries]), folder / "fingerprint"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != wanted:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            compile_reader(source, libraries, folder)
            done.write_text(wanted)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    process = subprocess.Popen(["dotnet", folder / "reader.dll"], **pipes)
    atexit.register(process.communicate)
    return process


@dataclass
class Event:
    provider: str
    name: str
    thread: int
    time: float  # in milliseconds
    fields: dict
    frames: list[str]  # newest first, each as TraceEvent names it; without the dot of a bare name
    modules: list[str]
    state: int = 0  # these three are a sample's
    clock: int = 0
    weight: int = 0


@dataclass
class Trace:
    events: list[Event]
    lost: int

    def named(self, name):
        return [event for event in self.events if event.name == name]

    @functools.cached_property
    def thread_names(self):
        return {e.fields["ThreadID"]: e.fields["Name"] for e in self.named("ThreadName")}

    def samples(self, thread=None):
        found = self.named("Thread/Sample")
        return [e for e in found if thread in (None, self.thread_names.get(e.thread))]

    def last_wait(self, thread):
        """A signal wakes a waiting thread, so a later sample may find it on its way back."""
        return [sample for sample in self.samples(thread) if sample.state == WAITING][-1]

    def weights(self, thread=None):
        """Nanoseconds by method, its callees included."""
        total = Counter()
        for sample in self.samples(thread):
            total.update(dict.fromkeys(sample.frames, sample.weight))
        return total

    def unnamed(self):
        """The stacks that have a frame without a name."""
        return [e.frames for e in self.events if any(frame[0] == "?" for frame in e.frames)]


def allocation_fields(payload):
    """The TraceEvent of dotnet-trace is older than this event."""
    kind, name = payload[0], payload[14:-24].decode("utf-16-le").removesuffix("\0")
    size, offset = struct.unpack("<QQ", payload[-16:])
    return {
        "AllocationKind": kind,
        "TypeName": name,
        "ObjectSize": size,
        "SampledByteOffset": offset,
    }


def read_file(path):
    process, events, stacks = reader(), [], {None: ([], [])}
    print(path, file=process.stdin, flush=True)
    while True:
        text = process.stdout.readline()
        if not text:
            reader.cache_clear()
            raise AssertionError(f"TraceEvent cannot read {path}")
        line = json.loads(text)
        if "lost" in line:
            return Trace(events, line["lost"])
        if "frames" in line:
            names = [
                name.removeprefix(".") or f"?{address:x}" for _, name, address in line["frames"]
            ]
            stacks[line["stack"]] = names, [module for module, _, _ in line["frames"]]
        payload = bytes.fromhex(line.get("payload", ""))
        is_agents_sample = (
            line["name"] == "Thread/Sample" and len(payload) > 4
        )  # else the runtime's
        sample = struct.unpack("<IIQ", payload) if is_agents_sample else ()
        if line["name"] == "EventID(303)":
            line |= {"name": "GC/AllocationSampled", "fields": allocation_fields(payload)}
        head = [line[key] for key in ("provider", "name", "thread", "time", "fields")]
        events.append(Event(*head, *stacks[line.get("stack")], *sample))


def read(stream):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.nettrace")
        path.write_bytes(stream)
        return read_file(path)


def allocated_bytes(trace):
    """The unbiased estimate for each type."""
    found = Counter()
    for event in trace.named("GC/AllocationSampled"):
        size = event.fields["ObjectSize"]
        assert 0 <= event.fields["SampledByteOffset"] < size
        found[event.fields["TypeName"]] += size / -math.expm1(size * math.log1p(-1 / 102400))
    return found
