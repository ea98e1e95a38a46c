"""The pages. Each module gathers what its template shows, and `common` what several do."""
