"""Imports the files that it is given, each by the name under which its users would."""
import importlib
import importlib.util
import os
import sys
import time
from importlib.machinery import SourceFileLoader

# The less is imported here, the more is left for the files to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

files, sys.argv[1:] = sys.argv[1:], []
del sys.path[0]
installed = sorted(sys.path, key=len, reverse=True)


def mark(what: str, file: str, look: "Callable[[str, int], bool]" = os.access) -> None:
    look("/dev/null/" + what + file, os.F_OK)


def root_of(file: str) -> str:
    """Returns the folder that must be in sys.path. Outside it, that is the one above the outermost package."""
    for root in installed:
        if file.startswith(root + "/"):
            return root
    root = os.path.dirname(file)
    while root != "/" and os.path.exists(root + "/__init__.py"):
        root = os.path.dirname(root)
    return root


def load(file: str) -> "ModuleType | None":
    if file.endswith((".pth", "/__main__.py")):
        return None
    root = root_of(file)
    if root not in sys.path:
        sys.path.append(root)
    *parts, last = os.path.relpath(file, root).split("/")
    parts = [part for part in parts + [last.split(".")[0]] if part != "__init__"]
    name = ".".join(parts)
    try:
        found = importlib.util.find_spec(name)
    except (ImportError, AttributeError, ValueError):
        found = None
    if found and found.origin == file:
        return importlib.import_module(name)
    # Another file has the name, or the package around it does not load.
    spec = importlib.util.spec_from_file_location(name, file, loader=None if "." in last else SourceFileLoader(name, file))
    if spec is None or spec.loader is None:
        raise ImportError(file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


for file in files:
    mark("loading", file)
    try:
        load(file)
        mark("loaded", file)
    except BaseException:
        mark("failed", file)

# A daemon thread would die with the interpreter, before its work.
if len(sys._current_frames()) > 1:
    for _ in range(10):
        time.sleep(0.1)
