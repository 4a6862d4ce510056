-- Version 1 of the schema. Each word after a dollar sign is spelled by each engine (migrate.rs).
-- Times are Unix milliseconds.
--
-- These tables change faster than statistics follow, so each query has only one index that it can
-- use. "WHERE x IS NOT NULL" keeps an index to queries on x. An index on "state || ''" serves the
-- queries that spell the state so, which in turn cannot use an index that starts with the state.

CREATE TABLE trilha_meta (
    name  $KEY PRIMARY KEY,
    value $BYTES NOT NULL
);

-- Unfinished work only, so that the queue's cost does not grow with history.
CREATE TABLE trilha_jobs (
    seq      $SERIAL,
    id       $KEY NOT NULL $JOB_KEY,
    lane     $KEY NOT NULL,
    -- The place in the lane (jobs.rs).
    place    BIGINT NOT NULL,
    -- When it may be claimed. A lease is a `due` in the future with an `owner`.
    due      BIGINT NOT NULL,
    owner    BIGINT,
    event_id TEXT,
    size     BIGINT NOT NULL,
    failures BIGINT NOT NULL DEFAULT 0,
    interruptions BIGINT NOT NULL DEFAULT 0
) $ROOMY;
CREATE INDEX trilha_jobs_by_lane ON trilha_jobs (lane, place, seq);

CREATE TABLE trilha_attempts (
    seq      $SERIAL,
    job      $KEY NOT NULL,
    at       BIGINT NOT NULL,
    micros   BIGINT NOT NULL,
    status   BIGINT,
    error    TEXT,
    response $BYTES NOT NULL
);
CREATE INDEX trilha_attempts_by_job ON trilha_attempts (job);

CREATE TABLE trilha_subscriptions (
    id              $KEY PRIMARY KEY,
    tenant          $KEY,
    url             TEXT NOT NULL,
    label           TEXT NOT NULL,
    events          TEXT NOT NULL,
    state           TEXT NOT NULL,
    created         BIGINT NOT NULL,
    failing_since   BIGINT,
    public_key      TEXT,
    overlap_until   BIGINT,
    secret          $BYTES NOT NULL,
    previous_secret $BYTES,
    secret_url      $BYTES
);
CREATE INDEX trilha_subscriptions_by_tenant ON trilha_subscriptions (tenant, id)
    WHERE tenant IS NOT NULL;

-- Who gets an event, so that emitting does not read the subscriptions that do not.
CREATE TABLE trilha_listeners (
    topic        $KEY NOT NULL,
    subscription $KEY NOT NULL,
    PRIMARY KEY (topic, subscription)
) $CLUSTERED;

CREATE TABLE trilha_events (
    id              $KEY PRIMARY KEY,
    tenant          $KEY NOT NULL,
    name            TEXT NOT NULL,
    idempotency_key $KEY,
    created         BIGINT NOT NULL,
    payload         $BYTES NOT NULL
);
CREATE UNIQUE INDEX trilha_events_by_key ON trilha_events (idempotency_key, tenant)
    WHERE idempotency_key IS NOT NULL;

-- Every index here is written twice for each delivery, so the key does double duty: it orders the
-- lists, and a lookup by id tries each state. Retention adds an index on `event_id` (upkeep.rs).
CREATE TABLE trilha_deliveries (
    state        $KEY NOT NULL,
    id           $KEY NOT NULL,
    subscription $KEY NOT NULL,
    tenant       $KEY,
    event_id     $KEY NOT NULL,
    retry_of     TEXT,
    created      BIGINT NOT NULL,
    PRIMARY KEY (state, id)
) $CLUSTERED;
CREATE INDEX trilha_deliveries_by_subscription ON trilha_deliveries (subscription, (state || ''), id)
    WHERE subscription IS NOT NULL;
CREATE INDEX trilha_deliveries_by_tenant ON trilha_deliveries (tenant, (state || ''), id)
    WHERE tenant IS NOT NULL;

CREATE TABLE trilha_inbox (
    id         $KEY PRIMARY KEY,
    provider   $KEY NOT NULL,
    event_id   $KEY NOT NULL,
    event_type $KEY NOT NULL,
    lane       TEXT NOT NULL,
    context    TEXT NOT NULL,
    state      $KEY NOT NULL,
    received   BIGINT NOT NULL,
    size       BIGINT,
    UNIQUE (provider, event_id)
);
CREATE INDEX trilha_inbox_by_state ON trilha_inbox (state, id)
    WHERE state IS NOT NULL;
CREATE INDEX trilha_inbox_by_provider ON trilha_inbox (provider, (state || ''), id)
    WHERE provider IS NOT NULL;
CREATE INDEX trilha_inbox_by_type ON trilha_inbox (event_type, (state || ''), id)
    WHERE event_type IS NOT NULL;

-- Bodies are kept in pieces, because drivers copy a value several times on its way in and out.
CREATE TABLE trilha_inbox_pieces (
    entry $KEY NOT NULL,
    start BIGINT NOT NULL,
    bytes $BYTES NOT NULL,
    PRIMARY KEY (entry, start)
);

CREATE TABLE trilha_connections (
    name            $KEY PRIMARY KEY,
    auth            TEXT NOT NULL,
    base_url        TEXT NOT NULL,
    header          TEXT NOT NULL,
    username        TEXT NOT NULL,
    secret          $BYTES,
    previous_secret $BYTES,
    overlap_until   BIGINT,
    updated         BIGINT NOT NULL
);
