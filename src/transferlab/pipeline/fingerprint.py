"""A hash of the code that a job runs: its modules and all that they import.

Comments, docstrings and layout are left out, so editing them reruns nothing.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

import transferlab
from transferlab.errors import TransferlabError

PACKAGE_PARENT = Path(__file__).parents[2]

# Import name -> the distributions whose version can change a result.
NUMERIC_LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("numpy", "scipy"),
    "sklearn": ("numpy", "scipy", "scikit-learn"),
    "pandas": ("numpy", "pandas"),
    "torch": ("numpy", "torch"),
    "torchjd": ("torchjd",),
    "transformers": ("transformers",),
    "PIL": ("pillow",),
    "matplotlib": ("matplotlib",),
}


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    modules: frozenset[str]
    libraries: dict[str, str]


class Fingerprinter:
    """Reads each file once, so one instance sees one state of the source."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[str, tuple[str, frozenset[str]] | None] = {}
        self._fingerprints: dict[tuple[str, ...], Fingerprint] = {}

    def of(self, roots: Iterable[str]) -> Fingerprint:
        key = tuple(sorted(roots))
        if key not in self._fingerprints:
            self._fingerprints[key] = self._follow(key)
        return self._fingerprints[key]

    def _follow(self, roots: Iterable[str]) -> Fingerprint:
        digests: dict[str, str] = {}
        libraries: set[str] = set()
        waiting, seen = list(roots), {"", "transferlab"}
        while waiting:
            name = waiting.pop()
            if name in seen:
                continue
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            # The top package only hands out these names, so follow them instead of hashing it.
            waiting.append(transferlab.HOMES.get(name.removeprefix("transferlab."), ""))
            libraries.update(NUMERIC_LIBRARIES.get(name, ()))
            if module := self._read(name):
                digests[name] = module[0]
                waiting.extend(module[1])
        digest = hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()
        versions = {library: _version(library) for library in sorted(libraries)}
        return Fingerprint(digest, frozenset(digests), versions)

    def _read(self, name: str) -> tuple[str, frozenset[str]] | None:
        if name not in self._modules:
            parts = name.split(".")
            base = (PACKAGE_PARENT if parts[0] == "transferlab" else self._folder).joinpath(*parts)
            self._modules[name] = None
            if (path := base / "__init__.py").is_file():
                self._modules[name] = _analyse(path.read_bytes(), str(path), name)
            elif (path := base.with_suffix(".py")).is_file():
                self._modules[name] = _analyse(path.read_bytes(), str(path), ".".join(parts[:-1]))
        return self._modules[name]


@cache
def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


class _Essence(ast.NodeTransformer):
    """Drops what never runs: docstrings, and blocks that only a type checker reads."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        return node.orelse if for_types else node


@cache
def _analyse(source: bytes, path: str, package: str) -> tuple[str, frozenset[str]]:
    try:
        tree = _Essence().visit(ast.parse(source, filename=path))
    except SyntaxError as error:
        raise TransferlabError(f"{path}, line {error.lineno}: {error.msg}") from error
    digest = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
    return digest, frozenset(_imports(tree, package))


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            # An imported name may be a submodule; those that are not resolve to no file.
            yield from (f"{module}.{alias.name}" for alias in node.names)
