{{ config(dist='all') }}

select product_id, product_name, upper(category) as category
from {{ ref('products') }}
