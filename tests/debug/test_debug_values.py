"""One table of values, put to both debuggers, on a live process and on a core file."""

import re

import pytest
from debug.exhibits import (
    ARM64,
    DEBUG,
    NET11,
    NEWEST,
    RELEASE,
    USUAL,
    X64,
    assert_calm,
    cases,
    core_at_values,
    extended,
    lines,
    run_to_values,
    without_addresses,
)

PAINTING = 'Museum.Painting {Title = "Dawn", Year = 1890, Size = {Width = 3, Height = 4}}'

# The fields of Exhibits, as `dotnet print` lists them.
FIELDS = {
    "Nothing": "null",
    "Empty": '""',
    "Text": '"Zoë \U0001f3a8"',
    "Escapes": r'"a\"b\\c\n\0\u001B[0m\uD800"',
    "Long": f'"{"x" * 200}"... (100000 characters)',
    "Letter": "'é'",
    "Open": "true",
    "Byte": "200",
    "Signed": "-3",
    "Huge": "18446744073709551615",
    "Single": "0.1",
    "Double": "2.5",
    "NotANumber": "NaN",
    "Wing": "Cellar",
    "NoWing": "7",
    "Access": "Look | Handle",
    "NoAccess": "None",
    "Spot": "{X = 1, Y = -2, Floor = 3}",
    "Label": '{Text = "exit", Wing = South}',
    "Numbers": "int[3] {10, 20, 30}",
    "None": "int[0]",
    "Bytes": "byte[3] {1, 2, 255}",
    "Words": 'string[3] {"a", null, "ccc"}',
    "Spots": "Spot[2] {{X = 1, Y = 0, Floor = 0}, {X = 4, Y = 5, Floor = 6}}",
    "Grid": "int[2,3] {[0,0] = 1, [0,1] = 2, [0,2] = 3, [1,0] = 4, [1,1] = 5, [1,2] = 6}",
    "Cube": 'string[2,1,2] {[0,0,0] = "a", [0,0,1] = "b", [1,0,0] = "c", [1,0,1] = "d"}',
    "Jagged": "int[2][] {int[1] {1}, int[2] {2, 3}}",
    "Covariant": 'string[1] {"s"}',
    "Piece": PAINTING,
    "Hiding": 'Museum.Copy {Piece.Title = "", Year = 1999, Title = "copy"}',
    "Insured": PAINTING,
    "Plain": "object",
    "BoxedInt": "42",
    "BoxedEnum": "South",
    "BoxedSpot": "Museum.Spot {X = 7, Y = 8, Floor = 0}",
    "BoxedDecimal": "1.50",
    "BoxedText": '"boxed"',
    "BoxedBool": "true",
    "BoxedChar": "'c'",
    "BoxedDouble": "0.25",
    "Crate": 'Museum.Crate<string> {Content = "vase", Number = 4}',
    "RunTimeType": "Museum.Crate<Museum.Room> {Content = null, Number = 4}",
    "RunTimeArray": "Museum.Crate<Museum.Room>[2] {null, null}",
    "Some": "5",
    "NoNumber": "null",
    "SomeSpot": "{X = 2, Y = 0, Floor = 0}",
    "Pair": '(1, "one")',
    "Nine": "(1, 2, 3, 4, 5, 6, 7, 8, 9)",
    "OldPair": 'Tuple<int, string> {2, "two"}',
    "Entry": '{Key = "k", Value = 3}',
    "Loan": 'Museum.Loan {To = "Oslo", Days = 30}',
    "List": "List<int> (2 items) {3, 4}",
    "Millions": "List<int> (10000000 items) {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ...}",
    "Tour": 'Museum.Tour (2 items) {[0] = 1, [1] = 2, Guide = "Ann"}',
    "Map": 'Dictionary<string, int> (2 items) {["one"] = 1, ["two"] = 2}',
    "EmptyMap": "Dictionary<string, int> (0 items)",
    "ByNumber": 'Dictionary<int, string> (2 items) {[7] = "seven", [-1] = "minus"}',
    "ByWing": "Dictionary<Wing, Spot> (1 item) {[South] = {X = 9, Y = 0, Floor = 0}}",
    "ByObject": 'Dictionary<object, int> (2 items) {["text"] = 1, [2] = 2}',
    "Thinned": "Dictionary<int, int> (1 item) {[299999] = -299999}",
    "Set": "HashSet<int> (2 items) {5, 7}",
    "Queue": "Queue<int> (4 items) {3, 4, 5, 6}",
    "Stack": 'Stack<string> (2 items) {"top", "bottom"}',
    "Shared": 'ConcurrentDictionary<int, string> (2 items) {[1] = "uno", [2] = "dos"}',
    "Frozen": "ImmutableArray<int> (2 items) {8, 9}",
    "Unset": "default",
    "Segment": "ArraySegment<int> (2 items) {10, 20}",
    "Memory": "Memory<int> (2 items) {20, 30}",
    "NoMemory": "Memory<int> (0 items)",
    "Chars": '"quiet"',
    "Builder": '"one two three"',
    "Price": "-12.340",
    "Fortune": "79228162514264337593543950335",
    "Tiny": "0.005",
    "Utc": "2024-02-29T13:05:09.123Z",
    "Day": "1999-12-31T00:00:00",
    "Offset": "2024-03-01T08:00:00-03:30",
    "Duration": "1.02:03:04.5",
    "Back": "-00:01:30",
    "Date": "2020-01-02",
    "Time": "17:30:00",
    "Id": "01234567-89ab-cdef-0123-456789abcdef",
    "Bound": f"Func<int> -> Museum.Painting.Premium {{Target = {PAINTING}}}",
    "Static": "Func<int, int> -> Museum.Exhibits.Twice",
    "Generic": "Func<string> -> Museum.Exhibits.Name<T>",
    "Extension": 'Func<string> -> Museum.Extensions.Shout {Target = "bound"}',
    "Done": "Task<int> (RanToCompletion) {Result = 1234}",
    "Pending": "Task<int> (WaitingForActivation)",
    "Canceled": "Task (Canceled)",
    "Failed": 'Task (Faulted) {Exception = Museum.TheftException: "late" '
    '{Message = "late", InnerException = null, HResult = -2146233079, Pieces = 2}}',
    "Pointer": "0x1230",
    "Waitlist": "Museum.Waitlist (1 item) {[0] = 5, _size = 99}",
    "Couple": "Museum.Couple {1, 2}",
    "Gallery": "Museum.Gallery {Sold = Dictionary<Ticket, int> (1 item) "
    "{[{Owner = Museum.Gallery {...}}] = 1}}",
    "Vain": "System.Exception {Message = System.Exception {...}, InnerException = null, "
    "HResult = -2146233088}",
    "Itself": "object[1] {object[1] {...}}",
    "Wild": "<cannot read memory at 0x7000>",
    "Overlong": "<damaged: 2000000000 items do not fit in memory>",
    "Endless": "<damaged: 2000000000 items do not fit in memory>",
    "Shapeless": "<no object at ADDRESS>",
    "Overfull": "<damaged: 2000000000 items in an array of 1>",
    "Looped": "<damaged: its chunks form a cycle>",
}

