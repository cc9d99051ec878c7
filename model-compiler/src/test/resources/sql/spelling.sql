=== empty lines end nothing | duckdb postgres
with final as (select * from t)


select id from final



where id > 5
=== a slash and "go" alone on their lines | duckdb
select v
/
2 as half, id
go
from t
=== an arrow takes only its key, one way | duckdb postgres
select id from posts where p ->> 'k' = 'x' and id = 1
=== two slashes divide, one way | duckdb
select v // 3 as third, id ** 2 as square from t
=== units as columns | duckdb
select day, sum(year) as year from (select "day", v as year from t) group by day
=== a unit or a column by its place, one way | bigquery
select date_trunc(day, month) as month, date_diff(day, date '2024-01-01', day), extract(week(monday) from day) from t where id = 5
--- rows
2024-02-01|33|5
=== powers, bits and joins of text, one way | postgres
select 2 * 3 ^ 2 as a, id & 1 + 2 as b, k || id + 1 as c, -2 ^ 2 as d, 1 | 2 & 2 as e, 1 - 2 - 3 as f from t
=== powers and bits, one way | duckdb
select 2 * 3 ^ 2 as a, id & 1 + 2 as b, k || id + 1 as c, 1 | 2 & 2 as e, 1 << 1 + 1 as f from t
=== bits, one way | bigquery
select 1 | 2 & 2, 1 + 2 ^ 2, 1 << 1 + 1, 2 * 3 ^ 2
--- rows
3|1|4|4
=== NOT, comparisons and tests | duckdb postgres
select not v = 10 as a, not v is null and id > 2 as b, id = 1 is true as c, id in (1) = true as d, - - id as e from t
=== an alias after an interval, one way | duckdb postgres
select extract(day from "day" + interval '1 day') total, cast("day" + interval '1' month as date) later from t
=== an interval of an expression, one way | bigquery
select date_add(day, interval id + 1 day), date_sub(day, interval -1 week) from t where id = 1
--- rows
2024-01-03|2024-01-08
=== dots inside quoted names, one way | duckdb postgres
select "a.b", "my.table"."Mixed" from "my.table"
=== letter case is folded | postgres
select ID, T.K as Label, v as "Kept" from T
=== letter case is kept | duckdb
select ID, T.K as Label from t
=== even quoted names are folded | redshift
select "ID" from "T" where Id = 1
--- rows
1
=== keywords as names | duckdb
with sample as (select id as "check", v as output, k as "only", id as rows, v as first from t), current as (select * from sample)
select output, rows, first, current.check as "from", "only" as select from current
=== quotes | bigquery
select "it's", 'a\'b\x41\u00e9', r"\d+", '''it's''', """a"b""", "a" "b", `id` # a note
from t where id = 1
--- rows
it's|a'bAé|\d+|it's|a"b|ab|1
=== quotes | duckdb postgres
select 'it''s' as a, E'it\'s\x41\\' as b, 'a\d' as c, $$a'b$$ as d, $x$a$$b$x$ as e, '--' as f, '/*' as g, 'a'
  'b' as h
=== backslashes escape | redshift
select 'it\'s', 'a\\d', 'a''b'
--- rows
it's|a\d|a'b
=== comments nest | duckdb postgres
select /* a /* b */ c */ 1 as one -- 'open
=== comments don't nest | bigquery
select /* a /* b */ 1
--- rows
1
=== numbers | duckdb
select 1_000 as a, .5 as b, 1e3 as c, -9223372036854775808 as d, 1. as e
=== hexadecimal | bigquery
select 0x1F, -0x10
--- rows
31|-16
=== typed literals and casts, one way | duckdb postgres
select date '2024-01-02' as a, timestamp with time zone '2024-01-02 00:00:00+02' < timestamp '2024-01-02' as b,
  -v::bigint as c, '1'::character varying || 'x' as d, "day"::timestamp without time zone::date as e
from t
=== words that are functions, one way | redshift
select sysdate > date '2020-01-01', current_date > date '2020-01-01'
--- rows
true|true
