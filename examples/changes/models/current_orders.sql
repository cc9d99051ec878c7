-- The table as it is now: each order's latest change, unless that deleted it.
with changes as (
    select case when op = 'd' then old_id else new_id end as order_id, op, lsn, status, total
    from {{ source('debezium', 'orders') }}
),

ranked as (
    select *, row_number() over (partition by order_id order by lsn desc) as newest
    from changes
)

select order_id, status, total
from ranked
where newest = 1 and op <> 'd'
