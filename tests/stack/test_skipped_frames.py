"""Methods that have no frame of their own, because they were inlined or left by a jump, are shown
alike by `stack` and `symbolize`, and none is invented. tests/release has CoreCLR judge them."""

import functools
import json
import re
import struct
import tempfile
from pathlib import Path

import pytest
from builds import Variant, repaired, scratch, stock
from debuggers import QEMU_CPU, SYSROOT, marked_line
from stack.parked import report
from stack.puppet import Puppet, wait_until
from tools import AOTSYM, aotsym, run

TEN, ELEVEN = Variant("calls"), Variant("calls", 11)
ARM64 = [Variant("calls", net, arch="arm64") for net in (8, 10, 11)]
OLDER = [Variant("calls", 8), Variant("calls", 9)]


def variants(quick, slow):
    marked = [pytest.param(variant, marks=pytest.mark.slow) for variant in slow]
    return pytest.mark.parametrize("variant", [*quick, *marked], ids=str)


MISSING = "--- a frame is missing here: its method left by a tail call ---"
# Beneath Program.Arrive: the method after "Calls.", with its mark, and the comment on its line.
ROUTES = {
    "inlined": [
        ("Routes.Check [inlined]", "CHECK"),
        ("Routes.Validate [inlined]", "VALIDATE"),
        ("Routes.Inlined", "INLINED"),
    ],
    "chain": [
        ("Routes.Wrap [inlined]", "WRAP"),
        ("Routes.ForwardAgain [tail call]", "FORWARD AGAIN"),
        ("Routes.Forward [tail call]", "FORWARD"),
        ("Routes.Chain", "CHAIN"),
    ],
    "fork": [MISSING, ("Routes.Either [tail call]", None), ("Routes.Fork", "FORK")],
    "virtual": [
        ("Near.Take", "NEAR"),
        ("Routes.Dispatch [tail call]", "DISPATCH"),
        ("Routes.Virtual", "VIRTUAL"),
    ],
    "unboxing": [("Boxed.Take", "BOXED"), ("Routes.Unboxing", "UNBOXING")],
    "delegate": [
        ("Routes.OnlyFromLambda", "ONLY FROM LAMBDA"),
        ("Routes..cctor.lambda_0 [tail call]", "LAMBDA"),
        ("Routes.Delegate", "DELEGATE"),
    ],
    "two delegates": [
        ("Routes.FromEither", "FROM EITHER"),
        MISSING,
        ("Routes.TwoDelegates", "TWO DELEGATES"),
    ],
    "straight": [("Routes.HasPointer", "HAS POINTER"), ("Routes.Straight", "STRAIGHT")],
    "hidden": [("Routes.Conceal", "CONCEAL"), ("Routes.Hidden", "HIDDEN")],
    "twice": [("Routes.Twice", "TWICE")],
}


def line_of(variant, marker):
    return marker and marked_line(stock(variant).project, marker)[1]


def expected(variant, frames):
    return [f if f == MISSING else (f[0], line_of(variant, f[1])) for f in frames]


def logged_routes(variant):
    """Since 9 the runtime hides one method. Without an offset, two calls of one look the same."""
    frames = {name: [("Program.Arrive", "THROW"), *route] for name, route in ROUTES.items()}
    if variant.net >= 9:
        frames["hidden"].remove(("Routes.Conceal", "CONCEAL"))
    if variant.net >= 11:
        frames["twice"][1] = "Routes.Twice", None
    return {name: expected(variant, route) for name, route in frames.items()}


def frames_in_text(text):
    """Those of the program's routes, from either command."""
    found = []
    for line in map(str.strip, text.splitlines()):
        frame = re.match(r"at Calls\.([\w.]+)(?:\(.*?\))?( \[[a-z ]+\])?", line)
        number = re.search(r":(?:line )?(\d+)$", line)
        if line == MISSING:
            found.append(MISSING)
        elif frame and frame[1] != "Program.Log":
            found.append((frame[1] + (frame[2] or ""), number and int(number[1])))
    return found


def named(frame, mark=""):
    return frame["name"].removeprefix("Calls.") + mark, frame["line"]


class Waiting(Puppet):
    @functools.cached_property
    def blocked_id(self):
        return int(self.line())

    def blocked_thread(self):
        threads = report("-p", self.pid)["threads"]
        return next(thread for thread in threads if thread["managedId"] == self.blocked_id)


