-- One schema for SQLite and PostgreSQL. Times are seconds since 1970.

-- A guest has no email.
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    email TEXT UNIQUE,
    password_hash TEXT,
    created_at BIGINT NOT NULL
);

CREATE TABLE api_keys (
    hash TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    label TEXT NOT NULL,
    ending TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX api_keys_by_account ON api_keys (account_id);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    expires_at BIGINT NOT NULL
);

-- Guest and sign-in links. `state` is pending, approved or denied.
CREATE TABLE devices (
    hash TEXT PRIMARY KEY,
    user_code TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    account_id TEXT REFERENCES accounts (id),
    polled_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE throttles (
    name TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Everything in storage. A row is written before its file, so no file is ever forgotten.
CREATE TABLE files (
    name TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE INDEX files_by_expiry ON files (expires_at);

-- Large uploads on their way to being jobs.
CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    max_mb BIGINT NOT NULL,
    file TEXT,
    digest TEXT,
    expires_at BIGINT NOT NULL
);

-- Bought through Stripe, or granted by the operator. `kind` is starter, payg or licence.
CREATE TABLE purchases (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    kind TEXT NOT NULL,
    plan TEXT,
    credits BIGINT NOT NULL,
    billing_interval TEXT,
    job_id TEXT,
    stripe_session TEXT UNIQUE,
    stripe_payment TEXT,
    stripe_customer TEXT,
    stripe_subscription TEXT,
    paid_at BIGINT,
    active_until BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX purchases_by_account ON purchases (account_id);
CREATE INDEX purchases_by_payment ON purchases (stripe_payment);
CREATE INDEX purchases_by_customer ON purchases (stripe_customer);
CREATE INDEX purchases_by_subscription ON purchases (stripe_subscription);

-- What Stripe has said, kept apart from purchases because it may say so before the purchase is known to be paid.
CREATE TABLE stripe_events (id TEXT PRIMARY KEY);

CREATE TABLE subscriptions (
    id TEXT PRIMARY KEY,
    status TEXT NOT NULL,
    period_start BIGINT NOT NULL,
    period_end BIGINT NOT NULL,
    renews BIGINT NOT NULL,
    stated_at BIGINT NOT NULL
);

CREATE TABLE refunds (
    payment TEXT PRIMARY KEY,
    customer TEXT,
    charged_at BIGINT NOT NULL
);
CREATE INDEX refunds_by_customer ON refunds (customer);

-- The queue and the ledger in one: a row is the charge, unless it has failed. Rows outlive their files.
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    idempotency_key TEXT,
    fingerprint TEXT NOT NULL,
    name TEXT NOT NULL,
    options TEXT NOT NULL,
    upload TEXT NOT NULL,
    consumes TEXT NOT NULL,
    unlocked_by TEXT REFERENCES purchases (id),
    status TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    slug TEXT,
    theme_size BIGINT,
    failure TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (account_id, idempotency_key)
);
CREATE INDEX jobs_by_account ON jobs (account_id, created_at);
CREATE INDEX jobs_unfinished ON jobs (created_at) WHERE status IN ('queued', 'generating');
CREATE INDEX jobs_unfinished_by_account ON jobs (account_id) WHERE status IN ('queued', 'generating');
CREATE INDEX jobs_charged ON jobs (account_id) WHERE consumes <> 'none';

CREATE TABLE reports (
    job_id TEXT PRIMARY KEY REFERENCES jobs (id),
    report TEXT NOT NULL,
    file TEXT NOT NULL REFERENCES files (name) ON DELETE CASCADE
);
CREATE INDEX reports_by_file ON reports (file);
