"""`aotsym symbolize` on the logs and addresses of real programs."""

import functools
import http.server
import json
import random
import re
import shutil
import subprocess
import threading

import pytest
from builds import PROGRAMS, Variant, repaired, stock
from symbolize.added import without_added_frames
from tools import AOTSYM, AOTSYM_SANITIZED, aotsym, run

USUAL = Variant("stepped", 10, "Release")
NAMELESS = Variant("stepped", 10, "Debug", properties=("StackTraceSupport=false",))
SOURCE = (PROGRAMS / "stepped" / "Logs.cs").read_text().splitlines()
LINES = {m[1]: n for n, text in enumerate(SOURCE, 1) if (m := re.search(r"// at:(\S+)", text))}

# What the log says of a frame, and the comment on the line that it stands for.
FRAMES = {
    "Logs.Fail(": "throw",
    "Logs.Add(Int32": "add-int",
    "Logs.Add(String[]": "add-strings",
    "Box`1..ctor(": "constructor",
    "Box`1.Map[U](": "generic",
    "IComparable<System.Int32>.CompareTo(": "explicit",
    "Logs.Größe(": "size",
    "Logs.Grüße(": "greetings",
    "<Wrap>g__Local|": "local",
    "<Print>b__14_0(": "lambda",
    "<.cctor>b__": "initializer",
}
# Optimised code has no line of its own for these.
DEBUG_FRAMES = {"Logs.Fault(": "fault", "<FetchAsync>d__12.MoveNext(": "async"}


@functools.cache
def log_of(variant):
    return run(stock(variant).binary, "logs").stdout


def symbolize(text, *options, variant=USUAL, **more):
    return aotsym("symbolize", repaired(variant).binary, *options, input=text, **more).stdout


def lines_in(output, frame):
    found = [line for line in output.splitlines() if frame in line]
    return {int(number) for line in found for number in re.findall(r"Logs\.cs:line (\d+)", line)}


@pytest.mark.parametrize(
    "variant",
    [
        pytest.param(v, id=str(v), marks=[] if v == USUAL else pytest.mark.slow)
        for v in (Variant("stepped", n, c) for n in (8, 9, 10) for c in ("Debug", "Release"))
    ],
)
def test_every_frame_gains_its_line_and_nothing_else_changes(variant):
    output = symbolize(log_of(variant), variant=variant)
    for frame, comment in (FRAMES | (DEBUG_FRAMES if variant.config == "Debug" else {})).items():
        assert lines_in(output, frame) == {LINES[comment]}, frame
    assert lines_in(output, "Logs.Wrap(") == {LINES["wrap-call"], LINES["wrap-throw"]}
    output = without_added_frames(output)
    assert all(":line " in line for line in output.splitlines() if " at " in line)
    assert re.search(r"String\.Substring.* in /_/.*/String\.Manipulation\.cs:line \d+", output)
    assert re.sub(r"(0x\w+) in .*", r"\1", output) == log_of(variant)


def test_overloads_that_the_log_cannot_tell_apart_are_marked():
    output = symbolize(log_of(USUAL))
    (line,) = {line for line in output.splitlines() if "Add(List`1" in line}
    assert re.search(r" in one of \[.*Add\(List<int>\), .*; .*Add\(List<long>\), .*\]$", line)
    assert lines_in(line, "Add") == {LINES["add-list"], LINES["add-other-list"]}


def test_symbols_that_were_repaired_without_the_build_still_serve():
    binary = repaired(USUAL, inputs=False).binary
    output = aotsym("symbolize", binary, input=log_of(USUAL)).stdout
    assert lines_in(output, "Box`1.Map[U](") == {LINES["generic"]}
    assert lines_in(output, "Logs.Add(Int32") >= {LINES["add-int"], LINES["add-strings"]}


def escape_like_dotnet(text):
    return re.sub(r"[<>+`&']", lambda m: f"\\u{ord(m[0]):04X}", json.dumps(text))


def prefix_lines(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda log: log.replace("\n", "\r\n"),
        lambda log: "\ufeff" + log.rstrip("\n"),
        lambda log: prefix_lines(log, "2026-03-01T10:00:00.1Z stdout F "),
        lambda log: prefix_lines(log, "\x1b[36mshop-1  |\x1b[0m "),
        lambda log: log.replace("\n", " "),
        lambda log: json.dumps({"level": 4, "exception": log}, ensure_ascii=False),
        lambda log: f'{{"Exception":{escape_like_dotnet(log)}}}\n',
        lambda log: json.dumps({"log": f'{{"Exception":{escape_like_dotnet(log)}}}\n'}),
    ],
    ids=[
        "crlf",
        "bom",
        "timestamps",
        "container",
        "one line",
        "json",
        "dotnet json",
        "nested json",
    ],
)
def test_logs_as_people_paste_them(wrap):
    command = [AOTSYM_SANITIZED, "symbolize", repaired(USUAL).binary]
    output = subprocess.check_output(command, input=wrap(log_of(USUAL)).encode()).decode()
    escapes = r"\\+u00(3[CE]|2[B6]|60)|[<>+`&]"  # what is added is escaped only where it must be
    assert re.sub(escapes, "", output) == re.sub(escapes, "", wrap(symbolize(log_of(USUAL))))


def test_a_second_run_changes_nothing_and_says_so():
    once = symbolize(log_of(USUAL).partition("\nSystem.")[0])
    again = aotsym("symbolize", repaired(USUAL).binary, input=once, code=1)
    assert again.stdout == once and "no frame without a line" in again.stderr


