{# The values of each ordered feature, worst first. #}
{% macro scale(feature) -%}
    {{ {
        'amount_band': FIVE_BANDS,
        'customer_size': ['very small', 'small', 'mid-sized', 'large', 'very large'],
        'frequency': ['once', 'twice', '3 to 5 times', '6 or more times'],
        'recency': ['over 60 days ago', '31 to 60 days ago', 'in the last 30 days'],
        'previous_period': ['did not buy', 'bought'],
    }[feature] }}
{%- endmacro %}

{# A feature's place on its scale, from 1; 0 where it is unknown. #}
{% macro grade(feature) -%}
    coalesce(list_position({{ scale(feature) }}, {{ feature | identifier }}), 0)
{%- endmacro %}

{# Calls its body with each customer attribute's header and its name in the marts, which differs
   where the header is one of our own column names. #}
{% macro each_attribute() -%}
    {%- set taken = [
        'product_id', 'period', 'starts_on', 'ends_on', 'amount', 'quantity', 'order_count',
        'last_ordered_on', 'amount_band', 'customer_size', 'frequency', 'recency',
        'previous_period', 'product_mix', 'label', 'next_amount', 'next_quantity', 'tree_id',
        'depth', 'is_held_out', 'prediction', 'probability', 'rule_id', 'note', 'carry_over',
    ] -%}
    {%- set extras = extra_columns('customers') -%}
    {%- for header in extras if header | lower not in settings.ignore_attributes | map('lower') -%}
        {{ caller(header, unused_name(header, 'customer', taken + extras | reject('eq', header) | list)) }}
    {%- endfor -%}
{%- endmacro %}

{% macro attributes() -%}
    {% call(header, name) each_attribute() %}, {{ name | identifier }}{% endcall %}
{%- endmacro %}

{# What a rule may test. #}
{% macro features() -%}
    amount_band, region, product_mix, frequency, recency, customer_size, previous_period
    {{- attributes() }}
{%- endmacro %}

{% macro buyer_columns() -%}
    product_id, customer_id, period, starts_on, ends_on, amount, quantity, order_count,
    last_ordered_on, category, {{ features() }}
{%- endmacro %}

{% macro names(columns) -%}
    {{ columns | map('identifier') | join(', ') }}
{%- endmacro %}

{# The periods whose outcome was known at the end of period `origin`. The oldest full period cannot
   say who had bought before it, so it serves only when there is no other. #}
{% macro periods_known_at(origin) -%}
    select period
    from {{ ref('marts.customer_periods') }}
    where is_complete
        and period between {{ origin + 1 }} and {{ origin + settings.learning_periods }}
        and (has_previous or period = {{ origin + 1 }})
{%- endmacro %}

{# Trees of one depth from the CTE `rows`. Training refuses an empty table, so a stand-in
   tree, -1, is grown too. No buyer is sent to it. #}
{% macro trees_of_depth(rows, depth) -%}
    from (
        with examples as (
            select tree_id, depth, label, {{ features() }}
            from {{ rows | identifier }}
            where depth = {{ depth }}
            union all by name
            select -1 as tree_id, {{ depth }} as depth, label, label as amount_band
            from unnest(['low', 'high']) as stand_in (label)
        )

        from train_classifier(
            'examples',
            target := 'label',
            algorithm := 'id3',
            group_by := ['tree_id', 'depth'],
            options := {min_support: {{ settings.min_support }}, max_depth: {{ depth }}}
        )
    )
{%- endmacro %}

{# Scoring refuses an empty table of models, so one stand-in stays where there is no other tree. #}
{% macro grow_trees(rows, depths) -%}
    from (
        {% for depth in depths %}
        {{ trees_of_depth(rows, depth) }}
        {% if not loop.last %}union all by name{% endif %}
        {% endfor %}
    )
    qualify tree_id >= 0 or row_number() over (order by tree_id desc, depth) = 1
{%- endmacro %}

{# A rate from few rows is mixed with this many rows at a wider group's rate, so that a rule of three
   rows promises neither 0% nor 100%. #}
{% macro prior_rows() -%} 10 {%- endmacro %}

{# What became of the buyers under each rule of `trees`, from a CTE of scored outcomes. A rule's rates
   are drawn towards those of its siblings, which share all but its last condition, and theirs towards
   the tree's. #}
{% macro rule_outlook(scored, trees) -%}
    select
        tree_id,
        rule_id,
        {{ steadied('rebuyers', 'buyers') }} as rebuy_probability,
        {{ steadied('spent_next', 'spent') }} as carry_over,
        coalesce(
            spent_next / buyers,
            sum(spent_next) over siblings / sum(buyers) over siblings,
            sum(spent_next) over tree / sum(buyers) over tree
        )::decimal(18, 4) as mean_next_amount
    from (select tree_id, rule_id, terms[:-2] as parent from rules({{ trees | string_literal }}))
    left join (
        select
            tree_id,
            rule_id,
            count(*) as buyers,
            count(*) filter (next_amount > 0) as rebuyers,
            sum(amount) as spent,
            sum(next_amount) as spent_next
        from {{ scored | identifier }}
        group by tree_id, rule_id
    ) using (tree_id, rule_id)
    window tree as (partition by tree_id), siblings as (partition by tree_id, parent)
{%- endmacro %}

{% macro steadied(part, whole) -%}
    {%- set part, whole, prior = part | identifier, whole | identifier, prior_rows() -%}
    (
        coalesce(buyers * {{ part }} / {{ whole }}, 0)
        + {{ prior }} * (
            coalesce(
                sum(buyers) over siblings
                * (sum({{ part }}) over siblings / sum({{ whole }}) over siblings),
                0
            )
            + {{ prior }} * (sum({{ part }}) over tree / sum({{ whole }}) over tree)
        ) / (coalesce(sum(buyers) over siblings, 0) + {{ prior }})
    ) / (coalesce(buyers, 0) + {{ prior }})
{%- endmacro %}

{# Each buyer's expected amount, from a CTE of buyers with their tree_id and their rule's carry_over.

   Amount times carry-over alone would put the top of one band above the bottom of the next, and
   pass on a tree's noise. So each buyer is lifted to the best figure of any peer who is no better on
   any count, and the product's total is then scaled back. Peers share every unordered attribute that
   their tree tests. Comparing profiles rather than buyers keeps the self-join small. #}
{% macro expected_amounts(buyers, trees) -%}
    {% set counts = ['amount_band', 'frequency', 'recency', 'customer_size', 'previous_period'] %}
    with tested as (
        select tree_id, list(distinct term.feature) as tested_features
        from (select tree_id, unnest(terms) as term from rules({{ trees | string_literal }}))
        group by tree_id
    ),

    graded as (
        select
            product_id,
            customer_id,
            amount,
            carry_over,
            hash(
                if('region' in tested_features, region, null),
                if('product_mix' in tested_features, product_mix, null)
                {%- call(header, name) each_attribute() %},
                if({{ name | string_literal }} in tested_features, {{ name | identifier }}, null)
                {%- endcall %}
            ) as peers,
            {% for count in counts %}{{ grade(count) }} as {{ count | identifier }},{% endfor %}
            max(amount) over (partition by product_id, amount_band) as band_high
        from {{ buyers | identifier }}
        left join tested using (tree_id)
        where carry_over is not null
    ),

    profiles as (
        select product_id, peers, {{ names(counts) }}, band_high, max(carry_over) as carry_over
        from graded
        group by all
    ),

    floors as (
        select
            better.product_id,
            better.peers,
            {% for count in counts %}better.{{ count | identifier }},{% endfor %}
            max(worse.carry_over) filter (worse.amount_band = better.amount_band) as least_carry_over,
            max(worse.carry_over * worse.band_high)
                filter (worse.amount_band < better.amount_band) as least_amount
        from profiles as better
        inner join profiles as worse
            on worse.product_id = better.product_id
            and worse.peers = better.peers
            {% for count in counts %}
            and worse.{{ count | identifier }} <= better.{{ count | identifier }}
            {% endfor %}
        group by all
    ),

    lifted as (
        select
            product_id,
            customer_id,
            (amount * carry_over)::decimal(28, 6) as by_rule,
            greatest(amount * least_carry_over, least_amount)::decimal(28, 6) as by_peers
        from graded
        inner join floors using (product_id, peers, {{ names(counts) }})
    )

    select
        product_id,
        customer_id,
        coalesce(
            by_peers * (sum(by_rule) over product / nullif(sum(by_peers) over product, 0)), 0
        )::decimal(18, 4) as expected_amount
    from lifted
    window product as (partition by product_id)
{%- endmacro %}

{# Shares `units` by `weight` within `keys`, by largest remainder, in exact integers. Buyers who tie
   all get the odd unit or none does, so equals are treated equally and a few units may be left. #}
{% macro whole_units(claims, keys) -%}
    with weighed as (
        select *, units::hugeint * (weight * 10000)::hugeint as claim,
            nullif(sum((weight * 10000)::hugeint) over (partition by {{ names(keys) }}), 0) as total
        from {{ claims | identifier }}
    ),

    divided as (
        select *, coalesce(claim // total, 0) as whole, coalesce(claim % total, 0) as remainder
        from weighed
    )

    select
        * exclude (claim, total, whole, remainder),
        (
            whole + (
                remainder > 0
                and count(*) over (rivals order by remainder desc) <= units - sum(whole) over rivals
            )::integer
        )::bigint as allocated
    from divided
    window rivals as (partition by {{ names(keys) }})
{%- endmacro %}

{# The top quarter is high and the bottom two fifths low. `standing` runs from 0 to 1. #}
{% macro importance_tier() -%}
    case when standing >= 0.75 then 'high' when standing > 0.4 then 'medium' else 'low' end
{%- endmacro %}

{% macro has_keyword(keywords) -%}
    len(list_filter({{ keywords }}::varchar[], lambda word: word <> '' and contains(place, lower(word)))) > 0
{%- endmacro %}

{# The Brier score of a row's class being the true one, from each class's `chance` within the keys.
   A decimal, so that its sums are the same on every run. #}
{% macro brier() -%}
    (
        1 - 2 * chance + sum((chance * chance)::decimal(18, 15)) over (partition by {{ names(varargs) }})
    )::decimal(9, 6)
{%- endmacro %}
