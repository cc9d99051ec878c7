version: 2

models:
  - name: stg_sales
    description: Sales with their day and amount, and one spelling of each channel.
  - name: dim_product
    description: The catalogue.
    columns:
      - name: product_id
        data_tests: [unique, not_null]
  - name: fct_sale
    description: One row a sale. Each update reads only the events that have just arrived.
    columns:
      - name: sale_id
        data_tests: [unique]
      - name: product_id
        data_tests:
          - relationships:
              arguments: {to: "ref('dim_product')", field: product_id}
  - name: product_daily
    description: Units and revenue by day and product. The joins below read this small table.
    columns:
      - name: revenue
        description: Exact to the cent.
  - name: channel_daily
    description: Sales, revenue and distinct customers by day and channel.
    columns:
      - name: channel
        data_tests:
          - accepted_values:
              arguments: {values: [web, store, market]}
      - name: customers
        description: An exact count.
  - name: category_monthly
    description: Revenue by month and category. A join, so a warehouse job.
  - name: best_sellers
    description: Products ranked by revenue. A window, so a warehouse job.
