"""Usage: call.py FILE CLASS FUNCTION PARAMETERS"""
import asyncio
import contextlib
import inspect
import itertools
import runpy
import sys
from typing import Any

file, class_name, name, _ = sys.argv[1:]


class MadeUp(str):
    """A text that also passes for any object."""

    def __getattr__(self, member: str) -> "MadeUp":
        if member.startswith("__"):
            raise AttributeError(member)
        return self

    def __call__(self, *_args: Any, **_options: Any) -> "MadeUp":
        return self

    def __getitem__(self, key: Any) -> Any:
        return self if isinstance(key, str) else super().__getitem__(key)

    def __setitem__(self, _key: Any, _value: Any) -> None:
        pass


class MadeUpBytes(bytes):
    def __getattr__(self, member: str) -> Any:
        return getattr(MadeUp("sample"), member)


def instance_of(cls: Any) -> Any:
    """Returns one that no constructor has seen, and that has every attribute."""
    lenient: Any = type(cls.__name__, (cls,), {"__getattr__": lambda _, member: getattr(MadeUp("sample"), member)})
    lenient.__abstractmethods__ = frozenset()
    return lenient.__new__(lenient)


def call(function: Any, made_up: Any) -> None:
    required = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    result = function(
        *(made_up for p in required if p.kind <= p.VAR_POSITIONAL), **{p.name: made_up for p in required if p.kind == p.KEYWORD_ONLY}
    )
    if inspect.iscoroutine(result):
        asyncio.run(result)
    elif inspect.isgenerator(result):
        list(itertools.islice(result, 100))


sys.argv[1:] = []
module = runpy.run_path("/opt/ci/load.py")["load"](file)
if name:
    owner = instance_of(getattr(module, class_name)) if class_name else module
    if name.startswith("__") and not name.endswith("__") and class_name:
        name = "_" + class_name.lstrip("_") + name
    for sample in MadeUp("sample"), MadeUpBytes(b"sample"), 1:
        with contextlib.suppress(Exception):
            call(getattr(owner, name), sample)
            break
