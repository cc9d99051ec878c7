version: 2

sources:
  - name: app
    tables:
      - name: messages
        config:
          event_time: sent_at
          meta:
            accrue:
              topic: messages
              format: json
        columns:
          - {name: message_id, data_type: varchar}
          - {name: user_id, data_type: bigint}
          - {name: sent_at, data_type: timestamptz}
