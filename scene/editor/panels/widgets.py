"""Labelled fields that report a value once, when the user has finished changing it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from imgui_bundle import ImVec2, imgui

from scene.editor import theme
from scene.editor.ports import MenuItem
from scene.editor.words import UNITS, label_of, option_of, tr
from scene.model.timing.state import MAX_COUNT
from scene.model.video.colour import hex_colour

Commit = Callable[[Any], object]

BUTTON_ROOM = 30
_LABEL_WIDTH = 118
_AFTER_A_SEPARATOR = {
    "Save",
    "Collect",
    "Phone",
    "Quit",
    "Copy",
    "Select all",
    "Add a print",
    "Align left",
    "Distribute across",
    "Background",
    "Overlay",
    "Group",
}


class _Pending(NamedTuple):
    """A value that is being typed or dragged, which the scene does not hold yet."""

    value: Any
    commit: Commit
    frame: int  # when its field was last drawn


_pending: dict[int, _Pending] = {}
_hints: list[str] = []
_shares: list[bool] = [False]  # Its last entry says whether lengths are shares of the screen.


def explain(hint: str) -> None:
    """Sets the next field's tooltip."""
    _hints[:] = [hint]


@contextmanager
def lengths(*, are_shares: bool) -> Iterator[None]:
    """Labels the lengths that are drawn in the block as shares of the screen, or else as metres."""
    _shares.append(are_shares)
    try:
        yield
    finally:
        _shares.pop()


def tooltip(text: str) -> None:
    """Gives the last widget a tooltip."""
    if imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(320)
        imgui.text_unformatted(text)
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def note(text: str) -> None:
    """Draws faint text that wraps."""
    imgui.push_style_color(imgui.Col_.text.value, theme.FAINT)
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(text)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def commit_pending() -> None:
    """Ends the typing or dragging, as Enter would."""
    while _pending:
        _, pending = _pending.popitem()
        imgui.internal.clear_active_id()
        pending.commit(pending.value)


def drop_orphans() -> bool:
    """Forgets pending values whose field has gone, and returns whether there were any.

    A field can go in a reload, and another would then inherit its value.
    """
    gone = [key for key, each in _pending.items() if each.frame != imgui.get_frame_count()]
    for key in gone:
        del _pending[key]
    return bool(gone)


def is_typing_text() -> bool:
    """Returns whether the user is typing in a field that takes text rather than a number."""
    context = imgui.get_current_context()
    return imgui.get_io().want_text_input and context.temp_input_id != context.active_id


def _shown(key: int, value: Any) -> Any:
    return _pending[key].value if key in _pending else value


@contextmanager
def _row(label: str, room: float = 0) -> Iterator[int]:
    """Draws a field's label and unit, and yields the ID of the widget that follows.

    `room` is the width to leave free on the right.
    """
    imgui.push_id(label)
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(label_of(label))
    is_a_share = _shares[-1] and UNITS.get(label) == "m"
    if _hints and (hint := _hints.pop()):
        tooltip(
            hint.replace("Metres", "Shares").replace("metres", "shares") if is_a_share else hint
        )
    if unit := UNITS.get(label):
        imgui.same_line()
        imgui.text_disabled(tr("share") if is_a_share else unit)
    imgui.same_line(_LABEL_WIDTH)
    imgui.set_next_item_width(-1 - room)
    yield imgui.get_id("##")
    imgui.pop_id()


def _finish(
    key: int, changed: bool, value: Any, commit: Commit, preview: Commit | None = None
) -> None:
    """Keeps a changed value pending while its widget is active, and commits it afterwards."""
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
    """Draws one or more numbers, which can be dragged or clicked and typed.

    `preview` gets each value during a change, and `begin` is called when the change starts.
    """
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


def whole(label: str, value: int, commit: Commit) -> None:
    """Draws a whole number, with buttons that step it."""
    with _row(label) as key:
        changed, new = imgui.input_int("##", _shown(key, value), 1, 0)
        _finish(key, changed, min(max(new, -MAX_COUNT), MAX_COUNT), commit)


def text(label: str, value: str, commit: Commit, room: float = 0) -> None:
    with _row(label, room) as key:
        flags = imgui.InputTextFlags_.auto_select_all.value
        changed, new = imgui.input_text("##", _shown(key, value), flags)
        _finish(key, changed, new, commit)


def read_only_text(label: str, value: str, hint: str, room: float = 0) -> None:
    with _row(label, room):
        imgui.input_text("##", value, imgui.InputTextFlags_.read_only.value)
        tooltip(hint)


def lines(label: str, value: str, commit: Commit) -> None:
    """Draws a text field in which Enter starts a line. Ctrl-Enter or a click elsewhere commits it."""
    with _row(label) as key:
        size = -1, 4.5 * imgui.get_text_line_height()
        flags = imgui.InputTextFlags_.word_wrap.value
        changed, new = imgui.input_text_multiline("##", _shown(key, value), size, flags)
        _finish(key, changed, new, commit)


def colour(label: str, value: Sequence[float], commit: Commit, room: float = 0) -> None:
    """Draws a colour as text and a swatch.

    Typed text is passed on as it is, so that the scene's own check explains a bad colour.
    """
    room += imgui.get_frame_height() + imgui.get_style().item_spacing.x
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


def choice(
    label: str,
    value: str,
    options: Sequence[str],
    commit: Commit,
    room: float = 0,
    *,
    are_names: bool = False,
) -> None:
    """Draws a labelled dropdown. Its options are translated, unless they `are_names` that the user gave."""
    with _row(label, room):
        dropdown(value, options, commit, str if are_names else partial(option_of, label))


