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

{% macro noop_statement(name=none, message=none, code=none, rows_affected=none, res=none) -%}
  {% do caller() -%}
  {% do name is none or store_result(name, {'_message': message, 'code': code, 'rows_affected': rows_affected}, res) -%}
{% endmacro %}

{% macro run_query(sql) %}
  {{ return(adapter.execute(sql | string)[1] if execute else none) }}
{% endmacro %}

{% macro get_quoted_csv(column_names) -%}
  {% for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}

{# Each hook runs in a transaction of its own, so these only pass the SQL on. #}
{% macro before_begin(sql) %}{{ sql }}{% endmacro %}
{% macro in_transaction(sql) %}{{ sql }}{% endmacro %}
{% macro after_commit(sql) %}{{ sql }}{% endmacro %}

{% macro convert_datetime(date_str, date_fmt) %}
  {{ return(modules.datetime.datetime.strptime(date_str | trim, date_fmt)) }}
{% endmacro %}

{% macro dates_in_range(start_date_str, end_date_str=none, in_fmt='%Y%m%d', out_fmt='%Y%m%d') %}
  {% set first = convert_datetime(start_date_str, in_fmt) %}
  {% set last = convert_datetime(end_date_str or start_date_str, in_fmt) %}
  {{ exceptions.raise_compiler_error('the range of dates ends before it starts') if last < first }}
  {% set days = [] %}
  {% for n in range((last - first).days + 1) %}
    {% set day = first + modules.datetime.timedelta(days=n) %}
    {% do days.append(day.strftime(out_fmt) if out_fmt else day) %}
  {% endfor %}
  {{ return(days) }}
{% endmacro %}

{% macro partition_range(raw_partition_date, date_fmt='%Y%m%d') %}
  {% set ends = (raw_partition_date | string).split(',', 1) %}
  {{ return(dates_in_range(ends | first, ends | last, date_fmt)) }}
{% endmacro %}

{% macro py_current_timestring() %}{{ modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f') }}{% endmacro %}

{% macro get_true_sql() %}TRUE{% endmacro %}

{% macro snapshot_get_time() %}{{ adapter.dispatch('snapshot_get_time', 'dbt')() }}{% endmacro %}
{% macro default__snapshot_get_time() %}cast({{ current_timestamp() }} as timestamp){% endmacro %}

{% macro snapshot_string_as_time(timestamp) %}cast('{{ timestamp }}' as timestamp){% endmacro %}

{# The id of a snapshot's row. It has to be dbt's, because either tool may take the next snapshot. #}
{% macro snapshot_hash_arguments(args) %}{{ adapter.dispatch('snapshot_hash_arguments', 'dbt')(args) }}{% endmacro %}
{% macro default__snapshot_hash_arguments(args) -%}
  {% set type = {'bigquery': 'string', 'redshift': 'varchar(256)'}.get(target.type, 'varchar') -%}
  {% set joined -%}
    {% for value in args %}{{ " || '|' || " if not loop.first }}coalesce(cast({{ value }} as {{ type }}), ''){% endfor -%}
  {% endset -%}
  {{ ('to_hex(md5(%s))' if target.type == 'bigquery' else 'md5(%s)') % joined }}
{%- endmacro %}
