"""Runs inside gdb or lldb, and answers the requests of debuggers.py over a socket."""

import json
import os
import socket

SIGNALS = ["SIGSEGV", "SIGFPE"]  # the runtime's own, with the first real-time one
ABSENT = "<absent>"
MOST_STEPS = 5000
IS_EXTENDED = "DEBUGGER_EXTENDED" in os.environ  # the extension must then pass the signals


class Gdb:
    def __init__(self):
        import gdb

        self.gdb = gdb
        self.command("set width 0")
        if not IS_EXTENDED:
            self.command(f"handle {' '.join(SIGNALS)} SIG34 nostop noprint pass")

    def command(self, text):
        try:
            return self.gdb.execute(text, to_string=True)
        except self.gdb.error as error:
            return f"error: {error}"

    def break_at_line(self, file, line):
        """False if the line has no code of its own, so that the debugger would pick another."""
        _, places = self.gdb.decode_line(f"{file}:{line}")
        exact = all(place.line == line for place in places)
        if exact:
            self.gdb.Breakpoint(f"{file}:{line}")
        return exact

    def break_at_name(self, name):
        return not self.gdb.Breakpoint(name).pending

    def break_at_entry(self, symbol):
        return not self.gdb.Breakpoint(f"*'{symbol}'").pending

    def breakpoint_addresses(self):
        return [place.address for point in self.gdb.breakpoints() for place in point.locations]

    def clear_breakpoints(self):
        for point in self.gdb.breakpoints():
            point.delete()

    def resume(self):
        """False once the program has ended."""
        self.command("continue" if self.gdb.selected_inferior().pid else "run")
        return bool(self.gdb.selected_inferior().pid)

    def step_instruction(self):
        pc = self.gdb.newest_frame().pc()
        while self.gdb.newest_frame().pc() == pc:  # a `rep` instruction takes many steps
            self.gdb.execute("stepi", to_string=True)

    def step_out(self):
        self.command("finish")

    def is_inlined(self, level):
        frame = self.gdb.newest_frame()
        for _ in range(level):
            frame = frame.older()
        return frame.type() == self.gdb.INLINE_FRAME

    def select_thread(self, kernel_id):
        next(t for t in self.gdb.selected_inferior().threads() if t.ptid[1] == kernel_id).switch()

    def selected_method(self):
        return self.gdb.selected_frame().name()

    def frames(self, count):
        frame, found = self.gdb.newest_frame(), []
        while frame and len(found) < count:
            place = frame.find_sal()
            found.append({"name": frame.name(), "line": place.line, "pc": frame.pc()})
            frame = frame.older()
        return found

    def plain(self, value):
        kind = value.type.strip_typedefs()
        if value.is_optimized_out:
            return ABSENT
        if kind.code == self.gdb.TYPE_CODE_STRUCT:
            fields = [f for f in kind.fields() if hasattr(f, "bitpos") and not f.is_base_class]
            return {field.name: self.plain(value[field]) for field in fields}
        if kind.code == self.gdb.TYPE_CODE_REF:
            return int(value.referenced_value().address)
        if kind.code == self.gdb.TYPE_CODE_ENUM:
            return str(value).split("::")[-1]
        return float(value) if kind.code == self.gdb.TYPE_CODE_FLT else int(value)

    def value(self, expression, level):
        frame = self.gdb.newest_frame()
        for _ in range(level):
            frame = frame.older()
        frame.select()
        try:
            return self.plain(self.gdb.parse_and_eval(expression))
        except self.gdb.error as error:
            absent = "optimized out" in str(error) or "No symbol" in str(error)
            return ABSENT if absent else f"error: {error}"


