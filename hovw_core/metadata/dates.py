"""Dates as people and spreadsheets spell them. A day is the number YYYYMMDD."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from .fields import Role, fold, role_of

Days = tuple[int, int]  # the first and the last

_MONTH_NAMES = (
    "january januar janvier enero ene",
    "february februar fevrier febrero",
    "march marz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember decembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
    r"(?: ?(?:[a-z]{1,4}|[+-]\d\d(?::?\d\d)?))?)$"
)
_MIDNIGHT = re.compile(r"[0:.]+|12[0:.]+ ?am")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* ")
_GAP = r"(?:st|nd|rd|th)?(?:[-/.,]| of| de)* ?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
# Without a doubt about the order of their parts.
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<y>\d{4})[-/.] ?(?P<m>\d\d?|[a-z]+)[-/.] ?(?P<d>\d\d?)\.?",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
        r"(?P<y>1[89]\d\d|20\d\d)(?P<m>\d\d)(?P<d>\d\d)(\.0)?",
        rf"(?P<d>\d\d?){_GAP}(?P<m>[a-z]+){_GAP}{_YEAR}",
        rf"(?P<m>[a-z]+){_GAP}(?P<d>\d\d?)(?!\d){_GAP}{_YEAR}",
    )
]
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_NUMERIC = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?{_YEAR}", re.ASCII)
_MONTH_SPELLINGS = (
    re.compile(r"(?P<y>\d{4})[-/.](?P<m>\d\d?)", re.ASCII),
    re.compile(r"(?P<m>\d\d?|[a-z]+)[-/., ]+(?P<y>\d{4})", re.ASCII),
)
_DAY_NUMBER = re.compile(r"([1-7][0-9]{4})(\.[0-9]+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_UNIX_TIME = re.compile(r"-?[0-9]{9,13}")  # in seconds or, as pandas writes it, milliseconds
_LONGEST = 60
_PAST_EVENT = re.compile("fil|appl|lodg|prior|regist|grant|abandon|cancel|creat|use|anmeld")
_COMING_EVENT = re.compile("expir|renew|due|deadline|until|end")
_YEARS_AHEAD = 20  # a registration runs no longer


def iso(day: int) -> str:
    return f"{day // 10_000:04}-{day // 100 % 100:02}-{day % 100:02}"


@lru_cache(maxsize=100_000)
def readings(text: str, expected: bool, last_year: int = 2099) -> dict[str, int]:
    """The day that each order of its parts makes of folded text, whose time of day is ignored.

    Only where a date is `expected` is a count such as 45343 a date, and 26.01.21 no design
    code. A year of two digits is the latest that is not after `last_year`.
    """
    if _ISO_DAY.fullmatch(text):  # the usual case, many times quicker
        with suppress(ValueError):
            return {"": _number(date.fromisoformat(text))}
    text = _WEEKDAY.sub("", without_time(text))
    orders: dict[str, tuple[str, ...]] = {}
    if numeric := _NUMERIC.fullmatch(text):
        first, separator, second, last = numeric.groups()
        if separator != "." or expected or len(last) == 4:
            orders[f"{separator}dmy"] = last, second, first
        if separator != ".":
            orders[f"{separator}mdy"] = last, first, second
        if separator == "-" and len(first) == len(second) == len(last):
            orders["-ymd"] = first, second, last
    elif expected and (number := _DAY_NUMBER.fullmatch(text)):
        return {"": _number(_SPREADSHEET_EPOCH + timedelta(int(number[1])))}
    elif expected and _UNIX_TIME.fullmatch(text):
        seconds = int(text) // (1000 if len(text.lstrip("-")) > 10 else 1)
        return {"": _number(date(1970, 1, 1) + timedelta(seconds=seconds))}
    elif parts := next(filter(None, (form.fullmatch(text) for form in _SPELLINGS)), None):
        orders[""] = parts["y"], parts["m"], parts["d"]
    found = {}
    for order, (year, month, day) in orders.items():
        full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
        with suppress(ValueError):
            found[order] = _number(date(full_year, _month(month), int(day)))
    if "-ymd" in found:  # 30-07-19 is in 2019 and not in 1930
        return {order: day for order, day in found.items() if day > 19_320_000} or found
    return found


def without_time(text: str) -> str:
    return _TIME.sub("", text) if ":" in text else text


def certain_day(text: str, expected: bool) -> int | None:
    """The day, if neither the other dates of its field nor the present year bear on it."""
    day = readings(text, expected).get("")
    if day and str(day // 10_000) not in text and day != readings(text, expected, 1999).get(""):
        return None
    return day


def may_be_date(text: str) -> bool:
    """A quick test that most other text fails."""
    return 5 <= len(text) <= _LONGEST and (text[0].isdigit() or text[-1].isdigit() or ":" in text)


def period(text: str) -> Days | None:
    """The days of a year or a month."""
    if re.fullmatch(r"[12][0-9]{3}(\.0)?", text):
        return int(text[:4]) * 10_000 + 101, int(text[:4]) * 10_000 + 1231
    for form in _MONTH_SPELLINGS:
        if (parts := form.fullmatch(text)) and 1 <= _month(parts["m"]) <= 12:
            month = int(parts["y"]) * 10_000 + _month(parts["m"]) * 100
            return month + 1, month + 31
    return None


class DateColumn:
    """Learns from all of a field's values whether its 01/02/2024 has the day or the month first."""

    def __init__(self, field: str, expected: bool = False) -> None:
        self._expected = expected or role_of(field) is Role.DATE
        is_past = _PAST_EVENT.search(field) and not _COMING_EVENT.search(field)
        self._last_year = date.today().year + (0 if is_past else _YEARS_AHEAD)
        self._orders: dict[str, set[str]] = {}  # by separator, those that fit every value
        self._doubtful: dict[frozenset[str], str] = {}
        self._dates = self._others = 0

    def observe(self, text: str) -> None:
        found = self._readings(text)
        self._dates += bool(found)
        self._others += not found
        if found and "" not in found:
            self._orders.setdefault(next(iter(found))[0], set(found)).intersection_update(found)
            if len(set(found.values())) > 1:
                self._doubtful.setdefault(frozenset(found), text)

    @property
    def holds_dates(self) -> bool:
        return self._dates > (0 if self._expected else self._others)

    def ambiguous(self) -> str | None:
        """A value that the column leaves open, if there is one."""
        return next((text for text in self._doubtful.values() if len(self.days(text)) > 1), None)

    def days(self, text: str) -> list[int]:
        """The days that the text may mean, in order."""
        found = self._readings(text)
        fitting = {day for order, day in found.items() if order in self._orders.get(order[:1], ())}
        return sorted(fitting or set(found.values()))

    def iso(self, text: str) -> str:
        """The date in ISO form, or the text unchanged where it has no single reading."""
        days = [] if _ISO_DAY.fullmatch(text) else self.days(text)
        if len(days) != 1:
            return text
        day, time = iso(days[0]), _TIME.search(fold(text))
        if time is None or _MIDNIGHT.fullmatch(time[1]):
            return day
        return text if text.startswith(day) else f"{day} {time[1].upper()}"

    def _readings(self, text: str) -> dict[str, int]:
        if not may_be_date(text) or (text.isdigit() and not self._expected):
            return {}
        return readings(fold(text), self._expected, self._last_year)


def _month(text: str) -> int:
    return int(text) if text.isdigit() else _MONTHS.get(text, 0)


def _number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day