def test_json_has_a_record_for_each_frame():
    records = [
        json.loads(line) for line in symbolize(log_of(USUAL), "--format", "json").splitlines()
    ]
    assert len(records) == log_of(USUAL).count("   at ")
    (place,) = records[0]["places"]
    assert records[0]["inputLine"] == 2 and records[0]["text"].endswith(f" + {place['offset']}")
    assert (place["name"], place["assembly"]) == ("Stepped.Logs.Fail", "stepped")
    assert place["line"] == LINES["throw"] and place["file"].endswith("/Logs.cs")
    assert {len(record["places"]) for record in records} >= {1, 2}


def first_place():
    return json.loads(symbolize(log_of(USUAL), "--format", "json").splitlines()[1])["places"][0]


def test_addresses_as_arguments_and_lines():
    place = first_place()
    address, base = int(place["address"], 16), 0x55D0C0A00000
    answer = f"Stepped.Logs.Add(int) + {place['offset']} in {place['file']}:line {place['line']}"
    assert symbolize("", f"{address:#x}", "1") == f"{address:#x} {answer}\n1 ??\n"
    assert symbolize(f" {base + address:X}\r\n", "--base", f"{base:#x}").endswith(f" {answer}\n")
    assert symbolize(f"text\nadded\n{address:#x}\n") == f"text\nadded\n{address:#x} {answer}\n"
    assert symbolize(f"1\n\n{address:x}\n") == f"1 ??\n\n{address:x} {answer}\n"
    numbers = f"hresult:\n    0x80004005\n200\n{address:x}\n"
    assert symbolize(numbers, code=1) == numbers
    frames = f"at stepped!<BaseAddress>+{address:#x}\nat other!<BaseAddress>+{address:#x}\n"
    added = f" in Stepped.Logs.Add(int), {place['file']}:line {place['line']}"
    assert symbolize(frames) == frames.replace("\n", added + "\n", 1)


@pytest.mark.slow
def test_a_program_without_stack_trace_data():
    output = symbolize(log_of(NAMELESS), variant=NAMELESS)
    assert "!<BaseAddress>+0x" in output
    assert lines_in(output, "in Stepped.Logs.Add(List<long>)") == {LINES["add-other-list"]}
    assert lines_in(output, "in Stepped.Logs.Fault") == {LINES["fault"]}


def test_addresses_agree_with_llvm_and_return_addresses_have_the_line_of_their_call():
    build = repaired(USUAL)
    listing = run(
        "llvm-objdump-19", "-d", "--no-show-raw-insn", "-j", "__managedcode", build.binary
    )
    instructions = re.findall(r"^ +([0-9a-f]+):\s+(\w+)", listing.stdout, re.M)
    picked = random.Random(1).sample(range(1, len(instructions)), 20000)
    addresses = [int(instructions[i][0], 16) for i in picked]
    after_call = [instructions[i - 1][1] == "callq" for i in picked]

    def ours(*options):
        text = "".join(f"{address:#x}\n" for address in addresses)
        records = map(json.loads, symbolize(text, "--format", "json", *options).splitlines())
        return [
            [(f["file"], f["line"]) for p in r["places"] for f in [*p["inlined"], p]]
            or [(None, None)]
            for r in records
        ]

    def theirs(wanted):
        command = [
            "llvm-symbolizer-19",
            "--output-style=JSON",
            "--obj",
            build.debug,
        ]
        output = run(*command, input="".join(f"{address:#x}\n" for address in wanted)).stdout
        found = (json.loads(line)["Symbol"] for line in output.splitlines())
        return [
            [(s["FileName"], s["Line"]) if s["Line"] else (None, None) for s in frames]
            for frames in found
        ]

    exact, calls = (
        theirs(addresses),
        theirs(a - c for a, c in zip(addresses, after_call, strict=True)),
    )
    assert exact != calls and sum(len(frames) > 2 for frames in exact) > 1000
    for found, wanted in ((ours("--exact"), exact), (ours(), calls)):
        assert [
            (hex(a), f, w) for a, f, w in zip(addresses, found, wanted, strict=True) if f != w
        ] == []


def test_symbols_come_from_debuginfod_by_build_id(tmp_path):
    build = repaired(USUAL)
    alone = shutil.copy(build.binary, tmp_path)
    assert "DEBUGINFOD_URLS" in aotsym("symbolize", alone, "1", code=2).stderr

    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", alone).stdout)[1]
    served = tmp_path / "served" / "buildid" / build_id / "debuginfo"
    served.parent.mkdir(parents=True)
    shutil.copy(build.debug, served)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        output = aotsym("symbolize", alone, input=log_of(USUAL), env=env).stdout
        server.shutdown()
    assert output == symbolize(log_of(USUAL))


def test_wrong_files_and_input_are_refused(tmp_path):
    def refusal(*arguments, text=b""):
        done = subprocess.run([AOTSYM, "symbolize", *arguments], input=text, capture_output=True)
        assert done.returncode == 2
        return done.stderr.decode()

    mixed = repaired(USUAL).copy_to(tmp_path)
    shutil.copy(repaired(Variant()).debug, mixed.debug)
    assert "stepped.dbg: belongs to another build" in refusal(mixed.binary, "1")
    assert "run `aotsym fix`" in refusal(stock(USUAL).binary, "1")
    assert "not a NativeAOT program" in refusal(AOTSYM, "1")
    good = repaired(USUAL).debug
    assert "crash.log is not a hexadecimal address" in refusal(good, "crash.log")
    assert "is UTF-16" in refusal(good, text=log_of(USUAL).encode("utf-16"))
    assert "limit of 64 MiB" in refusal(good, text=b"x" * (65 << 20))
    assert "--base" in aotsym("symbolize", good, "0x55d0c0aba333", code=1).stderr