@functools.cache
def stacks(variant):
    """The JSON and the text of `stack`."""
    with Waiting.started(repaired(variant), Path(tempfile.mkdtemp(dir=scratch().name))) as program:
        assert program.blocked_id

        def is_blocked():
            return any(
                "GetResultCore" in str(f["name"]) for f in program.blocked_thread()["frames"]
            )

        wait_until(is_blocked, "the task waits")
        return report("-p", program.pid), aotsym("stack", "-p", program.pid).stdout


@variants([TEN, ELEVEN], OLDER)
def test_stack_shows_what_is_certain(variant):
    document, text = stacks(variant)
    for name, route in ROUTES.items():
        (thread,) = (thread for thread in document["threads"] if thread["name"] == name)
        found = []
        for frame in thread["frames"]:
            mark = " [inlined]" * ("inlined" in frame) + " [tail call]" * ("tailCall" in frame)
            if frame["assembly"] == "calls":
                found += [MISSING] * ("afterMissingFrame" in frame) + [named(frame, mark)]
        assert found[0][0] == "Program.Arrive" and found[1:] == expected(variant, route), name
        paragraph = next(part for part in text.split("\n\n") if f'"{name}"' in part)
        assert frames_in_text(paragraph[paragraph.index("at Calls.") :])[1:] == found[1:], name


@variants([TEN, ELEVEN], OLDER)
def test_a_method_that_ends_by_waiting_for_a_task_is_named(variant):
    paragraph = next(part for part in stacks(variant)[1].split("\n\n") if "GetResultCore" in part)
    assert ("Routes.FetchBlocking [tail call]", line_of(variant, "FETCH")) in frames_in_text(
        paragraph
    )


@functools.cache
def log_of(variant):
    emulator = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT] * (variant.arch == "arm64")
    return run(*emulator, stock(variant).binary, "log").stdout


def symbolize(variant, log, *options):
    return aotsym("symbolize", repaired(variant).binary, *options, input=log).stdout


def by_route(text):
    return dict(part.split("\n", 1) for part in re.split(r"(?m)^route ", text)[1:])


@variants([TEN, ELEVEN], OLDER + ARM64)
def test_a_log_gains_the_same_frames(variant):
    found = by_route(symbolize(variant, log_of(variant)))
    assert {name: frames_in_text(text) for name, text in found.items()} == logged_routes(variant)


def test_without_an_offset_a_few_lines_are_listed():
    twice = by_route(symbolize(ELEVEN, log_of(ELEVEN)))["twice"]
    choices = re.findall(r":line (\d+)", re.search(r"in one of \[.*\]", twice)[0])
    assert list(map(int, choices)) == [line_of(ELEVEN, mark) for mark in ("TWICE UNUSED", "TWICE")]


@variants([TEN, ELEVEN], [])
def test_json_keeps_a_place_for_the_physical_frame(variant):
    for name in ("inlined", "chain", "fork"):
        printed = symbolize(variant, by_route(log_of(variant))[name], "--format", "json")
        found = []
        for answer in map(json.loads, printed.splitlines()[:-1]):
            (physical,) = answer["places"]
            for place, mark in [
                *((p, " [tail call]") for p in answer["tailCalls"]),
                (physical, ""),
            ]:
                found += [named(frame, " [inlined]") for frame in place["inlined"]] if place else []
                found.append(named(place, mark) if place else MISSING)
            assert answer["build"] == ("fits" if variant.net < 11 else "unchecked")
        assert found == logged_routes(variant)[name]


def test_an_address_stays_on_one_line():
    printed = symbolize(TEN, by_route(log_of(TEN))["inlined"], "--format", "json")
    address = json.loads(printed.splitlines()[1])["places"][0]["address"]
    (line,) = aotsym("symbolize", repaired(TEN).binary, address).stdout.splitlines()
    found = re.findall(r"Calls\.([\w.]+(?: \[inlined\])?).*?:line (\d+)", line)
    assert [(name, int(number)) for name, number in found] == expected(TEN, ROUTES["inlined"])[::-1]


def prefixed(text):
    return "".join(f"12:00 web | {line}\r\n" for line in text.splitlines())


def in_json(text):
    return json.dumps({"error": text}) + "\n"


