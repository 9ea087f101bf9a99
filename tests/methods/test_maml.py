from dataclasses import replace
from runpy import run_path

import pytest
import torch
from torch.nn import functional

from tests.support.study_folder import ROOT
from transferlab.methods.fewshot.classifiers import adapt, adapt_head
from transferlab.methods.fewshot.encoders import anil, maml
from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.network import BODIES, Encoder

PLAIN = run_path(str(ROOT / "benchmarks" / "maml.py"))
SMALL = {"widths": [3, 4], "dimensions": 6, "ways": 3, "inner_steps": 4, "head_rate": 2}
SMALL |= {"inner_rate": 0.1}


def meta_gradient(meta_loss, network="conv-4", **settings):
    torch.manual_seed(0)
    options = maml.Options(**SMALL | settings)
    encoder = Encoder(9, options.widths, options.dimensions, network).double()
    images = torch.rand(6, 3, 1, 9, 9, dtype=torch.float64)
    return PLAIN["meta_gradient"](PLAIN[meta_loss], encoder, images, options)


@pytest.mark.parametrize("network", BODIES)
@pytest.mark.parametrize("first_order", [False, True])
def test_the_meta_gradient_is_that_of_a_plain_autograd_loop(network, first_order):
    ours, plain = (
        meta_gradient(meta_loss, network, first_order=first_order)
        for meta_loss in ("our_meta_loss", "plain_meta_loss")
    )
    torch.testing.assert_close(ours, plain)


@pytest.mark.parametrize("change", [{"first_order": True}, {"inner_rate": 1e-9}])
def test_the_second_order_and_the_encoders_steps_both_count(change):
    full, other = meta_gradient("our_meta_loss"), meta_gradient("our_meta_loss", **change)
    assert (full - other).norm() > 0.01 * full.norm()


def test_meta_training_takes_no_statistics_from_the_queries():
    images, stored = torch.rand(6, 3, 1, 9, 9), []
    for brightness in 1, 5:
        torch.manual_seed(0)
        encoder = Encoder(9, [3, 4], 6)
        images[:, 1:] *= brightness
        maml.Objective(maml.Options(**SMALL), 0).meta_loss(encoder, images)
        stored.append(torch.cat([buffer.flatten() for buffer in encoder.buffers()]))
    assert stored[0][:3].abs().min() > 0
    torch.testing.assert_close(*stored)


@pytest.mark.parametrize("classifier", [adapt, adapt_head])
def test_a_querys_prediction_does_not_depend_on_the_other_queries(classifier):
    torch.manual_seed(0)
    encoder, images = Encoder(9, [3, 4], 6), torch.randint(255, (9, 9, 9), dtype=torch.uint8)
    images[7:] //= 8
    rows = torch.tensor([[0, 1, 2]]), torch.arange(3), torch.tensor([[4, 5, 6]])
    episodes = Episodes(encoder.embed(images), *rows, 3, images, encoder.train())
    first, second = (
        classifier.classify(
            replace(episodes, query_rows=torch.tensor([asked])), classifier.Options()
        )
        for asked in ([4, 5, 6], [4, 7, 8])
    )
    torch.testing.assert_close(first[0, 0], second[0, 0])
    assert not torch.allclose(first[0, 1], second[0, 1])


def test_anils_gradient_is_that_of_a_plain_autograd_loop():
    options, labels, losses = anil.Options(head_rate=2), torch.arange(4), []
    embeddings = torch.randn(4, 3, 5, dtype=torch.float64, requires_grad=True)
    for support in range(3):
        head = embeddings.new_zeros(4, 5, requires_grad=True)
        for _ in range(options.inner_steps):
            loss = functional.cross_entropy(unit(embeddings[:, support]) @ head.T, labels)
            head = head - 2 * 4 * torch.autograd.grad(loss, head, create_graph=True)[0]
        losses += [
            functional.cross_entropy(unit(embeddings[:, query]) @ head.T, labels)
            for query in {0, 1, 2} - {support}
        ]
    ours, plain = anil.Objective(options, 0)(embeddings, labels), torch.stack(losses).mean()
    torch.testing.assert_close(*(torch.autograd.grad(loss, embeddings) for loss in (ours, plain)))
