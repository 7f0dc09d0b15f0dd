"""`aotsym heap` on a core with 20 million objects in 1 GB, against dotnet-dump's `dumpheap -stat`
on a core of the same program under CoreCLR. Needs 4 GB of memory and 4 GB of disk."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import builds
import tools
from measuring import AOTSYM, Command, Options, Ratio, measure

DOTNET_DUMP: Path = tools.CACHE / "dotnet-tools" / "dotnet-dump"
OBJECTS = 20_000_000
VARIANT = builds.Variant("leaky", properties=("ServerGarbageCollection=true",))


def output(*command: str | Path) -> str:
    environment = os.environ | tools.ENVIRONMENT
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=environment
    ).stdout


@contextlib.contextmanager
def filled(command: Command) -> Iterator[str]:
    """The id of the program's process, once it holds its objects."""
    limit = hex(OBJECTS * 100)  # keeps the reserved range out of the core
    settings = {"DOTNET_gcServer": "0", "DOTNET_GCHeapHardLimit": limit}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | settings, text=True
    ) as process:
        assert process.stdin and process.stdout
        try:
            print(f"fill {OBJECTS}", file=process.stdin, flush=True)
            assert [process.stdout.readline() for _ in range(2)] == ["ready\n", "done\n"]
            yield str(process.pid)
        finally:
            process.kill()


def native_core(program: Path, core: Path) -> None:
    with filled([program]) as pid:
        modes: list[list[str]] = [["--counts"], []]
        for words in modes:
            pause = output(AOTSYM, "heap", "-p", pid, *words).splitlines()[0]
            print(f"{' '.join(['aotsym heap -p', *words]):28} {pause}")
        output("gdb", "-nx", "-batch", "--readnever", "-p", pid, "-ex", f"gcore {core}")


def coreclr_core(core: Path) -> None:
    """From the assembly that the publish left beside its other intermediate files."""
    assembly = next(builds.stock(VARIANT).project.glob("bin/**/leaky.dll"))
    config = core.with_name("leaky.runtimeconfig.json")
    framework = f'{{"name": "Microsoft.NETCore.App", "version": "{VARIANT.net}.0.0"}}'
    config.write_text(f'{{"runtimeOptions": {{"framework": {framework}}}}}')
    (core.parent / assembly.name).write_bytes(assembly.read_bytes())
    with filled(["dotnet", core.parent / assembly.name]) as pid:
        output(DOTNET_DUMP, "collect", "-p", pid, "--type", "Heap", "-o", core)


def count_in(command: Command, pattern: str) -> int:
    found = re.search(pattern, output(*command), re.M)
    assert found, f"{command} gave no total"
    return int(found[1].replace(",", ""))


def ratios(_options: Options) -> list[Ratio]:
    program = builds.fixed(builds.stock(VARIANT)).binary
    with tempfile.TemporaryDirectory() as name:
        native, coreclr = Path(name, "native"), Path(name, "coreclr")
        native_core(program, native)
        coreclr_core(coreclr)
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
            1,
        )
    peer, counts, whole, _ = costs.values()
    return [
        ("time to count, against dumpheap", counts.wall / peer.wall, 0.2),
        ("bytes of memory an object, with retained sizes", whole.mebibytes * 2**20 / objects, 64),
    ]
