"""Whole models at batch 1, NumPy in and out, against PyTorch and ncnn. Weights are random."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vkinteractive as vki

from .measure import cell, require_close, table, times, wall_us
from .peers import ncnn_net, pytorch
from .workers import in_turns

VISION = {"ResNet-18": "resnet18", "MobileNetV2": "mobilenet_v2", "ResNet-50": "resnet50"}
MINILM = "MiniLM, 128 tokens"
MODELS = (*VISION, MINILM)
TOLERANCES = {"float32": 1e-3, "float16": 5e-2}
# PyTorch's float32 convolutions use TF32, and its float16 ones round more often than ours.
PEER_TOLERANCE = 0.2

type Run = Callable[[], np.ndarray]


def dtypes() -> list[str]:
    return ["float32"] if vki.ComputeGraph().device.is_software else list(TOLERANCES)


def model_and_input(name: str) -> tuple[Any, np.ndarray]:
    import torch

    torch.manual_seed(0)
    if name == MINILM:
        from transformers import BertConfig, BertModel

        class HiddenStates(torch.nn.Module):
            def forward(self, tokens: torch.Tensor) -> torch.Tensor:
                return self.encoder(tokens).last_hidden_state

        config = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        model = HiddenStates()
        model.encoder = BertModel(config, add_pooling_layer=False)
        return model.eval(), torch.randint(30_000, (1, 128)).numpy()
    import torchvision

    model, image = getattr(torchvision.models, VISION[name])(), torch.randn(1, 3, 224, 224)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    model(image)  # Sets the batch norms' statistics, so that activations keep a trained model's size.
    return model.eval(), image.numpy()


class Model:
    """Imported and checked. It takes over PyTorch's settings, so it belongs in a process of its own."""

    def __init__(self, name: str, dtype: str) -> None:
        import torch

        torch.set_grad_enabled(False)
        torch.set_num_threads(2)
        self.name, self.dtype = name, getattr(torch, dtype)
        self.module, self.data = model_and_input(name)
        self.expected = self.module(torch.from_numpy(self.data)).numpy()
        self.graph = vki.from_torch(torch.export.export(self.module, (torch.from_numpy(self.data),)), dtype=dtype)
        self.run = partial(self.graph.run, self.data)
        require_close(self.run()[0], self.expected, name, TOLERANCES[dtype])

    def on_cuda(self, transform: Callable[[Any], Any] = lambda module: module) -> Callable[[Any], Any]:
        moved = transform(copy.deepcopy(self.module).cuda().to(self.dtype))
        return lambda x: moved(x.to(self.dtype) if x.is_floating_point() else x)

    def checked(self, peer: Run) -> Run:
        require_close(peer(), self.expected, f"{self.name} in PyTorch", PEER_TOLERANCE)
        return peer


def prepare(name: str, dtype: str) -> Callable[[], tuple[Any, ...]]:
    model = Model(name, dtype)
    runs = [model.run, None, None, name in VISION and ncnn_net.classifier(model.module, model.data, dtype)]
    if pytorch.cuda():
        function = model.on_cuda()
        runs[1:3] = (model.checked(peer(function, model.data)) for peer in (pytorch.round_trip, pytorch.as_cuda_graph))

    def row() -> tuple[Any, ...]:
        ours, *peers = (wall_us(run) / 1000 if run else None for run in runs)
        plan = model.graph.plan()
        cells = (peer and f"{cell(peer)} ({times(peer, ours)})" for peer in peers)
        return name, dtype, ours, *cells, f"{plan.activation_bytes / plan.peak_live_bytes:.2f}"

    return row


def report() -> str:
    header = ("ms (how many times as fast)", "dtype", "Here", "PyTorch eager", "CUDA graph", "ncnn")
    rows = in_turns([partial(prepare, name, dtype) for name in MODELS for dtype in dtypes()])
    return table((*header, "Memory / live set"), rows)
