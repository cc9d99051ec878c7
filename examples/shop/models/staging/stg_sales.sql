select
  sale_id,
  customer_id,
  product_id,
  lower(channel) as channel,
  cast(sold_at as date) as sold_on,
  quantity,
  quantity * unit_price as amount
from {{ source('till', 'sales') }}
