import os
import sys

# First on both paths, so that a copy of this folder (as `dvc exp run` makes) runs its own code.
source = os.path.join(workflow.basedir, "src")
sys.path.insert(0, source)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [source, os.getenv("PYTHONPATH")]))

from transferlab.pipeline.bundled import RULES


include: RULES


use rule report as all with:
    default_target: True
