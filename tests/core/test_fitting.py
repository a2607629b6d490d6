from itertools import permutations

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from flowdemo.core.couplings import optimal_pairing
from flowdemo.core.fitting import Recipe, Training, fit
from flowdemo.core.muon import Muon
from flowdemo.core.randomness import built_with_seed


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_fit_recovers_a_linear_map(optimizer, normal):
    truth = normal(16, 16).float() / 4

    def loss(network, _step, generator):
        x = torch.randn(64, 16, generator=generator)
        return (network(x) - x @ truth.T).square().mean()

    recipe = Recipe(1, 400, 64, 0.03, optimizer, ema=0.9)
    training = Training(built_with_seed(lambda: nn.Linear(16, 16), 0), recipe)
    assert list(fit(training, loss)) == list(range(1, 401))
    assert_close(training.result.weight, truth, rtol=0, atol=0.02)


def test_divergence_is_an_error():
    training = Training(nn.Linear(1, 1), Recipe(1, 5, 1, 0.1))
    with pytest.raises(ValueError, match="diverged at step 0"):
        list(fit(training, lambda network, *_: network.weight.sum() * torch.nan))


def test_exponential_decay_matches_torch():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1e-2)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.1 ** (1 / 10))
    recipe = Recipe(10, 7, 64, 1e-2, decay="exponential")
    for step in range(recipe.steps):
        assert recipe.learning_rate_at(step) == pytest.approx(scheduler.get_last_lr()[0])
        optimizer.step()
        if step % 7 == 6:
            scheduler.step()


def test_cycles_repeat_the_shorter_schedule():
    once, twice = Recipe(5, 10, 1, 0.1, warmup=4), Recipe(10, 10, 1, 0.1, warmup=4, cycles=2)
    assert [*map(twice.learning_rate_at, range(100))] == [
        *map(once.learning_rate_at, range(50))
    ] * 2


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="torch has Muon from 2.9")
def test_muon_agrees_with_torch_on_a_matrix(normal):
    ours, theirs = (nn.Parameter(normal(24, 16).float()) for _ in range(2))
    optimizer = Muon([ours], weight_decay=0.1)
    optimizer.param_groups[0]["lr"] = 0.1
    reference = torch.optim.Muon([theirs], 0.1, 0.1, adjust_lr_fn="match_rms_adamw")
    for seed in range(1, 4):
        ours.grad, theirs.grad = (normal(24, 16, seed=seed).float() for _ in range(2))
        optimizer.step()
        reference.step()
    assert_close(ours, theirs, rtol=0, atol=5e-3)  # torch's works in bfloat16


def test_optimal_pairing_beats_every_permutation(normal):
    x0, x1 = normal(6, 2), normal(6, 2, seed=1)
    best = min((x0 - x1[list(order)]).square().sum() for order in permutations(range(6)))
    assert_close((x0 - optimal_pairing(x0, x1)).square().sum(), best)
