name: messages
version: "1.0.0"
config-version: 2
profile: messages