@pytest.mark.parametrize(
    "wrap",
    [prefixed, in_json, lambda text: in_json(in_json(text)), lambda text: text.replace("\n", "")],
    ids=["prefixed", "json", "json in json", "one line"],
)
def test_added_frames_are_written_as_the_log_writes_its_own(wrap, tmp_path):
    log, path = by_route(log_of(TEN))["chain"], tmp_path / "out"
    script = '"$0" symbolize "$1" > "$2"'  # so that line ends stay as they are
    run("sh", "-c", script, AOTSYM, repaired(TEN).binary, path, input=wrap(log))
    assert path.read_bytes().decode() == wrap(symbolize(TEN, log))


@variants([TEN, ELEVEN], [])
def test_frames_of_two_throws_are_not_linked(variant):
    heading, newest, rest = by_route(log_of(variant))["chain"].split("\n", 2)
    log = f"{heading}\n{newest}\n--- End of stack trace from previous location ---\n{rest}"
    assert "[tail call]" not in symbolize(variant, log)


def methods_without_pointer(debug, folder):
    """Their addresses, from the parts `code` and `traits` as docs/name-table.md describes them."""
    run(
        "llvm-objcopy-19",
        f"--dump-section=.aotsym.names={folder / 'names'}",
        debug,
        folder / "unused",
    )
    data = (folder / "names").read_bytes()
    sizes = struct.unpack_from(f"<{data[6]}I", data, 8)
    code, traits = (data[8 + 4 * len(sizes) + sum(sizes[:n]) :][: sizes[n]] for n in (1, 10))

    def uleb():
        value = shift = 0
        for byte in stream:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                break
        return value

    found = set()
    for index, flags in enumerate(traits):
        if is_first := index % 16 == 0:
            end, offset = struct.unpack_from("<II", code, 4 + index // 2)
            stream = iter(code[offset:])
        head = uleb()
        start = end + (head >> 4)
        end = start + uleb()
        for _ in range(bool(head & 8) + (is_first and head & 3 in (1, 2))):
            uleb()
        found |= {start} if flags & 1 else set()
    return found


def pointers_in(object_file):
    """The symbols whose address the compiler's object takes, by its relocations to their starts."""
    data, found = object_file.read_bytes(), set()
    sections = re.findall(
        r"\] (\S+) +PROGBITS +\w+ (\w+)", run("readelf", "-SW", object_file).stdout
    )
    symbols = run("nm", "-n", object_file).stdout
    rodata = [(int(a, 16), n) for a, n in re.findall(r"(?m)^(\w+) [rR] (\S+)", symbols)]
    first = next(a for a, name in rodata if name == "_stacktrace_methodRVA_to_token_mapping")
    lookup_table = range(first, min((a for a, _ in rodata if a > first), default=1 << 32))
    for part in run("readelf", "-rW", object_file).stdout.split("Relocation section '.rela")[1:]:
        section = part[: part.index("'")]
        if section.startswith((".debug", ".eh_frame")):
            continue
        base, is_code = (
            int(dict(sections)[section], 16),
            section in (".text", "__managedcode", "__unbox"),
        )
        relocations = re.findall(r"(?m)^(\w{16}) +\w+ (\w+) +\w+ (\S+) (. \w+)$", part)
        for at, kind, name, addend in relocations:
            if is_code and kind.startswith("R_X86"):  # only lea has a ModRM byte there
                is_pointer = addend == "- 4" and data[base + int(at, 16) - 1] & 0xC7 == 0x05
            else:
                is_pointer = addend == "+ 0" and not kind.endswith(("CALL26", "JUMP26"))
            if is_pointer and not (section == ".rodata" and int(at, 16) in lookup_table):
                found.add(name)
    return found


@variants([TEN, ELEVEN], OLDER + ARM64)
def test_no_method_with_a_pointer_is_taken_to_have_none(variant, tmp_path):
    """A frame is only said to be missing above such a method, so this would invent one."""
    build = stock(variant)
    taken = pointers_in(next(build.project.glob("obj/**/native/calls.o")))
    symbols = re.findall(r"(?m)^(\w+) [tTW] (\S+)", run("nm", build.debug).stdout)
    with_pointer = {int(address, 16) for address, name in symbols if name in taken}
    without = methods_without_pointer(repaired(variant).debug, tmp_path)
    assert len(with_pointer) > 500 and len(without) > 1000
    assert not with_pointer & without
