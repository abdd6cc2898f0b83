"""Where results go: events to webhooks and brokers, and metrics to Prometheus."""
