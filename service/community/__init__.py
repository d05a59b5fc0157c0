"""What a live community runs beside the server: loading history, webhooks, exporting reviews."""
