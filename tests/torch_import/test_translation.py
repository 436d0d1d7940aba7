"""What from_torch makes of operators: decompositions, writes in place, batch norms and float16."""

import math
from dataclasses import replace

import numpy as np
import pytest

import vkinteractive as vki

from .helpers import assert_like_pytorch, labels, module_of, with_statistics


def written_in_parts(torch, x):
    y = x.clone()
    y[:, 1:3] = 5
    y[-1] += 1
    y[..., 1::2] *= 2
    y[y > 6] = 0
    return y


def written_under_a_view(torch, x):
    y = x + 1
    flat = y.view(-1)
    y.mul_(2)
    return flat


def written_under_a_view_that_no_schema_marks(torch, x):
    y = x + 1
    views = torch.einsum("bcij->bcji", y), torch.dropout(y, 0.5, False), y.type_as(x), torch.atleast_2d(y)
    y.mul_(2)
    return views


def written_under_a_second_operands_view(torch, x):
    y = x[0] + 1
    spread = torch.broadcast_tensors(x, y)[1]
    y.mul_(2)
    return spread


def written_under_a_view_from_a_block(torch, x):
    y = x + 1
    with torch.autocast("cpu", enabled=False):
        flat = y.view(-1)
    y.mul_(2)
    return flat


def huge_whole_numbers(torch, x):
    return x * 2**63, x / 2**62, torch.full_like(x, 2**62), (x * 1e12).clamp(max=2**63 - 1)


def int16_wraps(torch, x):
    return x.to(torch.int16) * 20_000, (x * 1e5).int().to(torch.int16)


def written_in_a_narrower_type(torch, x):
    y = (x * 20).to(torch.int8)
    y += (x > 0).int() * 100
    return y


def inside_blocks(torch, x):
    with torch.autocast("cpu", enabled=False), torch.enable_grad():
        return x.sin() + 1


def attention(torch, x):
    attend = torch.nn.functional.scaled_dot_product_attention
    hides_some_rows = x[0, 0, :, :1] > x[0, 0].amin(0) + 1.5
    shared = x[:, :2]
    return (
        attend(x, x, x, is_causal=True),
        attend(x, x, x, hides_some_rows),
        attend(x, shared, shared, x[0, 0], scale=0.3, enable_gqa=True),
    )


def sentinels(torch, x):
    least, positions = torch.iinfo(torch.int64).min, torch.arange(6)
    limits = torch.tensor([2, -least - 1] * 3)
    return x[..., 1 : -least - 1], positions.masked_fill(x[0, 0] > 1, least).amax(0), positions.minimum(limits)


def rare_functions(torch, x):
    small = x.tanh() * 0.9
    return x.sinh(), x.cosh(), x.asinh(), (x.abs() + 1).acosh(), small.asin(), small.acos(), small.atanh(), x.exp2()


def composites(torch, x):
    functional = torch.nn.functional
    return (
        *(functional.mish(x), functional.glu(x, 1), functional.normalize(x), functional.instance_norm(x)),
        *(functional.unfold(x, 3), torch.einsum("bcij,bcjk->bik", x, x), x.logsumexp(1), x.diagonal(-1, 1, 3)),
        *(x[0, 0].t(), x.clamp_min(0.5), x.clamp_max(x[0]), x.erfc(), x.new_empty(3).zero_() + 1),
    )


@pytest.mark.parametrize(
    "function",
    [
        written_in_parts,
        written_under_a_view,
        written_under_a_view_that_no_schema_marks,
        written_under_a_second_operands_view,
        written_under_a_view_from_a_block,
        written_in_a_narrower_type,
        huge_whole_numbers,
        int16_wraps,
        inside_blocks,
        attention,
        sentinels,
        rare_functions,
        composites,
    ],
)
def test_matches_pytorch(torch, function):
    model, x = module_of(lambda x: function(torch, x)), torch.randn(2, 4, 6, 6)
    assert_like_pytorch(vki.from_torch(model, (torch.randn_like(x),)), model, x)


def test_recurrent_layers_unroll(torch, nn):
    model = module_of(lambda x, lstm, gru: gru(lstm(x)[0]), lstm=nn.LSTM(3, 4, bidirectional=True), gru=nn.GRU(8, 2))
    x = torch.randn(3, 2, 3)
    assert_like_pytorch(vki.from_torch(model, (x,)), model, x)


def test_a_transformer_takes_any_mask_without_a_hint(torch, nn):
    model = nn.Transformer(8, 2, 1, 1, 8, batch_first=True).eval()
    given = {"src": torch.randn(2, 3, 8), "tgt": torch.randn(2, 4, 8)}
    graph = vki.from_torch(model, given | {"tgt_mask": model.generate_square_subsequent_mask(4)})
    for mask in (model.generate_square_subsequent_mask(4), torch.randn(4, 4)):
        assert_like_pytorch(graph, model, **given, tgt_mask=mask)


