"""A later runtime may rename any row of clr/facts.def. Each is renamed in a symbol file in turn.

The answer must then be what it was, or say that it is unknown and name the row.
"""

import json
import re

import pytest
from builds import Variant, repaired
from heap.leaky import MAIN, NET11_ASYNC, littered, tangled
from runtime_facts import FACTS, MEMBERS, REPLACEMENTS, Symbols, names, required_for
from stack.parked import NET11, NEWEST, OLDEST, report, running
from tools import ROOT, aotsym
from verify.verdicts import findings

RULE = "runtime-fact-missing"


def assert_true_or_unknown(found, truth, where):
    """Each part of a report of `stack` is the true one, or is empty and marked so."""
    if isinstance(found, dict) and isinstance(truth, dict):
        for key in truth.keys() - {"complete", "warnings"}:
            is_marked = key in ("frames", "inner") and not found.get("complete", True)
            if not (is_marked and len(found[key]) < len(truth[key])):
                assert_true_or_unknown(found[key], truth[key], f"{where}.{key}")
    elif isinstance(found, list) and len(found) == len(truth):
        for index, pair in enumerate(zip(found, truth, strict=True)):
            assert_true_or_unknown(*pair, f"{where}[{index}]")
    elif where.endswith(".wait"):  # null would mean that it waits for nothing with an owner
        assert found == truth or (found and found["kind"] == "unknown"), where
    else:
        assert found in (truth, None, "unknown"), where


STACK_FACTS = required_for(
    *("THREADS", "THREAD_STATICS", "THREAD_IDS", "THREAD_NAMES", "THREAD_STATES", "WAITS"),
    *("TRANSITIONS", "CURRENT_EXCEPTIONS", "EXCEPTIONS", "DEATHS", "STRINGS"),
)
HEAP_FACTS = required_for("HEAP", "COLLECTIONS", "ROOTS", "THREADS", "THREAD_STATICS")
ASYNC_FACTS = required_for("ASYNC")

# These types are reached through a field, so only `verify` needs their names.
REACHED = {"THREAD_STORE", "THREAD_LIST", "POOL", "WAIT", "WAITABLE", "THROW", "GENERATION"}
REACHED |= {"FINALIZER_QUEUE", "HANDLE_MAP", "HANDLE_BUCKET"}
READ_ELSEWHERE = {"CURRENT_THREAD", "THREAD_LOCALS", "SCAN", "SCAN_MOVING_COUNT"}  # fix, debuggers
# No object in these cores leads to them.
NOT_MET = {"THROW_PREVIOUS", "AWAIT_ACTION", "DELEGATE_FIRST", "WRAPPER_CONTINUATION"}
UNNEEDED = REACHED | READ_ELSEWHERE | NOT_MET
RUNTIME_ASYNC_OWNERS = ("CONTINUATION", "RESUME_INFO", "TASK_AWAIT", "SOURCE_AWAIT", "DISPATCHER")
STATE_MACHINE_FACTS = [fact for fact in ASYNC_FACTS if fact.owner not in RUNTIME_ASYNC_OWNERS]
RUNTIME_ASYNC_FACTS = [
    FACTS["TASK_STATE"],
    *(fact for fact in ASYNC_FACTS if fact.owner in RUNTIME_ASYNC_OWNERS),
]
SINCE_NET11 = {*REPLACEMENTS.values(), "CONDITION_EVENT", *(f.id for f in RUNTIME_ASYNC_FACTS)}


def unneeded_in(variant):
    return UNNEEDED | (REPLACEMENTS.keys() if variant.net >= 11 else SINCE_NET11)


@pytest.mark.parametrize(
    "variant",
    [NET11, *(pytest.param(v, marks=pytest.mark.slow) for v in (NEWEST, OLDEST))],
    ids=str,
)
def test_stack_without_each_fact(variant, tmp_path):
    symbols = Symbols(repaired(variant), tmp_path / "renamed")
    with running(repaired(variant), tmp_path) as parked:
        core = parked.die("aggregate")
    truth = report(symbols.path, core)
    assert truth["warnings"] == [] and "unknown" not in truth
    assert any(thread["wait"] and thread["wait"]["deadlocked"] for thread in truth["threads"])

    unneeded = set()
    for fact in STACK_FACTS:
        with symbols.without(fact):
            found = report(symbols.path, core)
        if found == truth:
            unneeded.add(fact.id)
            continue
        assert names("\n".join(found["warnings"]), fact), fact
        if "death" in found["unknown"] or "threads" in found["unknown"]:
            assert found["death"]["cause"] in (truth["death"]["cause"], "signal")
            found["death"]["cause"] = "unknown"
        assert_true_or_unknown(found, truth, fact.id)
    unpooled = {"POOL_OBJECT", "POOL_NEXT"} if variant.config == "Debug" else set()
    assert unneeded - unneeded_in(variant) == unpooled

    with symbols.without(FACTS["LOCK_OWNER"]):
        done = aotsym("stack", symbols.path, core)
    assert "Whether there is a deadlock is unknown.\n" in done.stdout
    assert '"left", waiting for something unknown\n' in done.stdout
    assert "System.Threading.Lock._owningThreadId, so waits and deadlocks" in done.stderr
    with symbols.without(FACTS["MANAGED_ID_NUMBER"]):
        text = aotsym("stack", symbols.path, core).stdout
    assert ", state unknown" in text and "in native code" not in text


