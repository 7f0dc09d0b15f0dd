"""Builds release 0.1.0 from the history, and reads what it writes with the tool under test."""

import contextlib
import fcntl
import json
import re
import shutil
from pathlib import Path

import pytest
from builds import PROGRAMS, Build, Variant
from heap.leaky import Leaky, line_of, rows, without_folders
from installing import REPAIRED, Project, assert_repaired
from tools import AOTSYM, CACHE, ROOT, aotsym, digest, run

pytestmark = pytest.mark.slow

COMMIT = "6454640"
STAMP = ".aotsym.stamp"


@pytest.fixture(scope="module")
def old():
    """The command of 0.1.0."""
    folder = CACHE / "releases" / COMMIT
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            run("git", "-C", ROOT, "archive", "-o", folder / "source.tar", COMMIT)
            run("tar", "xf", "source.tar", cwd=folder)
            run("cmake", "-B", "build", cwd=folder)
            run("cmake", "--build", "build", cwd=folder, timeout=3600)
            (folder / "done").touch()
    command = folder / "build" / "bin" / "aotsym"
    assert "0.1.0" in run(command, "--version").stdout
    return command


def published(old, folder, variant):
    project = Project(folder, variant)
    (line,) = project.publish(command=[old])
    assert re.fullmatch(REPAIRED, line) and stamped_version(project.symbols) == "0.1.0"
    return project


@pytest.fixture(scope="module")
def traced(old, tmp_path_factory):
    variant = Variant("leaky", properties=("AotSymTracing=true", "EmbedAllSources=true"))
    project = published(old, tmp_path_factory.mktemp("traced"), variant)
    return Build(variant, project.path, project.out / "leaky")


@contextlib.contextmanager
def running(build):
    with Leaky.started(build, None, {}, ()) as leaky:
        yield leaky


def section(file, name):
    copy = file.with_name("section")
    run("llvm-objcopy-19", f"--dump-section={name}={copy}", file, "/dev/null")
    return copy.read_bytes()


def stamped_version(symbols):
    return re.search(r"version (\S+)", section(symbols, STAMP).decode())[1]


def todays_version():
    return aotsym("--version").stdout.split()[-1]


def test_its_source_link_sections(old, traced, tmp_path):
    links = json.loads(aotsym("sourcelink", "show", traced.binary).stdout)
    assert links == json.loads(run(old, "sourcelink", "show", traced.binary).stdout)
    assert len(links["documents"]) > 200
    env = {"XDG_CACHE_HOME": str(tmp_path)}
    copy = aotsym("sourcelink", "fetch", traced.binary, "Hangs.cs", "--offline", env=env).stdout
    assert Path(copy.strip()).read_bytes() == (PROGRAMS / "leaky" / "Hangs.cs").read_bytes()


def test_its_stamp_and_name_table_verify(traced):
    """Newer rules may find fault with the old repair, but none may find its sections unreadable."""
    report = json.loads(aotsym("verify", traced.binary, "--format", "json", code=None).stdout)
    assert report["repaired"]
    total = report["coverage"]["total"]
    assert total["withName"] > 0.95 * total["methods"] and total["withSource"] > 1000
    rules = [finding["rule"] for finding in report["findings"]]
    assert not [rule for rule in rules if re.search("name-table|source-link", rule)]


def test_its_name_table_and_awaits(traced, tmp_path):
    with running(traced) as leaky:
        chains = without_folders(leaky.heap("--async", "--top", "all"))
        assert f"Leaky.Hangs.LoadAsync at {line_of('load')}" in chains
        stack = aotsym("stack", "-p", leaky.pid).stdout
        assert re.search(r"Leaky\.Program\.Main .*Program\.cs:\d+", stack)
    alone = Path(shutil.copy(traced.binary, tmp_path))  # only its own table can name its frames
    with running(Build(traced.variant, traced.project, alone)) as leaky:
        leaky.settle()
        assert "at Leaky.Program.Main" in aotsym("stack", "-p", leaky.pid).stdout


def test_its_saved_heap(old, traced, tmp_path):
    saved = tmp_path / "before.json"
    with running(traced) as leaky:
        leaky.settle()
        run(old, "heap", "-p", leaky.pid, "--save", saved)
        leaky.ask("fill 2000")
        grown = rows(leaky.heap("--diff", saved), columns=5)
    assert grown["Leaky.Bulk.Branch"][0] == 1000


@pytest.mark.parametrize("collector", ["0.1.0", "today's"])
def test_its_traced_program_and_its_trace(collector, old, traced, tmp_path):
    trace = tmp_path / "leaky.nettrace"
    command = [old if collector == "0.1.0" else AOTSYM, "trace", "collect", "--profile=alloc"]
    run(*command, "-o", trace, "--", traced.binary, input="fill 2000000\n")
    report = aotsym("trace", "report", trace).stdout
    assert "Leaky.Bulk.Branch" in report and "Leaky.Bulk.Grow" in report
    assert "cut off" not in report


def test_fix_redoes_its_symbols_from_the_stock_file(traced, tmp_path):
    copy = traced.copy_to(tmp_path / "in place")
    before = digest(copy.debug)
    refusal = aotsym("fix", copy.binary, "--rsp", traced.rsp, code=2).stderr
    assert "by an older aotsym" in refusal and "--stock" in refusal and digest(copy.debug) == before

    (stock,) = traced.project.glob("obj/**/leaky.stock.dbg")
    aotsym("fix", copy.binary, "--rsp", traced.rsp, "--stock", stock)
    assert stamped_version(copy.debug) == todays_version()
    aotsym("verify", copy.binary)
    with running(copy) as leaky:
        assert leaky.ask("collect") == "done"


@pytest.mark.parametrize("records", [True, False])
def test_a_publish_redoes_its_symbols_and_links_only_for_a_record(old, tmp_path, records):
    project = published(old, tmp_path, Variant())
    linked = project.intermediate("").stat().st_mtime_ns
    options = ["-p:AotSymVerify=error", *([] if records else ["-p:AotSymRecord=false"])]
    (line,) = project.publish(*options, command=[AOTSYM])
    assert re.fullmatch(REPAIRED, line) and stamped_version(project.symbols) == todays_version()
    assert (project.intermediate("").stat().st_mtime_ns != linked) == records
    assert_repaired(project.symbols)
