"""ncnn on Vulkan: a torchvision model's layers with zero weights, fused as ncnn's optimiser would fuse them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import has_vulkan_peer

_ACTIVATIONS = {"ReLU": "9=1", "ReLU6": "9=3 -23310=2,0.0,6.0"}


def _layers(model: Any) -> Iterator[list[Any]]:
    """For each layer: its type, its result's name, its inputs' names and its parameters."""
    import torch

    made: dict[Any, list[Any]] = {}
    for node in torch.fx.symbolic_trace(model).graph.nodes:
        module = model.get_submodule(node.target) if node.op == "call_module" else None
        kind = type(module).__name__ if module else getattr(node.target, "__name__", node.op)
        inputs = [made[given] for given in node.all_input_nodes]
        if kind in _ACTIVATIONS and inputs[0][0].startswith("Convolution"):
            inputs[0][3] += f" {_ACTIVATIONS[kind]}"
        elif kind not in ("BatchNorm2d", "Dropout", "flatten", "output"):
            layer_type, parameters = _describe(kind, module)
            made[node] = [layer_type, node.name, [layer[1] for layer in inputs], parameters]
            yield made[node]
            continue
        made[node] = inputs[0]


def _describe(kind: str, m: Any) -> tuple[str, str]:
    match kind:
        case "Conv2d":
            sizes = f"0={m.out_channels} 1={m.kernel_size[0]} 3={m.stride[0]} 4={m.padding[0]} 5=1 6={m.weight.numel()}"
            return ("ConvolutionDepthWise", f"{sizes} 7={m.groups}") if m.groups > 1 else ("Convolution", sizes)
        case "MaxPool2d":
            return "Pooling", f"0=0 1={m.kernel_size} 2={m.stride} 3={m.padding} 5=1"
        case "AdaptiveAvgPool2d" | "adaptive_avg_pool2d":
            return "Pooling", "0=1 4=1"
        case "Linear":
            return "InnerProduct", f"0={m.out_features} 1=1 2={m.weight.numel()}"
    return {"placeholder": "Input", "ReLU": "ReLU", "add": "BinaryOp"}[kind], ""


def _param_text(layers: list[list[Any]]) -> str:
    """An ncnn blob has one reader, so a result with two gets a Split."""
    lines, blobs, unread = [], 0, {}
    for layer_type, name, inputs, parameters in layers:
        lines.append(
            f"{layer_type} {name} {len(inputs)} 1 {' '.join(unread[i].pop() for i in inputs)} {name} {parameters}"
        )
        readers = sum(name in layer[2] for layer in layers)
        unread[name] = [f"{name}.{number}" for number in range(readers)] if readers > 1 else [name]
        blobs += 1 + readers * (readers > 1)
        if readers > 1:
            lines.append(f"Split {name}.split 1 {readers} {name} {' '.join(unread[name])}")
    return "\n".join(["7767517", f"{len(lines)} {blobs}", *lines, ""])


def classifier(model: Any, image: np.ndarray, dtype: str) -> Callable[[], np.ndarray] | None:
    if not has_vulkan_peer("ncnn"):
        return None
    import ncnn

    if not ncnn.get_gpu_count():
        return None
    layers = list(_layers(model))
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = dtype == "float16"
    assert net.load_param_mem(_param_text(layers)) == net.load_model(ncnn.DataReaderFromEmpty()) == 0

    def run() -> np.ndarray:
        with net.create_extractor() as extractor:
            extractor.input(layers[0][1], ncnn.Mat(image[0]))
            return np.array(extractor.extract(layers[-1][1])[1])

    assert run().shape == (1000,)
    return run
