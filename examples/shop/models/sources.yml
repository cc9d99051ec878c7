version: 2

sources:
  - name: till
    tables:
      - name: sales
        description: One event for each product sold. A market stall uploads its sales days later.
        config:
          event_time: sold_at
          meta:
            accrue:
              topic: sales
              schema_file: schemas/sale.avsc
