import pytest

from tests.support import shop


@pytest.fixture
def run(cocogen, server, tmp_path, monkeypatch):
    """`cocogen run` in a user's folder with 24 rows. The server then has only that command's requests."""
    monkeypatch.chdir(tmp_path)
    shop.write_schema()
    shop.write_rows(map(shop.row, range(24)))
    shop.write_prompt("Read")
    server.answer = shop.answer
    server.in_reply = {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}

    def call(models="good", formats="json", *more, data="rows.jsonl", on=server, status=0):
        on.bodies = []
        own = ("--schema", "schema.json", "--data", data, "--models", models, "--formats", formats, "--seeds", 1)
        return cocogen("run", *on.flags("local-chat-completions", max_retries=1), *own, *more, status=status)

    return call
