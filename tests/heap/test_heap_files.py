"""--save, --diff and --gcdump, and the command's usage."""

import json
import os
import re
import stat
import struct
import subprocess

import pytest
from heap.leaky import GARBAGE, MAIN, littered, number, parts, rows, running, setups, types
from tools import AOTSYM, CACHE, aotsym, run


def test_a_diff_shows_what_grew(tmp_path):
    saved = tmp_path / "before now.json"
    with running(MAIN) as leaky:
        leaky.heap("--save", saved)
        leaky.ask("subscribe 300")
        grown = rows(leaky.heap("--diff", saved, "--save", saved), columns=5)
        steady = rows(leaky.heap("--diff", saved), columns=5)
    assert next(iter(grown)) == "byte[]"
    assert grown["Leaky.Subscriber"] == [300, 300 * 24, 300 * 1048, 800, 800 * 24]
    assert "Leaky.Order" not in grown and "Leaky.Subscriber" not in steady


def test_the_saved_file_has_the_table(tmp_path):
    found = types(littered(MAIN).heap("--save", tmp_path / "s", "--top", "all"))
    saved = json.loads((tmp_path / "s").read_text())
    assert saved | {"types": 0} == {
        "format": "aotsym-heap",
        "version": 1,
        "program": "leaky",
        "complete": True,
        "types": 0,
    }
    assert found == {
        t["name"]: (*t["alive"].values(), t["objects"] - t["alive"]["objects"])
        for t in saved["types"]
    }


def test_counts_are_compared_with_counts(tmp_path):
    core, saved = littered(MAIN), tmp_path / "s"
    for first, second in ((["--counts"], []), ([], ["--counts"])):
        core.heap("--save", saved, *first)
        document = json.loads(saved.read_text())
        document["types"] = [t for t in document["types"] if t["name"] != "Leaky.Garbage"]
        document["types"].append(
            document["types"][0] | {"name": "Gone\x1b", "objects": 2, "bytes": 9}
        )
        document |= {"program": "other", "complete": False}
        # As an editor on Windows would leave it.
        saved.write_text(json.dumps(document, indent=2), encoding="utf-8-sig", newline="\r\n")
        text = core.heap("--diff", saved, *second)
        changes = rows(text, columns=5)
        assert list(changes) == ["Leaky.Garbage", "Gone\\x1b", "in all"]
        assert changes["Leaky.Garbage"] == [GARBAGE, GARBAGE * 24, None, GARBAGE, GARBAGE * 24]
        assert changes["Gone\\x1b"] == [-2, -9, None, 0, 0]
        assert "garbage included" in text and "another program" in text and "incomplete" in text


HEAD = '{"format": "aotsym-heap", "program": "leaky", "complete": true, '


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is not what --save writes"),
        (b"[" * 100_000, "is not what --save writes"),
        (b"{}", "is JSON, but not"),
        ("{}".encode("utf-16"), "UTF-16"),
        ((HEAD + '"version": 2}').encode(), "version 2"),
        ((HEAD + '"version": 1}').encode(), "lacks"),
        (
            (HEAD + '"version": 1, "types": [{"name": "a", "objects": -1, "bytes": 1}]}').encode(),
            "type 1",
        ),
    ],
    ids=range(7),
)
def test_a_bad_saved_file_is_refused(tmp_path, contents, cause):
    (tmp_path / "bad").write_bytes(contents)
    done = aotsym("heap", *littered(MAIN), "--diff", tmp_path / "bad", code=2)
    assert f"{tmp_path / 'bad'}: " in done.stderr and cause in done.stderr and not done.stdout


@pytest.mark.parametrize("option", ["--save", "--gcdump"])
def test_a_file_that_cannot_be_written_is_named(tmp_path, option):
    done = aotsym("heap", *littered(MAIN), option, tmp_path / "none" / "file", code=2)
    assert str(tmp_path / "none") in done.stderr


outputs = pytest.mark.parametrize("option", ["--save", "--gcdump"])


def written(option, folder):
    """What the option puts into a plain file."""
    littered(MAIN).heap(option, folder / "plain")
    return (folder / "plain").read_bytes()


def heap_bytes(*words, **options):
    command = [AOTSYM, "heap", *littered(MAIN), *words]
    return subprocess.run(command, **{"stdout": subprocess.PIPE} | options, stderr=subprocess.PIPE)


@outputs
def test_a_new_file_obeys_the_umask_and_an_old_one_keeps_its_mode(tmp_path, option):
    def mode_after(name, umask):
        littered(MAIN).heap(option, tmp_path / name, umask=umask)
        return stat.S_IMODE((tmp_path / name).stat().st_mode)

    (tmp_path / "private.aotsym-tmp").touch()  # as a killed run leaves it
    assert [mode_after("private", 0o077), mode_after("shared", 0o002)] == [0o600, 0o664]
    assert mode_after("private", 0o002) == 0o600
    assert sorted(os.listdir(tmp_path)) == ["private", "shared"]


@outputs
def test_standard_output_gets_the_file_and_nothing_else(tmp_path, option):
    expected = written(option, tmp_path)
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    for name in ("-", "stdout"):
        done = heap_bytes(option, name, cwd=tmp_path, check=True)
        assert done.stdout == expected and b"Retained" in done.stderr
    assert (tmp_path / "stdout").is_symlink() and not (tmp_path / "-").exists()


