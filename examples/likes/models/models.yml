version: 2

models:
  - name: likes_daily
    description: |
      Likes by user and day.

      Under `dbt run` only today and yesterday are computed again, so a like that arrives later than
      that is lost. The stream counts it on its own day, however late it is.
    columns:
      - name: user_id
        description: Who liked.
        data_tests: [not_null]
      - name: date
        description: The day of the like, in UTC.
      - name: likes
        description: How many posts the user liked that day.

  - name: likes_monthly
    description: Likes by user and month. It always agrees with the daily table.
    columns:
      - name: user_id
        description: Who liked.
      - name: month
        description: The month's first day.
      - name: likes
        description: How many posts the user liked that month.

  - name: likes_total
    description: Each user's likes over all time, merged by key.
    columns:
      - name: user_id
        description: Who liked.
        data_tests: [unique, not_null]
      - name: likes
        description: How many posts the user has ever liked.

  - name: likes_total_table
    description: The same totals as a plain table. dbt rebuilds it whole; the stream doesn't need to.
