-- run/likes/models/likes_daily.sql
create table "public"."likes_daily__dbt_tmp" as (
select user_id, cast("timestamp" at time zone 'UTC' as date) as date, count(*) as likes
from "social"."likes"
where cast("timestamp" at time zone 'UTC' as date) >= date '2000-01-01'
  and cast("timestamp" at time zone 'UTC' as date) in (cast(cast(getdate() as timestamptz) at time zone 'UTC' as date), cast(cast(getdate() as timestamptz) at time zone 'UTC' as date) + (-1))
group by user_id, 2
);

-- Example partitions: a run replaces those listed, or else those that have new rows.
delete from "public"."likes_daily"
where ("likes_daily"."date" between date 'FIRST' and date 'LAST');

insert into "public"."likes_daily" ("user_id", "date", "likes")
select DBT_INTERNAL_SOURCE."user_id", DBT_INTERNAL_SOURCE."date", DBT_INTERNAL_SOURCE."likes" from "public"."likes_daily__dbt_tmp" as DBT_INTERNAL_SOURCE;

-- run/likes/models/likes_monthly.sql
create table "public"."likes_monthly__dbt_tmp" as (
select user_id, cast(date_trunc('month', date) as date) as month, sum(likes) as likes
from "public"."likes_daily"
where cast(date_trunc('month', date) as date) in (cast(date_trunc('month', cast(cast(getdate() as timestamptz) at time zone 'UTC' as date)) as date), cast(dateadd(month, -1, cast(cast(date_trunc('month', cast(cast(getdate() as timestamptz) at time zone 'UTC' as date)) as date) as timestamp)) as date))
group by user_id, 2
);

-- Example partitions: a run replaces those listed, or else those that have new rows.
delete from "public"."likes_monthly"
where ("likes_monthly"."month" between date 'FIRST' and date 'LAST');

insert into "public"."likes_monthly" ("user_id", "month", "likes")
select DBT_INTERNAL_SOURCE."user_id", DBT_INTERNAL_SOURCE."month", DBT_INTERNAL_SOURCE."likes" from "public"."likes_monthly__dbt_tmp" as DBT_INTERNAL_SOURCE;

-- run/likes/models/likes_total.sql
create table "public"."likes_total__dbt_tmp" as (
select user_id, sum(likes) as likes
from "public"."likes_monthly"
where user_id in (
  select user_id
  from "public"."likes_daily" as likes_daily
  where date = cast(cast(getdate() as timestamptz) at time zone 'UTC' as date)
)
group by user_id
);

merge into "public"."likes_total"
using "public"."likes_total__dbt_tmp" as DBT_INTERNAL_SOURCE
on coalesce("likes_total"."user_id", cast(0 as bigint)) = coalesce(DBT_INTERNAL_SOURCE."user_id", cast(0 as bigint)) and ("likes_total"."user_id" is null) = (DBT_INTERNAL_SOURCE."user_id" is null)
when matched then update set "user_id" = DBT_INTERNAL_SOURCE."user_id", "likes" = DBT_INTERNAL_SOURCE."likes"
when not matched then insert ("user_id", "likes") values (DBT_INTERNAL_SOURCE."user_id", DBT_INTERNAL_SOURCE."likes");

-- run/likes/models/likes_total_table.sql
create table "public"."likes_total_table" as (
select user_id, sum(likes) as likes
from "public"."likes_monthly"
group by user_id
);

-- accrue/stream/likes_daily.sql
delete from "public"."likes_daily"
using _accrue_stage as _staged
where ("likes_daily"."date" between date 'FIRST' and date 'LAST')
  and "likes_daily"."user_id" = _staged."user_id" and "likes_daily"."date" = _staged."date";

insert into "public"."likes_daily" ("user_id", "date", "likes")
select "user_id", "date", "likes" from (
  select "user_id", "date", "likes", _accrue_deleted from (
    select "user_id", "date", "likes", _accrue_deleted,
      row_number() over (partition by "user_id", "date" order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
where not _accrue_deleted;

-- accrue/stream/likes_monthly.sql
delete from "public"."likes_monthly"
using _accrue_stage as _staged
where ("likes_monthly"."month" between date 'FIRST' and date 'LAST')
  and "likes_monthly"."user_id" = _staged."user_id" and "likes_monthly"."month" = _staged."month";

insert into "public"."likes_monthly" ("user_id", "month", "likes")
select "user_id", "month", "likes" from (
  select "user_id", "month", "likes", _accrue_deleted from (
    select "user_id", "month", "likes", _accrue_deleted,
      row_number() over (partition by "user_id", "month" order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
where not _accrue_deleted;

-- accrue/stream/likes_total.sql
delete from "public"."likes_total"
using _accrue_stage as _staged
where "likes_total"."user_id" = _staged."user_id";

insert into "public"."likes_total" ("user_id", "likes")
select "user_id", "likes" from (
  select "user_id", "likes", _accrue_deleted from (
    select "user_id", "likes", _accrue_deleted,
      row_number() over (partition by "user_id" order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
where not _accrue_deleted;

-- accrue/stream/likes_total_table.sql
delete from "public"."likes_total_table"
using _accrue_stage as _staged
where "likes_total_table"."user_id" = _staged."user_id";

insert into "public"."likes_total_table" ("user_id", "likes")
select "user_id", "likes" from (
  select "user_id", "likes", _accrue_deleted from (
    select "user_id", "likes", _accrue_deleted,
      row_number() over (partition by "user_id" order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
where not _accrue_deleted;

