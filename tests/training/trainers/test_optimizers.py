from copy import deepcopy

import torch

from diagramnet.training.trainers.optimizers import Muon


def weights():
    torch.manual_seed(0)
    return [torch.nn.Parameter(torch.randn(shape)) for shape in [(8, 24), (8, 24), (24, 8), (8,)]]


def ours(parameters):
    groups = [{"params": parameters[:3], "is_matrix": True}, {"params": parameters[3:], "is_matrix": False}]
    return Muon([group | {"lr": 0.1, "weight_decay": 0.1} for group in groups], torch.float32)


def train(parameters, optimizers, steps):
    for step in steps:
        torch.manual_seed(step + 1)
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        for optimizer in optimizers:
            optimizer.step()


def test_it_equals_torchs_muon_for_matrices_and_adamw_for_the_rest():
    actual, expected = weights(), weights()
    train(actual, [ours(actual)], range(3))
    stock = torch.optim.Muon(expected[:3], lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    train(expected, [stock, torch.optim.AdamW(expected[3:], lr=0.1, weight_decay=0.1)], range(3))
    torch.testing.assert_close(actual, expected, atol=0.01, rtol=0)  # torch's works in bf16.


def test_it_resumes_exactly():
    unbroken = weights()
    optimizer = ours(unbroken)
    train(unbroken, [optimizer], range(2))
    resumed = deepcopy(unbroken)
    again = ours(resumed)
    again.load_state_dict(deepcopy(optimizer.state_dict()))
    train(unbroken, [optimizer], [2])
    train(resumed, [again], [2])
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)
