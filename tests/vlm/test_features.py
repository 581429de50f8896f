"""Stored features are used again only for the same tower and the same pixels."""

from dataclasses import replace

import pytest
import torch
from PIL import Image

from diagramnet.vlm.backbone import load_backbone
from diagramnet.vlm.features import FrozenTower

IMAGE = Image.linear_gradient("L").convert("RGB")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("DIAGRAMNET_CACHE", str(tmp_path))
    return tmp_path / "features"


def features(backbone, image=IMAGE):
    return FrozenTower(backbone).with_features(backbone.encoder.prefix(image)).features


def test_nothing_is_stored_unless_asked_for(tiny_model, store):
    assert features(load_backbone(tiny_model)) is not None
    assert not store.exists()


def test_another_model_with_the_same_tower_does_not_run_it(tiny_model, store):
    config = replace(tiny_model, store_features=True, dtype="bfloat16")
    expected = features(load_backbone(config, weights_dtype=torch.float32))
    trained = load_backbone(config)
    trained.model.get_output_embeddings().weight.data += 1
    trained.model.get_image_features = None
    assert torch.equal(features(trained), expected)


def test_other_pixels_other_weights_and_a_damaged_file_miss(tiny_model, store):
    backbone = load_backbone(replace(tiny_model, store_features=True))
    first = features(backbone)
    [path] = store.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert torch.equal(features(backbone), first)
    assert not torch.equal(features(backbone, IMAGE.rotate(90)), first)
    backbone.vision_parameters()[-1].data += 1
    assert not torch.equal(features(backbone), first)
