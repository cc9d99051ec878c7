sources:
  - name: shop
    tables:
      - name: sales
        config:
          event_time: sold
          meta: {accrue: {topic: sales-1, format: json}}
        columns:
          - {name: shop, data_type: int64}
          - {name: item, data_type: string}
          - {name: sold, data_type: timestamp}
          - {name: amount, data_type: int64}
          - {name: price, data_type: "numeric(12, 2)"}
          - {name: score, data_type: float64}
