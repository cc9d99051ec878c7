-- run/ratings/models/marts/agg_genre_quarter.sql
create table "public"."agg_genre_quarter" as (
select m.genre, date_trunc('quarter', f.rated_at)::date as quarter, count(*) as ratings, sum(f.stars) as stars
from "public"."fct_rating" f
join "public"."dim_movie" m on m.movie_key = f.movie_key
group by 1, 2
);

-- run/ratings/models/marts/dim_movie.sql
create table "public"."dim_movie__dbt_tmp" as (
with __dbt__cte__stg_movies as (
select movie_id, title, nvl(nullif(split_part(genres, '|', 1), ''), 'Unknown') as genre
from "public"."movies"
)


select md5(cast(coalesce(cast(movie_id as text), '_dbt_utils_surrogate_key_null_') as text)) as movie_key, movie_id, title, genre
from __dbt__cte__stg_movies
);

delete from "public"."dim_movie"
where exists (select 1 from "public"."dim_movie__dbt_tmp" as DBT_INTERNAL_SOURCE where coalesce("dim_movie"."movie_key", cast('' as varchar(65535))) = coalesce(DBT_INTERNAL_SOURCE."movie_key", cast('' as varchar(65535))) and ("dim_movie"."movie_key" is null) = (DBT_INTERNAL_SOURCE."movie_key" is null) and octet_length(coalesce("dim_movie"."movie_key", cast('' as varchar(65535)))) = octet_length(coalesce(DBT_INTERNAL_SOURCE."movie_key", cast('' as varchar(65535)))));

insert into "public"."dim_movie" ("movie_key", "movie_id", "title", "genre")
select DBT_INTERNAL_SOURCE."movie_key", DBT_INTERNAL_SOURCE."movie_id", DBT_INTERNAL_SOURCE."title", DBT_INTERNAL_SOURCE."genre" from "public"."dim_movie__dbt_tmp" as DBT_INTERNAL_SOURCE;

-- run/ratings/models/marts/fct_rating.sql
create table "public"."fct_rating__dbt_tmp" as (
with __dbt__cte__stg_ratings as (
with raw_ratings as (
    select * from (select "user_id", "movie_id", "rating", "rated_at" from "ext_lake"."ratings") as "ratings"
),


final as (
    select user_id, movie_id, rating as stars, rated_at, rated_at::date as rated_on
    from raw_ratings
)

select * from final
)


select
    md5(cast(coalesce(cast(user_id as text), '_dbt_utils_surrogate_key_null_') || '-' || coalesce(cast(movie_id as text), '_dbt_utils_surrogate_key_null_') as text)) as rating_key,
    md5(cast(coalesce(cast(movie_id as text), '_dbt_utils_surrogate_key_null_') as text)) as movie_key,
    stars,
    rated_at
from __dbt__cte__stg_ratings

where rated_at > (select max(rated_at) from "public"."fct_rating")
);

delete from "public"."fct_rating"
where exists (select 1 from "public"."fct_rating__dbt_tmp" as DBT_INTERNAL_SOURCE where coalesce("fct_rating"."rating_key", cast('' as varchar(65535))) = coalesce(DBT_INTERNAL_SOURCE."rating_key", cast('' as varchar(65535))) and ("fct_rating"."rating_key" is null) = (DBT_INTERNAL_SOURCE."rating_key" is null) and octet_length(coalesce("fct_rating"."rating_key", cast('' as varchar(65535)))) = octet_length(coalesce(DBT_INTERNAL_SOURCE."rating_key", cast('' as varchar(65535)))));

insert into "public"."fct_rating" ("rating_key", "movie_key", "stars", "rated_at")
select DBT_INTERNAL_SOURCE."rating_key", DBT_INTERNAL_SOURCE."movie_key", DBT_INTERNAL_SOURCE."stars", DBT_INTERNAL_SOURCE."rated_at" from "public"."fct_rating__dbt_tmp" as DBT_INTERNAL_SOURCE;

-- run/ratings/models/marts/movie_stats.sql
create table "public"."movie_stats" as (
with __dbt__cte__stg_ratings as (
with raw_ratings as (
    select * from (select "user_id", "movie_id", "rating", "rated_at" from "ext_lake"."ratings") as "ratings"
),


final as (
    select user_id, movie_id, rating as stars, rated_at, rated_at::date as rated_on
    from raw_ratings
)

select * from final
)
select
    movie_id,
    count(*) as ratings,
    count(distinct rated_on) as days_rated,
    sum(case when stars >= 9 then 1 else 0 end) as loved,
    avg(stars) as whole_stars,  -- Redshift's average of integers is an integer
    avg(stars::float) as mean_stars,
    min(rated_at) as first_rated_at
from __dbt__cte__stg_ratings
group by 1
having count(*) >= 2
);

-- run/ratings/models/marts/top_movies.sql
create table "public"."top_movies" as (
with ranked as (
    select movie_id, ratings, row_number() over (order by ratings desc, movie_id) as place
    from "public"."movie_stats"
)

select * from ranked where place <= 10
);

-- accrue/stream/movie_stats.sql
delete from "public"."movie_stats"
using _accrue_stage as _staged
where "movie_stats"."movie_id" = _staged."movie_id";

insert into "public"."movie_stats" ("movie_id", "ratings", "days_rated", "loved", "whole_stars", "mean_stars", "first_rated_at")
select "movie_id", "ratings", "days_rated", "loved", "whole_stars", "mean_stars", "first_rated_at" from (
  select "movie_id", "ratings", "days_rated", "loved", "whole_stars", "mean_stars", "first_rated_at", _accrue_deleted from (
    select "movie_id", "ratings", "days_rated", "loved", "whole_stars", "mean_stars", "first_rated_at", _accrue_deleted,
      row_number() over (partition by "movie_id" order by _accrue_version desc) as _accrue_rank
    from _accrue_stage as _staged
  ) as _ranked where _accrue_rank = 1
) as _staged
where not _accrue_deleted;

