"""`aotsym symbolize` on the logs of tests/programs/doomed: their forms, and other builds."""

import functools
import json
import os
import re
import shutil
import subprocess

import pytest
from builds import Variant, repaired, stock
from debuggers import SYSROOT, marked_line
from symbolize.added import without_added_frames
from tools import AOTSYM, aotsym, run

NEWEST, OLDEST, ARM = Variant("doomed"), Variant("doomed", 8), Variant("doomed", arch="arm64")
# One method is longer, its frames have no names, and it is linked at a fixed address.
EDITED = Variant(
    "doomed",
    properties=("Edited=true", "StackTraceSupport=false", "PositionIndependentExecutable=false"),
)
# The logs of .NET 11 have no offsets, unless they have no names either.
ELEVEN = Variant("doomed", 11)
ELEVEN_NAMELESS = Variant("doomed", 11, properties=("StackTraceSupport=false",))
ELEVEN_WITH_LINES = Variant("doomed", 11, properties=("StackTraceLineNumberSupport=true",))
variants = pytest.mark.parametrize(
    "variant",
    [
        pytest.param(NEWEST, id="10"),
        pytest.param(OLDEST, id="8"),
        pytest.param(EDITED, id="fixed address"),
        pytest.param(ARM, id="arm64", marks=pytest.mark.slow),
    ],
)
OTHER_BUILD = "cannot come from this build"


@functools.cache
def log_of(variant, form="exception"):
    emulator = ["qemu-aarch64", "-L", SYSROOT] if variant.arch == "arm64" else []
    return run(*emulator, stock(variant).binary, "log", form).stdout


def symbolize(variant, text, *options, **more):
    return aotsym("symbolize", repaired(variant).binary, *options, input=text, **more)


def lines_of(*markers):
    return [marked_line(stock(NEWEST).project, marker)[1] for marker in markers]


def lines_in(text):
    return [int(number) for number in re.findall(r"Logs\.cs:line (\d+)", text)]


def without_additions(text):
    return re.sub(r"(?m) in (?!file:line|an overflow).*$", "", without_added_frames(text))


@variants
@pytest.mark.parametrize("form", ["exception", "frames", "html"])
def test_each_form_of_a_trace_gains_its_lines(variant, form):
    done = symbolize(variant, log_of(variant, form))
    found = lines_in(done.stdout)
    assert [*found[:2], found[-1]] == lines_of("REFUSE", "PACK", "TRY")
    assert without_additions(done.stdout) == log_of(variant, form) and not done.stderr
    assert symbolize(variant, done.stdout, code=1).stdout == done.stdout


def test_what_is_added_to_html_stays_text():
    output = symbolize(EDITED, log_of(EDITED, "html")).stdout
    assert " in Logs.Pass&lt;T&gt;, " in output and "<" not in output
    assert all(":line " in line for line in output.splitlines()[1:])
    output = symbolize(NEWEST, log_of(NEWEST, "html")).stdout
    assert all(":line " in line for line in output.splitlines()[1:])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda log: re.sub(r"at (.*)\+ ", "\x1b[31mat\x1b[0m \\1\x1b[1;30m+ ", log),
        lambda log: json.dumps(log.replace("at ", "\x1b[31mat ")),
        lambda log: log.replace("+", "&#x2B;").replace("`", "&#96;").replace("\n", "&#xA;"),
        lambda log: json.dumps(log.replace("+", "&amp;#43;")).replace("&", "\\u0026"),
    ],
    ids=["colours", "colours in json", "numbered entities", "html twice in json"],
)
def test_escapes_hide_no_frame(wrap):
    output = symbolize(NEWEST, wrap(log_of(NEWEST))).stdout
    assert lines_in(output) == lines_of("REFUSE", "PACK", "TRY")


@variants
def test_a_backtrace_of_glibc(variant):
    log = log_of(variant, "backtrace")
    spaced = re.sub(r"(?<!\))\[", "()[", log).replace(")[", ") [")  # as backtrace_symbols has it
    for text in (log, spaced):
        done = symbolize(variant, text)
        first, second, *rest = done.stdout.splitlines()
        assert first.endswith("] in scale_print_backtrace") and not done.stderr
        assert "] in Logs.Backtrace, " in second and lines_in(second) == lines_of("BACKTRACE")
        assert all(line.endswith("]") for line in rest if "libc.so" in line)


def first_frames(output):
    traces = re.findall(r"(?m)(?:^ +at .*\n)+", output)
    return [lines_in(trace.partition("\n")[0]) for trace in traces]


@variants
def test_a_fault_has_its_line_or_both_that_it_may_have(variant):
    wanted = lines_of("STORE", "STORETHENLOAD", "LOAD", "DIVIDE", "DIVIDE")
    typed, bare = (symbolize(variant, log_of(variant, form)) for form in ("faults", "bare faults"))
    assert typed.stderr == bare.stderr == ""
    assert first_frames(typed.stdout) == [[n, n + 1] if n == wanted[1] else [n] for n in wanted]
    assert all(n in found for n, found in zip(wanted, first_frames(bare.stdout), strict=True))


