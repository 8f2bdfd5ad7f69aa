CREATE TABLE brakes (name TEXT COLLATE "C" PRIMARY KEY, state TEXT COLLATE "C" NOT NULL);

CREATE TABLE brake_counts (
    brake  TEXT COLLATE "C" NOT NULL,
    meter  TEXT COLLATE "C" NOT NULL,
    at     BIGINT NOT NULL,
    origin TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (brake, meter)
);
CREATE INDEX brake_counts_by_age ON brake_counts (brake, at);
