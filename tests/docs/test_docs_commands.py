"""Runs the commands that the manual shows."""

import re
import shutil

import pytest
from builds import Build
from docs.pages import PAGES, blocks
from docs.stages import STAGES, Stage, incident, path_with_tools
from source.serving import Server
from tools import ROOT, aotsym, run

COMMANDS = [block for page in PAGES for block in blocks(page) if block.is_commands]
UNMARKED = [block for block in COMMANDS if not block.mark]
SESSIONS = [block for block in UNMARKED if "publish examples/" in block.text]


def is_publish(line):
    return line.startswith(("aotsym publish", "dotnet publish"))


def task_of(block):
    """The page whose stage it needs. In the reference, that is the one last pointed to."""
    if block.page.name != "commands.md":
        return block.page.name
    before = "\n".join(block.page.read_text().splitlines()[: block.line])
    section = before.rsplit("\n## ", 1)[-1]
    return next(iter(re.findall(r"\]\((\w+\.md)\)", section)), None)


def scripts():
    """The commands of a page that share a stage, in order. The stage stands in for a publish."""
    found = {}
    for block in (block for block in UNMARKED if block not in SESSIONS):
        commands = [command for command in block.commands if not is_publish(command[0])]
        found.setdefault((block.page.name, STAGES.get(task_of(block), incident)), []).extend(
            commands
        )
    return [
        pytest.param(page, stage, commands, id=f"{page}-{stage.__name__}")
        for (page, stage), commands in found.items()
        if commands
    ]


# What a page's commands must print, where their exit codes would not tell.
EXPECTED = {
    "debuginfod.md": [
        r"(?s)(The process died of an unhandled exception.*?Deaths\.cs:\d+.*?){3}",
        r"at Parked\.Places\.Inner\(Int32\) \+ 0x\w+ in \S+Places\.cs:line \d+",
        r"(?m)^#\d+ .* Parked\.Deaths\.Checkout .* at \S+Deaths\.cs:\d+$",
        r"frame #\d+: .*Parked\.Deaths\.Checkout.* at Deaths\.cs:\d+",
    ],
}


@pytest.mark.parametrize(("page", "set_up", "commands"), scripts())
def test_a_pages_commands(page, set_up, commands, tmp_path):
    with set_up(tmp_path) as stage:
        printed = stage.run(commands)
    (tmp_path / "core").unlink(missing_ok=True)
    for pattern in EXPECTED.get(page, []):
        assert re.search(pattern, printed), f"{pattern} is not in\n{printed[-6000:]}"


def with_examples(folder, server):
    shutil.copytree(
        ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("obj", "bin")
    )
    env = {"AotSymSymbolServers": server.url, "UseSharedCompilation": "false"}
    env |= path_with_tools() | {"MSBUILDDISABLENODEREUSE": "1", "XDG_CACHE_HOME": str(folder)}
    return Stage(folder, Build(None, folder, folder / "orders"), env)


@pytest.mark.slow
def test_each_way_to_publish(tmp_path):
    """On one project, so that most of them only link."""
    lines = {line for block in UNMARKED if block not in SESSIONS for line, _ in block.commands}
    with Server() as server:
        stage = with_examples(tmp_path, server)
        for line in sorted(filter(is_publish, lines)):
            printed = stage.run([("cd examples/orders", []), (line, [])])
            assert "AOTSYM" not in printed and ("aotsym: " in printed) == line.startswith("aotsym")


@pytest.mark.slow
@pytest.mark.parametrize("block", SESSIONS, ids=str)
def test_a_session_on_an_example_prints_what_is_shown(block, tmp_path):
    with Server() as server:
        printed = with_examples(tmp_path, server).run(block.commands)
    for line in block.output:
        pattern = re.escape(line).replace("4711", r"\d+").replace("/home/me/aotsym", str(tmp_path))
        assert re.search(pattern, printed), f"{line} is not in\n{printed}"


@pytest.mark.parametrize("block", [block for block in COMMANDS if block.mark], ids=str)
def test_a_block_that_is_not_run_here_says_why(block):
    lines = [line for line, _ in block.commands]
    run("bash", "-n", input="\n".join(lines))
    if elsewhere := re.fullmatch(r"run by (\S+?)::(\w+)", block.mark):
        assert f"def {elsewhere[2]}(" in (ROOT / elsewhere[1]).read_text()
        return
    assert re.fullmatch(r"not run: \w.{8,}", block.mark)
    assert not all(line.startswith("aotsym ") for line in lines), "this one can be run"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_is_mentioned_exists(page):
    """Also in running text, and in blocks that are not run. With --help nothing is done."""
    fenced = [block for block in blocks(page) if block.language not in ("", "text")]
    mentions = re.findall(r"`aotsym ([^`]+)`", page.read_text().replace("\n", " "))
    for block in fenced:
        mentions += re.findall(r"(?m)(?:^ *|[$|:] )aotsym (.*)", block.text)
    for mention in set(mentions):
        words = re.split(r" (?:--|[|<>#])(?: |$)", mention)[0].split()
        if words[0] not in ("COMMAND", "publish", "gdb", "lldb"):
            done = aotsym(*words, "--help", code=None)
            assert ": unknown " not in done.stderr, f"aotsym {mention}"
    for block in blocks(page):
        assert block.language or not re.search(r"(?m)^(aotsym|\$) ", block.text), block
