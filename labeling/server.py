"""The review page's server. It listens on loopback, under an address that nobody can guess."""

import json
import secrets
import sys
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

from ..data.schema import MAX_JSON_BYTES, Record, naming_file
from ..export.formats import FORMATS
from ..export.wires import DOUBTFUL_BELOW
from ..runtime.cache import Cache
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder
from .edits import LabelEdit, analyse
from .maths import text_parts
from .review import Entry, Review
from .store import StaleEditError

R = TypeVar("R", bound=Record)

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE = {path.name: path for path in Path(__file__).with_name("page").iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _TextRequest(Record):
    text: str


class ReviewServer(ThreadingHTTPServer):
    """A folder gets its last address again, so that a tab outlives a restart."""

    # On Windows, this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 64  # The page asks for all its modules at once.

    def __init__(self, review: Review, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler, bind_and_activate=False)
        self.review = review
        addresses = Cache(cache_folder("review"))  # Only its owner can read it.
        folder = str(review.folder.resolve())
        last_port, last_token = addresses.get(folder) or (0, "")
        try:
            self._bind(port, last_port)
        except (OSError, OverflowError) as error:
            self.server_close()
            raise UserError(f"cannot listen on port {port}: {error}") from error
        self.server_activate()
        self.token: str = last_token if self.server_port == last_port else secrets.token_urlsafe(16)
        addresses.put(folder, [self.server_port, self.token])

    def _bind(self, port: int, last_port: int) -> None:
        with suppress(OSError):
            self.server_address = ("127.0.0.1", port or last_port)
            self.server_bind()
            return
        self.server_address = ("127.0.0.1", port)
        self.server_bind()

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
            self._send_json({"error": f"{error}."}, HTTPStatus.CONFLICT)
        except ConnectionError:
            return
        except (UserError, OSError) as error:
            self._send_json({"error": str(error)}, HTTPStatus.UNPROCESSABLE_ENTITY)

    do_GET = do_POST = do_PUT = do_DELETE = _handle

    def _is_our_page(self) -> bool:
        """Another site gives itself away by its Origin or, if it points its own name at us, by the Host."""
        host = self.headers.get("Host", "")
        is_local = host.partition(":")[0] in ("127.0.0.1", "localhost")
        return is_local and self.headers.get("Origin") in (None, f"http://{host}")

    def _route(self, path: str) -> None:
        review = self.server.review
        kind, _, entry_id = path.partition("/")
        if entry_id in review.by_id:
            self._route_diagram(kind, review.by_id[entry_id])
            return
        match self.command, path:
            case "GET", name if name in _PAGE:
                self._send(_PAGE[name].read_bytes(), f"{_TYPES[_PAGE[name].suffix]}; charset=utf-8")
            case "GET", "settings":
                self._send_json({"doubtful_below": DOUBTFUL_BELOW, "formats": list(FORMATS)})
            case "GET", "diagrams":
                self._send_json(review.listing())
            case "POST", "analysis":
                self._send_json(analyse(self._record(LabelEdit).label.to_diagram()))
            case "POST", "maths":
                self._send_json(text_parts(self._record(_TextRequest).text))
            case _:
                self._send_json({"error": "no such page or diagram"}, HTTPStatus.NOT_FOUND)

    def _route_diagram(self, kind: str, entry: Entry) -> None:
        review = self.server.review
        match self.command, kind:
            case "GET", "images":
                self._send(review.picture(entry), "image/png")
            case "GET", "labels":
                self._send_json(review.read(entry))
            case "PUT", "labels":
                self._send_json({"revision": review.save(entry, self._record(LabelEdit))})
            case "PUT", "reviewed":
                self._send_json({"revision": review.accept(entry, self._record(LabelEdit))})
            case "DELETE", "reviewed":
                review.reopen(entry)
                self._send_json({})
            case "POST", "exports":
                self._send_json(review.export(entry, self._record(LabelEdit)))
            case _:
                self._send_json({"error": "no such page"}, HTTPStatus.NOT_FOUND)

    def _record(self, kind: type[R]) -> R:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_JSON_BYTES:
            raise UserError(f"a label needs a Content-Length of at most {MAX_JSON_BYTES:,} bytes")
        with naming_file("the edit"):
            return kind.model_validate_json(self.rfile.read(int(length)))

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
