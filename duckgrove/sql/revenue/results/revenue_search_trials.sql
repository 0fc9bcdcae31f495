-- The paper's two-stage search for a forest, under the paper's protocol. Each stage is a heat map.
-- Grain: one row per compared outlet, stage and grid point.
--
-- stage: 'coarse', or 'fine' for the grid around the coarse winner.
-- n_estimators: The number of trees.
-- max_features: How many encoded columns each split chooses among.
-- rmse: The validation error, in ln(1 + revenue).
-- is_best: True for the chosen forest, which is in the fine stage.
with examples as ({{ or_stand_in(ref('staging.revenue_paper_examples')) }})

select outlet, stage, n_estimators, max_features, rmse, is_best
from tune_forest(
    'examples',
    target := 'revenue',
    exclude := ['day'],
    group_by := ['outlet'],
    options := {order_by: 'part', log1p: true, max_trees: {{ settings.search_trees }}}
)
where status = 'ok'
order by all
