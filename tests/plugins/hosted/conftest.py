import pytest

from tests.support.tasks import SAMPLE_EDGES, setup


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-test")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "of-the-test")


@pytest.fixture
def gold(server):
    """From a request's body to the right answer."""
    server.knows(*(setup(SAMPLE_EDGES + ending) for ending in ("", "_text", "_json")))
    return server.answer


@pytest.fixture
def run(cocogen, server, gold, tmp_path):
    def call(*flags, client="local-chat-completions", status=0, seeds="1", **arguments):
        own = server.flags(client, **{"max_retries": 1} | arguments)
        if client.startswith("litellm"):
            own = [part.replace("/chat/completions", "") for part in own]
        return cocogen("run", *own, "--tasks", SAMPLE_EDGES, "--seeds", seeds, "-o", tmp_path, *flags, status=status)

    return call
