-- SQLite needs these views to reach its indexes. Here the tables have their own.
CREATE VIEW lacre_listed_events AS SELECT * FROM lacre_events;
CREATE VIEW lacre_keyed_events AS SELECT * FROM lacre_events;
CREATE VIEW lacre_listed_attempts AS SELECT * FROM lacre_attempts;
