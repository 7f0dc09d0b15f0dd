"""Programs that are published with AotSymTracing=true.

The compiler's work is kept from run to run. A change to the agent or the tool costs only a link.
"""

import functools
import hashlib
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import builds
from builds import Build, Variant
from tools import AOTSYM, BUILD, aotsym, run

MODES = {"standalone": (), "feed": ("EventSourceSupport=true",)}


def variant(net, mode, **options):
    """Of tests/programs/traced, unless `program` says otherwise. On .NET 11 its own methods are
    runtime async, as the class library's always are."""
    properties = MODES[mode] + (builds.RUNTIME_ASYNC,) * (net >= 11)
    return replace(Variant("traced", net, properties=properties), **options)


def toolchain_digest():
    files = [AOTSYM, *(BUILD / "lib" / "aotsym").glob("linux-*/*"), *BUILD.glob("share/aotsym/*.*")]
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def publish(project, variant, folder, *properties):
    options = ["-p:AotSymVerify=error", "-p:NuGetAudit=false", "--disable-build-servers"]
    arguments = [*variant.arguments, *options, *(f"-p:{item}" for item in properties)]
    return aotsym("publish", project, *arguments, "-o", folder)


def publish_once(variant, sources, lay_out):
    with builds.cache_folder("traced", variant, sources) as folder:
        project, done = folder / variant.program, folder / "fingerprint"
        found = done.read_text().split() if done.exists() else []
        wanted = [sources, toolchain_digest()]
        if found[:1] != wanted[:1]:
            shutil.rmtree(folder, ignore_errors=True)
            lay_out(folder)
            done.write_text(sources)  # a later step that fails does not cost the compilation
        if found != wanted:
            shutil.rmtree(folder / "out", ignore_errors=True)
            for linked in project.glob("bin/**/native/*"):
                linked.unlink()
            log = publish(project, variant, folder / "out", "AotSymTracing=true").stdout
            assert "AOTSYM" not in log, log
            done.write_text(" ".join(wanted))
        build = Build(variant, project, variant.binary_in(folder / "out"))
        return build.copy_to(Path(tempfile.mkdtemp(prefix="traced-", dir=builds.scratch().name)))


@functools.cache
def traced(variant):
    """A program of tests/programs, with its repaired symbols beside it."""
    sources = builds.fingerprint((builds.PROGRAMS / variant.program).rglob("*"))
    return publish_once(variant, sources, lambda to: builds.copy_sources(variant.program, to))


def runtime_archives(build, mode):
    """What the SDK would link, as far as the test programs need it."""
    references = re.findall(r"^-r:(.*)", build.rsp.read_text(), re.MULTILINE)
    folders = {Path(path).parent for path in references if "System.Private." in path}
    eventpipe = "enabled" if mode == "feed" else "disabled"
    names = ["bootstrapper.o", "Runtime.ServerGC.a", f"eventpipe-{eventpipe}.a", "System.*.a"]
    names += ["Runtime.VxsortDisabled.a", "standalonegc-disabled.a", "aotminipal.a"]
    names += ["stdc++compat.a", "z.a", "brotli*.a"]
    return [file for name in names for folder in folders for file in folder.glob(f"lib{name}")]


def link(build, mode, folder, archives=None, linker=("gcc",), agent=True):
    """Links the object of a build for x64 again, with the agent, in a second and not a minute. The
    result is stripped, and not repaired."""
    folder.mkdir(parents=True, exist_ok=True)
    binary = folder / build.variant.program
    stem, ours = str(build.rsp).removesuffix(".ilc.rsp"), BUILD / "lib/aotsym/linux-x64" / mode
    options = ["-pie", "-Wl,--build-id,--eh-frame-hdr,--gc-sections,--discard-all,--export-dynamic"]
    options += [f"-Wl,--version-script={stem}.exports", "-pthread", "-lm", "-ldl", "-lz"]
    libraries = ["-Wl,-(", *(archives or runtime_archives(build, mode)), "-Wl,-)"]
    inputs = [f"{stem}.o", *([f"{ours}.o", f"@{ours}.wraps"] if agent else []), *libraries]
    run(*linker, *inputs, *options, "-o", binary)
    run("objcopy", "--only-keep-debug", binary, f"{binary}.dbg")
    run("objcopy", "--strip-unneeded", f"--add-gnu-debuglink={binary}.dbg", binary)
    return Build(build.variant, build.project, binary)


@functools.cache
def relinked(build, mode, **options):
    """A build that other tests have published, as if with AotSymTracing=true."""
    folder = Path(tempfile.mkdtemp(prefix="relinked-", dir=builds.scratch().name))
    result = link(build, mode, folder, **options)
    assert not aotsym("fix", result.binary, "--rsp", build.rsp).stderr
    return result


def sections(path):
    """Their sizes by name, and the names of those that are loaded."""
    rows = re.findall(
        r"\] (\S+) +\S+ +\S+ \S+ (\S+) \S+ +([A-Z]*) ", run("readelf", "-SW", path).stdout
    )
    return {name: int(size, 16) for name, size, _ in rows}, {
        n for n, _, flags in rows if "A" in flags
    }
