-- The last occasion, such as a date, on which each unasked page went out.
CREATE TABLE sent_pages (
    page     TEXT PRIMARY KEY,
    occasion TEXT NOT NULL
) STRICT;
