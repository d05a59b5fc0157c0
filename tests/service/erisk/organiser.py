"""An eRisk server that shares no code with `erisk host`, and misbehaves on demand."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "Zq7+s3cr3tK9"


class Organiser(ThreadingHTTPServer):
    """`fault(method, number, run)` may name what befalls a request: see `_Handler.serve`.

    `closed` holds, for each finished round, the submissions that counted for it.
    """

    daemon_threads = True

    def __init__(self, corpus, runs=1, *, route="getwritings", overwrite=False, any_run=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/task"
        self.rounds, self.runs, self.route = list(corpus.rounds()), runs, route
        self.overwrite, self.any_run = overwrite, any_run
        self.closed, self.open, self.posts = [], {}, 0
        self.fault = lambda method, number, run: None
        self.lock, self.held, self.unknown_route = threading.Lock(), None, 404
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def once(self, fault, method, number, run=None):
        plan = {(method, number, run): fault}
        self.fault = lambda *request: plan.pop(request, None)

    def get(self):
        number = len(self.closed)
        posts = self.rounds[number] if number < len(self.rounds) else []
        if self.route == "getwritings":
            items = [{"nick": user, "content": f" {post.text} "} for user, post in posts]
        else:
            items = [
                {"targetSubject": user, "author": "other", "body": "crying"}
                | {"comments": [{"author": user, "body": post.text}]}
                for user, post in posts
            ]
        dates = [post.date.isoformat() if post.date else "" for _, post in posts]
        return 200, [
            item | {"number": number, "title": " ", "date": date}
            for item, date in zip(items, dates, strict=True)
        ]

    def post(self, run, answers):
        self.posts += 1
        if len(self.closed) == len(self.rounds) or (run >= self.runs and not self.any_run):
            return 400, "no such run"
        if run in self.open and not self.overwrite:
            return 400, "already sent"
        self.open[run] = answers
        if self.open.keys() >= set(range(self.runs)):
            self.closed.append(self.open)
            self.open = {}
        return 200, None


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        server, (_, _, route, token, *rest) = self.server, self.path.split("/")
        run = int(rest[0]) if rest else None
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if token != TOKEN or route not in (server.route, "submit"):
            return self.reply(server.unknown_route, {"path": self.path})
        with server.lock:
            fault = server.fault(self.command, len(server.closed), run)
            if isinstance(fault, tuple):  # This answer, and no effect.
                return self.reply(*fault)
            if fault == "held":  # No answer, and an effect only when the test says.
                server.held = run, json.loads(sent)
            if fault in ("dropped", "held"):
                return None
            status, body = server.get() if run is None else server.post(run, json.loads(sent))
        if fault == "slow":
            self.rfile.read(1)  # Until the client gives up.
        elif fault == "garbled":
            self.reply(status, json.dumps(body).encode()[:-2])
        elif fault != "lost":
            self.reply(fault or status, body)
        return None

    do_GET = do_POST = serve

    def reply(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Location", self.path)
            self.send_header("Retry-After", "1" if body == "wait" else "0")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