@pytest.mark.parametrize(
    ("setup", "core", "facts", "options"),
    [
        (MAIN, littered, HEAP_FACTS, []),
        (MAIN, littered, STATE_MACHINE_FACTS, ["--async"]),
        (NET11_ASYNC, tangled, RUNTIME_ASYNC_FACTS, ["--async"]),
    ],
    ids=["census", "async", "runtime-async"],
)
def test_heap_without_each_fact(setup, core, facts, options, tmp_path):
    symbols = Symbols(repaired(setup.variant), tmp_path)
    command = ["heap", symbols.path, core(setup).path, "--top", "all", *options]
    truth = aotsym(*command)
    assert truth.stderr == ""

    unneeded = set()
    for fact in facts:
        with symbols.without(fact):
            found = aotsym(*command, code=None)
        if (found.returncode, found.stdout, found.stderr) == (0, truth.stdout, ""):
            unneeded.add(fact.id)
            continue
        assert names(found.stderr, fact), (fact, found.stderr)
        is_refused = found.returncode == 2 and found.stdout == ""
        complaints = re.findall("the symbols lack .*", found.stderr)
        assert len(complaints) == len(set(complaints)), found.stderr
        assert is_refused or (found.returncode == 1 and found.stdout.startswith("Incomplete: ")), (
            fact
        )
    assert unneeded - unneeded_in(setup.variant) == set()


@pytest.mark.parametrize("id", ["MACHINE_STATE", "MACHINE_PROMISE"])
def test_async_chains_without_a_field_of_their_state_machines(id, tmp_path):
    symbols = Symbols(repaired(MAIN.variant), tmp_path)
    with symbols.without(FACTS[id]):
        done = aotsym("heap", symbols.path, littered(MAIN).path, "--async", code=2)
    assert f"{symbols.path}: the symbols lack the runtime's {FACTS[id].spellings[0]}" in done.stderr


def test_a_heap_is_not_called_damaged_for_want_of_its_threads(tmp_path):
    symbols = Symbols(repaired(MAIN.variant), tmp_path)
    with symbols.without(FACTS["THREAD_STACK_LOW"]):
        found = aotsym("heap", symbols.path, littered(MAIN).path, code=1).stdout
    assert "m_pStackLow" in found and "damaged" not in found


def missing(symbols):
    """What `verify` says is missing."""
    found = findings(symbols.binary, "--examples", "100")
    return json.dumps(found[RULE]["examples"]) if RULE in found else ""


def test_verify_names_each_fact(tmp_path):
    """A few are renamed at a time, and never a member with its type."""
    members = [fact for fact in FACTS.values() if fact.kind in MEMBERS]
    others = [fact for fact in FACTS.values() if fact.is_required and fact not in members]
    unnamed = {fact.id for fact in members + others}
    for variant in (NET11_ASYNC.variant, NET11, MAIN.variant, Variant("exhibits", 10, "Debug")):
        symbols = Symbols(repaired(variant), tmp_path / str(variant))
        assert missing(symbols) == ""
        for batch in (group[start::3] for group in (members, others) for start in range(3)):
            facts = [fact for fact in batch if fact.id in unnamed]
            if not facts:
                continue
            with symbols.without(*facts):
                text = missing(symbols)
            for fact in facts:
                owner = (
                    re.escape(FACTS[fact.owner].spellings[0]) + "(\\.|::)"
                    if fact in members
                    else ""
                )
                name = owner + re.escape(" or ".join(fact.spellings))
                if re.search(f'("| or ){name}("| or )', text):
                    unnamed.discard(fact.id)
    assert unnamed <= {"WRAPPER_CONTINUATION"}  # none of the programs has its type


def test_every_row_is_read_and_python_reads_only_rows():
    code = {
        suffix: "".join(
            file.read_text()
            for folder in ("inspect", "dwarfgen", "debugger-core")
            for file in (ROOT / folder).rglob(f"*.{suffix}")
        )
        for suffix in ("c", "py")
    }
    in_python = set(re.findall(r"\bfacts\.([A-Z_]+)\b", code["py"]))
    assert in_python <= FACTS.keys()
    used = in_python | set(re.findall(r"\bCLR_(\w+)", code["c"]))
    assert FACTS.keys() - used - {fact.owner for fact in FACTS.values()} == set()