def choices(
    label: str,
    values: list[str],
    options: Sequence[str],
    commit: Commit,
    *,
    are_names: bool = False,
) -> None:
    """Draws a dropdown of check boxes. A click on a name chooses it alone, and one on its box toggles it."""
    shown = str if are_names else partial(option_of, label)
    with _row(label):
        if not imgui.begin_combo(
            "##", ", ".join(map(shown, values)), imgui.ComboFlags_.height_large.value
        ):
            return
        for number, option in enumerate(options):
            changed, is_on = imgui.checkbox(f"##box {number}", option in values)
            imgui.same_line()
            if entry(number, shown(option)) and values != [option]:
                commit([option])
            elif changed:
                commit([*values, option] if is_on else [each for each in values if each != option])
        imgui.end_combo()


def dropdown(
    value: str, options: Sequence[str], commit: Commit, shown: Callable[[str], str] = tr
) -> None:
    if imgui.begin_combo("##", shown(value), imgui.ComboFlags_.height_large.value):
        for number, option in enumerate(options):
            if entry(number, shown(option), selected=option == value) and option != value:
                commit(option)
        imgui.end_combo()


def entry(number: int, label: str, *, selected: bool = False, closes: bool = True) -> bool:
    """Draws a line of a list, and returns whether it was clicked.

    The label is drawn apart, since ImGui would read ## in it as markup.
    """
    left = imgui.get_cursor_pos_x()
    flags = 0 if closes else imgui.SelectableFlags_.no_auto_close_popups.value
    for part in (imgui.Col_.header, imgui.Col_.header_hovered):
        imgui.push_style_color(part.value, theme.ACCENT if selected else theme.HOVERED)
    clicked, _ = imgui.selectable(f"##{number}", selected, flags)
    imgui.pop_style_color(2)
    imgui.same_line(left + 1)
    imgui.text_unformatted(label)
    return clicked


def button(
    label: str,
    hint: str = "",
    *,
    active: bool = False,
    beside: bool = False,
    icon: str = "",
    flat: bool = False,
) -> bool:
    """Draws a button, and returns whether it was clicked. With an `icon`, the label is its tooltip."""
    if beside:
        imgui.same_line()
    words = tr(label.split("##")[0])
    ground = theme.ACCENT if active else theme.PANEL if flat else theme.FIELD
    width = theme.ROW + theme.GAP if icon else 0
    imgui.push_style_color(imgui.Col_.button.value, ground)
    clicked = imgui.button(f"{icon or words}###{label.split('###')[-1]}", (width, 0))
    imgui.pop_style_color()
    if (icon or hint) and imgui.is_item_hovered():
        tooltip(": ".join(filter(None, [words * bool(icon), tr(hint)])))
    return clicked


def clipped_text(corner: ImVec2, right: float, colour: int, text: str) -> None:
    """Draws text that is cut off at `right`.

    The glyphs are clipped on the CPU, since a clip rectangle for each row would be a draw call for
    each.
    """
    font, size = imgui.get_font(), imgui.get_font_size()
    clip = corner.x, corner.y, right, corner.y + theme.ROW
    imgui.get_window_draw_list().add_text(font, size, corner, colour, text, None, 0, clip)


def area(name: str, width: float, height: float) -> bool:
    """Adds an invisible button for the caller to draw, and returns whether it was clicked."""
    return imgui.invisible_button(name.replace("#", "_") or "_", (max(width, 1), max(height, 1)))


def fill_item(colour: tuple[float, float, float, float], rounding: float = 0) -> None:
    """Fills the last widget's rectangle with a colour."""
    corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    imgui.get_window_draw_list().add_rect_filled(*corners, theme.packed(colour), rounding)


def buttons(items: Sequence[MenuItem], *, beside: bool = False) -> None:
    """Draws commands as a row of buttons, each as its icon if it has one."""
    for number, item in enumerate(items):
        icon = theme.ICONS.get(item.label, "")
        hint = tr(item.hint) + f" ({item.shortcut})" * bool(item.shortcut)
        imgui.begin_disabled(not item.is_enabled)
        clicked = button(
            item.label,
            hint,
            active=item.is_on,
            beside=beside or number > 0,
            icon=icon,
            flat=bool(icon),
        )
        imgui.end_disabled()
        if clicked:
            item.run()


def menu_title(label: str) -> bool:
    """Draws a menu's title, and returns whether it is open. If so, `imgui.end_menu` has to follow."""
    return imgui.begin_menu(f"{tr(label)}###{label}")


def menu_item(
    label: str, shortcut: str = "", *, is_on: bool = False, is_enabled: bool = True
) -> bool:
    return imgui.menu_item(tr(label), shortcut, is_on, is_enabled)[0]


def menu_items(items: Sequence[MenuItem]) -> None:
    for item in items:
        if item.label in _AFTER_A_SEPARATOR and item is not items[0]:
            imgui.separator()
        is_ticked = item.is_on and item.label != "Save"  # Save is on while there are changes.
        if menu_item(item.label, item.shortcut, is_on=is_ticked, is_enabled=item.is_enabled):
            item.run()


def section(label: str, *, is_open: bool = True) -> bool:
    """Draws a folding header, and returns whether it is open."""
    imgui.dummy((0, 0))
    flags = imgui.TreeNodeFlags_.default_open.value * is_open
    return bool(imgui.collapsing_header(f"{tr(label)}###{label}", flags))


def rows_in_view(count: int) -> range:
    """Returns the indices of the rows that a scrolled list shows."""
    first = int(imgui.get_scroll_y() // theme.ROW)
    return range(first, min(first + int(imgui.get_window_height() // theme.ROW) + 2, count))
