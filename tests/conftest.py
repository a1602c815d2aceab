import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from lm_eval_plugins.cli import main
from tests.support.command import Outcome
from tests.support.server import OpenAIServer

pytest_plugins = ["tests.support.browsers", "tests.support.speed"]

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=(Phase.explicit, Phase.generate, Phase.shrink),
)
settings.load_profile("seeded")


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


def pytest_collection_modifyitems(items):
    for item in items:
        if {"data", "page"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("COCOGEN_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    return _folder("COCOGEN_DATA_DIR")


@pytest.fixture(scope="session")
def reference(data):
    return _folder("COCOGEN_REFERENCE_DIR")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test downloads data or touches the user's cache, and the harness does not list pip's packages at every run."""
    with pytest.MonkeyPatch.context() as patch:
        cache = tmp_path_factory.mktemp("cache")
        patch.setenv("COCOGEN_DATA_URL", "http://127.0.0.1:9")
        patch.setattr("cocogen_tasks.files.sources.cache_folder", lambda: cache)
        patch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
        patch.setattr("lm_eval_plugins.running.harness_files.add_env_info", lambda results: None)
        patch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        yield


@pytest.fixture
def cocogen(capsys):
    """Runs the command, and checks its exit status."""

    def call(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        outcome = Outcome(*capsys.readouterr())
        assert stopped.value.code == status, outcome
        return outcome

    return call


@pytest.fixture
def server():
    with OpenAIServer() as running:
        yield running
