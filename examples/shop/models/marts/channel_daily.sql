{{ config(sort='sold_on') }}

select
  sold_on,
  channel,
  count(*) as sales,
  count(distinct customer_id) as customers,
  sum(amount) as revenue
from {{ ref('stg_sales') }}
group by 1, 2
