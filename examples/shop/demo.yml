# What `accrue demo shop` sends and shows. Nothing else reads this file.
source: till.sales
events_per_second: 1000
columns:
  sale_id: {unique: true}
  customer_id: {between: [1, 20000], skewed: true}
  product_id: {between: [1, 12], skewed: true}
  quantity: {between: [1, 5], skewed: true}
  unit_price: {between: [3, 45]}
  channel: {one_of: [web, Web, store, market]}
  sold_at: {late_percent: 15, late_days: 60}
query: select place, product_name, revenue from {{ ref('best_sellers') }} order by place limit 5
