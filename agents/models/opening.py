"""From a model's name to its back end."""

from ...corpus.errors import StillwebError
from ..model import Model
from ..tape import Tape
from .base import Backend
from .conventions import box_convention
from .options import ModelOptions
from .profiles import choose_profile, load_local, load_segmenter


def load_backend(
    profile: str,
    model: str | None,
    endpoint: str | None,
    threads: int | None,
    options: ModelOptions | None = None,
) -> Backend:
    if endpoint is None:
        return load_local(profile, model, threads, options or ModelOptions())
    if model is None:
        raise StillwebError("With an endpoint, also give the name by which the server knows the model.")
    from .endpoint import EndpointBackend

    return EndpointBackend(model, endpoint)


def open_model(
    *,
    profile: str | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    seed: int = 0,
    segmenter: str | None = None,
    boxes: str | None = None,
) -> Model:
    """A `Model` for use outside a run. Its calls are not stored."""
    profile = choose_profile(profile, model)
    backend = load_backend(profile, model, endpoint, None)
    sam = None if segmenter is None else load_segmenter(profile, segmenter, None)
    return Model(backend, Tape(), seed, segmenter=sam, boxes=box_convention(backend, boxes))
