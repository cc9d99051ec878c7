=== a project's name may hold dashes | bigquery
select a.id from my-proj-12.main.t as a join `my-proj-12.main.u` using (id) join `my-proj-12`.main.`posts` on true
--- written bigquery
select a.id
from `my-proj-12`.`main`.`t` as a
join `my-proj-12`.`main`.`u` as u on a.id = u.id
join `my-proj-12`.`main`.`posts` as posts on true
=== a model reads as one would write it | bigquery
with recent as (select * from t where day >= '2024-01-02' and k is not null)
select k, date_trunc(day, month) as month, count(*) as n from recent group by all having n > 1 order by n desc
--- written duckdb
with recent as (
  select id, k, v, day
  from "main"."t"
  where day >= date '2024-01-02' and k is not null
)
select k, cast(date_trunc('month', day) as date) as month, count(*) as n
from recent
group by k, 2
having count(*) > 1
order by count(*) desc
=== BigQuery is shown the keys of its groups | duckdb
select upper(k) as big, length(upper(k)) as letters from t group by 1
--- written bigquery
select upper(k) as big, length(any_value(upper(k))) as letters
from `main`.`t`
group by 1
=== QUALIFY becomes a subquery | duckdb
select k, v from t qualify row_number() over (partition by k order by v) = 1
--- written postgres
select k, v
from (
  select k, v, (row_number() over (partition by k order by v)) = 1 as qualifies
  from "main"."t"
) as subquery
where qualifies
=== a subquery is indented | duckdb
select id from t where v = (select max(v) from t as other where other.k = t.k)
--- written duckdb
select id
from "main"."t" as t
where v = (
  select max(v)
  from "main"."t" as other
  where k = t.k
)

=== no aggregate stands inside UNNEST | postgres
select k, array_to_string(array_agg(id order by v), ',') as ids from t group by k
--- written bigquery
select
  part as k,
  array_to_string(if(part_1 is null, null, array(select cast(e as string) from unnest(part_1) as e with offset as i order by i)), ',') as ids
from (
  select k as part, array_agg(id order by v is null, v) as part_1
  from `main`.`t`
  group by k
) as subquery

=== a RANGE frame has no NULLS LAST | postgres
select sum(v) over (order by k) as a, sum(id) over (order by v range between 5 preceding and current row) as b from t
--- written bigquery
select
  sum(v) over (order by k is null, k) as a,
  sum(id) over (order by -v desc range between 5 preceding and current row) as b
from `main`.`t`
