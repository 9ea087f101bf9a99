"""A GPU that is really the processor, but refuses what a real one would.

It passes for MPS, which is the stricter: it has no float64. A tensor is on it if its memory is
marked, so that views and `parameter.data = ...` follow.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU, CPU = torch.device("mps"), torch.device("cpu")
# Indices may stay on the processor, and these move or inspect data.
MAY_MIX = {"__getitem__", "copy_", "to", "__set__", "_has_compatible_shallow_copy_type"}


def is_on_gpu(value):
    return isinstance(value, Tensor) and hasattr(value.untyped_storage(), "is_pretend")


def _put(value):
    if isinstance(value, Tensor):
        if value.dtype == torch.float64:
            raise TypeError("MPS has no float64")
        value.untyped_storage().is_pretend = True


def _as_device(value):
    is_named = isinstance(value, str | torch.device) and str(value) in ("mps", "cpu")
    return torch.device(value) if is_named else None


class PretendGpu(TorchFunctionMode):
    operations = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
        there = [is_on_gpu(tensor) for tensor in tensors]
        if name == "__get__" and function.__self__ is Tensor.device:
            return GPU if there[0] else function(*args)
        if name in ("_parse_to", "device"):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__") and any(there):
            raise TypeError("a tensor on the GPU is no array")
        here = [t for t, on_gpu in zip(tensors, there, strict=True) if t.ndim and not on_gpu]
        if name == "__setitem__" or (name == "__getitem__" and not there[0]):
            here = [t for t in here if t is args[0]]
        elif name in MAY_MIX:
            here = []
        if any(there) and here:
            raise RuntimeError(f"{name} is given tensors on two devices")

        wanted = CPU if name == "cpu" else next(filter(None, map(_as_device, leaves)), None)
        if name == "to" and len(tensors) > 1:
            wanted = GPU if there[1] else CPU
        if wanted:
            args, kwargs = tree_map(lambda v: CPU if _as_device(v) else v, (args, kwargs))
        found = function(*args, **kwargs)
        goes_there = wanted == GPU if wanted else any(there[:1] if name == "copy_" else there)
        if wanted and isinstance(found, Tensor) and is_on_gpu(found) != goes_there:
            found = found.clone()
        self.operations += goes_there
        for leaf in tree_leaves(found) if goes_there else ():
            _put(leaf)
        return found
