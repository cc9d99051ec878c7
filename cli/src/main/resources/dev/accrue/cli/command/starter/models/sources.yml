version: 2

sources:
  - name: shop
    tables:
      - name: orders
        description: One event for each order.
        config:
          event_time: ordered_at
          meta:
            accrue: {topic: orders, format: json}  # this line makes the source a stream
        columns:
          - {name: order_id, data_type: bigint}
          - {name: product_id, data_type: integer}
          - {name: quantity, data_type: integer}
          - {name: amount, data_type: "decimal(12, 2)"}
          - {name: ordered_at, data_type: timestamp}
