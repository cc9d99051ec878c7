{# The macros that dbt itself offers, apart from SQL functions and tests. #}

{% macro generate_schema_name(custom_schema_name=none, node=none) %}
  {{ return(adapter.dispatch('generate_schema_name', 'dbt')(custom_schema_name, node)) }}
{% endmacro %}
{% macro default__generate_schema_name(custom, node) %}
  {{ return(target.schema ~ ('' if custom is none else '_' ~ custom | trim)) }}
{% endmacro %}
{% macro generate_schema_name_for_env(custom_schema_name, node) %}
  {{ return(custom_schema_name | trim if custom_schema_name and target.name == 'prod' else target.schema) }}
{% endmacro %}

{% macro generate_alias_name(custom_alias_name=none, node=none) %}
  {{ return(adapter.dispatch('generate_alias_name', 'dbt')(custom_alias_name, node)) }}
{% endmacro %}
{% macro default__generate_alias_name(custom, node) %}
  {% set version = '' if node.version is none else '_v' ~ node.version | replace('.', '_') %}
  {{ return(custom | trim if custom else node.name ~ version) }}
{% endmacro %}

{% macro generate_database_name(custom_database_name=none, node=none) %}
  {{ return(adapter.dispatch('generate_database_name', 'dbt')(custom_database_name, node)) }}
{% endmacro %}
{% macro default__generate_database_name(custom, node) %}
  {{ return(custom or target.database) }}
{% endmacro %}

{% macro statement(name=none, fetch_result=false, auto_begin=true, language='sql') -%}
  {% if execute -%}
    {% set response, table = adapter.execute(caller()) -%}
    {% do name is none or store_result(name, response, table) -%}
  {% endif -%}
{% endmacro %}

{% macro run_query(sql) %}
  {{ return(adapter.execute(sql | string)[1] if execute else none) }}
{% endmacro %}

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

{% macro get_quoted_csv(column_names) -%}
  {% for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}

{# Each hook runs in a transaction of its own, so these only pass the SQL on. #}
{% macro before_begin(sql) %}{{ sql }}{% endmacro %}
{% macro in_transaction(sql) %}{{ sql }}{% endmacro %}
{% macro after_commit(sql) %}{{ sql }}{% endmacro %}
