"""Where a benchmark's files are: the published ones, or a folder of the user's own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.files import sources
from cocogen_tasks.files.text import read_text

SUFFIXES = (".jsonl", ".json", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".parquet")


class Folder(ABC):
    splits: Sequence[str]
    #: The files read so far that are not, byte for byte, the published ones.
    unpublished: set[str]
    #: What a result must say of them.
    caveats: set[str]

    @abstractmethod
    def file(self, name: str) -> Path: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def split_file(self, split: str, *published_names: str) -> Path: ...

    def check(self, split: str) -> None:
        if split not in self.splits:
            raise not_one_of("cocogen_split value", split, self.splits)


class PublishedFolder(Folder):
    def __init__(self, family: str, splits: Sequence[str], pinned: Mapping[str, sources.Source]) -> None:
        self.family, self.splits, self._pinned = family, splits, pinned
        self.unpublished, self.caveats = set(), set()

    def fetch(self, name: str) -> Path:
        """Gives a file's path, downloading the file if needed.

        One that has no pinned source must be in the data folder.
        """
        source = self._pinned.get(name)
        path = sources.fetch(name, source) if source else sources.folder() / name
        if source and source.caveat:
            self.caveats.add(source.caveat)
        if not source or source.caveat or not source.matches(path):
            self.unpublished.add(name)
        return path

    def file(self, name: str) -> Path:
        return self.fetch(f"{self.family}/{name}")

    def has(self, name: str) -> bool:
        return f"{self.family}/{name}" in self._pinned

    def split_file(self, split: str, *published_names: str) -> Path:
        """Finds a split's file: the first of these names that is in the data folder, or else the last name."""
        present = (name for name in published_names if (sources.folder() / self.family / name).is_file())
        return self.file(next(present, published_names[-1]))


class LocalFolder(Folder):
    """A folder of the user's, none of whose files is a published one."""

    def __init__(self, root: Path) -> None:
        self.root, self.unpublished, self.caveats = root, set(), set()

    def file(self, name: str) -> Path:
        self.unpublished.add(name)
        return self.root / name

    def has(self, name: str) -> bool:
        return (self.root / name).is_file()


class OwnFolder(LocalFolder):
    """Holds a file per split, such as `train.csv` and `test.csv`, directly or in a subfolder named for the family."""

    def __init__(self, root: Path, family: str, nested: Sequence[str] = ()) -> None:
        """Finds the splits in a folder. A split is a file, or a subfolder that holds a file named in `nested`."""
        if not root.is_dir():
            raise CocogenError(f"cocogen_data must be a folder, and {root} is not one.")
        subfolders = [root / name for name in (family, *reversed(family.split("/")))]
        super().__init__(next((folder for folder in subfolders if folder.is_dir()), root))
        self._files: dict[str, list[Path]] = {}
        for path in sorted(self.root.iterdir()):
            if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
                self._files.setdefault(path.stem.lower(), []).append(path)
            elif path.is_dir():
                found = [file for name in nested if (file := path / name).is_file()]
                if found:
                    self._files.setdefault(path.name.lower(), []).extend(found)
        for name in sorted(self._files):
            # Published files have names such as grids.v1.test.json.
            if (split := name.rpartition(".")[2]) in ("train", "dev", "test"):
                self._files[split] = self._files.get(split) or [
                    path for other, paths in self._files.items() if other.endswith(f".{split}") for path in paths
                ]
        self.splits = list(self._files)

    def check(self, split: str) -> None:
        if split not in self.splits:
            raise CocogenError(
                f"{self.root} has no {split} examples. Add {split}.jsonl, .json, .yaml, .csv, .tsv, .xlsx or .parquet"
                + (f", or choose one of its splits: {', '.join(self.splits)}." if self.splits else ".")
            )

    def split_file(self, split: str, *published_names: str) -> Path:
        path, *others = self._files[split]
        if others:
            raise CocogenError(f"Both {path} and {others[0]} could be the {split} examples. Keep one of them.")
        return self.file(path.relative_to(self.root).as_posix())


class OwnFiles(OwnFolder):
    """A file, or a folder of splits or of single examples. With no `train`, the tested are the shots too."""

    def __init__(self, root: Path, family: str) -> None:
        if not root.exists():
            raise CocogenError(f"The data {root} does not exist.")
        if root.is_dir():
            super().__init__(root, family)
        if not root.is_dir() or (not {"train", "dev", "test"} & set(self.splits) and _has_a_file_each(root)):
            self.root, self._files, self.unpublished, self.caveats = root.parent, {"test": [root]}, set(), set()
        if tested := self._files.get("test") or self._files.get("dev"):
            self._files = {"train": tested, "test": tested} | self._files
        self.splits = list(self._files)

    def files(self, split: str | None) -> list[Path]:
        """Lists the files of a split and of its shots."""
        self.check(split or "test")
        return list(dict.fromkeys(self.split_file(name) for name in (split or "test", "train") if name in self.splits))


def documents_in(folder: Path) -> list[Path]:
    """Lists the JSON files of a folder that has one for each example."""
    files = (path for path in folder.glob("*.json") if path.name[0] != "." and not path.stem.endswith("schema"))
    return sorted(files, key=lambda path: (len(path.name), path.name))


def _has_a_file_each(folder: Path) -> bool:
    return bool(files := documents_in(folder)) and read_text(files[0]).lstrip().startswith("{")


class NoFiles(Folder):
    """An empty folder, for a benchmark that makes its examples or is only asked about new inputs."""

    splits = ("train", "test")

    def __init__(self) -> None:
        self.unpublished, self.caveats = set(), set()

    def file(self, name: str) -> Path:
        raise CocogenError("This needs your examples. Give a file as --data, which under lm_eval is cocogen_data.")

    def has(self, name: str) -> bool:
        return False

    def split_file(self, split: str, *published_names: str) -> Path:
        return self.file(split)
