"""Starting the debuggers, and what the extension leaves alone."""

import shutil

import pytest
from builds import Variant, repaired, stock
from debug.exhibits import RELEASE, USUAL, assert_calm, run_to_values
from debuggers import PROGRAMS, debug, through_launcher
from tools import AOTSYM, BUILD, aotsym, run

kinds = pytest.mark.parametrize("kind", USUAL)


def batch(kind, *commands):
    start, option = (["-nx", "-batch"], "-ex") if kind == "gdb" else (["-x", "-b"], "-o")
    return [PROGRAMS[kind], *start, *(word for command in commands for word in (option, command))]


def output(kind, *commands, program=(), tool=AOTSYM):
    command, env = through_launcher(kind, [*batch(kind, *commands), *program])
    done = run(tool, *command[1:], env=env, code=None)
    return done.stdout + done.stderr


def fake_program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$0" "$@"\nexit 7\n')
    path.chmod(0o755)
    return path


@kinds
def test_arguments_and_exit_code_pass_through(kind, tmp_path):
    env = {f"AOTSYM_{kind.upper()}": str(fake_program(tmp_path / "debugger"))}
    words = aotsym(kind, "two words", "--help", env=env, code=7).stdout.splitlines()
    assert words[3:] == ["two words", "--help"]


@kinds
def test_a_missing_debugger_is_named(kind, tmp_path):
    done = aotsym(kind, env={"PATH": str(tmp_path), f"AOTSYM_{kind.upper()}": ""}, code=2)
    assert f"install {kind}, or set AOTSYM_{kind.upper()}" in done.stderr


def test_the_newest_lldb_is_taken(tmp_path):
    def chosen(*folders):
        env = {"PATH": ":".join(str(tmp_path / name) for name in folders), "AOTSYM_LLDB": ""}
        return aotsym("lldb", env=env, code=7).stdout.splitlines()[0]

    for name in ("usr/lldb-9", "usr/lldb-19", "opt/lldb-21", "own/lldb", "llvm-14/bin/lldb"):
        fake_program(tmp_path / name)
    (tmp_path / "usr/lldb").symlink_to(tmp_path / "llvm-14/bin/lldb")
    assert chosen("usr") == str(tmp_path / "usr/lldb-19")
    assert chosen("usr", "opt", "own") == str(tmp_path / "opt/lldb-21")
    assert chosen("own", "usr") == str(tmp_path / "own/lldb")


@kinds
def test_a_moved_installation_works(kind, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = shutil.move(tmp_path / "first", tmp_path / 'Zoë\'s `tools` "1.0"')
    text = output(
        kind, "dotnet print x", program=[stock(RELEASE).binary], tool=prefix / "bin/aotsym"
    )
    assert "is not repaired" in text


@kinds
def test_the_line_for_an_init_file_may_run_twice(kind):
    python = BUILD / "share/aotsym/python"
    line = {
        "gdb": f"source {python}/aotsym-gdb.py",
        "lldb": f"command script import {python}/aotsym_lldb",
    }[kind]
    done = run(*batch(kind, line, line, "dotnet help", "dotnet help catch"))
    assert done.stderr == ""
    assert done.stdout.count("dotnet print EXPRESSION") == 1
    assert "usage: dotnet catch [TYPE]" in done.stdout


@kinds
@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("stack", "no .NET NativeAOT program is loaded"),
        ("stack --al", "unknown argument --al; usage: dotnet stack"),
        ("s", "ambiguous command s"),
    ],
)
def test_refusals_without_a_program(kind, command, answer):
    assert answer in output(kind, f"dotnet {command}")


@kinds
def test_unrepaired_symbols_get_advice_and_signals_still_pass(kind):
    with debug(kind, stock(RELEASE), extension=True) as d:
        d.run_to_entry("exhibits_Museum_Program__Stroll")
        assert "run `aotsym fix`" in d.dotnet("stack")
        assert_calm(d)


def test_gdb_takes_any_path_in_the_c_locale(tmp_path):
    build = repaired(RELEASE).copy_to(tmp_path / "josé")
    with debug("gdb", build, extension=True, env={"LC_ALL": "C"}) as d:
        run_to_values(d)
        assert "at Museum.Program.Main" in d.dotnet("stack")
        assert d.dotnet("print Program.all.Letter") == "'é'"
        assert_calm(d)


@kinds
def test_another_program_is_left_alone(kind, tmp_path):
    source = tmp_path / "other.cpp"
    source.write_text(
        "#include <signal.h>\n"
        "struct object { void *m_pEEType; }; struct decimal { int digits; };\n"
        "static void ignore(int) {}\n"
        "int main() { object o{}; decimal d{3}; signal(SIGFPE, ignore);\n"
        "  return raise(SIGFPE) + d.digits + !o.m_pEEType; }\n"
    )
    run("g++", "-g", source, "-o", tmp_path / "other")
    commands = ["b other.cpp:5", "run", "p o", "p d", "continue"]
    text = output(kind, *commands, program=[tmp_path / "other"])
    assert "m_pEEType = 0x0" in text and "digits = 3" in text
    assert "received signal SIGFPE" in text or "stop reason = signal SIGFPE" in text
    assert "aotsym:" not in text


@kinds
def test_a_library_that_is_loaded_later(kind, tmp_path):
    build = repaired(Variant("library", net=9))
    source = tmp_path / "host.c"
    source.write_text(
        "#include <dlfcn.h>\n"
        "int main(int argc, char **argv) {\n"
        '  long (*spread)(long, long) = dlsym(dlopen(argv[1], RTLD_NOW), "meter_spread");\n'
        "  spread(10, 40);\n"
        "  return *(volatile int *)0; }\n"
    )
    run("gcc", "-g", source, "-o", tmp_path / "host")
    with debug(kind, build, tmp_path / "host", extension=True, arguments=[build.binary]) as d:
        d.command("set breakpoint pending on" if d.is_gdb else "version")
        d.command("b Exports.Spread")
        assert d.ask("resume")
        assert d.dotnet("print unit") == '"k40"'
        assert d.dotnet("print reading") == "{Low = 10, High = 40}"
        assert "at Meter.Exports.Export" in d.dotnet("stack")
        assert d.ask("resume") and d.names(1) == ["main"]
        assert_calm(d)
