"""Inputs that are missing, moved, damaged or from another build."""

import json
import os
import random
import shutil

import pytest
from asking import ASK_SANITIZED, ask, check_questions, converse, full_names, functions
from builds import Build, Variant, stock
from tools import run

DEBUG, RELEASE = (Variant("names", 10, config) for config in ("Debug", "Release"))


def copy_project(variant, folder):
    build = stock(variant)
    shutil.copytree(build.project, folder / "names", ignore=shutil.ignore_patterns("bin"))
    for shared in build.project.parent.glob("Directory.Build.*"):
        shutil.copy(shared, folder)
    return Build(variant, folder / "names", build.binary)


@pytest.fixture
def moved(tmp_path):
    return copy_project(DEBUG, tmp_path / "else where")


def file_of(build, suffix):
    folder = build.rsp.parent if suffix in (".mstat", ".o") else build.rsp.parent.parent
    return folder / f"names{suffix}"


def own_symbols(build):
    return [symbol.name for symbol in functions(build) if symbol.name.startswith("names_")]


def everything(build):
    return [*check_questions(build), *(f"source {name}" for name in own_symbols(build))]


def about(build):
    return json.loads(converse(build.rsp, ["about"]).stdout)


def refusal(build, questions=None):
    return converse(build.rsp, questions or everything(build), code=1).stderr


def rebuild(build, old, new):
    """Compiles the assembly from a changed source, without running the native compiler."""
    source = build.project / "Program.cs"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    run("dotnet", "build", build.project, *build.variant.arguments, "--disable-build-servers")


def backdate(path):
    os.utime(path, (0, 0))


def test_a_moved_project_gives_the_same_answers(moved):
    home = stock(DEBUG)
    questions = ["about", f"binary {home.binary}", *everything(home)]
    assert converse(moved.rsp, questions).stdout == converse(home.rsp, questions).stdout
    assert about(home)["missing"] == ""
    assert about(home)["digest"] not in (0, about(stock(RELEASE))["digest"])


def test_answers_do_not_depend_on_the_order_of_questions():
    build = stock(DEBUG)
    names = [symbol.name for symbol in functions(build)]
    assert ask(build.rsp, "method", names) == ask(build.rsp, "method", names[::-1])


def test_without_an_mstat_names_are_the_same_or_absent(moved):
    names = own_symbols(moved)
    with_mstat = full_names(moved.rsp, "method", names)
    file_of(moved, ".mstat").unlink()
    without = full_names(moved.rsp, "method", names)
    assert {name: without[name] for name in names if without[name] != with_mstat[name]} == {
        "names_Names_Clashes_C__D__E": None,
        "names_Names_Clashes_C__D__F": None,
    }
    assert "IlcGenerateMstatFile" in about(moved)["missing"]


def test_without_an_mstat_no_body_that_may_be_folded_claims_an_argument(tmp_path):
    build = copy_project(RELEASE, tmp_path)
    file_of(build, ".mstat").unlink()
    twice = [name for name in own_symbols(build) if "Twice" in name]
    assert set(full_names(build.rsp, "method", twice).values()) == {
        "Names.Generics.Twice<T, TSame>"
    }


def test_inputs_of_another_program_are_refused():
    message = refusal(stock(DEBUG), check_questions(stock(RELEASE)))
    assert message.startswith("mismatch:") and "names.mstat" in message
    assert "names.dll: is from another" in refusal(
        stock(DEBUG), [f"binary {stock(RELEASE).binary}"]
    )


def test_one_changed_or_missing_function_is_noticed():
    build = stock(DEBUG)
    *others, last, check = check_questions(build)
    main = next(q for q in [*others, last] if q.endswith("Members__Run"))
    rest = [question for question in [*others, last] if question != main]
    assert "Members__Run has" in refusal(build, [*rest, main.replace(" ", " 1", 1), check])
    assert "has no names_Names_Members__Run" in refusal(build, [*rest, check])


def test_an_assembly_that_was_only_touched_is_accepted(moved):
    file_of(moved, ".dll").touch()
    assert '"points"' in converse(moved.rsp, everything(moved)).stdout


def test_an_assembly_that_was_built_again_is_refused(moved):
    first, second = "static void Take() =>", "static void Take(int a, string b) =>"
    lines = (moved.project / "Program.cs").read_text().splitlines(keepends=True)
    pair = [next(line for line in lines if start in line) for start in (first, second)]
    rebuild(moved, pair[0] + pair[1], pair[1] + pair[0])
    assert "names.dll: was built again after names.mstat" in refusal(moved, check_questions(moved))

    backdate(file_of(moved, ".dll"))  # now only the order of the overloads gives it away
    done = converse(moved.rsp, ["method names_Names_Overloads__Take"], code=1)
    assert done.stdout == "null\n" and "they differ on names_Names_Overloads__Take" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("old, new", [("Lambdas(", "Renamed("), ("Innermost", "Renamed")])
def test_a_renamed_method_or_type_is_noticed_whatever_the_date(moved, old, new):
    rebuild(moved, old, new)
    backdate(file_of(moved, ".dll"))
    assert "names.dll: is from another build than names.mstat" in refusal(moved)


def test_a_pdb_from_another_build_is_refused(moved):
    shutil.copy(file_of(stock(RELEASE), ".pdb"), file_of(moved, ".pdb"))
    assert "names.pdb: is from another build than names.dll" in refusal(moved)


def test_without_a_pdb_there_are_only_parameters(moved):
    file_of(moved, ".pdb").unlink()
    assert ask(moved.rsp, "source", ["names_Names_Probe__Here"])["names_Names_Probe__Here"] == {
        "il_size": 0,
        "parameters": ["expected"],
        "points": [],
        "locals": [],
    }


def test_a_missing_assembly_is_named(moved):
    file_of(moved, ".dll").unlink()
    assert "names.dll: No such file" in refusal(moved)


@pytest.mark.parametrize("suffix", [".dll", ".pdb", ".mstat"])
def test_a_truncated_file_is_named(moved, suffix):
    path = file_of(moved, suffix)
    whole = path.read_bytes()
    for size in (0, 100, len(whole) // 2):
        path.write_bytes(whole[:size])
        assert f"names{suffix}: " in refusal(moved)


@pytest.mark.parametrize("rounds", [15, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("suffix", [".dll", ".pdb", ".mstat"])
def test_damaged_files_do_not_crash_the_sanitized_build(moved, suffix, rounds):
    path = file_of(moved, suffix)
    whole, chance = path.read_bytes(), random.Random(suffix)
    start, questions = whole.index(b"BSJB"), everything(moved)[-len(own_symbols(moved)) :]
    for _ in range(rounds):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 5, 40])):
            damaged[chance.randrange(start, min(start + 200_000, len(whole)))] = chance.randrange(
                256
            )
        path.write_bytes(damaged)
        done = converse(moved.rsp, questions, program=ASK_SANITIZED, code=None)
        assert (done.returncode, len(done.stderr.splitlines())) in [(0, 0), (1, 1)], done.stderr
