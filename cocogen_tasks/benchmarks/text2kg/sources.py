"""The published files, pinned. `checksums.txt` lists them as sha256sum does."""

from pathlib import Path

from cocogen_tasks.files.sources import Source

_FOLDER = "cenguix/Text2KGBench/50a3d255371b8817cdff70fd88459ac82b339cfe/data"


def sources_of(corpus: str) -> dict[str, Source]:
    rows = map(str.split, Path(__file__).with_name("checksums.txt").read_text(encoding="utf-8").splitlines())
    return {
        f"text2kgbench/{name}": Source(f"{_FOLDER}/{name}", checksum)
        for checksum, name in rows
        if name.startswith(corpus)
    }
