version: 2

models:
  - name: plausible_readings
    description: The readings without those of a broken humidity sensor.
  - name: weekly_climate
    description: Averages and extremes by station and week. A late reading moves its own week.
    columns:
      - name: station
        data_tests: [not_null]
      - name: week
        description: The week's Monday.
        data_tests: [not_null]
  - name: station_records
    description: The extremes that each station has ever measured.
    columns:
      - name: station
        data_tests: [unique]
  - name: weekly_change
    description: How much warmer each week was than the one before. A window, so a warehouse job.
  - name: this_week
    description: A view of the newest week.
