=== a misspelt column | bigquery redshift postgres duckdb
select id,
  dya
from t
--- error 2
unknown column 'dya' (did you mean 'day'?)
=== a misspelt column of a table | duckdb
select t.ids from t
--- error 1
unknown column 'ids' in t (did you mean 'id'?)
=== a misspelt table | duckdb
select post.id from posts
--- error 1
unknown table 'post' in post.id (did you mean 'posts'?)
=== a misspelt CTE | duckdb
with orders as (select 1)
select * from order_s
--- error 2
did you mean 'orders'?
=== capitals need quotes | postgres
select Mixed from "my.table"
--- error 1
only inside double quotes
=== an ambiguous column | duckdb
select k
from t, u
--- error 1
column 'k' is ambiguous
=== no earlier aliases | bigquery postgres
select v + 1 as next, next + 1 from t
--- error 1
unknown column 'next'
=== a column outside the groups | duckdb
select k,
  v from t group by k
--- error 2
column 'v' must be in GROUP BY
=== a column outside the groups, in a subquery | duckdb
select (select max(w) from u where u.id = t.id) from t group by k
--- error 1
column 'id' must be in GROUP BY
=== an aggregate in WHERE | duckdb
select 1 from t
where sum(v) > 0
--- error 2
WHERE can't hold an aggregate
=== nested aggregates | duckdb
select sum(count(*)) from t
--- error 1
an aggregate can't hold an aggregate
=== nested windows | duckdb
select sum(rank() over ()) over () from t
--- error 1
can't hold another
=== a position past the list | duckdb
select k from t group by 2
--- error 1
GROUP BY 2 is not among the 1 columns
=== a missing comma | duckdb
select id
  k
  v
from t
--- error 3
expected a comma or FROM but found 'v'
=== a trailing comma | postgres
select id,
from t
--- error 2
expected an expression but found 'from'
=== nothing | duckdb
-- only a comment
--- error 1
expected SELECT but found the end
=== another statement | duckdb
select 1;
drop table t
--- error 2
a second statement isn't supported
=== text after the query | duckdb
select 1 from t
for update
--- error 2
syntax error at 'for'
=== an open bracket | duckdb
select 1,
  abs(2
from t
--- error 2
this '(' is never closed
=== an open string | duckdb
select 1,
  'abc
from t
--- error 2
never closed
=== an illegal escape | bigquery
select '\d'
--- error 1
illegal escape \d
=== a binary number | postgres
select 0b101
--- error 1
a space after the number
=== an unknown function | duckdb
select 1,
  frobnicate(v) from t
--- error 2
frobnicate
=== an unknown window | duckdb
select rank() over win from t window wine as ()
--- error 1
did you mean 'wine'?
=== a semi join is no alias | duckdb
select * from t semi join u on t.id = u.id
--- error 1
SEMI JOIN isn't supported
=== a sample is no alias | bigquery
select * from t tablesample system (1 percent)
--- error 1
TABLESAMPLE isn't supported
=== a join without its condition | postgres
select 1 from t
join u
--- error 2
needs ON or USING
=== branches of other widths | duckdb
select id from t union all
select id, k from u
--- error 2
has 2 columns
=== a condition of another type | bigquery
select 1 from t
where v
--- error 2
WHERE needs a condition
=== ORDER BY past DISTINCT | postgres
select distinct k from t order by v
--- error 1
can only use the selected columns
=== LIMIT in an aggregate | bigquery
select array_agg(v limit 2) from t
--- error 1
LIMIT inside array_agg
=== DISTINCT in a plain function | duckdb
select abs(distinct v) from t
--- error 1
abs isn't an aggregate
=== ties | postgres
select id from t order by v fetch first 1 row with ties
--- error 1
expected 'only'
=== a missing column in EXCEPT | bigquery
select * except (vv) from t
--- error 1
did you mean 'v'?
=== DuckDB takes this for 0 with an alias | duckdb
select 0x10
--- error 1
only BigQuery reads 0x10
=== a whole row that may be missing | bigquery
select to_json_string(u) from t left join u using (id)
--- error 1
its whole row isn't supported here
=== a semi join is no alias of a pivot | duckdb
select * from t pivot (sum(v) for k in ('a')) semi join u on true
--- error 1
SEMI JOIN isn't supported
=== a subquery as a pivot's case | duckdb
select * from t pivot (sum(v) for k in ((select 'a')))
--- error 1
PIVOT
=== DISTINCT in a function that gives rows | postgres
select * from generate_series(distinct 1, 3)
--- error 1
this call of generate_series can't stand in FROM

=== nanoseconds | duckdb
select id,
  cast(k as timestamp_ns) from t
--- error 2
it keeps nanoseconds

=== a safe cast to a type that is held in a wider one | duckdb
select try_cast(v as tinyint) from t
--- error 1
this cast to tinyint isn't supported

=== a column beside a key that isn't the primary one | postgres
select id, k from t group by id
--- error 1
column 'k' must be in GROUP BY

=== text and a number in rows | duckdb
select id from t where (k, v) in (('a', 10), (5, 5))
--- error 1
comparing text with a number inside a row

=== a whole row with two columns of one name | duckdb
select count(x) as n from (select t.id, u.id from t, u) as x
--- error 1
its whole row isn't supported here
