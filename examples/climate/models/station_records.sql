{{ config(materialized='table') }}

select
  station,
  sum(readings) as readings,
  min(lowest_temperature) as lowest_temperature,
  max(highest_temperature) as highest_temperature
from {{ ref('weekly_climate') }}
group by station
