=== by position, alias and expression | duckdb postgres
select upper(k) as big, v + 1 as next, (id % 2) * 10 as odd, count(*) as n from t group by 1, next, id % 2
=== a column comes before an alias | duckdb postgres
select v * 0 as v, count(*) as n from t group by v
=== an alias comes before a column | bigquery
select v * 0 as v, count(*) as n from t group by v
--- rows
0|5
null|1
=== ALL | duckdb
select k, 'x' as x, v + 1 as next, sum(id) as total from t group by all
=== ALL with no key and no rows | bigquery
select 'x' as x, count(*) from t where id < 0 group by all
--- rows
x|0
=== a constant key and no rows | duckdb postgres
select 'x' as x, count(*) as n from t where id < 0 group by 1
=== a constant key beside a column | duckdb postgres
select 2 as two, k, count(*) as n from t group by 1, 2 having count(*) > 1
=== HAVING alone | duckdb postgres
select 1 as one from t having count(*) > 1
=== the empty set of keys | duckdb postgres
select 1 as one from t group by ()
=== HAVING by an alias that hides a column | duckdb
select k, sum(v) as v from t group by k having v > 10 and sum(v) < 50
=== HAVING by a key that an alias hides | duckdb
select v + 1 as v from t group by v + 1 having v + 1 > 11
=== HAVING by an alias | bigquery redshift
select k, sum(v) as v from t group by k having v > 20
--- rows
a|50
=== a key inside other expressions | duckdb postgres
select id % 2 as odd, id % 2 + count(*) as n from t group by 1 having id % 2 = 1 order by id % 2
=== sorted by an aggregate that isn't selected | duckdb postgres
select k from t group by k order by sum(v) desc, k
=== DISTINCT and FILTER | duckdb postgres
select k, count(distinct v) as a, sum(v) filter (where id > 1) as b, count(all v) as c from t group by k
=== ordered aggregates, one way | duckdb postgres
select string_agg(k, ',' order by id desc) as a, percentile_cont(0.5) within group (order by v) as b from t
=== LISTAGG, one way | redshift
select listagg(k, '') within group (order by id) from t
--- rows
aabba
=== the value at a maximum, one way | bigquery
select any_value(k having max id), array_agg(k ignore nulls order by id desc limit 1)[offset(0)] from t where id < 6
--- rows
b|b
=== ROLLUP | duckdb postgres
select k, v, grouping(k, v) as level, count(*) as n from t group by rollup (k, v)
=== CUBE beside a plain key | duckdb postgres
select id % 2 as odd, k, v, count(*) as n from t group by id % 2, cube (k, v)
=== GROUPING SETS | duckdb postgres
select k, v, sum(id) as total from t group by grouping sets ((k, v), k, (), rollup (v)) having grouping(v) = 1
=== trailing blanks make no group | redshift
select s, count(*) from (select 'a' as s union all select 'a  ') as x group by s
--- rows
a|2
=== ORDER BY a key that an alias hides | duckdb postgres
select 0 - v as v from t group by 0 - v order by (0 - v) + 0
=== ORDER BY an aggregate's alias that hides a column | bigquery redshift
select k, sum(v) as v from t group by k order by v + 1 limit 1
--- rows
b|5
=== QUALIFY by a key that an alias hides | duckdb
select 0 - v as v from t group by 0 - v qualify rank() over (order by 0 - v) = 1
=== HAVING by a column that is a key | duckdb
select v + 1 as v from t group by t.v having v = 10
=== trailing blanks make no row of a union | redshift
select 'a' as s union select 'a  '
--- rows
a
=== PIVOT | duckdb
select * from (select id % 2 as odd, k, v from t) pivot (sum(v) for k in ('a', 'b' as bee, 'c'))
=== PIVOT with two aggregates, in a join | duckdb
select p.*, w from (select id, k, v from t) as x pivot (avg(v) as mean, count(*) as n for k in ('a', 'b')) as p join u using (id)
=== PIVOT names its columns | bigquery
select k, total_10, total_twenty from (select id, k, v from t) pivot (sum(id) total for v in (10, 20 twenty)) where k = 'a'
--- rows
a|1|8
=== UNPIVOT | duckdb
select * from t unpivot (amount for measure in (id, v as 'value'))
=== UNPIVOT that keeps NULLs | bigquery
select * except (day) from t unpivot include nulls (amount for measure in (id, v)) where day = '2024-02-01'
--- rows
b|3|id
b|null|v
=== an approximate count, and CONVERT, one way | redshift
select approximate count(distinct convert(varchar(5), v + 1)) from t
--- rows
3
=== distinct pairs, one way | duckdb postgres
select count(distinct (k, v)) as n from t
=== the latest whole row, one way | bigquery
select latest.id, latest.k from (select array_agg(t order by id desc limit 1)[offset(0)] as latest from t)
--- rows
6|a

=== NULLs keep their place in an aggregate's order | postgres duckdb
select string_agg(cast(id as text), ',' order by v, id) as a, array_agg(distinct k order by k) as b,
  array_agg(distinct v order by v desc nulls first) as c
from t

=== integers of a group as text, one way | postgres
select k, array_to_string(array_agg(id order by v, id), ',') as ids from t group by k
