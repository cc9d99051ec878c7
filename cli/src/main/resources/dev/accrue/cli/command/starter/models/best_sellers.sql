select rank() over (order by t.revenue desc) as place, p.name, t.orders, t.revenue
from {{ ref('product_totals') }} as t
join {{ ref('products') }} as p on p.product_id = t.product_id
