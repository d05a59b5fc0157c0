"""The service: engine, stores, HTTP, client, eRisk protocol and command line."""
