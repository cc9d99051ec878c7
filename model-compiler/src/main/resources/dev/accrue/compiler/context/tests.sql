{# dbt's four generic tests. Each selects the rows that fail. #}

{% macro get_where_subquery(relation) %}
  {{ return(adapter.dispatch('get_where_subquery', 'dbt')(relation)) }}
{% endmacro %}
{% macro default__get_where_subquery(relation) %}
  {% set filter = config.get('where') %}
  {{ return('(select * from ' ~ relation ~ ' where ' ~ filter ~ ') dbt_subquery' if filter else relation) }}
{% endmacro %}

{% macro should_store_failures() %}{{ return(config.get('store_failures', false)) }}{% endmacro %}

{% test unique(model, column_name) -%}
  {{ adapter.dispatch('test_unique', 'dbt')(model, column_name) }}
{%- endtest %}
{% macro default__test_unique(model, column_name) -%}
select unique_field, count(*) as n_records
from (select {{ column_name }} as unique_field from {{ model }}) as tested
where unique_field is not null
group by unique_field
having count(*) > 1
{%- endmacro %}

{% test not_null(model, column_name) -%}
  {{ adapter.dispatch('test_not_null', 'dbt')(model, column_name) }}
{%- endtest %}
{% macro default__test_not_null(model, column_name) -%}
select * from {{ model }} where ({{ column_name }}) is null
{%- endmacro %}

{% test accepted_values(model, column_name, values, quote=true) -%}
  {{ adapter.dispatch('test_accepted_values', 'dbt')(model, column_name, values, quote) }}
{%- endtest %}
{% macro default__test_accepted_values(model, column_name, values, quote=true) -%}
{#- A project written for dbt has already escaped its quotes; a lone one is escaped here. -#}
select value_field, count(*) as n_records
from (select {{ column_name }} as value_field from {{ model }}) as tested
where value_field not in (
  {%- for value in values -%}
    {%- set text = value | string | replace("''", "'") | replace("\\'", "'") -%}
    {{ string_literal(escape_single_quotes(text)) if quote else value }}{{ ', ' if not loop.last }}
  {%- endfor -%}
)
group by value_field
{%- endmacro %}

{% test relationships(model, column_name, to, field) -%}
  {{ adapter.dispatch('test_relationships', 'dbt')(model, column_name, to, field) }}
{%- endtest %}
{% macro default__test_relationships(model, column_name, to, field) -%}
select child.from_field
from (select {{ column_name }} as from_field from {{ model }}) as child
left join (select {{ field }} as to_field from {{ to }}) as parent on parent.to_field = child.from_field
where child.from_field is not null and parent.to_field is null
{%- endmacro %}
