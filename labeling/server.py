"""The review page's server. It listens on loopback, under an address that nobody can guess."""

import json
import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from ..data.schema import MAX_JSON_BYTES
from ..runtime.errors import UserError
from .review import Review
from .store import StaleEditError

_SCRIPTS = ("app.js", "label.js", "questions.js", "session.js", "stage.js")
_PAGE = {"index.html": "text/html", "style.css": "text/css"} | dict.fromkeys(_SCRIPTS, "text/javascript")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, review: Review, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise UserError(f"cannot listen on port {port}: {error}") from error
        self.review, self.token = review, secrets.token_urlsafe(16)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer  # pyright: ignore[reportIncompatibleVariableOverride]
    timeout = 30

    def _handle(self) -> None:
        token, _, path = self.path.removeprefix("/").partition("/")
        if not self._is_our_page() or not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._send_json(
                {"error": "open the address that `diagramnet review` printed"}, HTTPStatus.FORBIDDEN
            )
            return
        try:
            self._route(path or "index.html")
        except StaleEditError as error:
            self._send_json({"error": f"{error}. Reload the page."}, HTTPStatus.CONFLICT)
        except ConnectionError:
            return
        except (UserError, OSError) as error:
            self._send_json({"error": str(error)}, HTTPStatus.UNPROCESSABLE_ENTITY)

    do_GET = do_PUT = do_DELETE = _handle

    def _is_our_page(self) -> bool:
        """Another site gives itself away by its Origin or, if it points its own name at us, by the Host."""
        host = self.headers.get("Host", "")
        is_local = host.partition(":")[0] in ("127.0.0.1", "localhost")
        return is_local and self.headers.get("Origin") in (None, f"http://{host}")

    def _route(self, path: str) -> None:
        review, (kind, _, number) = self.server.review, path.partition("/")
        is_entry = number.isdecimal() and len(number) < 9 and int(number) < len(review.entries)
        match self.command, kind, review.entries[int(number)] if is_entry else None:
            case "GET", name, None if name in _PAGE:
                self._send(
                    (files("diagramnet.labeling") / "page" / name).read_bytes(),
                    f"{_PAGE[name]}; charset=utf-8",
                )
            case "GET", "diagrams", None:
                self._send_json(review.listing())
            case "GET", "images", entry if entry:
                self._send(review.picture(entry), "image/png")
            case "GET", "labels", entry if entry:
                self._send_json(review.read(entry))
            case "PUT", "labels", entry if entry:
                self._send_json(review.save(entry, self._body()))
            case "PUT" | "DELETE", "reviewed", entry if entry:
                review.mark(entry, self.command == "PUT")
                self._send_json({})
            case _:
                self._send_json({"error": "no such page"}, HTTPStatus.NOT_FOUND)

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_JSON_BYTES:
            raise UserError(f"a label needs a Content-Length of at most {MAX_JSON_BYTES:,} bytes")
        return self.rfile.read(int(length))

    def _send_json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(json.dumps(value).encode(), "application/json", status)

    def _send(self, content: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are of no interest to the person at the terminal."""
