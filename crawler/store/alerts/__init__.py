"""Storage of alerts, their matches and their undelivered messages."""
