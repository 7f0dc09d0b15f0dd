"""The names that the catalog gives to what real compilers emit."""

import bisect
import collections
import json
import re
from pathlib import Path

import pytest
from asking import (
    ask,
    check_questions,
    converse,
    dwarf_types,
    full_names,
    functions,
    method_tables,
    symbols,
)
from builds import RUNTIME_ASYNC, Variant, stock
from templates import web
from tools import run

DEBUG = [Variant("names", net, "Debug") for net in (8, 10, 11)]
RELEASE = Variant("names", 10, "Release")
FSHARP = Variant("fsharp", 10, "Debug")
RESUMED = Variant("resumed", 11, "Debug", properties=(RUNTIME_ASYNC,))
FOLD_ALL = ("IlcFoldIdenticalMethodBodies=true",)
WIDER = [
    Variant("names", 8, "Release"),
    Variant("names", 9, "Release", properties=FOLD_ALL),
    Variant("names", 10, "Release", properties=FOLD_ALL),
    Variant("fsharp", 8, "Release"),
    Variant("names", 9, "Debug"),
    Variant("names", 11, "Release"),
]


@pytest.fixture(
    params=[
        *DEBUG,
        RELEASE,
        FSHARP,
        RESUMED,
        "web",
        pytest.param("web11", marks=pytest.mark.slow),
        *(pytest.param(v, marks=pytest.mark.slow) for v in WIDER),
    ],
    ids=str,
)
def build(request):
    templates = {"web": 10, "web11": 11}
    return web(templates[request.param]) if request.param in templates else stock(request.param)


@pytest.fixture(scope="session")
def oracle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    options = ["--artifacts-path", folder, "-o", folder / "out", "--disable-build-servers"]
    run("dotnet", "build", Path(__file__).parent / "oracle", *options)
    return folder / "out" / "oracle.dll"


def names_of(build, prefix):
    chosen = [symbol.name for symbol in symbols(build) if symbol.name.startswith(prefix)]
    return set(full_names(build.rsp, "method", chosen).values())


def probes(build):
    """For each call of Probe.Here: its method's symbol, the expected name, and the runtime's."""
    code = sorted(functions(build), key=lambda symbol: symbol.address)
    anchor = next(symbol for symbol in code if symbol.name.endswith("Probe__Anchor"))
    for line in run(build.binary).stdout.splitlines():
        place, expected, frame = line.split("\t")
        after = bisect.bisect_left(code, anchor.address + int(place), key=lambda s: s.address)
        yield code[after - 1].name, expected, frame


def words(name):
    """A name's identifiers, without type arguments, parameters and what compilers add."""
    name = re.sub(r"`\d+|\[\w+(,\w+)*\]|<>c(__DisplayClass)?[\d_]*|<\w+>F[0-9A-F]{64}__", "", name)
    name = re.sub(r">[bd](__[\d_]+)?|>g__|\|[\d_]+|\blambda_\d+|\(.*", " ", name)
    return set(re.findall(r"\w+", name))


@pytest.mark.parametrize("variant", DEBUG, ids=str)
def test_each_kind_of_method_has_its_name(variant):
    build = stock(variant)
    calls = list(probes(build))
    names = full_names(build.rsp, "method", list({symbol for symbol, _, _ in calls}))
    source = "".join(file.read_text() for file in build.project.glob("*.cs"))
    assert {expected for _, expected, _ in calls} == set(
        re.findall(r'"((?:Names|Program)\.[^"]+)"', source)
    )
    assert [names[symbol] for symbol, _, _ in calls] == [expected for _, expected, _ in calls]


@pytest.mark.parametrize("variant", DEBUG, ids=str)
def test_names_agree_with_the_runtimes_stack_trace(variant):
    build = stock(variant)
    calls = list(probes(build))
    names = full_names(build.rsp, "method", list({symbol for symbol, _, _ in calls}))
    assert len(calls) > 50
    for symbol, _, frame in calls:
        ours, theirs = names[symbol], words(frame.removeprefix("at "))
        while (plainer := re.sub(r"(?<=\w)<[^<>]*>", "", ours)) != ours:
            ours = plainer
        assert words(ours) <= theirs, frame
        # The runtime also gives the namespaces of an explicitly implemented interface.
        assert theirs - words(names[symbol]) <= {"System", "Collections", "Generic"}, frame


