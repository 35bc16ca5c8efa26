"""The app. docs/app.md describes what it shows and how it is put together."""
