-- run/climate/models/weekly/weekly-view.sql
create or replace view `test-project`.`transform`.`weeks` as (
select date_trunc(date, week(sunday)) as week,
    avg(meantemp) as meantemp,
    avg(humidity) as humidity,
    avg(wind_speed) as wind_speed,
    avg(meanpressure) as meanpressure,
from `test-project`.`raw`.`daily`
group by all
);

-- run/climate/models/weekly/weekly_incremental.sql
create or replace table `test-project`.`transform`.`weekly_incremental__dbt_tmp` as (
select date_trunc(date, week(sunday)) as week,
    avg(meantemp) as meantemp,
    avg(humidity) as humidity,
    avg(wind_speed) as wind_speed,
    avg(meanpressure) as meanpressure,
    current_timestamp() as loaded_at
from `test-project`.`raw`.`daily`
where date_trunc(date, week(sunday)) > (select max(week) from `test-project`.`transform`.`weekly_incremental`)
group by all
);

merge into `test-project`.`transform`.`weekly_incremental` as DBT_INTERNAL_DEST
using `test-project`.`transform`.`weekly_incremental__dbt_tmp` as DBT_INTERNAL_SOURCE
on to_json_string(DBT_INTERNAL_DEST.`week`) = to_json_string(DBT_INTERNAL_SOURCE.`week`)
when matched then update set `week` = DBT_INTERNAL_SOURCE.`week`, `meantemp` = DBT_INTERNAL_SOURCE.`meantemp`, `humidity` = DBT_INTERNAL_SOURCE.`humidity`, `wind_speed` = DBT_INTERNAL_SOURCE.`wind_speed`, `meanpressure` = DBT_INTERNAL_SOURCE.`meanpressure`, `loaded_at` = DBT_INTERNAL_SOURCE.`loaded_at`
when not matched then insert (`week`, `meantemp`, `humidity`, `wind_speed`, `meanpressure`, `loaded_at`) values (DBT_INTERNAL_SOURCE.`week`, DBT_INTERNAL_SOURCE.`meantemp`, DBT_INTERNAL_SOURCE.`humidity`, DBT_INTERNAL_SOURCE.`wind_speed`, DBT_INTERNAL_SOURCE.`meanpressure`, DBT_INTERNAL_SOURCE.`loaded_at`);

-- run/climate/models/weekly/weekly_materialized.sql
create or replace materialized view `test-project`.`transform`.`weekly_materialized`
options (enable_refresh = true, refresh_interval_minutes = 120, max_staleness = INTERVAL '3:0:0' HOUR TO SECOND) as (
select date_trunc(date, week(sunday)) as week,
    avg(meantemp) as meantemp,
    avg(humidity) as humidity,
    avg(wind_speed) as wind_speed,
    avg(meanpressure) as meanpressure,
from `test-project`.`raw`.`daily`
group by all
);

-- run/climate/models/weekly/weekly_table.sql
create or replace table `test-project`.`transform`.`weekly_table` as (
with __dbt__cte__weekly_cte as (
select date_trunc(date, week(sunday)) as week,
    avg(meantemp) as meantemp,
    avg(humidity) as humidity,
    avg(wind_speed) as wind_speed,
    avg(meanpressure) as meanpressure,
from `test-project`.`raw`.`daily`
group by all
)
select * from __dbt__cte__weekly_cte
);

