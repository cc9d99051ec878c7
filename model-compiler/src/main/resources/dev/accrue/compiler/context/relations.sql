{# dbt's macros that look up, make and change tables. #}

{% macro load_relation(relation) %}
  {{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}
{% endmacro %}
{% macro load_cached_relation(relation) %}{{ return(load_relation(relation)) }}{% endmacro %}

{% macro get_columns_in_relation(relation) %}
  {{ return(adapter.get_columns_in_relation(relation)) }}
{% endmacro %}

{% macro get_columns_in_query(select_sql) %}
  {{ return(adapter.get_column_schema_from_query(select_sql) | map(attribute='name') | list) }}
{% endmacro %}

{% macro make_temp_relation(base_relation, suffix='__dbt_tmp') %}
  {{ return(base_relation.replace_path(identifier=base_relation.identifier ~ suffix)) }}
{% endmacro %}

{% macro drop_relation_if_exists(relation) -%}
  {{ adapter.drop_relation(relation) if relation is not none }}
{%- endmacro %}

{% macro get_or_create_relation(database, schema, identifier, type) %}
  {% set found = adapter.get_relation(database, schema, identifier) %}
  {{ return([found is not none, found or api.Relation.create(database, schema, identifier, type)]) }}
{% endmacro %}

{% macro make_intermediate_relation(base_relation, suffix='__dbt_tmp') %}
  {{ return(make_temp_relation(base_relation, suffix)) }}
{% endmacro %}

{% macro make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup') %}
  {{ return(make_temp_relation(base_relation, suffix).incorporate(type=backup_relation_type)) }}
{% endmacro %}

{% macro get_column_schema_from_query(select_sql, select_sql_header=none) %}
  {{ return(adapter.get_column_schema_from_query(select_sql)) }}
{% endmacro %}

{% macro get_list_of_column_names(columns) %}{{ return(columns | map(attribute='name') | list) }}{% endmacro %}

{% macro sql_convert_columns_in_relation(table) %}
  {% set columns = [] %}
  {% for row in table %}{% do columns.append(api.Column(*row)) %}{% endfor %}
  {{ return(columns) }}
{% endmacro %}

{% macro diff_columns(source_columns, target_columns) %}
  {{ return(source_columns | rejectattr('name', 'in', get_list_of_column_names(target_columns)) | list) }}
{% endmacro %}

{% macro diff_column_data_types(source_columns, target_columns) %}
  {% set changed = [] %}
  {% for new in source_columns %}
    {% for old in target_columns if old.name == new.name and old.data_type != new.data_type and not new.can_expand_to(old) %}
      {% do changed.append({'column_name': old.name, 'new_type': new.data_type}) %}
    {% endfor %}
  {% endfor %}
  {{ return(changed) }}
{% endmacro %}

{% macro get_empty_subquery_sql(select_sql, select_sql_header=none) -%}
{{ select_sql_header or '' }}
select * from (
{{ select_sql }}
) as shape where false limit 0
{%- endmacro %}

{% macro get_empty_schema_sql(columns) -%}
select {% for column in columns.values() -%}
  {{ ', ' if not loop.first }}{{ dbt.cast('null', column.data_type) }} as {{ adapter.quote(column.name) if column.quote else column.name }}
{%- endfor %}
{%- endmacro %}

{% macro get_limit_subquery_sql(sql, limit) -%}
{{ sql }}
{{ 'limit %s' % limit if limit is not none }}
{%- endmacro %}

{% macro information_schema_name(database) -%}
  {{ adapter.quote(database) ~ '.' if database and target.type == 'bigquery' }}INFORMATION_SCHEMA
{%- endmacro %}

{% macro list_schemas(database) %}
  {{ return(run_query('select distinct schema_name from ' ~ information_schema_name(database) ~ '.SCHEMATA')) }}
{% endmacro %}

{% macro check_schema_exists(information_schema, schema) %}
  {% set name = string_literal(escape_single_quotes(schema)) %}
  {{ return(run_query('select count(*) from ' ~ information_schema_name(target.database) ~ '.SCHEMATA where schema_name = ' ~ name)) }}
{% endmacro %}

{% macro create_schema(relation) %}{{ adapter.create_schema(relation) }}{% endmacro %}
{% macro drop_schema(relation) %}{{ adapter.drop_schema(relation) }}{% endmacro %}
{% macro drop_schema_named(schema_name) %}{{ adapter.drop_schema(api.Relation.create(schema=schema_name)) }}{% endmacro %}
{% macro drop_relation(relation) %}{{ adapter.drop_relation(relation) }}{% endmacro %}
{% macro truncate_relation(relation) %}{{ adapter.truncate_relation(relation) }}{% endmacro %}
{% macro rename_relation(from_relation, to_relation) %}{{ adapter.rename_relation(from_relation, to_relation) }}{% endmacro %}

{% macro drop_table(relation) %}drop table if exists {{ relation.render() }}{% endmacro %}
{% macro drop_view(relation) %}drop view if exists {{ relation.render() }}{% endmacro %}
{% macro drop_materialized_view(relation) %}drop materialized view if exists {{ relation.render() }}{% endmacro %}
{% macro get_drop_sql(relation) %}drop {{ (relation.type or 'table') | replace('_', ' ') }} if exists {{ relation.render() }}{% endmacro %}

{# Statements share no session, so a temporary table is an ordinary one that replaces its last run. #}
{% macro create_table_as(temporary, relation, compiled_code, language='sql') -%}
{{ drop_table(relation) ~ ';' if temporary and target.type != 'bigquery' }}
create {{ 'or replace ' if target.type == 'bigquery' }}table {{ relation.render() }} as (
{{ compiled_code }}
);
{%- endmacro %}
{% macro get_create_table_as_sql(temporary, relation, sql) %}{{ create_table_as(temporary, relation, sql) }}{% endmacro %}

{% macro create_view_as(relation, sql) -%}
create {{ 'or replace ' if target.type == 'bigquery' }}view {{ relation.render() }} as (
{{ sql }}
);
{%- endmacro %}
{% macro get_create_view_as_sql(relation, sql) %}{{ create_view_as(relation, sql) }}{% endmacro %}

{% macro alter_relation_add_remove_columns(relation, add_columns=none, remove_columns=none) -%}
  {% for column in add_columns or [] -%}
    {% do run_query('alter table %s add column %s %s' % (relation.render(), column.quoted, column.data_type)) -%}
  {% endfor -%}
  {% for column in remove_columns or [] -%}
    {% do run_query('alter table %s drop column %s' % (relation.render(), column.quoted)) -%}
  {% endfor -%}
{% endmacro %}
{% macro create_columns(relation, columns) %}{{ alter_relation_add_remove_columns(relation, columns) }}{% endmacro %}

{% macro alter_column_type(relation, column_name, new_column_type) -%}
  {% set name = adapter.quote(column_name) -%}
  {% set change = 'set data type' if target.type == 'bigquery' else 'type' -%}
  {% set using = ' using cast(%s as %s)' % (name, new_column_type) if target.type in ('postgres', 'duckdb') else '' -%}
  {% do run_query('alter table %s alter column %s %s %s%s' % (relation.render(), name, change, new_column_type, using)) -%}
{% endmacro %}
