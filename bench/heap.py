#!/usr/bin/python3
"""`aotsym heap` on a core with 20 million objects in 1 GB, against dotnet-dump's `dumpheap -stat`
on a core of the same program under CoreCLR. Needs 4 GB of memory and 4 GB of disk."""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import AOTSYM, Command, judge, measure  # first: it puts tests/ on the path

# isort: split
import builds
import tools

DOTNET_DUMP: Path = tools.CACHE / "dotnet-tools" / "dotnet-dump"
VARIANT = builds.Variant("leaky", properties=("ServerGarbageCollection=true",))


def output(*command: str | Path) -> str:
    environment = os.environ | tools.ENVIRONMENT
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=environment
    ).stdout


@contextlib.contextmanager
def filled(command: Command, objects: int) -> Iterator[str]:
    """The id of the program's process, once it holds that many objects."""
    limit = hex(max(objects * 100, 1 << 28))  # keeps the reserved range out of the core
    settings = {"DOTNET_gcServer": "0", "DOTNET_GCHeapHardLimit": limit}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | settings, text=True
    ) as process:
        assert process.stdin and process.stdout
        try:
            print(f"fill {objects}", file=process.stdin, flush=True)
            assert [process.stdout.readline() for _ in range(2)] == ["ready\n", "done\n"]
            yield str(process.pid)
        finally:
            process.kill()


def native_core(program: Path, objects: int, core: Path) -> None:
    with filled([program], objects) as pid:
        modes: list[list[str]] = [["--counts"], []]
        for words in modes:
            pause = output(AOTSYM, "heap", "-p", pid, *words).splitlines()[0]
            print(f"{' '.join(['aotsym heap -p', *words]):28} {pause}")
        output("gdb", "-nx", "-batch", "--readnever", "-p", pid, "-ex", f"gcore {core}")


def coreclr_core(objects: int, core: Path) -> None:
    """From the assembly that the publish left beside its other intermediate files."""
    assembly = next(builds.stock(VARIANT).project.glob("bin/**/leaky.dll"))
    config = core.with_name("leaky.runtimeconfig.json")
    framework = f'{{"name": "Microsoft.NETCore.App", "version": "{VARIANT.net}.0.0"}}'
    config.write_text(f'{{"runtimeOptions": {{"framework": {framework}}}}}')
    (core.parent / assembly.name).write_bytes(assembly.read_bytes())
    with filled(["dotnet", core.parent / assembly.name], objects) as pid:
        output(DOTNET_DUMP, "collect", "-p", pid, "--type", "Heap", "-o", core)


def count_in(command: Command, pattern: str) -> int:
    found = re.search(pattern, output(*command), re.M)
    assert found, f"{command} gave no total"
    return int(found[1].replace(",", ""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=20_000_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    program = builds.fixed(builds.stock(VARIANT)).binary
    with tempfile.TemporaryDirectory() as name:
        native, coreclr = Path(name, "native"), Path(name, "coreclr")
        native_core(program, options.objects, native)
        coreclr_core(options.objects, coreclr)
        heap: Command = [AOTSYM, "heap", program, native]
        dumpheap: Command = [DOTNET_DUMP, "analyze", coreclr, "-c", "dumpheap -stat", "-c", "exit"]

        # This also brings both cores into memory.
        objects = count_in([*heap, "--counts"], r"^total +([\d,]+)")
        theirs = count_in(dumpheap, r"^Total ([\d,]+) objects")
        print(f"aotsym counts {objects:,} objects, and dumpheap {theirs:,}")
        costs = measure(
            {
                "dumpheap -stat": dumpheap,
                "aotsym heap --counts": [*heap, "--counts"],
                "aotsym heap": heap,
                "aotsym heap --why": [*heap, "--why", "Branch"],
            },
            options.rounds,
        )
    peer, counts, whole, _ = costs.values()
    return judge(
        [
            ("time to count, over dumpheap's", counts.wall / peer.wall, 0.2),
            (
                "bytes of memory an object, with retained sizes",
                whole.megabytes * 2**20 / objects,
                64,
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
