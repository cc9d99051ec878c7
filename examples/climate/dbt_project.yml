name: climate
version: "1.0.0"
config-version: 2
profile: climate

vars:
  frost_below: 0
