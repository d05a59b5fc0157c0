import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.network import SetTransformer, pad

CPU = torch.device("cpu")
seeds, sizes = st.integers(0, 2**16), st.integers(1, 32)


@pytest.fixture(scope="module", params=[False, True], ids=["mean", "gated"])
def network(request):
    torch.manual_seed(0)
    built = SetTransformer(Architecture(dimension=12, gated=request.param))
    torch.nn.init.normal_(built.head.weight, std=0.2)
    return built.eval().requires_grad_(False)


def posts(seed, size):
    return list(np.random.default_rng(seed).normal(size=(size, 12)).astype(np.float16))


def logit(network, *sets):
    return network(*pad(sets, CPU))[0].item()


def test_the_shape_is_the_papers():
    shape = Architecture(dimension=384)
    assert (shape.layers, shape.heads, shape.width) == (4, 8, 256)


@given(seeds, sizes, st.randoms(use_true_random=False))
def test_order_does_not_change_a_score(network, seed, size, chance):
    own = posts(seed, size)
    assert logit(network, chance.sample(own, size)) == pytest.approx(logit(network, own), abs=1e-4)


@given(seeds, sizes, st.lists(sizes, min_size=1, max_size=4))
def test_batch_mates_do_not_change_a_score(network, seed, size, others):
    own, mates = posts(seed, size), [posts(n, other) for n, other in enumerate(others)]
    assert logit(network, own, *mates) == pytest.approx(logit(network, own), abs=1e-4)


@given(seeds, sizes, sizes)
def test_whatever_lies_in_the_padding_does_not_change_a_score(network, seed, size, padding):
    own = posts(seed, size)
    padded, mask = pad([own + posts(seed + 1, padding)], CPU)
    mask[:, size:] = False
    assert network(padded, mask).item() == pytest.approx(logit(network, own), abs=1e-4)


def test_different_posts_do_change_a_score(network):
    assert abs(logit(network, posts(0, 3)) - logit(network, posts(1, 3))) > 1e-2


def test_a_layer_computes_what_torchs_own_does(network):
    ours = network.layers[0]
    theirs = torch.nn.TransformerEncoderLayer(256, 8, 1024, dropout=0, batch_first=True)
    attention = theirs.self_attn
    attention.in_proj_weight, attention.in_proj_bias = ours.query_key_value.parameters()
    attention.out_proj, theirs.linear1, theirs.linear2 = ours.mix, ours.widen, ours.narrow
    hidden = torch.randn(2, 5, 256)
    expected = theirs(hidden)
    assert torch.allclose(ours(hidden, torch.ones(2, 5, dtype=torch.bool)), expected, atol=1e-5)


def test_an_empty_set_is_refused_rather_than_scored_nan():
    with pytest.raises(ValueError, match="empty set"):
        pad([posts(0, 2), []], CPU)
