"""What the build does with the agent: the link, the name table, and the check of its hooks."""

import os
import re
import shutil
import sys

import builds
import pytest
import trace_event
from diagnostics import EXCEPTIONS, GC, runtime, samples, wait_until
from fix import checks, dump
from subject import ARM64, USUAL, X64, over, running, uses_runtime_eventpipe
from tools import BUILD, aotsym, digest, run
from traced import link, publish, relinked, runtime_archives, sections, traced, variant

STANDALONE = USUAL[0]


def loaded_bytes(path):
    run("objcopy", "-O", "binary", path, f"{path}.loaded")
    return digest(path.with_name(f"{path.name}.loaded"))


def test_fix_adds_the_table_once_and_changes_no_loaded_byte(tmp_path):
    build = link(traced(STANDALONE), "standalone", tmp_path / "linked")
    stock, before = shutil.copy(build.binary, tmp_path), loaded_bytes(build.binary)
    assert not aotsym("fix", build.binary, "--rsp", build.rsp).stderr
    sizes, loaded = sections(build.binary)
    assert ".aotsym.names" in sizes.keys() - loaded and ".aotsym.lines" not in sizes
    assert sizes[".aotsym.names"] <= 0.1 * build.binary.stat().st_size
    assert loaded_bytes(build.binary) == before

    first, contents = build.binary.stat(), digest(build.binary)
    assert not aotsym("fix", build.binary, "--rsp", build.rsp).stderr
    assert (build.binary.stat().st_ino, build.binary.stat().st_mtime_ns) == (
        first.st_ino,
        first.st_mtime_ns,
    )
    shutil.copy(stock, build.binary)
    aotsym("fix", build.binary, "--rsp", build.rsp)
    assert digest(build.binary) == contents

    plain = link(traced(STANDALONE), "standalone", tmp_path / "plain", agent=False)
    contents = digest(plain.binary)
    aotsym("fix", plain.binary, "--rsp", plain.rsp)
    assert digest(plain.binary) == contents
    assert sizes[".text"] - sections(plain.binary)[0][".text"] <= 100_000


@over(X64 + ARM64)
def test_the_symbols_pass_our_verifier_and_llvms(variant):
    build = traced(variant)
    aotsym("verify", build.binary)
    checks.assert_well_formed(build.debug)


@over([v for v in X64 + ARM64 if v.net == 8])  # later compilers give their stubs a size
def test_no_stub_takes_in_a_c_function_that_follows_it(variant):
    """The linker drops the symbols of static functions, but not their entries in the DWARF."""
    build = traced(variant)
    starts = {
        entry.number("low_pc"): entry.text("name")
        for unit in dump.units(build.debug)
        if not unit.is_managed
        for entry in unit.children
        if entry.tag == "subprogram" and entry.number("low_pc")
    }
    assert len(starts) > 100
    listing = run("nm", "-S", "--defined-only", build.debug).stdout
    for start, size, name in re.findall(r"^(\w{16}) (\w{16}) [tT] (.*)", listing, re.MULTILINE):
        inside = range(int(start, 16) + 1, int(start, 16) + int(size, 16))
        assert not [function for at, function in starts.items() if at in inside], name


def test_the_agent_needs_only_the_c_library_and_keeps_its_names_to_itself():
    libraries = [
        run("gcc", f"-print-file-name={name}").stdout.strip()
        for name in ("libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2")
    ]
    offered = set(re.findall(r" (\w+)@", run("nm", "-D", "--defined-only", *libraries).stdout))
    offered |= {"atexit", "pthread_atfork", "_GLOBAL_OFFSET_TABLE_"}  # from their static parts
    for mode in ("standalone", "feed"):
        listing = run("nm", "-g", BUILD / "lib/aotsym/linux-x64" / f"{mode}.o").stdout
        for kind, name in re.findall(r" (\w) (\S+)", listing):
            if kind == "U":
                assert name in offered or name.startswith("__real_")
            elif kind != "w":
                assert name.startswith(("aotsym_", "__wrap_"))


def link_with_renames(build, renames, folder):
    """As if a later runtime had given these functions other names."""
    archives = runtime_archives(build, "standalone")
    options = [f"--redefine-sym={name}={name}2" for name in renames]
    for i, archive in enumerate(archives):
        if re.search("ServerGC|eventpipe", archive.name):
            archives[i] = folder / archive.name
            run("objcopy", *options, archive, archives[i])
    return link(build, "standalone", folder, archives)


