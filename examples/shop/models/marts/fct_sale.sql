{{ config(materialized='incremental', unique_key='sale_id', dist='customer_id', sort='sold_on') }}

select sale_id, customer_id, product_id, channel, sold_on, quantity, amount
from {{ ref('stg_sales') }}
