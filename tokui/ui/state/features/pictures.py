"""Save a picture of the screen in the working folder, under a name that no file has."""

import os
from itertools import count
from pathlib import Path

from tokui.core.atomic import Replacement, staged
from tokui.core.i18n import on_lines, tr
from tokui.core.signature import PICTURE_FILE
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles


class PictureRequest(Request):
    svg: str


class PictureHandler(Handler):
    @handles(PictureRequest)
    def save(self, request: PictureRequest) -> None:
        folder = Path.cwd()
        name = next(name for name in map(PICTURE_FILE.format, count(1)) if not os.path.lexists(folder / name))
        # Naming it as outdated has a file that appears there meanwhile kept.
        with staged(folder, Replacement([name]), is_result=False) as stage:
            (stage / name).write_text(request.svg, "utf-8")
        said = [tr("Saved the screen as {path}", path=folder / name)]
        if "SSH_CONNECTION" in os.environ:
            said.append(tr("That is on the remote machine. scp fetches it."))
        self.store.say(on_lines(said), seconds=15)
