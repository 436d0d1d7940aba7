import pytest


@pytest.fixture
def torch(torch):
    torch.manual_seed(0)
    return torch


@pytest.fixture
def nn(torch):
    return torch.nn
