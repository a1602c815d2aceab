"""Fetches the published answers that the tests of agreement score, from fixed commits of their authors' repositories.

A file is found in its repository by a checksum of the part that we use, and not by its path. So what is written is
exactly what the recorded scores are of, and a repository that does not hold it gives an error.
"""

import argparse
import hashlib
import json
import re
import sys
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pooch

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.text import write_text
from lm_eval_plugins.harness.catalog import Catalog

COCOGEN = "reasoning-machines/CoCoGen", "bd38f89955fcb30eaf4f824191d5be902c725966"
ARISTO = "allenai/aristo-leaderboard", "60d5be31b5a7d36f29d13223ece29a8d2bfa8b5f"
ENTAILMENT = "allenai/entailment_bank", "daac2fdb7ab52ec3ef8f2953f59288c1edd7c2f0"
TEXT2KG = "cenguix/Text2KGBench", "50a3d255371b8817cdff70fd88459ac82b339cfe"
GORILLA = "ShishirPatil/gorilla", "de8307b415d5e609be141e38f954a2850be4a4d5"
BFCL_RESULTS = "HuanzhiMao/BFCL-Result", "b4adfc9be5e0c65e8dbb1340c689688eb92a9379"
BFCL_CATEGORIES = ("simple", "multiple_function", "parallel_function", "parallel_multiple_function")
Files = Iterable[tuple[PurePosixPath, str]]
#: Where it stands in the repository, the text to write, and what the checksum is taken of.
Candidate = tuple[PurePosixPath, str, list[Any]]


def files_in(archive: Path) -> Files:
    """Nothing is unpacked onto the disk."""
    with tarfile.open(archive) as opened:
        for member in opened:
            if member.isfile() and member.name.endswith((".json", ".jsonl", ".tsv")):
                content = opened.extractfile(member).read().decode(errors="replace")
                yield PurePosixPath(member.name.partition("/")[2]), content


def rows_of(text: str) -> list[dict[str, Any]]:
    """None, unless it is JSON Lines."""
    with suppress(ValueError):
        return [row for line in text.split("\n") if line.strip() and isinstance(row := json.loads(line), dict)]
    return []


def as_lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def submissions(files: Files, is_ordered: bool) -> Iterator[Candidate]:
    for path, text in files:
        if path.suffix == ".tsv":
            lines = [line.strip() for line in text.split("\n") if line.strip()]
            yield path, text, lines if is_ordered else sorted(lines)


def codex_answers(files: Files, task: str) -> Iterator[Candidate]:
    """A row names no example. But it holds its query, which is ours without the cue."""
    setup, ids = Catalog().setup(task), defaultdict(list)
    for example in setup.split.examples:
        query = setup.format.query(example.input).removesuffix(setup.format.cue(example.input))
        ids[query.strip()].append(example.id)
    for path, text in files:
        left, answers = {query: iter(own) for query, own in ids.items()}, {}
        with suppress(AttributeError, LookupError, StopIteration, TypeError):  # a file of something else
            for row in rows_of(text):
                answers[next(left[row["input_prompt_code"].strip()])] = row["codex_response"]["choices"][0]["text"]
            rows = [{"id": name, "completion": completion} for name, completion in answers.items()]
            yield path, as_lines(rows), sorted([name, completion.strip()] for name, completion in answers.items())


def by_ontology(files: Files, fields: tuple[str, ...]) -> Iterator[Candidate]:
    """Text2KGBench has a folder for each model, with a file for each ontology. Of rows with one id the last counts."""
    folders: dict[PurePosixPath, dict[str, list[Any]]] = defaultdict(dict)
    for path, text in files:
        for row in rows_of(text):
            with suppress(LookupError, TypeError, ValueError):  # a row of something else
                # Scores are published to two decimals, and some as text.
                own = [row[name] if name == "triples" else round(float(row[name]), 2) for name in fields]
                folders[path.parent][row["id"]] = own
    for folder, found in folders.items():
        rows = [{"id": name, **dict(zip(fields, own, strict=True))} for name, own in found.items()]
        yield folder, as_lines(rows), sorted(found.items())


@dataclass(frozen=True)
class Wanted:
    repository: tuple[str, str]
    candidates: Callable[[Files], Iterator[Candidate]]
    checksum: str


