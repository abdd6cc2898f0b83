-- A store as schema version 1 wrote it. Every later release must open it, so this file never changes.
PRAGMA application_id = 1247102020;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE assets (
    name TEXT PRIMARY KEY,
    standing TEXT NOT NULL
);
INSERT INTO "assets" VALUES('joint','{"troubles": {"alarm": {"raise_after": 1, "within": 1, "clear_after": 1, "since": 1740787260.0, "recent": [1740787260.0], "healthy_run": 0}, "bad_signal": {"raise_after": 1, "within": 1, "clear_after": 1, "since": null, "recent": [null], "healthy_run": 2}, "unfamiliar": {"raise_after": 1, "within": 1, "clear_after": 1, "since": null, "recent": [null], "healthy_run": 2}}, "silent": false, "status": "anomalous", "health_index": 3.0, "model": "0123456789abcdef", "source": "python", "end_s": 1740787270.0, "paces_s": [60.0], "streamed": false, "repaired_s": null}');
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    asset TEXT REFERENCES assets ON DELETE CASCADE,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    acknowledged_s REAL
);
INSERT INTO "events" VALUES(1,'joint','alarm','{"event": "alarm", "asset": "joint", "time": "2025-03-01T00:01:00+00:00", "source": "python", "model": "0123456789abcdef", "status": "anomalous", "score": 3.0, "limit": 1.0, "fault": "", "reason": "", "since": "2025-03-01T00:01:00+00:00", "id": "275aebd932cb4db6bf5152a0880e8ae8", "emitted": "2027-01-01T04:13:49.646979+00:00"}',NULL);
CREATE TABLE files (
    path BLOB NOT NULL,
    part TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    end_s REAL NOT NULL,
    UNIQUE (path, part)
);
CREATE TABLE hours (
    asset TEXT NOT NULL REFERENCES assets ON DELETE CASCADE,
    time_s INTEGER NOT NULL,
    judged INTEGER NOT NULL,
    anomalous INTEGER NOT NULL,
    index_sum REAL NOT NULL,
    index_max REAL NOT NULL,
    PRIMARY KEY (asset, time_s)
) WITHOUT ROWID;
INSERT INTO "hours" VALUES('joint',1740787200,2,1,3.5,3.0);
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value NOT NULL
);
INSERT INTO "notes" VALUES('sinks','["webhook"]');
CREATE TABLE outbox (
    sink TEXT NOT NULL,
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    PRIMARY KEY (sink, event)
) WITHOUT ROWID;
INSERT INTO "outbox" VALUES('webhook',1);
CREATE TABLE verdicts (
    asset TEXT NOT NULL REFERENCES assets ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time_s REAL NOT NULL,
    duration_s REAL NOT NULL,
    source TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT NOT NULL,
    score REAL,
    score_limit REAL,
    fault TEXT NOT NULL,
    reason TEXT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (asset, number)
) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES('joint',1,1740787200.0,10.0,'python','0123456789abcdef','healthy',0.5,1.0,'','','{"rpm": 400}');
INSERT INTO "verdicts" VALUES('joint',2,1740787260.0,10.0,'python','0123456789abcdef','anomalous',3.0,1.0,'','','{"rpm": 400}');
CREATE TABLE waveforms (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    model TEXT NOT NULL REFERENCES models,
    header TEXT NOT NULL,
    samples BLOB NOT NULL
);
CREATE INDEX events_of_asset ON events (asset, kind, number);
CREATE INDEX outbox_of_event ON outbox (event);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',1);
COMMIT;
