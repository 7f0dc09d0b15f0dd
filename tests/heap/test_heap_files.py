"""--save, --diff and --gcdump, and the command's usage."""

import json
import re
import struct

import pytest
from heap.leaky import GARBAGE, MAIN, littered, number, parts, rows, running, setups, types
from tools import CACHE, aotsym, run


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
