version: 2

sources:
  - name: shop
    tables:
      - name: changes
        config:
          meta:
            accrue: {topic: changes, format: json}
        columns:
          - {name: id, data_type: int64}
          - {name: version, data_type: int64}
          - {name: status, data_type: string}
          - {name: total, data_type: int64}
