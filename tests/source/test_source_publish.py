"""From git repositories and a package, through a real publish, to the text of each file."""

import json
import os
import re
import shutil
import zlib
from pathlib import Path

import pytest
from builds import Variant, repaired
from checkouts import PASSWORD, SOURCES, SUMS, laid_out, symbol_key
from serving import Server, dead_server
from symbol_files import CODE, inject_and_compare, shown, sourcelink, windows_pdb
from tools import aotsym, run

SLOW = pytest.mark.slow
IGNORED = ["/_/Keys.Local.cs", "/_/Seed.Local.cs"]


def source_of(program, method):
    """The file in which gdb puts a method."""
    commands = ["-ex", f"list '{method}'", "-ex", "info source"]
    text = run("gdb", "-batch", "-nx", *commands, program, code=None).stdout
    found = re.search(r"^Current source file is (.*)", text, re.M)
    return found and found[1]


def embedded_texts(symbols, folder):
    """All that the section holds, whatever the list of files says of it."""
    section = folder / "embedded"
    run("objcopy", f"--dump-section=.debug.aotsym.embedded={section}", symbols, folder / "unused")
    rest, texts = section.read_bytes(), []
    while rest:
        stream = zlib.decompressobj(-zlib.MAX_WBITS)
        texts.append(stream.decompress(rest))
        rest = stream.unused_data
    return texts


def assert_only_generated_and_requested_text_is_embedded(folder, program):
    names = ["app/Keys.Local.cs", "lib/Seed.Local.cs"]
    names += ["app/Stamp.template", "app/Limits.Local.cs", "open/Discount.cs"]

    def found(symbols):
        texts = embedded_texts(symbols, folder)
        assert any(b"partial int Parse(string text)" in text for text in texts)
        return [name for name in names if (SOURCES / name).read_bytes() in texts]

    assert found(f"{program}.dbg") == names[2:]

    # The requests of an earlier build do not count, and a PDB that embeds all is not a request.
    (requests,) = folder.glob("app/obj/**/linked.embed")
    os.utime(requests, (0, 0))
    stock, rsp = (requests.with_suffix(suffix) for suffix in (".stock.dbg", ".ilc.rsp"))
    aotsym("fix", program, "--rsp", rsp, "--stock", stock, "-o", folder / "unasked")
    assert found(folder / "unasked/linked.dbg") == ["app/Stamp.template"]


def assert_each_method_gets_its_own_text(server, folder, program):
    texts = {
        "Linked.Program.Main": (SOURCES / "app/Program.cs").read_bytes(),
        "Linked.Guard.Positive": (SOURCES / "app/Guard.cs").read_bytes(),
        "Tally.Guard.Small": (SOURCES / "lib/Guard.cs").read_bytes(),
        "Tally.Sums.Twice": (SOURCES / "lib" / SUMS).read_bytes().replace(b"\n", b"\r\n"),
        "Vendor.Rates.Convert": (SOURCES / "package/Rates.cs").read_bytes(),
    }
    paths = [source_of(program, method) for method in [*texts, "Linked.Program.Measure"]]
    assert paths[1:3] == ["/_/Guard.cs", "/assembly/Tally/_/Guard.cs"]
    lines = server.sourcelink(folder, "fetch", program, *paths).stdout.splitlines()
    *fetched, generated = (Path(line).read_bytes() for line in lines)
    assert fetched == list(texts.values())
    assert b"partial nint Measure(string text)" in generated

    *lines, totals = server.sourcelink(
        folder, "check", program, "--own", code=1
    ).stdout.splitlines()
    assert sorted(lines) == [f"{path}: has no link" for path in IGNORED]
    assert totals.startswith("11 files: 9 good")
    server.sourcelink(folder, "fetch", program, "--own", "--offline", "--into", folder / "tree")
    commands = ["-ex", f"directory {folder / 'tree'}", "-ex", "list 'Tally.Guard.Small'"]
    assert "OverflowException" in run("gdb", "-batch", "-nx", *commands, program).stdout


def assert_a_windows_pdb_gets_the_same_links(folder, program, project):
    """Stands in for a build for Windows, which takes as long again."""
    paths = ["/_/Program.cs", f"/_/{SUMS}", "/_/Guard.cs"]
    code = "".join(f'#line 1 "{path}"\nvoid f{i}(void) {{}}\n' for i, path in enumerate(paths))
    pdb = windows_pdb(folder, code=CODE + code.encode())
    command = ["inject", pdb, "--rsp", next(project.glob("obj/**/linked.ilc.rsp"))]
    assert "from another build than the program" in sourcelink(*command, code=2).stderr
    pdb.with_suffix(".exe").unlink()
    done = sourcelink(*command)
    assert "/_/Guard.cs: gets no link" in done.stderr
    links = shown(program)
    assert shown(pdb) == {path: links[path] for path in paths[:2]}


def assert_links_equal_the_compilers(ours, theirs):
    managed = {path: url for path, url in ours.items() if path.startswith("/_/")}
    assert theirs.pop("/_/Guard.cs") in (
        managed.pop("/_/Guard.cs"),
        ours["/assembly/Tally/_/Guard.cs"],
    )
    for path in IGNORED:  # which the compiler links, though the repository does not have them
        del theirs[path]
    windows_path = "C:\\work\\vendor\\Rates.cs"  # for which the compiler keeps the password
    assert theirs.pop(windows_path).replace(f"me:{PASSWORD}@", "") == managed.pop(
        f"/_/{windows_path}"
    )
    # We also link the files of methods that were only inlined.
    assert theirs.items() <= managed.items() and len(theirs) > 0.8 * len(managed) > 200


