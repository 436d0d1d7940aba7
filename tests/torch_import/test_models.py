"""Real models: pretrained from Hugging Face, and the same architectures with random weights, which need no network."""

import os

import pytest

import vkinteractive as vki

from ..helpers import watched_limits
from .helpers import assert_like_pytorch, with_statistics

TOLERANCE = 1e-3
MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
DINOV2 = {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518}


@pytest.fixture(params=["pretrained", "random"])
def load(request, torch):
    """Gives a model by name, or one of the same architecture."""
    import transformers

    def load(kind, name, model_type, **config):
        kind = getattr(transformers, kind)
        if request.param == "random":
            return with_statistics(kind.from_config(transformers.AutoConfig.for_model(model_type, **config)))
        try:
            return kind.from_pretrained(name).eval()
        except OSError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"Hugging Face cannot be reached for {name}: {error}")

    return load


@pytest.fixture
def photo(torch):
    pixels = torch.nn.functional.interpolate(torch.tensor(vki.load_photo()), (224, 224), mode="area")
    return (pixels - torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)) / torch.tensor([0.229, 0.224, 0.225]).view(
        3, 1, 1
    )


def tokens(torch, batch, length):
    """A batch whose last row is padded."""
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, length // 2 + 1 :] = 0
    return {"input_ids": torch.randint(1000, 20000, (batch, length)) * mask, "attention_mask": mask}


def test_resnet_50(torch, load, photo):
    model = load("AutoModelForImageClassification", "microsoft/resnet-50", "resnet", num_labels=1000)
    program = torch.export.export(model, (photo,))
    graph = vki.from_torch(program)
    logits = assert_like_pytorch(graph, model, pixel_values=photo, tolerance=TOLERANCE)["logits"]
    plan = graph.plan()
    # Bias, batch norm, residual sum and relu all run inside the 53 convolutions.
    assert not {"add", "relu"} & {dispatch.origins[0].label for dispatch in plan.dispatches}
    assert plan.activation_bytes <= 1.2 * plan.peak_live_bytes
    narrow = assert_like_pytorch(vki.from_torch(program, dtype="float16"), model, photo, tolerance=2e-2)["logits"]
    assert narrow.argmax() == logits.argmax()


def test_minilm_at_several_lengths(torch, load):
    model = load("AutoModel", "sentence-transformers/all-MiniLM-L6-v2", "bert", **MINILM)
    graph = vki.from_torch(model, tokens(torch, 2, 12), dynamic_shapes="auto")
    shaders = set()
    for batch, length in [(2, 12), (1, 67), (3, 5), (1, 1), (2, 12)]:
        assert_like_pytorch(graph, model, **tokens(torch, batch, length), tolerance=TOLERANCE)
        shaders.add(frozenset(dispatch.shader.source for dispatch in graph.plan().dispatches))
    assert len(shaders) == 1
    assert graph.compare().ok


def test_dinov2(load, photo):
    model = load("AutoModel", "facebook/dinov2-small", "dinov2", **DINOV2)
    assert_like_pytorch(vki.from_torch(model, (photo,)), model, photo, tolerance=TOLERANCE)


@pytest.mark.parametrize(("dtype", "tolerance"), [(None, TOLERANCE), ("float16", 2e-2)])
def test_distilgpt2(torch, load, dtype, tolerance):
    model = load("AutoModelForCausalLM", "distilbert/distilgpt2", "gpt2", n_layer=6)
    graph = vki.from_torch(model, tokens(torch, 1, 8), dynamic_shapes="auto", dtype=dtype)
    for length in (8, 13):
        assert_like_pytorch(graph, model, **tokens(torch, 1, length), tolerance=tolerance)
    assert model.config.use_cache


@pytest.mark.parametrize("storage", ["auto", "texture3d"])
@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_torchvision_with_random_weights(torch, photo, name, storage):
    import torchvision

    model = with_statistics(torchvision.models.get_model(name))
    graph = vki.from_torch(model, (photo,), storage=storage)
    assert_like_pytorch(graph, model, photo, tolerance=TOLERANCE)
    # With random weights the logits depend little on the early layers.
    assert graph.compare().ok


def test_a_models_buffers_have_all_their_barriers(torch):
    import torchvision

    model, image = with_statistics(torchvision.models.resnet18()), torch.randn(1, 3, 32, 32)
    assert_like_pytorch(vki.from_torch(model, (image,), limits=watched_limits()), model, image, tolerance=TOLERANCE)
