"""Train the classifier: `python -m diagramnet.documents.classifier.train DATA DETECTOR.onnx OUT.onnx`.

The detector's first layers already tell boxes, wires and arrowheads. They are copied unchanged, and a
small network on the mean and the maximum of each of their channels is added.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx.utils import Extractor
from torch import nn

from ...runtime.atomic import write_bytes
from ...runtime.onnx import open_session
from .examples import examples
from .infer import as_input, reduced

LAYERS = (4, 6)
HIDDEN = 128
STEPS = 800
BATCH = 128


def train(data: Path, detector: Path, out: Path) -> None:
    model = feature_network(detector, LAYERS)
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "features.onnx"))
        session = open_session(Path(folder, "features.onnx"), threads=1)
    features = []
    labels = []
    for _, is_diagram, image in examples(data):
        features.append(session.run(None, {"images": as_input(reduced(image))})[0])
        labels.append(is_diagram)
    write_bytes(out, with_head(model, fit(np.vstack(features), np.array(labels))).SerializeToString())


def feature_network(detector: Path, layers: Sequence[int]) -> onnx.ModelProto:
    """From `images` to `features`, of shape [1, 2 × channels]."""
    maps = [f"/model.{layer}/cv2/act/Mul_output_0" for layer in layers]
    whole = onnx.shape_inference.infer_shapes(onnx.load(detector))
    model = Extractor(whole).extract_model(["images"], maps)
    pooled = []
    for name in maps:
        for pool in "GlobalAveragePool", "GlobalMaxPool":
            pooled.append(f"{name}/{pool}")
            model.graph.node.append(helper.make_node(pool, [name], pooled[-1:]))
    model.graph.node.append(helper.make_node("Concat", pooled, ["pooled"], axis=1))
    model.graph.node.append(helper.make_node("Flatten", ["pooled"], ["features"]))
    return _ending_in(model, "features")


def fit(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """The head's parameters by name. `features` is [examples, features]."""
    torch.manual_seed(0)
    mean = features.mean(0)
    spread = features.std(0) + 1e-4
    inputs = torch.tensor((features - mean) / spread)
    targets = torch.tensor(labels * 0.96 + 0.02).float()  # Some of the real files are not what they seem.
    hidden = nn.Linear(len(mean), HIDDEN)
    last = nn.Linear(HIDDEN, 1)
    head = nn.Sequential(nn.Dropout(0.3), hidden, nn.ReLU(), nn.Dropout(0.3), last)
    optimizer = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = torch.randint(len(inputs), (BATCH,))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(head(inputs[batch])[:, 0], targets[batch]).backward()
        optimizer.step()
        schedule.step()
    learnt = nn.ModuleDict({"hidden": hidden, "last": last}).state_dict()
    return {"mean": mean, "spread": spread} | {name: tensor.numpy() for name, tensor in learnt.items()}


def with_head(model: onnx.ModelProto, parameters: dict[str, np.ndarray]) -> onnx.ModelProto:
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in parameters.items())
    model.graph.node.extend(
        [
            helper.make_node("Sub", ["features", "mean"], ["centred"]),
            helper.make_node("Div", ["centred", "spread"], ["scaled"]),
            helper.make_node("Gemm", ["scaled", "hidden.weight", "hidden.bias"], ["hidden"], transB=1),
            helper.make_node("Relu", ["hidden"], ["active"]),
            helper.make_node("Gemm", ["active", "last.weight", "last.bias"], ["logit"], transB=1),
            helper.make_node("Sigmoid", ["logit"], ["chance"]),
        ]
    )
    return _ending_in(model, "chance")


def _ending_in(model: onnx.ModelProto, output: str) -> onnx.ModelProto:
    del model.graph.output[:]
    model.graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, None]))
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Train the classifier that tells block diagrams from other figures."
    )
    for argument in "data", "detector", "out":
        parser.add_argument(argument, type=Path)
    train(**vars(parser.parse_args()))
