select distinct
    id,
    count(*) over (partition by id) as versions,
    first_value(status) over (partition by id order by version) as status
from {{ source('shop', 'changes') }}
