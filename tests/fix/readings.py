"""Reads every variable at every probe of a generated program, and compares it with the truth."""

import functools
import json

import generator
from builds import Variant, copy_shared_files, fingerprint, publish_once
from debuggers import debug
from inside_debugger import ABSENT
from tools import run

ROOTS = 14
MOST_PROBES = 700


@functools.cache
def generated(seed, net, arch):
    """The program's Release build, and the true frames at each probe, newest first."""
    source = generator.program(seed, ROOTS)

    def lay_out(folder):
        for name in (f"seed{seed}", "truth"):
            (folder / name).mkdir(parents=True)
            (folder / name / "Program.cs").write_text(source)
            (folder / name / f"{name}.csproj").write_text('<Project Sdk="Microsoft.NET.Sdk" />')
        copy_shared_files(folder)
        options = ["-p:DefineConstants=TRUTH", "-p:PublishAot=false", "--disable-build-servers"]
        run("dotnet", "build", folder / "truth", *options, "-o", folder / "truth/out")
        (folder / "truth.jsonl").write_text(run("dotnet", folder / "truth/out/truth.dll").stdout)

    build = publish_once(Variant(f"seed{seed}", net, arch=arch), fingerprint([], source), lay_out)
    lines = (build.project.parent / "truth.jsonl").read_text().splitlines()
    return build, [json.loads(line) for line in lines]


def verdict(seen, true):
    """A struct is false if any field is, and absent if any field is."""
    if isinstance(seen, dict):
        verdicts = {verdict(seen[field], true[field]) for field in true}
        return next(v for v in ("false", "absent", "true") if v in verdicts)
    return "absent" if seen == ABSENT else "true" if seen == true else "false"


def read_all(kind, build, truth, named=True):
    """The verdict on each (probe, frame level, variable)."""
    verdicts = {}
    counter = "Program::probes" if named else f"{build.variant.program}_Program::probes"
    with debug(kind, build) as d:
        lines = (build.project / "Program.cs").read_text().splitlines()
        for number, text in enumerate(lines, 1):
            if text.endswith("// PROBE"):
                d.ask("break_at_line", "Program.cs", number)
        while d.ask("resume") and (probe := d.value(counter)) < MOST_PROBES:
            for level, frame in enumerate(truth[probe]):
                for name, seen in d.values(*frame, level=level).items():
                    verdicts[probe, level, name] = verdict(seen, frame[name])
    return verdicts