def test_layers_stay_whole_and_the_program_is_not_decomposed(torch, nn, monkeypatch):
    monkeypatch.delattr(torch.export.ExportedProgram, "run_decompositions")
    layers = [nn.Linear(4, 8), nn.ReLU(inplace=True), nn.Dropout(), nn.LayerNorm(8), nn.GELU(), nn.Softmax(-1)]
    graph = vki.from_torch(nn.Sequential(*layers).eval(), (torch.randn(2, 3, 4),))
    assert labels(graph) == ["linear", "relu", "layer_norm", "gelu", "softmax"]


PRODUCTS = {
    "no bias": lambda nn: (nn.Conv2d(4, 6, 3, bias=False), nn.BatchNorm2d(6), (2, 4, 5, 5)),
    "grouped": lambda nn: (nn.Conv2d(4, 6, 3, padding="same", groups=2), nn.BatchNorm2d(6, 0.1), (2, 4, 5, 5)),
    "transposed": lambda nn: (nn.ConvTranspose2d(4, 6, 2, 2, groups=2), nn.BatchNorm2d(6), (1, 4, 3, 3)),
    "1D": lambda nn: (nn.Conv1d(4, 6, 3), nn.BatchNorm1d(6, affine=False), (2, 4, 7)),
    "linear": lambda nn: (nn.Linear(4, 6), nn.BatchNorm1d(6), (3, 4)),
}


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("name", PRODUCTS)
def test_batch_norm_folds_and_the_activation_fuses(torch, nn, name, decomposed):
    product, norm, shape = PRODUCTS[name](nn)
    model, x = with_statistics(nn.Sequential(product, norm, nn.ReLU())), torch.randn(shape)
    program = torch.export.export(model, (x,))
    graph = vki.from_torch(program.run_decompositions() if decomposed else program)
    assert_like_pytorch(graph, model, x)
    assert [label for label in labels(graph) if "batch_norm" in label] == ["fold_batch_norm"]
    running = [[origin.label for origin in dispatch.origins] for dispatch in graph.plan().dispatches]
    assert len(running[-1]) >= 2
    assert not any("fold_batch_norm" in each for each in running)


def test_batch_norm_stays_where_folding_would_be_wrong(torch, nn):
    def forward(x, conv, linear, first, second, third):
        shared = conv(x)
        return first(shared) + shared, second(linear(x)), third(conv(x))

    norms = {"first": nn.BatchNorm1d(4), "second": nn.BatchNorm1d(4)}
    norms["third"] = nn.BatchNorm1d(4, track_running_stats=False)
    model = with_statistics(module_of(forward, conv=nn.Conv1d(4, 4, 1), linear=nn.Linear(4, 4), **norms))
    x = torch.randn(2, 4, 4)
    graph = vki.from_torch(model, (x,))
    assert_like_pytorch(graph, model, x)
    assert "fold_batch_norm" not in labels(graph)


def test_float16_folds_statistics_that_only_float32_holds(torch, nn):
    model, x = with_statistics(nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8))), torch.randn(1, 3, 6, 6)
    model[0].weight.data *= 1e5
    model[1].running_var *= 1e10
    run = assert_like_pytorch(vki.from_torch(model, (x,), dtype="float16"), model, x, tolerance=3e-3)
    assert run[0].dtype == np.float16


@pytest.mark.parametrize("style", ["product", "fill", "where", "constant", "infinite"])
def test_float16_keeps_masks_of_the_least_float32(torch, nn, style):
    least = torch.finfo(torch.float32).min
    hidden = torch.ones(5, 5, dtype=torch.bool).triu(int(style == "infinite"))  # else the first row wholly
    constant = hidden * least

    def forward(x, linear):
        scores = linear(x) @ x.T
        masked = {
            "product": lambda: scores + hidden.float() * least,
            "fill": lambda: scores.masked_fill(hidden, least),
            "where": lambda: torch.where(hidden, torch.full((), least), scores),
            "constant": lambda: scores + constant,
            "infinite": lambda: scores.masked_fill(hidden, -math.inf),
        }[style]()
        return masked.softmax(-1) @ x

    model, x = module_of(forward, linear=nn.Linear(8, 8)), torch.randn(5, 8)
    graph = vki.from_torch(model, (x,), dtype="float16")
    assert_like_pytorch(graph, model, x, tolerance=5e-3)
    products = [node for node in graph.ir.nodes if node.origin.label in ("linear", "matmul")]
    assert [node.values[0].dtype for node in products] == [np.float16] * 3


@pytest.mark.parametrize("square", [lambda y: y.pow(2), lambda y: y * y, lambda y: y.square()], ids=range(3))
def test_float16_squares_do_not_overflow(torch, nn, square):
    def forward(x, linear):
        y = linear(x)
        return y * square(y).mean(-1, keepdim=True).rsqrt()

    model, x = module_of(forward, linear=nn.Linear(8, 8)), 2000 * torch.randn(3, 8)
    assert_like_pytorch(vki.from_torch(model, (x,), dtype="float16"), model, x, tolerance=3e-3)


