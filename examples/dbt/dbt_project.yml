name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
models:
  # A view that calls a function can be read only where the functions are loaded.
  +materialized: table
