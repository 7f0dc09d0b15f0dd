"""A generated shop, built for CoreCLR in Debug and with NativeAOT in Release."""

import functools
import shutil
from dataclasses import dataclass

from builds import PROGRAMS, Variant, cache_folder, copy_shared_files, fingerprint, publish_once
from debuggers import QEMU_CPU, SYSROOT
from release.counting import counting_copy
from release.generator import generate
from tools import run

COMMON = PROGRAMS / "release"
NAMESPACE = "Shop"


@dataclass(frozen=True)
class Shop:
    seed: int = 1
    net: int = 10
    arch: str = "x64"
    config: str = "Release"  # Debug is the control: there the judge must find nothing amiss

    def __str__(self):
        return f"seed{self.seed}-net{self.net}-{self.config}-{self.arch}"


@functools.cache
def sources(seed):
    """The text of each file that is judged, by its name."""
    files = generate(seed) | {"Model.cs": (COMMON / "Model.cs").read_text()}
    return {name: text for name, text in files.items() if name != "Requests.cs"}


def publish(variant, runtime, files):
    """`runtime` is the folder of the harness that fits it, and `files` are texts by path."""
    harness = [COMMON / "Audit.cs", COMMON / "Runner.cs", *(COMMON / runtime).iterdir()]

    def lay_out(folder):
        project = folder / variant.program
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        for file in harness:
            shutil.copy(file, project)
        shutil.copy(COMMON / "shop.csproj", project / f"{variant.program}.csproj")
        copy_shared_files(folder)

    wanted = fingerprint([COMMON / "shop.csproj", *harness], *files.values())
    return publish_once(variant, wanted, lay_out)


@functools.cache
def native(shop):
    variant = Variant(f"shop{shop.seed}", shop.net, shop.config, shop.arch)
    return publish(variant, "native", generate(shop.seed) | sources(shop.seed))


@functools.cache
def for_coreclr(seed):
    files = generate(seed) | sources(seed)
    for name, text in list(files.items()):
        copy = counting_copy(text) if name in sources(seed) else text
        files[f"counted/{name}"] = copy.replace(f"namespace {NAMESPACE};", "namespace Counted;")
    variant = Variant(f"shop{seed}", config="Debug", properties=("PublishAot=false",))
    return publish(variant, "coreclr", files)


@functools.cache
def coreclr_output(seed, mode):
    """What CoreCLR prints with the argument "stacks" or "count". It is kept with the builds."""
    build = for_coreclr(seed)
    edition = fingerprint([], str(build.project))
    with cache_folder("outputs", Variant(f"shop{seed}-{mode}"), edition) as folder:
        if not (folder / "output").exists():
            folder.mkdir(exist_ok=True)
            (folder / "partial").write_text(run(build.binary, mode).stdout)
            (folder / "partial").rename(folder / "output")
        return (folder / "output").read_text()


def native_output(build):
    emulator = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT]
    return run(*emulator * (build.variant.arch == "arm64"), build.binary).stdout
