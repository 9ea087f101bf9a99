"""A fine-tuned model is compared, saved and used like any other."""

import io

import numpy as np
import pandas as pd

import transferlab
from tests.support.tuning import made_up_images, made_up_texts, save_backbone
from transferlab.cli.predict import predict
from transferlab.pipeline.compare_folder import Inputs, write_study
from transferlab.pipeline.plan import make_plan
from transferlab.pipeline.runner import run_job

QUICK = {"blocks": 1, "epochs": 1, "head_steps": 10, "learning_rate": 0.01}


def messages(count, seed):
    texts = [f"{text} card late query" for text in made_up_texts(count, seed)]
    return pd.DataFrame({"text": texts, "label": ["other", "refund"] * (count // 2)})


def is_fine_tuned(model):
    return all(member.fitted.predictor.blocks for member in model.blend.members)


def test_texts_in_python(tmp_path):
    backbone, new = save_backbone(tmp_path / "bert", "BertModel").name, messages(10, 2)
    methods = {
        "target-only": {"use": "embedding+target-only", "learner": {"use": "network", **QUICK}},
        "embedding+fine-tune": QUICK,
    }
    result = transferlab.compare(
        messages(30, 0), messages(30, 1), backbone=backbone, methods=methods, progress=False
    )
    assert is_fine_tuned(result.model)
    result.model.save(tmp_path / "model")
    assert list((tmp_path / "model").glob("*network.safetensors"))
    expected = result.model.predict_proba(new)
    assert len(np.unique(expected[:, 0])) > 5
    np.testing.assert_array_equal(transferlab.load(tmp_path / "model").predict_proba(new), expected)


def test_images_in_a_study_folder(tmp_path, capsys):
    backbone = save_backbone(tmp_path / "vit", "ViTModel").name
    made_up_images(tmp_path / "photos", 20)
    new = made_up_images(tmp_path / "new", 6, seed=1)
    methods = {"target-only": {"learner": {"use": "network", **QUICK}}}
    study = {"kind": "own-images", "backbone": {"name": backbone}, "methods": methods, "folds": 2}
    write_study(tmp_path / "out", Inputs(tmp_path / "photos"), study)
    jobs = make_plan(tmp_path / "out").jobs
    for job in jobs.values():
        run_job(job, jobs, tmp_path / "out")
    fits = [job for path, job in jobs.items() if "seed" in path or "refit" in path]
    assert [job.device for job in fits] == ["cpu", "cpu"]

    saved = tmp_path / "out/results" / list(jobs)[-1] / "model"
    predict(saved, tmp_path / "new", probabilities=True)
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("path")
    model = transferlab.load(saved)
    found = printed.loc[list(map(str, new.paths)), "probability of patch"]
    np.testing.assert_allclose(found, model.predict_proba(new.paths)[:, 0], atol=1e-3)
    assert is_fine_tuned(model) and found.nunique() > 3

    in_python = transferlab.compare(
        tmp_path / "photos", backbone=backbone, methods=methods, progress=False
    ).model
    one, other = (m.blend.members[0].fitted.predictor for m in (model, in_python))
    assert one == other
