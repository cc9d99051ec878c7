select order_id, status, cents
from {{ source('shop', 'orders') }}
qualify row_number() over (partition by order_id order by changed_at desc) = 1
