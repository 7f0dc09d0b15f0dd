"""Builds tests/programs/tiny, which has a core library of its own.

So its files are the real compilers' work, but take kilobytes where the smallest real program's take
megabytes. MSBuild would add the real framework, so the compilers are run directly.
"""

import functools
import json
import re
import shutil
import struct
import tempfile
from pathlib import Path

import builds
from builds import Variant
from tools import aotsym, run

SOURCES = builds.PROGRAMS / "tiny"
CORE = "System.Private.CoreLib.dll"
# Each lends its compiler and its runtime's assembly routines.
VARIANTS = [
    Variant(config="Debug"),
    Variant(),
    Variant(arch="arm64"),
    Variant(net=8, config="Debug"),
]
ROUTINES = ["ExceptionHandling.S.o", "GcProbe.S.o"]


def csc(folder, *arguments, maps_paths=True):
    version, home = run("dotnet", "--list-sdks").stdout.splitlines()[-1].split(maxsplit=1)
    compiler = Path(home.strip("[]")) / version / "Roslyn" / "bincore" / "csc.dll"
    options = ["-noconfig", "-nostdlib", "-unsafe", "-target:library", "-deterministic"]
    options += ["-runtimemetadataversion:v4.0.30319"]
    options += [f"-pathmap:{folder}=/shop"] * maps_paths
    run("dotnet", compiler, *options, *arguments, cwd=folder)


@functools.cache
def assemblies():
    folder = Path(tempfile.mkdtemp(dir=builds.scratch().name)) / "tiny"
    shutil.copytree(SOURCES, folder)
    (folder / "links.json").write_text(json.dumps({"documents": {"/shop/*": "http://a.invalid/*"}}))
    csc(folder, "Core.cs", f"-out:{CORE}", "-debug:embedded")
    options = ["-debug:portable", "-embed", "-sourcelink:links.json"]
    csc(folder, "App.cs", "-out:app.dll", f"-reference:{CORE}", *options)
    return folder


def toolchain(variant):
    """The compiler and the runtime's archive that a real publish used."""
    rsp = builds.stock(variant).rsp.read_text()
    core = Path(re.search(rf"^-r:(.*/{CORE})$", rsp, re.M)[1])
    package = next(folder for folder in core.parents if any(folder.glob("*.nuspec")))
    compiler = package.parent.parent / "runtime.linux-x64.microsoft.dotnet.ilcompiler"
    return compiler / package.name / "tools" / "ilc", core.with_name("libRuntime.WorkstationGC.a")


@functools.cache
def compiled(variant):
    """A folder with the unstripped `app`, and all that it was made from."""
    folder = shutil.copytree(assemblies(), assemblies().with_name(f"tiny-{variant}"))
    compile_and_link(folder, variant)
    return folder


def compile_and_link(folder, variant, *references):
    ilc, runtime = toolchain(variant)
    arguments = ["app.dll", f"-r:{CORE}", *references]
    arguments += ["-o:app.o", "-g", "--nativelib", "--reflectiondata:none"]
    arguments += ["--targetos:linux", f"--targetarch:{variant.arch}"]
    arguments += ["-O", "--noscan", "--methodbodyfolding:all"] * (variant.config == "Release")
    (folder / "unlisted.ilc.rsp").write_text("\n".join(arguments))
    (folder / "app.ilc.rsp").write_text("\n".join([*arguments, "--mstat:app.mstat"]))
    run(ilc, "@app.ilc.rsp", cwd=folder)
    (folder / "app.embed").write_text("app.dll\n")

    target = {"x64": "x86_64", "arm64": "aarch64"}[variant.arch]
    options = ["-O2", "-fPIC", "-ffunction-sections", f"-fdebug-prefix-map={folder}=/coreclr"]
    options += ["-gdwarf-4" if variant.net == 8 else "-gdwarf-5", f"--target={target}-linux-gnu"]
    run("clang-14", *options, "-fvisibility=hidden", "-c", folder / "thread.cpp", cwd=folder)
    run("ar", "x", runtime, *ROUTINES, cwd=folder)
    options = ["-shared", "-Bsymbolic", "--noinhibit-exec", "--gc-sections", "--undefined=kept"]
    options += ["--undefined=RhpGcProbeHijack", "--undefined=RhpThrowHwEx", "-znostart-stop-gc"]
    options += ["--build-id", "--eh-frame-hdr", "-zmax-page-size=16", "--discard-all"]
    run("ld.lld-14", *options, "app.o", "thread.o", *ROUTINES, "-o", "app", cwd=folder)


@functools.cache
def repaired(variant):
    folder = compiled(variant)
    aotsym("fix", folder / "app", "--rsp", folder / "app.ilc.rsp", "-o", folder / "repaired")
    return folder / "repaired" / "app"


def fixture(folder):
    """Puts one build in FOLDER/tiny, with the mangled names of its types and methods in `names`."""
    home = shutil.copytree(repaired(VARIANTS[0]).parent.parent, folder / "tiny", dirs_exist_ok=True)
    types = (re.sub(r"^_ZTV\d+", "", name) for name in symbols(home / "app", "_ZTV"))
    (home / "names").write_text("\n".join([*types, *symbols(home / "app.o", kinds="Tt")]))
    return home


def symbols(file, prefix="", kinds=None):
    lines = run("llvm-nm-19", "--defined-only", file).stdout.splitlines()
    rows = (line.split(maxsplit=2) for line in lines)
    return {
        name: int(vaddr, 16)
        for vaddr, kind, name in rows
        if name.startswith(prefix) and kind in (kinds or kind)
    }


def section(file, name):
    out = file.with_name("section")
    run("llvm-objcopy-19", f"--dump-section={name}={out}", file, "/dev/null")
    return out.read_bytes()


def loaded_part(file):
    data = file.read_bytes()
    table, count = struct.unpack_from("<Q16xH", data, 32)
    segments = (struct.unpack_from("<8xQ16xQ", data, table + 56 * i) for i in range(count))
    return data[: max(start + size for start, size in segments)]
