"""Options, exit codes, report formats, and what happens when things break."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote_to_bytes

import pytest
from builds import Variant, stock
from specimen import Specimen, member
from tools import AOTSYM, BUILD, ROOT, aotsym, run
from verdicts import findings, report

HOSTILE = b"Shop.\x1b[2J\xff\xc2\x9b\nx : error FAKE : {0}[a](1)\xe2\x80\xae\xc3\x96"
ESCAPED = r"Shop.\x1b[2J\xff\xc2\x9b\x0ax : error FAKE : {0}[a](1)\xe2\x80\xaeÖ"


def flawed(folder, error=False, warning=False, note=False, name=b"Late"):
    specimen = Specimen()
    if error:
        specimen.pair.add(*(member(name, specimen.long, 16 + i) for i in range(12)))
    if warning:
        specimen.ping.set(linkage_name="Shop_Order__Ping")
    if note:
        specimen.local.set(name="count")
        specimen.add.add(specimen.block.children.pop())
    return specimen.build(folder)


@pytest.mark.parametrize(
    ("flaws", "options", "code"),
    [
        ({}, ["--fail-on", "warning"], 0),
        ({"note": True}, ["--fail-on", "warning"], 0),
        ({"warning": True}, [], 0),
        ({"warning": True}, ["--fail-on", "warning"], 1),
        ({"error": True}, ["--fail-on", "error"], 1),
        ({"error": True}, ["--allow", "member-outside-type"], 0),
        ({"error": True}, ["--allow", "dead-code"], 1),
        (
            {"error": True, "warning": True},
            ["--fail-on=warning", "--allow=dead-code,name-mangled", "--allow=member-outside-type"],
            0,
        ),
    ],
)
def test_exit_code(flaws, options, code, tmp_path):
    program = flawed(tmp_path, **flaws)
    for form in ("text", "json", "sarif", "msbuild", "msbuild-error"):
        aotsym("verify", program, *options, "--format", form, code=code)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give one program"),
        (["a", "b"], "give one program"),
        (["a", "--format", "xml"], 'msbuild-error, not "xml"'),
        (["a", "--allow", "nothing"], 'not "nothing"'),
        (["a", "--allow", "build-id-mismatch"], "cannot be allowed"),
        (["a", "--fail-on", "note"], "error or warning"),
        (["a", "--examples", "0"], "from 1 to 100"),
        (["a", "--examples", "101"], "from 1 to 100"),
        (["a", "--shallow"], "unknown option --shallow"),
        (["--explain"], "needs a value"),
        (["--explain", "nothing"], 'not "nothing"'),
    ],
)
def test_wrong_usage(arguments, message):
    done = aotsym("verify", *arguments, code=2)
    assert message in done.stderr and not done.stdout


def test_unreadable_input(tmp_path):
    good = flawed(tmp_path)
    (tmp_path / "text").write_text("not a program")
    (tmp_path / "cut").write_bytes(good.read_bytes()[:3000])
    run("objcopy", "--strip-debug", good, tmp_path / "bare")
    causes = {
        "absent": "No such file",
        "text": "not an ELF",
        "cut": "truncated",
        "bare": "no debug",
    }
    for name, cause in causes.items():
        done = aotsym("verify", tmp_path / name, "--format", "json", code=2)
        assert f"{tmp_path / name}: " in done.stderr and cause in done.stderr and not done.stdout


def test_text_report(tmp_path):
    program = flawed(tmp_path, error=True, warning=True, note=True)
    lines = aotsym("verify", program, code=1).stdout.splitlines()
    assert [line.split()[:3] for line in lines if "): " in line] == [
        ["error", "member-outside-type", "(12):"],
        ["warning", "name-mangled", "(1):"],
        ["note", "variable-name-repeated", "(1):"],
    ]
    assert sum("Shop.Pair.Late: 8 bytes at offset" in line for line in lines) == 3
    assert ["2", "50%", "50%", "50%", "0%", "all"] in [line.split() for line in lines]
    assert aotsym("verify", program, "--examples", "7", code=1).stdout.count("Pair.Late") == 7


def test_json_report(tmp_path):
    program = flawed(tmp_path, error=True, note=True)
    document = report(program, "--examples", "1", "--allow", "variable-name-repeated")
    error, note = document.pop("findings")
    counts = {"methods": 2, "withName": 2, "withLines": 1, "withVariables": 1, "withSource": 0}
    assert document == {
        "schema": 1,
        "program": str(program),
        "symbols": str(program),
        "managed": True,
        "repaired": False,
        "recorded": False,
        "deep": False,
        "failOn": "error",
        "passed": False,
        "coverage": {"total": counts, "assemblies": [{"name": "Shop", **counts}]},
    }
    (example,) = error.pop("examples")
    assert error == {
        "rule": "member-outside-type",
        "severity": "error",
        "allowed": False,
        "failed": True,
        "count": 12,
        "symptom": "fields show their neighbours' bytes",
        "fix": "yes",
    }
    assert '"Late"' in run("llvm-dwarfdump-19", f"--debug-info={example['entry']}", program).stdout
    assert note["allowed"] and note["examples"][0]["subject"] == "Shop.Order.Add: count"


def test_sarif_report(tmp_path):
    folder = tmp_path / os.fsdecode(b"a b#\xff")
    folder.mkdir()
    program = flawed(folder, error=True, warning=True)
    done = aotsym("verify", program, "--format", "sarif", "--allow", "name-mangled", code=1)
    document = json.loads(done.stdout)
    (only,) = document["runs"]
    assert document["version"] == "2.1.0" and len(only["results"]) == 11
    for result in only["results"]:
        rule = only["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        is_allowed = rule["id"] == "name-mangled"
        assert result["level"] == ("note" if is_allowed else rule["defaultConfiguration"]["level"])
        assert bool(result["suppressions"]) == is_allowed
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"file://[\w/.%-]+", uri)
        assert unquote_to_bytes(uri[7:]) == os.fsencode(program)


def test_sarif_has_what_github_code_scanning_requires():
    """By the tables of "SARIF support for code scanning" in GitHub's documentation."""

    def sarif(variant):
        command = ["verify", stock(variant).binary, "--format", "sarif", "--examples", "100"]
        return json.loads(aotsym(*command, code=1).stdout)["runs"][0]

    def alerts(found):
        """Each subject's identity as an alert."""
        return {
            (result["ruleId"], result["partialFingerprints"]["primaryLocationLineHash"]): (
                result["locations"][0]["logicalLocations"][0]["fullyQualifiedName"]
            )
            for result in found["results"]
        }

    release = sarif(Variant())
    for rule in release["tool"]["driver"]["rules"]:
        assert rule["help"]["text"]
        assert all(
            0 < len(rule[f"{kind}Description"]["text"]) <= 1024 for kind in ("short", "full")
        )
    for result in release["results"]:
        region = result["locations"][0]["physicalLocation"]["region"]
        assert all(region[key] >= 1 for key in ("startLine", "startColumn", "endLine", "endColumn"))

    # Distinct within a run, and the same in a build whose addresses all differ.
    first, second = alerts(release), alerts(sarif(Variant(config="Debug")))
    assert len(first) == len(release["results"])
    lasting = first.keys() & second.keys()
    assert len(lasting) > 20 and all(first[alert] == second[alert] for alert in lasting)


