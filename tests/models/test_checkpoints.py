import json
import os
import shutil

import pytest
import torch

from flowdemo import flow, sample_digits
from flowdemo.core.fitting import Recipe
from flowdemo.models import checkpoints, library
from flowdemo.models.classic import ClassicUNet

SHIPPED = sorted(library.SHIPPED.glob("*/"))


@pytest.mark.parametrize("folder", SHIPPED, ids=lambda folder: folder.name)
def test_shipped_checkpoints_open_and_finished_their_recipes(folder):
    config = checkpoints.read_config(folder)
    losses = checkpoints.read_tensors(folder / checkpoints.RECORD)["losses"]
    assert len(losses) == config.steps_done == Recipe(**config.recipe).steps
    assert all(weight.isfinite().all() for weight in checkpoints.load(folder).parameters())


def test_weights_are_small_and_hold_no_pickles():
    files = [file for folder in SHIPPED for file in folder.iterdir()]
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 40 * 2**20


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ((128, False, False), 7_891_073),
        ((64, True, False), 1_996_417),
        ((64, True, True), 2_019_201),
    ],
)
def test_classic_unets_have_the_prescribed_size(arguments, count):
    assert sum(weight.numel() for weight in ClassicUNet(*arguments).parameters()) == count


def rewrite(**changes):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", os.remove, "fast/model.safetensors cannot be read"),
        ("model.safetensors", lambda file: os.truncate(file, 9000), "safetensors is truncated"),
        (
            "model.safetensors",
            lambda file: file.write_text("version https://git-lfs.github.com/spec/v1\n"),
            "git lfs pull",
        ),
        ("config.json", rewrite(format_version=2), "fast/config.json is of a newer format"),
        ("config.json", rewrite(arguments={"width": 8}), "does not match its config"),
        ("config.json", lambda file: file.write_text("{"), "fast/config.json is damaged"),
    ],
)
def test_a_damaged_checkpoint_names_its_file(weights, name, damage, message):
    damage(weights / "fast" / name)
    with pytest.raises(ValueError, match=message):
        sample_digits(1)
    assert flow(field="learned", particles=10, layers=[]).panels[0].title == "Learned"


def test_a_full_disk_leaves_the_old_files_whole(tmp_path, monkeypatch):
    checkpoints.replace_files(tmp_path, {"a": b"old", "b": b"old"})
    outcomes = iter([None, OSError("No space left on device")])

    def fsync(_descriptor):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        checkpoints.replace_files(tmp_path, {"a": b"new", "b": b"new"})
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "a": b"old",
        "b": b"old",
    }


def test_a_users_checkpoint_is_listed_beside_the_shipped_one(weights, tmp_path):
    shutil.copytree(weights / "fast", tmp_path / "runs" / "fast")
    library.add(tmp_path / "runs")
    assert {"fast", "runs/fast"} <= set(library.names("digits"))
    assert torch.equal(sample_digits(3, model="runs/fast").images, sample_digits(3).images)


def test_text_never_names_a_folder():
    with pytest.raises(ValueError, match="model must be one of"):
        sample_digits(3, model=str(library.SHIPPED / "fast"))