@pytest.mark.parametrize("debugger", ["gdb", "lldb"])
def test_debuggers_accept_the_names_as_symbols(debugger, tmp_path):
    build = stock(DEBUG[-1])
    methods = ask(build.rsp, "method", list({symbol for symbol, _, _ in probes(build)}))
    names = sorted({m[part] for m in methods.values() for part in ("full_name", "from_type")})
    source = "".join(f'.type "{n}", @function\n"{n}": nop; ret\n.size "{n}", 2\n' for n in names)
    run("cc", "-x", "assembler", "-", "-shared", "-o", tmp_path / "names.so", input=source)

    script = tmp_path / "commands"
    if debugger == "gdb":
        script.write_text("".join(f"break {name}\n" for name in names))
        output = run("gdb", "-nx", "-batch", "-x", script, tmp_path / "names.so").stdout
    else:
        script.write_text("".join(f"breakpoint set --name '{name}'\n" for name in names))
        output = run("lldb-19", "-x", "-b", "-s", script, tmp_path / "names.so").stdout
    assert len(re.findall(r"Breakpoint \d+(?: at|: where|: [1-9])", output)) == len(names), output


def test_every_method_and_stub_is_named(build):
    converse(build.rsp, check_questions(build))
    helper = re.compile(
        r"__(Get\w+StaticBase|GenericLookup|DelegateCtor|Virtual|Resolve)|S_P_|System_|.*<"
    )
    code = [
        *functions(build),
        *(s for s in symbols(build) if s.name.startswith("unbox_")),
        *(s for s in symbols(build) if s.section == ".text" and helper.match(s.name)),
    ]
    answers = ask(build.rsp, "method", [symbol.name for symbol in code])
    named = {symbol.address for symbol in code if answers[symbol.name]}
    assert len(named) > 1000
    assert [s.name for s in code if s.address not in named] == []  # an export is a second symbol

    for method in filter(None, answers.values()):
        name = method["full_name"]
        assert not re.search(r"::|@|__Canon|S_P_|`", name) and len(name.encode()) <= 1000
        assert name == method["from_type"] or name.endswith("." + method["from_type"])
        assert method["from_type"].endswith("." + method["from_member"])
        assert method["from_member"].endswith(method["name"] + method["signature"])


def test_native_functions_are_not_named(build):
    native = [s.name for s in symbols(build) if re.match(r"_Z[^T]|Rhp|SystemNative_|main$", s.name)]
    assert len(native) > 500
    assert set(full_names(build.rsp, "method", native).values()) == {None}


def test_every_type_has_a_name_of_its_own(build):
    described, tables = dwarf_types(build), method_tables(build)
    assert len(described) > 500 and len(tables) > 500
    answers = ask(build.rsp, "type", described + tables)
    assert [name for name, answer in answers.items() if not answer] == []

    holders = collections.defaultdict(set)
    for mangled, answer in answers.items():
        holders[answer["full_name"]].add(mangled.removeprefix("Boxed_"))
        outer = answer["enclosing"]["full_name"] if answer["enclosing"] else answer["space"]
        assert answer["full_name"] == (outer + "." if outer else "") + answer["name"]
    assert [group for group in holders.values() if len(group) > 1] == []


def test_methods_agree_with_an_independent_reader(build, oracle):
    lines = build.rsp.read_text(encoding="utf-8-sig").splitlines()
    assemblies = [line.removeprefix("-r:") for line in lines if line.endswith(".dll")]
    mstat = next(build.rsp.parent.glob("*.mstat"))
    listed = run("dotnet", oracle, mstat, *assemblies, cwd=build.project).stdout.splitlines()
    truths = {truth["symbol"]: truth for truth in map(json.loads, listed)}
    methods, sources = (ask(build.rsp, kind, list(truths)) for kind in ("method", "source"))
    assert sum(bool(source and source["locals"]) for source in sources.values()) > 500

    for symbol, truth in truths.items():
        method, source = methods[symbol], truth["source"]
        assert method["is_stub"] == (source is None), symbol
        if source:
            assert method["assembly"] == truth["assembly"]
            assert bool(method["signature"]) == source.pop("is_overloaded"), symbol
            source["locals"].sort()
            if re.fullmatch(r"[\w.+`]+ \w+", f"{truth['type']} {truth['name']}"):
                plain = method["full_name"].removesuffix(method["signature"])
                while "<" in plain:
                    plain = re.sub(r"<[^<>]*>", "", plain)
                declared = re.sub(r"`\d+", "", truth["type"]).replace("+", ".")
                assert plain == f"{declared}.{truth['name']}" or "..." in method["full_name"]
        assert sources[symbol] == source, symbol


