select
  cast(date_trunc('month', daily.sold_on) as date) as month,
  product.category,
  sum(daily.units) as units,
  sum(daily.revenue) as revenue
from {{ ref('product_daily') }} as daily
join {{ ref('dim_product') }} as product on product.product_id = daily.product_id
group by 1, 2
