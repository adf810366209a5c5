"""Finding, checking and fetching the files of the datasets that are not bundled."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from milpaper.datasets.raw import DATA
from milpaper.datasets.sources import SOURCES

if TYPE_CHECKING:  # in a notebook without widgets, importing pooch prints a warning
    from pooch import Pooch

REGISTRY = DATA / "registry.txt"
RETRIES = 3  # pooch waits one second before the first, and a second longer before each other
TIMEOUT = 30  # seconds of silence from the server


def store() -> "Pooch":
    """All downloadable files. Its `abspath` is ``MILPAPER_DATA`` if that is set, else the user's cache."""
    import pooch

    home = os.environ.get("MILPAPER_DATA") or pooch.os_cache("milpaper")
    found = pooch.Pooch(Path(home).expanduser(), base_url="", retry_if_failed=RETRIES)
    found.load_registry(REGISTRY)
    return found


def files_of(collection: str) -> list[str]:
    """A collection's files, as the registry names them. A bundled one has none."""
    start = SOURCES[collection].files
    return [name for name in store().registry if name.startswith(start)] if start else []


def unusable_files(collection: str) -> list[Path]:
    """Those of a collection's files that are missing, or whose checksum is wrong."""
    from pooch import file_hash

    files = store()
    wanted = {files.abspath / name: files.registry[name] for name in files_of(collection)}
    return [path for path, checksum in wanted.items() if not path.is_file() or file_hash(path) != checksum]


def locate(collection: str, *, download: bool = False, progress: bool = False) -> Path:
    """The path that a downloadable collection's reader takes, after checking every file in it."""
    from pooch import HTTPDownloader

    def save(url: str, temporary: str, files: "Pooch") -> None:
        # Only its owner may read a temporary file. A new one in its place gets ordinary permissions.
        os.remove(temporary)
        HTTPDownloader(progressbar=progress, timeout=TIMEOUT)(url, temporary, files)

    for name in files_of(collection) if download else []:
        try:
            store().fetch(name, downloader=save)
        except (OSError, ValueError) as error:
            raise OSError(f"Could not download {store().get_url(name)}: {error}") from error
    if unusable := unusable_files(collection):
        raise FileNotFoundError(
            f"{unusable[0]} is missing or corrupt. Run `milpaper fetch {collection}`, pass download=True, "
            "or set MILPAPER_DATA to a folder that has it."
        )
    return store().abspath / SOURCES[collection].files
