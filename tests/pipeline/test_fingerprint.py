import pytest

from transferlab.pipeline import fingerprint
from transferlab.pipeline.fingerprint import Fingerprinter
from transferlab.pipeline.plan import make_plan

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
    before, version = make_plan(tmp_path).jobs, fingerprint._version
    monkeypatch.setattr(fingerprint, "_version", lambda n: "99" if n == "torch" else version(n))
    changed = {before[path].title for path in before.keys() - make_plan(tmp_path).jobs.keys()}
    assert "glyphs/pretrain/prototypical.seed0" in changed
    assert not [title for title in changed if title.startswith("digits")]
