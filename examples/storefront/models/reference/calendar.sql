-- The half year around the day on which this table was built.
select current_date + days::integer as day from generate_series(-90, 90) as spine(days)
