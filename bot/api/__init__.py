"""The JSON API. One table of operations gives both the routes and their OpenAPI description."""
