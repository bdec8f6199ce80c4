"""Dates as documents write them. One that cannot be read is no date, and the file's stands in."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_MONTH_NAME = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)


def from_timestamp(seconds: float) -> datetime | None:
    try:
        return _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return None


def parse_date(written: object) -> datetime | None:
    """Read ISO 8601, or a date with the year first or a month's name. 01/02/2024 is not guessed."""
    text = str(written or "").strip()[:100]
    for parse in (datetime.fromisoformat, _parse_year_first, _parse_named_month):
        try:
            moment = parse(text)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            continue
        # Programs write the start of their era (year 1, 1601) for "never".
        return moment if moment.year > 1601 else None
    return None


def _parse_year_first(text: str) -> datetime:
    if not (day := _YEAR_FIRST.match(text)):
        raise ValueError(text)
    return datetime(int(day[1]), int(day[2]), int(day[3]))


def _parse_named_month(text: str) -> datetime:
    if not (_MONTH_NAME.search(text) and re.search(r"\d{4}", text)):
        raise ValueError(text)
    from dateutil.parser import parse

    return parse(text, default=_EPOCH, tzinfos=lambda _name, offset: offset or 0)
