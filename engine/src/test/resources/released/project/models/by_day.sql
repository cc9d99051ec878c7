{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by={'field': 'day'}) }}
select shop, date(sold) as day, sum(div(12, amount)) as dozenths
from {{ source('shop', 'sales') }}
where item != '{{ var("except", "tea") }}'
group by 1, 2
