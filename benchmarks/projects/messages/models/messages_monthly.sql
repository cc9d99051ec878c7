{{ config(materialized='table') }}

select user_id, cast(date_trunc('month', day) as date) as month, count(*) as messages
from {{ ref('stg_messages') }}
group by all
