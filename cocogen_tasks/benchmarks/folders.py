"""Where a benchmark's files are: the published ones, or a folder of the user's own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from cocogen_tasks import sources
from cocogen_tasks.errors import CocogenError, not_one_of

SAMPLE = Path(__file__).with_name("sample")
SUFFIXES = (".jsonl", ".json", ".csv", ".tsv")


class Folder(ABC):
    splits: Sequence[str]
    #: The files read so far that are not, byte for byte, the published ones.
    unpublished: set[str]

    @abstractmethod
    def file(self, name: str) -> Path: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def split_file(self, split: str, published_name: str) -> Path: ...

    def check(self, split: str) -> None:
        if split not in self.splits:
            raise not_one_of("cocogen_split value", split, self.splits)


class PublishedFolder(Folder):
    def __init__(self, family: str, splits: Sequence[str]) -> None:
        self.family, self.splits, self.unpublished = family, splits, set()

    def fetch(self, name: str) -> Path:
        path = sources.fetch(name)
        if not sources.is_published(name, path):
            self.unpublished.add(name)
        return path

    def file(self, name: str) -> Path:
        return self.fetch(f"{self.family}/{name}")

    def has(self, name: str) -> bool:
        return f"{self.family}/{name}" in sources.SOURCES

    def split_file(self, split: str, published_name: str) -> Path:
        return self.file(published_name)


class OwnFolder(Folder):
    """Holds a file per split, such as `train.csv` and `test.csv`, directly or in a subfolder named for the family."""

    def __init__(self, root: Path, family: str) -> None:
        if not root.is_dir():
            raise CocogenError(f"cocogen_data must be a folder, and {root} is not one.")
        self.root = root / family if (root / family).is_dir() else root
        self.unpublished = set()
        self._files: dict[str, list[Path]] = {}
        for path in sorted(self.root.iterdir()):
            if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
                self._files.setdefault(path.stem.lower(), []).append(path)
            elif (path / "answers.tsv").is_file():
                self._files.setdefault(path.name.lower(), []).append(path / "answers.tsv")
        self.splits = [name for name in self._files if not name.endswith("_predicted_stance")]

    def check(self, split: str) -> None:
        if split not in self.splits:
            raise CocogenError(
                f"{self.root} has no {split} examples. Add {split}.jsonl, .json, .csv or .tsv"
                + (f", or choose one of its splits: {', '.join(self.splits)}." if self.splits else ".")
            )

    def file(self, name: str) -> Path:
        self.unpublished.add(name)
        return self.root / name

    def has(self, name: str) -> bool:
        return (self.root / name).is_file()

    def split_file(self, split: str, published_name: str) -> Path:
        path, *others = self._files[split]
        if others:
            raise CocogenError(f"Both {path} and {others[0]} could be the {split} examples. Keep one of them.")
        return self.file(path.relative_to(self.root).as_posix())
