"""Stand-ins for the authors' repositories, rebuilt from the reference folder, with decoys beside the answers."""

import io
import json
import tarfile

from tests.support.command import read_lines
from tests.support.server import Quiet


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def codex_files(data, reference):
    queries = {row["id"]: row["query"] for row in read_lines(reference / "propara_queries.jsonl")}
    answers = [
        {"input_prompt_code": queries[row["id"]], "codex_response": {"choices": [{"text": row["completion"]}]}}
        for row in read_lines(reference / "propara_codex.jsonl")
    ]
    return {
        "data/propara/test.jsonl": lines({"input_prompt_code": query} for query in queries.values()),
        "data/propara/first.jsonl": lines(answers[:5]),
        "data/list.json": "[\n1\n]",
        "outputs/propara.jsonl": lines(answers),
        # This one is the published file itself.
        "data/explagraphs/dev.jsonl": (data / "explagraphs/dev_predicted_stance.jsonl").read_text(encoding="utf-8"),
    }


def submission_files(reference, pattern):
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(reference.glob(pattern))}
    shorter = {f"{name}/a.tsv": text.partition("\n")[2] for name, text in texts.items()}
    return shorter | {f"{name}/predictions.tsv": text for name, text in texts.items()}


def text2kg_files(reference):
    files = {}
    for path in sorted(reference.glob("text2kg_*")):
        for row in read_lines(path):
            row = {name: f"{value:.2f}" if isinstance(value, float) else value for name, value in row.items()}
            name = f"{path.stem}/{row['id'].partition('_test')[0]}.jsonl"
            files.setdefault(f"other/{name}", [row])
            files.setdefault(f"vicuna/{name}", []).append(row)
    return {name: lines(rows) for name, rows in sorted(files.items())}


def bfcl_files(folder):
    def texts(under, pattern):
        return {
            f"{under}/{path.relative_to(folder)}": path.read_text(encoding="utf-8") for path in folder.glob(pattern)
        }

    results = texts("2024-08-11", "result/command-r-plus*/*") | texts("2024-08-11", "result/gpt-4-0613/*")
    for row in read_lines(folder / "expected.jsonl"):
        wrong = [{"id": int(at) + 1, "error_type": error} for at, error in row["wrong"].items()]
        results[f"2024-08-11/score/{row['model']}/{row['category']}_score.json"] = lines(
            [{"correct_count": row["right"]}, *wrong]
        )
    return {"gorilla": texts("berkeley-function-call-leaderboard", "data/**/*.json"), "BFCL-Result": results}


def repositories(data, reference):
    return {
        "CoCoGen": codex_files(data, reference),
        "aristo-leaderboard": submission_files(reference, "propara_*.tsv"),
        "entailment_bank": submission_files(reference, "entailment_*.tsv"),
        "Text2KGBench": text2kg_files(reference),
        **bfcl_files(reference / "bfcl_2024"),
    }


class Archives(Quiet):
    """Serves `server.repositories` as GitHub serves a commit."""

    def do_GET(self):
        _, _, name, _, commit = self.path.split("/")
        self.server.asked.append(name)
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz", compresslevel=1) as opened:
            for path, text in self.server.repositories[name].items():
                member = tarfile.TarInfo(f"{name}-{commit.removesuffix('.tar.gz')}/{path}")
                member.size = len(text.encode())
                opened.addfile(member, io.BytesIO(text.encode()))
        self.reply(200, archive.getvalue())
