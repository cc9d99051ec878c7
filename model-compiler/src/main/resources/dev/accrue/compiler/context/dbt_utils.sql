{# Stands in for the package when it isn't installed, and gives the same keys. #}

{% macro generate_surrogate_key(field_list) -%}
  {{ return(adapter.dispatch('generate_surrogate_key', 'dbt_utils')(field_list)) }}
{%- endmacro %}

{% macro default__generate_surrogate_key(field_list) -%}
  {%- if field_list is string -%}
    {{ exceptions.raise_compiler_error('generate_surrogate_key takes a list of columns') }}
  {%- endif -%}
  {%- set for_null = '' if var('surrogate_key_treat_nulls_as_empty_strings', false) else '_dbt_utils_surrogate_key_null_' -%}
  {%- set parts = [] -%}
  {%- for field in field_list -%}
    {%- do parts.extend(["'-'", "coalesce(cast(%s as %s), '%s')" % (field, dbt.type_string(), for_null)]) -%}
  {%- endfor -%}
  {{ dbt.hash(dbt.concat(parts[1:])) }}
{%- endmacro %}
