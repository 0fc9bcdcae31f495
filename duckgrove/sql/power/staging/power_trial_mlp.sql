-- A back-propagation network, for results.power_model_comparison.
-- Grain: one row.
{{ train_contender('mlp') }}
