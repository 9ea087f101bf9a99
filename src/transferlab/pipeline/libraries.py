"""Which installed distributions stand behind an import, and their versions."""

from collections.abc import Mapping
from functools import cache
from importlib import metadata

# Import name -> the distributions whose version can change a result of transferlab's own code.
NUMERIC_LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("numpy", "scipy"),
    "sklearn": ("numpy", "scipy", "scikit-learn"),
    "pandas": ("numpy", "pandas"),
    "lightgbm": ("numpy", "lightgbm"),
    "torch": ("numpy", "torch"),
    "torchjd": ("torchjd",),
    "transformers": ("transformers", "tokenizers"),
    "peft": ("peft",),
    "PIL": ("pillow",),
    "matplotlib": ("matplotlib",),
    "pyarrow": ("pyarrow",),
    "python_calamine": ("python-calamine",),
    "arff": ("liac-arff",),
    "chardet": ("chardet",),
    "price_parser": ("price-parser",),
    "skops": ("skops",),
}
NOT_INSTALLED = "not installed"


@cache
def version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return NOT_INSTALLED


@cache
def distributions_behind(package: str) -> frozenset[str]:
    """Those that install the package, and all that they require."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    found: set[str] = set()
    waiting = list(_installers().get(package, ()))
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name in found or version(name) == NOT_INSTALLED:
            continue
        found.add(name)
        # Their own requirements differ by platform, and would keep machines from sharing jobs.
        if not any(name in numeric for numeric in NUMERIC_LIBRARIES.values()):
            for needed in map(Requirement, metadata.requires(name) or ()):
                if needed.marker is None or needed.marker.evaluate({"extra": ""}):
                    waiting.append(needed.name)
    return frozenset(found)


@cache
def _installers() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