@outputs
def test_a_fifo_a_descriptor_and_a_link_are_written_through(tmp_path, option):
    expected = written(option, tmp_path)
    os.mkfifo(tmp_path / "fifo")
    with (
        open(tmp_path / "copy", "wb") as copy,
        subprocess.Popen(["timeout", "120", "cat", tmp_path / "fifo"], stdout=copy),
    ):
        heap_bytes(option, tmp_path / "fifo", check=True)
    assert (tmp_path / "copy").read_bytes() == expected and (tmp_path / "fifo").is_fifo()

    with open(tmp_path / "copy", "ab") as log:
        heap_bytes(option, f"/proc/self/fd/{log.fileno()}", pass_fds=[log.fileno()], check=True)
    assert (tmp_path / "copy").read_bytes() == 2 * expected

    (tmp_path / "link").symlink_to("not yet there")
    heap_bytes(option, tmp_path / "link", check=True)
    assert (tmp_path / "not yet there").read_bytes() == expected


def test_a_terminal_takes_json_but_no_gcdump():
    screen, terminal = os.openpty()
    refused = heap_bytes("--gcdump", os.ttyname(terminal))
    assert refused.returncode == 2 and b"not for a terminal" in refused.stderr
    command = [AOTSYM, "heap", *littered(MAIN), "--save", os.ttyname(terminal)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as heap:
        shown = b""
        while not shown.endswith(b"\n}\r\n"):
            shown += os.read(screen, 1 << 16)
    assert heap.returncode == 0 and json.loads(shown)["format"] == "aotsym-heap"
    os.close(screen)
    os.close(terminal)


@outputs
def test_an_input_is_never_the_output(tmp_path, option):
    core = littered(MAIN)
    for path in (core.path, core.program, core.program.with_suffix(".dbg")):
        before, link = path.stat(), tmp_path / path.name
        link.symlink_to(path)
        assert f"{link}: is a program, a" in aotsym("heap", *core, option, link, code=2).stderr
        assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_one_file_does_not_serve_two_purposes(tmp_path):
    def refusal(*words):
        return aotsym("heap", *littered(MAIN), *words, cwd=tmp_path, code=2).stderr

    assert "both --save and --gcdump" in refusal("--save", "a", "--gcdump", "./a")
    littered(MAIN).heap("--save", tmp_path / "a")
    assert "a: is the input" in refusal("--diff", "a", "--gcdump", "a")


def test_saved_figures_may_come_through_a_pipe(tmp_path):
    saved = written("--save", tmp_path).decode()
    piped = littered(MAIN).heap("--diff", "/proc/self/fd/0", input=saved)
    assert piped == littered(MAIN).heap("--diff", tmp_path / "plain")
    assert piped == littered(MAIN).heap("--diff", "-", input=saved)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "-p PID"),
        (["--why"], "--why needs"),
        (["--type", "--async"], "--type needs"),
        (["--top", "0"], "--top needs"),
        (["--async", "--why", "A"], "do not go together"),
        (["--counts", "--gcdump", "f"], "do not go together"),
        (["--frob"], "--frob"),
    ],
)
def test_wrong_usage_is_explained(words, cause):
    assert cause in aotsym("heap", *words, code=2).stderr


@setups
def test_dotnet_gcdump_reads_the_gcdump(setup, tmp_path):
    text = littered(setup).heap("--gcdump", tmp_path / "a.gcdump")
    report = run(CACHE / "dotnet-tools" / "dotnet-gcdump", "report", tmp_path / "a.gcdump").stdout
    assert number(re.search(r"([\d,]+) +GC Heap bytes", report)[1]) == parts(text)["alive"][1]
    found = {name: row for *row, name in re.findall(r"^ *([\d,]+) +([\d,]+) +(\S+)", report, re.M)}
    assert found["Leaky.Order"] == ["48", "1,234"]
    assert found["Leaky.Größe"] == ["24", "1"]
    assert "Leaky.Garbage" not in found


class GcDump:
    """The graph in the file, which `dotnet-gcdump report` does not show."""

    def __init__(self, path):
        self.data = path.read_bytes()
        self.at = self.data.index(b"Graphs.MemoryGraph") + len("Graphs.MemoryGraph") + 1 + 8
        self.root = self.int()
        names = [(self.text(), self.int(), self.text())[0] for _ in range(self.int())]
        starts = [self.int() for _ in range(self.int())]
        records, self.names, self.children = self.at + 4, [], []
        for node, start in enumerate(starts):
            self.at = records + start
            kind = self.compressed()
            if kind & 1:
                self.compressed()
            self.names.append(names[kind >> 1])
            self.children.append([node + self.compressed() for _ in range(self.compressed())])

    def int(self):
        self.at += 4
        return struct.unpack_from("<i", self.data, self.at - 4)[0]

    def text(self):
        length = max(self.int(), 0)
        text = self.data[self.at : self.at + 3 * length].decode(errors="replace")[:length]
        self.at += len(text.encode())
        return text

    def compressed(self):
        value = -(self.data[self.at] >> 6 & 1)
        while True:
            value = value << 7 | self.data[self.at] & 0x7F
            self.at += 1
            if self.data[self.at - 1] < 0x80:
                return value


def test_the_gcdump_has_the_references_and_roots(tmp_path):
    littered(MAIN).heap("--gcdump", tmp_path / "a.gcdump")
    dump = GcDump(tmp_path / "a.gcdump")
    parents, queue = {dump.root: None}, [dump.root]
    for node in queue:
        queue += [child for child in dump.children[node] if child not in parents]
        parents |= {child: node for child in dump.children[node] if child not in parents}
    assert len(parents) == len(dump.names)
    path = [dump.names.index("Leaky.InStructArray")]
    while parents[path[-1]] is not None:
        path.append(parents[path[-1]])
    assert [dump.names[node] for node in path[1:]] == [
        "Slot[]",
        "[static var Leaky.Holders.slots]",
        "[static vars]",
        "[.NET Roots]",
    ]
