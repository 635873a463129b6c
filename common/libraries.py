"""The versions of the libraries that are installed, for records and cache keys."""

from importlib.metadata import PackageNotFoundError, version


def installed_versions(libraries: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for library in libraries:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            continue
    return versions
