"""Pending async chains, and the chain behind a running thread."""

import re
import shutil

from builds import repaired, stock
from heap.leaky import MAIN, chains, line_of, littered, running, setups, without_folders
from tools import BUILD, aotsym, run

ASK_HEAP = BUILD / "tests" / "heap" / "ask_heap"
TASK = "System.Threading.Tasks.Task"


def call(method, comment, awaited=None):
    return f"Leaky.Hangs.{method} at {line_of(comment)}" + (f", awaiting {awaited}" * bool(awaited))


def never(method, comment):
    return call(method, comment, f"{TASK}<int>")


AWAITERS = [call("MiddleAsync", "middle"), call("OuterAsync", "outer")]
CYCLE = {call("FirstOfCycleAsync", "cycle-first"), call("SecondOfCycleAsync", "cycle-second")}
WORKER = "Worker<T>.WorkAsync<int>"
CONTINUATION = "System.Threading.Tasks.ContinuationTaskFromTask"
WHEN_ANY = f"{TASK}.TwoTaskWhenAnyPromise<Task>"
EXPECTED = [
    (
        7,
        [
            never("QueryAsync", "query"),
            call("LoadAsync", "load"),
            call("HandleAsync", "handle-load"),
        ],
    ),
    (4, [call("UseCachedAsync", "use-cached", "Leaky.Hangs.CachedAsync")]),
    (
        3,
        [
            call("SleepAsync", "sleep", f"{TASK}.DelayPromise"),
            call("GatherAsync", "gather", f"{TASK}.WhenAllPromise"),
        ],
    ),
    (2, [call("HandleAsync", "handle-gate", "System.Threading.SemaphoreSlim.TaskNode")]),
    (1, [never("BlockingAsync", "blocking"), "a thread that is blocked in Wait or Result"]),
    (1, [call("BystanderAsync", "bystander", "Leaky.Hangs.FirstOfCycleAsync")]),
    (1, [never("CachedAsync", "cached"), call("UseCachedAsync", "use-cached")]),
    (1, [never("EleventhAsync", "eleventh")]),
    (1, [never("FireAndForget", "forget")]),
    (1, ["Leaky.Hangs.InnerAsync, running", *AWAITERS]),
    (1, [never("LeadAsync", "lead"), call("FollowAsync", "follow", CONTINUATION)]),
    (1, [never("PooledAsync", "pooled"), call("UsePooledAsync", "use-pooled")]),
    (1, [never("ProduceAsync", "produce"), call("ConsumeAsync", "consume")]),
    (1, [never("RivalAsync", "rival"), call("RaceAsync", "race", WHEN_ANY)]),
    (1, [never("StartedByRunAsync", "run")]),
    (1, [never(f"{WORKER}.lambda_0", "lambda"), call(WORKER, "work")]),
    (1, [f"Leaky.Wrapper<T>.StartAsync at {line_of('built', 'Holders.cs')}, awaiting {TASK}<int>"]),
]


def without_library(text):
    """With runtime async, a method that only hands a task on, such as WhenAny, may be a link."""
    links = r"^  System\.\S.*?(, awaiting .*)?\n(?:  System\..*\n)*(.*)"
    return re.sub(links, r"\2\1", text, flags=re.M)


def assert_hangs(setup, text):
    if setup.has_runtime_async:
        running = call("InnerAsync", "inner")  # which has no line in a state machine
        assert running in without_folders(text)
        text = without_library(without_folders(text).replace(running, "Leaky.Hangs.InnerAsync"))
    found = chains(text)
    (cycle,) = (chain for chain in found if "deadlock" in chain[1][-1])
    assert set(cycle[1][:-1]) == CYCLE
    found.remove(cycle)
    assert (sorted(found, key=EXPECTED.index) if setup.has_runtime_async else found) == EXPECTED


@setups
def test_pending_chains_are_grouped_with_their_lines(setup):
    assert_hangs(setup, littered(setup).heap("--async", "--top", "all"))


def test_a_process_has_the_same_chains():
    with running(MAIN) as leaky:
        text = leaky.heap("--async", "--top", "3")
    assert chains(text) == EXPECTED[:3]
    assert "54 async methods pending in 30 chains" in text and "3 of 18 kinds" in text


@setups
def test_a_thread_has_the_chain_that_awaits_it(setup):
    text = without_folders(run(ASK_HEAP, *littered(setup), "awaiters").stdout)
    threads = dict(re.findall(r"^thread (.*)\n((?:(?!thread ).*\n)+)", text, re.M))
    assert [line.strip() for line in threads.pop("runner").splitlines()] == [
        call("NotYetSuspendedAsync", "running") + ", running",
        call("InnerAsync", "inner") + ", running",
        *AWAITERS,
    ]
    assert set(threads.values()) == {"This thread is not running an async method.\n"}


def test_the_debuggers_function_gives_what_the_command_gives():
    core = littered(MAIN)
    for words in ([], ["--why", "Subscriber"], ["--async"], ["--type=Owner", "--top=2"]):
        assert run(ASK_HEAP, *core, *words).stdout == core.heap(*words)
    assert "--why ADDRESS|NAME" in run(ASK_HEAP, *core, "--help").stdout
    assert "unknown option -p" in run(ASK_HEAP, *core, "-p", code=2).stderr
    assert "'core' is not an option" in run(ASK_HEAP, *core, "core", code=2).stderr


def test_async_methods_of_an_assembly_without_names_are_counted(tmp_path):
    build = stock(MAIN.variant)
    project = shutil.copytree(
        build.project, tmp_path / "leaky", ignore=shutil.ignore_patterns("bin")
    )
    rsp = project / build.rsp.relative_to(build.project)
    # Only a reference may be unreadable, so the program's assembly and the core library swap roles.
    options = rsp.read_text().replace(str(build.project), str(project)).splitlines()
    (own,) = (word for word in options if not word.startswith("-"))
    options.remove(own)
    (core,) = (word for word in options if word.endswith("/System.Private.CoreLib.dll"))
    options[options.index(core)] = f"-r:{own}"
    rsp.write_text("\n".join([core.removeprefix("-r:"), *options]))
    dll = rsp.parent.parent / "leaky.dll"
    dll.write_bytes(dll.read_bytes().replace(b"#~\0", b"#?\0"))  # it loses its tables
    aotsym("fix", build.binary, "--rsp", rsp, "-o", tmp_path / "out")
    text = littered(MAIN)._replace(program=tmp_path / "out" / "leaky").heap("--async", code=1)
    assert re.match(r"Incomplete: the symbols have no C# names for \d+ async methods", text)
    assert "No async method" not in text


def test_symbols_that_know_no_async_methods_do_not_deny_them():
    core = littered(MAIN)._replace(program=repaired(MAIN.variant, inputs=False).binary)
    refused = aotsym("heap", *core, "--async", code=2)
    assert refused.stdout == "" and "leaky.dbg: async methods cannot be found" in refused.stderr
    assert "--rsp" in refused.stderr
    answers = run(ASK_HEAP, *core, "awaiters").stdout
    assert "thread runner\nUnknown: " in answers and "not running" not in answers
