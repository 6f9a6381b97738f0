"""Shows a book one page at a time, and turns to a page in whichever backdrop it has."""

from dataclasses import replace
from typing import TYPE_CHECKING

from scene.app.frame.event_log import EventLog
from scene.app.frame.presence import film_of
from scene.app.load.books import is_a_book
from scene.editor.ports import OpenPage
from scene.editor.words import tr
from scene.model.project import Project
from scene.model.timing.events import Event

from .clock import Clock
from .hud import Hud
from .view_modes import ViewModes

if TYPE_CHECKING:
    from scene.editor.context import Context

# Up to this many prints may have been laid out to be seen together, so only the editor parts them.
_MOST_TOGETHER = 8


class Pages:
    """Which print is the open page. With nothing tracked, it alone counts as found."""

    def __init__(self, clock: Clock, event_log: EventLog, hud: Hud) -> None:
        self._names: list[str] = []  # the prints, if there are several
        self._clock, self._event_log, self._hud = clock, event_log, hud
        self._page: str | None = None
        self._number = 0  # of the page, which outlasts its anchor's renaming or removal
        self._is_paged: bool | None = None  # the user's choice, if they have made one
        self._asked: str | None = None
        self._found: set[str] = set()
        self._selection: object = None
        self._spans: dict[str, tuple[float, float]] = {}  # when the simulator has each lie still
        self._is_tracked = self._is_filmed = False

    @property
    def open_page(self) -> OpenPage | None:
        """The page that shows, or None while all show together."""
        return OpenPage(self._page, self._spans.get(self._page)) if self._page else None

    def turn_to(self, name: str | None) -> None:
        """Opens a page at the next tick. None shows all together."""
        self._is_paged, self._asked = name is not None, name

    def turn(self, by: int) -> None:
        if self._names:
            number = self._names.index(self._asked) if self._asked else self._number
            self.turn_to(self._names[(number + by * bool(self._page)) % len(self._names)])

    def update(
        self, project: Project, modes: ViewModes, found: set[str], editing: "Context | None"
    ) -> ViewModes:
        """Follows the user, the selection and the camera, in that order. Returns the modes that show the page."""
        names = self._names = [*project.targets_by_anchor] * (len(project.targets_by_anchor) > 1)
        asked, self._asked = self._asked if self._asked in names else None, None
        is_usual = bool(editing or len(names) > _MOST_TOGETHER) and is_a_book(project)
        is_usual &= project.scene.background.prints != "together"
        if not (names and (is_usual if self._is_paged is None else self._is_paged)):
            self._page = None
            self._hud.say("page", None)
            return replace(modes, page=None) if modes.page else modes
        before = self._page
        page = before if before and before in names else names[min(self._number, len(names) - 1)]
        was_tracked = self._is_tracked
        self._is_tracked = project.is_tracked and not (modes.free_view or modes.background)
        self._is_filmed = self._is_tracked and bool(project.scene.background.simulator)
        film = film_of(project.backdrop) if self._is_filmed else None
        self._spans = film.turns if film else {}
        selected = editing and (editing.anchor or (editing.item and editing.item.anchor))
        selected = selected if selected in names else None
        if editing and asked and asked != selected:
            editing.select(("anchors", selected := asked))
        elif editing and selected and editing.selection is not self._selection:
            # With no page open before, the simulator may be at any.
            is_there = before and selected == page and (self._is_filmed or selected in found)
            asked = asked or (None if is_there else selected)
        self._selection = editing and editing.selection
        if self._spans and before and not was_tracked:
            asked = asked or page  # The free view has been left.
        if asked:
            page, modes = asked, self._go_to(asked, modes, found, is_editing=bool(editing))
        elif self._spans:
            page = self._filmed_page(project, page, stays=selected == page)
        elif self._is_tracked and not (selected == page and page in found):
            page = next((name for name in names if name in found - self._found), page)
        self._page, self._number, self._found = page, names.index(page), set(found)
        if not editing and not self._is_tracked and page != before:
            words = tr("Page {number} of {count}. Page Up and Page Down turn it.")
            self._hud.say(
                "page", words.format(number=self._number + 1, count=len(names)), echo=False
            )
        return replace(modes, page=None if self._is_tracked else page)

    def _go_to(
        self, page: str, modes: ViewModes, found: set[str], *, is_editing: bool
    ) -> ViewModes:
        if self._is_tracked and not self._is_filmed and page not in found:
            words = tr("That page is not in view, so this is the free view (T).")
            self._hud.say("page", words, 6, echo=False)
            self._is_tracked, modes = False, replace(modes, free_view=True)
        start = self._spans[page][0] if self._spans else 0
        if is_editing and (self._spans or not self._is_tracked):
            self._event_log.start_afresh(start)  # The page's clocks then agree with the timeline.
        if self._spans:
            self._clock.seek(start)
        elif is_editing and not self._is_tracked:
            self._clock.seek(0)
            self._event_log.add(Event(0, "found", page))  # The next frame may be long in coming.
        return modes

    def _filmed_page(self, project: Project, page: str, *, stays: bool) -> str:
        """Returns the page that the simulator shows. One that `stays` plays again instead of turning."""
        start, end = self._spans[page]
        if stays and self._clock.playing and self._clock.now() >= end:
            self._clock.seek(start)
        assert project.backdrop
        now = self._clock.now() % project.backdrop.clip.times.duration
        gaps = {name: max(start - now, now - end) for name, (start, end) in self._spans.items()}
        return min(gaps, key=gaps.__getitem__)
