"""The schema of a trigger: its condition, its actions and their targets."""

import re
from collections.abc import Collection
from functools import partial
from typing import Annotated, Self
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from scene.model.spelling import suggestion
from scene.model.timing.actions import ACTIONS
from scene.model.timing.conditions import CONDITIONS

from .counters import Count, Guard
from .fields import AnyCase, Seconds, Section, one_or_more

_LONGEST_ADDRESS = 2000
_EXAMPLES = {
    "https": "https://example.com",
    "http": "http://example.com",
    "mailto": "mailto:name@example.com",
    "tel": "tel:+15550100",
}


def _known(table: Collection[str], word: object) -> object:
    if str(word) not in table:
        raise ValueError(f"{word} is unknown; {suggestion(str(word), list(table))}")
    return word


def _address(typed: str) -> str:
    """Checks a link, and returns it in plain ASCII, so that what the window shows is what opens."""
    if len(typed) > _LONGEST_ADDRESS:
        raise ValueError(f"an address is at most {_LONGEST_ADDRESS} characters; shorten it")
    scheme, _, rest = typed.strip().partition(":")
    if (scheme := scheme.lower()) not in _EXAMPLES:
        start = "mailto:" if "@" in scheme and "/" not in scheme else "https://"
        raise ValueError(f"only https, http, mailto and tel addresses open; start it with {start}")
    if scheme == "tel":
        rest = re.sub(r"[ ()./-]", "", rest)
        is_whole = re.fullmatch(r"\+?[0-9][0-9*#,]*(;ext=[0-9]+)?", rest)
    elif scheme == "mailto":
        is_whole = re.match(r"[^@?\s]+@[^@?\s]", rest)
    else:
        # A name before an @ would pass for the host.
        is_whole = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?", urlsplit(rest).netloc)
    if not is_whole or not rest.isprintable():
        raise ValueError(f"this is not a whole address; write one such as {_EXAMPLES[scheme]}")
    kept = "%/:=&?~+!$,;@()*[]" + "#" * (scheme != "tel")
    return f"{scheme}:{quote(rest, kept)}"


class Trigger(Section):
    """Something that happens to an object, and what follows from it."""

    when: Annotated[
        str,
        BeforeValidator(partial(_known, CONDITIONS)),
        AnyCase,
        WithJsonSchema({"enum": list(CONDITIONS), "type": "string"}),
    ]
    """Its anchor is found or lost, it is tapped, starts or ends, its `if` is reached, or a gesture is made."""
    do: Annotated[
        list[Annotated[str, AfterValidator(partial(_known, ACTIONS)), AnyCase]],
        BeforeValidator(one_or_more),
        WithJsonSchema({"anyOf": [{"enum": list(ACTIONS)}, {"type": "array"}]}),
    ]
    """One action or a list."""
    target: Annotated[
        list[str],
        BeforeValidator(lambda value: [] if value is None else one_or_more(value)),
        WithJsonSchema({"type": ["string", "array"]}),
    ] = []
    """The name of the object to act on, with its children, or a list. This object when left out."""
    delay: Seconds = 0
    """Seconds until it acts."""
    url: Annotated[str, AfterValidator(_address)] | None = None
    """For `open`: an https, http, mailto or tel address."""
    counter: str | None = None
    """For `add` and `set`: the name of the counter."""
    amount: Count = 1
    """For `add`. A negative one subtracts."""
    value: Count | None = None
    """For `set`: the counter's new value."""
    guard: Guard | None = Field(default=None, alias="if")
    """It acts only while a counter is in this range. `when: reached` fires as that becomes true."""
    once: bool = False
    """It acts only the first time."""

    @model_validator(mode="after")
    def _opens_on_a_tap(self) -> Self:
        if "open" not in self.do:
            if self.url:
                raise ValueError("url is the address of a link; write do: open")
        elif not self.url:
            raise ValueError(f"open needs an address; add url: {_EXAMPLES['https']}")
        elif self.when != "tap" or self.delay:
            raise ValueError("a link opens only as it is tapped; write when: tap, and no delay")
        return self

    @model_validator(mode="after")
    def _counts_something(self) -> Self:
        counting = self.changes("counter")
        if counting and not self.counter:
            raise ValueError(f"{counting[0]} needs a counter; add counter: NAME")
        if "set" in self.do and self.value is None:
            raise ValueError("set needs a number; add value: 0")
        if self.counter and not counting:
            raise ValueError(
                "counter is for add and set; to test it, write if: {counter: NAME, ...}"
            )
        if "amount" in self.model_fields_set and "add" not in self.do:
            raise ValueError("amount is for add; set takes a value")
        if self.value is not None and "set" not in self.do:
            raise ValueError("value is for set; add takes an amount")
        if counting and self.target and not self.changes("target"):
            raise ValueError(f"{counting[0]} changes a counter, not a target; remove target")
        if CONDITIONS[self.when].is_guard and not self.guard:
            raise ValueError(f"{self.when} needs a goal; add if: {{counter: NAME, at_least: 3}}")
        return self

    def changes(self, key: str) -> list[str]:
        """Returns those of its actions that act on what a key names: `target` or `counter`."""
        return [name for name in self.do if ACTIONS[name].changes == key]
