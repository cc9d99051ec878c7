create table t (id integer, k text, v integer, "day" date);
insert into t values
  (1, 'a', 10, '2024-01-01'), (2, 'a', 20, '2024-01-02'), (3, 'b', null, '2024-02-01'),
  (4, null, 20, null), (5, 'b', 5, '2024-02-03'), (6, 'a', 20, '2024-03-01');
create table u (id bigint, k text, w integer);
insert into u values (1, 'a', 7), (2, 'c', 20), (7, null, null), (null, 'b', 5);
create table posts (id integer, tags text[], p json);
insert into posts values
  (1, array['x', 'y'], '{"k": "x"}'), (2, cast(array[] as text[]), '{"k": "y"}'), (3, null, null);
create table "my.table" ("a.b" integer, "Mixed" integer);
insert into "my.table" values (1, 2);
