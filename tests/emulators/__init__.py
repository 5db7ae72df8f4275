"""The providers as servers: every wire format, their batch APIs, and their ways of failing."""
