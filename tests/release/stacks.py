"""The stacks that a program prints, as CoreCLR gives them and as `aotsym symbolize` does."""

import collections
import functools
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from lines.judge import erased
from tools import run

HARDWARE_FAULTS = ("System.NullReferenceException", "System.DivideByZeroException")


@dataclass(frozen=True)
class Frame:
    name: str  # without type arguments and parameters
    file: str | None
    line: int | None
    assembly: str | None = None

    @property
    def is_generated(self):
        """By the compiler: a stub, as `Order.<unbox>` was, or a method of `<Module>`."""
        return self.name.endswith(".") or self.name.startswith((".", "Internal.CompilerGenerated."))

    def __str__(self):
        return f"{self.name} {self.file or '?'}:{self.line or '?'}"


@dataclass(frozen=True)
class TrueFrame(Frame):
    is_hidden: bool = False  # the C# compiler gave this code no line, and CoreCLR borrows one
    around: tuple = ()  # the first lines of the statements that its own is a part of
    is_optional: bool = False  # it may be shown or not


@dataclass(frozen=True)
class ShownFrame(Frame):
    address: int = 0  # of the physical frame, as the program printed it
    kind: str = "physical"  # or "inlined" or "tail call"
    choices: tuple = ()  # the lines that it lists in place of one


@dataclass
class Printed:
    """One stack in a program's output."""

    title: str  # "stack RUN TOPIC VALUE" or "thrown RUN TYPE"
    frames: list = field(default_factory=list)  # what the harness said of each
    log: list = field(default_factory=list)  # the lines that the runtime wrote for it

    @property
    def exception(self):
        return self.title.split()[2] if self.title.startswith("thrown") else None

    @property
    def addresses(self):
        return tuple(int(frame, 16) for frame in self.frames)


def printed_stacks(output):
    stacks = []
    for line in output.splitlines():
        if line.startswith(("stack ", "thrown ")):
            stacks.append(Printed(line))
        elif line.startswith("frame "):
            stacks[-1].frames.append(line.removeprefix("frame "))
        elif line.startswith(("   at ", "--- ")):
            stacks[-1].log.append(line)
    return stacks


def source_name(type_name, method):
    """The name of a method in aotsym's spelling, from the C# compiler's."""
    *outer, inner = re.sub(r"`\d+|\[.*\]$", "", type_name).split("+")
    if inner.startswith("<>c"):  # holds lambdas
        inner = None
    elif machine := re.fullmatch(r"<(.*)>d(__\d+)?", inner):
        return f"{source_name('+'.join(outer), machine[1])}.{method.rsplit('.', 1)[-1]}"
    method = re.sub(r"^<(.*)>b__(?:\d+_)?(\d+)$", r"\1.lambda_\2", method)
    method = re.sub(r"^<(.*)>g__(\w+)\|.*", r"\1.\2", method)
    if not method.startswith("."):  # an explicit interface method loses the interface's namespace
        method = re.sub(r"^(\w+\.)+(?=I[A-Z]\w+\.\w+$)", "", erased(method))
    return ".".join(filter(None, [*outer, inner, method]))


def plain_name(name):
    """Without what CoreCLR's name lacks."""
    name = erased(re.sub(r"\(.*\)", "", name.split(" <shared with")[0]))
    name = name.split("<")[0]  # the arguments of a name that was shortened
    name = re.sub(r"\bF[0-9A-F]{64}__", "", name).replace("Program.$", "Program.Main")
    return re.sub(r"\.(System\.[\w.]+|I[A-Z]\w+)\.(MoveNext|Dispose|GetEnumerator)$", r".\2", name)


@functools.cache
def true_frame(text):
    said = json.loads(text)
    name = plain_name(source_name(said["type"] or "?", said["method"] or "?"))
    place = said["file"], said["line"] or None
    return TrueFrame(name, *place, said["assembly"], said["hidden"], tuple(said["around"]))


def true_stack(printed):
    return tuple(map(true_frame, printed.frames))


def shown_frame(said, address, kind):
    """From a frame in aotsym's JSON."""
    place = said["file"] and Path(said["file"]).name, said["line"]
    return ShownFrame(plain_name(said["name"] or "?"), *place, said["assembly"], address, kind)


def frames_of_place(place, has_jumped=False):
    """Newest first."""
    found = [*((said, "inlined") for said in place.get("inlined", [])), (place, "physical")]
    address = int(place["address"] or "0", 16)
    return [shown_frame(said, address, "tail call" if has_jumped else kind) for said, kind in found]


def common_frames(alternatives):
    """Where an answer has several places, it has shown the frames that they share."""
    shared = []
    for frames in zip(*map(reversed, alternatives), strict=False):
        first, lines = frames[0], {frame.line for frame in frames}
        if any(frame.name != first.name for frame in frames):
            break
        if len(lines) > 1:
            choices = () if None in lines else tuple(sorted(lines))
            first = replace(first, line=None, choices=choices)
        shared.insert(0, first)
    return shared


def frames_of_answer(answer):
    """A tail call of None says that frames are missing, which shows none of them."""
    jumps = filter(None, answer.get("tailCalls", []))
    frames = [frame for place in jumps for frame in frames_of_place(place, has_jumped=True)]
    return frames + common_frames([frames_of_place(place) for place in answer["places"]])


def log_of_addresses(printed, program):
    """As the runtime writes the frames that it has no name for."""
    return tuple(f"   at {program}!<BaseAddress>+{address:#x}" for address in printed.addresses)


def shown_stacks(aotsym, build, stacks, own_log=False):
    """The frames of each stack, from its addresses or from the text that the runtime wrote."""
    logs = [
        (
            f"{printed.exception}: It failed." if printed.exception else "The stack:",
            *(printed.log if own_log else log_of_addresses(printed, build.binary.name)),
        )
        for printed in stacks
    ]
    lines = [(log, line) for log in dict.fromkeys(logs) for line in [*log, ""]]
    text = "".join(f"{line}\n" for _, line in lines)
    printed = run(aotsym, "symbolize", build.binary, "--format", "json", input=text, code=None)
    assert printed.returncode in (0, 1), printed.stderr
    frames = collections.defaultdict(list)
    for answer in map(json.loads, printed.stdout.splitlines()):
        frames[lines[answer["inputLine"] - 1][0]] += frames_of_answer(answer)
    return [tuple(frames[log]) for log in logs]


def align(truth, shown):
    """Pairs the frames by name, as many as can be and in order. None stands for a frame that one
    side lacks. Equal lines decide only between pairings of the same length."""

    @functools.cache
    def best(t, s):
        options = []
        if t < len(truth) and s < len(shown) and truth[t].name == shown[s].name:
            (count, lines), rest = best(t + 1, s + 1)
            score = count + 1, lines + (truth[t].line == shown[s].line)
            options.append((score, ((t, s), *rest)))
        if t < len(truth):
            score, rest = best(t + 1, s)
            options.append((score, ((t, None), *rest)))
        if s < len(shown):
            score, rest = best(t, s + 1)
            options.append((score, ((None, s), *rest)))
        return max(options, key=lambda option: option[0], default=((0, 0), ()))

    return best(0, 0)[1]
