"""`count` by the clock: its options, and what it prints."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import passerby
from passerby.cli.archives import entries_with_progress
from passerby.cli.console import counted, progress, say

if TYPE_CHECKING:
    from passerby.survey.survey import Survey, SurveyFiles

INTERVAL = 900.0

Start = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="By the clock: when the first file began. The others follow without a break."
    ),
]
NamePattern = Annotated[
    str | None,
    typer.Option(
        metavar="PATTERN", help="By the clock: each file's start in its name, such as %Y%m%d_%H%M%S."
    ),
]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Where the camera is, such as Europe/Paris.")
]
CameraTimezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="If the camera's own clock keeps another, such as UTC or +01:00."),
]
Chart = Annotated[
    Path | None, typer.Option(metavar="FILE", help="By the clock: save a chart of the counts as PNG.")
]
Tallies = Annotated[
    Path | None, typer.Option(metavar="FILE", help="By the clock: compare with a CSV of manual tallies.")
]
TallyDates = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2026 in the tallies.")
]


@dataclass(frozen=True)
class Where:
    out_dir: Path | None
    scheduler: str | None
    threads: int | None

    def with_own(self, files: "SurveyFiles", has_tallies: bool) -> "SurveyFiles":
        """The files that options name, and those that always go into the folder."""
        from passerby.survey.backup import CROSSINGS, OWN_FILES

        names = {key: name for key, name in OWN_FILES.items() if has_tallies or key != "comparison"}
        names["crossings"] = CROSSINGS
        own = {key: self.out_dir / name for key, name in names.items()} if self.out_dir else {}
        return replace(files, **{key: list({path, *getattr(files, key)}) for key, path in own.items()})


def run_survey(
    survey: "Survey", model: tuple[str, "passerby.Detector"], where: Where, files: "SurveyFiles"
) -> dict[str, Any]:
    """`model` is its name and itself. Returns the record."""
    from passerby.batch.archive import Archive
    from passerby.survey.backup import OWN_FILES, SIGHTINGS
    from passerby.survey.views import check_same_camera
    from passerby.temporary import private_folder

    if where.out_dir:
        check_same_camera(where.out_dir / OWN_FILES["record"], where.out_dir / SIGHTINGS, survey.sources)
    detector, told = model[1], len(survey.errors)
    for error in survey.errors:
        say(str(error))
    with ExitStack() as stack:
        folder = where.out_dir or stack.enter_context(private_folder())
        archive = Archive(folder / SIGHTINGS, where.scheduler, where.threads, mirrors=False)
        entries = list(entries_with_progress(archive, detector, survey.sources, survey.work))
        with progress() as bar:
            task = bar.add_task("Tracking and counting", total=len(entries))
            record = survey.finish(entries, model, files, lambda _: bar.advance(task))
    if where.out_dir and not files.comparison:  # it would be of earlier counts
        (where.out_dir / OWN_FILES["comparison"]).unlink(missing_ok=True)
    for error in survey.errors[told:]:
        say(str(error))
    _summarise(record)
    if where.out_dir:
        say(
            f"The survey is in {where.out_dir}. Its sightings folder says where people were and what they "
            "wore. When the survey is final, `passerby clean` deletes that."
        )
    return record


def _summarise(record: dict[str, Any]) -> None:
    spans, repeated = record["observed"], sum(file["repeated"] for file in record["files"])
    if spans:
        say(
            f"Observed {record['seconds_observed']:,.0f} s from {spans[0][0]} to {spans[-1][1]}, with "
            f"{counted(len(spans) - 1, 'gap')}. {repeated:,.0f} s were in two files, and count once."
        )
    if facts := record.get("comparison"):
        errors = " Net error {net_error:+} %, absolute error {absolute_error} %." if facts["manual"] else ""
        text = "Tallies: {compared} compared, {not_observed} lack footage. Counted {counted} for {manual}."
        say((text + errors).format_map(facts))