def test_names_stay_text(tmp_path):
    program = flawed(tmp_path, error=True, name=HOSTILE)
    for form in ("text", "json", "sarif", "msbuild"):
        command = [AOTSYM, "verify", program, "--format", form, "--examples", "1"]
        text = subprocess.run(command, capture_output=True).stdout.decode()  # strictly
        assert all(line.isprintable() for line in text.split("\n"))
        assert "FAKE" in text and not re.search(r"^x : error", text, re.MULTILINE)
        if form == "sarif":
            message = json.loads(text)["runs"][0]["results"][0]["message"]["text"]
            assert r"{{0}}[a\](1)" in message
    subject = findings(program)["member-outside-type"]["examples"][0]["subject"]
    assert subject == f"Shop.Pair.{ESCAPED}"


@pytest.mark.parametrize(
    ("form", "folder_name", "expected"),
    [("msbuild", "plain", "warning"), ("msbuild-error", "a : warning B : c", "error")],
)
def test_msbuild_takes_the_lines_as_diagnostics(form, folder_name, expected, tmp_path):
    (tmp_path / folder_name).mkdir()
    program = flawed(tmp_path / folder_name, error=True, warning=True, note=True, name=HOSTILE)
    command = f"'{AOTSYM}' verify '{program}' --format {form}"
    (tmp_path / "check.proj").write_text(
        f'<Project><Target Name="Check"><Exec Command="{command}" IgnoreExitCode="true" '
        'EchoOff="true" /></Target></Project>'
    )
    logs = [f"-flp{i}:logfile={kind}.log;{kind}sonly" for i, kind in ((1, "error"), (2, "warning"))]
    run("dotnet", "msbuild", "check.proj", "-nodeReuse:false", *logs, cwd=tmp_path, code=None)
    logged = {
        (kind, code)
        for kind in ("error", "warning")
        for code in re.findall(
            rf"(?m)^[^:]*: {kind} (\S+):", (tmp_path / f"{kind}.log").read_text()
        )
    }
    assert logged == {(expected, "AOTSYM-MEMBER-OUTSIDE-TYPE"), ("warning", "AOTSYM-NAME-MANGLED")}


def test_help_and_reference_come_from_the_table():
    page = aotsym("verify", "--explain", "all").stdout
    assert page == (ROOT / "docs" / "rules.md").read_text()
    words = aotsym("verify", "--help").stdout.split()
    for rule in re.findall(r"^### (.*)", page, re.MULTILINE):
        assert rule in words
        assert aotsym("verify", "--explain", rule).stdout.split("\n", 1)[1] in page


def test_only_deep_needs_llvm(tmp_path):
    program = flawed(tmp_path)
    for binary in (AOTSYM, BUILD / "libexec" / "aotsym" / "verify-worker"):
        assert "LLVM" not in run("ldd", binary).stdout
    missing = {"AOTSYM_LLVM": str(tmp_path / "libLLVM.so")}
    aotsym("verify", program, env=missing)
    assert "needs LLVM" in aotsym("verify", program, "--deep", env=missing, code=2).stderr
    other = {"AOTSYM_LLVM": "libm.so.6"}
    assert "no disassembler" in aotsym("verify", program, "--deep", env=other, code=2).stderr


@pytest.mark.parametrize(
    ("action", "message"),
    [("raise(SIGSEGV)", "reader crashed"), ("for (;;) {}", "ran out of time")],
)
def test_broken_libdwarf(action, message, tmp_path):
    source = f"#include <signal.h>\nint dwarf_attrlist(void) {{ {action}; return 0; }}"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "broken.so", input=source)
    program = flawed(tmp_path)
    done = aotsym("verify", program, env={"LD_PRELOAD": str(tmp_path / "broken.so")}, code=2)
    assert str(program) in done.stderr and message in done.stderr and not done.stdout


def test_missing_worker(tmp_path):
    shutil.copy(AOTSYM, tmp_path)
    assert "install aotsym again" in run(tmp_path / "aotsym", "verify", AOTSYM, code=2).stderr