def assert_runtime_is_of_the_core_librarys_commit(links):
    (managed,) = (url for path, url in links.items() if path.endswith("/System/String.cs"))
    (native,) = (url for path, url in links.items() if path.endswith("/gc/gc.cpp"))
    assert native == managed.split("/src/libraries/")[0] + "/src/coreclr/gc/gc.cpp"
    assert not [url for url in links.values() if "/../" in url or "/usr/include" in url]


@pytest.mark.parametrize("net", [10, *(pytest.param(net, marks=SLOW) for net in (8, 9, 11))])
def test_for_linux(net, tmp_path):
    folder, program = tmp_path / "my work", tmp_path / "my work/out/linked"
    with Server() as server, dead_server() as down, laid_out(folder, net, server) as arguments:
        pdb = (folder / "Vendor.pdb").read_bytes()
        server.files[f"/symbols/{symbol_key(pdb, 'vendor.pdb')}"] = pdb
        arguments += ["-r", "linux-x64", "-p:AotSymVerify=error", "-p:AotSymFetchSymbols=true"]
        arguments += [f"-p:AotSymSymbolServers={down}%3B{server.url}/symbols"]
        env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        log = aotsym("publish", *arguments, env=env).stdout
        assert f"warning AOTSYM004: {down} failed" in log and "aotsym: found 1 of " in log
        assert "already repaired" in aotsym("publish", *arguments, env=env).stdout

        (link,) = folder.glob("app/obj/**/symbols/*/Vendor.dll")
        assert os.listdir(link.resolve().parent) == ["Vendor.dll"]
        library = shown(next(folder.glob("lib/bin/**/Tally.dll")))  # its PDB is embedded
        assert library["/_/*"].startswith(f"{server.url}/team/lib/")
        assert shown(folder / "Vendor.pdb") == {"C:\\work\\vendor\\*": f"{server.url}/vendor/*"}

        assert_only_generated_and_requested_text_is_embedded(folder, program)
        assert_a_windows_pdb_gets_the_same_links(tmp_path, program, folder / "app")

        for checkout in ("app", "lib", "open", "package"):
            shutil.rmtree(folder / checkout)
        assert_each_method_gets_its_own_text(server, tmp_path, program)

    assert ", 2 without a link" in sourcelink("check", program, "--offline", code=1).stdout
    section = run("readelf", "-zp", ".debug.aotsym.sourcelink", f"{program}.dbg").stdout
    assert "/vendor/Rates.cs" in section and PASSWORD not in section
    assert_runtime_is_of_the_core_librarys_commit(shown(program))
    if net == 10:
        theirs = json.loads((folder / "compiler-links.json").read_text())["documents"]
        assert_links_equal_the_compilers(shown(program), theirs)


def test_the_generated_code_of_net_8s_framework_is_embedded(tmp_path):
    """Its compiler gave generated files paths in the project's folder."""
    texts = embedded_texts(repaired(Variant(net=8, config="Debug")).debug, tmp_path)
    assert any(b"Microsoft.Interop.LibraryImportGenerator" in text for text in texts)


def link_for_windows(project):
    """With lld, which has no C runtime here. The program is not meant to run."""
    stub = "__declspec(thread) char __tls_guard; unsigned _tls_index; void wmainCRTStartup(void) {}"
    (project / "stub.c").write_text(stub)
    run("clang-14", "--target=x86_64-pc-windows-msvc", "-c", "stub.c", cwd=project)
    lines = next(project.glob("obj/**/link.rsp")).read_text().replace("/NOEXP ", "").splitlines()
    kept = [
        line for line in lines if not re.search(r'SOURCELINK|/OUT:|DEFAULTLIB|^"\w+\.lib"', line)
    ]
    (project / "link.rsp").write_text("\n".join(kept))
    options = ["/out:linked.exe", "/nodefaultlib", "/force:unresolved"]
    run("lld-link-19", "@link.rsp", "stub.o", *options, cwd=project)
    return project / "linked.pdb"


@SLOW
@pytest.mark.parametrize("net", [8, 9, 10])
def test_for_windows(net, tmp_path):
    with Server() as server, laid_out(tmp_path, net, server) as arguments:
        no_linker = ["DisableUnsupportedError", "IlcUseEnvironmentalTools", "CppLinker"]
        arguments += ["-r", "win-x64", *(f"-p:{name}=true" for name in no_linker)]
        assert "linked.exe" in run("dotnet", "publish", *arguments, code=1).stdout
        pdb = link_for_windows(tmp_path / "app")
        rsp = next(tmp_path.glob("app/obj/**/linked.ilc.rsp"))

        parts = ["--summary", "--modules", "--files", "-l", "--publics", "--section-headers"]
        links = json.loads(inject_and_compare(pdb, "--rsp", rsp, parts=parts))["documents"]
        assert links == shown(pdb) and len(links) > 200
        warning = sourcelink("inject", pdb, "--rsp", rsp).stderr
        assert "/_/Guard.cs: gets no link, because linked and Tally each have" in warning
        assert "/_/Guard.cs" not in links
        lines = server.sourcelink(tmp_path, "fetch", pdb, "/_/Program.cs", SUMS).stdout.splitlines()
        expected = [SOURCES / "app/Program.cs", SOURCES / "lib" / SUMS]
        assert [Path(line).read_text() for line in lines] == [file.read_text() for file in expected]

    if net == 10:
        theirs = json.loads(next(tmp_path.glob("app/obj/**/native/*.sourcelink")).read_text())
        for path in ["/_/Guard.cs", "/_/Limits.Local.cs", *IGNORED]:
            del theirs["documents"][path]
        assert links == theirs["documents"]
