name: shop
version: "1.0.0"
config-version: 2
profile: shop

models:
  shop:
    staging:
      +materialized: view
    marts:
      +materialized: table
