"""Marks each line of a changed file as it is about to run."""
import os
import sys
import threading

with open("/opt/ci/changed", errors="surrogateescape") as listing:
    changed = set(listing.read().split("\n"))
once = os.path.exists("/opt/ci/once")
seen = set()


def mark(file, number, look=os.access):
    if file in changed and (file, number) not in seen:
        if once:
            seen.add((file, number))
        look("/dev/null/line/%d%s" % (number or 0, file), 0)


def on_line(frame, event, _):
    # After a return, it is the caller's line that goes on.
    at = frame.f_back if event == "return" else frame
    if at:
        mark(at.f_code.co_filename, at.f_lineno)
    return on_line


def on_call(frame, _event, _arg):
    caller = frame.f_back
    if caller and caller.f_code.co_name == "addpackage" and frame.f_code.co_filename == "<string>":
        mark_pth(caller.f_locals["fullname"], caller.f_locals["line"])
    return on_line if frame.f_code.co_filename in changed else None


def mark_pth(file, line):
    """site runs a line of a .pth file as a string, and its versions count lines differently."""
    with open(file, errors="replace") as text:
        lines = [each.strip() for each in text]
    mark(file, lines.index(line.strip()) + 1 if line.strip() in lines else 0)


threading.settrace(on_call)
sys.settrace(on_call)
