"""Groups that are periods of time, whatever their spelling."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

MONTHS = ("%b", "%B")
SPELLINGS = (
    *("%Y", "%Y%m", "%YM%m", "%Y %m", "%m %Y", "%m %y", "%Y %m %d", "%d %m %Y", "%m %d %Y"),
    *(form.format(m) for m in MONTHS for form in ("{}", "{} %Y", "{} %y", "{}%Y", "{}%y", "%Y {}")),
)
YEARS = range(1900, 2100)
PERIOD_NAME = re.compile(r"(?<![a-z])(day|week|month|quarter|year|period)(?![a-z])", re.IGNORECASE)


def times_of(labels: Sequence[str], name: str) -> list[float] | None:
    """Each label's place in time, or None if they are segments and not periods.

    Dates are counted in months. Other numbers are periods only if the column's `name` says so.
    """
    texts = [re.sub(r"[Qq]([1-4])", lambda q: f" {3 * int(q[1])} ", label) for label in labels]
    texts = [re.sub(r"[-/_' ]+|(?<=\d)\.(?=\d{4})", " ", text).strip() for text in texts]
    for spelling in SPELLINGS:
        try:
            dates = [datetime.strptime(text, spelling) for text in texts]
        except ValueError:
            continue
        if dates and all(date.year in YEARS for date in dates):
            times = [12 * date.year + date.month + (date.day - 1) / 31 for date in dates]
            return _over_new_year(times) if spelling in MONTHS else times
    numbers = [re.fullmatch(r"\D*(\d+)\D*", label) for label in labels]
    if numbers and all(numbers) and PERIOD_NAME.search(name):
        return [float(number[1]) for number in numbers if number]
    return None


def _over_new_year(months: list[float]) -> list[float]:
    """Months without years start after their longest gap, so that Nov, Dec, Jan stay in order."""
    ordered = np.sort(months)
    first = ordered[np.diff(ordered, prepend=ordered[-1] - 12).argmax()]
    return [float((month - first) % 12) for month in months]
