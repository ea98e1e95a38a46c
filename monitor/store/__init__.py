"""All SQL. Functions take the database first, and give and take only model types."""
