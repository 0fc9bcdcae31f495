-- An FTRL model of each child's likes, learned in date order.
{{ train_tastes('from ' ~ ref('staging.meal_ratings'), 'child_id') }}
