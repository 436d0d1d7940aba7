"""Small models, and the comparison with PyTorch. Nothing here imports PyTorch until it is called."""

import numpy as np


def module_of(function, **parts):
    """A module in eval mode whose forward(x) is `function(x, **parts)`."""
    import torch

    class Model(torch.nn.ModuleDict):
        def forward(self, x):
            return function(x, **self)

    return Model(parts).eval()


def with_statistics(model):
    """In eval mode, with batch norms that do something: new ones leave their input as it is."""
    import torch

    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm) and module.track_running_stats:
            module.running_mean.normal_(0, 0.2)
            module.running_var.uniform_(0.5, 1.5)
            if module.affine:
                module.weight.data.uniform_(0.5, 1.5)
                module.bias.data.normal_(0, 0.2)
    return model.eval()


def assert_like_pytorch(graph, model, *args, tolerance=1e-5, **kwargs):
    """Every output is within `tolerance` of PyTorch's largest element. Returns the run."""
    import torch
    from torch.utils._pytree import tree_leaves

    run = graph.run(*args, **kwargs)
    with torch.no_grad():
        outputs = [output for output in tree_leaves(model(*args, **kwargs)) if torch.is_tensor(output)]
    for actual, output in zip(run, outputs, strict=True):
        expected = output.double().numpy()
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max(), equal_nan=False)
    return run


def labels(graph):
    return [node.origin.label for node in graph.ir.nodes if node.origin.op not in ("input", "constant")]
