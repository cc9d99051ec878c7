select station, readings, mean_temperature, mean_humidity
from {{ ref('weekly_climate') }}
where week = (select max(week) from {{ ref('weekly_climate') }})
