=== ranks with each dialect's NULL order | duckdb postgres
select id, rank() over (order by v desc) as r, row_number() over (partition by k order by v, id) as n from t
=== NULLs rank first | bigquery
select id from t qualify row_number() over (order by v) = 1
--- rows
3
=== the default frame takes peers | duckdb postgres
select id, sum(id) over (order by v) as running, avg(v) over (partition by k) as mean, count(*) over () as n from t
=== frames of rows | duckdb postgres
select id, sum(v) over (order by id rows between 1 preceding and 1 following) as a,
  sum(v) over (order by id rows 2 preceding) as b,
  last_value(id) over (order by id rows between current row and unbounded following) as c
from t
=== ranges, groups and exclusions | duckdb postgres
select id, count(*) over (order by v range between 5 preceding and current row) as a,
  sum(id) over (order by v groups between 1 preceding and current row exclude ties) as b,
  sum(id) over (order by id rows unbounded preceding exclude current row) as c
from t
=== a range of days, one way | duckdb postgres
select id, count(*) over (order by "day" range between interval '2 days' preceding and current row) as n from t
=== LAG with a default | duckdb postgres
select id, lag(v, 2, -1) over (order by id) as a, lead(k) over (order by id) as b from t
=== named windows | duckdb postgres
select id, sum(v) over w as a, sum(v) over (p order by id desc) as b, rank() over w as c from t
window p as (partition by k), w as (p order by id)
=== a window over groups | duckdb postgres
select k, sum(count(*)) over (order by k) as n, rank() over (order by sum(v)) as r from t group by k
=== FILTER on a window | duckdb postgres
select id, count(*) filter (where v > 5) over (order by id) as n from t
=== QUALIFY after WINDOW | duckdb
select id, row_number() over w as n from t window w as (partition by k order by id) qualify n = 1 order by v desc, id limit 2
=== QUALIFY before WINDOW | bigquery
select id from t where true qualify row_number() over w = 2 window w as (partition by k order by id)
--- rows
2
5
=== QUALIFY comes before DISTINCT | duckdb
select distinct v from t qualify count(*) over (partition by k) > 1 order by v
=== QUALIFY over groups | duckdb
select k, sum(v) as total from t group by k qualify rank() over (order by total desc) <= 2
=== constant keys | duckdb postgres
select rank() over (partition by 1 order by 2) as r from t
=== IGNORE NULLS, one way | bigquery
select last_value(v ignore nulls) over (order by id) from t where id in (2, 3)
--- rows
20
20
=== QUALIFY by a column that an alias hides | duckdb
select id, 0 - v as v from t qualify rank() over (order by v) = 1
=== QUALIFY by a window's alias that hides a column | duckdb
select id, rank() over (order by id) as v from t qualify v = 5
=== a range given as text, one way | postgres
select id, sum(v) over (order by "day" range between '1 day' preceding and current row) as n from t

=== NULLs keep their place in a RANGE frame | postgres duckdb
select id, sum(id) over (order by v) as a, sum(id) over (order by v desc nulls first, k) as b,
  sum(id) over (order by v range between 5 preceding and current row) as c,
  sum(id) over (order by v desc nulls first range between unbounded preceding and 10 following) as d
from t
