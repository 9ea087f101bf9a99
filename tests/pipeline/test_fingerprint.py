import pytest

from transferlab.pipeline import libraries
from transferlab.pipeline.fingerprint import Fingerprinter
from transferlab.pipeline.plan import make_plan
from transferlab.pipeline.source_code import analyse

FILES = {
    "own/__init__.py": "",
    "own/entry.py": '"""Entry."""\nfrom . import near\n\ndef run():\n    import own.lazy\n',
    "own/near.py": "from own.far import VALUE\n",
    "own/far.py": "import scipy.sparse\nVALUE = 1\n",
    "own/lazy.py": "VALUE = 1\n",
    "own/unused.py": "VALUE = 1\n",
}


def of(folder, **changes):
    (folder / "own").mkdir(exist_ok=True)
    for name, text in (FILES | {f"own/{n}.py": text for n, text in changes.items()}).items():
        (folder / name).write_text(text)
    return Fingerprinter(folder).of(["own.entry"])


@pytest.mark.parametrize("module", ["far", "lazy", "__init__"])
def test_any_imported_module_counts(tmp_path, module):
    assert of(tmp_path, **{module: "VALUE = 2\n"}).digest != of(tmp_path).digest


def test_comments_layout_and_other_files_do_not(tmp_path):
    edited = of(tmp_path, lazy='"""Words."""\n\n# Why.\nVALUE = (\n 1\n)\n', unused="VALUE = 2\n")
    assert edited.digest == of(tmp_path).digest


def test_a_public_name_leads_to_its_module(tmp_path):
    found = of(tmp_path, lazy="from transferlab import TrAdaBoostClassifier\n")
    assert "transferlab.methods.boosting.rounds" in found.modules


def test_a_library_upgrade_changes_the_keys_of_the_jobs_that_use_it(tmp_path, monkeypatch):
    from tests.pipeline.test_parameters import DEMO

    (tmp_path / "params.yaml").write_text(DEMO)
    before, version = make_plan(tmp_path).jobs, libraries.version
    monkeypatch.setattr(libraries, "version", lambda n: "99" if n == "torch" else version(n))
    changed = {before[path].title for path in before.keys() - make_plan(tmp_path).jobs.keys()}
    assert "glyphs/pretrain/prototypical.seed0" in changed
    assert {title for title in changed if title.startswith("digits")} <= {"digits/summarise/digits"}


@pytest.mark.parametrize(
    "line", ["import flask.json", "from flask import Flask", "importlib.import_module('flask')"]
)
def test_any_library_that_a_helper_imports_counts_with_what_it_requires(tmp_path, line):
    assert {"flask", "werkzeug"} <= of(tmp_path, lazy=line).libraries.keys()
    assert of(tmp_path).libraries.keys() == {"numpy", "scipy"}


def test_a_named_estimators_library_counts(tmp_path):
    found = Fingerprinter(tmp_path).of(["mlxtend.classifier.Adaline"])
    assert found.libraries["mlxtend"] == libraries.version("mlxtend") != libraries.NOT_INSTALLED


def test_a_library_without_a_version_counts_by_its_source(tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "lab_tools.py").write_text("VALUE = 1")
    monkeypatch.syspath_prepend(elsewhere)
    before = of(tmp_path, lazy="import lab_tools")
    (elsewhere / "lab_tools.py").write_text("VALUE = 2")
    assert of(tmp_path, lazy="import lab_tools").digest != before.digest


def test_an_options_description_does_not_count_but_its_default_does():
    one, reworded, other = (
        analyse(f"cost = Field({default}, description={words!r})".encode(), "").digest
        for default, words in ((1, "The cost."), (1, "What it costs."), (2, "The cost."))
    )
    assert one == reworded != other


TRICKY = r'''
class Box(Base, metaclass=Meta):
    """Words."""
    async def get(self, /, *rest, key: "Key" = ..., **more) -> None:
        text = f"{self['a']!r:>{width}.{digits}f} and {{braces}}" "plain" f'{x=}' f"{y:}" f""
        other = u"\N{BULLET}\U0001fae8", b"\0", 1e400, 0x10, 1_0j, f"{'it' 's'}\n{z:{w}}"
        with (one as a, two as b):
            return [(yield_ := n) for n in (*rest,) if not n is None], lambda *, k=(): -k ** 2
    try:
        del a[1:, ::2], (b)
    except* (OSError, KeyError):
        match value:
            case {"k": [1, *others], **more} | Box(x=None) if ok: pass
'''


def test_a_digest_is_the_same_on_every_version_of_python():
    assert analyse(TRICKY.encode(), "").digest[:16] == "09b68ffbde1f9276"
