"""SQL expressions that read numbers, dates and times as people spell them.

Each takes and returns SQL. One that is handed text it cannot read gives NULL, and never raises.
"""

from duckgrove.udf.quoting import literal

MISSING = (
    r"(?i)n/?a|n\.a\.?|nan|nat|null|none|nil|\\n|[-–—/?.]|-{2,}|——|无|#n/a|#div/0!|#value!|#ref!"
    r"|#name\?|#num!|0000-00-00( 00:00:00)?"
)
CURRENCIES = {
    "dollar": r"(?:US|HK|NT|R|A|C)?\$|USD",
    "euro": "€|EUR",
    "pound": "£|GBP",
    "yuan": "¥|元|円|CNY|RMB|JPY",
    "other": "₩|원|KRW|₹|INR|CHF|TND",
}
# Excel's count of days, from 1982 to 2064.
SERIAL = r"[3-5]\d{4}(?:\.\d+)?"
# 1002.01.01 is an account, and 0224-03-01 a slip. Databases write the others for never.
YEAR = r"(?:1[6-9]|2\d)\d\d"
_NO_YEAR = "0001|3000|4712|9999"
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0", "是", "wahr", "vrai")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0", "否", "falsch", "faux")

_WIDE = "０１２３４５６７８９．，－＋（）：／％￥＄￡￦−–’\u00a0\u202f\u2009\u3000"
_NARROW = "0123456789.,-+():/%¥$£₩--'    "
BLANKS = " \0\t\n\u00a0\u3000\u200b\ufeff"
_CURRENCY = "(?:" + "|".join(CURRENCIES.values()) + ")"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\\.?"
_HALF_DAY = r"[ap]\.?m\.?|上午|下午|오전|오후"
_CLOCK = rf"(?:(?:{_HALF_DAY}) ?)?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:{_HALF_DAY}))?"
_OFFSET = r"[-+](?:(?:0\d|1[0-4])(?::?[0-5]\d)?|\d(?::[0-5]\d)?)"
_DATE_PARTS = (
    r"^(\d{1,4})([-/.]) ?(\d\d?|[a-z]{3})([-/.]) ?(\d{1,4})\.?"
    rf"(?:[ t,]+({_CLOCK}) ?(z|utc|gmt|(?:utc|gmt)?{_OFFSET})?)? *$"
)
_DATE_REWRITES = (
    (r" ?\(?(?:星期|周)[一二三四五六日天]\)?|^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"^(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日号일]? ?", r"\1年\2-\3 "),
    (r"^(\d\d)年", r"20\1年"),
    ("年", "-"),
    (r"(\d+)[时点](\d\d)分(\d\d)秒", r"\1:\2:\3"),
    (r"(\d+)[时点](\d\d)分", r"\1:\2"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[ t]?(\d\d)(\d\d)(\d\d)(z?)$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?($| )", r"\1-\2-\3\4"),
    (rf"^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*(\d{{4}}|\d\d)($|\D)", r"\3-\2-\1\4"),
    (rf"^{_MONTH}[-/ ](\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{{4}}|\d\d)($|\D)", r"\3-\1-\2\4"),
)


def let(name: str, value: str, body: str) -> str:
    """Evaluate `value` once, as `name`, for use in `body`."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def matches(text: str, pattern: str) -> str:
    """Test the whole text against a pattern."""
    return f"regexp_full_match({text}, {literal(pattern)})"


def trimmed(cell: str) -> str:
    """Drop the blanks around a cell, and the ="007" that shields an id from Excel."""
    # Unlike `trim` and a pattern for both ends, a pattern for one end reads only that end.
    start, end = literal(f"^(?:[{BLANKS}=]|$)"), literal(f"[{BLANKS}]$")
    stripped = f"ltrim({_replace(cell, f'[{BLANKS}]+$', '')}, {literal(BLANKS)})"
    bare = _replace(stripped, '^="([^"]*)"$', r"\1")
    is_padded = f"regexp_matches({cell}, {start}) or regexp_matches({cell}, {end})"
    return f"case when {is_padded} then nullif({bare}, '') else {cell} end"


def narrowed(cell: str) -> str:
    """Trim a cell, and turn full-width digits and signs into plain ones."""
    plain = f"translate(_t, {literal(_WIDE)}, {literal(_NARROW)})"
    wide = f"regexp_matches(_t, {literal(f'[{_WIDE}]')})"
    return let("_t", trimmed(cell), f"case when {wide} then {plain} else _t end")


def signed(text: str) -> str:
    """Drop the currency, and move the minus of (5.00) and 5.00- to the front."""
    text = _replace(text, rf"^([-+(]?) ?{_CURRENCY} *", r"\1")
    text = _replace(text, rf" ?{_CURRENCY}([-)]?)$", r"\1")
    text = _replace(text, r"(\d[.,])-$", r"\10")
    return _replace(text, r"^\((.+)\)$|^(.*\d)-$", r"-\1\2")


def is_number(text: str, mark: str) -> str:
    """Test whether `signed` text is a number with this decimal mark."""
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    whole = (
        rf"\d+|[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:[ ']\d{{3}})+)"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    )
    fixed = rf"(?:(?:{whole})(?:{point}\d+)?|{point}\d+)(?: ?%)?"
    # 12E3 and 1E5 are more often codes than numbers.
    power = r"[0-2]?\d\d?"
    floating = rf"\d+{point}\d+[eE][-+]?{power}|\d+[eE][-+]{power}|\de\d\d?|[iI]nf(?:inity)?"
    return matches(text, f"[-+]?(?:{fixed}|{floating})")


def digits(text: str, mark: str) -> str:
    """Rewrite `signed` text as SQL writes numbers. `mark` decides only what could be either."""
    cases = []
    for own in (mark, "," if mark == "." else "."):
        bare = _replace(text, "[, ']" if own == "." else "[. ']", "", "g")
        cases.append(f"when {is_number(text, own)} then replace({bare}, ',', '.')")
    return f"replace(case {' '.join(cases)} end, '%', 'e-2')"


def date_parts(text: str) -> str:
    """Cut narrowed text into a struct of its fields and marks; all '' if it is no date."""
    text = f"lower({text})"
    for pattern, replacement in _DATE_REWRITES:
        text = _replace(text, pattern, replacement)
    fields = literal(["a", "mark", "b", "again", "c", "clock", "zone"])
    return f"regexp_extract({text}, {literal(_DATE_PARTS)}, {fields})"


def day(parts: str, order: str) -> str:
    """Read `date_parts` as a date. `order` decides only where the spelling does not."""
    a, b, c = (f"{parts}['{field}']" for field in "abc")
    month = f"coalesce(list_position({literal(_MONTHS)}, {b})::varchar, {b})"
    ordered = {"ymd": (a, b, c), "dmy": (c, b, a), "mdy": (c, a, b)}[order]
    return (
        f"case when {parts}['mark'] <> {parts}['again'] then null "
        f"when length({a}) = 4 or length({b}) = 3 then {_date(a, month, c)} "
        f"else {_date(*ordered)} end"
    )


def clock(text: str) -> str:
    """Read lower-case text as a time of day."""
    time = f"try_cast(replace(regexp_extract({text}, '\\d[\\d:.,]*\\d'), ',', '.') as time)"
    shift = (
        f"case when regexp_matches({text}, 'p|下午|오후') and hour(_c) < 12 then 12 "
        f"when regexp_matches({text}, 'a|上午|오전') and hour(_c) = 12 then -12 end"
    )
    moved = let("_c", time, f"coalesce(_c + to_hours({shift}), _c)")
    absurd = f"regexp_matches({text}, 'a|上午|오전') and hour({time}) > 12"
    return f"case when {matches(text, _CLOCK)} and not ({absurd}) then {moved} end"


def moment(parts: str, order: str) -> str:
    """Read `date_parts` as a timestamp, by the clock as written."""
    time = f"{parts}['clock']"
    return f"({day(parts, order)} + case when {time} = '' then time '00:00' else {clock(time)} end)"


def instant(parts: str, order: str) -> str:
    """Read `date_parts` that have a zone as a timestamp with time zone."""
    offset = f"regexp_extract({parts}['zone'], '[-+].*')"
    offset = _replace(offset, r"^(.)(\d)($|:)", r"\10\2\3")
    written = f"{moment(parts, order)}::varchar || coalesce(nullif({offset}, ''), '+00')"
    return f"try_cast({written} as timestamptz)"


def _date(year: str, month: str, day: str) -> str:
    century = f"case length({year}) when 4 then '' when 2 then if({year} < '50', '20', '19') end"
    written = f"{century} || {year} || '-' || {month} || '-' || {day}"
    is_year = matches(year, rf"\d\d|{YEAR}|{_NO_YEAR}")
    return f"try_cast(case when length({day}) <= 2 and {is_year} then {written} end as date)"


def _replace(text: str, pattern: str, replacement: str, flags: str = "c") -> str:
    return f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, '{flags}')"
