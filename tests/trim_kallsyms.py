#!/usr/bin/env python3
"""Prints the lines of a kallsyms file that some recordings need: trim_kallsyms.py KALLSYMS.zst RECORDING.zst...

A function is kept, with the symbol that ends it, if any word of a recording points into it."""
import bisect
import struct
import subprocess
import sys


def unpack(path):
    return subprocess.check_output(["zstd", "-dc", path])


def main(kallsyms, *recordings):
    lines = sorted(unpack(kallsyms).decode().splitlines(), key=lambda line: line[:16])
    addresses = [int(line[:16], 16) for line in lines]
    wanted = {address for address, line in zip(addresses, lines) if line.endswith(" _text")}
    for data in map(unpack, recordings):
        for word in set(struct.unpack_from(f"<{len(data) // 8}Q", data)):
            if word >> 32 == 0xFFFFFFFF:
                after = bisect.bisect_right(addresses, word)
                wanted.update(addresses[after - 1 : after + 1])
    print("\n".join(line for address, line in zip(addresses, lines) if address in wanted))


if __name__ == "__main__":
    main(*sys.argv[1:])
