"""Where a model is served, and what has been asked of it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from ..runtime.errors import UserError


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served. It names the key's variable and never holds the key, so it is safe to log."""

    model: str
    base_url: str
    key_variable: str = "OPENAI_API_KEY"
    concurrency: int = 8
    retries: int = 4
    timeout: float = 180.0
    cache: str | None = "default"
    """A folder for replies, "default" for the user's cache folder, or None to keep none."""
    revision: str = ""
    """What tells the weights from others that were served under this name. Their replies are kept apart."""

    def __post_init__(self) -> None:
        url = urlsplit(self.base_url or "")
        if url.username or url.password or url.query:
            raise UserError(f"the base URL must hold no key or query; put the key in {self.key_variable}")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise UserError(f"the base URL must look like http://localhost:8000/v1, not {self.base_url!r}")
        if not self.model:
            raise UserError(f"name the model that {self.base_url} serves")
        if self.concurrency < 1:
            raise UserError(f"concurrency must be at least 1, not {self.concurrency}")


@dataclass
class Usage:
    calls: int = 0
    """Requests that the server answered."""
    cached: int = 0
    failed: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __str__(self) -> str:
        return (
            f"{self.calls} calls ({self.prompt_tokens} tokens in, {self.completion_tokens} out), "
            f"{self.cached} replies from the cache, {self.failed} failed"
        )
