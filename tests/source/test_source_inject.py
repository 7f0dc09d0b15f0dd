"""`aotsym sourcelink inject` and `show`, on Windows PDBs and ELF files."""

import json
import random
from pathlib import Path

import pytest
from builds import Variant, repaired, stock
from fix.dump import sequences
from symbol_files import (
    Container,
    c_program,
    crc,
    dumped,
    exported,
    inject_and_compare,
    shown,
    sourcelink,
    windows_pdb,
    write_map,
)
from tools import aotsym, digest, run

LINKS = {"C:\\work\\*": "https://host/1/*"}
LIST = "/_/src/runtime/src/libraries/System.Private.CoreLib/src/System/Collections/Generic/List.cs"


def many_links(count):
    return {f"C:\\work\\{i}.c": f"https://host/{'x' * 2000}/{i}.c" for i in range(count)}


def stream_option(folder, name, contents):
    (folder / name).write_bytes(contents)
    return f"/pdbstream:{name}={name}"


@pytest.mark.parametrize("page_size", [4096, 8192, 32768])
def test_into_a_linkers_pdb(page_size, tmp_path):
    pdb, links = windows_pdb(tmp_path, f"/pdbpagesize:{page_size}"), write_map(tmp_path, LINKS)
    assert "has no Source Link" in sourcelink("show", pdb, code=1).stderr
    assert inject_and_compare(pdb, "--map", links) == links.read_bytes()
    assert shown(pdb) == LINKS


@pytest.mark.parametrize("page_size", [512, 1024, 2048])
def test_growing_past_the_free_map_interval(page_size, tmp_path):
    pdb, description = windows_pdb(tmp_path), tmp_path / "app.yaml"
    text = run("llvm-pdbutil-19", "pdb2yaml", "--all", pdb).stdout
    description.write_text(text.replace("BlockSize:       4096", f"BlockSize: {page_size}"))
    run("llvm-pdbutil-19", "yaml2pdb", description, f"--pdb={pdb}")
    assert Container(pdb).page_size == page_size

    links = write_map(tmp_path, many_links(2200))
    parts = ["--summary", "--modules", "--files", "--symbols", "--types"]
    assert inject_and_compare(pdb, "--map", links, parts=parts) == links.read_bytes()
    assert pdb.stat().st_size > page_size**2


def test_into_a_pdb_that_is_past_the_interval(tmp_path):
    pdb = windows_pdb(
        tmp_path, stream_option(tmp_path, "bulk", random.Random(1).randbytes(17 << 20))
    )
    links = write_map(tmp_path, many_links(3))
    assert inject_and_compare(pdb, "--map", links) == links.read_bytes()


@pytest.mark.parametrize("name", ["sourcelink$1", "sourcelink"])
@pytest.mark.parametrize("old", [b"", b'{"documents":{"/old/*":"https://u:secret@old/*"}}'])
def test_an_existing_stream_is_filled(name, old, tmp_path):
    streams = [stream_option(tmp_path, name, old), stream_option(tmp_path, "sourcelink$2", b"")]
    pdb, links = windows_pdb(tmp_path, *streams), write_map(tmp_path, LINKS)
    assert inject_and_compare(pdb, "--map", links, name=name) == links.read_bytes()
    assert shown(pdb) == LINKS
    assert b"secret" not in pdb.read_bytes()


def test_numbered_streams_are_read_in_order(tmp_path):
    maps = [{"/a/*": "https://one/*"}, {"/a/*": "https://two/*", "/b/*": "https://two/*"}]
    texts = [json.dumps({"documents": links}).encode() for links in maps]
    streams = [stream_option(tmp_path, f"sourcelink${i + 1}", text) for i, text in enumerate(texts)]
    assert shown(windows_pdb(tmp_path, *streams)) == maps[1] | maps[0]


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_every_name_is_still_found(count, tmp_path):
    names = [f"stream-{i * 7919}" for i in range(count)]
    pdb = windows_pdb(tmp_path, *(stream_option(tmp_path, name, name.encode()) for name in names))
    sourcelink("inject", pdb, "--map", write_map(tmp_path, LINKS))
    for name in names[::4]:
        assert exported(pdb, name) == name.encode()
    assert "main.c" in dumped(pdb, "--files")  # by way of /names


