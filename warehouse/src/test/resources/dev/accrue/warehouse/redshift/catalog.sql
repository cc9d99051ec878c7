-- The system views and functions of Redshift that Accrue and the test projects use.
set allow_system_table_mods = on;

create view pg_catalog.svv_mv_info as
select current_database() as database_name, schemaname as schema_name, matviewname as name
from pg_matviews;

create view pg_catalog.svv_all_tables as
select table_catalog::name as database_name, table_schema::name as schema_name, table_name::name
from information_schema.tables;

create view pg_catalog.svv_relation_privileges as
select n.nspname as namespace_name, c.relname as relation_name, privilege_type,
  case grantee when 0 then 'public' else 'user' end as identity_type,
  pg_get_userbyid(grantee) as identity_name, is_grantable as admin_option
from pg_class c join pg_namespace n on n.oid = c.relnamespace, aclexplode(c.relacl)
-- An ordinary user sees only its own identities.
where grantee <> c.relowner and (grantee = 0 or pg_has_role(grantee, 'member'));
grant select on pg_catalog.svv_mv_info, pg_catalog.svv_all_tables, pg_catalog.svv_relation_privileges to public;

create function pg_catalog.fail(message text) returns void language plpgsql as $$
begin
  raise exception '%', message using errcode = 'XX000';
end $$;

create function pg_catalog.comment_on_view(view regclass, text text) returns void language plpgsql as $$
begin
  execute format('comment on %s view %s is %L',
    (select 'materialized' from pg_class where oid = view and relkind = 'm'), view, text);
end $$;

create function pg_catalog.violate_isolation() returns void language plpgsql as $$
begin
  raise exception '1023' using errcode = 'XX000', detail = 'Serializable isolation violation on table';
end $$;

create function pg_catalog.from_hex(text) returns bytea return decode($1, 'hex');
create function pg_catalog.json_parse(text) returns jsonb return $1::jsonb;
create function pg_catalog.json_extract_path_text(text, text, variadic text[] default '{}') returns text
  return $1::json #>> ($2 || $3);
create function pg_catalog.getdate() returns timestamp return date_trunc('second', localtimestamp);
create function pg_catalog.len(text) returns int return length($1);

create function pg_catalog.dateadd(text, bigint, timestamp) returns timestamp
return $3 + $2 * (case $1 when 'quarter' then '3 months' else '1 ' || $1 end)::interval;

-- 64-bit FNV-1a over the UTF-8 bytes, as a signed number.
create function pg_catalog.fnv_hash(value text) returns bigint language plpgsql strict as $$
declare
  bytes bytea := convert_to(value, 'UTF8');
  hash numeric := 14695981039346656037;
begin
  for i in 0 .. length(bytes) - 1 loop
    hash := (hash - hash % 256 + ((hash % 256)::int # get_byte(bytes, i))) * 1099511628211 % 18446744073709551616;
  end loop;
  return hash - case when hash >= 9223372036854775808 then 18446744073709551616 else 0 end;
end $$;

-- Columns of Redshift's catalog. PostgreSQL reads c.name as name(c).
create function pg_catalog.reldiststyle(pg_class) returns int return 9;
create function pg_catalog.relhaspkey(pg_class) returns boolean return $1.relhasindex;
create function pg_catalog.attisdistkey(pg_attribute) returns boolean return false;
create function pg_catalog.attsortkeyord(pg_attribute) returns int return 0;
