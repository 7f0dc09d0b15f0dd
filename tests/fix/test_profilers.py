"""Tools that read only the symbol table print C# names."""

from builds import Variant, repaired
from debuggers import debug
from tools import run


def test_perf(tmp_path):
    data, binary = tmp_path / "perf.data", repaired(Variant(config="Debug")).binary
    home = {"HOME": str(tmp_path)}  # perf keeps symbol files there by build id
    run("perf", "record", "-e", "page-faults:u", "-c", 1, "-o", data, binary, env=home)
    report = run("perf", "report", "-i", data, "--stdio", "--sort", "symbol", env=home).stdout
    assert "] Internal.Runtime.CompilerHelpers.StartupCodeHelpers.RehydrateData" in report
    assert "S_P_CoreLib" not in report


def test_eu_stack_and_symbolizers(tmp_path):
    build = repaired(Variant())
    with debug("gdb", build) as d:
        d.run_to("CATCH")
        d.command(f"gcore {tmp_path / 'core'}")
    stack = run("eu-stack", "--core", tmp_path / "core", "-e", build.binary, code=None).stdout
    names = [line.split()[-1] for line in stack.splitlines() if "Depot" in line]
    assert names == [f"Depot.Stock.Program.{n}" for n in ("Handlers", "Raise", "Handlers", "Main")]

    symbols = run("llvm-nm-19", build.debug).stdout.splitlines()
    (address,) = ("0x" + line.split()[0] for line in symbols if line.endswith(" Program.Leaf"))
    for tool in ("addr2line", "eu-addr2line", "llvm-addr2line-19"):
        answer = run(tool, "-f", "-C", "-e", build.binary, address).stdout
        assert answer.startswith("Depot.Stock.Program.Leaf\n"), tool
        assert "Program.cs:" in answer, tool
