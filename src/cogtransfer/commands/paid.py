"""`paid`: note that a bonus file has been paid, so that nobody is paid twice."""

from pathlib import Path
from typing import Annotated

from cogtransfer.commands import Result, options
from cogtransfer.commands.serve import DEFAULT_DATABASE, require_server
from cogtransfer.core.errors import InputError

LARGEST_FILE = 5_000_000  # bytes


def paid(
    bonuses: Annotated[options.Place, options.Option(Path)],
    *,
    database: options.Database = DEFAULT_DATABASE,
    prolific_study: str | None = None,
) -> Result:
    """Mark a bonus file as paid, so that later ones leave its bonuses out.

    Args:
        bonuses: The file from `export --bonuses-out` that you have paid.
        prolific_study: Its STUDY_ID, if there are several and the file's name does not have it.
    """
    require_server()
    from cogtransfer.files.text import read_utf8
    from cogtransfer.server.export.payments import mark_paid
    from cogtransfer.server.store.database import Database
    from cogtransfer.server.store.study import StoredStudy

    path = Path(bonuses)
    lines = read_utf8(path, LARGEST_FILE)[0].decode()
    with StoredStudy(Database(database)) as study:
        try:
            count = mark_paid(study, lines, path.stem, prolific_study)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return Result([f"Bonuses marked as paid: {count:,}."], warnings=study.database.notes)
