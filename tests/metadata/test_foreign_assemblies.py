"""A referenced assembly that the compiler accepts, however odd, costs at most its own names."""

import re
import shutil
import struct

from builds import Variant
from fuzz import tiny
from tools import AOTSYM_SANITIZED, BUILD, run

VENDOR = """
namespace Vendor {
    public struct Coin { public int Value; }
    public class Prices {
        public static int Of(int count) => count * 3;
        public static int Of(long weight) => (int)weight * 5;
        public static int Of(Coin coin) => coin.Value * 7;
        MEMBERS
    }
}"""
OVERLOADS = {"Of(int)": 5, "Of(long)": 6, "Of(Coin)": 7}  # their lines
APP = """
using System.Runtime.InteropServices;
using Vendor;
class Purse<T> { public static int Count(T coin) => 2; }
class Till {
    static int Weigh<T>(T coin) => 4;
    [UnmanagedCallersOnly(EntryPoint = "run")]
    static int Run(int n) {
        var coin = new Coin { Value = n };
        return Prices.Of(n) + Prices.Of((long)n) + Prices.Of(coin) + Purse<Coin>.Count(coin) +
               Weigh(coin) + Purse<int>.Count(n);
    }
}"""
ROOM = b"room for metadata " * 200
# The sizes of rows in a small assembly, by table number (ECMA-335 II.22).
ROW_SIZES = {0: 10, 1: 6, 2: 14, 4: 6, 6: 14, 8: 6}
FIELD, METHOD, PARAM = 4, 6, 8


class Shop:
    """An app and, in vendor/, a library whose PDB stays where it was built."""

    def __init__(self, folder, members=""):
        self.folder, self.dll = folder, folder / "vendor" / "Vendor.dll"
        for name in (tiny.CORE, "thread.cpp"):
            shutil.copy(tiny.assemblies() / name, folder)
        (folder / "App.cs").write_text(APP)
        (folder / "room").write_bytes(ROOM)
        self.dll.parent.mkdir()
        shutil.copy(self.compile_vendor("built", members), self.dll)
        references = [f"-reference:{name}" for name in (tiny.CORE, self.dll)]
        tiny.csc(folder, "App.cs", "-out:app.dll", "-debug:portable", *references)

    def compile_vendor(self, name, members):
        home = self.folder / name
        home.mkdir()
        (home / "Vendor.cs").write_text(VENDOR.replace("MEMBERS", members))
        options = [f"-reference:../{tiny.CORE}", "-debug:portable", "-resource:../room"]
        tiny.csc(home, "Vendor.cs", "-out:Vendor.dll", *options, maps_paths=False)
        return home / "Vendor.dll"

    def link(self):
        tiny.compile_and_link(self.folder, Variant(config="Debug"), "-r:vendor/Vendor.dll")

    def fix(self):
        """Returns the warnings. The app's own names must be there in any case."""
        self.link()
        done = run(AOTSYM_SANITIZED, "fix", "app", "--rsp", "app.ilc.rsp", cwd=self.folder)
        assert {"Till.Run", "Purse<int>.Count"} <= self.lines().keys()
        return done.stderr.splitlines()

    def lines(self):
        """The line that the compiler gave each function, by the function's name in the DWARF."""
        app = self.folder / "app"
        starts = "\n".join(hex(vaddr) for vaddr in tiny.symbols(app, kinds="Tt").values())
        text = run("llvm-symbolizer-19", "--obj", app, input=starts).stdout
        return {name: int(line) for name, line in re.findall(r"(?m)^(.+)\n.*:(\d+):\d+$", text)}

    def assert_vendor_is_whole(self):
        lines = self.lines()
        assert {name: lines.get(f"Vendor.Prices.{name}") for name in OVERLOADS} == OVERLOADS
        links = run("readelf", "-zp", ".debug.aotsym.sourcelink", self.folder / "app").stdout
        assert '/built/Vendor.cs":{"assembly":"Vendor"' in links


