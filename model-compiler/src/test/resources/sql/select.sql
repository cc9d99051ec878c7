=== star, filter and aliases | duckdb postgres
select *, v + 1 as next, t.k title from main.t where main.t.v >= 10 and not k = 'b'
=== no FROM | duckdb postgres
select 1 as one, 'x' as x, null as nothing where 1 < 2
=== names of unnamed columns | duckdb postgres
select count(*), max(v), min(t.v) from t
=== NULLs ascending | duckdb postgres
select id, v from t order by v, id
=== NULLs descending | duckdb postgres
select id, v from t order by v desc, 1
=== NULLs come first | bigquery
select id from t order by v, id limit 2
--- rows
3
5
=== NULLs come last when descending | bigquery
select id from t order by v desc, id limit 1 offset 5
--- rows
3
=== NULLs are highest, and TOP | redshift
select top 2 id from t order by v desc, id
--- rows
3
2
=== TOP before DISTINCT | redshift
select top 1 distinct k from t order by k
--- rows
a
=== explicit NULL order | duckdb postgres
select id from t order by k desc nulls last, v nulls first, id desc
=== an alias hides a column in ORDER BY | duckdb postgres
select -id as id from t order by id
=== but not inside an expression | duckdb postgres
select -id as id from t order by id + 0
=== inside an expression too | bigquery
select -id as id from t order by id + 0 limit 1
--- rows
-6
=== ORDER BY ALL | duckdb
select k, v from t order by all desc
=== ORDER BY a constant item | duckdb postgres
select 5 as five, id from t order by five, id desc
=== LIMIT and OFFSET in either order | duckdb postgres
select id from t order by id offset 1 limit 2
=== OFFSET alone | duckdb postgres
select id from t order by id limit all offset 4
=== FETCH | duckdb postgres
select id from t order by id offset 2 rows fetch first 3 rows only
=== DISTINCT sorted by text | duckdb postgres
select distinct k, v from t order by k desc, v limit 3
=== DISTINCT ON | duckdb postgres
select distinct on (k) k, id from t order by k, v desc, id desc
=== DISTINCT ON by position, over groups | duckdb postgres
select distinct on (1) k, v, count(*) as n from t group by k, v order by 1, n desc, v
=== EXCLUDE, REPLACE and RENAME | duckdb
select * exclude ("day") replace (v * 2 as v) rename (k as label), t.* exclude id from t
=== EXCEPT and REPLACE | bigquery
select * except (day, k) replace (v + 1 as v), from t where id = 1
--- rows
1|11
=== a star before the set operator | duckdb postgres
select * from (select id from t) as a except (select id from u)
=== earlier aliases in the select list and WHERE | duckdb
select v * 2 as twice, twice + 1 as odd, -id as id, id as again from t where odd > 21
=== earlier aliases | redshift
select v * 2 as twice, twice + 1 as odd from t where odd = 21
--- rows
20|21
=== trailing commas | duckdb
select k, count(*) as n, from t where id in (1, 2, 3,) group by k,
=== CTEs that hide each other | duckdb postgres
with a as (select id from t), b (n) as (with a as (select id + 10 as id from a) select * from a),
t as materialized (select * from t where id < 3)
select a.id, n, (with a as (select 1 as one) select one from a) as one from a join b on n = a.id + 10 join t using (id)
=== recursive CTE | duckdb postgres
with recursive seed as (select 1 as n), counter (n, path) as (
  select n, cast('1' as text) from seed union all select n + 1, path || '-' || cast(n + 1 as text) from counter where n < 4)
