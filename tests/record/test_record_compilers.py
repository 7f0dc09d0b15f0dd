"""The recorder's table against the compilers, and their output with and without the recorder."""

import collections
import re

import builds
import pytest
import templates
from builds import Variant
from recording import HELPERS, NETS, again, of_sample, sample
from tools import digest

CALLS = (0x28, 0x6F, 0x73)  # call, callvirt and newobj


@pytest.mark.parametrize("net", NETS)
def test_a_row_has_the_slots_that_the_compiler_names(net, tmp_path):
    compilation = of_sample(net, tmp_path)
    environment = {"REAL_JIT": str(compilation.jit), "DOTNET_gcServer": "0"}
    probe = [f"--jitpath:{HELPERS}/libslot_probe.so", "--parallelism:1"]
    said = compilation.run(*probe, env=environment).stdout
    named = re.findall(r"^slot (\d+)\n(?:.+\n)*?.* at \S+\.CorInfoImpl\._(\w+)\(", said, re.M)
    slots = {name: int(slot) for slot, name in named}
    row = {name: int(slot) for name, slot in re.findall(r"^row (\w+) (\S+)$", said, re.M)}
    guid, count = re.match(r"guid (\S+)\ncount (\d+)", said).groups()
    wanted = [slots.get(name, -1) for name in row]
    assert (int(count), list(row.values())) == (len(slots), wanted), (
        f"the row is {guid}, {len(slots)}, {wanted}"
    )


@pytest.mark.parametrize("arch", ["x64", "arm64"])
@pytest.mark.parametrize("net", NETS)
def test_the_sample_is_compiled_alike(net, arch, tmp_path):
    plain = of_sample(net, tmp_path, arch)
    plain.run()
    assert digest(plain.object) == digest(sample(net, arch).object)


def slow(variant):
    return pytest.param(lambda: builds.stock(variant), id=str(variant), marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "publish",
    [
        pytest.param(lambda: builds.stock(Variant()), id=str(Variant())),
        *(slow(Variant(net=net)) for net in (8, 9, 11)),
        slow(Variant(net=11, properties=(builds.RUNTIME_ASYNC,))),
        slow(Variant(arch="arm64")),
        slow(Variant(properties=("OptimizationPreference=Speed",))),  # which uses a profile
        pytest.param(templates.web, id="web", marks=pytest.mark.slow),
    ],
)
def test_a_program_is_compiled_alike_and_recorded_whole(publish, tmp_path):
    build = publish()
    plain, recorded = again(build, tmp_path / "plain"), again(build, tmp_path / "recorded")
    assert plain.run().stdout == recorded.run(*recorded.recorder()).stdout
    for name in ("app.o", "app.mstat"):
        assert digest(plain.folder / name) == digest(recorded.folder / name)

    bodies = recorded.bodies()
    assert len(bodies) > 2000
    names, counts = collections.defaultdict(set), collections.Counter()
    for body in bodies:
        check_body(body, build.variant.net, counts)
        for node in body["nodes"]:
            names[node["assembly"], node["token"]].add(node["name"])
    # A handle that changed its meaning would give a token a second name.
    assert [key for key, found in names.items() if key[1] and len(found) > 1] == []
    assert counts["copies without a call"] < counts["copies"] / 100
    assert counts["intrinsic"] > 1000


def check_body(body, net, counts):
    """What the record says must agree with the IL, which comes from the compiler."""
    nodes = body["nodes"]
    codes = [bytes.fromhex(node["il"]["code"]) for node in nodes]
    for node, code in zip(nodes, codes, strict=True):
        for kind, token, _, _ in node["uses"]:
            assert token.to_bytes(4, "little") in code, node
            counts[kind] += 1
    for node in nodes[1:]:
        parent, operand = nodes[node["parent"]], node["call_token"].to_bytes(4, "little")
        counts.update(["copies", *["copies without a call"] * (not node["call_token"])])
        assert not node["call_token"] or node["call_token"] in (use[1] for use in parent["uses"])
        assert (node["call_offset"] is None) == (net >= 10)
        if net < 10:
            call = codes[node["parent"]][node["call_offset"] :][:5]
            assert call[0] in CALLS and call[1:] == operand
    for kind, _, node, il_offset in body["mappings"]:
        assert kind != "statement" or il_offset < len(codes[node])
