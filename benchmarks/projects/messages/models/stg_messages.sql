select user_id, cast(sent_at as date) as day
from {{ source('app', 'messages') }}
qualify row_number() over (partition by message_id order by sent_at) = 1
