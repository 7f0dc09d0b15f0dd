"""What an unoptimised build says about the lines of an optimised one. It inlines nothing and moves
nothing, so the line of each of its calls is true. Only the compiler's own symbols are read here."""

import bisect
import collections
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from lines.readers import source_places
from tools import run

CALL = re.compile(r"^ *(\w+):\s+(?:callq|blr?)\s+(?:0x(\w+)(?: |$))?", re.MULTILINE)
JUMP = re.compile(r"^ *(\w+):\s+(?:j\w+|retq?|br?|b\.\w+|[ct]bn?z)\s(?:.*0x(\w+) <)?", re.MULTILINE)
RETURN = re.compile(r"^ *(\w+):\s+retq?\s", re.MULTILINE)
# The JIT calls the helper that makes a thread's statics through a register.
HELPER_CALL = re.compile(
    r"(?:leaq\s+\S+\(%rip\), %rax|adrp\s.*\n.*\sadd\s).*\n *(\w+):\s+(?:callq\s+\*%rax|blr\s)"
)
CHECK = re.compile("ThrowHelpers__Throw(IndexOutOfRange|Overflow|DivideByZero)")
INDIRECT = None
# The JIT calls these as its own choices require, so one build tells nothing of another's.
JIT_HELPER = re.compile(
    r"Rhp\w*(AssignRef|StackProbe|FailFast|PInvoke)|__Get\w*StaticBase|.*ThrowIndexOutOfRange"
)


@dataclass(frozen=True)
class Call:
    address: int
    caller: str
    callees: frozenset | None  # several names if bodies were folded; or INDIRECT


@functools.cache
def erased(name):
    """Without type arguments, since the compiler folds instances whose code is the same."""
    shorter = re.sub(r"<[^<>]*>", "", name)
    return name if shorter == name else erased(shorter)


@functools.cache
def read_lines(file):
    return file.read_text("utf-8").splitlines()


class Listing:
    """The calls in a build's managed code, by the compiler's mangled names."""

    def __init__(self, build):
        self.build = build
        self.names = collections.defaultdict(set)
        for line in run("llvm-nm-19", "--defined-only", build.debug).stdout.splitlines():
            address, kind, name = line.split(maxsplit=2)
            if kind in "tTW" and not re.match(r"_fram\d|\$|\.L", name):
                self.names[int(address, 16)].add(name)
        self.starts = sorted(self.names)
        options = ["-d", "--no-show-raw-insn", "--section=__managedcode"]
        code = run("llvm-objdump-19", *options, build.binary).stdout
        self.returns = {int(at, 16) for at in RETURN.findall(code)}
        self.helper_calls = {int(at, 16) for at in HELPER_CALL.findall(code)}
        self.calls = [
            Call(int(at, 16), self.method_at(int(at, 16)), self.callees(target))
            for at, target in CALL.findall(code)
        ]
        checks = {c.address for c in self.calls if any(map(CHECK.search, c.callees or []))}
        jumps = ((int(at, 16), int(to or "0", 16)) for at, to in JUMP.findall(code))
        self.jumps = [at for at, to in jumps if to not in checks]  # other than to a throw
        self.by_caller = collections.defaultdict(list)
        for call in self.calls:
            self.by_caller[call.caller].append(call)
        self.places = source_places(build, [call.address for call in self.calls])

    @functools.cached_property
    def entries(self):
        return source_places(self.build, self.starts)

    def names_at(self, address):
        return self.names[self.starts[bisect.bisect(self.starts, address) - 1]]

    def callees(self, target):
        return frozenset(map(erased, self.names_at(int(target, 16)))) if target else INDIRECT

    def method_at(self, address):
        return min(self.names_at(address))

    def source_of(self, call):
        """The program's source file that a call is in, or None. Its path may have been mapped."""
        file = self.build.project / Path(self.places[call.address][1]).name
        return file if file.is_file() else None

    def lines_of(self, call):
        """Its line. Optimised IL has none for a brace, whose code goes to the statement inside."""
        line, file = self.places[call.address][2], self.source_of(call)
        text = "".join(read_lines(file)[line - 1 : line]).strip() if file else ""
        return {line, line + {"{": 1, "}": -1}.get(text, 0)}

    def has_borrowed_line(self, call):
        """A handler that C# adds has no row but its prologue's, with the method's first line. Only
        a handler comes after a return."""
        start = self.starts[bisect.bisect(self.starts, call.address) - 1]
        follows_return = any(start < at < call.address for at in self.returns)
        return follows_return and self.places[call.address] == self.entries[start]

    def own_calls(self):
        """Those of the methods in the program's own source files."""
        prefix = self.build.variant.program + "_"
        own = {c.caller for c in self.calls if c.caller.startswith(prefix) and self.source_of(c)}
        return [call for call in self.calls if call.caller in own]

    def is_epilogue(self, address):
        exit = self.jumps[bisect.bisect_left(self.jumps, address)]
        calls = self.by_caller[self.method_at(address)]
        return exit in self.returns and not any(address <= c.address < exit for c in calls)

    def is_same_stop(self, first, second):
        """Whether the second address is not past a jump after the first. It may come earlier,
        since the compiler loses the first of several statements on a line."""
        if self.method_at(first) != self.method_at(second):
            return False
        return bisect.bisect_left(self.jumps, second) <= bisect.bisect_left(self.jumps, first)


listing = functools.cache(Listing)


class Judge:
    def __init__(self, unoptimized):
        self.listing = listing(unoptimized)
        self.callers = collections.defaultdict(set)
        for call in self.listing.calls:
            for callee in call.callees or [INDIRECT]:
                self.callers[callee].add(erased(call.caller))

    @functools.cache  # noqa: B019
    def leading_to(self, callees):
        """These, and the methods that could bring a call of them along when inlined."""
        found = newest = set(callees or [INDIRECT])
        while newest := set().union(*(self.callers[name] for name in newest)) - found:
            found = found | newest
        return found

    def lines_of(self, call, optimized):
        """The lines that can have made a call in the optimised build. Empty if that is unknown."""
        is_helper = any(JIT_HELPER.match(name) for name in call.callees or [])
        if is_helper or call.address in optimized.helper_calls:
            return set()
        theirs = self.listing.by_caller.get(call.caller, [])
        same = [c for c in theirs if call.callees and c.callees and c.callees & call.callees]
        ours = [c for c in optimized.by_caller[call.caller] if c.callees == call.callees]
        if len(same) < len(ours):
            sources = self.leading_to(call.callees)
            same = [c for c in theirs if not c.callees or c.callees & sources]
            if not any((c.callees or {INDIRECT}) & sources for c in same):
                return set()
        if theirs and theirs[0] in same and any(n.startswith("RhpNew") for n in call.callees or []):
            return set()  # a closure is made before the first row, on a borrowed line
        if any(map(self.listing.has_borrowed_line, same)):
            return set()
        return set().union(*map(self.listing.lines_of, same))
