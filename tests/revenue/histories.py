"""Small generated histories, as the text of files."""

from datetime import date, timedelta

LAST = date(2026, 12, 20)  # A Sunday.


def days(count, last=LAST):
    return [last - timedelta(back) for back in range(count)]


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"