select * from counter
=== recursion that UNION ends | duckdb postgres
with recursive ring (n) as (select 0 union select (n + 1) % 3 from ring) select n from ring
=== RECURSIVE on a CTE that doesn't recur | duckdb postgres
with recursive both_ids as (select id from t union select id from u) select * from both_ids
=== INTERSECT binds more tightly | duckdb postgres
select id from t union all select id from u intersect select 2 except select 5
=== set operations in parentheses | duckdb postgres
(select id from t order by id desc limit 2) union (select id from u except select 1) order by 1 desc limit 3 offset 1
=== the tail belongs to the whole | duckdb postgres
select id as n from t union all select w from u order by n offset 7
=== INTERSECT ALL and EXCEPT ALL | duckdb postgres
select v from t except all select w from u intersect all select v from t
=== branches of other types | duckdb postgres
select id, null as k, "day" from t union all select 1.5, 'x', null union all select id, k, date '2020-01-01' from u
=== NULLs before the typed branch | duckdb
select null as d union all select null union all select "day" from t
=== by name | duckdb
select id, v from t union all by name select w, id from u
=== UNION DISTINCT | bigquery
select k from t union distinct select k from u
--- duckdb
select k from t union select k from u
=== MINUS | redshift
select id from u minus select id from t
--- rows
7
null
=== VALUES | duckdb postgres
select * from (values (1, 'a'), (2.5, null)) as x (n, s), (values (7)) as y, (values (8), (9)) z (m)
=== VALUES as a CTE and a branch | duckdb postgres
with x (n) as (values (1), (2)) select n from x union all values (3)
=== columns with one name | duckdb postgres
select count(*) as n from (select t.id, u.id from t, u) as x
=== simple CASE, BETWEEN and tests | duckdb postgres
select case k when 'a' then 1 when 'b' then 2 end as c, v not between 5 and 10 and id > 1 as b,
  v is not distinct from 20 as d, v > 5 is not true as e, k isnull as f, k not like 'a%' escape '!' as g
from t
=== rows compared | duckdb postgres
select id from t where (k, v) in (('a', 10), ('b', 5)) or (id, v) >= (6, 20) or (id, v) = (2, 20)
=== keywords inside calls, one way | duckdb postgres
select substring('hello' from 2 for 3) as a, substring('hello' for 2) as b, position('l' in 'hello') as c,
  trim(both 'x' from 'xax') as d, trim(leading from '  a') as e, trim(trailing 'x' from 'xax') as f,
  extract(year from "day") as g, cast(v as numeric(6, 2))::double precision as h
from t
=== a final semicolon | duckdb postgres
select id from t;
=== FROM first | duckdb
with x as (from t where id < 4) from x select id, trim(from ' a') as a where exists (from u where u.id = x.id)
=== text wins in a union | duckdb
select id as n from t union all select '10' order by n

=== casts round to the digits of their type | postgres
select cast(cast(cast(s as timestamp) as timestamp(0)) as text) as whole, cast(cast(s as timestamp(3)) as text) as millis
from (values ('2024-01-01 10:00:00.5'), ('1999-01-01 10:00:00.5'), ('2024-12-31 23:59:59.9996'), ('1980-01-01 00:00:01.0015')) as x(s)

=== casts round to seconds and milliseconds | duckdb
select cast(cast(cast(s as timestamp) as timestamp_s) as text) as whole, cast(cast(cast(s as timestamp) as timestamp_ms) as text) as millis
from (values ('2024-01-01 10:00:00.5'), ('1969-01-01 10:00:00.5'), ('2024-12-31 23:59:59.9996')) as x(s)

=== an array contains another, one way | postgres
select id, tags @> array['x'] as a, tags @> '{x,z}' as b, tags <@ array['y', 'x', 'z'] as c, tags @> array['x', null] as d from posts

=== a row as a document | postgres
select to_jsonb(t) ->> 'k' as k, to_jsonb(t) ->> 'v' as v, cast(to_jsonb(t) ->> 'day' as date) - date '2024-01-01' as days from t
=== decimals that need over 38 digits together | duckdb postgres
select coalesce(total, round(total, 1)) as first, case when total > 0 then total else 0.125 end as branch,
  greatest(total, round(total, 1)) as highest, coalesce(total, whole) as with_integer, total = round(total, 1) as same
from (select sum(cast(v as decimal(10, 2)) + 0.01) as total, sum(v) as whole from t) as sums
=== a union of such decimals | duckdb postgres
select sum(cast(v as decimal(10, 2)) + 0.01) as total from t
union all
select round(sum(cast(v as decimal(10, 2))), 1) from t
