version: 2

models:
  - name: current_orders
    description: One row for each order that exists now.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
  - name: orders_by_status
    description: How many orders are in each status, and what they are worth.
