import dataclasses
import hashlib

import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.files import sources
from tests.support.server import Loopback, Quiet

NAME, CONTENT = "proscript/dev.jsonl", b"hello\n"
CHECKSUMS = [hashlib.sha256(CONTENT).hexdigest(), "git:ce013625030ba8dba906f756967f9e9ca394464a"]


class Files(Quiet):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.reply(200, self.server.content, len(CONTENT))


@pytest.fixture(params=CHECKSUMS, ids=["sha256", "git"])
def host(request, monkeypatch, tmp_path):
    monkeypatch.delenv("COCOGEN_DATA_DIR", raising=False)
    monkeypatch.setattr(sources, "cache_folder", lambda: tmp_path)
    source = sources.Source("repo/dev.jsonl", request.param)
    for benchmark in BENCHMARKS.values():
        monkeypatch.setattr(benchmark, "origin", dataclasses.replace(benchmark.origin, sources={NAME: source}))
    with Loopback(Files) as running:
        running.asked, running.content, running.source = [], CONTENT, source
        monkeypatch.setenv("COCOGEN_DATA_URL", running.url)
        yield running


def test_a_file_is_downloaded_once(host, cocogen):
    assert cocogen("data", "--json").json["files"] == [{"name": NAME, "bytes": 6, "published": True}]
    assert sources.fetch(NAME, host.source).read_bytes() == CONTENT
    assert host.asked == ["/repo/dev.jsonl"]


def test_a_corrupt_cache_is_mended(host):
    sources.fetch(NAME, host.source).write_bytes(b"hel")
    assert sources.fetch(NAME, host.source).read_bytes() == CONTENT


@pytest.mark.parametrize("content", [b"hel", b"jello\n"], ids=["interrupted", "changed"])
def test_a_bad_download_leaves_nothing(host, tmp_path, content):
    host.content = content
    with pytest.raises(CocogenError, match="could not be downloaded"):
        sources.fetch(NAME, host.source)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_with_no_network_the_error_names_the_file_and_the_way_out(cocogen, monkeypatch):
    monkeypatch.delenv("COCOGEN_DATA_DIR", raising=False)
    message = cocogen("prompt", "cocogen_proscript_edges", status=2).err
    assert NAME in message
    assert "COCOGEN_DATA_DIR" in message


def test_the_pinned_checksums_are_those_of_the_published_files(data):
    pinned = {name: source for one in BENCHMARKS.values() for name, source in (one.origin.sources or {}).items()}
    unpublished = {name for name, source in pinned.items() if not source.matches(data / name)}
    assert unpublished <= {"proscript/train.jsonl"}  # for which a stand-in may be supplied
