{{ config(materialized='table') }}

select
  station,
  week,
  mean_temperature - lag(mean_temperature) over (partition by station order by week) as warming
from {{ ref('weekly_climate') }}
