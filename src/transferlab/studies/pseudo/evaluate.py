"""The job that trains one method on one split, and scores it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from transferlab.methods.multitask.options import ClassifierTraining
from transferlab.methods.multitask.pseudo.classifier import INPUT_SIDES, ImageProblem
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.context import Context, load_method
from transferlab.studies.pseudo.protocol import split_images
from transferlab.studies.scores import Scores
from transferlab.studies.weights import CheckpointFile, read_tensors, write_tensors


def run(context: Context) -> None:
    parameters, device = context.parameters, context.device
    method, options = load_method(parameters["method"])
    training = ClassifierTraining(**parameters["training"])
    data = read_arrays(context.inputs["data"] / "labels.npz")
    split = split_images(data, parameters["split"])

    def images(rows: np.ndarray) -> Tensor:
        full = map(torch.from_numpy, read_rows(context.inputs["data"] / "images.npy", rows))
        side = INPUT_SIDES[training.network]
        small = [functional.adaptive_avg_pool2d(image[None].float(), side).byte() for image in full]
        return torch.cat(small).to(device)

    parts = ["labelled", "unlabelled"] if options.uses_unlabelled else ["labelled"]
    values = test_values = None
    if "values" in context.inputs:
        stored = read_tensors(context.inputs["values"] / "values.safetensors", device)
        values, test_values = torch.cat([stored[part] for part in parts], dim=1), stored["test"][0]
    problem = ImageProblem(
        images(np.concatenate([getattr(split, part) for part in parts])),
        torch.from_numpy(data["labels"][split.labelled]).to(device),
        len(data["class_names"]),
        values,
        training,
        parameters["seed"],
        CheckpointFile(context.checkpoints),
    )
    model = method.fit(problem, options)
    truth = data["labels"][split.test]
    right = model.predict(images(split.test), test_values).cpu().numpy() == truth
    accuracy = float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))
    scores = Scores(parameters["method"])
    case = parameters["task"], parameters["split"]["budget"], parameters["seed"]
    scores.add(*case, "accuracy", accuracy, len(truth))
    scores.write(context.output)
    if options.trains_network:
        write_tensors(context.output / "network.safetensors", model.network.state_dict())
