"""Gets the window what a scene with people lacks: the models, and the mattes of its cut-outs."""

from contextlib import suppress
from typing import TYPE_CHECKING

from scene.app.load.people import lacking_models, uncut, with_cut_outs
from scene.model.errors import InputError, MachineError
from scene.model.project import Project
from scene.system.cache import model_files
from scene.system.terminal.progress import Unwanted, watched
from scene.system.threads.worker import Worker

from .jobs import ChildCommand

if TYPE_CHECKING:
    from .session import Session


class People:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._project: Project | None = None
        self._lacks_models = self._was_offered = False
        self._cutter: Worker | None = None
        self._share = 0.0
        self._failure: str | None = None

    def poll(self) -> None:
        session, project = self._session, self._session.open_scene.project
        if self._cutter and self._cutter.has_ended:
            self._cutter.check()
            self.close()
            if not self._failure:
                self._project = None
                session.open_scene.reload()
        elif self._lacks_models and not session.files.job and model_files.are_there():
            self._lacks_models = False
            session.open_scene.reload()
        elif project is not self._project and not self._cutter:
            self._look_at(project)
        busy = (
            self._cutter
            and f"Cutting out the people: {self._share:.0%}. Until then, the clip shows whole."
        )
        session.hud.say("cut-out", busy or self._failure, echo=not busy)

    def get_models(self) -> None:
        self._session.files.job = self._session.files.job or ChildCommand("Models", ["models"])

    def close(self) -> None:
        if self._cutter:
            self._cutter.close()
        self._cutter = None

    def _look_at(self, project: Project) -> None:
        self._project, self._failure, lacking = project, None, lacking_models(project)
        self._lacks_models = bool(lacking)
        self._session.hud.say("models", str(lacking[0]) if lacking else None)
        if lacking and not self._was_offered:
            self._was_offered = True
            self._session.made_editor().dialogs.offer_models(self.get_models)
        elif not lacking and uncut(project):
            self._share, self._cutter = 0, Worker("cut-out", lambda: self._cut(project))
            self._cutter.start()

    def _cut(self, project: Project) -> None:
        try:
            with suppress(Unwanted):
                with_cut_outs(project, watched(self._tell, self._is_wanted))
        except (InputError, MachineError) as error:
            self._failure = str(error)

    def _tell(self, share: float) -> None:
        self._share = share

    def _is_wanted(self) -> bool:
        cutter = self._cutter
        return bool(cutter and not cutter.is_stopping and uncut(self._session.open_scene.project))
