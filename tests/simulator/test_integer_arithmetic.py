"""The reference arithmetic is close to real numbers, and every fast path equals it bit for bit."""

import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import erf, expit, softmax

from helpers import python
from stillweb import StillwebError
from stillweb.simulator.encoders.integer import compiled, engines, rules
from stillweb.simulator.encoders.integer.layers import Linear, Norm
from stillweb.simulator.encoders.integer.reference import Reference

REFERENCE = Reference()
SEEDS = st.integers(0, 2**32)
SIZES = st.sampled_from([0.0, 1e-20, 1e-3, 1.0, 30.0, 1e6])


def floats(seed, *shape):
    """With heavy tails, as a transformer's are."""
    return np.random.default_rng(seed).standard_t(3, shape).astype(np.float32)


def layer_of(weights, bias):
    whole, steps = REFERENCE.whole(REFERENCE.rotated(weights), rules.BYTE_LEVELS)
    return Linear.of(whole, steps[:, 0] / rules.rotation_size(weights.shape[1]), bias)


@pytest.fixture(params=["one thread", "three threads", "torch"])
def fast(request, monkeypatch):
    if request.param == "torch":
        pytest.importorskip("torch")
        from stillweb.simulator.encoders.integer.on_gpu import OnDevice

        return OnDevice("cpu")
    monkeypatch.setattr(compiled, "_LEAST_SHARE", 1)
    return compiled.Compiled(1 if request.param == "one thread" else 3)


def assert_equal(fast, name, x, *rest):
    found, wanted = fast.unload(getattr(fast, name)(fast.load(x), *rest)), getattr(REFERENCE, name)(x, *rest)
    assert wanted.dtype == np.float32 and np.isfinite(wanted).all()
    assert (found.shape, found.tobytes()) == (wanted.shape, wanted.tobytes())


@given(
    SEEDS,
    SIZES,
    st.integers(1, 14),
    st.sampled_from([1, 7, 30, 192, 588, 1280]),
    st.sampled_from([1, 17, 64, 300, 600]),
    st.sampled_from([None, *rules.GATES.values()]),
)
def test_linear_layers_are_equal(fast, seed, size, tokens, width, outputs, gate):
    layer = layer_of(floats(seed + 1, outputs, width), floats(seed + 2, outputs))
    assert_equal(fast, "linear", floats(seed, 2, tokens, width) * size, layer, gate)


@given(SEEDS, SIZES, st.sampled_from([0.0, 100.0]), st.sampled_from([1, 5, 384, 8192]))
def test_norms_are_equal(fast, seed, size, shift, width):
    layer = Norm(floats(seed + 1, width), floats(seed + 2, width), 1e-12)
    assert_equal(fast, "norm", floats(seed, 2, 3, width) * size + shift, layer)


@given(
    SEEDS,
    SIZES,
    st.integers(1, 70),
    st.integers(1, 4),
    st.sampled_from([1, 32, 72]),
    st.booleans(),
    st.data(),
)
def test_attention_is_equal(fast, seed, size, tokens, heads, width, is_causal, data):
    mixed = floats(seed, 2, tokens, 3 * heads * width) * size
    assert_equal(fast, "attend", mixed, heads, is_causal, data.draw(st.sampled_from([1, tokens])))


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's instructions")
@pytest.mark.parametrize(
    ("chosen", "features"), [("none", ""), ("avx2", "+avx2,+fma"), ("avxvnni", "+avx2,+fma,+avxvnni")]
)
def test_the_instructions_of_other_cpus_are_equal(tmp_path, chosen, features):
    from llvmlite.binding import get_host_cpu_features

    if chosen != "none" and not get_host_cpu_features()[chosen]:
        pytest.skip(f"this CPU lacks {chosen}")
    code = """
from stillweb.simulator.encoders.integer import compiled, engines
from stillweb.simulator.kernels import tiles
engines.check(compiled.Compiled(1))
print(tiles.CHOSEN.feature)
"""
    cpu = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(code, **cpu) == chosen


def test_a_linear_layer_and_a_norm_are_close_to_real_numbers():
    x, weights, bias = floats(0, 1, 20, 768), floats(1, 50, 768), floats(2, 50)
    x[..., 5] = 300  # One such number would leave the rest a single step, but for the rotation.
    exact = x.astype(float) @ weights.T + bias
    assert np.abs(REFERENCE.linear(x, layer_of(weights, bias)) - exact).max() < 0.03 * exact.std()
    gain, centred = floats(3, 768), x - x.mean(axis=-1, keepdims=True, dtype=float)
    exact = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 0.5) * gain + gain
    assert REFERENCE.norm(x, Norm(gain, gain, 0.5)) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("is_causal", [False, True])
def test_attention_is_close_to_real_numbers(is_causal):
    mixed = np.random.default_rng(0).standard_normal((1, 40, 3 * 2 * 16), np.float32)
    queries, keys, values = mixed[0].astype(float).reshape(40, 3, 2, 16).swapaxes(0, 1)
    scores = np.einsum("qhd,khd->hqk", queries, keys) / 4 - 1e9 * is_causal * (1 - np.tri(40))
    exact = np.einsum("hqk,khd->qhd", softmax(scores, axis=-1), values).reshape(1, 40, 32)
    assert REFERENCE.attend(mixed, 2, is_causal, 40) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("gelu", lambda x: (1 + erf(x / 2**0.5)) / 2),
        ("gelu_pytorch_tanh", lambda x: (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2),
        ("quick_gelu", lambda x: expit(1.702 * x)),
    ],
)
def test_activations_are_close_to_real_numbers(name, share):
    x = np.linspace(-40, 40, 8001, dtype=np.float32)
    assert REFERENCE._gated(x, *rules.GATES[name]) == pytest.approx(x * share(x.astype(float)), abs=5e-5)


@pytest.fixture
def unchecked():
    engines._checked.cache_clear()
    yield
    engines._checked.cache_clear()


@pytest.mark.parametrize("method", ["linear", "norm", "attend"])
def test_a_fast_path_that_is_off_by_one_bit_is_not_used(monkeypatch, unchecked, method):
    right = getattr(compiled.Compiled, method)
    monkeypatch.setattr(compiled.Compiled, method, lambda *given: np.nextafter(right(*given), np.inf))
    monkeypatch.setenv(engines.VARIABLE, "cpu")
    with pytest.warns(UserWarning, match="cpu path failed its check: .* differs from the reference"):
        chosen = engines.engine()
    monkeypatch.setenv(engines.VARIABLE, "reference")
    assert engines.engine() is chosen


def test_a_gpu_that_cannot_be_used_leaves_the_cpu(monkeypatch, unchecked):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is a GPU")
    monkeypatch.setenv(engines.VARIABLE, "cuda")
    with pytest.warns(UserWarning, match="cuda path failed its check: .* The cpu path"):
        engines.engine()
    monkeypatch.setenv(engines.VARIABLE, "cdua")
    with pytest.raises(StillwebError, match="Did you mean 'cuda'"):
        engines.engine()
