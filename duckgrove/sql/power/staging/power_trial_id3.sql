-- ID3 with default options, for results.power_model_comparison.
-- Grain: one row.
{{ train_contender('id3') }}