@variants
def test_a_fault_in_the_first_instruction_of_a_method(variant):
    log = log_of(variant, "leaf")
    for text in (log, json.dumps(log), log.replace("\n", " ")):
        assert lines_in(symbolize(variant, text).stdout)[:2] == lines_of("PEEK", "PEEKTHENLOAD")


def test_a_trace_without_any_offset_is_left_alone():
    log = re.sub(r" \+ 0x\w+", "", log_of(NEWEST, "leaf"))
    assert "at Logs.Peek(Node)\n" in log_of(NEWEST, "leaf")
    assert symbolize(NEWEST, log, code=1).stdout == log


@pytest.mark.parametrize("form", ["exception", "leaf", "faults"])
def test_a_log_of_dotnet_11_is_told_the_two_properties_that_help(form):
    log = log_of(ELEVEN, form)
    assert "+ 0x" not in log
    done = symbolize(ELEVEN, log)
    (said,) = done.stderr.splitlines()
    assert without_additions(done.stdout) == log and "have no offsets" in said
    assert ELEVEN_NAMELESS.properties[0] in said and ELEVEN_WITH_LINES.properties[0] in said


def test_on_dotnet_11_a_throw_and_its_callers_have_lines_but_no_fault():
    found = lines_in(symbolize(ELEVEN, log_of(ELEVEN)).stdout)
    assert found[:3] == lines_of("REFUSE", "PACK", "TRY")
    assert first_frames(symbolize(ELEVEN, log_of(ELEVEN, "faults")).stdout) == [[]] * 5


def test_on_dotnet_11_a_frame_without_offset_is_not_taken_for_its_methods_start():
    """A method without metadata is still logged by its address. This gives a trace such a frame."""
    log = log_of(ELEVEN, "backtrace")
    address = re.findall(r"\(\+(0x\w+)\)", log)[1]
    first, second, *_ = log_of(ELEVEN, "leaf").splitlines()
    done = symbolize(ELEVEN, f"{first}\n{second}\n   at doomed!<BaseAddress>+{address}\n")
    assert done.stdout.splitlines()[1] == second and lines_in(done.stdout) == lines_of("BACKTRACE")


def test_the_advice_on_offsets_does_not_wait_for_the_end_of_the_input():
    with following(repaired(ELEVEN).binary) as process:
        process.stdin.write(log_of(ELEVEN))
        assert "have no offsets" in process.stderr.readline()


def test_a_log_of_dotnet_11_that_has_some_lines_gets_no_advice():
    log = log_of(ELEVEN, "leaf").replace("Node, Node)", "Node, Node) in /src/Logs.cs:line 70")
    log = log[: log.index("   at Logs.Try")]
    done = symbolize(ELEVEN, log, code=1)
    assert done.stdout == log and "has its lines already" in done.stderr


@pytest.mark.slow
def test_both_properties_give_the_logs_of_dotnet_11_their_lines():
    wanted = lines_of("REFUSE", "PACK", "TRY")
    log = log_of(ELEVEN_WITH_LINES)
    done = symbolize(ELEVEN_WITH_LINES, log, code=None)
    assert done.stdout.splitlines()[:3] == log.splitlines()[:3] and "offsets" not in done.stderr
    assert lines_in(log)[::2] == wanted[::2]  # for Pack, the runtime gives the line after the call
    done = symbolize(ELEVEN_NAMELESS, log_of(ELEVEN_NAMELESS))
    found = lines_in(done.stdout)
    assert [*found[:2], found[-1]] == wanted and not done.stderr
    done = symbolize(ELEVEN_NAMELESS, log_of(ELEVEN_NAMELESS, "leaf"))
    assert lines_in(done.stdout)[:2] == lines_of("PEEK", "PEEKTHENLOAD")


@variants
def test_true_traces_are_not_taken_for_another_builds(variant):
    bare = log_of(variant, "bare faults")
    dying = ["prlimit", "--core=0", stock(NEWEST).binary, "wild"]  # it logs its stack as it dies
    wild = run(*dying, code=None).stderr if variant == NEWEST else ""
    logs = [log_of(variant, "from handlers"), bare.replace("\n\n", "\n"), wild]
    logs += [f"System.TimeoutException: an earlier one\nand a line\n{bare}"]
    done = symbolize(variant, "\n".join(logs))
    assert not done.stderr
    assert all(" in " in line for line in done.stdout.splitlines() if "Logs." in line)


def managed_instructions(variant):
    """The address of each, and whether it follows a call, as llvm-objdump has it."""
    options = ["-d", "--no-show-raw-insn", "-j", "__managedcode"]
    listing = run("llvm-objdump-19", *options, stock(variant).binary).stdout
    found = re.findall(r"^ +([0-9a-f]+):\s+(\w+)", listing, re.M)
    calls = ("callq", "bl", "blr")
    return {int(at, 16): op in calls for (at, _), (_, op) in zip(found[1:], found, strict=False)}


