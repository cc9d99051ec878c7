version: 2

sources:
  - name: weather
    tables:
      - name: readings
        description: What the stations measure, as JSON. One that was offline sends its backlog later.
        config:
          event_time: measured_at
          meta:
            accrue:
              topic: readings
              format: json
        columns:
          - {name: station, data_type: text}
          - {name: measured_at, data_type: timestamp, description: In UTC.}
          - {name: temperature, data_type: double precision, description: In degrees Celsius.}
          - {name: humidity, data_type: double precision, description: In percent.}
          - {name: wind_speed, data_type: double precision, description: In kilometres an hour.}
