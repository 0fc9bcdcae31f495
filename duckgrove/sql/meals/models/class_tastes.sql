-- An FTRL model of each class's likes, learned in date order.
{{ train_tastes('from ' ~ ref('staging.meal_ratings'), 'class_id') }}
