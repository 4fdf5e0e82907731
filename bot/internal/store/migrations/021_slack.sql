-- The threads in which a person need not mention Pipe again.
CREATE TABLE slack_threads (
    channel TEXT NOT NULL,
    thread  TEXT NOT NULL,
    person  TEXT NOT NULL,
    updated INTEGER NOT NULL,
    PRIMARY KEY (channel, thread, person)
) STRICT;
CREATE INDEX slack_threads_age ON slack_threads (updated);