@pytest.mark.slow
def test_a_hook_point_that_only_newer_runtimes_need_is_checked_on_those(tmp_path):
    build, symbol = traced(variant(10, "standalone")), "_Z24IsRuntimeProviderEnabledhm"
    changed = link_with_renames(build, [symbol], tmp_path)
    message = aotsym("fix", changed.binary, "--rsp", build.rsp).stderr
    assert f"goes without: allocation samples (no {symbol})" in message


def test_a_runtime_that_lacks_a_hook_point_still_links_and_runs(tmp_path):
    build = traced(STANDALONE)
    renames = ["_ZN3ETW5GCLog11FireGcStartEPNS0_14st_GCEventInfoE", "_Z21RuntimeThreadShutdownPv"]
    changed = link_with_renames(build, renames, tmp_path)
    for _ in range(2):
        message = aotsym("fix", changed.binary, "--rsp", build.rsp).stderr
        assert sorted(re.findall(r"[:,] ([\w ]+) \(no (\w+)\)", message)) == [
            ("GC events", renames[0]),
            ("managed thread names", renames[1]),
        ]
    with running(changed) as subject:
        trace = subject.trace([samples(), runtime(EXCEPTIONS)], "throw 1", "collect 1")
    assert trace.samples() and len(trace.named("Exception/Start")) == 3


def claim_another_release(build, major=None):
    """Changes the version that the runtime gives, to one of the same length that is not soaked."""
    own = re.search(r"/(\d+\.0\.\d+)/.*System\.Private\.CoreLib", build.rsp.read_text())[1]
    other = re.sub(r"^\d+", str(major), own) if major else own.replace(".0.", ".7.")
    contents = build.binary.read_bytes()
    assert f"\0{own}\0".encode() in contents
    build.binary.write_bytes(contents.replace(f"\0{own}\0".encode(), f"\0{other}\0".encode()))
    return other


def post_link(build, folder, *properties):
    """The log of the build's step alone."""
    work = folder / build.rsp.parent.relative_to(build.project)
    if not work.exists():  # links to the compiler's inputs, without what the step itself writes
        own = shutil.ignore_patterns("*.aotsym", "*.stock.dbg")
        shutil.copytree(build.project / "obj", folder / "obj", ignore=own, copy_function=os.symlink)
    settings = ["RuntimeIdentifier=linux-x64", "AotSymVerify=off", "TargetName=traced", *properties]
    settings += [f"NativeBinary={build.binary}", f"NativeIntermediateOutputPath={work}/"]
    command = ["dotnet", "msbuild", BUILD / "share/aotsym/AotSym.targets", "-t:AotSymPostLink"]
    return run(*command, "-nodeReuse:false", *(f"-p:{setting}" for setting in settings)).stdout


@over(X64 + ARM64)
def test_fix_names_what_is_off_on_a_release_that_was_not_soaked(variant, tmp_path):
    build = traced(variant).copy_to(tmp_path)
    assert "AOTSYM" not in aotsym("fix", build.binary, "--format", "msbuild").stdout
    version = claim_another_release(build)
    said = aotsym("fix", build.binary, "--format", "msbuild").stdout.splitlines()[-1]
    assert said.startswith("aotsym : warning AOTSYM012 : with this runtime, tracing goes without: ")
    features = re.findall(rf"[:,] ([\w' ]+) \(not tested on \.NET {version}\)", said)
    assert sorted(features) == (
        ["flat memory in a long trace", "the agent's samples and stacks"]
        if uses_runtime_eventpipe(variant)
        else ["GC events"]
    )


def test_the_build_warns_of_a_release_that_was_not_soaked_every_time(tmp_path):
    build = link(traced(STANDALONE), "standalone", tmp_path)
    assert "AOTSYM" not in post_link(build, tmp_path)
    assert "aotsym: the symbols of" in post_link(build, tmp_path)  # so the tool did not run
    version = claim_another_release(build)
    for _ in range(2):
        warning = "warning AOTSYM012: with this runtime, tracing goes without: GC events"
        assert f"{warning} (not tested on .NET {version})" in post_link(build, tmp_path)


