{{ config(materialized='table') }}
select shop, count(*) as sales, sum(amount) as amount, sum(price) as revenue, avg(score) as score,
  var_pop(score) as spread, min(item) as first_item, max(amount) as largest,
  min_by(item, sold) as earliest_item, max_by(item, sold) as latest_item,
  count(distinct item) as items, approx_count_distinct(amount) as amounts
from {{ source('shop', 'sales') }}
group by 1
