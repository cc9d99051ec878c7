name: test
profile: test
