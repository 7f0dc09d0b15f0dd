"""Objects that are overwritten at random give reasons, never a traceback or a hang."""

import random
import re

import pytest
from debug.exhibits import DEBUG, assert_calm, cases, extended, run_to_values

HEAP_SIZE = 0x2000  # from the exhibits on, where the small objects are
NUMBERS = [0, 1, 3, 0x7FFFFFFF, 2**64 - 1, 2**63, 0xFFFFFFFF_00000002, 0x00000002_80000000]


def write(d, address, word):
    if d.is_gdb:
        assert d.command(f"set var *(unsigned long *){address} = {word}UL") == ""
    else:
        assert d.command(f"memory write --size 8 {address:#x} {word:#x}") == ""


@pytest.mark.parametrize("case", cases([("gdb", 1)], [("gdb", 3), ("lldb", 2), ("lldb", 4)]))
def test_overwritten_objects(case):
    kind, seed = case
    rng = random.Random(seed)
    with extended((kind, DEBUG)) as d:
        run_to_values(d)
        intact = d.dotnet("print all")
        start = int(re.search("0x[0-9a-f]+", intact)[0], 16)
        memory = d.command(f"x/{HEAP_SIZE // 8 if d.is_gdb else 128}gx {start}")
        words = [int(word, 16) for word in re.findall(r"\s(0x[0-9a-f]{16})", memory)]
        for _ in range(8):
            for _ in range(60):
                word = rng.choice([rng.choice(words), rng.choice(NUMBERS), rng.getrandbits(64)])
                write(d, start + 8 * rng.randrange(1, HEAP_SIZE // 8), word)
            texts = [d.dotnet("print all"), d.printed("e"), d.dotnet('print all.Map["two"]')]
            assert texts[0].startswith("Museum.Exhibits at") and "Looped" in texts[1]
            assert not re.search("Traceback|Python Exception|Error occurred", "".join(texts))
        assert texts[0].count("<no object") > intact.count("<no object")
        assert_calm(d)
