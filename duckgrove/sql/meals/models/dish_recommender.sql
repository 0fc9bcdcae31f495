-- The blend of recommenders that ranks dishes for each child.
{{ train_blend('from ' ~ ref('staging.meal_ratings')) }}
