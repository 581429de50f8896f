"""The search for a token limit that holds a model's thinking and its answer, and still fits its context."""

from dataclasses import dataclass

from .server_errors import Complaint

THINKING_TOKENS = 16_384
"""Added to the caller's limit for a model that thinks before it answers."""


@dataclass
class LimitSearch:
    """For one request. Each method takes what became of `limit`, and says whether another is worth a try."""

    asked: int
    """The caller's limit, which counts the answer alone."""
    limit: int
    too_low: int = 0
    too_high: int | None = None
    prompt_tokens: int = 0

    def after_cut_off(self, room: int, prompt_tokens: int) -> bool:
        self.too_low = self.limit
        self.prompt_tokens = prompt_tokens or self.prompt_tokens
        if self.too_high:
            return self._halve_the_gap(self.too_high)
        self.limit = self.asked + room
        return self.limit > self.too_low

    def after_rejection(self, complaint: Complaint) -> bool:
        # If a lower limit was taken, this one is at fault, however the server words it.
        if not (complaint.is_limit_too_high or (complaint.is_about_request and self.too_low)):
            was_raised = complaint.is_about_request and self.limit > self.asked
            self.too_high = self.limit
            self.limit = self.asked
            return was_raised
        self.too_high = self.limit
        # Most servers state their context's length.
        stated = [number - self.prompt_tokens for number in complaint.numbers if number != self.limit]
        if fitting := [limit for limit in stated if self.too_low < limit < self.too_high]:
            self.limit = max(fitting)
            return True
        return self._halve_the_gap(self.too_high)

    def _halve_the_gap(self, too_high: int) -> bool:
        """A reply that is cut off must be paid for, so the search ends when little is left to gain."""
        self.limit = (self.too_low + too_high) // 2
        return too_high - self.too_low > max(32, self.too_low // 16)
