"""Reads dates, times and durations as people write them, and checks a document against its schema with them."""

import datetime
import json
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

from cocogen_tasks.core.conformance import validator
from cocogen_tasks.core.errors import adapter
from cocogen_tasks.core.shapes import DAY_FIRST_KEY, Shape
from cocogen_tasks.formats.reading.amounts import with_ascii_digits

TIME_FORMATS = {
    "date": datetime.date,
    "date-time": datetime.datetime,
    "time": datetime.time,
    "duration": datetime.timedelta,
}
#: A text that lacks its year, month or day reads otherwise under the two.
_DEFAULTS = (datetime.datetime(1, 1, 1), datetime.datetime(4, 3, 2))
#: dateutil reads `UTC+2` as POSIX does, two hours behind, and knows no names of zones.
_ZONE = re.compile(
    r"(?<=[\d\s(])((?i:UTC|GMT) ?[-+][\d:]{1,5}|(?![AP]M\b)[A-Z]{2,5}|[A-Z]\w+/[A-Z][\w/-]+)\)?(?=(?: \d{4})?$)"
)
#: These stand for several offsets.
_UNCLEAR_ZONES = ("IST", "ET", "CT", "MT", "PT")
_LONGEST = 80


def time_in(text: str, shape: Shape) -> Hashable:
    """Reads a value of a field that has a format of time. It gives None for any other field."""
    kind = shape.note("format")
    return as_time(text, kind, shape.root.get(DAY_FIRST_KEY)) if kind in TIME_FORMATS else None


@lru_cache(maxsize=100_000)
def as_time(text: str, kind: str, day_first: bool | None = None) -> Hashable:
    """Gives None for a text that is no such time, or could be two, as 01/02/2026 could with no known order."""
    text = with_ascii_digits(text[:_LONGEST]).replace("\u2212", "-").strip()
    with suppress(ValueError, OverflowError, LookupError, OSError):
        if kind == "duration":
            length: datetime.timedelta = adapter(datetime.timedelta).validate_python(
                float(text) if text.replace(".", "", 1).isdecimal() else text
            )
            return length
        text, zone = _without_zone(text)
        orders = (False,) if text[:4].isdecimal() else (False, True) if day_first is None else (day_first,)
        moments = [
            parser.parse(text, default=default, dayfirst=order, ignoretz=kind == "date", tzinfos=_offset)
            for default in _DEFAULTS
            for order in orders
        ]
        if zone and kind != "date":
            moments = [moment.replace(tzinfo=_offset_of(zone, moment)) for moment in moments]
        parts = {
            moment.date() if kind == "date" else moment.timetz() if kind == "time" else moment for moment in moments
        }
        return parts.pop() if len(parts) == 1 else None
    return None


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(f"{name} is no known zone")
    return seconds


def _without_zone(text: str) -> tuple[str, str | None]:
    """Takes off the name of a zone that follows a time of day."""
    named = _ZONE.search(text) if re.search(r":|\d ?[AaPp][Mm]", text) else None
    if not named or parser.parserinfo().month(named[1]):
        return text, None
    return text[: named.start()].rstrip("( ") + text[named.end() :], None if named[1] == "HRS" else named[1]


def _offset_of(zone: str, moment: datetime.datetime) -> datetime.tzinfo:
    offset = ZoneInfo(zone).utcoffset(moment) if "/" in zone else _named_offset(zone)
    if offset is None or zone in _UNCLEAR_ZONES:
        raise ValueError(f"{zone} is no known zone")
    return datetime.timezone(offset)


@lru_cache(maxsize=1000)
def _named_offset(zone: str) -> datetime.timedelta | None:
    import dateparser

    moment = dateparser.parse(f"2000-01-01 00:00 {zone.upper().replace(' ', '')}", languages=["en"])
    return moment.utcoffset() if moment else None


def is_standard_time(text: str, kind: str) -> bool:
    """Says whether Pydantic takes a time as it is written."""
    with suppress(ValueError):
        return adapter(TIME_FORMATS[kind]).validate_json(json.dumps(text), strict=True) is not None
    return False


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """Gives the order that some dates show, as 25/12/2018 does. It is None if they show none, or both."""
    numbers = (re.match(r"\s*(\d{1,2})[./ -](\d{1,2})[./ -]\d{2}", date) for date in dates)
    shown = {int(found[1]) > 12 for found in numbers if found and (int(found[1]) > 12) != (int(found[2]) > 12)}
    return shown.pop() if len(shown) == 1 else None


def schema_faults(document: Any, shape: Shape) -> list[str]:
    """Names each place at which it breaks the schema. A time may be written in any clear way."""
    from jsonschema.exceptions import best_match

    found = []
    for error in validator(shape, _time_checker(False)).iter_errors(document):
        # Of a union's complaints, that of the option which has the value's own type says the most.
        near = [cause for cause in error.context if cause.validator != "type" or cause.path]
        error = best_match(near) if near else error
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
        message = " ".join(error.message.split())
        if error.context and not near:
            wanted = " or ".join(str(cause.validator_value) for cause in error.context)
            message = f"{error.instance!r} is not of type {wanted}"
        message = message if len(message) < 200 else f"{message[:60]} ... {message[-120:]}"
        found.append(f"{path.lstrip('.') or 'the answer'}: {message}.")
    return found


@cache
def _time_checker(is_strict: bool) -> Any:
    from jsonschema import FormatChecker

    def is_time(value: Any, kind: str) -> bool:
        if not isinstance(value, str) or is_standard_time(value, kind):
            return True
        return not is_strict and as_time(value, kind) is not None

    checker = FormatChecker(formats=())
    for kind in TIME_FORMATS:
        checker.checks(kind)(partial(is_time, kind=kind))
    return checker


def is_allowed(document: Any, shape: Shape) -> bool:
    """Says whether the schema allows a document as it stands, with each time in its standard form."""
    return bool(validator(shape, _time_checker(True)).is_valid(document))
