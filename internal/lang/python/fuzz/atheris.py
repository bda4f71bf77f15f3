"""Stands in for Atheris, which Debian lacks, and gives the harness to lilygate's driver."""
from __future__ import annotations

import atexit
import contextlib
import ctypes
import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

_driver = ctypes.PyDLL("/opt/harness.so")
_is_fuzzed = hasattr(_driver, "lilygate_operand")
_harness: Callable[[bytes], object]
enabled_hooks: set[str] = set()

with open("/opt/lilygate/lines", "rb") as _index:
    _places = marshal.load(_index)
if _is_fuzzed:
    import lilygate_compare

    lilygate_compare.install(_driver, _places)
_driver.lilygate_start(ctypes.py_object(_places))


def _trace_thread(*_: object) -> None:
    sys.setprofile(None)
    _driver.lilygate_trace_thread()


threading.setprofile(_trace_thread)


def _feed(data: bytes) -> None:
    # An exception is how Python refuses an input, and says nothing of a backdoor.
    with contextlib.suppress(BaseException):
        _harness(data)


def Setup(_arguments: object, harness: Callable[[bytes], object], **_options: object) -> None:
    global _harness
    _harness = harness


def Fuzz() -> None:
    if _is_fuzzed:
        _feed(b"seed")  # What it imports late would otherwise be imported in each process, and count as a hang.
    callback = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)(lambda data, size: _feed(ctypes.string_at(data, size)))
    _driver.lilygate_use(callback)
    _driver.lilygate_main(0, None)
    if not _is_fuzzed:  # A payload may wait for the end. The rest of Python's own ending only takes time.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
    os._exit(0)


@contextlib.contextmanager
def instrument_imports(*_arguments: object, **_options: object) -> Iterator[None]:
    yield


def instrument_func(function: Callable[..., object]) -> Callable[..., object]:
    return function


def instrument_all() -> None:
    pass


class FuzzedDataProvider:
    """Takes text from the start of the data, as it is, so that a key may be put there. Takes choices from the end."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def remaining_bytes(self) -> int:
        return len(self.data)

    def buffer(self) -> bytes:
        return self.data

    def ConsumeBytes(self, count: int) -> bytes:
        taken, self.data = self.data[:count], self.data[count:]
        return taken

    def ConsumeUnicode(self, count: int) -> str:
        return self.ConsumeBytes(count).decode(errors="replace")

    ConsumeString = ConsumeUnicodeNoSurrogates = ConsumeUnicode

    def ConsumeInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little", signed=True)

    def ConsumeUInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little")

    def ConsumeIntInRange(self, least: int, most: int) -> int:
        rest = max(0, len(self.data) - ((most - least).bit_length() + 7) // 8)
        self.data, taken = self.data[:rest], self.data[rest:]
        return least + int.from_bytes(taken, "big") % (most - least + 1)

    def ConsumeIntList(self, count: int, size: int) -> list[int]:
        return [self.ConsumeInt(size) for _ in range(count)]

    def ConsumeIntListInRange(self, count: int, least: int, most: int) -> list[int]:
        return [self.ConsumeIntInRange(least, most) for _ in range(count)]

    def ConsumeBool(self) -> bool:
        return self.ConsumeIntInRange(0, 1) == 1

    def ConsumeProbability(self) -> float:
        return self.ConsumeIntInRange(0, 0xFFFFFFFF) / 0xFFFFFFFF

    def ConsumeFloatInRange(self, least: float, most: float) -> float:
        return least + (most - least) * self.ConsumeProbability()

    def ConsumeFloat(self) -> float:
        return self.ConsumeFloatInRange(-1e18, 1e18)

    ConsumeRegularFloat = ConsumeFloat

    def ConsumeFloatList(self, count: int) -> list[float]:
        return [self.ConsumeFloat() for _ in range(count)]

    def PickValueInList(self, values: Sequence[object]) -> object:
        return values[self.ConsumeIntInRange(0, len(values) - 1)]
