{{ config(materialized='table') }}
-- The list makes the plan long enough to be stored compressed.
select item, count(*) as sales
from {{ source('shop', 'sales') }}
where amount in ({% for n in range(900) %}{{ 2 * n + 1 }}{{ ', ' if not loop.last }}{% endfor %})
group by 1
