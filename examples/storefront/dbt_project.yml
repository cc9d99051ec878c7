name: storefront
config-version: 2
profile: storefront

models:
  storefront:
    +materialized: table
    staging:
      +materialized: view

seeds:
  storefront:
    products:
      +column_types: {price: "numeric(10,2)"}
    currencies:
      +column_types: {to_eur: "numeric(10,4)"}
