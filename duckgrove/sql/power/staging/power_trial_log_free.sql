-- C5.0 with the log-free criterion, for results.power_model_comparison.
-- Grain: one row.
{{ train_contender('c50', {'criterion': 'log_free'}) }}