PATHS = {
    "all.List[1]": "4",
    "all.List[^2]": "3",
    "all.List.Count": "2",
    "all.List._size": "2",
    "all.Millions[9_999_999]": "9999999",
    "all.Numbers[all.Spots[0].X]": "20",
    "all.Grid[1, 2]": "6",
    "all.Grid.Length": "6",
    "all.Jagged[1][0]": "2",
    "all.Text[2]": "'ë'",
    "all.Text.Length": "6",
    'all.Map["two"]': "2",
    "all.Thinned[299999]": "-299999",
    "all.ByNumber[-1]": '"minus"',
    "all.ByWing[Wing.South].X": "9",
    "all.ByWing[all.Label.Wing].X": "9",
    "all.ByObject[2]": "2",
    "all.Shared[2]": '"dos"',
    "all.Queue[0]": "3",
    "all.Tour[1]": "2",
    "all.Tour.Guide": '"Ann"',
    "all.Insured.Size.Height": "4",
    "all.Hiding.Title": '""',
    "all.Pieces[1].Year": "1999",
    "all.BoxedSpot.Y": "8",
    "all.RunTimeType.Number": "4",
    "all.Some.Value": "5",
    "all.NoNumber.HasValue": "false",
    "all.SomeSpot.Value.X": "2",
    "all.Nine.Item9": "9",
    "all.Done.Result": "1234",
    "all.Awaiting.StateMachine.task": "Task (WaitingForActivation)",
    "all.Several[1]": "Action -> System.Console.WriteLine()",
    "all.Error.InnerException.Message": '"inner"',
    "all.Maze.Left.Up.Right.Number": "0",
    "all.Registry.Visitors": "42",
    "Registry.Visitors": "42",
    "Museum.Registry.Motto": '"look!"',
    "Registry.Staff[1]": '"Bo"',
    "Crate<string>.Made": "6",
    "Program.all.Byte": "200",
}