@pytest.mark.parametrize("variant", [NEWEST, pytest.param(ARM, marks=pytest.mark.slow)], ids=str)
def test_only_the_return_addresses_of_calls_fit(variant):
    follows_call = managed_instructions(variant)
    middle = sorted(follows_call)[len(follows_call) // 2]
    returns = [address for address, is_return in follows_call.items() if is_return]
    addresses = [*returns, *range(middle, middle + 20000)]
    log = "".join(f"A.BException: c\n   at doomed!<BaseAddress>+{a:#x}\n" for a in addresses)
    records = map(json.loads, symbolize(variant, log, "--format", "json").stdout.splitlines())
    judged = zip(addresses, records, strict=True)
    assert [
        hex(a) for a, r in judged if (r["build"] != "other") != follows_call.get(a, False)
    ] == []


@pytest.mark.parametrize(
    ("writer", "reader"), [(NEWEST, EDITED), (EDITED, NEWEST)], ids=["names", "addresses"]
)
def test_a_log_of_another_build_gets_no_lines(writer, reader):
    done = symbolize(reader, log_of(writer), code=1)
    assert done.stdout == log_of(writer) and OTHER_BUILD in done.stderr


def test_one_impossible_frame_takes_the_lines_of_its_trace_and_marks_later_ones():
    good = log_of(NEWEST)
    offset = int(re.findall(r"0x\w+", good)[-1], 16)
    bad = good.removesuffix(f"{offset:#x}\n") + f"{offset - 1:#x}\n"
    lined = symbolize(NEWEST, good).stdout
    marked = re.sub(r"(:line \d+)\n", r"\1 [if from this build]\n", lined)
    done = symbolize(NEWEST, good + bad + good)
    assert done.stdout == lined + bad + marked
    assert f"line {(good + bad).count(chr(10))} {OTHER_BUILD}" in done.stderr
    records = symbolize(NEWEST, good + bad + good, "--format", "json").stdout.splitlines()
    assert [json.loads(r)["build"] for r in records[::3]] == ["fits", "other", "doubtful"]


def test_a_symbol_file_is_checked_through_the_binary_beside_it(tmp_path):
    debug = repaired(EDITED).debug
    assert OTHER_BUILD in aotsym("symbolize", debug, input=log_of(NEWEST), code=1).stderr
    alone = aotsym("symbolize", shutil.copy(debug, tmp_path), input=log_of(EDITED))
    assert lines_in(without_added_frames(alone.stdout)) == lines_of("REFUSE", "PACK", "TRY")
    assert "could not be checked" in alone.stderr


def test_addresses_of_a_program_at_a_fixed_address():
    address = re.findall(r"\[(0x\w+)\]", log_of(EDITED, "backtrace"))[1]
    for options in ([], ["--base", "0x400000"]):
        assert lines_in(symbolize(EDITED, "", address, *options).stdout) == lines_of("BACKTRACE")


@pytest.mark.parametrize(("form", "marker"), [("exception", "PACK"), ("backtrace", "BACKTRACE")])
def test_a_renamed_program_is_known_by_its_code(form, marker, tmp_path):
    log = run(shutil.copy(stock(EDITED).binary, tmp_path / "service"), "log", form).stdout
    done = symbolize(EDITED, log)
    assert lines_of(marker)[0] in lines_in(done.stdout) and not done.stderr
    done = symbolize(NEWEST, log, code=1)
    assert done.stdout == log and "the frames of service were left" in done.stderr


@pytest.mark.parametrize("first", ["42", "74210", "face", "0x80004005", "7\n\n8"])
def test_a_log_may_start_with_a_number(first):
    log = f"{first}\nstarted\n"
    assert symbolize(NEWEST, log, code=1).stdout == log


def following(program):
    command = [AOTSYM, "symbolize", program]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, **pipes, text=True, bufsize=1)


def test_answers_do_not_wait_for_the_end_of_the_input():
    whole = symbolize(NEWEST, log_of(NEWEST)).stdout
    with following(repaired(NEWEST).binary) as process:
        process.stdin.write("0x1\n")
        assert process.stdout.readline() == "0x1 ??\n"
        process.stdin.write(log_of(NEWEST))
        output = [process.stdout.readline() for _ in whole.splitlines()]
    assert "".join(output) == whole and lines_in(whole)[-1:] == lines_of("TRY")


def test_symbols_that_are_written_over_are_not_read_on(tmp_path):
    build = repaired(NEWEST).copy_to(tmp_path)
    with following(build.binary) as process:
        process.stdin.write("started\n")
        assert process.stdout.readline() == "started\n"
        os.truncate(build.debug, 0)
        errors = process.communicate(log_of(NEWEST))[1]
    assert process.returncode == 2 and "doomed.dbg: was written over" in errors
