"""Telling which of a user's columns hold addresses, card numbers and the like."""

import re

from duckdb import DuckDBPyConnection

from duckgrove.udf.quoting import identifier

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_PRIVATE_NAME = re.compile(
    r"addr|street|phone|e ?mail|passport|whatsapp|wechat|(credit|debit|bank|id)card"
    r"|(?<![a-z])(cards?|mobile|mail|tel|fax|cell|iban|ssn)(no|num|number|id)?(?![a-z])"
    r"|(?<![a-z])(national id|identity|id (no|number)|social security|bank account)(?![a-z])"
    r"|地址|住址|门牌|門牌|卡号|卡號|银行卡|銀行卡|[账帐][号户]|[賬帳][號戶]|电话|電話|手机|手機"
    r"|联系方式|聯[繫絡]方式|邮箱|郵箱|邮件|郵件|微信|身[份分][证證]|证件|證件|护照|護照"
)
# "Card type" holds a category, and no card.
_NAME_OF_A_KIND = re.compile(r"(\b(type|kind|tier|level)|类型|類型|类别|類別|等级|等級)$")
_PRIVATE_VALUE = re.compile(
    r"\w@[\w-]+\.[a-z]"  # An email address.
    r"|(?<![\w.])(\d{15,19}|\d{17}x|\d{4}([ -]\d{4}){3})(?!\d)"  # A card or identity number.
    r"|(?<![\d.])1[3-9]\d[ -]?\d{4}[ -]?\d{4}(?!\d)"  # A Chinese mobile number.
    r"|(?<![\d.])(\+\d[\d ()-]{8,}|0\d{2,4}[ -]\d{6,8}|\(?\d{3}\)?[ -]\d{3}[ -]\d{4})(?!\d)",
    re.IGNORECASE,
)
_CELLS_READ = 1000


def has_private_name(column: str) -> bool:
    """Whether a column's name says that it holds addresses, card numbers or the like."""
    words = _WORD_BREAK.sub(" ", column).lower().strip()
    return bool(_PRIVATE_NAME.search(words)) and not _NAME_OF_A_KIND.search(words)


def is_private(connection: DuckDBPyConnection, table: str, column: str) -> bool:
    """Whether the column's name, or any of its first filled cells, looks private."""
    name = identifier(column)
    cells = connection.execute(
        f"select {name}::varchar from {table} where {name} is not null limit {_CELLS_READ}"
    ).fetchall()
    if {cell for (cell,) in cells} in ({"true"}, {"false"}, {"true", "false"}):
        return False
    return has_private_name(column) or any(_PRIVATE_VALUE.search(cell) for (cell,) in cells)
