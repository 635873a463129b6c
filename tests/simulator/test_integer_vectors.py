"""The real integer encoders give these bytes on every machine. CI runs this on Windows and Arm too."""

import pytest

from stillweb.common.canonical import sha256
from stillweb.simulator.encoders.lazy import INT8_MINILM, INT8_SIGLIP2, LazyEncoder
from stillweb.simulator.storage.probes import probe_picture

pytestmark = [pytest.mark.models(extra="int8"), pytest.mark.filterwarnings("error:The integer encoders")]
TEXT = "A red maple leaf, 6,746 m above Ørvik and 東京"


@pytest.mark.parametrize(
    ("spec", "modality", "role", "expected"),
    [
        pytest.param(INT8_SIGLIP2, "image", "image", "f9342eed01bf4081", id="picture"),
        pytest.param(INT8_SIGLIP2, "image", "query", "3c373dabd45dd0f1", id="description"),
        pytest.param(INT8_MINILM, "text", "query", "801414b52b4d1ad8", id="sentence"),
    ],
)
def test_a_real_vector(spec, modality, role, expected):
    """The network's own output has 21 bits a number, so it shows what rounding to 8 bits would hide."""
    encoder, inputs = LazyEncoder(spec, modality), [probe_picture() if role == "image" else TEXT]
    assert sha256(encoder.network().embed(inputs, role).astype("<i4").tobytes())[:16] == expected
