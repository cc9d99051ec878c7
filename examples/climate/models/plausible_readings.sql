{{ config(materialized='ephemeral') }}

select station, measured_at, temperature, humidity, wind_speed
from {{ source('weather', 'readings') }}
where humidity between 0 and 100
