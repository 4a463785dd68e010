"""When each of a camera's files began."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo, available_timezones

from passerby.errors import InputError, UsageError
from passerby.media.sources import Source

_FIELDS = {
    **dict.fromkeys("ymdHIMS", r"\d\d"),
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "s": r"\d{10}",
    "b": "[a-z]{3}",
    "p": "[ap]m",
    "z": r"Z|[+-]\d\d:?\d\d",
}
_NEAR_SECONDS = 2 * 3600
_STEADY = 0.75
"""The shortest step between files, as a share of the longest. Two passes merged give at most a half."""
_AGREEING_SECONDS = 15 * 60
"""A file's modification time counts as evidence if it is this near to where the other files' would put it."""


def parse_zone(name: str) -> tzinfo:
    """A name from the time zone database, in any case, or an offset such as +01:00."""
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.strip(), re.I):
        return datetime.strptime(f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}", "%z").tzinfo or UTC
    known = {zone.lower(): zone for zone in available_timezones()}
    if (wanted := name.strip().lower().replace(" ", "_")) in known:
        return ZoneInfo(known[wanted])
    cities = {key.rpartition("/")[2]: zone for key, zone in sorted(known.items())}
    near = [cities[city] for city in get_close_matches(wanted.rpartition("/")[2], cities, 1, 0.8)]
    raise UsageError(
        f"{name}: no such time zone. Give one like {(near or ['Europe/Paris'])[0]}, UTC or +01:00."
    )


def readings(time: datetime, zone: tzinfo) -> list[float]:
    """When the zone's clocks showed this: twice in the hour that repeats, never in the one skipped."""
    if time.tzinfo:
        return [time.timestamp()]
    moments = {time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1)}
    return sorted(each for each in moments if datetime.fromtimestamp(each, zone).replace(tzinfo=None) == time)


def only_reading(time: datetime, zone: tzinfo) -> float:
    if len(moments := readings(time, zone)) != 1:
        fault = "came twice" if moments else "was skipped"
        raise ValueError(f"{time} {fault} in {zone}. Add its offset, {' or '.join(_offsets(time, zone))}.")
    return moments[0]


def _offsets(time: datetime, zone: tzinfo) -> list[str]:
    """Before and after the change of the clocks that this time falls in."""
    return [time.replace(tzinfo=zone, fold=fold).isoformat()[-6:] for fold in (0, 1)]


