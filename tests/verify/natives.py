"""Builds the C and C++ programs in native/."""

from pathlib import Path

from tools import run

SOURCES = Path(__file__).parent / "native"
COMPILERS = {
    ("gcc", "c"): ["gcc"],
    ("gcc", "cpp"): ["g++", "-std=c++17"],
    ("clang", "c"): ["clang-14"],
    ("clang", "cpp"): ["clang++-14", "-std=c++17"],
}


def compile_native(folder, compiler, language, *options):
    binary = folder / "native"
    sources = sorted(SOURCES.glob(f"*.{language}"))
    run(*COMPILERS[compiler, language], *sources, *options, "-o", binary)
    return binary
