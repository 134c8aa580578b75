module example.com/go-relay

go 1.22

require github.com/standard-webhooks/standard-webhooks/libraries v1.4.2
