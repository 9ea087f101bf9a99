"""Running a job in this process, through the folders that the pipeline would keep."""

from transferlab.jobs import Context, Job, contents
from transferlab.parts import read_value, write_value


class Runner:
    """Runs a job after its inputs, but for those whose results it is given or has made."""

    def __init__(self, top, results=None, files=None):
        self.top, self.folders, self.files = top, {}, dict(files or {})
        for job, result in (results or {}).items():
            write_value(self._new_folder(job), result, self.files)

    def __call__(self, job):
        """The job's folder."""
        if job not in self.folders:
            inputs = {other: self(other) for _, other in contents(job) if isinstance(other, Job)}
            output = self._new_folder(job)
            context = Context(inputs, self.files, output, output)
            job.write(job.run(context), context)
        return self.folders[job]

    def result(self, job):
        return read_value(self(job), self.files)

    def _new_folder(self, job):
        self.folders[job] = self.top / f"{job.name}-{len(self.folders)}"
        self.folders[job].mkdir(parents=True)
        return self.folders[job]
