"""Links lead somewhere, and the references list what the product has."""

import re

import pytest
from docs.pages import PAGES, anchors, links, prose
from tools import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links(page):
    for link in (link for link in links(page) if not link.startswith("https://")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_paths_into_the_tree(page):
    tops = "|".join(path.parent.name for path in ROOT.glob("*/CMakeLists.txt"))
    for path in re.findall(
        rf"`((?:{tops}|tests|scripts|bench|examples)/[\w./*-]*)[` ]", prose(page)
    ):
        assert list(ROOT.glob(path.rstrip("/"))) or "/out" in path, path


def test_the_readme_leads_to_every_page():
    listed = {link.partition("#")[0] for link in links(PAGES[0])}
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= listed


def test_the_properties_and_codes_are_those_of_the_targets():
    sources = [*ROOT.glob("msbuild/*.targets"), *ROOT.glob("cli/**/*.c")]
    built = "".join(file.read_text() for file in sources)
    page = (ROOT / "docs/properties.md").read_text()
    assert set(re.findall(r"^\| `(AotSym\w+)`", page, re.M)) == set(
        re.findall(r"\$\((AotSym\w+)\)", built)
    )
    assert set(re.findall(r"^\| `(AOTSYM\d+)`", page, re.M)) == set(re.findall(r"AOTSYM\d+", built))


def test_every_section_that_is_written_is_described():
    sources = (
        file for file in ROOT.glob("*/**/*.[ch]") if "build" not in file.relative_to(ROOT).parts
    )
    names = {
        name
        for file in sources
        for name in re.findall(r'"((?:\.debug)?\.aotsym\.\w+)"', file.read_text())
    }
    page = (ROOT / "docs/formats.md").read_text()
    assert ".aotsym.awaits" in names and [name for name in names if f"`{name}`" not in page] == []


def test_the_architecture_lists_each_folder_after_those_that_it_includes():
    order = re.findall(
        r"`([\w-]+)/`",
        "".join(re.findall(r"^\| `[^|]*", prose(ROOT / "docs/architecture.md"), re.M)),
    )
    for folder in (
        path.parent for path in ROOT.glob("*/CMakeLists.txt") if path.parent.name != "build"
    ):
        above = order[: order.index(folder.name) + 1]
        for file in folder.rglob("*.[ch]"):
            assert set(re.findall(r'#include "(\w+)/', file.read_text())) <= set(above), file
