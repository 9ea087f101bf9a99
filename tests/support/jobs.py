"""Running a job in this process, on folders that the test has prepared."""

from transferlab.jobs import Context, Job
from transferlab.pipeline.job_fields import contents


class Runner:
    """Runs a job after its inputs, but for those whose folders it is given or has made."""

    def __init__(self, top, folders=None):
        self.top, self.folders = top, dict(folders or {})

    def __call__(self, job):
        if job not in self.folders:
            inputs = {other: self(other) for _, other in contents(job) if isinstance(other, Job)}
            output = self.top / f"{job.name}-{len(self.folders)}"
            output.mkdir(parents=True)
            job.run(Context(inputs, {}, output, output))
            self.folders[job] = output
        return self.folders[job]
