# What `accrue demo changes` sends and shows. Nothing else reads this file.
source: debezium.orders
events_per_second: 500
columns:
  op: {one_of: [c, u, u, u, u, u, u, u, u, d]}
  lsn: {unique: true}
  old_id: {between: [1, 2000]}
  new_id: {between: [1, 2000]}
  status: {one_of: [new, paid, packed, shipped, delivered, returned]}
  total: {between: [5, 200]}
query: select status, orders, total from {{ ref('orders_by_status') }} order by status
