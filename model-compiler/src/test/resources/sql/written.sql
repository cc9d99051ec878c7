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
