{% macro averages(measures) -%}
  {%- for measure in measures %}
  avg({{ measure }}) as mean_{{ measure }}{{ ',' if not loop.last }}
  {%- endfor %}
{%- endmacro %}
