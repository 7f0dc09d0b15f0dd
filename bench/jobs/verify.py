"""`aotsym verify` against `llvm-dwarfdump --verify`, and how it grows with the program."""

from measuring import AOTSYM, Command, Cost, Options, Program, Ratio, measure, scaling

PEER = "llvm-dwarfdump-19"


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    kinds: dict[str, dict[Program, Cost]] = {}
    for program in options.programs():
        label = program.label
        commands: dict[str, Command] = {
            "stock": [AOTSYM, "verify", program.build.binary],
            "stock --deep": [AOTSYM, "verify", program.build.binary, "--deep"],
            "repaired": [AOTSYM, "verify", program.repaired.binary],
            PEER: [PEER, "--verify", program.build.debug],
        }
        named = {f"{label} {kind}": command for kind, command in commands.items()}
        costs = dict(zip(commands, measure(named, options.rounds, (0, 1)).values(), strict=True))
        ours, peer = costs["stock"], costs.pop(PEER)
        found += [
            (f"{label}: time against the peer", ours.wall / peer.wall, 0.5),
            (f"{label}: memory against the peer", ours.mebibytes / peer.mebibytes, 1.0),
        ]
        if label == "web":
            found.append(
                ("web: --deep against the peer", costs["stock --deep"].wall / peer.wall, 2)
            )
        for kind, cost in costs.items():
            kinds.setdefault(kind, {})[program] = cost
    return found + [ratio for kind, costs in kinds.items() for ratio in scaling(kind, costs)]
