"""A server on loopback that holds requests to OpenAI's rules, or to Anthropic's if they come with its key."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.rules import anthropic_objection, openai_objection


class Loopback(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body, length=None, headers=()):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)


class _Handler(Quiet):
    def do_GET(self):
        is_listing = self.server.lists_models and self.path == "/v1/models"
        self.reply(200 if is_listing else 404, b'{"object": "list", "data": [{"id": "mock"}]}' if is_listing else b"{}")

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stops = body.get("stop")
        stops = [stops] if isinstance(stops, str) else stops
        if stops is not None and not (1 <= len(stops) <= 4 and all(stops)):
            return self.reply(400, b'{"error": "stop takes one to four strings"}')
        if unknown := body.keys() & {"until", "max_gen_toks", "do_sample"}:
            return self.reply(400, json.dumps({"error": f"unknown: {unknown}"}).encode())
        if objection := (anthropic_objection if "x-api-key" in self.headers else openai_objection)(body):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": objection}}
            return self.reply(400, json.dumps(error).encode())
        if server.refusals:
            server.refusals -= 1
            return self.reply(429, b'{"error": "slow down"}')
        with server.lock:
            server.bodies.append(body)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        try:
            prompts = body.get("prompt")
            is_batch = isinstance(prompts, list) and isinstance(prompts[0], str)
            answers = [server.answer(body | {"prompt": one}) for one in prompts] if is_batch else [server.answer(body)]
        finally:
            with server.lock:
                server.busy -= 1
        if answers[0] is HANG_UP:
            return None
        if isinstance(answers[0], Raw):
            return self.reply(answers[0].status, json.dumps(answers[0].body).encode(), headers=answers[0].headers)
        choices = []
        for index, text in enumerate(answers):
            for stop in (stops or ()) if isinstance(text, str) and server.honours_stops else ():
                text = text.partition(stop)[0]
            choice = {"message": {"role": "assistant", "content": text}} if "messages" in body else {"text": text}
            if "tools" in body and isinstance(text, str):
                call = {"id": "call_1", "type": "function", "function": {"name": "answer", "arguments": text.strip()}}
                choice = {"message": {"role": "assistant", "content": None, "tool_calls": [call]}}
            choices.append({"index": index, **choice, **server.in_choice})
        return self.reply(200, json.dumps({"choices": choices, **server.in_reply}).encode())


#: In place of an answer: the server closes the connection without a word.
HANG_UP = object()


class Raw(NamedTuple):
    """An answer that is a whole reply."""

    status: int
    body: object
    headers: tuple = ()


class OpenAIServer(Loopback):
    request_queue_size = 32

    def __init__(self):
        super().__init__(_Handler)
        self.answer = lambda body: ""
        self.honours_stops, self.refusals, self.bodies = True, 0, []
        self.in_choice, self.in_reply = {}, {}
        #: With this it is taken for the user's own, and is sent the requests that try a model's habits.
        self.lists_models = False
        self.lock, self.busy, self.most_busy = threading.Lock(), 0, 0

    def arguments(self, client="local-completions", **more):
        chat = "chat" in client
        url = f"{self.url}/v1/{'chat/' * chat}completions"
        return {"model": "mock", "base_url": url, "tokenizer_backend": None, "tokenized_requests": False, **more}

    def flags(self, client="local-completions", **more):
        return (
            "--model",
            client,
            "--model-args",
            ",".join(f"{k}={v}" for k, v in self.arguments(client, **more).items()),
            *(["--apply-chat-template"] if "chat" in client else []),
        )

    def knows(self, *setups, wrap=lambda text: text):
        """Has it give the gold answer to each of these tasks' queries."""
        answers = {
            setup.format.query(one.input): setup.format.target(one.input, one.gold)
            for setup in setups
            for one in setup.split.examples
        }

        def answer(body):
            prompt = body["messages"][-1]["content"] if "messages" in body else body["prompt"]
            prompt = prompt[0]["text"] if isinstance(prompt, list) else prompt
            return wrap(next(target for query, target in answers.items() if prompt.endswith(query)))

        self.answer = answer
