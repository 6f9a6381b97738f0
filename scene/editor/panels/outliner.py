"""The left panel: the objects as a tree, under their anchors."""

from typing import NamedTuple

from imgui_bundle import ImVec2, imgui

from scene.editor import theme
from scene.editor.context import Context
from scene.editor.edits import arranging
from scene.editor.words import tr
from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.document import Location

from . import widgets

_INDENT, _ICON = 12, 22
_DRAG_PIXELS = 6
_DROP = 0xFF40C0FF  # the ABGR colour of the mark where a dragged row would land


class Row(NamedTuple):
    """A line of the tree: an object, an anchor, or the scene itself if it has neither."""

    location: Location
    name: str
    depth: int
    item: Item | None = None
    anchor: str | None = None
    has_children: bool = False


def rows_of(project: Project) -> list[Row]:
    """Returns every row of the tree, folded or not."""
    items = [item for item in project.items if not item.helper]
    tops = {item.location: item.anchor for item in items if item.parent is None}
    by_anchor: dict[str | None, list[Item]] = {name: [] for name in (None, *project.scene.anchors)}
    for item in items:
        by_anchor[tops[item.location[:2]]].append(item)
    rows = []
    for anchor, own in by_anchor.items():
        location: Location = ("anchors", anchor) if anchor else ()
        rows.append(Row(location, anchor or tr("Scene"), 0, None, anchor, bool(own)))
        for item in own:
            depth, has_children = len(item.location) // 2, bool(item.spec.children)
            rows.append(Row(item.location, item.name, depth, item, anchor, has_children))
    return rows