def with_pointer_tables(tables):
    """Adds FieldPtr, MethodPtr and ParamPtr, and lists the last type's methods backwards. That
    changes which overload the compiler gives which symbol."""
    (present,) = struct.unpack_from("<Q", tables, 8)
    numbers = [number for number in range(64) if present >> number & 1]
    counts = dict(zip(numbers, struct.unpack_from(f"<{len(numbers)}I", tables, 24), strict=True))
    rest, rows = tables[24 + 4 * len(numbers) :], b""
    for number, size in ROW_SIZES.items():
        if number in (FIELD, METHOD, PARAM):
            order = list(range(1, counts[number] + 1))
            if number == METHOD:
                order[-4:] = reversed(order[-4:])
            counts[number - 1] = len(order)
            rows += struct.pack(f"<{len(order)}H", *order)
        rows, rest = rows + rest[: size * counts[number]], rest[size * counts[number] :]
    header = tables[:8] + struct.pack("<Q", sum(1 << number for number in counts)) + tables[16:24]
    return header + b"".join(struct.pack("<I", counts[n]) for n in sorted(counts)) + rows + rest


def obfuscate(dll):
    """Writes the metadata again, with pointer tables and with a stream that lies nowhere."""
    image = bytearray(dll.read_bytes())
    root = image.index(b"BSJB")
    directory = root + 20 + struct.unpack_from("<I", image, root + 12)[0]
    streams = {}
    for name in (b"#~", b"#Strings", b"#US", b"#GUID", b"#Blob"):
        start, size = struct.unpack_from("<II", image, image.index(name + b"\0", directory) - 8)
        streams[name] = bytes(image[root + start :][:size])
    streams[b"#-"] = with_pointer_tables(streams.pop(b"#~"))

    header = image[root : directory - 2] + struct.pack("<H", len(streams) + 1)
    header += struct.pack("<II4s", 0x7000_0000, 64, b"#X")
    header_size, contents = 256, b""
    for name, stream in streams.items():
        padded = name + bytes(4 - len(name) % 4)
        header += struct.pack("<II", header_size + len(contents), len(stream)) + padded
        contents += stream + bytes(-len(stream) % 4)
    metadata = header.ljust(header_size, b"\0") + contents

    room = image.index(ROOM) + 3 & ~3
    image[room : room + len(metadata)] = metadata
    entry = image.index(struct.pack("<IHH", 72, 2, 5)) + 8  # in the CLI header
    (rva,) = struct.unpack_from("<I", image, entry)
    struct.pack_into("<II", image, entry, rva + room - root, len(metadata))
    dll.write_bytes(image)


def test_an_obfuscated_assembly_whose_pdb_lies_where_it_was_built(tmp_path):
    shop = Shop(tmp_path)
    obfuscate(shop.dll)
    assert shop.fix() == []
    shop.assert_vendor_is_whole()


def test_a_pdb_of_another_build_or_a_damaged_one_is_passed_over(tmp_path):
    shop = Shop(tmp_path)
    other = shop.compile_vendor("other", "int extra;").with_suffix(".pdb").read_bytes()
    for pdb, reason in ((other, "is from another build"), (other[:200], "cut short")):
        shop.dll.with_suffix(".pdb").write_bytes(pdb)
        (warning,) = shop.fix()
        assert re.match(
            rf"aotsym: warning: a PDB was passed over: vendor/Vendor.pdb: .*{reason}", warning
        )
        shop.assert_vendor_is_whole()

    shop.link()
    settings = ["RuntimeIdentifier=linux-x64", "AotSymVerify=off", "TargetName=app"]
    settings += [f"NativeBinary={tmp_path}/app", f"NativeIntermediateOutputPath={tmp_path}/"]
    command = ["dotnet", "msbuild", BUILD / "share/aotsym/AotSym.targets", "-t:AotSymPostLink"]
    log = run(*command, "-nodeReuse:false", *(f"-p:{setting}" for setting in settings)).stdout
    assert "warning AOTSYM005: a PDB was passed over: " in log and "aotsym: repaired" in log


def test_an_assembly_that_cannot_be_read_keeps_its_mangled_names(tmp_path):
    shop = Shop(tmp_path, "".join(f"class C{i} {{" for i in range(101)) + "}" * 101)
    (warning,) = shop.fix()
    assert "names stay mangled: vendor/Vendor.dll: types are nested more than 100" in warning
    assert not [name for name in shop.lines() if name.startswith("Vendor.Prices")]
    assert shop.lines()["Vendor_Vendor_Prices__Of"] == 5
