"""From a model's name to its back end."""

from collections.abc import Mapping

from ...common.errors import StillwebError
from .base import Backend
from .conventions import box_convention
from .hosted.vendors import Server, find_server, vendor_named
from .local.profiles import choose_profile, load_local, load_segmenter
from .model import Model
from .options import ModelOptions
from .relay import RelayBackend, relay_folder
from .tape import Tape


def is_elsewhere(model: str | None, endpoint: str | None) -> bool:
    """Behind a server or a relay, and not in this process."""
    return endpoint is not None or vendor_named(model) is not None or relay_folder(model) is not None


def describe_remote(model: str | None, endpoint: str | None) -> tuple[str, list[str]] | None:
    """Where the model is and what is wrong, without asking it. None for a model in this process."""
    try:
        if server := find_server(model, endpoint):
            key = "with a key" if server.key else "with no key"
            return f"{server.model} at {server.base}, {key}", list(filter(None, [server.missing_key()]))
        folder = relay_folder(model)
    except StillwebError as error:
        return f"{model or 'a model'} at an endpoint", [str(error)]
    return None if folder is None else (f"whoever answers the requests in {folder}", [])


def load_backend(
    profile: str,
    model: str | None,
    endpoint: str | Server | None,
    threads: int | None,
    options: ModelOptions | None = None,
) -> Backend:
    options = options or ModelOptions()
    if server := endpoint if isinstance(endpoint, Server) else find_server(model, endpoint):
        from .hosted.backend import EndpointBackend

        return EndpointBackend(server.model, server.with_key_from(options.key_variable), options)
    if folder := relay_folder(model):
        return RelayBackend(folder, options)
    return load_local(profile, model, threads, options)


def open_model(
    *,
    profile: str | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    seed: int = 0,
    segmenter: str | None = None,
    boxes: str | None = None,
    options: Mapping[str, object] | None = None,
) -> Model:
    """A `Model` for use outside a run. Its calls are not stored."""
    profile = choose_profile(profile, model)
    backend = load_backend(profile, model, endpoint, None, ModelOptions.parse(options))
    sam = None if segmenter is None else load_segmenter(profile, segmenter, None)
    return Model(backend, Tape(), seed, segmenter=sam, boxes=box_convention(backend, boxes))
