select station, week
from {{ ref('weekly_climate') }}
where mean_temperature not between lowest_temperature - 1e-6 and highest_temperature + 1e-6
