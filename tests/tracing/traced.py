"""Programs that are published with AotSymTracing=true.

The compiler's work is kept from run to run. A change to the core or the tool costs only a link.
"""

import fcntl
import functools
import hashlib
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import builds
from builds import Build, Variant
from tools import AOTSYM, BUILD, CACHE, aotsym

MODES = {"standalone": (), "feed": ("EventSourceSupport=true",)}


def variant(net, mode, **options):
    """Of tests/programs/traced, unless `program` says otherwise."""
    return replace(Variant("traced", net, properties=MODES[mode]), **options)


def toolchain_digest():
    files = [AOTSYM, *(BUILD / "lib" / "aotsym").glob("linux-*/*"), *BUILD.glob("share/aotsym/*.*")]
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def publish(project, variant, folder, *properties):
    options = ["-p:AotSymVerify=off", "-p:NuGetAudit=false", "--disable-build-servers"]
    arguments = [*variant.arguments, *options, *(f"-p:{item}" for item in properties)]
    return aotsym("publish", project, *arguments, "-o", folder)


def publish_once(variant, sources, lay_out):
    folder = CACHE / "traced" / re.sub(r"[^\w-]", "_", str(variant))
    folder.parent.mkdir(parents=True, exist_ok=True)
    project, done = folder / variant.program, folder / "fingerprint"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        found = done.read_text().split() if done.exists() else []
        wanted = [sources, toolchain_digest()]
        if found[:1] != wanted[:1]:
            shutil.rmtree(folder, ignore_errors=True)
            lay_out(folder)
        if found != wanted:
            shutil.rmtree(folder / "out", ignore_errors=True)
            for linked in project.glob("bin/**/native/*"):
                linked.unlink()
            log = publish(project, variant, folder / "out", "AotSymTracing=true").stdout
            assert "AOTSYM" not in log, log
            done.write_text(" ".join(wanted))
        names = [folder / "out" / (variant.program + suffix) for suffix in ("", ".so")]
        build = Build(variant, project, next(name for name in names if name.exists()))
        return build.copy_to(Path(tempfile.mkdtemp(prefix="traced-", dir=builds.scratch().name)))


@functools.cache
def traced(variant):
    """A program of tests/programs, with its repaired symbols beside it."""
    sources = builds.fingerprint((builds.PROGRAMS / variant.program).rglob("*"))
    return publish_once(variant, sources, lambda to: builds.copy_sources(variant.program, to))
