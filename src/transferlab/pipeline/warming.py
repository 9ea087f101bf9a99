"""Importing once, in the process that forks the jobs, what each of them would import again."""

import contextlib
from importlib import import_module

from transferlab.pipeline.collecting import lasting_objects
from transferlab.pipeline.fingerprint import Fingerprinter
from transferlab.pipeline.libraries import NUMERIC_LIBRARIES
from transferlab.pipeline.planned import PlannedJob


def import_for(job: PlannedJob, fingerprinter: Fingerprinter) -> None:
    """What the job's module and its method's import, inside their functions too.

    A user's files and other libraries are left to the job: they may start what no fork survives.
    """
    names = {name for module in job.modules for name in (module, *fingerprinter.imports(module))}
    with lasting_objects():  # or a fork's collector would touch, and so copy, every page
        for name in sorted(names):
            if name.partition(".")[0] in ("transferlab", *NUMERIC_LIBRARIES):
                # The last part may name no module. A real failure comes again in the job's log.
                with contextlib.suppress(Exception):
                    import_module(name)
