"""Telling which of a user's columns hold addresses, card numbers and the like."""

import re

from duckdb import DuckDBPyConnection

from duckgrove.udf.quoting import identifier, literal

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
_PRIVATE_VALUE = (
    r"(?i)[\pL\d_]@[\pL\d_-]+\.[a-z]"  # An email address.
    r"|(^|[^\w.])(\d{15,19}|\d{17}x|\d{4}([ -]\d{4}){3})(\D|$)"  # A card or identity number.
    r"|(^|[^\d.])1[3-9]\d[ -]?\d{4}[ -]?\d{4}(\D|$)"  # A Chinese mobile number.
    r"|(^|[^\d.])(\+\d[\d ()-]{8,}|0\d{2,4}[ -]\d{6,8}|\(?\d{3}\)?[ -]\d{3}[ -]\d{4})(\D|$)"
)
_HOUSE_AND_STREET = (
    r"(?i)([路街道巷弄村]|胡同) ?\d+[号號]|\d+[栋棟幢].*\d[室号號]"
    r"|\b\d+[a-z]?,? ([\pL'.]+ ){1,3}(street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd)\b"
)
# Feeders, transformers, branches and products, whose names read like an address.
_NO_STREET = (
    r"(?i)\d[号號]([线線杆桿]|[公专專配箱主]?[变變]|[台臺][区區]|店$)|[线線]路"
    r"|\b((hard|disk|flash|usb|state|wheel) drive|road (bike|show))\b"
)
# A few of many amounts have the eleven digits of a mobile number by chance.
_CHANCE_SHARE = 0.001


def has_private_name(column: str) -> bool:
    """Whether a column's name says that it holds addresses, card numbers or the like."""
    words = _WORD_BREAK.sub(" ", column).lower().strip()
    return bool(_PRIVATE_NAME.search(words)) and not _NAME_OF_A_KIND.search(words)


def is_private(connection: DuckDBPyConnection, table: str, column: str) -> bool:
    """Whether the column's name, or any of its cells, looks private. Yes or no never is."""
    [(is_yes_or_no, has_private_cell)] = connection.execute(f"""
        select bool_and(text in ('true', 'false')),
            bool_or(has_address or has_contact and not may_be_amount)
                or avg(has_contact::integer) > {_CHANCE_SHARE}
        from (
            select cell::varchar as text,
                regexp_matches(text, {literal(_PRIVATE_VALUE)}) as has_contact,
                regexp_matches(
                    regexp_replace(text, {literal(_NO_STREET)}, '/', 'g'),
                    {literal(_HOUSE_AND_STREET)}
                ) as has_address,
                typeof(cell) <> 'VARCHAR' and regexp_matches(text, '^-?\\d{{11}}\\b') as may_be_amount
            from (select distinct {identifier(column)} as cell from {table})
        )
    """).fetchall()
    return not is_yes_or_no and bool(has_private_cell or has_private_name(column))
