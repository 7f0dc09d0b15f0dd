"""The command from the package AotSym.Tool: here, on other systems, and on arm64."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from builds import Variant, repaired, scratch, stock
from installing import PACKAGING, USUAL_PACKAGES, feed, installed_tool
from roots import debian, emulating_arm64, inside
from source.checkouts import symbol_key
from source.serving import Server
from tools import CACHE, aotsym, digest, run

SLOW = pytest.mark.slow
OTHER_DEBIANS = {
    "bullseye": ["libcurl4", "libllvm16", "libboost-regex1.74.0"],  # debootstrap misses gdb's need
    "trixie": ["libcurl4t64", "libllvm19"],
}


def command_in(root, tmp_path):
    shared = [scratch().name, CACHE / "programs", USUAL_PACKAGES, tmp_path]
    return [*inside(root, "/dev", *shared), installed_tool()]


@pytest.fixture(params=["here", *(pytest.param(s, marks=SLOW) for s in OTHER_DEBIANS)])
def tool(request, tmp_path):
    """On this machine, or among libraries that are older or newer than those in the package."""
    if request.param == "here":
        return [installed_tool()]
    return command_in(debian(request.param, "gdb", *OTHER_DEBIANS[request.param]), tmp_path)


def assert_same_work_as_the_plain_build(tool, tmp_path):
    build = stock(Variant())
    run(*tool, "fix", build.binary, "--rsp", build.rsp, "-o", tmp_path / "out")
    assert digest(tmp_path / "out" / "values.dbg") == digest(repaired(Variant()).debug)
    run(*tool, "verify", tmp_path / "out" / "values")


def fetch_a_pdb(tool, tmp_path):
    """From a server of ours over TLS. Returns what the tool says."""
    lines = stock(Variant()).rsp.read_text().splitlines()
    whole = Path(next(line[3:] for line in lines if line.endswith("/System.Linq.dll")))
    pdb = whole.with_suffix(".pdb").read_bytes()
    (tmp_path / "list").write_text(str(shutil.copy(whole, tmp_path)))
    server = Server()
    env = server.environment(tmp_path) | {"no_proxy": "127.0.0.1"}
    env["SSL_CERT_FILE"] = str(server.certify(tmp_path))
    server.socket = server.tls.wrap_socket(server.socket, server_side=True)
    server.files[f"/{symbol_key(pdb, 'system.linq.pdb')}"] = pdb
    options = ["--into", tmp_path / "symbols", "--servers", f"https://{server.host}"]
    with server:
        return run(*tool, "sourcelink", "symbols", tmp_path / "list", *options, env=env).stderr


def test_fix_and_verify(tool, tmp_path):
    assert_same_work_as_the_plain_build(tool, tmp_path)


def test_it_loads_the_hosts_libcurl(tool, tmp_path):
    assert fetch_a_pdb(tool, tmp_path) == "aotsym: found 1 of 1 missing PDBs\n"


def test_it_loads_the_hosts_llvm(tool):
    run(*tool, "verify", "--deep", repaired(Variant()).binary)


def test_it_loads_the_hosts_debuginfod_client(tool, tmp_path):
    build = repaired(Variant())
    alone = shutil.copy(build.binary, tmp_path)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", alone).stdout)[1]
    address = re.search(r"(\w+) \w Depot.Stock.Program.Main\n", run("nm", build.debug).stdout)[1]
    with Server() as server:
        server.files[f"/buildid/{build_id}/debuginfo"] = build.debug.read_bytes()
        env = {"DEBUGINFOD_URLS": server.url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
        env |= server.environment(tmp_path) | {"no_proxy": "127.0.0.1"}
        done = run(*tool, "symbolize", alone, "--exact", f"0x{address}", env=env)
    assert "Depot.Stock.Program.Main" in done.stdout


def test_gdb_loads_the_library(tool, request):
    commands = ["-ex", "break 'Depot.Stock.Program.Pause'", "-ex", "run", "-ex", "dotnet stack"]
    done = run(*tool, "gdb", "-nx", "-batch", *commands, repaired(Variant()).binary, code=None)
    if "bullseye" in request.node.name:
        assert "GLIBC_2.3" in done.stdout + done.stderr
    else:
        assert "at Depot.Stock.Program.Main in " in done.stdout, done.stderr


@SLOW
def test_a_core_in_stack_heap_and_lldb(tmp_path):
    tool, program, core = installed_tool(), repaired(Variant()).binary, tmp_path / "core"
    commands = ["-ex", "break 'Depot.Stock.Program.Pause'", "-ex", "run", "-ex", f"gcore {core}"]
    run(tool, "gdb", "-nx", "-batch", *commands, program, env={"DOTNET_GCHeapHardLimit": "2000000"})
    assert "at Depot.Stock.Program.Main in " in run(tool, "stack", program, core).stdout
    assert "string" in run(tool, "heap", program, core).stdout
    done = run(tool, "lldb", "--batch", "-o", "dotnet stack --all", program, "--core", core)
    assert "at Depot.Stock.Program.Main in " in done.stdout


def test_a_started_program_gets_the_environment_as_it_is(tmp_path):
    debugger = tmp_path / "debugger"
    debugger.write_text(f"#!{sys.executable}\nimport json, os\nprint(json.dumps(dict(os.environ)))")
    debugger.chmod(0o755)
    env = {"AOTSYM_GDB": str(debugger), "Logging:LogLevel:Microsoft.Hosting": "None"}
    seen = json.loads(run(installed_tool(), "gdb", env=env).stdout)
    assert env.items() <= seen.items() and seen == json.loads(aotsym("gdb", env=env).stdout)


def test_a_copy_of_the_command_alone_says_what_is_wrong(tmp_path):
    assert "Link to the command" in run(shutil.copy(installed_tool(), tmp_path), code=2).stderr


def test_where_musl_is_the_only_c_library(tmp_path):
    """Debian's musl, under Alpine's names, stands in for Alpine. There is not even a shell."""
    tool, libraries = command_in(tmp_path / "root", tmp_path), tmp_path / "root" / "lib"
    libraries.mkdir(parents=True)
    musl = PACKAGING / "sysroot-x64/lib/x86_64-linux-musl/libc.so"
    for name in ("ld-musl-x86_64.so.1", "libc.musl-x86_64.so.1"):
        shutil.copy(musl, libraries / name)
    curl = libraries / "libcurl.so.4"
    run("gcc", "-shared", "-nostdlib", "-o", curl, "-xc", "-", input="")
    run("patchelf", "--add-needed", "libc.musl-x86_64.so.1", curl)

    assert_same_work_as_the_plain_build(tool, tmp_path)
    assert re.search(
        "warning AOTSYM004: .*libcurl.*for glibc.*libc.musl", fetch_a_pdb(tool, tmp_path)
    )


@SLOW
@pytest.mark.parametrize("glibc", ["/nowhere", "/usr/aarch64-linux-gnu"], ids=["own", "host"])
def test_on_arm64(glibc, tmp_path):
    zipfile.ZipFile(next(feed(whole=True).glob("AotSym.Tool.*"))).extractall(tmp_path)
    prefix = tmp_path / "tools" / "any" / "linux-arm64"
    run("chmod", "-R", "u+x", prefix)  # as NuGet does
    emulated = [*emulating_arm64(tmp_path), "env", f"QEMU_LD_PREFIX={glibc}"]
    assert_same_work_as_the_plain_build([*emulated, prefix / "bin" / "aotsym"], tmp_path)

    loader = [prefix / "bundle" / "ld.so", "--library-path", prefix / "bundle" / "glibc"]
    library = prefix / "lib" / "aotsym" / "libaotsym-inspect.so"
    assert "bundle/aotsym-libdw.so.1" in run(*emulated, *loader, "--list", library).stdout


@pytest.mark.parametrize("whole", [False, pytest.param(True, marks=SLOW)])
@pytest.mark.parametrize("name", ["AotSym", "AotSym.Tool"])
def test_contents(name, whole):
    (path,) = feed(whole).glob(f"{name}.[0-9]*.nupkg")
    hosts = ["x64", "arm64"] if whole else ["x64"]
    assert path.stat().st_size <= 7_500_000 * len(hosts)
    package = zipfile.ZipFile(path)
    assert b'<license type="expression">MIT<' in package.read(f"{name}.nuspec")
    assert b"The aotsym authors" in package.read("LICENSE.txt")
    for prefix in (f"tools/any/linux-{host}/" for host in hosts):
        files = {
            name.removeprefix(prefix) for name in package.namelist() if name.startswith(prefix)
        }
        assert {f"lib/aotsym/linux-{arch}/feed.o" for arch in ("x64", "arm64")} <= files
        index = package.read(f"{prefix}licenses/README.txt").decode()
        notices = dict(re.findall(r"^(\S+) +(\S+\.txt) +\S+=\S+$", index, re.M))
        borrowed = {f for f in files if re.match(r"bundle/.*\.so", f) and ".musl" not in f}
        assert len(borrowed) > 10 and borrowed <= notices.keys()
        assert {f"licenses/{notice}" for notice in notices.values()} <= files
