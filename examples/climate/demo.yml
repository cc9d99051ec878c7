# What `accrue demo climate` sends and shows. Nothing else reads this file.
source: weather.readings
events_per_second: 500
columns:
  station: {one_of: [Harbour, Airport, Summit, Old Town, Lakeside]}
  measured_at: {late_percent: 30, late_days: 120}
  temperature: {between: [-8, 34]}
  humidity: {between: [20, 102]}
  wind_speed: {between: [0, 60], skewed: true}
query: select station, readings, round(mean_temperature, 2) as temperature from {{ ref('this_week') }} order by station