class Outliner:
    """The tree of objects, in which rows are selected, folded and dragged."""

    def __init__(self, context: Context) -> None:
        self.rows: list[Row] = []  # the rows that are not folded away
        self.wants_menu = False
        self._context = context
        self._listed: Project | None = None
        self._flipped: set[tuple[bool, str]] = set()  # the rows that the user has folded or opened
        self._page: str | None = None
        self._pressed: tuple[Row, ImVec2] | None = None
        self._revealed: Location | None = None

    def draw(self) -> None:
        context = self._context
        widgets.buttons(context.view.menu("add"))
        widgets.buttons(context.view.menu("selection"), beside=True)
        if len(context.project.targets_by_anchor) > 1:
            self._page_bar()
        if (page := context.view.page and context.view.page.anchor) != self._page:
            self._page, self._listed, self._revealed = page, None, None
            self._flipped -= {(False, name) for name in context.project.targets_by_anchor}
        if self._listed is not context.project:
            self._list()
        imgui.begin_child("objects", (0, -theme.ROW - theme.GAP))
        self._reveal()
        top, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        for number in widgets.rows_in_view(len(self.rows)):
            self._row(self.rows[number], top + ImVec2(0, number * theme.ROW), width)
        imgui.set_cursor_screen_pos(top + ImVec2(0, len(self.rows) * theme.ROW))
        imgui.dummy((1, 1))
        self._drag(top, width)
        imgui.end_child()
        widgets.buttons(context.view.menu("anchors"))

    def _page_bar(self) -> None:
        """Draws the buttons that turn a book's pages, with the list of the pages between them."""
        view, names = self._context.view, list(self._context.project.targets_by_anchor)
        labels = {name: f"{at} / {len(names)}   {name}" for at, name in enumerate(names, 1)}
        previous, following = view.menu("pages")
        widgets.buttons([previous])
        imgui.same_line()
        imgui.set_next_item_width(-theme.ROW - 2 * theme.GAP)
        widgets.dropdown(
            self._page or "",
            ["", *names],
            lambda name: view.turn_to(name or None),
            lambda name: labels.get(name) or tr("All pages"),
        )
        widgets.buttons([following], beside=True)

    def _is_folded(self, row: Row) -> bool:
        """A book's other pages are folded until the user opens them."""
        is_shut = not row.item and self._context.view.is_shut(row.anchor)
        return is_shut != ((bool(row.item), row.name) in self._flipped)

    def _list(self) -> None:
        """Rebuilds `rows`, leaving out those under a folded one."""
        self._listed, self.rows, below = self._context.project, [], None
        for row in rows_of(self._listed):
            if below is None or row.depth <= below:
                self.rows.append(row)
                below = row.depth if self._is_folded(row) else None

    def _reveal(self) -> None:
        """Scrolls to what was selected somewhere else, or else to the open page."""
        selected = self._context.selected or (("anchors", self._page) if self._page else None)
        if selected != self._revealed:
            self._revealed = selected
            at = next((at for at, row in enumerate(self.rows) if row.location == selected), None)
            scroll, height = imgui.get_scroll_y(), imgui.get_window_height()
            if at is not None and not 0 <= at * theme.ROW - scroll <= height - theme.ROW:
                imgui.set_scroll_y(at * theme.ROW - height / 2)

    def _row(self, row: Row, corner: ImVec2, width: float) -> None:
        context, canvas, item = self._context, imgui.get_window_draw_list(), row.item
        is_selected = row.location in context.selection or not (row.location or context.selection)
        imgui.push_id(str(row.location))
        imgui.set_cursor_screen_pos(corner)
        imgui.set_next_item_allow_overlap()
        widgets.area(row.name, width, theme.ROW)
        is_inside = imgui.is_mouse_hovering_rect(corner, corner + ImVec2(width, theme.ROW))
        is_hovered = is_inside and imgui.is_window_hovered()
        if imgui.is_item_activated():
            self._pressed = row, imgui.get_mouse_pos()
        if imgui.is_item_clicked(1):
            self.wants_menu = True
            if row.location not in context.selection:
                context.select(*filter(None, [row.location]))
        if is_selected or is_hovered:
            colour = theme.ACCENT if is_selected and row.location else theme.RAISED
            widgets.fill_item(colour, theme.GAP)
        left = corner + ImVec2(row.depth * _INDENT + 2 * theme.GAP, 0)
        is_lost = bool(row.anchor and row.anchor not in context.view.found)
        is_faint = not item.spec.visible if item else is_lost
        ink = theme.packed(theme.FAINT) if is_faint and not is_selected else 0xFFFFFFFF
        icon = theme.ICONS.get(item.spec.key if item else "anchor" if row.anchor else "scene", "")
        canvas.add_text(left + ImVec2(_INDENT, 3), ink, icon)
        right = corner.x + width - 2 * _ICON * bool(item)
        widgets.clipped_text(left + ImVec2(_INDENT + _ICON, 3), right, ink, row.name)
        arrow = "shut" if self._is_folded(row) else "open"
        if row.has_children and _switch(f"fold {row.name}", left, _INDENT, arrow):
            self._flipped ^= {(bool(item), row.name)}
            self._listed = None
        if item:
            self._switches(item, corner + ImVec2(width - 2 * _ICON, 0), is_hovered or is_selected)
        imgui.pop_id()

    def _switches(self, item: Item, corner: ImVec2, shows_all: bool) -> None:
        """Draws a row's lock and eye. Unless `shows_all`, only a closed lock or eye is drawn."""
        spec, put = item.spec, self._context.put
        beside = corner + ImVec2(_ICON, 0)
        lock = "locked" if spec.locked else "unlocked"
        eye = "shown" if spec.visible else "hidden"
        if (shows_all or spec.locked) and _switch(f"lock {item.name}", corner, _ICON, lock):
            put((*item.location, "locked"), not spec.locked or None)
        if (shows_all or not spec.visible) and _switch(f"hide {item.name}", beside, _ICON, eye):
            put((*item.location, "visible"), False if spec.visible else None)

    def _drag(self, top: ImVec2, width: float) -> None:
        """Follows a pressed row, and ends in a click or a drop when it is released."""
        if not self._pressed:
            return
        pressed, start = self._pressed
        pointer, is_down = imgui.get_mouse_pos(), imgui.is_mouse_down(0)
        self._pressed = self._pressed if is_down else None
        if not pressed.item or abs(pointer.y - start.y) < _DRAG_PIXELS:
            if not is_down:
                self._click(pressed)
            return
        down = pointer.y - imgui.get_window_pos().y
        beyond = min(down, 0) + max(down - imgui.get_window_height(), 0)
        imgui.set_scroll_y(imgui.get_scroll_y() + beyond / 4)
        if not 0 <= pointer.x - top.x <= width:
            return
        place = min(max((pointer.y - top.y) / theme.ROW, 0), len(self.rows) - 0.01)
        row = self.rows[int(place)]
        side = 0 if not row.item or 0.25 < place % 1 < 0.75 else -1 if place % 1 < 0.5 else 1
        corner = top + ImVec2(row.depth * _INDENT, (int(place) + (side > 0)) * theme.ROW)
        end = ImVec2(top.x + width, corner.y + (1 if side else theme.ROW))
        imgui.get_window_draw_list().add_rect(corner, end, _DROP, theme.GAP * (not side), 0, 2)
        if not is_down:
            self._drop(pressed.item, row, side)

    def _click(self, row: Row) -> None:
        context, io = self._context, imgui.get_io()
        places = [each.location for each in self.rows if each.item]
        if row.item and io.key_ctrl:
            context.toggle(row.location)
        elif row.item and io.key_shift and context.selected in places:
            first, last = sorted(places.index(each) for each in (context.selected, row.location))
            context.select(*places[first : last + 1])
        else:
            context.select(*filter(None, [row.location]))

    def _drop(self, dragged: Item, row: Row, side: int) -> None:
        """Moves the dragged objects into a row if `side` is 0, above it if -1, or below it if 1."""
        context, project = self._context, self._context.project
        items = context.items if dragged.location in context.selection else [dragged]
        if not (target := row.item):
            parent, index = None, len(project.scene.objects)
        elif side:
            parent = None if target.parent is None else project.items[target.parent]
            index = int(target.location[-1]) + (side > 0)
        else:
            parent, index = target, len(target.spec.children)
        change, places = arranging.moved(context.layout, items, parent, row.anchor, index)
        context.edit(change, *places)


def _switch(name: str, corner: ImVec2, width: float, icon: str) -> bool:
    """Draws an icon as a button, and returns whether it was clicked."""
    imgui.set_cursor_screen_pos(corner)
    clicked = widgets.area(name, width, theme.ROW)
    ink = 0xFFFFFFFF if imgui.is_item_hovered() else 0xFFC8BCB4
    imgui.get_window_draw_list().add_text(corner + ImVec2(2, 3), ink, theme.ICONS[icon])
    return clicked
