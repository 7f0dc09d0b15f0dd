"""The limits of docs/limits.md on PDBs and Source Link."""

import re
import struct

import pytest
from capped import MIB, capped, refusal
from crafted import (
    SHF_COMPRESSED,
    PortablePdb,
    add_section,
    compressed_zeros,
    deflated_zeros,
    program,
)
from tools import digest

LINKS, EMBEDDED = ".debug.aotsym.sourcelink", ".debug.aotsym.embedded"


@pytest.mark.parametrize("name", [LINKS, EMBEDDED])
def test_a_source_section_that_inflates_past_256_mib(name, tmp_path):
    app = add_section(program(tmp_path), name, compressed_zeros(257), SHF_COMPRESSED)
    add_section(app, LINKS, b"{}")
    assert f"{name}: is larger than the limit of 256 MiB" in refusal("sourcelink", "show", app)


def test_a_source_section_with_millions_of_values(tmp_path):
    app = add_section(program(tmp_path), LINKS, b"[" + b"{}," * 2_000_000)
    assert f"{app}: {LINKS}: has more than the limit of 4,000,000" in refusal(
        "sourcelink", "show", app
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b" " * (64 * MIB + 1), "limit of 64 MiB"),
        (lambda: b"[" + b"{}," * 2_000_000, "limit of 4,000,000 values"),
        (lambda: b"[" * MIB, "depth"),
        (lambda: b'{"documents": {"%s": "https://a"}}' % (b"a" * 4097), "longer than 4096 bytes"),
        (lambda: b'{"documents": {"a": "https://%s"}}' % (b"a" * 4089), "longer than 4096 bytes"),
    ],
    ids=["size", "values", "depth", "path", "url"],
)
def test_a_map(make, words, tmp_path):
    app, links = program(tmp_path), tmp_path / "map.json"
    links.write_bytes(make())
    before = digest(app)
    message = refusal("sourcelink", "inject", app, "--map", links)
    assert str(links) in message and words in message and digest(app) == before


def test_a_pdb_with_very_many_documents(tmp_path):
    pdb = PortablePdb()
    folder = pdb.blob(b"linked")
    for number in range(50_000):
        pdb.document(pdb.name([folder, pdb.blob(b"%d.cs" % number)]))
    done = capped("sourcelink", "check", pdb.save(tmp_path / "a.pdb"), "--offline")
    assert re.search(r"50,?000 linked", done.stdout)


@pytest.mark.parametrize(
    ("part", "repeats"), [(b"a" * 60_000, 1), (b"", 100_000)], ids=["long", "empty"]
)
def test_documents_that_share_their_name(part, repeats, tmp_path):
    pdb = PortablePdb()
    name = pdb.name([pdb.blob(part) if part else 0] * repeats)
    for _ in range(100_000):
        pdb.document(name)
    message = refusal("sourcelink", "show", pdb.save(tmp_path / "a.pdb"))
    assert "a.pdb: the paths of its sources come to more than the limit of 128 MiB" in message


def test_an_embedded_source(tmp_path):
    pdb = PortablePdb()
    for size in (64, 1024):
        text = pdb.blob(struct.pack("<I", size * MIB) + deflated_zeros(size))
        pdb.document(pdb.name([pdb.blob(b"%d.cs" % size)]), text)
    path = pdb.save(tmp_path / "a.pdb")
    capped("sourcelink", "check", path, "64.cs")
    done = capped("sourcelink", "check", path, "1024.cs", code=1)
    assert "limit of 64 MiB" in done.stdout + done.stderr


def test_a_stream_that_repeats_one_page(tmp_path):
    """Only stream 0 may do so, and here a module claims to be that stream."""
    page, count = 1 << 16, 16_000
    header = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
    sizes = struct.pack("<5I", 4, page * count, page, 0, page)
    directory = sizes + struct.pack("<I", 3) * count + struct.pack("<II", 5, 6)
    modules = struct.pack("<24xI36x", 68) + struct.pack("<34xH8xI", 0, 8)
    pages = [header + struct.pack("<6I", page, 1, 7, len(directory), 0, 3), b"", b""]
    pages += [struct.pack("<I", 4), directory, b"", modules]
    (tmp_path / "a.pdb").write_bytes(b"".join(data.ljust(page, b"\0") for data in pages))
    assert "its list of streams is damaged" in refusal("sourcelink", "show", tmp_path / "a.pdb")
