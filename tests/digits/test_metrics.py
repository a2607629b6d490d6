import pytest
import torch
from scipy.linalg import sqrtm

from flowdemo.core.fitting import Recipe
from flowdemo.digits.data import Digits
from flowdemo.digits.evaluation import Closeness
from flowdemo.digits.metrics import coverage, frechet_distance, psnr
from flowdemo.digits.scoring import floor


def test_fid_agrees_with_scipys_matrix_root(normal):
    ours, theirs = normal(300, 5) @ normal(5, 5, seed=1), normal(400, 5, seed=2) + 0.5
    a, b = ours.T.cov().numpy(), theirs.T.cov().numpy()
    shift = (ours.mean(0) - theirs.mean(0)).square().sum().item()
    expected = shift + (a + b - 2 * sqrtm(a @ b)).trace().real
    assert frechet_distance(ours, theirs.mean(0), theirs.T.cov()) == pytest.approx(expected)


def test_dropping_half_of_the_data_halves_recall_not_precision(normal):
    real = normal(1000, 2) + torch.tensor([[20.0, 0], [-20, 0]]).repeat(500, 1)
    samples = normal(1000, 2, seed=1) + torch.tensor([20.0, 0])
    assert coverage(samples, real) > 0.95
    assert coverage(real, samples) == pytest.approx(0.5, abs=0.03)


def test_a_few_copies_are_noticed(normal):
    training, test, fresh = (Digits(normal(500, 8, 8, seed=s), torch.zeros(500)) for s in range(3))
    honest = Closeness.of(test, training)
    assert not Closeness.of(fresh, training).is_closer_than(honest)
    fresh.images[:15] = training.images[:15]
    assert Closeness.of(fresh, training).is_closer_than(honest)


def test_psnr():
    assert psnr(torch.full((1, 28, 28), 0.1), torch.zeros(1, 28, 28)).item() == pytest.approx(20)


def test_the_classifier_reads_real_digits():
    assert floor().accuracy > 0.992


def test_an_epoch_visits_each_image_once():
    digits, recipe = Digits(torch.zeros(10, 1, 1), torch.arange(10)), Recipe(2, 3, 4, 0.1)
    visited = torch.cat([digits.batch(recipe, step).labels for step in range(6)]).tolist()
    assert sorted(visited[:10]) == sorted(visited[10:]) == list(range(10))
    assert visited[:10] != visited[10:]
