"""The Training tab: how each model learned, epoch by epoch, from its recorded run."""

import gradio as gr

from flowdemo.core.checks import SettingError
from flowdemo.digits.records import STAGES, find_recorded, read_record, recorded_models
from flowdemo.models import library
from flowdemo.models.checkpoints import read_config
from flowdemo.render.charts import smoothed
from flowdemo.render.diagrams import unet_diagram
from flowdemo.render.records import epoch_sheets
from flowdemo.ui import controls, panels
from flowdemo.ui.jobs import Job, View
from flowdemo.ui.live import LiveTab, Opening

EXPLANATION = r"""
Each model works on the same noise after every epoch, beside its loss. A flow's loss,
$\|v_\theta(x_t, t) - (x_1 - x_0)\|^2$, levels off above zero because many noise–digit pairs pass
through the same $x_t$: no network can do better than their average.
"""
_NOTES = {
    "denoiser": "Stage 1, not yet a flow: one pass from noisy to clean. Its loss stays above zero "
    "for the same reason: several clean digits could lie under the same noise.",
    "classic-time": "Stage 2: told the time, the network can start from pure noise and improve it "
    "step by step. It writes whichever digit it likes, and some are no digit at all.",
    "classic": "Stage 3: told the class too, it writes the digit asked for. One label in ten is "
    "hidden in training, so that the same network gives both velocities that guidance needs.",
    "fast": "The same idea, shaped for a CPU. Its loss is on another scale, as its pixels span −1 "
    "to 1, and it jumps at epoch 50, where the learning rate restarts for a second cycle.",
    "fast-vp": "fast's network and budget on the VP diffusion path. Its targets differ, so the two "
    "losses cannot be compared; the samples can, in the Digits tab.",
    "one-step": "The last stage of fast's student, already reflowed. It learns fast's own pairs "
    "of noise and digit. These do not cross, so its loss, an unsquared distance, has no floor.",
}


def draw(job: Job) -> View:
    record = read_record(folder := find_recorded(job.settings["model"]))
    config, epochs = record.config, record.epochs
    times = [index / max(len(epochs) - 1, 1) for index in range(len(epochs))]
    what = "Clean, noisy and denoised" if config.task == "denoiser" else "Samples"
    titles = [f"{what} after epoch {epoch}" for epoch in epochs]
    samples = panels.sheet(what, times, epoch_sheets(record), titles=titles, holds=True)

    steps, losses = smoothed(record.losses)
    in_epochs = [step / config.recipe["steps_per_epoch"] for step in steps]
    done = len(record.losses) / config.recipe["steps_per_epoch"]
    cursor = [epoch / done for epoch in epochs]
    chart = panels.loss_chart(
        in_epochs, losses, "epoch", done, clock=times, cursor=cursor, aspect=1.3
    )
    clock = panels.clock(
        times,
        label="Epoch",
        name="epoch",
        route=epochs if len(epochs) > 1 else epochs * 2,
        digits=0,
        ends=["first", "last"],
        seconds=6,
        holds=True,
    )
    figures = {
        "parameters": f"{record.parameters / 1e6:.1f} M",
        "MFLOP a pass": f"{config.flops / 1e6:,.0f}",
        "steps": f"{config.steps_done:,}",
        "CPU minutes": f"{config.cpu_seconds / 60:.0f}",
    }
    note = _NOTES.get(job.settings["model"], "")
    scene = {"panels": [samples, chart], "clock": clock, "figures": figures, "note": note}
    is_shipped = folder.parent == library.SHIPPED
    return View(
        scene, calls={"Command": f"python -m training.mnist {folder.name}"} if is_shipped else {}
    )


def _diagram(model: str) -> str:
    try:
        return unet_diagram(read_config(find_recorded(model)))
    except SettingError:  # the player says what is wrong
        return ""


def build(opening: Opening) -> None:
    tab, names = LiveTab(opening, EXPLANATION), recorded_models() or list(STAGES)
    with tab.sidebar:
        choices = [(STAGES.get(name, name), name) for name in names]
        model = gr.Radio(choices, value=names[0], label="Model")
        diagram = gr.HTML(_diagram(names[0]), elem_classes="diagram")
    controls.follow([model], _diagram, diagram)
    tab.connect({"model": model}, draw)
