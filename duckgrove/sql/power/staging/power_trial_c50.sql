-- C5.0 with default options, for results.power_model_comparison.
-- Grain: one row.
{{ train_contender('c50') }}
