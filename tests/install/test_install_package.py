"""A project that references the package AotSym from a local feed, under `dotnet publish`."""

import json
import os
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from builds import Variant, sdk_version
from installing import (
    REPAIRED,
    SPACED,
    USUAL_PACKAGES,
    Project,
    assert_repaired,
    feed,
    installed_tool,
    other_packages,
    our_lines,
)
from roots import debian, inside
from source.serving import Server
from tools import AOTSYM, ROOT, digest, run

SLOW = pytest.mark.slow
DOTNET = Path(shutil.which("dotnet")).resolve()


def fetching(project, server):
    """Gives the project an assembly that has no PDB, and returns options that ask for it."""
    assembly = DOTNET.parent / "sdk" / sdk_version().strip() / "Newtonsoft.Json.dll"
    (project.path / "Directory.Build.targets").write_text(
        f'<Project><ItemGroup><Reference Include="{assembly}" /></ItemGroup></Project>'
    )
    project.env |= server.environment(project.path.parent)
    return ["-p:AotSymFetchSymbols=true", f"-p:AotSymSymbolServers={server.url}"]


@pytest.mark.parametrize("net", [10, *(pytest.param(net, marks=SLOW) for net in (8, 9, 11))])
def test_one_project_through_its_life(net, tmp_path):
    project = Project(tmp_path / SPACED, Variant(net=net)).reference(feed())
    assert "<PrivateAssets>all<" in (project.path / "values.csproj").read_text()
    gate = "-p:AotSymVerify=error"
    (line,) = project.publish(gate)
    assert re.fullmatch(REPAIRED, line)
    assert sorted(os.listdir(project.out)) == ["values", "values.dbg"]
    assert_repaired(project.symbols)
    first, linked = digest(project.symbols), project.intermediate(".dbg")

    # Up to date, the tool is not even started. `aotsym publish` leaves the work to the package.
    (launcher,) = project.packages.glob("aotsym/*/tools/any/linux-x64/bin/aotsym")
    launcher.chmod(0o644)
    (line,) = project.publish(gate, command=[AOTSYM])
    assert re.fullmatch(r"aotsym: the symbols of \S+ are already repaired; nothing changed", line)
    launcher.chmod(0o755)

    linked.write_bytes(re.sub(rb"(?<=format 1\nversion )\d\.\d\.\d", b"0.0.1", linked.read_bytes()))
    (line,) = project.publish()
    assert re.fullmatch(REPAIRED, line) and digest(project.symbols) == first

    # With the stock symbols back. Keeping the .mstat spares a new compilation.
    stock, mstat = project.intermediate(".stock.dbg"), "-p:IlcGenerateMstatFile=true"
    shutil.copy(stock, linked)
    assert project.publish(mstat, "-p:AotSymFix=false") == []
    lines = project.publish(mstat, gate, "-p:AotSymFix=false", code=1)
    assert re.search(r"values\.dbg : error AOTSYM", lines[0])

    # This compiles again, without the recorder, and gives the same files.
    record, recorded = project.intermediate(".aotsym-record"), digest(project.out / "values")
    (line,) = project.publish(mstat, "-p:_AotSymHost=osx-arm64")
    assert "warning AOTSYM001" in line and "aotsym does not run on osx-arm64" in line
    assert digest(project.symbols) == digest(stock) and not record.exists()
    assert digest(project.out / "values") == recorded


def test_a_project_that_is_not_native_is_published_as_without_the_package(tmp_path):
    project = Project(tmp_path).reference(feed())
    assert project.publish("-p:PublishAot=false", "-p:AotSymVerify=error") == []
    suffixes = ["", ".deps.json", ".dll", ".pdb", ".runtimeconfig.json"]
    assert sorted(os.listdir(project.out)) == [f"values{suffix}" for suffix in suffixes]
    assert "aotsym" not in (project.out / "values.deps.json").read_text().lower()


def distribution(own, portable):
    """What an SDK that a distribution built sets, when it publishes for its own identifier."""
    names = ["RuntimeIdentifier", "NETCoreSdkRuntimeIdentifier"]
    return [*(f"{name}={own}" for name in names), f"NETCoreSdkPortableRuntimeIdentifier={portable}"]


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("AotSymTracing", [], None),
        ("AotSymTracing", distribution("ubuntu.24.04-x64", "linux-x64"), None),
        ("AotSymTracing", distribution("alpine.3.22-x64", "linux-musl-x64"), "010: .* for glibc"),
        (
            "AotSymPostLink",
            [*distribution("fedora.43-x64", "linux-x64"), "AotSymVerify=error"],
            "error AOTSYM003: The symbols of .* did not pass",
        ),
        ("AotSymTracing", ["RuntimeIdentifier=linux-musl-x64"], "warning AOTSYM010: .* for glibc"),
        ("AotSymTracing", ["_AotSymHost=win-x64"], "warning AOTSYM010: .* not run on win-x64"),
        ("AotSymPostLink", ["_AotSymHost=win-x64", "AotSymVerify=error"], "error AOTSYM003"),
        ("AotSymPostLink", ["DebugType=none"], "warning AOTSYM001: .* because of DebugType=none"),
        ("AotSymPostLink", ["AotSymVerify=yes"], "error AOTSYM002: .* warn, error or off"),
        ("AotSymPostLink", ["AotSymFix=maybe"], "error AOTSYM002: .* true or false"),
    ],
)
def test_what_stands_in_the_way(target, settings, message, tmp_path):
    """The targets alone, on a host that the SDK calls Alpine."""
    zipfile.ZipFile(next(feed().glob("AotSym.[0-9]*"))).extractall(tmp_path)
    usual = ["NETCoreSdkPortableRuntimeIdentifier=linux-musl-x64", "RuntimeIdentifier=linux-x64"]
    options = [f"-p:{setting}" for setting in (*usual, "AotSymTracing=true", *settings)]
    command = ["dotnet", "msbuild", tmp_path / "build" / "AotSym.targets", f"-t:{target}"]
    done = run(*command, *options, "-getItem:LinkerArg", code=int("error AOT" in (message or "")))
    arguments = json.loads(done.stdout)["Items"]["LinkerArg"]
    if message:
        assert re.search(message, done.stderr) and arguments == []
    else:
        assert our_lines(done.stderr) == [] and "standalone.o" in str(arguments)


