"""Prints assembly that has one instruction for each line of the package's files, and that line as its debug information.

The harness calls it as the line is about to run. So breakpoints and backtraces serve for Python as they do for C.
"""
from __future__ import annotations

import dis
import marshal
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType

SIZE = 4


def lines_of(code: CodeType) -> set[int]:
    lines = {line for _, line in dis.findlinestarts(code) if line}
    return lines.union(*(lines_of(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def main(listing: str, index: str) -> None:
    sys.dont_write_bytecode = True
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[attr-defined,union-attr]
    places: dict[str, tuple[int, int]] = {}
    first = 0
    print(".text\n.globl lilygate_lines\n.balign 16\nlilygate_lines:\n.Lfirst:")
    with open(listing, errors="surrogateescape") as rows:
        sources = [row.rstrip("\n").split("\t") for row in rows]
    for installed, source in sources:
        try:
            code = SourceFileLoader("module", installed).get_code("module")
            lines = lines_of(code) if code else set()
        except (SyntaxError, ValueError, OSError, EOFError, RecursionError, MemoryError):
            continue
        if lines:
            places[installed] = (first, max(lines))
            print(f'.file {len(places)} "{source}"')
            for line in range(max(lines) + 1):
                print(f".org .Lfirst + {SIZE * (first + line)}")
                print(f".loc {len(places)} {line}\nret" if line in lines else "ret")
            first += max(lines) + 1
    print("ret")
    with open(index, "wb") as out:
        marshal.dump(places, out)


main(*sys.argv[1:])
