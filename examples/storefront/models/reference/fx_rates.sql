-- Made-up rates, which are the same on every day.
select c.currency, d.day, c.to_eur from {{ ref('currencies') }} c cross join {{ ref('calendar') }} d
