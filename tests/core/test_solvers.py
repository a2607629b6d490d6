import math

import pytest
import torch
from torch.testing import assert_close

from flowdemo import Mixture, exact_field, solve
from flowdemo.core.grids import GRIDS, time_grid
from flowdemo.core.paths import PATHS, vp
from flowdemo.core.solvers import ADAPTIVE, SOLVERS

ONE = torch.ones(1, 1, dtype=torch.float64)


def growth(y, t):
    """y' = y cos t, so y = exp(sin t)."""
    return y * t.cos()[:, None]


@pytest.mark.parametrize(
    ("solver", "order"), [("euler", 1), ("midpoint", 2), ("heun", 2), ("rk4", 4)]
)
def test_order_of_convergence(solver, order):
    ends = [solve(growth, ONE, solver, steps).states[-1].item() for steps in (64, 128)]
    coarse, fine = (abs(end - math.exp(math.sin(1))) for end in ends)
    assert math.log2(coarse / fine) == pytest.approx(order, abs=0.06)


@pytest.mark.parametrize("steps", [1, 61, 109])
@pytest.mark.parametrize(
    ("solver", "stages"), [("euler", 1), ("midpoint", 2), ("heun", 2), ("rk4", 4)]
)
def test_fixed_steps_cost_exactly_their_stages(solver, stages, steps):
    run = solve(growth, ONE.float(), solver, steps)
    assert (run.nfe, len(run.times), run.states.dtype) == (stages * steps, steps + 1, torch.float32)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_on_every_path(solver, path, backwards, random_mixture, normal):
    exact, asked = exact_field(random_mixture(0), random_mixture(1), path), []

    def field(x, t):
        assert t.shape == (4,)
        asked.append(t[0].item())
        return exact(x, t)

    run = solve(field, normal(4, 2).float(), solver, 7, 1e-2, backwards=backwards)
    assert run.nfe == len(asked)
    assert min(asked) >= 0 and max(asked) <= 1
    assert run.states.abs().max() < 1e4
    assert run.times[[0, -1]].tolist() == ([1, 0] if backwards else [0, 1])


@pytest.mark.parametrize("solver", ADAPTIVE)
def test_adaptive_runs_report_their_accepted_steps(solver):
    run = solve(growth, ONE, solver, tolerance=1e-6)
    assert len(run.times) > 2 and (run.times.diff() > 0).all()
    assert_close(run.states.flatten(), run.times.sin().exp(), rtol=1e-3, atol=0)
    slopes = (run.times.cos() * run.times.sin().exp())[:-1]
    assert_close(run.velocities.flatten(), slopes, rtol=1e-2, atol=0)


@pytest.mark.parametrize("solver", ["rk4", "dopri5"])
@pytest.mark.parametrize("grid", GRIDS)
def test_backwards_undoes_forwards(solver, grid):
    there = solve(growth, ONE, solver, tolerance=1e-9, grid=grid)
    back = solve(growth, there.states[-1], solver, tolerance=1e-9, grid=grid, backwards=True)
    assert_close(back.states[-1], ONE)


def test_grids():
    assert time_grid("near-data", 2, vp).tolist() == [0, 0.75, 1]
    a, b, _, _ = vp(time_grid("log-snr", 10, vp)[1:-1])
    assert_close((a / b).log(), torch.linspace(-4, 4, 9).double())


def test_the_work_limit_stops_an_adaptive_run():
    calls = []
    with pytest.raises(ValueError, match="work limit of 30"):
        solve(lambda y, t: calls.append(t) or y, ONE, "bosh3", tolerance=1e-12, max_evaluations=30)
    assert len(calls) == 30


def test_the_work_limit_refuses_fixed_steps_before_any_work():
    with pytest.raises(ValueError, match="work limit"):
        solve(lambda *_: pytest.fail("evaluated"), ONE, "rk4", 8, max_evaluations=31)


@pytest.mark.parametrize("solver", ["euler", "dopri5"])
def test_a_nan_field_is_an_error(solver):
    with pytest.raises(ValueError, match="not finite"):
        solve(lambda y, t: y * (0.5 - t).sqrt(), ONE, solver)


@pytest.mark.parametrize("tolerance", [0, -1e-3, math.nan, None, "1e-3"])
def test_bad_tolerance(tolerance):
    with pytest.raises(ValueError, match=r"^tolerance must be"):
        solve(growth, ONE, "dopri5", tolerance=tolerance)


def test_one_euler_step_lands_on_the_mean(random_mixture, normal):
    target = random_mixture(3)
    run = solve(exact_field(Mixture([[0, 0]], [1]), target), normal(5, 2), "euler", steps=1)
    assert_close(run.states[-1], target.mean.expand(5, 2))
