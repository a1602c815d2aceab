"""The published files: where they come from, and how they are fetched, checked and cached."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cocogen_tasks.errors import CocogenError

HOST = "https://raw.githubusercontent.com"
COCOGEN = "reasoning-machines/CoCoGen/bd38f89955fcb30eaf4f824191d5be902c725966/data"
EXPLAGRAPHS = "swarnaHub/ExplaGraphs/67ecab19d9a13ab91e09e99bd94e0480b705c1b7/data"
PROPARA = "allenai/aristo-leaderboard/60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f/propara/data"
PROSCRIPT_ARCHIVE = "https://storage.googleapis.com/ai2-mosaic-public/projects/proscript/proscript_v1a.zip"


@dataclass(frozen=True)
class Source:
    """`checksum` is a SHA-256, or `git:` and a git blob id for the one file that is known by nothing else."""

    path: str
    checksum: str

    @property
    def url(self) -> str:
        return f"{os.environ.get('COCOGEN_DATA_URL', HOST).rstrip('/')}/{self.path}"

    def matches(self, file: Path) -> bool:
        content = file.read_bytes()
        if self.checksum.startswith("git:"):
            return self.checksum == "git:" + hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        return self.checksum == hashlib.sha256(content).hexdigest()


SOURCES = {
    "proscript/train.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/train.jsonl", "git:22f114c0ac4fad87459be91f25a433836a913cab"
    ),
    "proscript/dev.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/dev.jsonl",
        "841386f34009b918c7a2dd1abf5c7e7955306f1fe0803560b058f1ff2116ddc3",
    ),
    "propara/train/answers.tsv": Source(
        f"{PROPARA}/train/answers.tsv", "2f2b014aa071583f9180cd8487c855438821abe1c9aae5474ac685854934e8cd"
    ),
    "propara/train/sentences.tsv": Source(
        f"{PROPARA}/train/sentences.tsv", "e14ff5f915ced3c5cf068262050e8cd4b830e137129d452dd40b406fa6f03888"
    ),
    "propara/dev/answers.tsv": Source(
        f"{PROPARA}/dev/answers.tsv", "a496afe5bb2b81ad79b0da7a935f81d5d0a6b4cefc89d865ba09fece38a30217"
    ),
    "propara/dev/sentences.tsv": Source(
        f"{PROPARA}/dev/sentences.tsv", "088906d9f64ce15513350b6985d1e843282928ce1eb17737b205883d7a4cabb1"
    ),
    "propara/test/answers.tsv": Source(
        f"{PROPARA}/test/answers.tsv", "cf1a71f38ccad7609e54b1dcf5cbc6e342ea3d2513490c0c09883d5bd80625d6"
    ),
    "propara/test/sentences.tsv": Source(
        f"{PROPARA}/test/sentences.tsv", "87787ef5fa5d0c3825e428c55e2d3af246a0146a546e7883559f5a2c7f4377e3"
    ),
    "explagraphs/train.tsv": Source(
        f"{EXPLAGRAPHS}/train.tsv", "83eb96f38b1d91d0299924f6050c3ec173a7c5c5a7a3921908cc7fd46d27bba3"
    ),
    "explagraphs/dev.tsv": Source(
        f"{EXPLAGRAPHS}/dev.tsv", "1b7e069501cf6f2d7f5d98fe6f0950ee8bd9a0f1986054ecb23873854993745a"
    ),
    "explagraphs/relations.txt": Source(
        f"{EXPLAGRAPHS}/relations.txt", "fa067901224e660573cb67ea691a96d3d21e20440f1f94ae26341ae645ab799d"
    ),
    "explagraphs/dev_predicted_stance.jsonl": Source(
        f"{COCOGEN}/explagraphs/dev.jsonl", "677760bfb3dd2473c5de251fb9126d591e83ec2dedb7218f16699d44bdbbe7ed"
    ),
    "prompts/proscript_script.txt": Source(
        f"{COCOGEN}/proscript_script_generation/prompt.txt",
        "d6b0b25117d212d7dff1cca1e603aa17c4cde25b19fc7e620bf076725463bc24",
    ),
    "prompts/proscript_edges.txt": Source(
        f"{COCOGEN}/proscript_edge_prediction/prompt.txt",
        "598943e60d5e68db35b2f6a41c95e1a952efe8c7de161591fefe86930bea4da2",
    ),
    "prompts/propara.txt": Source(
        f"{COCOGEN}/propara/prompt.txt", "ea08479f7d881f8645e7ae5ffebd5195c3fa0f35547623cc1559322f35f6d730"
    ),
    "prompts/explagraphs.txt": Source(
        f"{COCOGEN}/explagraphs/prompt.txt", "0a09ab2185dc25e19d5cb951d00ed8b8282e28bf905c22cb9c6546a9410f8872"
    ),
}


def folder() -> Path:
    """Where the data is: `COCOGEN_DATA_DIR`, or else the user's cache."""
    if own := os.environ.get("COCOGEN_DATA_DIR"):
        return Path(own).expanduser()
    return cache_folder()


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("cocogen"))


def is_published(name: str, file: Path) -> bool:
    return name in SOURCES and SOURCES[name].matches(file)


def fetch(name: str) -> Path:
    """The file's path. The cache is checked on every use and mended; `COCOGEN_DATA_DIR` is never written to."""
    file = folder() / name
    if name not in SOURCES:
        if not file.is_file():
            raise CocogenError(f"{file} is missing. It is not downloaded for you: take it from {PROSCRIPT_ARCHIVE}.")
    elif os.environ.get("COCOGEN_DATA_DIR"):
        if not file.is_file():
            raise CocogenError(
                f"{name} is missing from COCOGEN_DATA_DIR ({folder()}). Save {SOURCES[name].url} as {file}, "
                "or unset COCOGEN_DATA_DIR to have it downloaded."
            )
    elif not (file.is_file() and SOURCES[name].matches(file)):
        _download(name, file)
    return file


def _download(name: str, file: Path) -> None:
    import pooch

    source = SOURCES[name]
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
