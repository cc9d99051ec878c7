# What `accrue demo` sends and shows. Nothing else reads this file.
default: true
source: social.likes
events_per_second: 5000
columns:
  user_id: {between: [1, 100000], skewed: true}
  post_id: {between: [1, 50000], skewed: true}
  timestamp: {late_percent: 10, late_days: 90}
query: select user_id, likes from {{ ref('likes_total') }} order by likes desc, user_id limit 5
