{{ config(materialized='table') }}

select status, count(*) as orders, sum(cents) as cents
from {{ ref('current_orders') }}
group by 1
