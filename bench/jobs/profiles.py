"""`aotsym trace convert` against `dotnet-trace convert`, its memory on a trace ten times
as long, and the memory of continuous collection."""

import json
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import AOTSYM, Command, Options, Ratio, measure
from profiling import recordings

CONTINUOUS_SECONDS = 40
HEADER_SIZE = 102  # of a nettrace 4 stream, with its Trace object
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown".encode("utf-16-le")
Block = tuple[bytes, bytes]  # its type's name, and its content


def blocks_of(data: bytes) -> Iterator[Block]:
    at = HEADER_SIZE
    while data[at] != 1:
        end = at + 15 + int.from_bytes(data[at + 11 : at + 15], "little")
        name, size = data[at + 15 : end], int.from_bytes(data[end + 1 : end + 5], "little")
        at = (end + 5 + 3) // 4 * 4 + size + 1
        yield name, data[at - 1 - size : at - 1]


def delayed(block: Block, ticks: int) -> Block:
    """Only the first row of a block has its time in full."""
    name, content = block
    if name == b"SPBlock":
        return name, struct.pack("<QI", int.from_bytes(content[:8], "little") + ticks, 0)
    if name != b"EventBlock":
        return block
    size, flags, first, last = struct.unpack_from("<HHQQ", content)
    present = content[size]
    before = sum(count for bit, count in ((1, 1), (2, 3), (4, 1), (8, 1)) if present & bit)
    varint = rb"[\x80-\xff]*[\0-\x7f]"
    found = re.compile(b"(?:%s){%d}(%s)" % (varint, before, varint)).match(content, size + 1)
    assert found
    value = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(found[1])) + ticks
    shifts = range(0, value.bit_length(), 7)
    encoded = bytes(value >> s & 0x7F | (0x80 if s != shifts[-1] else 0) for s in shifts)
    header = struct.pack("<HHQQ", size, flags, first + ticks, last + ticks)
    return name, header + content[20 : found.start(1)] + encoded + content[found.end(1) :]


def lengthen(recorded: Path, megabytes: int, output: Path) -> Path:
    """The same samples again and again, then the rundown."""
    data = recorded.read_bytes()
    blocks = list(blocks_of(data))
    split = next(i for i, (_, content) in enumerate(blocks) if RUNDOWN in content)
    times = [struct.unpack_from("<QQ", c, 4) for name, c in blocks[:split] if name == b"EventBlock"]
    start, end = min(times)[0], max(last for _, last in times) + 1
    body = [*blocks[:split], (b"SPBlock", struct.pack("<Q", end))]
    again = [block for block in body if block[0] != b"MetadataBlock"]
    with open(output, "wb") as out:

        def write(part: list[Block], turn: int) -> None:
            for name, content in (delayed(block, turn * (end - start)) for block in part):
                out.write(b"\5\5\1" + struct.pack("<III", 2, 2, len(name)) + name + b"\6")
                out.write(
                    struct.pack("<I", len(content)) + bytes(-out.tell() % 4) + content + b"\6"
                )

        out.write(data[:HEADER_SIZE])
        write(body, 0)
        turn = 0
        while out.tell() < megabytes * 10**6:
            write(again, turn := turn + 1)
        write(blocks[split:], turn + 1)
        out.write(b"\1")
    return output


def peak_mebibytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def continuous_growth(seconds: int) -> list[Ratio]:
    """Peak memory at the end, to that after a quarter of the chunks, of which each takes a second.
    The program has 16 million different stacks."""
    program = recordings.with_agent()
    peaks: dict[str, list[float]] = {"aotsym": [], "the program": []}
    stacks = 0
    with recordings.running(program, "wander", "16") as target:
        options = ["-p", str(target.pid), "--format", "sentry", "--chunk", "1", "-o", "-"]
        with subprocess.Popen(
            [AOTSYM, "trace", "collect", *options], stdout=subprocess.PIPE
        ) as tool:
            assert tool.stdout
            chunks = (line for line in tool.stdout if b'"stacks":' in line)
            for _ in range(4):
                for _ in range(seconds // 4):
                    stacks += len(json.loads(next(chunks))["profile"]["stacks"])
                peaks["aotsym"].append(peak_mebibytes(tool.pid))
                peaks["the program"].append(peak_mebibytes(target.pid))
            tool.terminate()
            tool.stdout.read()
    print(f"continuous collection: {stacks} stacks in {seconds} chunks; peak memory by quarter:")
    for name, found in peaks.items():
        print(f"{name:28}", *(f"{peak:6.1f} MiB" for peak in found))
    return [
        (f"continuous: late memory of {name}, to early", found[-1] / found[0], 1.1)
        for name, found in peaks.items()
    ]


def ratios(_options: Options) -> list[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, recorded = Path(scratch), Path(scratch, "recorded.nettrace")
        with recordings.running(recordings.coreclr(), "wander", "32", "8") as target:
            collect: Command = [AOTSYM, "trace", "collect", "-p", str(target.pid), "-o", recorded]
            subprocess.run([*collect, "--duration", "4"], check=True, capture_output=True)
        short, long = (lengthen(recorded, size, folder / f"{size}.nettrace") for size in (30, 300))
        convert: Command = ["convert", "--format", "speedscope", "-o", folder / "converted"]
        commands: dict[str, Command] = {
            "dotnet-trace, 30 MB": [recordings.DOTNET_TRACE, *convert, short],
            "aotsym, 30 MB": [AOTSYM, "trace", *convert, short],
            "aotsym, 300 MB": [AOTSYM, "trace", *convert, long],
        }
        peer, ours, longer = measure(commands, 1).values()
    return [
        ("time against dotnet-trace", ours.wall / peer.wall, 0.1),
        ("memory against dotnet-trace", ours.mebibytes / peer.mebibytes, 0.25),
        ("memory at 300 MB against that at 30", longer.mebibytes / ours.mebibytes, 1.1),
        *continuous_growth(CONTINUOUS_SECONDS),
    ]
