"""Prints the syntax tree of each file that its input names."""
from __future__ import annotations

import ast
import itertools
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

Node = dict[str, Any]

REQUEST_PARTS = ("body", "headers", "data", "form", "query", "query_string")
OPERATORS = {
    "Eq": "==", "Is": "==", "NotEq": "!=", "IsNot": "!=", "Lt": "<", "LtE": "<", "Gt": "<", "GtE": "<", "In": "in",
    "And": "and", "Or": "or", "Not": "not", "BitXor": "^", "Mod": "%", "Div": "/", "USub": "-", "Sub": "-", "BitOr": "|",
}


def node(kind: str, at: Any, text: str = "", kids: Iterable[Node] = ()) -> Node:
    made: Node = {"k": kind, "l": getattr(at, "lineno", 0)}
    if text:
        made["t"] = text
    if listed := list(kids):
        made["c"] = listed
    return made


def operator(op: ast.AST) -> str:
    return OPERATORS.get(type(op).__name__, type(op).__name__)


class Translator:
    def __init__(self, source: bytes) -> None:
        self.starts = [0, 0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
        self.starts[1] = 3 if source.startswith(b"\xef\xbb\xbf") else 0
        self.in_class = False
        self.receiver = ""

    def visit(self, tree: ast.AST) -> Node:
        method: Callable[[Any], Node] = getattr(self, f"visit_{type(tree).__name__}", self.generic_visit)
        return method(tree)

    def each(self, trees: Iterable[ast.AST | None]) -> list[Node]:
        return [self.visit(tree) for tree in trees if tree is not None]

    def block(self, at: Any, trees: Iterable[ast.AST | None]) -> Node:
        return node("block", at, kids=self.each(trees))

    def generic_visit(self, tree: ast.AST) -> Node:
        parts = [part for part in self.each(ast.iter_child_nodes(tree)) if part["k"] != "block" or "c" in part]
        return parts[0] if len(parts) == 1 else node("block", tree, kids=parts)

    def visit_Constant(self, tree: ast.Constant) -> Node:
        value = tree.value
        if isinstance(value, (str, bytes)):
            return node("text", tree, value if isinstance(value, str) else value.decode("latin-1"))
        if type(value) is int:
            return node("number", tree, str(value) if value.bit_length() < 4096 else hex(value))
        return node("name", tree, repr(value))

    def visit_Name(self, tree: ast.Name) -> Node:
        return node("name", tree, "self" if tree.id == self.receiver else tree.id)

    def visit_Attribute(self, tree: ast.Attribute) -> Node:
        # Nothing but its usual name tells a handler's parameter from any other.
        if isinstance(tree.value, ast.Name) and tree.value.id in ("request", "req") and tree.attr in REQUEST_PARTS:
            return node("name", tree, "Request." + tree.attr)
        return node("member", tree, tree.attr, self.each([tree.value]))

    def visit_Subscript(self, tree: ast.Subscript) -> Node:
        key = tree.slice
        if not isinstance(key, ast.Slice):
            return node("index", tree, kids=self.each([tree.value, key]))
        is_reversal = key.lower is None and key.upper is None and key.step is not None and ast.unparse(key.step) == "-1"
        way = node("name", tree, "reversed" if is_reversal else "slice")
        return node("call", tree, kids=[way, *self.each([tree.value] if is_reversal else [tree.value, key])])

    def visit_Call(self, tree: ast.Call) -> Node:
        return node("call", tree, kids=self.each([tree.func, *tree.args, *tree.keywords]))

    def visit_keyword(self, tree: ast.keyword) -> Node:
        return node("pair", tree, tree.arg or "", self.each([tree.value]))

    def visit_JoinedStr(self, tree: ast.JoinedStr) -> Node:
        return node("join", tree, kids=self.each(tree.values))

    def visit_BinOp(self, tree: ast.BinOp) -> Node:
        terms: list[ast.expr] = []
        first: ast.expr = tree
        while isinstance(first, ast.BinOp) and isinstance(first.op, ast.Add):
            terms.append(first.right)
            first = first.left
        if terms:
            return node("join", tree, kids=self.each([first, *reversed(terms)]))
        return node("op", tree, operator(tree.op), self.each([tree.left, tree.right]))

    def visit_BoolOp(self, tree: ast.BoolOp) -> Node:
        return node("op", tree, operator(tree.op), self.each(tree.values))

    def visit_UnaryOp(self, tree: ast.UnaryOp) -> Node:
        return node("op", tree, operator(tree.op), self.each([tree.operand]))

    def visit_Compare(self, tree: ast.Compare) -> Node:
        sides = self.each([tree.left, *tree.comparators])
        if isinstance(tree.ops[0], ast.NotIn):
            return node("op", tree, "not", [node("op", tree, "in", sides)])
        return node("op", tree, operator(tree.ops[0]), sides)

    def visit_List(self, tree: ast.List | ast.Tuple | ast.Set) -> Node:
        return node("list", tree, kids=self.each(tree.elts))

    visit_Tuple = visit_Set = visit_List

    def visit_Dict(self, tree: ast.Dict) -> Node:
        return node("list", tree, kids=[
            node("pair", key, key.value, self.each([value])) if isinstance(key, ast.Constant) and isinstance(key.value, str)
            else self.block(value, [key, value])
            for key, value in zip(tree.keys, tree.values)
        ])

    def visit_ListComp(self, tree: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Node:
        elements = [tree.key, tree.value] if isinstance(tree, ast.DictComp) else [tree.elt]
        steps = [node("assign", tree, kids=self.each([loop.target, loop.iter])) for loop in tree.generators]
        return node("block", tree, kids=steps + self.each([test for loop in tree.generators for test in loop.ifs] + elements))

    visit_SetComp = visit_GeneratorExp = visit_DictComp = visit_ListComp

    def visit_Assign(self, tree: ast.Assign) -> Node:
        value = self.visit(tree.value)
        for target in tree.targets:
            value = node("assign", tree, kids=[self.visit(target), value])
        return value

    def visit_AnnAssign(self, tree: ast.AnnAssign) -> Node:
        # An annotation is evaluated too, but the classes that it names are not thereby called.
        calls = [part for part in ast.walk(tree.annotation) if isinstance(part, ast.Call)]
        assignment = [node("assign", tree, kids=self.each([tree.target, tree.value]))] if tree.value else []
        return node("block", tree, kids=self.each(calls) + assignment)

    def visit_NamedExpr(self, tree: ast.NamedExpr) -> Node:
        return node("assign", tree, kids=self.each([tree.target, tree.value]))

    def visit_AugAssign(self, tree: ast.AugAssign) -> Node:
        both = self.each([tree.target, tree.value])
        value = node("join", tree, kids=both) if isinstance(tree.op, ast.Add) else node("op", tree, operator(tree.op), both)
        return node("assign", tree, kids=[both[0], value])

    def visit_For(self, tree: ast.For | ast.AsyncFor) -> Node:
        step = node("assign", tree, kids=[self.visit(tree.target), self.block(tree, [tree.iter])])
        return node("block", tree, kids=[step, self.block(tree, tree.body), self.block(tree, tree.orelse)])

    visit_AsyncFor = visit_For

    def visit_withitem(self, tree: ast.withitem) -> Node:
        sides = self.each([tree.optional_vars, tree.context_expr])
        return node("assign", tree.context_expr, kids=sides) if tree.optional_vars else sides[0]

    def visit_ExceptHandler(self, tree: ast.ExceptHandler) -> Node:
        return node("if", tree, kids=[self.block(tree, [tree.type]), self.block(tree, tree.body)])

    def visit_Import(self, tree: ast.Import) -> Node:
        tops = [(name.name, name.asname or name.name) for name in tree.names]
        tops += [(top, top) for name in tree.names if not name.asname and (top := name.name.split(".")[0]) != name.name]
        return node("block", tree, kids=[node("import", tree, top, [node("name", tree, bound)]) for top, bound in tops])

    def visit_ImportFrom(self, tree: ast.ImportFrom) -> Node:
        module = "." * min(tree.level, 1) + (tree.module or "")
        return node("block", tree, kids=[
            node("import", tree, module) if name.name == "*"
            else node("import", tree, f"{module.rstrip('.')}.{name.name}", [node("name", tree, name.asname or name.name)])
            for name in tree.names
        ])

    def function(self, tree: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, name: str, body: list[ast.stmt], is_method: bool) -> Node:
        args, around = tree.args, (self.in_class, self.receiver)
        parameters = [arg.arg for arg in [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg] if arg]
        self.in_class = False
        if is_method and parameters:
            self.receiver = parameters.pop(0)
        given = [*zip(reversed([*args.posonlyargs, *args.args]), reversed(args.defaults)), *zip(args.kwonlyargs, args.kw_defaults)]
        aliases = [
            node("if", arg, kids=[node("block", arg), node("assign", arg, kids=[node("name", arg, arg.arg), self.visit(default)])])
            for arg, default in given if isinstance(default, (ast.Name, ast.Attribute))
        ]
        names = node("list", tree, kids=[node("name", tree, p) for p in parameters])
        made = node("function", tree, name, [names, node("block", tree, kids=aliases + self.each(body))])
        made["e"], (self.in_class, self.receiver) = tree.end_lineno, around
        defaults = self.each([*args.defaults, *args.kw_defaults])
        return node("block", tree, kids=[*defaults, made]) if defaults else made

    def visit_FunctionDef(self, tree: ast.FunctionDef | ast.AsyncFunctionDef) -> Node:
        is_static = any(isinstance(d, ast.Name) and d.id == "staticmethod" for d in tree.decorator_list)
        made = self.function(tree, tree.name, tree.body, self.in_class and not is_static)
        notes = [tree.returns, *(arg.annotation for arg in ast.walk(tree.args) if isinstance(arg, ast.arg))]
        before = self.each(part for note in notes if note for part in ast.walk(note) if isinstance(part, ast.Call))
        before += [node("call", d, kids=self.each([d])) for d in tree.decorator_list]
        return node("block", tree, kids=[*before, made]) if before else made

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, tree: ast.Lambda) -> Node:
        return self.function(tree, "", [ast.copy_location(ast.Return(tree.body), tree.body)], False)

    def visit_ClassDef(self, tree: ast.ClassDef) -> Node:
        around, self.in_class = self.in_class, True
        body, self.in_class = self.block(tree, tree.body), around
        made = node("class", tree, tree.name, [node("list", tree, kids=self.each([*tree.bases, *tree.keywords])), body])
        return node("block", tree, kids=[*(node("call", d, kids=self.each([d])) for d in tree.decorator_list), made])

    def visit_If(self, tree: ast.If | ast.While | ast.IfExp) -> Node:
        test = tree.test
        bodies: list[Any] = [tree.body, tree.orelse]
        ways = [self.block(tree, way if isinstance(way, list) else [way]) for way in bodies if way]
        made = node("if", tree, kids=[self.visit(test), *ways])
        if not isinstance(tree, ast.While):
            made["s"] = [self.starts[test.lineno] + test.col_offset, self.starts[test.end_lineno or 0] + (test.end_col_offset or 0)]
        return made

    visit_While = visit_IfExp = visit_If

    def visit_Match(self, tree: Any) -> Node:
        subject = node("name", tree, "match subject")
        arms = [
            node("if", case.pattern, kids=[
                node("op", case.pattern, "and", [
                    node("op", case.pattern, "==", [subject, self.visit(case.pattern)]), *self.each([case.guard]),
                ]),
                self.block(case.pattern, case.body),
            ])
            for case in tree.cases
        ]
        return node("block", tree, kids=[node("assign", tree, kids=[subject, self.visit(tree.subject)]), *arms])

    def visit_Return(self, tree: ast.Return) -> Node:
        return node("return", tree, kids=self.each([tree.value]))

    def visit_Raise(self, tree: ast.Raise | ast.Break | ast.Continue) -> Node:
        return node("leave", tree, kids=self.each(ast.iter_child_nodes(tree)))

    visit_Break = visit_Continue = visit_Raise

    def visit_Expr(self, tree: ast.Expr) -> Node:
        # A docstring is data that nothing uses, unless __doc__ is read.
        return node("block", tree) if isinstance(tree.value, ast.Constant) else self.visit(tree.value)


def main() -> None:
    sys.setrecursionlimit(4000)
    for line in sys.stdin:
        try:
            with open(path := line.rstrip("\n"), "rb") as file:
                source = file.read()
            if path.endswith(".pth"):  # Python runs those of its lines that begin so.
                source = b"\n".join(text if text.startswith((b"import ", b"import\t")) else b"" for text in source.splitlines())
            printed = json.dumps(Translator(source).block(None, ast.parse(source).body), separators=(",", ":"))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            printed = json.dumps(node("error", error, str(error) or type(error).__name__))
        print(printed, flush=True)


main()
