{{ config(materialized='incremental', unique_key=['auction', 'day']) }}

select
    auction,
    cast(bid_at as date) as day,
    count(*) as bids,
    count(*) filter (where price < 100) as low_bids,
    count(*) filter (where price >= 100 and price < 1000) as middle_bids,
    count(*) filter (where channel = 'web') as web_bids,
    count(distinct bidder) as bidders,
    min(price) as lowest,
    max(price) as highest,
    sum(price) as total
from {{ source('market', 'bids') }}
group by 1, 2
