"""Whole models at batch 1, NumPy in and out, against PyTorch and ncnn. Weights are random."""

import copy
from functools import partial
from typing import Any

import numpy as np
import torch
import torchvision

import vkinteractive as vki

from .measure import require_close, table, times, wall_us
from .peers import ncnn_net, pytorch

VISION = {"ResNet-18": "resnet18", "MobileNetV2": "mobilenet_v2", "ResNet-50": "resnet50"}
MINILM = "MiniLM, 128 tokens"


class HiddenStates(torch.nn.Module):
    def __init__(self, encoder: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.encoder(tokens).last_hidden_state


def model_and_input(name: str) -> tuple[torch.nn.Module, np.ndarray]:
    torch.manual_seed(0)
    if name == MINILM:
        from transformers import BertConfig, BertModel

        config = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        return HiddenStates(BertModel(config, add_pooling_layer=False)).eval(), torch.randint(30_000, (1, 128)).numpy()
    model, image = getattr(torchvision.models, VISION[name])(), torch.randn(1, 3, 224, 224)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    model(image)  # Sets the batch norms' statistics, so that activations keep a trained model's size.
    return model.eval(), image.numpy()


def on_cuda(model: torch.nn.Module, dtype: str) -> Any:
    moved = copy.deepcopy(model).to("cuda", getattr(torch, dtype))
    return lambda x: moved(x.to(getattr(torch, dtype)) if x.is_floating_point() else x)


@torch.no_grad()
def report() -> str:
    rows = []
    is_software = vki.ComputeGraph().device.is_software
    for name in (*VISION, MINILM):
        model, data = model_and_input(name)
        expected = model(torch.from_numpy(data)).numpy()
        program = torch.export.export(model, (torch.from_numpy(data),))
        for dtype, tolerance in (("float32", 1e-3), ("float16", 5e-2))[: 1 if is_software else 2]:
            graph = vki.from_torch(program, dtype=dtype)
            require_close(graph.run(data)[0], expected, name, tolerance)
            runs = [partial(graph.run, data), None, None, name in VISION and ncnn_net.classifier(model, data, dtype)]
            if pytorch.cuda():
                function = on_cuda(model, dtype)
                runs[1:3] = pytorch.round_trip(function, data), pytorch.as_cuda_graph(function, data)
            ours, eager, captured, ncnn = (wall_us(run) / 1000 if run else None for run in runs)
            plan = graph.plan()
            peers = (peer and f"{peer:.3g} ({times(peer, ours)})" for peer in (eager, captured, ncnn))
            rows.append((name, dtype, ours, *peers, f"{plan.activation_bytes / plan.peak_live_bytes:.2f}"))
    header = (
        "ms (how many times as fast)",
        "dtype",
        "Here",
        "PyTorch eager",
        "CUDA graph",
        "ncnn",
        "Memory / live set",
    )
    return table(header, rows)
