"""Rewrites the package's modules as they are imported, so that AFL++ sees what they compare. Only the fuzzer's copy is so."""
from __future__ import annotations

import ast
import builtins
import ctypes
from collections.abc import Container
from importlib.machinery import SourceFileLoader
from types import CodeType

# Each start of the fuzzer rewrites this many bytes of source, besides the modules that the harness names.
BUDGET = 1 << 20
COMPARING = {"startswith", "endswith", "find", "index", "removeprefix", "removesuffix"}


def seen(side: str, value: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Name("_lilygate_" + side, ast.Load()), value)
    return ast.copy_location(ast.Call(name, [value], []), value)


class Rewriter(ast.NodeTransformer):
    def visit_Compare(self, tree: ast.Compare) -> ast.AST:
        self.generic_visit(tree)
        if isinstance(tree.ops[0], (ast.Eq, ast.NotEq, ast.In, ast.NotIn)):
            tree.left, tree.comparators[0] = seen("left", tree.left), seen("right", tree.comparators[0])
        return tree

    def visit_Call(self, tree: ast.Call) -> ast.AST:
        self.generic_visit(tree)
        if isinstance(tree.func, ast.Attribute) and tree.args and not any(isinstance(it, ast.Starred) for it in tree.args):
            if tree.func.attr in COMPARING:
                tree.func.value, tree.args[0] = seen("left", tree.func.value), seen("right", tree.args[0])
            elif tree.func.attr == "compare_digest" and len(tree.args) == 2:
                tree.args = [seen("left", tree.args[0]), seen("right", tree.args[1])]
        return tree


def install(driver: ctypes.PyDLL, own: Container[str]) -> None:
    driver.lilygate_operand.restype = ctypes.py_object
    for is_right, side in enumerate(["left", "right"]):
        setattr(builtins, "_lilygate_" + side, driver.lilygate_operand(is_right))
    with open("/opt/lilygate/lilygate_harness.py", errors="replace") as file:
        harness = file.read()
    usual, left = SourceFileLoader.get_code, BUDGET

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        nonlocal left
        if loader.path not in own or left < 0 and name not in harness:
            return usual(loader, name)
        source = loader.get_data(loader.path)
        left -= len(source)
        try:
            code: CodeType = compile(Rewriter().visit(ast.parse(source)), loader.path, "exec", dont_inherit=True)
            return code
        except RecursionError:
            return usual(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