def spelt(moment: float, zone: tzinfo, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(round(moment, 3), zone).isoformat(timespec=precision)


@dataclass(frozen=True)
class StartTimes:
    zone: tzinfo
    """That of the rows."""
    camera_zone: tzinfo
    """That of the camera's own clock."""
    start: float | None = None
    """Of the first file, if the others follow it without a break."""
    pattern: str | None = None

    @classmethod
    def of(
        cls, start: str | None, pattern: str | None, zone: str | None, camera_zone: str | None
    ) -> "StartTimes":
        """From the text of the command line's options."""
        if (start is None) == (pattern is None):
            raise UsageError("Counting by the clock needs either --start or --name-pattern, and not both.")
        try:
            first = None if start is None else datetime.fromisoformat(start.strip())
        except ValueError:
            raise UsageError(f"--start {start}: give the year first, as in '2026-03-29 08:00:00'.") from None
        if first and not 1971 <= first.year <= 2999:
            raise UsageError(f"--start {start}: no camera recorded in the year {first.year}.")
        rows = parse_zone(zone) if zone else first and first.tzinfo
        if not rows:
            raise UsageError(
                "Counting by the clock needs the camera's --timezone, such as Europe/Paris or UTC."
            )
        camera = parse_zone(camera_zone) if camera_zone else rows
        if first is None:
            _expression(pattern or "")
            return cls(rows, camera, pattern=pattern)
        try:
            return cls(rows, camera, start=only_reading(first, camera))
        except ValueError as error:
            raise UsageError(f"--start: {error}") from None

    def starts(self, sources: Sequence[Source]) -> tuple[dict[Source, float], list[InputError]]:
        """By the pattern: the files that can be placed, and why the others cannot."""
        options, errors = {}, []
        for source in sources:
            if (time := self._time_in(source.path.absolute())) is None:
                errors.append(InputError(f"{source.name}: has no time that fits {self.pattern}."))
            elif not (moments := readings(time, self.camera_zone)):
                raise UsageError(
                    f"{source.name}: the clocks in {self.camera_zone} skipped {time:%H:%M} that day, so the "
                    "camera does not follow summer time. If it keeps winter time, give "
                    f"--camera-timezone {_offsets(time, self.camera_zone)[0]}."
                )
            else:
                options[source] = moments
        if not options:
            raise UsageError(f"{errors[0]} For cam_20260329_080000.mp4 the pattern is %Y%m%d_%H%M%S.")
        chosen = _by_file_times(options) or _by_order(options)
        errors += [
            InputError(
                f"{source.name}: its time came twice when summer time ended, and nothing tells which. "
                "Put the offset in the names (%z), or restore the files' modification times."
            )
            for source in options
            if source not in chosen
        ]
        return chosen, errors

    def _time_in(self, path: Path) -> datetime | None:
        """A file's name counts before its folder's, and in a name the start comes before the end."""
        expression, text = _expression(self.pattern or ""), path.as_posix()
        places = sorted(range(len(text)), key=lambda place: -text.count("/", 0, place))
        for match in filter(None, (expression.match(text, place) for place in places)):
            fields = match.groupdict()
            if "s" in fields:
                return datetime.fromtimestamp(float(f"{fields['s']}.{fields.get('f', 0)}"), UTC)
            try:
                time = datetime.strptime(
                    " ".join(fields.values()).upper(), " ".join(f"%{key}" for key in fields)
                )
            except ValueError:
                continue
            if 1971 <= time.year <= 2999:
                return time
        return None


def _expression(pattern: str) -> re.Pattern[str]:
    keys = re.findall("%(.?)", pattern)
    if unknown := [key for key in keys if key not in _FIELDS or keys.count(key) > 1]:
        raise UsageError(f"--name-pattern: %{unknown[0]} is repeated, or is none of %{' %'.join(_FIELDS)}.")
    needed = ["Yy", "mbj", "dj", "HI", "M", *(["p"] if "I" in keys else [])]
    if "s" not in keys and not all(set(own) & set(keys) for own in needed):
        raise UsageError("--name-pattern needs the year, month, day, hour and minute, as in %Y%m%d_%H%M%S.")

    def translated(part: str) -> str:
        if part.startswith("%"):
            return f"(?P<{part[1]}>{_FIELDS[part[1]]})"
        return {"*": "[^/]*?", "?": "[^/]", "\\": "/"}.get(part, re.escape(part))

    # Digits left over at either end mean that the pattern reads only a part of the time.
    return re.compile(rf"(?<!\d){''.join(map(translated, re.findall('%.|.', pattern)))}(?!\d)", re.IGNORECASE)


def _by_file_times(options: dict[Source, list[float]]) -> dict[Source, float] | None:
    """Unless the files were copied without their times. Those may be off, as long as all are alike."""
    if all(len(own) == 1 for own in options.values()):
        return {source: own[0] for source, own in options.items()}
    written = {source: source.path.lstat().st_mtime for source in options}
    lags = {own[0]: written[source] - own[0] for source, own in options.items() if len(own) == 1}
    doubt = next(own[0] for own in options.values() if len(own) > 1)
    lag = (
        median(lags[start] for start in sorted(lags, key=lambda start: abs(start - doubt))[:9]) if lags else 0
    )
    chosen = {
        source: min(own, key=lambda start: abs(written[source] - lag - start))
        for source, own in options.items()
    }
    misses = [
        abs(written[source] - lag - start) for source, start in chosen.items() if len(options[source]) > 1
    ]
    span = max(written.values()) - min(written.values())
    were_kept = span >= (max(chosen.values()) - min(chosen.values())) / 2
    return chosen if were_kept and max(misses) < _AGREEING_SECONDS else None


def _is_steady(sure: Sequence[float], supposed: Sequence[float]) -> bool:
    """Whether these starts keep the pace of their neighbours. Both passes of the hour, merged, would not."""
    near = sorted(sure, key=lambda start: abs(start - supposed[0]))[:3]
    steps = [after - before for before, after in pairwise(sorted([*near, *supposed]))]
    return min(steps) > _STEADY * max(steps)


def _by_order(options: dict[Source, list[float]]) -> dict[Source, float]:
    """Without the files in the hour that repeats, unless it is plain where its second pass begins."""
    sure = {source: own[0] for source, own in options.items() if len(own) == 1}
    doubtful = [source for source in options if source not in sure]
    steps = [options[after][0] - options[before][0] for before, after in pairwise(doubtful)]
    backs = [place for place, step in enumerate(steps, 1) if step <= 0]
    first, second = options[doubtful[0]]
    leads_in = any(0 < first - start < _NEAR_SECONDS for start in sure.values())
    leads_out = any(0 < start - second < _NEAR_SECONDS for start in sure.values())
    one_pass = [options[source][leads_out] for source in doubtful]
    if len(backs) == 1 and min(steps) < 0:  # numbered names, whose times step back once
        turn = backs[0]
    elif not backs and leads_in != leads_out and _is_steady(list(sure.values()), one_pass):
        turn = len(doubtful) if leads_in else 0  # the footage ends or begins in that hour
    else:
        return sure
    return sure | {source: options[source][place >= turn] for place, source in enumerate(doubtful)}
