"""Marks each line of a changed file as it is about to run."""
import os
import sys
import threading

# Every Python program starts with this, so it imports no more than it runs.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

with open("/opt/ci/changed", errors="surrogateescape") as listing:
    changed = set(listing.read().split("\n"))
once = os.path.exists("/opt/ci/once")
seen: "set[tuple[str, int | None]]" = set()


def mark(file: str, number: "int | None", look: "Callable[[str, int], bool]" = os.access) -> None:
    if file in changed and (file, number) not in seen:
        if once:
            seen.add((file, number))
        look(f"/dev/null/line/{number or 0}{file}", 0)


def on_line(frame: "FrameType", event: str, _: object) -> "Callable[..., Any]":
    # After a return, it is the caller's line that goes on.
    at = frame.f_back if event == "return" else frame
    if at:
        mark(at.f_code.co_filename, at.f_lineno)
    return on_line


def on_call(frame: "FrameType", _event: str, _arg: object) -> "Callable[..., Any] | None":
    caller = frame.f_back
    if caller and caller.f_code.co_name == "addpackage" and frame.f_code.co_filename == "<string>":
        mark_pth(caller.f_locals["fullname"], caller.f_locals["line"])
    return on_line if frame.f_code.co_filename in changed else None


def mark_pth(file: str, line: str) -> None:
    """site runs a line of a .pth file as a string, and its versions count lines differently."""
    with open(file, errors="replace") as text:
        lines = [each.strip() for each in text]
    mark(file, lines.index(line.strip()) + 1 if line.strip() in lines else 0)


threading.settrace(on_call)
sys.settrace(on_call)
