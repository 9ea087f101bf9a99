"""Where neural jobs run: settled while planning, since it is part of their keys."""

import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from transferlab.errors import TransferlabError

# A cluster's nodes plan again, and must come to the keys of the process that sent them a job.
FOUND = "TRANSFERLAB_AUTO_DEVICE"
ASK_TORCH = f"from {__name__} import present; print(present()[0])"
SECONDS_BETWEEN_TRIES = 0.2


def settled(setting: str) -> str:
    """`auto` as this machine's best device."""
    if setting != "auto":
        return setting
    if FOUND not in os.environ:
        os.environ[FOUND] = _ask_torch() if _may_have_gpu() else "cpu"
    return os.environ[FOUND]


def _may_have_gpu() -> bool:
    """Asking torch takes seconds, which a machine with no driver is spared."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    drivers = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA, AMD, and either under WSL
    return bool(shutil.which("nvidia-smi")) or any(Path(driver).exists() for driver in drivers)


def _ask_torch() -> str:
    """In another process, since one that has started CUDA cannot fork its jobs."""
    asked = subprocess.run([sys.executable, "-c", ASK_TORCH], capture_output=True, text=True)
    if asked.returncode:
        cause = asked.stderr.strip().rpartition("\n")[2]
        raise TransferlabError(f"torch failed to look for a GPU ({cause}); set `device: cpu`")
    return asked.stdout.split()[-1]


def present() -> list[str]:
    """The best comes first."""
    import torch

    gpus = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*(name for name in gpus if gpus[name]), "cpu"]


@contextmanager
def reserved(device: str, locks: Path) -> Iterator[None]:
    """Waits for a GPU that no other job has, and makes it the current one."""
    if device == "cpu":
        yield
        return
    import torch

    if device not in present():
        raise TransferlabError(f"it was planned for device {device}, which torch cannot find")
    names = [device]
    if device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        # Not by number: a scheduler shows each job its own GPU as the first.
        count = torch.cuda.device_count()
        names = [str(torch.cuda.get_device_properties(n).uuid) for n in range(count)]
    choices = [FileLock(locks / name) for name in names]
    number = _first_free(choices)
    try:
        if device == "cuda":
            torch.cuda.set_device(number)
        yield
    finally:
        choices[number].release()


def _first_free(locks: list[FileLock]) -> int:
    while True:
        for number, lock in enumerate(locks):
            with suppress(Timeout):
                lock.acquire(blocking=False)
                return number
        time.sleep(SECONDS_BETWEEN_TRIES)
