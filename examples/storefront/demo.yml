# What `accrue demo storefront` sends and shows. Nothing else reads this file.
source: web.events
events_per_second: 200
columns:
  message_id: {unique: true, repeat_percent: 2}
  user_id: {between: [1, 20000], skewed: true}
  event: {one_of: [view, view, view, view, view, view, cart, cart, purchase, signup]}
  page: {one_of: [home, search, product, basket]}
  country: {one_of: [DE, FR, GB, US]}
  currency: {one_of: [EUR, EUR, GBP, USD]}
  product_id: {between: [1, 40], skewed: true}
  quantity: {between: [1, 4], skewed: true}
  load_ms: {between: [40, 900], skewed: true}
  sent_at: {late_percent: 10, late_days: 60}
  received_at: {late_percent: 0}
beside:
  - source: shop.order_changes
    one_in: 5
    columns:
      lsn: {unique: true}
      op: {one_of: [c, u, u, u, u, u, u, u, u, d]}
      order_id: {between: [1, 3000]}
      customer_id: {between: [1, 500], skewed: true}
      status: {one_of: [placed, paid, shipped, cancelled]}
      total: {between: [5, 300]}
      ordered_at: {late_percent: 50, late_days: 60}
      changed_at: {late_percent: 0}
  - source: shop.order_lines
    one_in: 10
    columns:
      order_id: {between: [1, 3000]}
      product_id: {between: [1, 40], skewed: true}
      quantity: {between: [1, 4], skewed: true}
      added_at: {late_percent: 0}
query: select user_id, purchases from {{ ref('best_buyers') }} order by purchases desc, user_id limit 5
