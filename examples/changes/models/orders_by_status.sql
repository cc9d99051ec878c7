-- An update moves an order from one status to another, and a delete takes it out.
select status, count(*) as orders, sum(total) as total
from {{ ref('current_orders') }}
group by status
