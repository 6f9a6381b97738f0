"""What the open pages report, as plain lines. Nothing that they send is trusted."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field

LARGEST_REPORT = 8192  # bytes
_MOST_PHONES = 16
_MOST_ERRORS = 4  # in one report
_MOST_ANCHORS = 8
_LONGEST_ERROR = 300
_GONE_SECONDS = 6
_RATE_SECONDS = 5  # between lines that differ only in their frame rate

# A topic, and its latest line. None says that it no longer applies.
Tell = Callable[[str, str | None], None]


class Allowance:
    """So many a second, with a burst of several seconds' worth."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._left, self._at = burst, time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left, self._at = min(self._left + (now - self._at) * self._rate, self._burst), now
        is_allowed = self._left >= 1
        self._left -= is_allowed
        return is_allowed


@dataclass
class _Phone:
    name: str
    heard_at: float = 0.0
    told_at: float = 0.0
    told: str = ""
    last_error: str = ""
    reports: Allowance = field(default_factory=lambda: Allowance(3, 10))


class Phones:
    def __init__(self, tell: Tell) -> None:
        self._tell = tell
        self._phones: dict[str, _Phone] = {}
        self._count = 0
        # Over all of them, since a page chooses its own name.
        self._lines = Allowance(5, 40)

    def hear(self, body: bytes) -> bool:
        """False if it came too soon. Raises ValueError if it is not a report."""
        try:
            report = json.loads(body)
        except RecursionError as error:
            raise ValueError from error
        match report:
            case {
                "id": str(key),
                "device": str(device),
                "status": dict(status),
                "errors": [*errors],
            }:
                pass
            case _:
                raise ValueError
        if key not in self._phones:
            if len(self._phones) >= _MOST_PHONES:
                return False
            self._count += 1
            self._phones[key] = _Phone(f"Phone {self._count} ({plain(device, 20)})")
        phone, now = self._phones[key], time.monotonic()
        phone.heard_at = now
        if not phone.reports.take():
            return False
        for text in (plain(each, _LONGEST_ERROR) for each in errors[:_MOST_ERRORS]):
            if text != phone.last_error and self._lines.take():
                phone.last_error = text
                self._tell(f"{phone.name} error", f"{phone.name} error: {text}")
        state, fps = _state(status), status.get("fps")
        is_due = state != phone.told or now - phone.told_at > _RATE_SECONDS
        if is_due and self._lines.take():
            phone.told, phone.told_at = state, now
            rate = f", {fps:.0f} fps" if isinstance(fps, int | float) and 0 <= fps < 1000 else ""
            self._tell(phone.name, f"{phone.name}: {state}{rate}")
        return True

    def forget_silent(self) -> None:
        for key, phone in list(self._phones.items()):
            if time.monotonic() - phone.heard_at > _GONE_SECONDS:
                del self._phones[key]
                self._tell(phone.name, f"{phone.name}: gone, or asleep")


def plain(value: object, longest: int) -> str:
    """One line, with nothing that a terminal would obey or that would turn the text round."""
    text = " ".join(value.split()) if isinstance(value, str) else "?"
    kept = "".join(each if each.isprintable() else "?" for each in text[:longest])
    return kept + "..." * (len(text) > longest)


def _state(status: dict[str, object]) -> str:
    anchors = found if isinstance(found := status.get("anchors"), dict) else {}
    seen = [
        f"{plain(name, 30)} {'found' if is_found else 'not found'}"
        for name, is_found in list(anchors.items())[:_MOST_ANCHORS]
    ]
    return ", ".join([plain(status.get("state"), 30), *seen])
