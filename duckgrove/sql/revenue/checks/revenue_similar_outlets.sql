-- Outlets differ only in case, width, spacing or punctuation, and each has rows of its own.
-- severity: warn
select outlet, count(*) as sales
from {{ source('sales') }}
group by outlet
qualify count(*) over (
    partition by regexp_replace(
        lower(translate(
            outlet,
            'ＡＢＣＤＥＦＧＨＩＪＫＬＭＮＯＰＱＲＳＴＵＶＷＸＹＺａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９',
            'abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz0123456789'
        )),
        '[^\pL\pN]', '', 'g'
    )
) > 1
order by outlet
