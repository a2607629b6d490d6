import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gradio as gr
import pytest
import torch

from benchmarks.visitors import App, Visitor
from flowdemo import sample_digits
from flowdemo.digits import sampling
from flowdemo.ui import temporary, threads, zerogpu
from flowdemo.ui.jobs import QUICK_BUDGET, WEB_BUDGET


@pytest.mark.parametrize(
    ("longest_wait", "order"), [(60, ["quick", "long"]), (0, ["long", "quick"])]
)
def test_long_work_waits_for_quick_work_but_not_for_ever(monkeypatch, longest_wait, order):
    monkeypatch.setattr(threads, "_LONGEST_WAIT_SECONDS", longest_wait)
    finished, has_started, long_is_done = [], threading.Event(), threading.Event()

    def quick():
        has_started.set()
        long_is_done.wait(0.3 if longest_wait else 60)
        finished.append("quick")

    (visitor := threading.Thread(target=threads.on_shared_thread, args=[quick])).start()
    while not (has_started.is_set() and threads._quick_work):
        has_started.wait(0.01)
    threads.Courtesy()()
    finished.append("long")
    long_is_done.set()
    visitor.join()
    assert finished == order


def test_only_the_newest_files_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(temporary, "MAX_FILES", 2)
    monkeypatch.setattr(temporary, "_kept", {})
    for name in "abac":
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "file").touch()
        temporary.keep(str(tmp_path / name / "file"))
    assert sorted(folder.name for folder in tmp_path.iterdir()) == ["a", "c"]


def test_on_zerogpu_only_long_runs_of_heavy_models_borrow_the_gpu(monkeypatch):
    monkeypatch.setenv("FLOWDEMO_DEVICE", "")
    monkeypatch.setattr(zerogpu, "ELSEWHERE", elsewhere := {})
    monkeypatch.setattr(sampling, "ELSEWHERE", elsewhere)
    quota = [True]

    def gpu(duration):
        def in_another_process(work, *arguments):
            if not quota:
                raise gr.Error("You have exceeded your GPU quota")
            quota.pop()
            return pickle.loads(pickle.dumps(work(*pickle.loads(pickle.dumps(arguments)))))

        return lambda work: lambda *arguments: in_another_process(work, *arguments)

    def classic(budget):
        return sample_digits(3, 1, "classic", steps=2, budget=budget).images

    zerogpu.borrow_gpu(gpu, device="cpu")
    on_cpu = classic(QUICK_BUDGET)
    sample_digits(3, budget=WEB_BUDGET)
    assert quota
    assert (classic(WEB_BUDGET) - on_cpu).abs().mean() < 0.01 and not quota
    assert torch.equal(classic(WEB_BUDGET), on_cpu)  # with the quota spent, it runs on the CPU


def test_thirty_visitors_at_once_all_get_the_picture_of_their_seed(url):
    app, small = App(url), {"Samples per digit": 1, "Particles": 100, "Steps": 2}
    orders = [(tab, seed) for tab in ("digits", "flows", "reflow") for seed in (1, 2)]

    def picture(order):
        return Visitor(app).picture(order[0], small | {"Seed": order[1]})

    alone = list(map(picture, orders))
    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(picture, orders * 5)) == alone * 5
    assert len(set(alone)) == len(orders)


@pytest.mark.parametrize("tab", ["digits", "bridges"])
def test_every_slider_at_its_maximum_is_refused(url, tab):
    app = App(url)
    controls = [app.props[each] for each in app.event(tab, "submit")["inputs"]]
    most = {each["label"]: each["maximum"] for each in controls if each.get("maximum")}
    heaviest = {"Solver": "rk4", "Model": "classic", "Target": "checkerboard"}
    with pytest.raises(RuntimeError, match="work limit"):
        Visitor(app).picture(
            tab, most | heaviest | {"Source": "spiral", "Field": "exact"}, "submit"
        )
