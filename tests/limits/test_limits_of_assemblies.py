"""The limits of docs/limits.md on assemblies and the names in them."""

import json
import struct

from capped import MIB, capped, refusal
from crafted import deflated_zeros
from tiny import SOURCES, csc
from tools import BUILD

ASK = BUILD / "tests" / "metadata" / "ask_catalog"


def ask(folder, *questions, **options):
    (folder / "app.ilc.rsp").write_text("app.dll\n-o:app.o\n")
    text = "".join(f"{question}\n" for question in questions)
    return capped(folder / "app.ilc.rsp", program=ASK, input=text, **options)


def compile_app(folder, source):
    (folder / "App.cs").write_text(source)
    csc(folder, "App.cs", SOURCES / "Core.cs", "-out:app.dll", "-debug:embedded")
    return (folder / "app.dll").read_bytes()


def nested(depth):
    return "".join(f"class C{i} {{" for i in range(depth)) + "}" * depth


def test_an_assembly_at_its_limits_and_past_them(tmp_path):
    app = tmp_path / "app.dll"
    data = compile_app(tmp_path, nested(100) + "class Box<T> {}")
    names = ["app_" + "_".join(f"C{i}" for i in range(100))]
    names += ["app_Box_1<" * depth + "Int32" + ">" * depth for depth in (90, 101, 100_000)]
    names += ["app_Box_1<" + "__".join(["app_C0"] * 100_000) + ">"]
    answers = ask(tmp_path, *(f"type {name}" for name in names)).stdout.splitlines()
    assert [json.loads(answer) is not None for answer in answers] == [True] * 2 + [False] * 3

    pdb = b"MPDB" + struct.pack("<I", 513 * MIB) + deflated_zeros(513)
    entry = data.index(struct.pack("<HHI", 0x100, 0x100, 17)) + 8
    app.write_bytes(
        data[:entry] + struct.pack("<III", len(pdb), 0, len(data)) + data[entry + 12 :] + pdb
    )
    assert "embedded PDB is larger than the limit of 512 MiB" in refusal("sourcelink", "show", app)


def test_types_that_nest_too_deeply(tmp_path):
    compile_app(tmp_path, nested(101))
    assert "nested more than 100 deep" in ask(tmp_path, "type app_C0", code=1).stderr


def test_a_response_file_far_from_its_assemblies(tmp_path):
    references = "".join(f"-r:lib{i}.dll\n" for i in range(1000))
    (tmp_path / "app.ilc.rsp").write_text(f"{references}-o:{'a/' * 2000}app.o\n#{'x' * 8 * MIB}")
    capped(tmp_path / "app.ilc.rsp", program=ASK, input="about\n")
