-- The names of allergens as they are matched, with their plurals.
-- Grain: one row per word.
with spellings as (
    select
        unnest([singular, singular || 's', singular || 'es']) as word,
        [
            replace(item, ' ', '_') for item in {{ listed_items('allergens') }} if item <> 'none'
        ] as meant,
        coalesce(only_in_food_names, false) as only_in_food_names,
    from (select *, {{ plain_text('name') }} as singular from {{ source('allergen_names') }})
    where singular <> '' and allergens is not null
)

select
    word,
    list_distinct(flatten(list(meant))) as allergens,
    -- A word that stands for nothing must not clear a child's allergy.
    bool_and(only_in_food_names or meant = []) as only_in_food_names,
    -- Chinese has no gaps between words. In English, an eggplant is no egg.
    if(regexp_matches(word, '^[a-z]'), '\b', '') || regexp_escape(word)
        || if(regexp_matches(word, '[a-z]$'), '\b', '') as pattern,
from spellings
group by word
