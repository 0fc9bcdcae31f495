-- The days on which customers are described: the cut-off, to learn from, and as_of, to classify.
-- Grain: one row per day.
--
-- known_on: Nothing dated after this day is used.
select cut_off as known_on from {{ ref('staging.power_target') }}
union
select {{ as_of }}