def test_a_map_that_matches_nothing_draws_a_warning(tmp_path):
    pdb, links = windows_pdb(tmp_path), write_map(tmp_path, {"D:*": "https://host/*"})
    assert "matches no path" in sourcelink("inject", pdb, "--map", links).stderr


def test_pages_are_used_again(tmp_path):
    pdb = windows_pdb(tmp_path)
    sizes = set()
    for commit in range(3):
        sourcelink("inject", pdb, "--map", write_map(tmp_path, {"C:*": f"https://host/{commit}/*"}))
        sizes.add(pdb.stat().st_size)
    assert len(sizes) == 1


CLEAN = '{\n  "documents": {\n    "/work/*": "https://host/1/*"\n  }\n}\n'
SAVED = {
    "bom": b"\xef\xbb\xbf" + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "trailing-commas": CLEAN.replace('*"\n  }', '*",\n  },').encode(),
    "comments": CLEAN.replace("{\n", "{ // ours\n /* all */").encode(),
    "letter-case": CLEAN.replace("documents", "Documents").replace("work", "WORK").encode(),
    "backslashes": CLEAN.replace("/work/", "\\\\work\\\\").encode(),
    "single-backslashes": CLEAN.replace("/work/", "\\work\\").encode(),
    "no-star-in-url": CLEAN.replace("1/*", "1/").encode(),
    "credentials": CLEAN.replace("host/1/*", "me:secret@host/1/*?token=secret").encode(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_map_as_people_save_it(kind, tmp_path):
    links, program, pdb = tmp_path / "map.json", c_program(tmp_path), windows_pdb(tmp_path)
    links.write_bytes(SAVED[kind])
    warning = sourcelink("inject", program, "--map", links).stderr
    assert shown(program) == {"/work/main.c": "https://host/1/main.c"}
    assert ("credentials" in warning) == (kind == "credentials") and "secret" not in warning

    sourcelink("inject", pdb, "--map", links)
    standard = json.loads(exported(pdb, "sourcelink$1").decode())
    assert list(standard["documents"].values()) == ["https://host/1/*"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"documents": {"/a/*/b": "https://h/*"}}', 'entry "/a/*/b": a path may have one *'),
        ('{"documents": {"/a": "https://h/*"}}', 'entry "/a": its URL has a *'),
        ('{"documents": {"/a*": "https://h/*/*"}}', 'entry "/a*": a URL may have one *'),
        ('{"documents": {"/a": 7}}', 'entry "/a": its URL must be a string'),
        ('{"documents": {"/a": "host/a"}}', 'entry "/a": its URL must start with https://'),
        ('{"documents": {"/a": "https://me:a/b@h"}}', "or a password with a slash"),
        ('{"documents": {"": "https://h"}}', "its path is empty"),
        ('{"documents": {"/a": "https://h",\n"/a": "https://i"}}', "line 2: duplicate"),
        ('{"/a": "https://h"}', 'no object named "documents"'),
        ('{"documents":\n\n{', "line 3"),
        ("", "line 1"),
        ("[" * 100000, "depth"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_map_is_named_and_changes_nothing(text, cause, tmp_path):
    pdb, links = windows_pdb(tmp_path), tmp_path / "map.json"
    links.write_text(text)
    before = digest(pdb)
    message = sourcelink("inject", pdb, "--map", links, code=2).stderr
    assert message.startswith(f"aotsym: {links}: ") and cause in message
    assert digest(pdb) == before


def test_into_elf_the_program_still_finds_its_symbols(tmp_path):
    program = c_program(tmp_path)
    debug, links = program.with_suffix(".dbg"), write_map(tmp_path, {"/work/*": "https://host/*"})
    before = digest(program), crc(debug)
    sourcelink("inject", program, "--map", links)
    assert (digest(program), crc(debug)) == before
    assert 'Line 3 of "main.c"' in run("gdb", "-batch", "-ex", "info line entry", program).stdout
    once = digest(debug)
    assert "nothing changed" in sourcelink("inject", debug, "--map", links).stdout
    assert digest(debug) == once

    elsewhere = write_map(tmp_path, {"/other/*": "https://host/*"})
    assert "links none of the 1" in sourcelink("inject", debug, "--map", elsewhere, code=1).stderr
    sourcelink("inject", debug, "--map", write_map(tmp_path, {"/work/*": "https://mirror/*"}))
    assert shown(debug) == {"/work/main.c": "https://mirror/main.c"}


def test_strip_takes_the_section_out_of_an_unstripped_program(tmp_path):
    c_program(tmp_path)
    program = tmp_path / "whole"
    run("gcc", "-g", "-nostdlib", "-e", "entry", "main.c", "-o", program, cwd=tmp_path)
    sourcelink("inject", program, "--map", write_map(tmp_path, {"/*": "https://host/*"}))
    run("objcopy", "--only-keep-debug", program, tmp_path / "kept")
    assert shown(tmp_path / "kept") == shown(program)
    run("strip", program)
    assert b"aotsym" not in program.read_bytes()


def test_a_map_for_the_common_root_leaves_the_framework_alone(tmp_path):
    build = repaired(Variant()).copy_to(tmp_path)
    before, own = shown(build.binary), build.project / "Program.cs"
    links = {"/_/*": "https://mine/*", f"{build.project}/*": "https://mine/*"}
    sourcelink("inject", build.binary, "--map", write_map(tmp_path, links))
    assert shown(build.binary) == before | {str(own): "https://mine/Program.cs"}

    sourcelink("inject", build.binary, "--map", write_map(tmp_path, {"/_/src/*": "https://copy/*"}))
    assert shown(build.binary)[LIST] == "https://copy/" + LIST.removeprefix("/_/src/")
    aotsym("verify", build.binary)


def test_stock_symbols_get_the_links_that_fix_gives(tmp_path):
    build = stock(Variant()).copy_to(tmp_path)
    sourcelink("inject", build.binary, "--rsp", build.rsp)
    injected, fixed = shown(build.debug), shown(repaired(Variant()).debug)
    assert injected.items() <= fixed.items()
    # The repair adds the files of methods that were only inlined.
    rows = (row for table in sequences(build.debug).values() for rows in table for row in rows)
    names = {file for _, file, _, _ in rows if file.endswith(".cs")} | {"gc.cpp"}
    linked = [{Path(path).name for path in links} & names for links in (injected, fixed)]
    assert linked[0] == linked[1] and len(linked[0]) > 300


def test_a_map_from_a_pipe(tmp_path):
    program, links = c_program(tmp_path), '{"documents": {"/work/*": "https://host/1/*"}}'
    sourcelink("inject", program, "--map", "/dev/stdin", input=links)
    assert shown(program) == {"/work/main.c": "https://host/1/main.c"}


def test_what_is_not_a_symbol_file(tmp_path):
    pdb, links = windows_pdb(tmp_path), write_map(tmp_path, LINKS)
    assert "give its PDB" in sourcelink("show", tmp_path / "app.exe", code=2).stderr
    assert "is not an ELF file, a PDB" in sourcelink("show", links, code=2).stderr
    pdb.write_bytes(pdb.read_bytes()[:-1])
    assert "is cut short" in sourcelink("inject", pdb, "--map", links, code=2).stderr
    portable = next(stock(Variant()).project.glob("obj/**/values.pdb"))
    assert "a portable PDB" in sourcelink("inject", portable, "--map", links, code=2).stderr
    assert "either --map or --rsp" in sourcelink("inject", pdb, code=2).stderr
