"""Calls a function on an input, by what its signature says. Generated harnesses use it."""
from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

MAX_ITEMS = 1000
# By a word of a parameter's annotation, or the type of its default.
PLAIN: dict[str, object] = {"None": None, "Optional": None, "bool": False, "int": 1, "float": 1.0}
FILES = {"fp", "file", "fileobj", "stream", "fh", "f"}


def words_of(parameter: inspect.Parameter) -> set[str]:
    if parameter.annotation is not parameter.empty:
        return set("".join(c if c.isalnum() else " " for c in str(parameter.annotation)).split())
    return set() if parameter.default in (parameter.empty, None) else {type(parameter.default).__name__}


def maker(parameter: inspect.Parameter) -> Callable[[bytes, bool], object] | None:
    """Returns what makes an argument of some data, if the parameter may take that. It is told whether to try bytes."""
    words = words_of(parameter)
    takes_text, takes_bytes = bool(words & {"str", "TextIO", "Text"}), bool(words & {"bytes", "bytearray", "BinaryIO"})
    is_file = bool(words & {"IO", "TextIO", "BinaryIO"}) or not words and parameter.name in FILES
    is_list = bool(words & {"list", "List", "Sequence", "Iterable"}) and takes_text != takes_bytes
    if words and not (takes_text or takes_bytes or is_file or words & {"Any", "AnyStr", "object"}):
        return None

    def make(data: bytes, as_bytes: bool) -> object:
        is_bytes = takes_bytes and not takes_text or as_bytes and takes_text == takes_bytes
        value: bytes | str = data if is_bytes else data.decode(errors="replace")
        if is_file:
            return io.BytesIO(value) if isinstance(value, bytes) else io.StringIO(value)
        return value.splitlines() if is_list else value

    return make


class Plan:
    """The arguments of one function. A NUL parts the texts for several, and the last part serves for the rest."""

    def __init__(self, function: Callable[..., Any], skipped: int = 0) -> None:
        try:
            parameters = list(inspect.signature(function).parameters.values())[skipped:]
        except (TypeError, ValueError):
            parameters = []
        self.parameters = [(p, maker(p)) for p in parameters if p.kind != p.VAR_KEYWORD]
        self.texts = sum(make is not None for _, make in self.parameters)

    def call(self, function: Callable[..., Any], data: bytes, as_bytes: bool) -> Any:
        parts = data.split(b"\0", max(0, self.texts - 1))
        ordered: list[object] = []
        named: dict[str, object] = {}
        for parameter, make in self.parameters:
            is_needed = parameter.default is parameter.empty
            if make and (parts or is_needed):
                data = parts.pop(0) if parts else data
                value = make(data, as_bytes)
            elif is_needed:
                value = next((PLAIN[word] for word in PLAIN if word in words_of(parameter)), None)
            else:
                value = parameter.default
            if parameter.kind == parameter.KEYWORD_ONLY:
                named[parameter.name] = value
            else:
                ordered.append(value)
        return function(*ordered, **named)


class Call:
    """A function, a class, or a method of an object that is made anew for each input."""

    def __init__(self, module: str, name: str) -> None:
        self.owner: Any = importlib.import_module(module)
        *classes, self.name = name.split(".")
        for inner in classes:
            self.owner = getattr(self.owner, inner)
        is_method = bool(classes) and inspect.isfunction(inspect.getattr_static(self.owner, self.name))
        self.making = Plan(self.owner) if is_method else None
        self.plan = Plan(getattr(self.owner, self.name), int(is_method))
        self.takes_text = self.plan.texts > 0 or self.making is not None and self.making.texts > 0

    def attempt(self, data: bytes, as_bytes: bool) -> None:
        owner = self.making.call(self.owner, data, as_bytes) if self.making else self.owner
        result = self.plan.call(getattr(owner, self.name), data, as_bytes)
        if inspect.iscoroutine(result):
            with contextlib.closing(result):
                result.send(None)
        elif isinstance(result, Iterator):
            for _ in itertools.islice(result, MAX_ITEMS):
                pass

    def __call__(self, data: bytes) -> None:
        with contextlib.suppress(BaseException):
            try:
                self.attempt(data, False)
            except (TypeError, AttributeError):
                self.attempt(data, True)


def harness(module: str, *names: str) -> Callable[[bytes], None]:
    calls = []
    importlib.import_module(module)
    for name in names:
        with contextlib.suppress(Exception):  # It may be defined only for another system, or only in the other version.
            calls.append(Call(module, name))
    calls = [call for call in calls if call.takes_text]

    def each(data: bytes) -> None:
        for call in calls:
            call(data)

    return each
