"""What a Python file does and imports, without its comments, docstrings and layout.

Published results record these digests, so they must be the same on every version of Python.
"""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from itertools import groupby

from transferlab.errors import TransferlabError


@dataclass(frozen=True)
class SourceCode:
    digest: str
    imports: frozenset[str]


@cache
def analyse(source: bytes, path: str, package: str = "") -> SourceCode:
    """`package` is where relative imports start from."""
    try:
        tree = ast.parse(source, filename=path)
    except SyntaxError as error:
        raise TransferlabError(f"{path}, line {error.lineno}: {error.msg}") from error
    imports: set[str] = set()

    def spell(node: object) -> str:
        if isinstance(node, list):
            return f"[{','.join(map(spell, _running(node)))}]"
        if not isinstance(node, ast.AST):
            return ascii(node)
        imports.update(_imported(node, package))
        # Newer versions add fields, which are empty in code that the older ones can read.
        fields = sorted((name, value) for name, value in _fields(node) if value not in (None, []))
        return f"{type(node).__name__}({','.join(f'{k}={spell(value)}' for k, value in fields)})"

    return SourceCode(hashlib.sha256(spell(tree).encode()).hexdigest(), frozenset(imports))


def _running(nodes: list[object]) -> Iterator[object]:
    """Without docstrings, and without the blocks that only a type checker reads."""
    for node in nodes:
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                yield from _running(list(node.orelse))
            case _:
                yield node


def _fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    if isinstance(node, ast.JoinedStr):
        yield "values", list(_joined(node))
        return
    for name, value in ast.iter_fields(node):
        if name == "keywords" and isinstance(node, ast.Call) and _declares_field(node):
            yield name, [keyword for keyword in node.keywords if keyword.arg != "description"]
        elif name not in ("ctx", "kind"):
            yield name, value


def _declares_field(call: ast.Call) -> bool:
    """An option's description is documentation, like a docstring."""
    match call.func:
        case ast.Name(id="Field") | ast.Attribute(value=ast.Name(id="pydantic"), attr="Field"):
            return True
    return False


def _joined(text: ast.JoinedStr) -> Iterator[object]:
    """Versions differ in where they cut an f-string's plain text, and some leave empty pieces."""
    for is_plain, parts in groupby(text.values, lambda part: isinstance(part, ast.Constant)):
        if not is_plain:
            yield from parts
        elif plain := "".join(map(ast.literal_eval, parts)):
            yield plain


def _imported(node: ast.AST, package: str) -> list[str]:
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom() if package or not node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            # An imported name may be a submodule; those that are not resolve to no file.
            return [f"{module}.{alias.name}" for alias in node.names]
        case ast.Call(
            func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(value=str(name))],
        ):
            return [name]
    return []
