=== scalar | duckdb postgres
select id, (select max(w) from u) - v as gap from t where v > (select min(w) from u)
=== correlated | duckdb postgres
select id, (select count(*) from u where u.k = t.k and w < v) as n from t
=== a table inside itself | duckdb postgres
select id from t where v = (select max(v) from t as other where other.k = t.k)
=== two levels out | duckdb postgres
select id from t where exists (select 1 from u where exists (select 1 from t as x where x.id = u.id and x.k = t.k))
=== IN and NOT IN with NULLs | duckdb postgres
select id, id in (select id from u) as a, v not in (select w from u where w > 0) as b from t
=== IN with two columns, one way | duckdb postgres
select id from t where (id, k) in (select id, k from u)
=== IN with a struct, one way | bigquery
select id from t where (id, k) in (select as struct id, k from u)
--- rows
1
=== NOT EXISTS | duckdb postgres
select id from t where not exists (select * from u where u.id = t.id) and id > 0
=== ANY and ALL | duckdb postgres
select id, v > any (select w from u) as a, v >= all (select w from u where w > 0) as b,
  v = any (select w from u) as c, v <> all (select w from u where id < 0) as d, v < all (select w from u) as e
from t
=== ANY of an array, one way | postgres
select id, 'x' = any (tags) as a, id = any (array[1, 3]) as b from posts where id < 3
=== LIKE ANY | bigquery
select id from t where k like any ('b%', 'c%')
--- rows
3
5
=== a subquery over a key, one way | duckdb postgres
select k, (select count(*) from u where u.k = t.k) as n from t group by k
=== a CTE that reads the outer row | duckdb postgres
select id, (with mine as (select w from u where u.k = t.k) select max(w) from mine) as w from t
=== a set operation, and doubled parentheses | duckdb postgres
select id, ((select 1) + 1) as two from t where id in ((select 1) union (select 2)) or id in ((select 3))
=== ARRAY, one way | duckdb postgres
select array(select id from t where k = 'a' order by id desc) as ids
=== parentheses upon parentheses | duckdb postgres
select id from t where id in (((((((((((((((((((select 1)))))))))))))))))))
  or id in (((((select 2) union (select 3)) except (select 3)) union (select 4)) union (select 5))
=== the ORDER BY after a subquery is its aggregate's | postgres duckdb
select array_agg((select t.id * 2) order by id desc) as doubled from t
=== keywords after a subquery are its function's | postgres duckdb
select substring((select min(k) || 'bc' from t) from 2) as rest
=== a set operation in the parentheses of EXISTS | postgres duckdb
select id from t where exists((select 1 from u where u.id = t.id) union (select 1 where t.id = 3))
