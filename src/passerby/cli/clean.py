"""The `clean` command."""

from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.console import counted, say
from passerby.errors import UsageError


def clean(
    survey: Annotated[
        Path, typer.Argument(metavar="SURVEY_DIR", help="The --out-dir of a count by the clock.")
    ],
) -> None:
    """Delete what a final survey keeps of people. Its counts stay."""
    from passerby.batch.result_cache import OWN_FOLDER, remove_results
    from passerby.survey.backup import CROSSINGS, OWN_FILES, SIGHTINGS
    from passerby.survey.sightings import Watching

    if not ((survey / OWN_FILES["record"]).is_file() or (survey / SIGHTINGS / OWN_FOLDER).is_dir()):
        raise UsageError(f"{survey}: holds no survey. Name the --out-dir of a count by the clock.")
    (survey / CROSSINGS).unlink(missing_ok=True)
    say(f"Deleted the sightings of {counted(remove_results(survey / SIGHTINGS, Watching.suffix), 'file')}.")
