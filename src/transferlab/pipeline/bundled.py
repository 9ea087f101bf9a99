"""The files outside `src/` that ship in the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

RULES = _ROOT / "workflow" / "transferlab.smk"
DEMO = _ROOT / "examples" / "demo"
PROFILES = _ROOT / "profiles"