@pytest.mark.parametrize("agent", [False, True], ids=["plain", "traced"])
def test_a_newer_compiler_gets_one_line_on_what_could_not_be_confirmed(agent, tmp_path):
    build = link(traced(USUAL[1]), "feed", tmp_path, agent=agent)
    note = "the compiler runs without the recorder"  # which it does if its JIT is unknown
    if not agent:
        log = post_link(build, tmp_path, f"_AotSymRecordNote={note}")
        assert f"aotsym: {note}" in log and "AOTSYM" not in log
    version = claim_another_release(build, major=42)
    log = post_link(build, tmp_path, f"_AotSymRecordNote={note}")
    (line,) = {line for line in log.splitlines() if "AOTSYM" in line or note in line}
    assert "warning AOTSYM012: " in line and f"on .NET {version} it could not confirm: " in line
    assert note in line and ("tracing goes without: " in line) == agent


@over(X64)
def test_a_release_that_was_not_soaked_is_traced_without_patches(variant, tmp_path):
    build = traced(variant).copy_to(tmp_path)
    claim_another_release(build)
    with running(build) as subject:
        trace = subject.trace([samples(), runtime(EXCEPTIONS | GC)], "throw 1", "collect 1")
        if variant.net >= 10:  # from which on the runtime has a sampler of its own
            wait_until(
                lambda: subject.trace([samples()], "throw 100").named("Thread/Sample"), "it samples"
            )
    assert len(trace.named("Exception/Start")) == 3
    if uses_runtime_eventpipe(variant):  # the trace is the stock runtime's
        assert trace.named("GC/Start") and not trace.named("Session")
    else:
        assert trace.samples() and not trace.named("GC/Start")


def test_a_release_that_was_not_soaked_keeps_its_own_leaks(tmp_path):
    """The tests of clients show that the patches mend these two."""
    build = traced(variant(8, "feed")).copy_to(tmp_path)
    claim_another_release(build)
    with running(build, {"DOTNET_GCgen0size": "100000"}) as subject:
        session = subject.client.start(runtime(EXCEPTIONS)).read()
        subject.tell("churn 300")
        before = int(subject.tell("malloc"))
        subject.tell("churn 1500")
        assert int(subject.tell("malloc")) - before > 1500 * 600
        session.stop()

        before = int(subject.status("RssAnon"))
        session = subject.client.start(runtime(EXCEPTIONS)).read()
        subject.tell("throw 16000")
        session.stop()
        assert int(subject.status("RssAnon")) - before > 8000  # in KiB


@pytest.mark.slow
def test_lld():
    build = relinked(
        traced(USUAL[1]), "feed", linker=("clang-14", "-fuse-ld=lld-19", "-Wl,-z,nostart-stop-gc")
    )
    with running(build) as subject:
        trace = subject.trace([samples(), runtime(EXCEPTIONS)], "throw 1")
    assert trace.named("Exception/Start")[0].frames[0] == "Traced.Faults.Refuse"


@pytest.mark.slow
def test_turning_the_property_on_and_off_links_again(tmp_path):
    project, out = builds.copy_sources("traced", tmp_path), tmp_path / "out"
    for setting in ("false", "true", "false"):
        publish(project, variant(9, "standalone"), out, f"AotSymTracing={setting}")
        assert (".aotsym.names" in sections(out / "traced")[0]) == (setting == "true")


HOST = """
import ctypes, sys
spread = ctypes.CDLL(sys.argv[1]).meter_spread
print(sum(spread(0, 2) for _ in range(1_000_000)))
"""


@pytest.mark.slow
def test_a_shared_library_is_traced_inside_its_host(tmp_path):
    library = traced(variant(9, "standalone", program="library")).binary
    env = {"DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeConfig": "*:80000000000"}
    host = run(sys.executable, "-c", HOST, library, cwd=tmp_path, env=env)
    assert host.stdout == "5000000\n"
    trace = trace_event.read_file(tmp_path / "trace.nettrace")
    assert trace.named("Image")[0].fields["Path"] == str(library)
    assert trace.weights()["Meter.Exports.Export"] and trace.weights()["ffi_call"]
    assert trace_event.allocated_bytes(trace)["string"] == pytest.approx(32e6, rel=0.3)