class Lldb:
    def __init__(self, debugger):
        import lldb

        self.lldb, self.debugger = lldb, debugger
        debugger.SetAsync(False)
        self.target = debugger.GetSelectedTarget()
        for name in [] if IS_EXTENDED else [*SIGNALS, "SIGRTMIN"]:
            self.command(f"process handle {name} -s false -n false -p true")

    def thread(self):
        return self.target.GetProcess().GetSelectedThread()

    def command(self, text):
        reply = self.lldb.SBCommandReturnObject()
        frame = self.thread().GetSelectedFrame()
        context = self.lldb.SBExecutionContext(frame if frame.IsValid() else self.target)
        self.debugger.GetCommandInterpreter().HandleCommand(text, context, reply)
        return (reply.GetOutput() or "") + (reply.GetError() or "")

    def break_at_line(self, file, line):
        self.command(f"breakpoint set --file {file} --line {line} --move-to-nearest-code false")
        return self.target.GetBreakpointAtIndex(self.target.num_breakpoints - 1).num_locations > 0

    def break_at_name(self, name):
        return self.target.BreakpointCreateByName(name).num_locations > 0

    def break_at_entry(self, symbol):
        address = self.target.FindSymbols(symbol)[0].symbol.addr
        return self.target.BreakpointCreateBySBAddress(address).num_locations > 0

    def breakpoint_addresses(self):
        points = self.target.breakpoint_iter()
        return [place.GetAddress().file_addr for point in points for place in point.locations]

    def clear_breakpoints(self):
        self.target.DeleteAllBreakpoints()

    def resume(self):
        self.command("continue" if self.target.GetProcess().IsValid() else "run")
        return self.target.GetProcess().GetState() == self.lldb.eStateStopped

    def step_instruction(self):
        self.thread().StepInstruction(False)

    def step_out(self):
        self.thread().RunToAddress(physical_frames(self, 2)[1]["pc"])

    def is_inlined(self, level):
        return self.thread().GetFrameAtIndex(level).IsInlined()

    def select_thread(self, kernel_id):
        self.target.GetProcess().SetSelectedThreadByID(kernel_id)

    def selected_method(self):
        return self.thread().GetSelectedFrame().name

    def frames(self, count):
        frames = (self.thread().GetFrameAtIndex(level) for level in range(count))
        return [
            {"name": frame.name, "line": frame.line_entry.line % 0xFFFFFFFF, "pc": frame.pc}
            for frame in frames
            if frame.IsValid()
        ]

    def plain(self, value):
        kind = value.GetType().GetCanonicalType()
        if value.GetError().Fail():
            error = value.GetError().GetCString()
            absent = ("not available", "optimized out", "undeclared", "no location")
            return ABSENT if any(words in error for words in absent) else f"error: {error}"
        if kind.GetTypeClass() == self.lldb.eTypeClassStruct:
            return {child.name: self.plain(child) for child in value}
        if kind.GetTypeClass() == self.lldb.eTypeClassEnumeration:
            return value.GetValue()
        floats = {self.lldb.eBasicTypeFloat: "float", self.lldb.eBasicTypeDouble: "double"}
        if kind.GetBasicType() in floats:
            return getattr(value.GetData(), floats[kind.GetBasicType()])[0]
        signed = kind.GetTypeFlags() & self.lldb.eTypeIsSigned
        data = bytes(value.GetData().uint8s)[: kind.GetByteSize()]
        return int.from_bytes(data, "little", signed=bool(signed))

    def value(self, expression, level):
        frame = self.thread().GetFrameAtIndex(level)
        value = frame.GetValueForVariablePath(expression)
        if not value.IsValid() and "::" in expression:
            value = self.target.FindFirstGlobalVariable(expression)
        return self.plain(value if value.IsValid() else frame.EvaluateExpression(expression))


def values(debugger, expressions, level):
    return {expression: debugger.value(expression, level) for expression in expressions}


def physical_frames(debugger, count):
    """Each with its level. lldb has a frame's true pc only in its innermost inlined method."""
    wanted = count
    while True:
        frames, found, pc = debugger.frames(wanted), [], None
        for level, frame in enumerate(frames):
            pc = pc or frame["pc"]
            if not debugger.is_inlined(level):
                found.append(frame | {"level": level, "pc": pc})
                pc = None
        if len(found) == count or len(frames) < wanted:
            return found
        wanted += count - len(found)


def walk(debugger, prefix):
    """Steps until the current function returns. Gives the physical stack at each instruction of a
    function whose name has the prefix, as far as the current one's caller."""
    caller, stacks = physical_frames(debugger, 2)[1], []
    for _ in range(MOST_STEPS):
        (top,) = physical_frames(debugger, 1)
        if top["pc"] == caller["pc"]:
            return stacks
        if (top["name"] or "").startswith(prefix):
            frames = physical_frames(debugger, 12)
            ends = [i for i, frame in enumerate(frames) if frame["pc"] == caller["pc"]]
            stacks.append(frames[: ends[0] + 1] if ends else frames)
            debugger.step_instruction()
        else:
            debugger.step_out()
    return None


def serve(debugger):
    compound = {"values": values, "walk": walk, "physical_frames": physical_frames}
    channel = socket.socket(fileno=int(os.environ["DEBUGGER_CHANNEL"])).makefile("rw")
    for line in channel:
        name, *arguments = json.loads(line)
        if name in compound:
            reply = compound[name](debugger, *arguments)
        else:
            reply = getattr(debugger, name)(*arguments)
        print(json.dumps(reply), file=channel, flush=True)


def __lldb_init_module(debugger, _):
    lldb = Lldb(debugger)
    try:
        serve(lldb)
    finally:
        process = lldb.target.GetProcess()
        (process.Detach if "DEBUGGER_ATTACHED" in os.environ else process.Kill)()


if __name__ == "__main__":
    serve(Gdb())
