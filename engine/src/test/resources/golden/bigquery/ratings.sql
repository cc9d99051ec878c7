-- run/ratings/models/marts/agg_genre_quarter.sql
create or replace table `test-project`.`analytics`.`agg_genre_quarter` as (
select
  rtrim(m.genre, ' ') as genre,
  date(datetime_trunc(f.rated_at, quarter)) as quarter,
  count(*) as ratings,
  sum(f.stars) as stars
from `test-project`.`analytics`.`fct_rating` as f
join `test-project`.`analytics`.`dim_movie` as m on rtrim(m.movie_key, ' ') = rtrim(f.movie_key, ' ')
group by 1, 2
);

-- run/ratings/models/marts/dim_movie.sql
create or replace table `test-project`.`analytics`.`dim_movie__dbt_tmp` as (
with __dbt__cte__stg_movies as (
  select
    movie_id,
    title,
    coalesce(case when rtrim(if(genres is null or '|' is null or 1 is null, null, ifnull(split(genres, '|')[safe_ordinal(if(1 < 0, array_length(split(genres, '|')) + 1 + 1, 1))], '')), ' ') = '' then cast(null as string) else if(genres is null or '|' is null or 1 is null, null, ifnull(split(genres, '|')[safe_ordinal(if(1 < 0, array_length(split(genres, '|')) + 1 + 1, 1))], '')) end, 'Unknown') as genre
  from `test-project`.`analytics`.`movies`
)
select
  to_hex(md5(coalesce(cast(movie_id as string), '_dbt_utils_surrogate_key_null_'))) as movie_key,
  movie_id,
  title,
  genre
from __dbt__cte__stg_movies
);

delete from `test-project`.`analytics`.`dim_movie` as DBT_INTERNAL_DEST
where exists (select 1 from `test-project`.`analytics`.`dim_movie__dbt_tmp` as DBT_INTERNAL_SOURCE where to_json_string(DBT_INTERNAL_DEST.`movie_key`) = to_json_string(DBT_INTERNAL_SOURCE.`movie_key`));

insert into `test-project`.`analytics`.`dim_movie` (`movie_key`, `movie_id`, `title`, `genre`)
select DBT_INTERNAL_SOURCE.`movie_key`, DBT_INTERNAL_SOURCE.`movie_id`, DBT_INTERNAL_SOURCE.`title`, DBT_INTERNAL_SOURCE.`genre` from `test-project`.`analytics`.`dim_movie__dbt_tmp` as DBT_INTERNAL_SOURCE;

-- run/ratings/models/marts/fct_rating.sql
create or replace table `test-project`.`analytics`.`fct_rating__dbt_tmp` as (
with raw_ratings as (
  select user_id, movie_id, rating, rated_at
  from `test-project`.`ext_lake`.`ratings`
),
final as (
  select user_id, movie_id, rating as stars, rated_at, date(rated_at) as rated_on
  from raw_ratings
),
__dbt__cte__stg_ratings as (
  select user_id, movie_id, stars, rated_at, rated_on
  from final
)
select
  to_hex(md5(coalesce(cast(user_id as string), '_dbt_utils_surrogate_key_null_') || '-' || coalesce(cast(movie_id as string), '_dbt_utils_surrogate_key_null_'))) as rating_key,
  to_hex(md5(coalesce(cast(movie_id as string), '_dbt_utils_surrogate_key_null_'))) as movie_key,
  stars,
  rated_at
from __dbt__cte__stg_ratings
where rated_at > (
  select max(rated_at)
  from `test-project`.`analytics`.`fct_rating` as fct_rating
)
);

delete from `test-project`.`analytics`.`fct_rating` as DBT_INTERNAL_DEST
where exists (select 1 from `test-project`.`analytics`.`fct_rating__dbt_tmp` as DBT_INTERNAL_SOURCE where to_json_string(DBT_INTERNAL_DEST.`rating_key`) = to_json_string(DBT_INTERNAL_SOURCE.`rating_key`));

insert into `test-project`.`analytics`.`fct_rating` (`rating_key`, `movie_key`, `stars`, `rated_at`)
select DBT_INTERNAL_SOURCE.`rating_key`, DBT_INTERNAL_SOURCE.`movie_key`, DBT_INTERNAL_SOURCE.`stars`, DBT_INTERNAL_SOURCE.`rated_at` from `test-project`.`analytics`.`fct_rating__dbt_tmp` as DBT_INTERNAL_SOURCE;

-- run/ratings/models/marts/movie_stats.sql
create or replace table `test-project`.`analytics`.`movie_stats` as (
with raw_ratings as (
  select user_id, movie_id, rating, rated_at
  from `test-project`.`ext_lake`.`ratings`
),
final as (
  select user_id, movie_id, rating as stars, rated_at, date(rated_at) as rated_on
  from raw_ratings
),
__dbt__cte__stg_ratings as (
  select user_id, movie_id, stars, rated_at, rated_on
  from final
)
select
  movie_id,
  count(*) as ratings,
  count(distinct rated_on) as days_rated,
  sum(case when stars >= 9 then 1 else 0 end) as loved,
  div(sum(stars), nullif(count(stars), 0)) as whole_stars,
  sum(cast(stars as float64)) / cast(nullif(count(cast(stars as float64)), 0) as float64) as mean_stars,
  min(rated_at) as first_rated_at
from __dbt__cte__stg_ratings
group by movie_id
having count(*) >= 2
);

-- run/ratings/models/marts/top_movies.sql
create or replace table `test-project`.`analytics`.`top_movies` as (
with ranked as (
  select
    movie_id,
    ratings,
    row_number() over (order by ratings desc nulls first, movie_id nulls last) as place
  from `test-project`.`analytics`.`movie_stats`
)
select movie_id, ratings, place
from ranked
where place <= 10
);

-- accrue/stream/movie_stats.sql
merge into `test-project`.`analytics`.`movie_stats` as _target
using (
  select `movie_id`, `ratings`, `days_rated`, `loved`, `whole_stars`, `mean_stars`, `first_rated_at`, _accrue_deleted from (
    select `movie_id`, `ratings`, `days_rated`, `loved`, `whole_stars`, `mean_stars`, `first_rated_at`, _accrue_deleted,
      row_number() over (partition by `movie_id` order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
on _target.`movie_id` = _staged.`movie_id`
when matched and _staged._accrue_deleted then delete
when matched then update set `movie_id` = _staged.`movie_id`, `ratings` = _staged.`ratings`, `days_rated` = _staged.`days_rated`, `loved` = _staged.`loved`, `whole_stars` = _staged.`whole_stars`, `mean_stars` = _staged.`mean_stars`, `first_rated_at` = _staged.`first_rated_at`
when not matched and not _staged._accrue_deleted then insert (`movie_id`, `ratings`, `days_rated`, `loved`, `whole_stars`, `mean_stars`, `first_rated_at`) values (_staged.`movie_id`, _staged.`ratings`, _staged.`days_rated`, _staged.`loved`, _staged.`whole_stars`, _staged.`mean_stars`, _staged.`first_rated_at`);

