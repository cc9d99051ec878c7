name: changes
version: "1.0.0"
config-version: 2
profile: changes

models:
  changes:
    +materialized: table
