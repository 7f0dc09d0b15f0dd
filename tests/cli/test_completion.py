"""Presses Tab in real shells."""

import os

import pytest
from cli.terminals import on_terminal
from tools import BUILD, aotsym, run

# What is typed, and the words that the shell then has.
CASES = [
    ("veri", "verify"),
    ("trace col", "trace collect"),
    ("help sourcelink inj", "help sourcelink inject"),
    ("completion z", "completion zsh"),
    ("fix app --keep", "fix app --keep-unproven"),
    ("verify --format sa", "verify --format sarif"),
    ("verify --format=sa", "verify --format=sarif"),
    ("verify --allow dead-code,line-bo", "verify --allow dead-code,line-borrowed"),
    ("heap --top a", "heap --top all"),
    ("stack my", "stack my program"),
    (r"stack my\ program --plu", "stack my program --plumbing"),
    ("fix --rsp nat", "fix --rsp native.rsp"),
    ("fix --rsp=nat", "fix --rsp=native.rsp"),
    ("fix -o sym", "fix -o symbols/"),
    ("heap --why nat", "heap --why nat"),
    ("gdb --args nat", "gdb --args native.rsp"),
    ("trace collect -- app --dur", "trace collect -- app --dur"),
]

# How each starts, and then how it finds the installed script or is given the printed one.
SHELLS = {
    "bash": (
        ["bash", "--norc"],
        "source $PREFIX_DIR/share/bash-completion/completions/aotsym",
        "source <(aotsym completion bash)",
    ),
    "zsh": (
        ["zsh", "--no-rcs", "--emacs"],
        "fpath+=$PREFIX_DIR/share/zsh/site-functions; autoload compinit; compinit -uD",
        "autoload compinit; compinit -uD; source <(aotsym completion zsh)",
    ),
    "fish": (
        ["fish", "--private"],
        "set -a fish_complete_path $PREFIX_DIR/share/fish/vendor_completions.d",
        "aotsym completion fish | source",
    ),
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.mark.parametrize("is_installed", [True, False], ids=["installed", "printed"])
@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell, is_installed, prefix, tmp_path):
    command, installed, printed = SHELLS[shell]
    work, home = tmp_path / "work", tmp_path / "home"
    (work / "symbols").mkdir(parents=True)
    (home / "fish/generated_completions").mkdir(parents=True)  # or fish reads every manual page
    for name in ("my program", "native.rsp", "symbols.txt"):
        (work / name).touch()
    env = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], str(home))
    env |= {"PATH": f"{BUILD}/bin:{os.environ['PATH']}", "PREFIX_DIR": str(prefix), "PS1": "ready>"}
    env["INPUTRC"] = os.devnull

    with on_terminal(*command, env=env, cwd=work) as terminal:

        def enter(keys):
            """Each shell turns on bracketed paste once it reads keys."""
            terminal.wait_for(r"\x1b\[\?2004h")
            terminal.type(keys + "\r")

        enter(f"{installed if is_installed else printed}; printf '%s!' loaded")
        terminal.wait_for("loaded!")
        for typed, expected in CASES if is_installed else CASES[:2]:
            # Ctrl-A and Ctrl-E go to the ends of the line, to make it print itself.
            enter(f"aotsym {typed}\t\x01printf '%s@' \x05 END")
            words = terminal.wait_for(r"aotsym@(.*)@END@")[1]
            assert words.replace("@", " ").rstrip("/") == expected.rstrip("/"), typed


def test_processes_are_offered_with_their_programs():
    pid = str(os.getpid())
    lines = aotsym("completion", "--candidates", "--", "stack", "-p", pid).stdout.splitlines()
    assert lines[0] == "words" and any(line.startswith(f"{pid}\tpython") for line in lines)
