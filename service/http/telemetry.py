"""FastAPI would hand paths and errors to any OpenTelemetry exporter that it finds."""

from fastapi.telemetry import TelemetryConfig

NO_TELEMETRY = TelemetryConfig(tracing=False, metrics=False, logs=False, auto_configure=False)
