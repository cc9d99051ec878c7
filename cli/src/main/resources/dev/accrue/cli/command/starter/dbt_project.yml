name: "PROJECT_NAME"
version: "1.0.0"
config-version: 2
profile: "PROJECT_NAME"

models:
  +materialized: table
