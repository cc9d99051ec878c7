select id, status, total
from {{ source('shop', 'changes') }}
qualify row_number() over (partition by id order by version desc) = 1 and status <> 'deleted'
