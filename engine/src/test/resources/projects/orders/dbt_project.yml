name: orders
config-version: 2
profile: orders

models:
  orders:
    +materialized: table
