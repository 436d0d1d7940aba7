"""Operators that the graph lacks, and that the importer writes in terms of others."""

import math

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import assert_like_pytorch, module_of, with_statistics


def indexed_writes(torch, x):
    rows, columns = torch.tensor([2, 0, -1]), torch.tensor([[1], [-2]])
    y = x.clone()
    y[:, rows] = x[:, :3]
    y[:, [0, 2]] += 1
    y[:, rows, :, columns] = x[0, 0, :2, :3, None, None]
    y[..., rows, columns] = x[:, :, :2, :3] * 2
    y[-1, :, rows[:0]] = 9
    y[x[..., 0] > 0.5] = x[0, 0, 0]
    y.diagonal(-1, 3, 1).neg_()
    repeated = torch.tensor([1, 3, 1])
    return y, x.index_add(1, repeated, x[:, :3], alpha=2), x.index_fill(2, repeated, 7), x.masked_scatter(x > 0, -x)


def scatters(torch, x):
    best = x.argmax(1, keepdim=True)
    some = (x[:1, :3, :4].abs() * 2).long().clamp(max=3)
    pooled, where = torch.nn.functional.max_pool2d(x, 2, return_indices=True)
    return (
        *(x.scatter(1, best, 9.0), x.scatter(-1, some, x * 2), x.scatter_add(1, some, x)),
        *(
            best.scatter_add(2, some[:, :1], some),
            torch.nn.functional.max_unpool2d(pooled, where, 2, output_size=(6, 7)),
        ),
    )


def orders(torch, x):
    ties = (x * 2).long()
    return *x.topk(2, 1), *x.topk(3, largest=False), *x.sort(2, True), *ties.sort(stable=True), x.argsort(1)


def volumes(torch, x):
    functional, volume = torch.nn.functional, x.unflatten(1, (2, -1)).repeat(1, 2, 3, 1, 1)
    weight = torch.linspace(-9, 9, 144).sin().view(4, 2, 3, 2, 3)
    return (
        functional.conv3d(volume, weight, x[0, 0, 0, :4], (2, 1, 2), (2, 0, 1), (2, 1, 1), groups=2),
        functional.conv3d(volume[0, :2], weight, padding="same", dilation=(1, 2, 1)),
        functional.conv_transpose3d(volume, weight, None, (3, 2, 1), (1, 0, 1), (2, 1, 0), 2, (2, 1, 1)),
        functional.avg_pool3d(volume, 3, 2, 1, ceil_mode=True, count_include_pad=False),
        functional.avg_pool3d(x, (2, 3, 2), divisor_override=5),
        functional.max_pool3d(volume, 3, 2, 1),
        functional.adaptive_avg_pool3d(volume, (4, 3, 5)),
        functional.local_response_norm(x, 3, alpha=1.0),
    )


def windows(torch, x):
    functional, options = torch.nn.functional, {"kernel_size": (3, 2), "stride": (2, 3), "padding": 1, "dilation": 2}
    return (
        *functional.adaptive_max_pool2d(x, (4, 3), return_indices=True),
        functional.fold(functional.unfold(x, **options), x.shape[2:], **options),
        functional.interpolate(x, (4, 9), mode="bicubic", antialias=True),
        functional.interpolate(x, (3, 4), mode="bilinear", antialias=True, align_corners=True),
        functional.interpolate(x, scale_factor=0.7, mode="bilinear", antialias=True),
    )


def functions(torch, x):
    holes = x.flip(0).log()
    return (
        *(x.prod(1), x[0, 0, 0].prod(), x.cumprod(-1), (x > 0).prod(2, True), x.logcumsumexp(2)),
        *(torch.cdist(x, x[0] + 1), torch.cdist(x, -x, p=1), (x * 1e30).hypot(x.relu()), x.relu().hypot(x.relu())),
        *(x.fmax(holes), holes.fmin(x), torch.nn.functional.rrelu(x)),
    )


FUNCTIONS = [indexed_writes, scatters, orders, volumes, windows, functions]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_matches_pytorch_at_two_batch_sizes(torch, function):
    model = module_of(lambda x: function(torch, x))
    graph = vki.from_torch(model, (torch.randn(2, 4, 6, 7),), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    for batch in (2, 3):
        assert_like_pytorch(graph, model, torch.randn(batch, 4, 6, 7))


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("length", [7, 1100])
def test_the_top_elements_among_ties_and_nans(torch, length, largest):
    x = torch.full((3, length), -math.inf if largest else math.inf)
    x[0, :7] = torch.tensor([1, math.nan, 1, math.inf, -math.inf, math.nan, -2])
    x[1, 2:] = math.nan
    whole = (torch.randn(2, length) * 2).long()
    whole[0, 2:] = -(2**31) if largest else 2**31 - 1
    for data in (x, whole):
        values, indices = vki.from_torch(module_of(lambda x: x.topk(4, largest=largest)), (data,)).run()
        expected = data.sort(descending=largest, stable=True)
        np.testing.assert_array_equal(values, expected.values[:, :4])
        np.testing.assert_array_equal(indices, expected.indices[:, :4])


@pytest.mark.parametrize("name", ["scatter", "index_put"])
def test_a_write_out_of_range_is_an_error(torch, name):
    writes = {
        "scatter": lambda at: torch.zeros(4).scatter(0, at, 1.0),
        "index_put": lambda at: torch.zeros(4).index_put((at,), torch.ones(2)),
    }
    graph = vki.from_torch(module_of(writes[name]), (torch.tensor([0, 3]),))
    with pytest.raises(vki.Error, match="index 4 is out of range"):
        graph.run([0, 4])


def test_recurrent_cells(torch, nn):
    def forward(x, lstm, gru):
        hidden, cell = lstm(x, lstm(x))
        return gru(hidden, cell), gru(hidden[0])

    model, x = module_of(forward, lstm=nn.LSTMCell(3, 4), gru=nn.GRUCell(4, 4, bias=False)), torch.randn(2, 3)
    assert_like_pytorch(vki.from_torch(model, (x,)), model, x)


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("layer", ["Conv3d", "ConvTranspose3d"])
def test_a_3d_convolution_with_its_batch_norm(torch, nn, layer, decomposed):
    model = with_statistics(nn.Sequential(getattr(nn, layer)(2, 4, 2, groups=2), nn.BatchNorm3d(4)))
    program = torch.export.export(model, (torch.randn(1, 2, 3, 4, 5),), dynamic_shapes=({2: torch.export.Dim.AUTO},))
    graph = vki.from_torch(program.run_decompositions() if decomposed else program)
    for depth in (3, 20):
        assert_like_pytorch(graph, model, torch.randn(1, 2, depth, 4, 5))
