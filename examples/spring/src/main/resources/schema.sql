CREATE TABLE IF NOT EXISTS takings (event text NOT NULL, source text NOT NULL, centavos bigint NOT NULL);
