"""The monitor's pages, its JSON API, and its own surface. `app.py` lists every route."""
