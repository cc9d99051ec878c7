{{ config(materialized='incremental', unique_key=['station', 'week']) }}

select
  station,
  cast(date_trunc('week', measured_at) as date) as week,
  count(*) as readings,
  count(*) filter (where temperature < {{ var('frost_below') }}) as frosts,
  min(temperature) as lowest_temperature,
  max(temperature) as highest_temperature,
  {{- averages(['temperature', 'humidity', 'wind_speed']) }}
from {{ ref('plausible_readings') }}
group by 1, 2