OUTSIDE_FLOAT16 = {
    "eps": lambda y: (y.relu() + 1e-10).log(),
    "floor": lambda y: y.clamp(min=1e-10).log(),
    "temperature": lambda y: (y / 1e-6).softmax(-1),
    "whole number": lambda y: y * 1_000_000 / 1_000_000,
    "size": lambda y: y * y.numel() / y.numel(),
    "added mask": lambda y: (y[:4, :4] * 0 - 1e9).addmm(y[:4], y[:4].T).softmax(-1)[:, :1].isnan() + y[:4],
}


@pytest.mark.parametrize("name", OUTSIDE_FLOAT16)
def test_float16_keeps_numbers_that_it_cannot_hold(torch, nn, name):
    model = module_of(lambda x, linear: OUTSIDE_FLOAT16[name](linear(x)), linear=nn.Linear(8, 8, bias=False))
    nn.init.eye_(model.linear.weight)
    graph = vki.from_torch(model, (torch.randn(6, 8),), dtype="float16", dynamic_shapes="auto")
    assert_like_pytorch(graph, model, torch.randn(5000, 8).half().float(), tolerance=3e-3)


def test_float16_keeps_a_product_of_positions_and_frequencies(torch):
    frequencies = 0.7 ** torch.arange(8)[None]
    model, positions = module_of(lambda x: (x[:, None].float() @ frequencies).sin()), torch.arange(5001, 5009)
    assert_like_pytorch(vki.from_torch(model, (positions,), dtype="float16"), model, positions, tolerance=3e-3)


@pytest.mark.parametrize(
    ("given", "asked", "expected"),
    [
        ("float16", None, "float16"),
        ("float16", "float32", "float32"),
        ("bfloat16", None, "float32"),
        ("float64", None, "float32"),
    ],
)
def test_models_of_other_float_types(torch, nn, given, asked, expected):
    model = with_statistics(nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Tanh())).to(getattr(torch, given))
    x = torch.randn(3, 4).to(getattr(torch, given))
    run = assert_like_pytorch(vki.from_torch(model, (x,), dtype=asked), model, x, tolerance=2e-2)
    assert run[0].dtype == expected


@pytest.mark.parametrize("decomposed", [False, True])
def test_a_weight_too_large_for_one_buffer(torch, nn, monkeypatch, decomposed):
    monkeypatch.setattr("vkinteractive.torch_import.decompositions.layers._MOST_WEIGHTS", 4096)
    model, ids = nn.Sequential(nn.Embedding(700, 16), nn.Linear(16, 700)).eval(), torch.tensor([0, 699, 350])
    program = torch.export.export(model, (ids,))
    limits = replace(vki.devices()[0].limits, max_buffer_bytes=32768)
    graph = vki.from_torch(program.run_decompositions() if decomposed else program, limits=limits)
    assert_like_pytorch(graph, model, ids)
    assert "cat" in labels(graph)


@pytest.mark.parametrize("name", ["mul", "add", "pow"])
def test_int64_arithmetic_that_outgrows_32_bits_is_an_error(torch, name):
    functions = {"mul": lambda x: x * 100_000, "add": lambda x: x + (2**31 - 2000), "pow": lambda x: x**3}
    model, small = module_of(functions[name]), torch.tensor([-3, 0, 1290])
    graph = vki.from_torch(model, (small,))
    with pytest.raises(vki.Error, match=f"{name}: a result does not fit the 32 bits"):
        graph.run(torch.tensor([-3, 0, 30_000]))
    assert graph.run(small)[0].tolist() == model(small).tolist()


def test_a_cast_to_int64_that_does_not_fit_is_an_error(torch):
    model = module_of(lambda x: x.long().clamp(min=-(2**31)))
    fitting = torch.tensor([-(2.0**31), 2.0**31 - 128, -1.5, -np.inf])
    graph = vki.from_torch(model, (fitting,))
    for large in (2.0**31, -1e10):
        with pytest.raises(vki.Error, match="does not fit the 32 bits"):
            graph.run(torch.tensor([0, 0, 0, large]))
    assert graph.run(fitting)[0].tolist() == [-(2**31), 2**31 - 128, -1, -(2**31)]


def test_scattered_sums_of_int64_that_do_not_fit_are_an_error(torch):
    model = module_of(lambda x: x.scatter_add(0, torch.zeros_like(x), x))
    graph = vki.from_torch(model, (torch.tensor([1, 2]),))
    assert graph.run()[0].tolist() == [4, 2]
    with pytest.raises(vki.Error, match="does not fit the 32 bits"):
        graph.run(torch.tensor([2**30, 2**30]))
