"""Finding, checking and fetching the files of the datasets that are not bundled.

pooch is imported where it is used: in a notebook without widgets, importing it prints a warning.
"""

import os
from pathlib import Path

from milpaper.datasets.sources import SOURCES


def data_home() -> Path:
    """The folder of the downloaded datasets: ``MILPAPER_DATA`` if it is set, else the user's cache."""
    import pooch

    return Path(os.environ.get("MILPAPER_DATA") or pooch.os_cache("milpaper")).expanduser()


def faults(collection: str) -> dict[str, str]:
    """The files of a collection that cannot be used, each with the reason."""
    import pooch

    found = {}
    for name, checksum in SOURCES[collection].checksums.items():
        path = data_home() / collection / name
        if not path.is_file():
            found[name] = "is missing"
        elif pooch.file_hash(str(path)) != checksum:
            found[name] = "is corrupt (its checksum is wrong)"
    return found


def locate(collection: str, *, download: bool = False, progress: bool = False) -> Path:
    """Return the folder of a collection, after checking every file in it."""
    import pooch

    folder, source = data_home() / collection, SOURCES[collection]
    for name, fault in faults(collection).items():
        if not download:
            raise FileNotFoundError(
                f"{folder / name} {fault}. Run `milpaper fetch {collection}`, pass download=True, "
                "or set MILPAPER_DATA to a folder that has it."
            )
        url = f"{source.url}/{name}"
        try:
            # pooch writes to a temporary file, which gets its name only after the checksum has passed.
            pooch.retrieve(url, source.checksums[name], name, folder, progressbar=progress)
        except (OSError, ValueError) as error:
            raise OSError(f"Could not download {url}: {error}") from error
    return folder
