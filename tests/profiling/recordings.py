"""tests/programs/profiled on each runtime, and the means to record it."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import builds
from builds import Variant
from tools import CACHE, ROOT, run

sys.path.append(str(ROOT / "tests" / "tracing"))

SOURCES = builds.PROGRAMS / "profiled"
DOTNET_TRACE = CACHE / "dotnet-tools" / "dotnet-trace"
ALL_PROFILES = "cpu,wall,alloc,exceptions,contention"


def line_of(mark):
    lines = (SOURCES / "Program.cs").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def for_coreclr(name, sources, lay_out):
    variant = Variant(name, properties=("PublishAot=false",))
    return builds.publish_once(variant, builds.fingerprint(sources.rglob("*")), lay_out).binary


@functools.cache
def coreclr():
    return for_coreclr("profiled", SOURCES, lambda to: builds.copy_sources("profiled", to))


@functools.cache
def oracle():
    sources = Path(__file__).parent / "oracle"
    return for_coreclr("oracle", sources, lambda to: shutil.copytree(sources, to / "oracle"))


def stock(net=10):
    """With the runtime's own EventPipe and repaired symbols, but without aotsym's agent."""
    return builds.repaired(Variant("profiled", net, properties=("EventSourceSupport=true",))).binary


def with_agent(net=10, mode="standalone"):
    import traced

    return traced.traced(traced.variant(net, mode, program="profiled")).binary


@contextlib.contextmanager
def running(*command, env=None):
    """A process that has said "ready", and ends when its input is closed."""
    with subprocess.Popen(
        [str(word) for word in command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | (env or {}),
    ) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
            process.stdin.close()
            assert process.wait(120) == 0
        finally:
            process.kill()


def record_with_dotnet_trace(trace, *command):
    providers = (
        "Microsoft-DotNETCore-SampleProfiler,Microsoft-Windows-DotNETRuntime:0x8000000C001:4"
    )
    run(DOTNET_TRACE, "collect", "--providers", providers, "-o", trace, "--", *command)
    return trace
