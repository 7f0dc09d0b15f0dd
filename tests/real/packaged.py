"""The programs of tests/programs/real, which are built on packages from NuGet."""

import functools
import shutil

from builds import PROGRAMS, Variant, copy_shared_files, fingerprint, fixed, publish_once

SOURCES = PROGRAMS / "real"

CLI = Variant("cli", 8, "Release")
STORE = Variant("store", 9, "Debug")
WORKER = Variant("worker", 10, "Debug")
RPC = Variant("rpc", 10, "Release")
SCRIPT = Variant("script", 9, "Release")
SIGNAL = Variant("signal", 10, "Release", "arm64")
CALC = Variant("calc", 10, "Debug")
CALC_RELEASE = Variant("calc", 8, "Release")
ALL = [CLI, STORE, WORKER, RPC, SCRIPT, SIGNAL, CALC, CALC_RELEASE]


@functools.cache
def published(variant):
    sources, probe = SOURCES / variant.program, SOURCES / "Probe.cs"

    def lay_out(folder):
        shutil.copytree(sources, folder / variant.program)
        shutil.copy(probe, folder)
        copy_shared_files(folder)

    return publish_once(variant, fingerprint([probe, *sources.iterdir()]), lay_out)


def repaired(variant):
    return fixed(published(variant))


def environment(variant):
    """Native libraries of packages stay beside the stock binary."""
    return {"LD_LIBRARY_PATH": str(published(variant).binary.parent)}
