"""The published files: where they come from, and how they are fetched, checked and cached."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError

HOST = "https://raw.githubusercontent.com"
#: The paper's repository, which holds its prompts and the data as it used them.
COCOGEN = "reasoning-machines/CoCoGen/bd38f89955fcb30eaf4f824191d5be902c725966/data"


@dataclass(frozen=True)
class Source:
    """Where a published file comes from.

    `path` is a URL, or a repository, commit and path on GitHub. `checksum` is a SHA-256, or `git:` and a blob id.
    """

    path: str
    checksum: str
    #: What a result must say of a file that does not come from its authors.
    caveat: str = ""

    @property
    def url(self) -> str:
        if "://" in self.path:
            return self.path
        return f"{os.environ.get('COCOGEN_DATA_URL', HOST).rstrip('/')}/{self.path}"

    def matches(self, file: Path) -> bool:
        content = file.read_bytes()
        if self.checksum.startswith("git:"):
            return self.checksum == "git:" + hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        return self.checksum == hashlib.sha256(content).hexdigest()


def folder() -> Path:
    """Gives the data folder: `COCOGEN_DATA_DIR`, or else the user's cache."""
    if given := os.environ.get("COCOGEN_DATA_DIR"):
        return Path(given).expanduser()
    return cache_folder()


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("cocogen"))


def fetch(name: str, source: Source) -> Path:
    """Gives the path of a published file, and downloads the file if the cached copy is missing or damaged.

    A folder named by `COCOGEN_DATA_DIR` is never written to.
    """
    file = folder() / name
    if os.environ.get("COCOGEN_DATA_DIR"):
        if not file.is_file():
            raise CocogenError(
                f"{name} is missing from COCOGEN_DATA_DIR ({folder()}). Save {source.url} as {file}, "
                "or unset COCOGEN_DATA_DIR to have it downloaded."
            )
    elif not (file.is_file() and source.matches(file)):
        _download(name, source, file)
    return file


def _download(name: str, source: Source, file: Path) -> None:
    import pooch

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # pooch can't check a git blob id, so every file gets its real name only after the check here.
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".download-") as staging:
            fetched = Path(staging, file.name)
            pooch.get_logger().info("Downloading %s", source.url)
            pooch.HTTPDownloader(progressbar=True, timeout=30)(source.url, str(fetched), None)
            if not source.matches(fetched):
                raise OSError("what arrived does not have the pinned checksum")
            fetched.replace(file)
    except OSError as error:
        raise CocogenError(
            f"{name} is missing and could not be downloaded ({error}). On a machine with a network, run `cocogen data` "
            f"and copy its folder here, or save {source.url} as {name} in a folder. Then set COCOGEN_DATA_DIR to it."
        ) from None