DEBUG_PATHS = {
    "title": '"hello"',
    "generic.Year": "1890",
    "generics[0].Title": '"Dawn"',
    "counter": "11",
    "name": '"by ref"',
    "span[1]": "30",
    "words[2]": '"ccc"',
    "letters": '"ell"',
    "nothing": "null",
    "some": "5",
    "access": "Look | Handle",
    "label": '{Text = "exit", Wing = South}',
    "e.Numbers[index]": "30",
    "Registry.Archive.Boxes": "10",
    "Crate<int>.Made": "3",
    "Registry.Fee": "7.5",
    "Registry.Badge": "77",
    "Registry.Shift": '"night"',
}

REFUSALS = {
    "all.Numbers[3]": "index 3 is outside the 3 items of all.Numbers",
    "all.Grid[1]": "all.Grid takes 2 indexes",
    'all.Map["gone"]': 'all.Map has no key "gone"',
    "all.Thinned[5]": "all.Thinned has no key 5",
    "all.EmptyMap[5]": "all.EmptyMap has no key 5",
    "all.Nothing.Length": "all.Nothing is null",
    "all.NoNumber.Value": "all.NoNumber is null",
    "all.Byte[0]": "all.Byte cannot be indexed",
    'all.List["a"]': 'an index must be an integer, not "a"',
    "all.Piece.Price": "Museum.Painting has no field Price; "
    "properties that run code cannot be read",
    "all.Wild.Length": "all.Wild: cannot read memory at 0x7000",
    "nobody.Here": "no variable nobody here, and no static field nobody.Here in the symbols",
    "all.Byte + 1": "expected `.` or `[` at `+ 1`; "
    "`dotnet print` takes names, fields and indexes, and runs no code",
}

# What the debugger's own command shows, in both: a pattern, with white space squeezed.
NATIVE = {
    "title": r'"hello"$',
    "nothing": r" null$",
    "name": r'"by ref"$',
    "some": r"= 5$",
    "span": r"Span<int> \(2 items\).*20.*30",
    "words": r'"a".*null.*"ccc"',
    "vast": r"<cannot read memory at 0x7000>$",
    "label": r'Text = .*"exit",? Wing = South',
    "generic": r'Museum\.Painting.*Title = .*"Dawn",? Year = 1890',
    "generics": r"List<Piece> \(2 items\).*Museum\.Painting.*Museum\.Copy",
    "e.Map": r'\["one"\] = 1,? \["two"\] = 2',
    "e.ByNumber": r'(\{\[7\]|\[0\] key 7) = .*"seven"',
    "e.Grid": r"\[1,2\] = 6",
    "e.Bytes": r"\b1\b.*\b2\b.*\b255\b",
    "e.Price": r"= -12\.340$",
    "e.BoxedInt": r" 42$",
    "e.Error": r'Museum\.TheftException: "gone".*InnerException = .*"inner".*Pieces = 2',
    "e.Millions": r"\(10000000 items\).*\b199\b.*\.\.\.",
    "e.Maze": r"^.{50,400}$",
    "e.Endless": r"<damaged: 2000000000 items do not fit in memory>$",
    "e": r'Text = .*"Zoë.*Wild = .*<cannot read memory.*Looped = .*<damaged',
}

QUICK = [(kind, *where) for kind in USUAL for where in ((DEBUG, "live"), (RELEASE, "core"))]
QUICK += [("gdb", NET11, "live"), ("lldb", NET11, "core")]
QUICK += [("gdb", NET11, "live")]
SLOW = [(kind, variant, how) for variant in X64 for kind in USUAL for how in ("live", "core")]
SLOW += [(kind, v, how) for v in (DEBUG, RELEASE) for kind in NEWEST for how in ("live", "core")]
SLOW += [(kind, ARM64, "live") for kind in USUAL]


@pytest.fixture(scope="module", params=cases(QUICK, SLOW))
def d(request):
    kind, variant, how = request.param
    core = core_at_values(variant) if how == "core" else None
    with extended((kind, variant), core=core) as debugger:
        if not core:
            run_to_values(debugger)
        yield debugger
        assert_calm(debugger)


def is_debug(d):
    return d.build.variant.config == "Debug"


def printed(d, expressions):
    return {expression: d.dotnet(f"print {expression}") for expression in expressions}


def test_fields(d):
    heading, *rows = lines(d.dotnet("print all"))
    found = dict(row.split(" = ", 1) for row in rows)
    assert heading == "Museum.Exhibits at ADDRESS"
    assert {name: found.get(name) for name in FIELDS} == FIELDS


