-- Features from the cut-off beside the label. Training refuses too few rows, so where there are
-- under two, stand-ins with no customer_id take their place and no result shows their model.
-- Grain: one row per labelled customer.
with examples as (
    select labels.*, features.* exclude (customer_id, known_on)
    from {{ ref('staging.power_labels') }} as labels
    inner join {{ ref('staging.power_features') }} as features using (customer_id)
    inner join {{ ref('staging.power_target') }} on known_on = cut_off
    qualify count(*) over () >= 2
)

from examples
union all by name
select label, false as is_held_out, 0 as draw, label as "text:region_id"
from unnest(['a', 'b']) as stand_ins (label)
where not exists (from examples)
