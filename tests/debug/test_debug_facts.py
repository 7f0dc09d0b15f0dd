"""A view whose field a later runtime has renamed says so, and shows nothing else in its place."""

from builds import repaired
from debug.exhibits import RELEASE, assert_calm, core_at_values, lines
from debuggers import debug
from runtime_facts import FACTS, Symbols, names

# Without its MethodTable pointer an object is no object to the debugger. Exhibits has fields of
# its own that are called Value and Next.
VIEWED = [
    fact
    for fact in FACTS.values()
    if fact.kind == "FIELD" and fact.feature == "VALUES" and fact.owner != "OBJECT"
    if not fact.words & {"Value", "Next"}
]


def answers(build, *commands):
    with debug("gdb", build, extension=True, core=core_at_values(RELEASE)) as d:
        found = [d.command(command) for command in commands]
        assert_calm(d)
    return found


def test_a_view_names_the_field_that_it_lacks(tmp_path):
    symbols = Symbols(repaired(RELEASE), tmp_path)
    truth = lines(answers(repaired(RELEASE), "dotnet print all")[0])
    with symbols.without(*VIEWED):
        found = lines(answers(symbols.linked(), "dotnet print all")[0])
    changed = [line for line, right in zip(found, truth, strict=True) if line != right]
    assert [line for line in changed if " has no field " not in line] == []
    assert any(line.startswith("Done = <") and "m_result" in line for line in changed)


def test_the_commands_say_what_is_unknown(tmp_path):
    symbols = Symbols(repaired(RELEASE), tmp_path)
    with symbols.without(FACTS["THREAD_THROWS"], FACTS["SCAN_MOVING_COUNT"]):
        value, threads = answers(symbols.linked(), "dotnet print all.Byte", "dotnet threads")
    assert value.startswith("200\n") and names(value, FACTS["SCAN_MOVING_COUNT"])
    assert ", exception unknown" in threads and names(threads, FACTS["THREAD_THROWS"])