@SLOW
def test_publishes_at_once_that_trace_fetch_and_cross_compile(tmp_path):
    traced = ("AotSymTracing=true",)
    variants = [
        Variant(net=8, properties=traced),
        Variant(arch="arm64", properties=traced),
        Variant(),
    ]
    projects = [Project(tmp_path / str(i), v).reference(feed()) for i, v in enumerate(variants)]
    for project in projects:  # so that they also race to unpack the package
        project.env["NUGET_PACKAGES"] = str(tmp_path / "packages")
    with Server() as server, ThreadPoolExecutor() as pool:
        options = [[], [], fetching(projects[2], server)]
        logs = list(
            pool.map(lambda p, more: p.publish("-p:AotSymVerify=error", *more), projects, options)
        )
    assert logs[2].pop(0) == "aotsym: found 0 of 1 missing PDBs"
    assert server.requests[0][0].startswith("/newtonsoft.json.pdb/")
    for project, (line,) in zip(projects, logs, strict=True):
        assert re.fullmatch(REPAIRED, line)
        assert_repaired(project.symbols)
        sections = run("readelf", "-SW", project.out / "values").stdout
        assert (".aotsym.names" in sections) == bool(project.variant.properties)

    # Imported twice, the profiler's classes would be compiled twice.
    (line,) = projects[0].publish("-p:AotSymVerify=error", command=[installed_tool()])
    assert "already repaired" in line
    trace = tmp_path / "values.nettrace"
    run(
        installed_tool(),
        "trace",
        "collect",
        "--profile=exceptions",
        "-o",
        trace,
        "--",
        projects[0].out / "values",
    )
    assert "Depot.Stock.Program.Raise" in run(installed_tool(), "trace", "report", trace).stdout


@SLOW
@pytest.mark.parametrize("suite", ["bookworm", "bullseye"])  # the second has glibc 2.31
def test_in_a_debian_that_has_only_the_sdk_and_a_linker(suite, tmp_path):
    root = debian(suite, "gcc", "libc6-dev")
    for pattern in ("python*", "libLLVM*", "libdw*", "libelf*", "libcurl*"):
        assert not [*root.glob(f"usr/bin/{pattern}"), *root.glob(f"usr/lib/*/{pattern}")]
    project = Project(tmp_path / SPACED).reference(feed())
    project.env |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "HOME": str(tmp_path)}
    packages = [USUAL_PACKAGES, other_packages(), feed()]
    command = [*inside(root, "/dev", DOTNET.parent, *packages, tmp_path), DOTNET]
    with Server() as server:
        options = ["-p:AotSymVerify=error", "-p:AotSymTracing=true", *fetching(project, server)]
        warning, _, line = project.publish(*options, command=command)
    assert "warning AOTSYM004" in warning and "needs libcurl; install it" in warning
    assert re.fullmatch(REPAIRED, line) and project.intermediate(".aotsym-record")
    assert_repaired(project.symbols)


@SLOW
def test_a_newer_package_from_a_clone_redoes_the_symbols(tmp_path):
    clone = tmp_path / SPACED / "aotsym"
    run("git", "clone", ROOT.as_uri(), clone)
    settings = clone / "CMakeLists.txt"
    settings.write_text(
        re.sub(r"aotsym VERSION \S+", "aotsym VERSION 99.0.0", settings.read_text())
    )
    run("scripts/package", cwd=clone, timeout=3600)
    newer = (clone / "build" / "packages").rename(tmp_path / "feed")
    shutil.rmtree(clone)

    project = Project(tmp_path / "project").reference(feed())
    project.publish()
    linked = project.intermediate("").stat().st_mtime_ns
    csproj = project.path / "values.csproj"
    written = csproj.stat().st_mtime_ns
    project.reference(newer)
    os.utime(csproj, ns=(written, written))  # as when the version is kept in another file
    (line,) = project.publish()
    assert re.fullmatch(REPAIRED, line) and b"version 99.0.0" in project.symbols.read_bytes()
    assert project.intermediate("").stat().st_mtime_ns == linked
    assert_repaired(project.symbols)
