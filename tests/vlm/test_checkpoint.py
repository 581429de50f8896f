import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagramnet.runtime.errors import UserError
from diagramnet.vlm.checkpoint import MANIFEST, read_checkpoint, read_view, write_manifest
from diagramnet.vlm.config import ModelConfig
from diagramnet.vlm.view import View

VIEW = View("pixels", 200_000, 28)


@given(st.integers(100, 4000), st.integers(100, 4000))
def test_the_frame_is_the_one_that_qwens_own_processor_would_give(width, height):
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    assert VIEW.resized((width, height)) == smart_resize(height, width, 28, 28 * 28, VIEW.max_pixels)[::-1]


@given(st.integers(1, 50_000), st.integers(1, 50_000))
def test_any_shape_fits_the_pixel_budget(width, height):
    width, height = VIEW.resized((width, height))
    assert width % 28 == height % 28 == 0
    assert 0 < width * height <= VIEW.max_pixels


def test_a_trained_model_keeps_its_view(tmp_path):
    write_manifest(tmp_path, VIEW)
    config = ModelConfig(str(tmp_path))
    assert read_view(config) == read_view(replace(config, max_pixels=200_000)) == VIEW
    with pytest.raises(UserError, match="trained with box_format=pixels"):
        read_view(replace(config, box_format="normalized"))


def test_an_untrained_model_takes_the_settings_or_else_its_familys(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "qwen2_5_vl"}')
    assert read_view(ModelConfig(str(tmp_path), max_pixels=200_000)) == VIEW
    with pytest.raises(UserError, match="784 or more"):
        read_view(ModelConfig(str(tmp_path), max_pixels=512))


def test_adapters_find_their_base_after_the_run_folder_moves(tmp_path):
    (tmp_path / "run/sft").mkdir(parents=True)
    write_manifest(tmp_path / "run/lora", VIEW, None, str(tmp_path / "run/sft"), ("qa",))
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert read_checkpoint(ModelConfig(str(moved / "lora"))).weights == str(moved / "sft")
    (moved / "sft").rmdir()
    with pytest.raises(UserError, match="which is missing"):
        read_checkpoint(ModelConfig(str(moved / "lora")))


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "JSON"), ("[]", MANIFEST), ("{}", MANIFEST), (json.dumps({"format_version": 99}), "newer")],
)
def test_a_damaged_or_newer_manifest_is_named(tmp_path, content, message):
    (tmp_path / MANIFEST).write_text(content)
    with pytest.raises(UserError, match=message):
        read_view(ModelConfig(str(tmp_path)))


@pytest.mark.parametrize("name", ["missing", "runs/missing", "runs/a/model", "./gone/model"])
def test_a_mistyped_folder_is_not_looked_up_on_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("asked the hub"))
    (tmp_path / "runs").mkdir()
    with pytest.raises(UserError, match="no such model folder"):
        read_view(ModelConfig(name))


@pytest.mark.parametrize(("old", "new"), [('"pixels"', '"xywh"'), ("784", "NaN"), ('"multiple"', '"step"')])
def test_an_edited_view_is_not_guessed_at(tmp_path, old, new):
    write_manifest(tmp_path, View("pixels", 784, 28))
    path = tmp_path / "diagramnet.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=r"diagramnet\.json: view\."):
        read_view(ModelConfig(str(tmp_path)))


@given(st.integers(30, 400), st.integers(30, 400))
def test_a_small_picture_is_enlarged_as_qwens_own_processor_would(width, height):
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    view = replace(VIEW, min_pixels=50_000)
    assert view.resized((width, height)) == smart_resize(height, width, 28, 50_000, VIEW.max_pixels)[::-1]
