"""The stack at the callback of each C# program of tests/real, as `aotsym stack` shows it.

The frames of its packages count as the user's. Only their names are judged, since CoreCLR's
lines for optimised IL are not exact.
"""

import functools
import json
import shutil
from dataclasses import replace

from builds import Variant, copy_shared_files, fingerprint, publish_once
from real import packaged
from release.comparison import Comparison
from release.judging import repair
from release.losses import Code
from release.shops import COMMON
from release.stacks import printed_stacks, shown_frame, true_stack
from stack.puppet import Puppet
from tools import AOTSYM, run

VARIANTS = {
    variant.program: replace(variant, config="Release", arch="x64")
    for variant in packaged.ALL
    if variant.program != "calc"
}
# Whether their packages' awaits go on at once is a race, so only their own frames are judged.
RACING = {"rpc", "worker"}
# Packages come optimised. With these the JIT inlines nothing, and makes no tail calls.
UNOPTIMIZED = {"DOTNET_ReadyToRun": "0", "DOTNET_JITMinOpts": "1"}
ON_THIS_RUNTIME = {"DOTNET_ROLL_FORWARD": "Major"}


def for_coreclr(name):
    sources, probe = packaged.SOURCES / name, COMMON / "RealProbe.cs"
    frames = COMMON / "coreclr" / "Frames.cs"

    def lay_out(folder):
        shutil.copytree(sources, folder / name)
        shutil.copy(frames, folder / name)
        shutil.copy(probe, folder / "Probe.cs")
        copy_shared_files(folder)

    variant = Variant(name, VARIANTS[name].net, "Debug", properties=("PublishAot=false",))
    return publish_once(variant, fingerprint([probe, frames, *sources.iterdir()]), lay_out)


def frame_of_thread(said):
    kind = "tail call" if said.get("tailCall") else "inlined" if said.get("inlined") else "physical"
    return shown_frame(said, int(said["offset"] or "0", 16), kind)


def parked_stack(aotsym, build):
    with Puppet.started(build, env=packaged.environment(build.variant)) as program:
        while program.line() != "ready":
            pass
        report = json.loads(run(aotsym, "stack", "-p", program.pid, "--format", "json").stdout)
    stacks = (tuple(map(frame_of_thread, thread["frames"])) for thread in report["threads"])
    return next(stack for stack in stacks if any(frame.name == "Probe.Park" for frame in stack))


@functools.cache
def compared(name, aotsym=AOTSYM):
    managed, build = for_coreclr(name).binary, repair(packaged.published(VARIANTS[name]), aotsym)
    (printed,) = printed_stacks(run(managed, env=UNOPTIMIZED | ON_THIS_RUNTIME).stdout)
    own = {name} if name in RACING else {file.stem for file in managed.parent.glob("*.dll")}

    def is_own(frame):
        return frame.assembly in own and frame.name != "Probe.Park" and not frame.is_generated

    comparison = Comparison(is_own, Code(build))
    truth = [f if f.assembly == name else replace(f, line=None) for f in true_stack(printed)]
    comparison.add(None, truth, parked_stack(aotsym, build))
    return comparison
