"""What a server's complaint means. Servers agree on neither status nor code, so its words count too."""

import re
from dataclasses import dataclass
from typing import Any

from ..runtime.errors import UserError

_BAD_KEY = re.compile(
    r"(api.?key|token\b|credentials?).{0,30}(invalid|not valid|expired|revoked|incorrect)"
    r"|(invalid|incorrect|expired|missing|wrong|valid).{0,12}(api.?key|credentials)|unauthenticated"
)
_NO_MONEY = re.compile(
    r"quota|billing|arrearage|payment required|(spend\w*|usage|monthly|daily) (limit|cap)|per.?day"
    r"|\bcredits?\b|\bbalance\b|\bfunds\b|budget.{0,12}exceeded|余额|欠费|额度"
)
_WILL_PASS = re.compile(r"(retry|try again) (in|after) [\d.]+ ?(ms|s)|per.?(min|second)")
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model|model \S+ does not exist")
_CONTENT = re.compile(r"content_filter|content_policy|moderation|data_inspection_failed")
_LIMIT_TOO_LOW = re.compile(
    r"limit was reached|(higher|increase).{0,8}max_\w*tokens|max_\w*tokens.{0,30}(greater than|below minimum)"
    r" .?(thinking|value)"
)
_LIMIT_TOO_HIGH = re.compile(
    r"context.(length|size|window|limit)|max_model_len|maximum model length|fewer max_tokens"
    r"|max_\w*tokens.{0,80}(too (large|high)|exceed|less than|at most|<=|> ?\d|range|between|should be \[)"
)


class ServerRefusal(UserError):
    """No request can succeed, so the command stops: a batch must not blame the file at hand and go on."""


@dataclass(frozen=True)
class Complaint:
    status: int
    message: str
    """For the user."""
    words: str
    """Everything that the server said, codes included, in lower case."""

    @classmethod
    def read(cls, status: int, body: Any) -> "Complaint":
        """`body` is text or JSON. Gemini puts its error in a list, and OpenRouter may send one with a 200."""
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, dict):
            error = error.get("error") or error
        if isinstance(error, dict):
            if status == 200 and isinstance(error.get("code"), int):
                status = error["code"]
            error = error.get("message") or error.get("detail") or error
        return cls(status, str(error or f"HTTP {status}"), str(body).lower())

    @property
    def is_bad_key(self) -> bool:
        return self.status == 401 or self._says(_BAD_KEY)

    @property
    def is_out_of_money(self) -> bool:
        """No credit, or no quota. A rate limit may use the same words, but it passes in a minute."""
        will_pass = self._says(_WILL_PASS) and not re.search(r"per.?day", self.words)
        return self.status == 402 or (self._says(_NO_MONEY) and not will_pass)

    @property
    def is_unknown_model(self) -> bool:
        return self.status in (403, 404) or self._says(_NO_MODEL)

    @property
    def is_about_content(self) -> bool:
        return self._says(_CONTENT)

    @property
    def is_limit_too_low(self) -> bool:
        return self._says(_LIMIT_TOO_LOW)

    @property
    def is_limit_too_high(self) -> bool:
        return self.status != 429 and bool(_LIMIT_TOO_HIGH.search(self.words))

    @property
    def is_about_request(self) -> bool:
        return self.status in (400, 413, 422)

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\b\d{1,9}\b", self.message.replace(",", ""))]

    def _says(self, pattern: re.Pattern[str]) -> bool:
        # A crashed server's traceback can hold any word.
        return self.status < 500 and bool(pattern.search(self.words))
