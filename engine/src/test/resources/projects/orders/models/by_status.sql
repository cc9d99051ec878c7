select status, count(*) as orders, count(distinct total) as totals, max(total) as largest
from {{ ref('latest') }}
group by 1
