"""Small symbol files from other toolchains, and what independent readers make of them."""

import hashlib
import json
import re
import struct
import zlib

from tools import AOTSYM_SANITIZED, run

CODE = b"int counter;\nint entry(void)\n{\n    return ++counter;\n}\n"


def sourcelink(*arguments, **options):
    """For what makes no request."""
    return run(AOTSYM_SANITIZED, "sourcelink", *arguments, **options)


def shown(file):
    return json.loads(sourcelink("show", file).stdout)["documents"]


def write_map(folder, documents):
    path = folder / "map.json"
    path.write_text(json.dumps({"documents": documents}))
    return path


def c_program(folder, root="/work"):
    """A stripped program beside its .dbg, whose source is at ROOT/main.c."""
    (folder / "main.c").write_bytes(CODE)
    options = ["-g", "-nostdlib", "-e", "entry", f"-fdebug-prefix-map={folder}={root}"]
    run("gcc", *options, "main.c", "-o", "app", cwd=folder)
    run("objcopy", "--only-keep-debug", "app", "app.dbg", cwd=folder)
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.dbg", "app", cwd=folder)
    return folder / "app"


def listing(folder, files):
    """A symbol file with a Source Link section as docs/source.md has it. `files` gives each path
    its URL or None, and the text that was compiled or None."""
    debug = c_program(folder).with_suffix(".dbg")
    root = {"documents": {}, "format": 1, "files": {}}
    for path, (url, text) in files.items():
        root["documents"] |= {path: url} if url else {}
        checksum = {"checksum": "sha256:" + hashlib.sha256(text).hexdigest()} if text else {}
        root["files"][path] = checksum
    (folder / "section").write_text(json.dumps(root))
    run("objcopy", f"--add-section=.debug.aotsym.sourcelink={folder / 'section'}", debug)
    return debug


def crc(file):
    return zlib.crc32(file.read_bytes())


def windows_pdb(folder, *link_options, code=CODE):
    """From clang and lld. Its source is at C:\\work\\main.c, with an MD5 checksum."""
    (folder / "main.c").write_bytes(code)
    target = ["--target=x86_64-pc-windows-msvc", "-gcodeview", "-g"]
    run("clang-14", *target, "-fdebug-compilation-dir=C:\\work", "-c", "main.c", cwd=folder)
    options = ["/debug", "/entry:entry", "/subsystem:console", "/out:app.exe", *link_options]
    run("lld-link-19", "main.o", *options, cwd=folder)
    return folder / "app.pdb"


def exported(pdb, name):
    out = pdb.with_suffix(".stream")
    run("llvm-pdbutil-19", "export", "--name", f"--stream={name}", f"--out={out}", pdb)
    return out.read_bytes()


def dumped(pdb, *parts):
    return run("llvm-pdbutil-19", "dump", *parts, pdb).stdout


class Container:
    """Reads an MSF file, and insists on what Microsoft's reader does and LLVM's does not."""

    def __init__(self, path):
        self.data = path.read_bytes()
        self.page_size, active, count, size = struct.unpack_from("<4I", self.data, 32)
        assert len(self.data) == count * self.page_size
        self.busy = [page for page in range(count) if page % self.page_size in (1, 2) or not page]
        pages = self.take(self.data, 52, 4 * self.pages_for(size))
        directory = self.take(pages, 0, size)

        sizes = struct.unpack_from(f"<{struct.unpack_from('<I', directory)[0]}I", directory, 4)
        self.streams, position = [], 4 + 4 * len(sizes)
        for size in (0 if size == 0xFFFFFFFF else size for size in sizes):
            self.streams.append(self.take(directory, position, size, is_busy=bool(self.streams)))
            position += 4 * self.pages_for(size)
        assert position == len(directory)

        free_map = b"".join(map(self.page, range(active, count, self.page_size)))
        marked = [page for page in range(count) if not free_map[page // 8] >> page % 8 & 1]
        self.free_map_is_exact = marked == sorted(self.busy)

    def pages_for(self, size):
        return -(-size // self.page_size)

    def page(self, number):
        return self.data[number * self.page_size : (number + 1) * self.page_size]

    def take(self, source, position, size, is_busy=True):
        pages = struct.unpack_from(f"<{self.pages_for(size)}I", source, position)
        self.busy += pages if is_busy else []
        return b"".join(map(self.page, pages))[:size]


def stream_numbers(pdb):
    found = re.findall(r"^  (\S.*)\n +Index: (\d+)", dumped(pdb, "--named-streams"), re.M)
    return {name: int(number) for name, number in found}


def inject_and_compare(pdb, *source, name="sourcelink$1", parts=("--all",)):
    """Injects twice, and checks that only the stream `name` changed. Returns its contents."""

    def rest():
        text = dumped(pdb, *parts)
        text = re.sub(r"(?s) +(Streams|Named Streams) +\n=+\n.*?\n\n", "", text)
        return re.sub(r"Number of (blocks|streams): \d+", "", text)

    before, old_names, old_rest = Container(pdb), stream_numbers(pdb), rest()
    sourcelink("inject", pdb, *source)
    after, names = Container(pdb), stream_numbers(pdb)

    assert names == {name: len(before.streams)} | old_names
    assert after.free_map_is_exact and after.page_size == before.page_size
    changed = {i for i, old in enumerate(before.streams) if old != after.streams[i]}
    assert changed <= {names[name] if name in old_names else 1}
    assert after.streams[1][:28] == before.streams[1][:28]  # signature, age and GUID
    assert hash(rest()) == hash(old_rest)  # pytest would take minutes to print a difference

    written = pdb.stat().st_mtime_ns
    assert "nothing changed" in sourcelink("inject", pdb, *source).stdout
    assert pdb.stat().st_mtime_ns == written
    return exported(pdb, name)
