version: 2

sources:
  - name: shop
    tables:
      - name: orders
        config:
          event_time: changed_at
          meta:
            accrue:
              topic: orders
              format: json
        columns:
          - {name: order_id, data_type: bigint}
          - {name: status, data_type: varchar}
          - {name: cents, data_type: bigint}
          - {name: changed_at, data_type: timestamptz}
