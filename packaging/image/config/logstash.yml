# The API listens on all addresses, so that probes and a published port reach it.
api.http.host: 0.0.0.0
