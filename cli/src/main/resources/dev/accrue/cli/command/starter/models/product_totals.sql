select product_id, sum(orders) as orders, sum(revenue) as revenue
from {{ ref('product_daily') }}
group by 1
