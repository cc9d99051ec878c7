version: 2

sources:
  - name: market
    tables:
      - name: bids
        config:
          event_time: bid_at
          meta:
            accrue:
              topic: bids
              format: json
        columns:
          - {name: auction, data_type: varchar}
          - {name: bidder, data_type: varchar}
          - {name: channel, data_type: varchar}
          - {name: price, data_type: "decimal(10,2)"}
          - {name: bid_at, data_type: timestamptz}