TABLES, PROOFS = partial(submissions, is_ordered=False), partial(submissions, is_ordered=True)
TRIPLES = partial(by_ontology, fields=("triples",))
SCORES = partial(by_ontology, fields=("f1", "onto_conf", "sub_halluc", "obj_halluc"))
WANTED = {
    "explagraphs_codex.jsonl": Wanted(
        COCOGEN, partial(codex_answers, task="cocogen_explagraphs"), "2f290a02b78f151431994f8250f2943f"
    ),
    "propara_codex.jsonl": Wanted(
        COCOGEN, partial(codex_answers, task="cocogen_propara"), "72b44617352640ab3a845c67da870515"
    ),
    "propara_prostruct.tsv": Wanted(ARISTO, TABLES, "d683cdace23c7db38666e0347b39fbe0"),
    "propara_proglobal.tsv": Wanted(ARISTO, TABLES, "cb42ba09c5c10a4cb686e77de8003ddd"),
    "entailment_1_t5_11b.tsv": Wanted(ENTAILMENT, PROOFS, "15f8ddf15fa6c0abecca127f0d275444"),
    "entailment_2_t5_11b.tsv": Wanted(ENTAILMENT, PROOFS, "b8893997e38cf43289b1e29c35abb396"),
    "text2kg_webnlg_vicuna.jsonl": Wanted(TEXT2KG, TRIPLES, "bd2fd517af6e14c0d290f83581ca9ca3"),
    "text2kg_webnlg_vicuna_expected.jsonl": Wanted(TEXT2KG, SCORES, "90e30ca6d633525c25bb2732be362152"),
    "text2kg_tekgen_vicuna.jsonl": Wanted(TEXT2KG, TRIPLES, "fec43878226f2be3c7dd4dd8c94df316"),
    "text2kg_tekgen_vicuna_expected.jsonl": Wanted(TEXT2KG, SCORES, "f731fb1331022ae72ce16ac97ad70050"),
}


def checksum(content: list[Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]


def archive_of(place: tuple[str, str], host: str, archives: Path) -> Path:
    repository, commit = place
    url, archive = f"{host.rstrip('/')}/{repository}/archive/{commit}.tar.gz", archives / f"{commit}.tar.gz"
    try:
        if not archive.is_file():
            print(f"Downloading {url}", flush=True)
            pooch.retrieve(url, None, archive.name, archives, downloader=pooch.HTTPDownloader(timeout=60))
        with tarfile.open(archive) as opened:
            opened.getmembers()
    except (OSError, EOFError, tarfile.TarError) as error:
        archive.unlink(missing_ok=True)
        raise CocogenError(f"{url} could not be downloaded ({error}). You can save it as {archive}.") from None
    return archive


def find(wanted: Wanted, host: str, archives: Path) -> tuple[PurePosixPath, str]:
    for path, text, content in wanted.candidates(files_in(archive_of(wanted.repository, host, archives))):
        if checksum(content) == wanted.checksum:
            return path, text
    repository, commit = wanted.repository
    raise CocogenError(f"nothing in {repository} at {commit} has the content that the scores were recorded on.")


def bfcl_files(folder: Path, host: str) -> None:
    """BFCL's leaderboard of 2024-08-11: the questions, and the answers and scores of the models asked both ways."""
    archives, names = folder.parent / "archives", "|".join(BFCL_CATEGORIES)
    for path, text in files_in(archive_of(GORILLA, host, archives)):
        if found := re.fullmatch(
            rf"berkeley-function-call-leaderboard/(data/(possible_answer/)?\w+_test_({names})\.json)", str(path)
        ):
            write_text(folder / found[1], text)
    answers, scores = defaultdict(dict), []
    for path, text in files_in(archive_of(BFCL_RESULTS, host, archives)):
        if found := re.fullmatch(rf"2024-08-11/result/([^/]+)/\w+_test_(?:{names})_result\.json", str(path)):
            answers[found[1]][path.name] = text
        elif found := re.fullmatch(rf"2024-08-11/score/([^/]+)/({names})_score\.json", str(path)):
            total, *wrong = rows_of(text)
            errors = {row["id"] - 1: row["error_type"] for row in wrong}
            scores.append({"model": found[1], "category": found[2], "right": total["correct_count"], "wrong": errors})
    both = {name: base for name in answers if (base := re.sub("-FC(-Auto)?$", "", name)) != name and base in answers}
    if not both or not scores:
        raise CocogenError(f"{BFCL_RESULTS[0]} at {BFCL_RESULTS[1]} does not hold the answers and their scores.")
    for name in (*both, *both.values()):
        for file, text in answers[name].items():
            write_text(folder / "result" / name / file, text)
    write_text(folder / "expected.jsonl", as_lines(scores))


def fetch(folder: Path, host: str) -> None:
    problems = Problems()
    with problems.at("bfcl_2024"):
        bfcl_files(folder / "bfcl_2024", host)
    for name, wanted in WANTED.items():
        with problems.at(name):
            path, text = find(wanted, host, folder / "archives")
            write_text(folder / name, text)
            print(f"{name} is from {wanted.repository[0]}: {path}", flush=True)
    problems.raise_any()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--host", default="https://github.com", help="or a mirror that serves the same archives")
    flags = parser.parse_args()
    pooch.get_logger().setLevel("WARNING")  # it would advise pinning the archive, whose bytes may change
    try:
        fetch(flags.folder, flags.host)
    except CocogenError as error:
        sys.exit(str(error))