@pytest.mark.parametrize("variant", DEBUG, ids=str)
def test_types_are_spelled_as_in_csharp(variant):
    build = stock(variant)
    answers = ask(build.rsp, "type", dwarf_types(build) + method_tables(build))
    types = {answer["full_name"]: answer for answer in answers.values()}
    generic = "System.Collections.Generic."
    assert types.keys() >= {
        *("string", "object", "decimal", "int", "int?", "(int, string)", "int*", "int*[]"),
        *("int[][,]", "int[,,]", "int?[]", "(int, string)[]", "delegate* unmanaged<int, void>[]"),
        *("Names.Box<TItem>", "Names.Box<>.Lid<>", "Names.Box<byte>.Lid<Green>", "Names.Red"),
        *(generic + "List<Item>", generic + "List<Interop>", "Names.Hidden", "Names.Clashes.Größe"),
    }
    assert types.keys() & {f"{generic}List<Names.{side}.Item>" for side in ("North", "South")}
    assert types["Interop"]["assembly"] == "names"
    assert types["System_Console.Interop.Sys"]["assembly"] == "System.Console"
    assert types["string"]["space"] == ""

    entry = types[generic + "Dictionary<string, int>.Entry"]
    assert (entry["name"], entry["space"]) == ("Entry", "")
    assert entry["enclosing"]["name"] == "Dictionary<string, int>"
    assert entry["enclosing"]["space"] == "System.Collections.Generic"


def test_stubs_are_named_after_what_they_serve():
    build = stock(DEBUG[0])
    assert "Names.Members.Inner.Innermost.ToString.<unbox>" in names_of(build, "unbox_names_")
    assert "Names.Members.Run.<DelegateCtor>" in names_of(build, "__DelegateCtor_")
    assert "Names.Generated.<>c.<GetGCStaticBase>" in names_of(build, "__GetGCStaticBase_names")
    assert "System.Collections.Generic.List<T>.<GenericLookup>" in names_of(
        build, "__GenericLookup"
    )
    assert "System.Array.Empty<T>.<GenericLookup>" in names_of(build, "__GenericLookup")
    assert "System.Collections.Generic.List<T>.Enumerator.MoveNext.<unbox>" in names_of(
        build, "<Boxed>"
    )


def test_each_form_of_a_runtime_async_method_is_named():
    build = stock(RESUMED)
    board, forwards = "Ferry.Boat.Board", "Ferry.Program.Forwards"
    assert names_of(build, "resumed_Ferry_Boat__<AsyncCallable>") == {board}
    assert names_of(build, "resumed_Ferry_Boat__Board") == {f"{board}.<task>"}
    assert names_of(build, "Internal_CompilerGenerated__Module___<Resume>resumed_") >= {
        f"{board}.<resume>",
        "Ferry.Program.Carries<long>.<resume>",
    }
    # This one is not async, so its plain form is no thunk.
    assert names_of(build, "resumed_Ferry_Program__Forwards") == {forwards}
    assert forwards in names_of(build, "resumed_Ferry_Program__<AsyncCallable>")


def test_long_names_are_shortened_and_stay_distinct():
    names = names_of(stock(DEBUG[-1]), "names_Names_Types__Last<")
    assert len(names) == 2
    assert all("..." in name and name.count("<") == name.count(">") for name in names)


def test_a_folded_body_claims_only_the_arguments_that_all_its_users_have():
    build = stock(RELEASE)
    assert names_of(build, "names_Names_Generics__Twice") == {"Names.Generics.Twice<T, long>"}
    assert names_of(build, "names_Names_Generics__Half") == {
        "Names.Generics.Half<Red>",
        "Names.Generics.Half<long>",
    }


@pytest.mark.slow
def test_without_a_list_of_folded_bodies_none_claims_an_argument():
    assert names_of(stock(WIDER[1]), "names_Names_Generics__Half") == {"Names.Generics.Half<T>"}


def test_fsharp_names():
    assert names_of(stock(FSHARP), "fsharp_") >= {
        "Shop.Basket.main",
        "Shop.Basket.Shape.get_Area",
        "Shop.Basket.Shape.Circle..ctor",
        "Shop.Basket.|Even|Odd|",
        "Shop.Basket.op_PlusPlusPlus",
        "Shop.Basket.count the lines",
        "Shop.Basket.pair<T>",
        "Shop.Basket.pair<int>",
        "Shop.Basket.scale.lambda_22.Invoke",
        "Shop.Basket.numbers.lambda_24.GenerateNext",
    }


def test_without_inputs_only_built_in_types_are_named():
    expected = {
        "String": "string",
        "Boxed_UInt8": "byte",
        "__Array<__MDArray<Object,2>>": "object[][,]",
        "Char<Pointer>": "char*",
        "names_Names_Red": None,
        "__Array<names_Names_Red>": None,
    }
    assert full_names(None, "type", list(expected)) == expected
    assert full_names(None, "method", ["String__Concat"]) == {"String__Concat": None}
    about = json.loads(converse(None, ["about"]).stdout)
    assert about["digest"] == 0 and "--rsp" in about["missing"]
