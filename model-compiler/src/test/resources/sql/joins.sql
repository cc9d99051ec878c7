=== inner and left | duckdb postgres
select t.id, u.w, x.v from t inner join u on t.k = u.k left outer join t as x on x.id = u.id and x.v > 5
=== right and full | duckdb postgres
select t.id, u.id as other, x.id as third from t right join u on t.id = u.id full join t x on x.v = u.w
=== cross and comma | duckdb postgres
select count(*) as n from t, u cross join t as x
=== USING puts its column where the dialect does | duckdb postgres
select * from t join u using (k)
=== USING with two columns | duckdb postgres
select * from t left join u using (k, id)
=== USING in right and full joins | duckdb postgres
select id, t.id as mine, k from t full join u using (id, k) right join (select id from u) as x using (id)
=== NATURAL | duckdb postgres
select * from t natural full join u
=== a comma binds less tightly than a right join | duckdb postgres
select count(*) as n, count(a.id) as first_ones from t as a, t as b right join u on b.id = u.id
=== a comma binds like any join | bigquery
select count(*), count(a.id) from t as a, t as b right join u on b.id = u.id
--- rows
14|12
=== joins in parentheses | duckdb postgres
select a.id, u.w from t as a left join (t as b join u on b.k = u.k) on a.id = b.id
=== one alias at two levels | duckdb postgres
select x.id from t as x where exists (select 1 from u as x join t on x.id = t.id where w = 7)
=== a table named like its column | duckdb postgres
select v.v, k.k from t as v join u as k on v.id = k.id
=== LATERAL | duckdb postgres
select t.id, x.n from t left join lateral (select max(w) + t.id as n from u where u.k = t.k) as x on true
=== LATERAL is implied | duckdb
select id, n from t, (select v + 1 as n)
=== UNNEST with ordinality, one way | duckdb postgres
select id, tag, n from posts, unnest(tags) with ordinality as x (tag, n)
=== UNNEST keeps rows in a left join, one way | duckdb postgres
select id, tag from posts left join unnest(tags) as x (tag) on true
=== UNNEST in the select list, one way | duckdb postgres
select id, upper(unnest(tags)) as tag from posts
=== a series, one way | duckdb postgres
select n from generate_series(1, 5, 2) as s (n)
=== UNNEST with offset, one way | bigquery
select id, tag, place from posts cross join unnest(tags) as tag with offset as place
--- rows
1|x|0
1|y|1
=== an array named like a table, one way | bigquery
select id, tag from posts as post left join post.tags as tag
--- rows
1|x
1|y
2|null
3|null
=== an array of structs, one way | bigquery
select item.n, s, offset from unnest([struct(1 as n, 'a' as s), struct(2, 'b')]) as item with offset
--- rows
1|a|0
2|b|1
=== struct fields, one way | bigquery
with x as (select struct(id, struct(k as name) as deep) as s from t where id = 1)
select s.id, x.s.deep.name, (s).deep.name, s.* except (deep) from x
--- rows
1|a|a|1
=== struct literals, one way | duckdb
select s.a, s['b'] as b from (select {'a': id, 'b': k} as s from t)
=== subscripts, one way | bigquery
select tags[offset(0)], tags[safe_ordinal(3)], array<int64>[4, 5][ordinal(2)], 'y' in unnest(tags) from posts where id = 1
--- rows
x|null|5|true
=== text split into rows, one way | postgres
select part from string_to_table('a,b', ',') as part
=== a map is an array of entries, one way | bigquery
select entry.key, value, (select value from unnest(m) where key = 'b') from labels, labels.m as entry
--- rows
a|1|2
b|2|2
