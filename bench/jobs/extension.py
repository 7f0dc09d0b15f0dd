"""What loading the extension adds to the start of gdb and lldb, on the web template. Python has no
compiled copies to start from."""

from measuring import AOTSYM, Command, Options, Ratio, measure

BAR = 0.1  # seconds

# A debugger that has Python starts it in any case once a script is loaded.
STARTS: dict[str, tuple[str, list[str]]] = {
    "gdb": ("gdb", ["-nx", "-batch"]),
    "lldb": ("lldb-19", ["-x", "-b", "-O", "script pass"]),
}


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs("web"):
        binary = program.repaired.binary
        for name, (debugger, words) in STARTS.items():
            chosen = f"AOTSYM_{name.upper()}={debugger}"
            commands: dict[str, Command] = {
                f"{name} plain": [debugger, *words, binary],
                f"{name} extended": ["env", chosen, AOTSYM, name, *words, binary],
            }
            plain, extended = measure(commands, options.rounds).values()
            found.append((f"{name}: seconds added", extended.wall - plain.wall, BAR))
    return found
