{{ config(sort='sold_on') }}

select sold_on, product_id, sum(quantity) as units, sum(amount) as revenue
from {{ ref('stg_sales') }}
group by 1, 2
