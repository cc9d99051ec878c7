{{ config(materialized='table') }}
select shop, amount from {{ source('shop', 'sales') }}
