"""Labelled fields that report a value once, when the user has finished changing it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from imgui_bundle import imgui

from scene.editor.ports import Offer
from scene.model.video.colour import hex_colour

Commit = Callable[[Any], object]

BUTTON_ROOM = 30
_LABEL_WIDTH = 92
_SELECTED, _HOVERED = (0.2, 0.42, 0.72, 1), (0.2, 0.22, 0.27, 1)


class _Pending(NamedTuple):
    """What is being typed or dragged, which the scene does not hold yet."""

    value: Any
    commit: Commit
    frame: int  # when its field was last drawn


_pending: dict[int, _Pending] = {}


def commit_pending() -> None:
    """Ends the typing or dragging, as Enter would."""
    while _pending:
        _, pending = _pending.popitem()
        imgui.internal.clear_active_id()
        pending.commit(pending.value)


def drop_orphans() -> bool:
    """Forgets values whose field has gone, as in a reload, before another field inherits them."""
    gone = [key for key, each in _pending.items() if each.frame != imgui.get_frame_count()]
    for key in gone:
        del _pending[key]
    return bool(gone)


def takes_words() -> bool:
    """Whether a field is being typed in that is not a number's."""
    context = imgui.get_current_context()
    return imgui.get_io().want_text_input and context.temp_input_id != context.active_id


def _shown(key: int, value: Any) -> Any:
    return _pending[key].value if key in _pending else value


@contextmanager
def _row(label: str, room: float = 0) -> Iterator[int]:
    imgui.push_id(label)
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(label)
    imgui.same_line(_LABEL_WIDTH)
    imgui.set_next_item_width(-1 - room)
    yield imgui.get_id("##")
    imgui.pop_id()


def _finish(
    key: int, changed: bool, value: Any, commit: Commit, preview: Commit | None = None
) -> None:
    if changed or key in _pending:
        latest = value if changed else _pending[key].value
        _pending[key] = _Pending(latest, commit, imgui.get_frame_count())
    if changed and preview:
        preview(value)
    if not imgui.is_item_active() and key in _pending:
        commit(_pending.pop(key).value)


def numbers(
    label: str,
    value: float | Sequence[float],
    commit: Commit,
    speed: float,
    limits: tuple[float, float] = (-1e6, 1e6),
    preview: Commit | None = None,
    room: float = 0,
    begin: Callable[[], object] | None = None,
) -> None:
    """Drag it, or click it and type."""
    with _row(label, room) as key:
        shown = _shown(key, value)
        flags = imgui.SliderFlags_.always_clamp.value
        drag: Any = imgui.drag_float
        if isinstance(shown, Sequence):
            drag, shown = getattr(imgui, f"drag_float{len(shown)}"), list(shown)
        changed, new = drag("##", shown, speed, *limits, "%.4g", flags)
        if begin and imgui.is_item_activated():
            begin()
        new = [round(part, 4) for part in new] if isinstance(new, list) else round(new, 4)
        _finish(key, changed, new, commit, preview)


def text(label: str, value: str, commit: Commit, room: float = 0) -> None:
    with _row(label, room) as key:
        flags = imgui.InputTextFlags_.auto_select_all.value
        changed, new = imgui.input_text("##", _shown(key, value), flags)
        _finish(key, changed, new, commit)


def lines(label: str, value: str, commit: Commit) -> None:
    """Enter starts a new line. Ctrl-Enter or a click elsewhere ends the typing."""
    with _row(label) as key:
        size = -1, 4.5 * imgui.get_text_line_height()
        flags = imgui.InputTextFlags_.word_wrap.value
        changed, new = imgui.input_text_multiline("##", _shown(key, value), size, flags)
        _finish(key, changed, new, commit)


def colour(label: str, value: Sequence[float], commit: Commit) -> None:
    """Typed text is passed on as it is, so that the scene's own check explains a bad colour."""
    room = imgui.get_frame_height() + imgui.get_style().item_spacing.x
    text(label, hex_colour(value), lambda typed: commit(typed.strip() or None), room)
    imgui.same_line()
    swatch = f"##{label} swatch"
    key = imgui.get_id(swatch)
    flags = imgui.ColorEditFlags_.no_inputs.value
    changed, new = imgui.color_edit3(swatch, list(_shown(key, value)), flags)
    _finish(key, changed, new, lambda rgb: commit(hex_colour(rgb)))


def check(label: str, value: bool, commit: Commit) -> None:
    with _row(label):
        changed, new = imgui.checkbox("##", value)
    if changed:
        commit(new)


def choice(label: str, value: str, options: Sequence[str], commit: Commit, room: float = 0) -> None:
    with _row(label, room):
        dropdown(value, options, commit)


def choices(label: str, values: list[str], options: Sequence[str], commit: Commit) -> None:
    """A click on a name chooses it alone, and one on its box adds or removes it."""
    with _row(label):
        if not imgui.begin_combo("##", ", ".join(values), imgui.ComboFlags_.height_large.value):
            return
        for number, option in enumerate(options):
            changed, is_on = imgui.checkbox(f"##box {number}", option in values)
            imgui.same_line()
            if entry(number, option) and values != [option]:
                commit([option])
            elif changed:
                commit([*values, option] if is_on else [each for each in values if each != option])
        imgui.end_combo()


def dropdown(value: str, options: Sequence[str], commit: Commit) -> None:
    if imgui.begin_combo("##", value, imgui.ComboFlags_.height_large.value):
        for number, option in enumerate(options):
            if entry(number, option, selected=option == value) and option != value:
                commit(option)
        imgui.end_combo()


def entry(
    number: int, label: str, *, selected: bool = False, indent: float = 0, closes: bool = True
) -> bool:
    """A line of a list. The label is drawn apart, since imgui would read ## in it as markup."""
    left = imgui.get_cursor_pos_x()
    flags = 0 if closes else imgui.SelectableFlags_.no_auto_close_popups.value
    for part in (imgui.Col_.header, imgui.Col_.header_hovered):
        imgui.push_style_color(part.value, _SELECTED if selected else _HOVERED)
    clicked, _ = imgui.selectable(f"##{number}", selected, flags)
    imgui.pop_style_color(2)
    imgui.same_line(left + indent + 1)
    imgui.text_unformatted(label)
    return clicked


def button(label: str, hint: str = "", *, active: bool = False, beside: bool = False) -> bool:
    if beside:
        imgui.same_line()
    if active:
        imgui.push_style_color(imgui.Col_.button.value, (0.8, 0.45, 0.1, 1))
    clicked = imgui.button(label)
    if active:
        imgui.pop_style_color()
    if hint:
        imgui.set_item_tooltip(hint)
    return clicked


def menu(offers: Sequence[Offer], *, beside: bool = False) -> None:
    for number, offer in enumerate(offers):
        if button(offer.label, offer.hint, active=offer.is_on, beside=beside or number > 0):
            offer.run()


def section(label: str, *, is_open: bool = True) -> bool:
    shown = imgui.collapsing_header(label, imgui.TreeNodeFlags_.default_open.value * is_open)
    return bool(shown)
