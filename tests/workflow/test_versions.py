"""Results follow the parameters through git history, remotes and DVC experiments."""

import json
import shutil
from urllib.request import ProxyHandler, Request, build_opener

from moto.server import ThreadedMotoServer

from tests.support.study_folder import StudyFolder

COST = "studies.posts.methods.target-only.cost"
AFFECTED = ["posts/fit/rec-vs-talk.target-only.seed0", "posts/summarise/posts"]


def set_cost(folder, cost):
    folder.edit(lambda studies: studies["posts"]["methods"]["target-only"].update(cost=cost))


def baseline_error(metrics):
    return metrics["rec-vs-talk"]["error"]["0.1"]["target-only"]


def test_an_old_commit_gives_its_own_results(folder):
    old = folder.scores()
    set_cost(folder, 1e-05)
    folder.run("dvc", "repro")
    folder.commit()
    new = folder.scores()
    assert new != old

    def scores_after_republishing():
        shutil.rmtree(folder.path / "reports")  # or git alone would have put the right ones there
        assert folder.jobs_run_by("snakemake") == []
        return folder.scores()

    folder.run("git", "checkout", "--quiet", "HEAD~")
    assert scores_after_republishing() == old
    folder.run("git", "checkout", "--quiet", "main")
    folder.run("dvc", "checkout")
    assert scores_after_republishing() == new
    assert folder.is_clean_for_dvc()


def push_clone_and_pull(folder, destination, **variables):
    folder.commit()
    folder.run("dvc", "push")
    folder.run("git", "clone", "--quiet", ".", destination)
    clone = StudyFolder(destination, **variables)
    clone.run("dvc", "pull")
    assert "snakemake" not in clone.run("dvc", "repro")
    assert clone.jobs_run_by("snakemake") == []
    return clone


def test_a_clone_pulls_finished_jobs_from_a_folder_remote(folder, tmp_path):
    folder.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
    clone = push_clone_and_pull(folder, tmp_path / "clone")
    set_cost(clone, 0.5)
    assert clone.jobs_run_by("dvc", "repro") == AFFECTED


def test_a_clone_pulls_finished_jobs_from_s3(folder, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    address = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    variables = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "made-up")
    variables |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1"}
    variables |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
    try:
        build_opener(ProxyHandler({})).open(Request(f"{address}/studies", method="PUT")).close()
        folder.environment |= variables
        folder.run("dvc", "remote", "add", "--default", "bucket", "s3://studies/jobs")
        folder.run("dvc", "remote", "modify", "bucket", "endpointurl", address)
        push_clone_and_pull(folder, tmp_path / "clone", **variables)
    finally:
        server.stop()


def test_experiments_in_the_workspace_in_a_copy_and_in_the_queue(finished, tmp_path):
    folder = finished.copy(tmp_path / "study")  # DVC's own copies fail under a non-ASCII path

    def shown():
        experiments = json.loads(folder.run("dvc", "exp", "show", "--json"))[1]["experiments"]
        return {
            entry["name"]: entry["revs"][0]["data"]["metrics"]["reports/posts/metrics.json"]["data"]
            for entry in experiments
        }

    metrics_file = folder.path / "reports/posts/metrics.json"
    before = baseline_error(json.loads(metrics_file.read_text()))
    run = ("dvc", "exp", "run", "-S", f"{COST}=1e-5", "--name")
    folder.run(*run, "queued", "--queue")
    # A queued experiment must run the code that it was queued with.
    source = "src/transferlab/methods/instance/target_only.py"
    folder.replace(source, "    target = ", "    raise SystemExit(1)\n    target = ")
    folder.run("dvc", "exp", "run", "--run-all")
    folder.run("git", "checkout", source)
    assert folder.jobs_run_by(*run, "copy", "--temp") == AFFECTED
    assert baseline_error(json.loads(metrics_file.read_text())) == before
    assert folder.jobs_run_by(*run, "here", "--force") == AFFECTED
    after = baseline_error(json.loads(metrics_file.read_text()))
    assert after != before
    errors = {name: baseline_error(metrics) for name, metrics in shown().items()}
    assert errors == {"queued": after, "copy": after, "here": after}
    assert "main scores" in folder.run("dvc", "exp", "show")
    difference = json.loads(folder.run("dvc", "metrics", "diff", "--json"))
    change = difference["reports/posts/metrics.json"]["rec-vs-talk.error.0.1.target-only"]
    assert (change["old"], change["new"]) == (before, after)
    folder.run("dvc", "plots", "show")
    assert str(after) in (folder.path / "dvc_plots/index.html").read_text()
