select
    product_id,
    cast(ordered_at as date) as order_date,
    count(*) as orders,
    sum(amount) as revenue
from {{ source('shop', 'orders') }}
group by 1, 2
