select
  rank() over (order by sum(daily.revenue) desc) as place,
  product.product_name,
  sum(daily.revenue) as revenue
from {{ ref('product_daily') }} as daily
join {{ ref('dim_product') }} as product on product.product_id = daily.product_id
group by product.product_name
