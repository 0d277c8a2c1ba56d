"""A small OpenAI-compatible server with a prefix cache and vLLM's counter. A token is a word.

usage: model_server.py PORT NOTES [OPTION=VALUE ...]

It appends a JSON line to NOTES when it starts and for each streamed request. Options:
`delay` seconds a token; `context`; `key`; `models`, a list with commas; and `die-at` or `hang-at`,
the number of requests in flight at which it does that.
"""

import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TEMPLATE_TOKENS = 7
BLOCK_TOKENS = 8


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/metrics":
            self.reply(200, f'vllm:prefix_cache_hits_total{{engine="0"}} {self.server.hits}.0\n')
        elif self.path == "/version":
            self.reply(200, {"version": "1.2.3"})
        elif self.path != "/v1/models":
            self.reply(404, {})
        elif self.is_allowed():
            names = self.server.options.get("models", "tiny").split(",")
            models = [{"id": name, "max_model_len": self.server.context} for name in names]
            self.reply(200, {"data": models})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        words = request["messages"][0]["content"].split()
        usage = {"prompt_tokens": len(words) + TEMPLATE_TOKENS}
        usage["completion_tokens"] = request["max_tokens"]
        if not self.is_allowed():
            return
        if sum(usage.values()) > self.server.context:
            self.reply(400, {"error": {"message": "The request exceeds the context."}})
        elif request.get("stream"):
            self.server.admit(request, words)
            self.stream(usage)
        else:
            self.reply(200, {"usage": usage})

    def stream(self, usage):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for _ in range(usage["completion_tokens"]):
            time.sleep(float(self.server.options.get("delay", 0.02)))
            self.event({"choices": [{"index": 0, "delta": {"content": " word"}}]})
        with self.server.lock:
            self.server.in_flight -= 1
        self.event({"choices": [], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def event(self, chunk):
        chunk |= {"object": "chat.completion.chunk"}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def is_allowed(self):
        key = self.server.options.get("key")
        if key and self.headers["Authorization"] != f"Bearer {key}":
            self.reply(401, {})
            return False
        return True

    def reply(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port, notes, options):
        super().__init__(("127.0.0.1", port), Handler)
        self.notes, self.options = notes, options
        self.context = int(options.get("context", 1024))
        self.lock, self.blocks = threading.Lock(), set()
        self.hits = self.in_flight = 0
        self.note({"started": os.getpid(), "conc": os.environ.get("CONC")})

    def admit(self, request, words):
        blocks = {tuple(words[:end]) for end in range(BLOCK_TOKENS, len(words) + 1, BLOCK_TOKENS)}
        with self.lock:
            cached = BLOCK_TOKENS * len(blocks & self.blocks)
            self.blocks |= blocks
            self.hits += cached
            self.in_flight += 1
            in_flight = str(self.in_flight)
            self.note({"request": request, "cached": cached})
        if in_flight == self.options.get("die-at"):
            print("CUDA out of memory", flush=True)
            os._exit(1)
        if in_flight == self.options.get("hang-at"):
            threading.Event().wait()

    def note(self, fact):
        with open(self.notes, "a") as file:
            print(json.dumps(fact), file=file)


if __name__ == "__main__":
    port, notes, *options = sys.argv[1:]
    ModelServer(int(port), notes, dict(each.split("=") for each in options)).serve_forever()
