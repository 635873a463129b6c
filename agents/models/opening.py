"""From a model's name to its back end."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...common.canonical import digest
from ...common.errors import StillwebError
from ...common.registry import Registry
from .base import BY_REPLAY, Backend, Completion, Request, public_name
from .conventions import box_convention
from .hosted.vendors import Server, find_server, vendor_named
from .local.profiles import choose_profile, load_local, load_segmenter
from .model import Model
from .options import ModelOptions
from .relay import RelayBackend, relay_folder
from .tape import Tape


@dataclass(frozen=True)
class ModelChoice:
    """What the user said about the model. The function that makes a back end is given this."""

    model: str | None
    endpoint: str | None
    options: ModelOptions
    """The values of `--model-option`. `options.extra` is a dictionary for a back end's own use."""
    profile: str
    threads: int | None


def _at_a_server(choice: ModelChoice, server: Server | None = None) -> Backend:
    from .hosted.backend import EndpointBackend

    server = server or find_server(choice.model, choice.endpoint)
    assert server
    return EndpointBackend(server.model, server.with_key_from(choice.options.key_variable), choice.options)


BACKENDS = Registry[Callable[[ModelChoice], Backend]](
    "backend",
    {
        "local": lambda choice: load_local(choice.profile, choice.model, choice.threads, choice.options),
        "endpoint": _at_a_server,
        "relay": lambda choice: RelayBackend(Path(relay_folder(choice.model) or ""), choice.options),
    },
)


def backend_name(model: str | None, endpoint: str | None, backend: str | None = None) -> str:
    """The model's name and the endpoint imply a built-in back end."""
    is_served = endpoint is not None or vendor_named(model)
    implied = "endpoint" if is_served else "relay" if relay_folder(model) else "local"
    if backend in BACKENDS.built_in and backend != implied:
        raise StillwebError(
            f"--model and --endpoint, as given, are for the back end {implied}, not {backend}."
        )
    return backend or implied


class _Added:
    """A user's back end. Unless it says that it repeats itself, two seeds do not share its replies."""

    def __init__(self, name: str, choice: ModelChoice) -> None:
        self._backend = BACKENDS[name](choice)
        known_as = {"name": public_name(choice.model or name), "backend": name, **choice.options.identity()}
        self.identity = known_as | getattr(self._backend, "identity", {})
        self.details = {"repeatable": BY_REPLAY} | getattr(self._backend, "details", {})
        if choice.endpoint:
            self.details.setdefault("address", digest(choice.endpoint)[:16])

    def generate(self, request: Request) -> Completion:
        reply = self._backend.generate(request)
        return Completion(reply) if isinstance(reply, str) else reply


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
    backend: str | None = None,
) -> Backend:
    address = endpoint.base if isinstance(endpoint, Server) else endpoint
    choice = ModelChoice(model, address, options or ModelOptions(), profile, threads)
    if isinstance(endpoint, Server):
        return _at_a_server(choice, endpoint)
    name = backend_name(model, endpoint, backend)
    return BACKENDS[name](choice) if name in BACKENDS.built_in else _Added(name, choice)


def open_model(
    *,
    profile: str | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    seed: int = 0,
    segmenter: str | None = None,
    boxes: str | None = None,
    options: Mapping[str, object] | None = None,
    backend: str | None = None,
) -> Model:
    """Open a real model for use outside a run. Its calls are not stored.

    Args:
        profile: `laptop` or `gpu`. By default the model, or else the hardware, decides.
        model: A VLM's name or folder, or `VENDOR:NAME`. By default it is the profile's.
        endpoint: The address of an OpenAI-compatible server.
        seed: The seed of the model's calls.
        segmenter: A SAM model's name or folder. Without it there is no segmenter.
        boxes: How the VLM writes boxes: `thousandths`, `fraction`, `pixels` or `resized`.
        options: The model's options, as `--model-option` takes them.
        backend: A back end of your own, by its registered name or as `module:object`.

    Returns:
        The model.

    Raises:
        StillwebError: A name or an option is unknown, or the model cannot be loaded.
    """
    profile = choose_profile(profile, model or (None if backend == "local" else backend))
    loaded = load_backend(profile, model, endpoint, None, ModelOptions.parse(options), backend)
    sam = None if segmenter is None else load_segmenter(profile, segmenter, None)
    return Model(loaded, Tape(), seed, segmenter=sam, boxes=box_convention(loaded, boxes))