def test_paths(d):
    expected = PATHS | (DEBUG_PATHS if is_debug(d) else {})
    if d.build.variant.net == 8:  # whose compiler leaves this type's statics out
        expected.pop("Crate<int>.Made", None)
    assert printed(d, expected) == expected


def test_what_optimised_code_lacks_is_said_to_be_absent(d):
    for expression, answer in printed(d, DEBUG_PATHS).items():
        assert answer == DEBUG_PATHS[expression] or re.match(
            "error: .*(optimized out|no variable)", answer
        )


def test_refusals(d):
    assert printed(d, REFUSALS) == {path: f"error: {why}" for path, why in REFUSALS.items()}


def test_a_long_list_comes_in_pages(d):
    first = lines(d.dotnet("print all.Millions"))
    assert first[1:-1] == [f"[{i}] = {i}" for i in range(100)]
    assert first[-1] == "... 9999900 more; next: dotnet print all.Millions[100..200]"
    assert lines(d.dotnet("print all.Millions[100..200]"))[1:] == [
        f"[{i}] = {i}" for i in range(100, 200)
    ]
    assert lines(d.dotnet("print all.Millions[^1..]"))[1:] == ["[9999999] = 9999999"]


def test_an_object_by_its_address(d):
    text = d.dotnet("print all.Loan")
    address = re.search("0x[0-9a-f]+", text)[0]
    assert lines(text) == ["Museum.Loan at ADDRESS", 'To = "Oslo"', "Days = 30"]
    assert d.dotnet(f"object {address}") == text
    assert d.dotnet(f"print {address}.Days") == "30"
    inside = d.dotnet(f"object {int(address, 16) + 8:#x}")
    assert without_addresses(inside) == "error: no object at ADDRESS"
    assert d.dotnet("object 16") == "error: cannot read memory at 0x10"


def test_the_debuggers_own_printing(d):
    if is_debug(d):
        if not d.is_gdb:  # lldb 21 shows 24
            d.command("settings set target.max-children-count 256")
        shown = {expression: d.printed(expression) for expression in NATIVE}
        assert {e: text[:300] for e, text in shown.items() if not re.search(NATIVE[e], text)} == {}
    else:
        verb = "print" if d.is_gdb else "target variable"
        assert '"look!"' in d.command(f"{verb} Museum::Registry::Motto")


def test_a_format_is_respected(d):
    byte = "Museum::Program::all.Byte"
    if d.is_gdb:
        assert d.printed(f"/x {byte}").endswith("= 0xc8")
    else:
        assert d.command(f"target variable --format x {byte}").strip().endswith("= 0xc8")


def test_arguments_in_a_backtrace(d):
    shown = d.command("bt 1")
    assert re.search(r'title=("hello"|<optimized out>|<unavailable>)', shown)
    assert 'title="hello"' in shown or not is_debug(d)


def test_the_native_runtime_is_left_alone(d):
    shown = d.command(("print *" if d.is_gdb else "target variable *") + "g_pTheRuntimeInstance")
    assert re.search(r"m_CodeManager = 0x[0-9a-f]+,?\s", shown)


def test_threads_and_their_locks(d):
    rows = lines(d.dotnet("threads"))
    main = re.match(r"Thread (\d+ #1), running$", rows[0])[1]
    (visitor,) = (row for row in rows if '"visitor"' in row)
    assert visitor.endswith(f"waiting for the lock on object ADDRESS, held by thread {main}")


def test_the_heap(d):
    assert re.search(r"\b1\b.*Museum\.Exhibits", d.dotnet("heap --top all"))
    assert "Museum.Program.all" in d.dotnet("heap --why Museum.Loan")
    assert d.dotnet("heap --nonsense").startswith("error: ")


# Ctrl-C comes as this exception, from the read that is under way.
INTERRUPTING = """
from aotsym_gdb.host import GdbHost
def read(host, address, size, read=GdbHost.read):
    if size > 1 << 16:
        raise KeyboardInterrupt
    return read(host, address, size)
GdbHost.read = read
try:
    gdb.execute({!r})
except KeyboardInterrupt:
    print("interrupted")
GdbHost.read = read.__defaults__[0]
"""


def test_an_interrupted_heap_writes_no_file(d, tmp_path):
    if d.is_gdb:
        for option in ("--save", "--gcdump"):
            script = INTERRUPTING.format(f"dotnet heap {option} {tmp_path}/file")
            assert d.command(f"python exec({script!r})").endswith("interrupted\n")
        assert list(tmp_path.iterdir()) == []
        d.dotnet(f"heap --counts --save {tmp_path}/file")
        assert (tmp_path / "file").exists()
