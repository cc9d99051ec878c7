-- run/climate/models/weekly/weekly-view.sql
create view "transform"."weeks" as (
select
  cast(date_trunc('week', date + 1) as date) + (-1) as week,
  sum(meantemp) / cast(nullif(count(meantemp), 0) as double precision) as meantemp,
  sum(humidity) / cast(nullif(count(humidity), 0) as double precision) as humidity,
  sum(wind_speed) / cast(nullif(count(wind_speed), 0) as double precision) as wind_speed,
  sum(meanpressure) / cast(nullif(count(meanpressure), 0) as double precision) as meanpressure
from "raw"."daily"
group by 1
);

-- run/climate/models/weekly/weekly_incremental.sql
create table "transform"."weekly_incremental__dbt_tmp" as (
select
  cast(date_trunc('week', date + 1) as date) + (-1) as week,
  sum(meantemp) / cast(nullif(count(meantemp), 0) as double precision) as meantemp,
  sum(humidity) / cast(nullif(count(humidity), 0) as double precision) as humidity,
  sum(wind_speed) / cast(nullif(count(wind_speed), 0) as double precision) as wind_speed,
  sum(meanpressure) / cast(nullif(count(meanpressure), 0) as double precision) as meanpressure,
  cast(getdate() as timestamptz) as loaded_at
from "raw"."daily"
where (cast(date_trunc('week', date + 1) as date) + (-1)) > (
  select max(week)
  from "transform"."weekly_incremental" as weekly_incremental
)
group by 1
);

merge into "transform"."weekly_incremental"
using "transform"."weekly_incremental__dbt_tmp" as DBT_INTERNAL_SOURCE
on coalesce("weekly_incremental"."week", cast('2000-01-01' as date)) = coalesce(DBT_INTERNAL_SOURCE."week", cast('2000-01-01' as date)) and ("weekly_incremental"."week" is null) = (DBT_INTERNAL_SOURCE."week" is null)
when matched then update set "week" = DBT_INTERNAL_SOURCE."week", "meantemp" = DBT_INTERNAL_SOURCE."meantemp", "humidity" = DBT_INTERNAL_SOURCE."humidity", "wind_speed" = DBT_INTERNAL_SOURCE."wind_speed", "meanpressure" = DBT_INTERNAL_SOURCE."meanpressure", "loaded_at" = DBT_INTERNAL_SOURCE."loaded_at"
when not matched then insert ("week", "meantemp", "humidity", "wind_speed", "meanpressure", "loaded_at") values (DBT_INTERNAL_SOURCE."week", DBT_INTERNAL_SOURCE."meantemp", DBT_INTERNAL_SOURCE."humidity", DBT_INTERNAL_SOURCE."wind_speed", DBT_INTERNAL_SOURCE."meanpressure", DBT_INTERNAL_SOURCE."loaded_at");

-- run/climate/models/weekly/weekly_materialized.sql
create materialized view "transform"."weekly_materialized"
auto refresh no as (
select
  cast(date_trunc('week', date + 1) as date) + (-1) as week,
  sum(meantemp) / cast(nullif(count(meantemp), 0) as double precision) as meantemp,
  sum(humidity) / cast(nullif(count(humidity), 0) as double precision) as humidity,
  sum(wind_speed) / cast(nullif(count(wind_speed), 0) as double precision) as wind_speed,
  sum(meanpressure) / cast(nullif(count(meanpressure), 0) as double precision) as meanpressure
from "raw"."daily"
group by 1
);

-- run/climate/models/weekly/weekly_table.sql
create table "transform"."weekly_table" as (
with __dbt__cte__weekly_cte as (
  select
    cast(date_trunc('week', date + 1) as date) + (-1) as week,
    sum(meantemp) / cast(nullif(count(meantemp), 0) as double precision) as meantemp,
    sum(humidity) / cast(nullif(count(humidity), 0) as double precision) as humidity,
    sum(wind_speed) / cast(nullif(count(wind_speed), 0) as double precision) as wind_speed,
    sum(meanpressure) / cast(nullif(count(meanpressure), 0) as double precision) as meanpressure
  from "raw"."daily"
  group by 1
)
select week, meantemp, humidity, wind_speed, meanpressure
from __dbt__cte__weekly_cte
);

