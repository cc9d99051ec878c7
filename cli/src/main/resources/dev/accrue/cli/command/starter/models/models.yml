version: 2

models:
  - name: product_daily
    description: Each product's sales by day. The stream maintains it.
  - name: product_totals
    description: Each product's sales of all time. The stream maintains it.
    columns:
      - name: product_id
        data_tests:
          - unique
          - not_null
          - relationships:
              arguments: {to: ref('products'), field: product_id}
  - name: best_sellers
    description: Products by revenue. A warehouse job updates it when the totals change.
