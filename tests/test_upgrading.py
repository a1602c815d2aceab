import json
import shutil
from pathlib import Path

import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.upgrading import _STEPS, VERSIONS, upgraded
from tests.support.command import read_lines

STORED = Path(__file__).parent / "stored"


def first_sample(version):
    return read_lines(next((STORED / version / "run/cocogen_sample_propara").rglob("samples_*")))[0]


def test_every_earlier_version_has_a_step_and_stored_files():
    assert set(_STEPS) == {(kind, older) for kind, newest in VERSIONS.items() for older in range(1, newest)}
    assert {path.name for path in STORED.iterdir()} >= {f"v{one}" for one in range(1, VERSIONS["signature"] + 1)}
    baselines = {json.loads(path.read_bytes())["format_version"] for path in STORED.glob("*/baseline.json")}
    assert baselines == set(range(1, VERSIONS["baseline"] + 1))


@pytest.mark.parametrize("kind", VERSIONS)
def test_the_newest_version_is_left_alone_and_a_later_one_is_refused(kind):
    def content(version):
        named = {"format_version": version}
        return {"doc": {"signature": named}} if kind == "sample" else named

    for newest in (VERSIONS[kind], float(VERSIONS[kind]), f" {VERSIONS[kind]}"):
        assert upgraded(kind, content(newest), "it") == content(newest)
    for other in (VERSIONS[kind] + 1, 0, None, "new"):
        with pytest.raises(CocogenError, match="If a later release wrote it, upgrade"):
            upgraded(kind, content(other), "it")


def test_a_sample_of_version_1_gets_its_counts_where_version_2_has_them():
    line = first_sample("v1")
    assert upgraded("sample", line, "it")["doc"]["statistics"]["state_f1"] == [1, 1, 1, 1, 0, 0, 0.5, 0.5]
    assert line == first_sample("v1")


@pytest.mark.parametrize(
    ("ending", "arguments", "reply"),
    [("<think>\n", (), {"opened": "<think>"}), ("<think>\n", ("think_end_token",), {}), ("", (), {})],
)
def test_a_prompt_of_version_1_shows_whether_it_opened_thinking(ending, arguments, reply):
    line = first_sample("v1")
    line["arguments"]["gen_args_0"]["arg_0"] += ending
    assert upgraded("sample", line, "it", arguments)["doc"]["replies"] == [reply]


@pytest.mark.parametrize("pattern", ["results_*", "samples_*", "cocogen_job.json"])
def test_a_command_names_the_file_that_a_later_release_wrote(cocogen, tmp_path, pattern):
    (file,) = shutil.copytree(STORED / "v2/run/cocogen_sample_propara", tmp_path / "run").rglob(pattern)
    named = '"format_version": '
    file.write_text(file.read_text(encoding="utf-8").replace(f"{named}2", f"{named}9"), encoding="utf-8")
    message = cocogen("leaderboard", tmp_path / "run", status=2).err
    assert f"{file} has format version 9" in message
