"""Usage: read_sources.py INDEX PREFIX

Reads what lilygate does of each shipped source whose name has the prefix, and
prints how many there are and the nanoseconds that took, without start-up.
"""

import sys
import time

import apt_pkg


def main(index: str, prefix: str) -> None:
    apt_pkg.init()
    began = time.perf_counter_ns()
    found = [
        (
            stanza["Package"],
            stanza["Version"],
            stanza["Directory"],
            [line.split() for line in stanza["Checksums-Sha256"].splitlines()],
        )
        for stanza in apt_pkg.TagFile(index)
        if stanza["Package"].startswith(prefix) and stanza.get("Extra-Source-Only") != "yes"
    ]
    print(len(found), time.perf_counter_ns() - began)


main(*sys.argv[1:])
