"""The report of a `few-shot` study."""
