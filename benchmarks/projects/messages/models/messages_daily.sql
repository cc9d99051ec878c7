{{ config(materialized='table') }}

select user_id, day, count(*) as messages
from {{ ref('stg_messages') }}
group by all
