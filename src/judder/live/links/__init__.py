"""Connections to brokers and controllers, which sources and sinks share."""
