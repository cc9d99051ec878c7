-- run/likes/models/likes_daily.sql
create or replace table `test-project`.`analytics`.`likes_daily__dbt_tmp` as (
select user_id, date(timestamp) as date, count(*) as likes
from `test-project`.`social`.`likes`
where date(timestamp) >= "2000-01-01"  -- the raw table demands a partition filter

  and date(timestamp) in (current_date, date_sub(current_date, interval 1 day))

group by 1, 2
);

-- Example partitions: a run replaces those listed, or else those that have new rows.
delete from `test-project`.`analytics`.`likes_daily` as DBT_INTERNAL_DEST
where (DBT_INTERNAL_DEST.`date` between date 'FIRST' and date 'LAST');

insert into `test-project`.`analytics`.`likes_daily` (`user_id`, `date`, `likes`)
select DBT_INTERNAL_SOURCE.`user_id`, DBT_INTERNAL_SOURCE.`date`, DBT_INTERNAL_SOURCE.`likes` from `test-project`.`analytics`.`likes_daily__dbt_tmp` as DBT_INTERNAL_SOURCE;

-- run/likes/models/likes_monthly.sql
create or replace table `test-project`.`analytics`.`likes_monthly__dbt_tmp` as (
select user_id, date_trunc(date, month) as month, sum(likes) as likes
from `test-project`.`analytics`.`likes_daily`

where date_trunc(date, month) in (date_trunc(current_date, month), date_sub(date_trunc(current_date, month), interval 1 month))

group by 1, 2
);

-- Example partitions: a run replaces those listed, or else those that have new rows.
delete from `test-project`.`analytics`.`likes_monthly` as DBT_INTERNAL_DEST
where (DBT_INTERNAL_DEST.`month` between date 'FIRST' and date 'LAST');

insert into `test-project`.`analytics`.`likes_monthly` (`user_id`, `month`, `likes`)
select DBT_INTERNAL_SOURCE.`user_id`, DBT_INTERNAL_SOURCE.`month`, DBT_INTERNAL_SOURCE.`likes` from `test-project`.`analytics`.`likes_monthly__dbt_tmp` as DBT_INTERNAL_SOURCE;

-- run/likes/models/likes_total.sql
create or replace table `test-project`.`analytics`.`likes_total__dbt_tmp` as (
select user_id, sum(likes) as likes
from `test-project`.`analytics`.`likes_monthly`

where user_id in (select user_id from `test-project`.`analytics`.`likes_daily` where date = current_date())

group by 1
);

merge into `test-project`.`analytics`.`likes_total` as DBT_INTERNAL_DEST
using `test-project`.`analytics`.`likes_total__dbt_tmp` as DBT_INTERNAL_SOURCE
on to_json_string(DBT_INTERNAL_DEST.`user_id`) = to_json_string(DBT_INTERNAL_SOURCE.`user_id`)
when matched then update set `user_id` = DBT_INTERNAL_SOURCE.`user_id`, `likes` = DBT_INTERNAL_SOURCE.`likes`
when not matched then insert (`user_id`, `likes`) values (DBT_INTERNAL_SOURCE.`user_id`, DBT_INTERNAL_SOURCE.`likes`);

-- run/likes/models/likes_total_table.sql
create or replace table `test-project`.`analytics`.`likes_total_table`
cluster by `user_id` as (
select user_id, sum(likes) as likes
from `test-project`.`analytics`.`likes_monthly`
group by user_id
);

-- accrue/stream/likes_daily.sql
merge into `test-project`.`analytics`.`likes_daily` as _target
using (
  select `user_id`, `date`, `likes`, _accrue_deleted from (
    select `user_id`, `date`, `likes`, _accrue_deleted,
      row_number() over (partition by `user_id`, `date` order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
on (_target.`date` between date 'FIRST' and date 'LAST')
  and _target.`user_id` = _staged.`user_id` and _target.`date` = _staged.`date`
when matched and _staged._accrue_deleted then delete
when matched then update set `user_id` = _staged.`user_id`, `date` = _staged.`date`, `likes` = _staged.`likes`
when not matched and not _staged._accrue_deleted then insert (`user_id`, `date`, `likes`) values (_staged.`user_id`, _staged.`date`, _staged.`likes`);

-- accrue/stream/likes_monthly.sql
merge into `test-project`.`analytics`.`likes_monthly` as _target
using (
  select `user_id`, `month`, `likes`, _accrue_deleted from (
    select `user_id`, `month`, `likes`, _accrue_deleted,
      row_number() over (partition by `user_id`, `month` order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
on (_target.`month` between date 'FIRST' and date 'LAST')
  and _target.`user_id` = _staged.`user_id` and _target.`month` = _staged.`month`
when matched and _staged._accrue_deleted then delete
when matched then update set `user_id` = _staged.`user_id`, `month` = _staged.`month`, `likes` = _staged.`likes`
when not matched and not _staged._accrue_deleted then insert (`user_id`, `month`, `likes`) values (_staged.`user_id`, _staged.`month`, _staged.`likes`);

-- accrue/stream/likes_total.sql
merge into `test-project`.`analytics`.`likes_total` as _target
using (
  select `user_id`, `likes`, _accrue_deleted from (
    select `user_id`, `likes`, _accrue_deleted,
      row_number() over (partition by `user_id` order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
on _target.`user_id` = _staged.`user_id`
when matched and _staged._accrue_deleted then delete
when matched then update set `user_id` = _staged.`user_id`, `likes` = _staged.`likes`
when not matched and not _staged._accrue_deleted then insert (`user_id`, `likes`) values (_staged.`user_id`, _staged.`likes`);

-- accrue/stream/likes_total_table.sql
merge into `test-project`.`analytics`.`likes_total_table` as _target
using (
  select `user_id`, `likes`, _accrue_deleted from (
    select `user_id`, `likes`, _accrue_deleted,
      row_number() over (partition by `user_id` order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
on _target.`user_id` = _staged.`user_id`
when matched and _staged._accrue_deleted then delete
when matched then update set `user_id` = _staged.`user_id`, `likes` = _staged.`likes`
when not matched and not _staged._accrue_deleted then insert (`user_id`, `likes`) values (_staged.`user_id`, _staged.`likes`);

