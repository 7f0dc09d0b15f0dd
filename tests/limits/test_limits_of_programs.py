"""The limits of docs/limits.md on ELF files and their DWARF."""

import pytest
from capped import capped, refusal
from crafted import SHF_COMPRESSED, add_section, compressed_zeros, program
from tools import digest


def refused_fix(app):
    before = digest(app)
    message = refusal("fix", app)
    assert str(app) in message and digest(app) == before
    return message


def test_a_section_that_inflates_past_4_gib(tmp_path):
    app = add_section(program(tmp_path), ".debug_loc", compressed_zeros(4096), SHF_COMPRESSED)
    for message in (refused_fix(app), refusal("verify", app)):
        assert ".debug_loc inflates to more than the limit of 4 GiB" in message


def test_a_section_that_inflates_to_more_than_it_says(tmp_path):
    contents = compressed_zeros(1)[:24] + compressed_zeros(1024)[24:]
    app = add_section(program(tmp_path), ".debug_loc", contents, SHF_COMPRESSED)
    assert "damaged (.debug_loc" in refused_fix(app)


def test_sections_that_share_their_bytes(tmp_path):
    contents = compressed_zeros(64)
    app = add_section(program(tmp_path), ".debug_loc", contents, SHF_COMPRESSED, copies=1000)
    assert "sections overlap" in refused_fix(app)


def test_the_count_of_sections(tmp_path):
    app = add_section(program(tmp_path), ".empty", b"", copies=4000)
    capped("fix", app, "-o", tmp_path / "out")
    assert "more than 4096 sections" in refused_fix(add_section(app, ".empty", b"", copies=100))


@pytest.mark.parametrize(
    ("kind", "allowed", "beyond", "words"),
    [
        ("namespaces", 1000, (1001, 1_000_000), "entries nest more than 1000 deep"),
        ("pointers", 199, (200, 50_000), "nested over 200 deep"),
        ("libraries", 1, (2,), "several managed units"),
    ],
)
def test_what_fix_reads(kind, allowed, beyond, words, tmp_path):
    capped("fix", program(tmp_path, **{kind: allowed}))
    for count in beyond:
        assert words in refused_fix(program(tmp_path, **{kind: count}))


def test_verify_reports_deep_entries(tmp_path):
    for depth, is_deep in ((250, False), (1_000_000, True)):
        done = capped("verify", program(tmp_path, namespaces=depth), code=None)
        assert done.returncode in (0, 1) and ("entries nest too deeply" in done.stdout) == is_deep
