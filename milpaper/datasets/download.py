"""Finding, checking and fetching the files of the datasets that are not bundled.

pooch is imported where it is used: in a notebook without widgets, importing it prints a warning.
"""

import os
from pathlib import Path

from milpaper.datasets.sources import SOURCES, Download

RETRIES = 3  # pooch waits one second before the first, and a second longer before each other
TIMEOUT = 30  # seconds of silence from the server


def data_home() -> Path:
    """The folder of the downloaded datasets: ``MILPAPER_DATA`` if it is set, else the user's cache."""
    import pooch

    return Path(os.environ.get("MILPAPER_DATA") or pooch.os_cache("milpaper")).expanduser()


def folder_of(collection: str) -> Path:
    """Where the downloaded files of a collection belong."""
    source = SOURCES[collection].download
    name = source.folder if source and source.folder else collection
    return data_home() / name


def faults(collection: str) -> dict[str, str]:
    """The files of a collection that cannot be used, each with the reason. A bundled one has none."""
    import pooch

    source = SOURCES[collection].download
    checksums = source.checksums if source else {}
    found = {}
    for name, checksum in checksums.items():
        path = folder_of(collection) / name
        if not path.is_file():
            found[name] = "is missing"
        elif pooch.file_hash(str(path)) != checksum:
            found[name] = "is corrupt (its checksum is wrong)"
    return found


def locate(collection: str, *, download: bool = False, progress: bool = False) -> Path:
    """Return the folder of a collection that is not bundled, after checking every file in it."""
    source = SOURCES[collection].download
    if source is None:
        raise ValueError(f"{collection} is bundled, and so has no folder of downloads.")
    folder = folder_of(collection)
    for name, fault in faults(collection).items():
        if not download:
            raise FileNotFoundError(
                f"{folder / name} {fault}. Run `milpaper fetch {collection}`, pass download=True, "
                "or set MILPAPER_DATA to a folder that has it."
            )
        _fetch(source, name, folder, progress)
    return folder


def _fetch(source: Download, name: str, folder: Path, progress: bool) -> None:
    """pooch writes to a temporary file, which gets its name only after the checksum has passed."""
    import pooch

    def save(url: str, temporary: str, store: pooch.Pooch) -> None:
        # Only its owner may read a temporary file. A new one in its place gets ordinary permissions.
        os.remove(temporary)
        pooch.HTTPDownloader(progressbar=progress, timeout=TIMEOUT)(url, temporary, store)

    store = pooch.Pooch(folder, f"{source.url}/", source.checksums, retry_if_failed=RETRIES)
    try:
        store.fetch(name, downloader=save)
    except (OSError, ValueError) as error:
        raise OSError(f"Could not download {store.get_url(name)}: {error}") from error
