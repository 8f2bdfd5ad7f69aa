--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: amphikey; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA amphikey;


--
-- Name: count_audit(); Type: FUNCTION; Schema: amphikey; Owner: -
--

CREATE FUNCTION amphikey.count_audit() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'amphikey'
    AS $$
BEGIN
    UPDATE audit_sequence SET seq = greatest(seq, (SELECT max(sequence) FROM added));
    RETURN NULL;
END $$;


--
-- Name: count_meters(); Type: FUNCTION; Schema: amphikey; Owner: -
--

CREATE FUNCTION amphikey.count_meters() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'amphikey'
    AS $$
DECLARE
    gains BIGINT[];
    losses BIGINT[];
BEGIN
    IF TG_OP != 'DELETE' THEN gains := ARRAY(SELECT device FROM added); END IF;
    IF TG_OP != 'INSERT' THEN losses := ARRAY(SELECT device FROM removed); END IF;
    INSERT INTO meter_counts
    SELECT device, sum(step)
    FROM (SELECT unnest(gains), 1 UNION ALL SELECT unnest(losses), -1) AS steps (device, step)
    GROUP BY device HAVING sum(step) != 0
    ON CONFLICT (device) DO UPDATE SET meters = meter_counts.meters + excluded.meters;
    RETURN NULL;
END $$;


--
-- Name: follow_key(); Type: FUNCTION; Schema: amphikey; Owner: -
--

CREATE FUNCTION amphikey.follow_key() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'amphikey'
    AS $$
BEGIN
    IF old.state = 'verified' AND TG_OP = 'DELETE' THEN
        DELETE FROM device_keys WHERE device = old.device AND state = 'next';
    ELSIF old.state = 'verified' AND new.state = 'revoked' THEN
        UPDATE device_keys SET state = 'revoked' WHERE device = old.device AND state = 'next';
    END IF;
    UPDATE devices SET trust = (
        SELECT CASE
            WHEN bool_or(state = 'verified') AND bool_or(state = 'pending') THEN 'key-changed'
            WHEN bool_or(state = 'verified') THEN 'verified'
            WHEN bool_or(state = 'pending') OR count(*) = 0 THEN 'unverified'
            ELSE 'revoked'
        END FROM device_keys WHERE device = devices.id
    ) WHERE id IN (old.device, new.device);
    RETURN NULL;
END $$;


--
-- Name: instr(text, text); Type: FUNCTION; Schema: amphikey; Owner: -
--

CREATE FUNCTION amphikey.instr(text, text) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $_$SELECT strpos($1, $2)$_$;


--
-- Name: unixepoch(); Type: FUNCTION; Schema: amphikey; Owner: -
--

CREATE FUNCTION amphikey.unixepoch() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$SELECT floor(extract(epoch FROM statement_timestamp()))::BIGINT$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: amphikey_format; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.amphikey_format (
    version bigint NOT NULL,
    oldest_usable bigint NOT NULL
);


--
-- Name: api_tokens; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.api_tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    role text NOT NULL COLLATE pg_catalog."C",
    created_by text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint,
    CONSTRAINT api_tokens_role_check CHECK ((role = ANY (ARRAY['backup'::text, 'viewer'::text, 'operator'::text, 'admin'::text])))
);


--
-- Name: audit; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.audit (
    sequence bigint NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL COLLATE pg_catalog."C",
    refused boolean NOT NULL,
    link bigint NOT NULL,
    previous bytea NOT NULL,
    hash bytea NOT NULL
);


--
-- Name: audit_sequence; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.audit_sequence (
    seq bigint NOT NULL
);


--
-- Name: brake_counts; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.brake_counts (
    brake text NOT NULL COLLATE pg_catalog."C",
    meter text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: brakes; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.brakes (
    name text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: broadcasts; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.broadcasts (
    id text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    bytes bigint NOT NULL,
    summary text NOT NULL,
    findings text NOT NULL
);


--
-- Name: changes; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.changes (
    revision bigint NOT NULL,
    device text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: device_budgets; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.device_budgets (
    device bigint NOT NULL,
    megabytes bigint NOT NULL
);


--
-- Name: device_keys; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.device_keys (
    fingerprint bytea NOT NULL,
    device bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    added_at bigint DEFAULT amphikey.unixepoch() NOT NULL,
    epoch bytea NOT NULL,
    epoch_at bigint DEFAULT amphikey.unixepoch() NOT NULL,
    next_epoch bytea,
    rotate_to text COLLATE pg_catalog."C",
    hub_key bytea,
    spki bytea NOT NULL,
    rowid bigint NOT NULL,
    CONSTRAINT device_keys_rotate_to_check CHECK ((rotate_to = ANY (ARRAY['raccoon'::text, 'ml-dsa'::text]))),
    CONSTRAINT device_keys_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'verified'::text, 'next'::text, 'retired'::text, 'revoked'::text])))
);


--
-- Name: device_keys_rowid_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.device_keys ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.device_keys_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: device_usage; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.device_usage (
    device bigint NOT NULL,
    month text NOT NULL COLLATE pg_catalog."C",
    from_device bigint NOT NULL,
    to_device bigint NOT NULL
);


--
-- Name: devices; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.devices (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    trust text DEFAULT 'unverified'::text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: devices_id_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.devices ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.devices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: enrolment_tokens; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.enrolment_tokens (
    number bigint NOT NULL,
    id bytea NOT NULL,
    device text NOT NULL COLLATE pg_catalog."C",
    purpose text NOT NULL COLLATE pg_catalog."C",
    hub_key bytea NOT NULL,
    created_by text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    revoked boolean DEFAULT false NOT NULL,
    used_by bytea,
    CONSTRAINT enrolment_tokens_purpose_check CHECK ((purpose = ANY (ARRAY['enrol'::text, 'approve'::text, 'replace'::text])))
);


--
-- Name: evidence_entries; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_entries (
    at bigint NOT NULL,
    session bigint NOT NULL,
    place bigint NOT NULL,
    device bigint NOT NULL,
    meter bigint NOT NULL,
    services bigint NOT NULL,
    id bigint NOT NULL,
    flags bigint NOT NULL
);


--
-- Name: evidence_index_built; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_index_built (
    id bigint NOT NULL
);


--
-- Name: evidence_indexed; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_indexed (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    device bigint NOT NULL,
    bytes bigint NOT NULL,
    is_closed bigint NOT NULL,
    resume_at bigint NOT NULL,
    resume_position bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL
);


--
-- Name: evidence_indexed_id_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.evidence_indexed ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.evidence_indexed_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: evidence_pieces; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_pieces (
    session text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    content bytea NOT NULL
);


--
-- Name: evidence_sessions; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_sessions (
    name text NOT NULL COLLATE pg_catalog."C",
    device bytea NOT NULL,
    bytes bigint NOT NULL,
    written_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    is_closed bigint DEFAULT 0 NOT NULL
);


--
-- Name: evidence_words; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.evidence_words (
    id bigint NOT NULL,
    word text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: evidence_words_id_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.evidence_words ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.evidence_words_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: history; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.history (
    mark bigint NOT NULL
);


--
-- Name: hub_keys; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.hub_keys (
    hub bytea NOT NULL,
    key bytea NOT NULL,
    was_in_force boolean NOT NULL
);


--
-- Name: hubs; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.hubs (
    fingerprint bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    address text NOT NULL COLLATE pg_catalog."C",
    urls text NOT NULL COLLATE pg_catalog."C",
    public boolean NOT NULL,
    mac bytea NOT NULL,
    removed boolean NOT NULL,
    spki bytea NOT NULL
);


--
-- Name: login_links; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.login_links (
    digest bytea NOT NULL,
    "user" text COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);


--
-- Name: logins; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.logins (
    digest bytea NOT NULL,
    "user" text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    rowid bigint NOT NULL
);


--
-- Name: logins_rowid_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.logins ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.logins_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: meter_counts; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.meter_counts (
    device bigint NOT NULL,
    meters bigint NOT NULL
);


--
-- Name: meter_total; Type: VIEW; Schema: amphikey; Owner: -
--

CREATE VIEW amphikey.meter_total AS
 SELECT (COALESCE(sum(meter_counts.meters), (0)::numeric))::bigint AS meters
   FROM amphikey.meter_counts;


--
-- Name: meters; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.meters (
    sort_key text NOT NULL COLLATE pg_catalog."C",
    ap_title text NOT NULL COLLATE pg_catalog."C",
    device bigint NOT NULL,
    address text NOT NULL COLLATE pg_catalog."C",
    serial text COLLATE pg_catalog."C",
    heard_at bigint DEFAULT 0 NOT NULL,
    is_subtree boolean DEFAULT false NOT NULL,
    is_adopted boolean DEFAULT false NOT NULL,
    registered_at text COLLATE pg_catalog."C"
);


--
-- Name: node_keys; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.node_keys (
    fingerprint bytea NOT NULL,
    own boolean NOT NULL,
    added_at bigint DEFAULT amphikey.unixepoch() NOT NULL,
    retired_at bigint,
    spki bytea NOT NULL,
    rowid bigint NOT NULL
);


--
-- Name: node_keys_rowid_seq; Type: SEQUENCE; Schema: amphikey; Owner: -
--

ALTER TABLE amphikey.node_keys ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME amphikey.node_keys_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: observed_findings; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.observed_findings (
    revision bigint NOT NULL,
    cause text NOT NULL COLLATE pg_catalog."C",
    messages bigint NOT NULL,
    meters bytea NOT NULL,
    examples text NOT NULL
);


--
-- Name: observed_links; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.observed_links (
    revision bigint NOT NULL,
    device bigint NOT NULL,
    first_at bigint NOT NULL,
    messages bigint NOT NULL,
    today bigint NOT NULL,
    enforced bigint NOT NULL
);


--
-- Name: policies; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.policies (
    revision bigint NOT NULL,
    applied_at bigint DEFAULT amphikey.unixepoch() NOT NULL,
    author text DEFAULT 'unknown'::text NOT NULL COLLATE pg_catalog."C",
    note text COLLATE pg_catalog."C",
    toml text NOT NULL COLLATE pg_catalog."C",
    format bigint DEFAULT 1 NOT NULL
);


--
-- Name: policy_drafts; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.policy_drafts (
    author text NOT NULL COLLATE pg_catalog."C",
    base bigint NOT NULL,
    toml text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: recoveries; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.recoveries (
    id bigint NOT NULL,
    cause text NOT NULL COLLATE pg_catalog."C",
    as_of bigint NOT NULL,
    began_at bigint NOT NULL,
    covers bigint NOT NULL,
    detail text NOT NULL COLLATE pg_catalog."C",
    confirmed_at bigint,
    CONSTRAINT recoveries_cause_check CHECK ((cause = ANY (ARRAY['restore'::text, 'rewind'::text])))
);


--
-- Name: removed_keys; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.removed_keys (
    fingerprint bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    removal bigint NOT NULL,
    spki bytea NOT NULL
);


--
-- Name: removed_meters; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.removed_meters (
    sort_key text NOT NULL COLLATE pg_catalog."C",
    ap_title text NOT NULL COLLATE pg_catalog."C",
    device bigint NOT NULL
);


--
-- Name: rotated_keys; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.rotated_keys (
    fingerprint bytea NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: strangers; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.strangers (
    sort_key text NOT NULL COLLATE pg_catalog."C",
    ap_title text NOT NULL COLLATE pg_catalog."C",
    is_device boolean NOT NULL,
    witness text NOT NULL COLLATE pg_catalog."C",
    origin text COLLATE pg_catalog."C",
    first_at bigint NOT NULL,
    last_at bigint NOT NULL
);


--
-- Name: trust_totals; Type: VIEW; Schema: amphikey; Owner: -
--

CREATE VIEW amphikey.trust_totals AS
 SELECT kinds.trust,
    ( SELECT count(*) AS count
           FROM amphikey.devices
          WHERE (devices.trust = kinds.trust)) AS devices
   FROM ( VALUES ('key-changed'::text), ('revoked'::text), ('unverified'::text), ('verified'::text)) kinds(trust);


--
-- Name: users; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.users (
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    password_hash text NOT NULL COLLATE pg_catalog."C",
    totp_salt bytea,
    totp_step bigint NOT NULL,
    created_at bigint NOT NULL,
    last_login_at bigint,
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'admin'::text])))
);


--
-- Data for Name: amphikey_format; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.amphikey_format (version, oldest_usable) FROM stdin;
2	1
\.


--
-- Data for Name: api_tokens; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.api_tokens (name, digest, role, created_by, created_at, expires_at) FROM stdin;
billing	\\xa090a03bed2cb2f19611c64969c7d43e00d36e575fa0cfddc355f6ce22cc1c42	viewer	local:golden	1798703042	1830239042
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798703036655	local:golden	command line	node.init	hub	ML-DSA-65 86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x134a2989176787ee1faa896da24b79e1fc754c04c0270d9bf3e7ff05743facac
2	1798703036977	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\x134a2989176787ee1faa896da24b79e1fc754c04c0270d9bf3e7ff05743facac	\\x82e45126a175d098154d85ba6c5ece24fc167adf4da57e4572e4a42b56b188bb
3	1798703037062	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:19494	f	3	\\x82e45126a175d098154d85ba6c5ece24fc167adf4da57e4572e4a42b56b188bb	\\xbd24fedfb81b8edd7ea96a5958363f9fd54aede7428ce8a4e18ce87da52511a6
4	1798703038664	local:golden	command line	device.add	pole-8	key 6db9d1ee81449e43c81776f032ddf9cabff89b74234e41b5b79ae778744e34d9; now verified	f	4	\\xbd24fedfb81b8edd7ea96a5958363f9fd54aede7428ce8a4e18ce87da52511a6	\\x53a624f6a4074040227f136d009d6dcb9709efbd4fa569e46b6919868519cd29
5	1798703038858	local:golden	command line	device.add	pole-9	key e4f5d63f2769f90a36be9079cc78aeb655fb0434be40421e2a82b0fca9ea6844; now verified	f	5	\\x53a624f6a4074040227f136d009d6dcb9709efbd4fa569e46b6919868519cd29	\\x4605966d1fffeb8b6057ad54f3e73dd280c851b4e886b6e93a7df6d382d5ebe2
6	1798703038999	local:golden	command line	device.add	pole-12	key 8d3751daab5556af53f0d0c1cae8e6e854f206d186c751342a6f69c9aaf93994; now verified	f	6	\\x4605966d1fffeb8b6057ad54f3e73dd280c851b4e886b6e93a7df6d382d5ebe2	\\x7544490967cee7e4d2c84d74cbbb74c1f3e61c65261fc7e94c0b7346eb1bdde0
7	1798703039164	local:golden	command line	device.add	pole-10	key 4c5620b429460b8bad8581c788463e3f2848bda2913cf90479b11b58b2d520c2; now unverified	f	7	\\x7544490967cee7e4d2c84d74cbbb74c1f3e61c65261fc7e94c0b7346eb1bdde0	\\x7e6e56ad3bc93aefbca3541f2f932390b601e6d4edb32b21644e72931e5e44a3
8	1798703039340	local:golden	command line	device.revoke	pole-9	was verified, key e4f5d63f2769f90a36be9079cc78aeb655fb0434be40421e2a82b0fca9ea6844	f	8	\\x7e6e56ad3bc93aefbca3541f2f932390b601e6d4edb32b21644e72931e5e44a3	\\x403f9864d49eff0cd45241c7184054937ac1023681a848fc23cd09a83e0464dc
9	1798703039483	local:golden	command line	device.remove	pole-12		f	9	\\x403f9864d49eff0cd45241c7184054937ac1023681a848fc23cd09a83e0464dc	\\xca6cc05b281cc9bdf7a284bcfb54d41758397913f43e66490edf6da0e0166f70
10	1798703039610	local:golden	command line	device.budget	pole-8	250 MB a month; was the hub's budget	f	10	\\xca6cc05b281cc9bdf7a284bcfb54d41758397913f43e66490edf6da0e0166f70	\\xac337a23f92683b4b5ca9b3c204b358dec3b4fc3047a0cebcc8f0e5477ad5964
11	1798703039839	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	11	\\xac337a23f92683b4b5ca9b3c204b358dec3b4fc3047a0cebcc8f0e5477ad5964	\\x7bb49387a00b7de2c5268d89d23ea7abafcc7f3256a4cc9d245b4be709c9cc00
12	1798703040201	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.9	behind "pole-8" at udp://192.0.2.9:1153	f	12	\\x7bb49387a00b7de2c5268d89d23ea7abafcc7f3256a4cc9d245b4be709c9cc00	\\xa146f372f9342aed18900631c04e508f124f1235ddbf556e6514e29aca2296d9
13	1798703040479	local:golden	command line	meter.remove	2.16.124.113620.1.22.0.123.9	was behind "pole-8" at udp://192.0.2.9:1153	f	13	\\xa146f372f9342aed18900631c04e508f124f1235ddbf556e6514e29aca2296d9	\\x8c39a571197d7d0766b6a0876c4d99a6fcb3845dbb34d786e027ce5bee5ceb7d
14	1798703040793	local:golden	command line	meter.add	2.16.124.113620.1.22.0.122	a subtree behind "pole-8" at tcp://192.0.2.7:1153	f	14	\\x8c39a571197d7d0766b6a0876c4d99a6fcb3845dbb34d786e027ce5bee5ceb7d	\\xc45dc8cb3e116c9eb71a4f849a9809f379d56edcf37c6cfee9734b8282ea3244
15	1798703041103	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated (signed before delivery) or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated (signed before delivery) or deny	f	15	\\xc45dc8cb3e116c9eb71a4f849a9809f379d56edcf37c6cfee9734b8282ea3244	\\x23f6442478261aa785a3889c501fb1bad1abe7d5b5c958b6fbb29dcda6faf974
16	1798703041479	local:golden	command line	policy.apply	policy	revision 3; rule 1 added: calling .77: brake "golden", at most 9 meters in 60 minutes	f	16	\\x23f6442478261aa785a3889c501fb1bad1abe7d5b5c958b6fbb29dcda6faf974	\\x199674b0cc015463fcd799a68397d0dd82c527f9eb5be285d07643c71f50bf1a
17	1798703041903	local:golden	command line	policy.multicast	policy	revision 4; multicast .0.8 added, gains .123.8	f	17	\\x199674b0cc015463fcd799a68397d0dd82c527f9eb5be285d07643c71f50bf1a	\\x2bea0cf5de0ef990f3d639108bb807fe0c0047f7132745dab676470aa77589e2
18	1798703042193	stranger	tcp://127.0.0.1:41110	message.forward	2.16.124.113620.1.22.0.0.8	a broadcast to 2.16.124.113620.1.22.0.0.8 has missed 1 meter(s) behind "pole-8": the policy denies it ("a golden rule")	t	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x2c4d4847b8b73ce6606eb5e32fe9baabc2390e9c046eae330154dffc6dc7cccf
19	1798703042509	local:golden	command line	policy.apply	policy	revision 5; rule 1 added: meter .123: deny, only observed	f	18	\\x2bea0cf5de0ef990f3d639108bb807fe0c0047f7132745dab676470aa77589e2	\\x136b61e26806621a54a87e4168fc58671f83ae82e7616270ff42c5e69010ebb6
20	1798703042731	local:golden	command line	api-token.create	billing	role viewer, until 2027-12-31T07:44:02Z	f	19	\\x136b61e26806621a54a87e4168fc58671f83ae82e7616270ff42c5e69010ebb6	\\x379b92a83a680861be41fcafa2328bc9437139769ee584086fdb6400b44f15a5
21	1798703043232	local:golden	command line	user.add	admin	role admin	f	20	\\x379b92a83a680861be41fcafa2328bc9437139769ee584086fdb6400b44f15a5	\\xe300b70acd92f44e141c9ceb7a26031f41dfb406494d65a746e7482537d57fb9
22	1798703043835	user:admin	127.0.0.1	login	admin		f	21	\\xe300b70acd92f44e141c9ceb7a26031f41dfb406494d65a746e7482537d57fb9	\\xa4749937e0ff5daa4d9ff213fb80b81ed282f63fe00daa7dcc974b07a030125d
23	1798703043958	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2027-01-01T07:44:03Z	f	22	\\xa4749937e0ff5daa4d9ff213fb80b81ed282f63fe00daa7dcc974b07a030125d	\\x7775def95d0a09748b59a92e5af1e38fca0d9f35c287787f9cf5cc67e4a3111a
24	1798703044020	local:golden	command line	device.rotate	pole-8	a new key	f	23	\\x7775def95d0a09748b59a92e5af1e38fca0d9f35c287787f9cf5cc67e4a3111a	\\x54f2c59f3f3dc09c6a9481b541e41649de278f0489186ef2e860d8b9d3cea282
25	1798703044090	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	24	\\x54f2c59f3f3dc09c6a9481b541e41649de278f0489186ef2e860d8b9d3cea282	\\xb7751dadc5e271aa5f37ce113a6c2bebedd1459114153f099f0e59977a4098e7
26	1798703044344	user:admin	127.0.0.1	login	admin		f	25	\\xb7751dadc5e271aa5f37ce113a6c2bebedd1459114153f099f0e59977a4098e7	\\x2262ed9fe4db900eb9fa39c7677149dada0dfc4d6e6a76f9e3712856d7b39d52
27	1798703044652	user:admin	127.0.0.1	account.totp-on	admin		f	26	\\x2262ed9fe4db900eb9fa39c7677149dada0dfc4d6e6a76f9e3712856d7b39d52	\\x3a25d08c2301381841bf2f8aba8ad52267bdd1e34f4ae60fe495658bf3bcd8ca
28	1798703045153	local:golden	command line	cluster.invite		with the hub key 86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	f	27	\\x3a25d08c2301381841bf2f8aba8ad52267bdd1e34f4ae60fe495658bf3bcd8ca	\\xd5267025aabbdda37456f4994c8c0f693b98607c16fb7f8160757338ad1b104b
29	1798703045680	local:golden	command line	cluster.join	removed	member key 2a3d884c010e3a89235694906976a6a7b394de0f7e347d6e7ddaac56f6a6a9d4 at tcp://127.0.0.1:19500	f	28	\\xd5267025aabbdda37456f4994c8c0f693b98607c16fb7f8160757338ad1b104b	\\x6eec93a04eae7ba7bde382d97026fec199e1900df59dc7deb5eef1f1d9b5477c
\.


--
-- Data for Name: audit_sequence; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit_sequence (seq) FROM stdin;
29
\.


--
-- Data for Name: brake_counts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.brake_counts (brake, meter, at, origin) FROM stdin;
golden	2.16.124.113620.1.22.0.123.1	30	127.0.0.1 on listener "default"
\.


--
-- Data for Name: brakes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.brakes (name, state) FROM stdin;
golden	{"serial":2,"counted":1,"peak":1,"trips":0,"trip":null,"observed_trip":null,"approval":null,"job":null,"changed_accounts":{},"clock":30,"ticked_at":"2026-12-31T07:44:01Z","was_observed":false}
\.


--
-- Data for Name: broadcasts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.broadcasts (id, at, bytes, summary, findings) FROM stdin;
b9e30a9736be	1798703041000000	133	{"id":"b9e30a9736be","time":"2026-12-31T07:44:01Z","ap_title":"2.16.124.113620.1.22.0.0.8","origin":"tcp://127.0.0.1:41110","class":"telemetry","tables":["ST23"],"devices":1,"reached":0,"left_out":1,"failed":0,"unknown":0}	[{"device":"pole-8","reach":"left-out","cause":"the policy denies it (\\"a golden rule\\")","count":1,"meters":"AgAKYHyG91QBFgB7CA=="}]
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.changes (revision, device) FROM stdin;
4	pole-7
15	pole-10
17	pole-9
19	pole-12
24	pole-8
\.


--
-- Data for Name: device_budgets; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_budgets (device, megabytes) FROM stdin;
2	250
\.


--
-- Data for Name: device_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_keys (fingerprint, device, state, added_at, epoch, epoch_at, next_epoch, rotate_to, hub_key, spki, rowid) FROM stdin;
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798703036	\\xb140fa71f4d8b8286af4e202238a5411	1798703036	\N	\N	\\x86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\x4c5620b429460b8bad8581c788463e3f2848bda2913cf90479b11b58b2d520c2	5	pending	1798703039	\\xd375194352437f74560f72205173f1d0	1798703039	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a1004792e1f71ab7b83de64cd18d1a00617460d6871bc80721da5067ff33930f7b420e070c3790174dc873a11367936cc2477258bceed779e7927ae0b80a16d851392c4bc82080554f8c30eedb684775bd3663a1a29ed91f287e471fb3bb94bdda847bf12225c4e63a3cf0eb454f5bb6102c67ad25ea0b264e72ab4714ccca62771b1ec2fcd7a4f0cd84bdcbb549107cd85ec375ec5f26f660c8f67731e0f9ed8e9a62eda1ddf5cbad7bdd17bb590dc3ca96eac32920bfcae8bbc5ccc5836afa8fd1392e0add300bb37c60f8c692df281ec1ec3d21dbdfedbe9eeee154851f3b4729f97a63cb4fa3ab70d97d0452f869e4b4bfcf7185d29a653ff2f677e5eee166ca0e16085472440843cb2b62718243a8580226513a5660e2bc2daf806b17f90fc25d86b40039ecb0a0667987aed34c7c6e75a03c2d3ac8611c5d47f43f7b88542bee48a54c6759cc91a1e333e1be97ff4a6d2c0b5a3f8198c10ed5518c4f429a2d1edb5c296e3a1a2275fc74cc0261c3f28518408e022ff3328d6b3f76fd80eb84ae57bb1ab862ed459ffce750bc748bdd1cb3f6f8d70e1073a8362c335782d81c87c19028b7489d7c69b062caec0750862d4dc1062871086bd74c6260e437f9bf47d8ec55081ee19301649af62ed5cc3d35f70889149eb91e78190580dfc52eb73c432e7f5ec776c6b41465ab7a580e6183ce47d30d52957ae6a3aeda6fbdc3cea20c755e5925445fa261732e6d044aa2ea2fcc20bc90c6c3953c0de5777e10f468837711d2e7f29b82c39de99e4eae870d782e2bae177b8a9a30ae01e9f68f2f2ffa35350d4f2a9264afd5226e0a5e6d787fa9437630dd877e8945eda61e1f39cfd6b7c13b3b306506327274ef26931c549815f642f4036820f3e4a3e1ee469fcf78426c04b6b3279a6610a593cdcd2bbd5067274a01b452c07542927b3e58be132d561e77e16c56504bfee1e9b518041889d1735353aee62dada545cf4acac47e5084a0873d3735373bbfa71a74814f43a948e55267df28c1a27662892034f27c55cde4b4645a03221ff9122673b209a89fcfd45a02c062f18e8f5643a5cd45dfc46a91c79cb79dd05889d78de3771e9b66d90ae1a50dd3a5f8ddb769493fd004bfb8dc915d2ff9382759a0484f81469a045f892d66e3476f8f98f9bb4c75b28623fc7d3bb1c9a58398a6a37ce16c74ce304a149ad00281e976d01f5c30460935e2e79edb0ef27a319d455fc617365439400c70f5ed74c8df45159251b68f6326e0aded5ab2e996f4c1dac9a99a4511d2352bbf84228cfc2b9b7580e65c45ace629ba29a122ce054b43834dc58ffd5969598520d9aaf1dc248bdc4a57a5a55782c257fa6d61eda11ca6cfa25db905d05f10d6668d84417378206599db220a56217f0929e01db123b5b481fda3de998ad92a1f5f290108a692d95e895ae64eadd99d504168aadd89088b63ce8130044bbb4eae898d2443f5627e90767c8838a3d9a5fcca516b547db6331f43f78cafd30ea294eb3dfa74db3dc4ae5e2fa0d64550983cd8d04e0a2185cf687e72b097881fac0cb6f67f519002b3b18cecd4a290637a2a8cfb11623b37a69a5ff374abc426bfd0917173d626f2804afb4dd7589aae7a3d0e4f1235f0cb7ed5a370971287bdf5b0d1b34c5972c16c3af6e9d220707f06b2682632947a13e3a5a6e761a5c37f782275d9212458c87a8a92c119e0016feb4581a997684d2178c4b5427920e2fc66e18e632d1d267575bbacd4787fb03cfc679759bbc871e2113ca3222c631fec8af0830f5fab87502b7ca02ab87dda67b0996f75bf41d471f17dee6b9b711312ea51106fba51540c2fa7200bccab4f7667384e80ed37a09d95ed2dca7b60b4a36ea4f955c2765b7e0ca95fde09f9a343fc16ff34721b17615ec4748f27d05eb446a38d26b09e01e1f105845293f3fa5ef78dbaf9c9c607d987e36bef3126061f319e2f5617f7c021c238f6cfd041f20563a395dcce6aa29408c8f300bfb4cbc582a134f3ccebb0d47971866b77fb53901dc974e56f63de6dd5f002bceaa9059ed5e413874e07f3318b4081a361a338be24506c9232a89292cffd488b5f315e5a0c7c03626621bb3b043462f1a9dd62e00da401835d959da95e07a6d26e4ebecb3c0d7783fa1cad58feb7a1981887ed19a24ce0032a618927c9231ca9109c406609c901012d3eab31f8c3695a197a1c4cad2bc86770f7fcd5a9705c49b604c826348eab8a5a4dedb4f5b9b5d562554350f97395ccf70291bc4ab5d3f74b2e85a1d9f6672787d0bea2607b9e96808c70afe164b9028aea281fd5491a0f08930e5bb17cd51bff43c5dea4f05a5672c69a68928a5c9e57b8e7677fe072ba9b61376b558cbbf2688ea1b07a715f6151a0cc4b6af3c038e9b86a4084dee6bd08b4193cfe70c84d5dfafb27c09229554ee92adba988ab6ab5d23aff27be617c4e6c70c440984307c95a26302816112164aba151451855f18905be5005e417951bc2331976c753caa6a7519d7215e5512ec757b4da4c24044817373e3c2440645b956abf460f4375c234a87bce52ecf3e823880044ccb072735b28e482aefc507c391622fd1571b970cb744f4b6372567da2ec3bf664183ec32941e11279429ab1e467f39fe79e02c924f22bd07bef61e180871e07ec88dedcb813c55a968ce8d5e9845dc54c11677fa746c7fc042f301f4b3b67c19223b22c603ee01620d348054c58bf3dbdaec1f1ed3e64c216f532b77a79	5
\\xe4f5d63f2769f90a36be9079cc78aeb655fb0434be40421e2a82b0fca9ea6844	3	revoked	1798703038	\\x620d75a0c25ec9c3ec342a873446297d	1798703038	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a1000ddc82dd029d26b067c3fd63eb33120c466d220e75027f183702863ac0e3ecfa2c5a3acc86301fe5ee2bcf88d63755a108ca08eda1b36ca67cbc717ff33b5952ddb7c37a0be1ebffab0c422469a7682b441e35c587da6650b3134c1b6ca22b64d807cca57ea3c9bb700ee4813485bbfbf89f581a068a8d2a159d78ecf4ef5244690344ef948649b1e3160421856df7278df1645b53ca969e872f835f3406792f5d1fc8a2ba52f584465b68c456a517675f3efdb46c037d4dbd377b8cc2faa55cc2a026cce8823b6404427c50a81641c5af90b6459afa750909bd5208a508b757eb3724518ff8c33ce150ac1602e3c3377f230f3ed5c558b0fba6a94cc3458b743bfa7234cf212e91e39d863bc21576ac2e47a7193cdc1fb281e2142fe86965547e8ddd93f6f10f6fa66655f74451ec1757a1939a59ccd97c778bc5593d624f13df00a1241800849d24608a844668138d284feb49b92d0391940a354305b3a7c16b995c362840ef365e439198a5b7cb551f436ece340da91d5e3d7423ed0248e6059948aba21e4d5d7f70b6cdb5516b86e65912a5877411a3f73ec78a558e1fed6ff0c1e4d5e7defd242bd8d066d42a97f83e984563a873788ea23f5b92f3e8fe5b650f8ed2505e5dcf3bf4678bf5d68d0142cd3d8211838f4fb2f75d4c278eb5f40d3cbf9ed161c594b8e8b5436c9746805a823a050af84178f42c1df80a38305c198dd0ceeffb1e729eb6a64c17f216291d596d409f1174d48a17241ed18af0e891823285995c7f6318debc1a59a7257f288d00fc0ff197f3b04bbe0995ac15bef7bb453fbf449cb7b46f776f795e8a69f0ee1b2f64b217fc9cf2bd517a9848f77b4cca8f3485ff7b4805b4fff4f5506a117b5b0e98d721085003c5075a3dc76276044ab80a4764ce24ed65c2c6381ad919812dc21d7a043730b68e93dada51f042075bd9f268d9df83540ffa77f102127233ca23a01364efd883a194e123ac87bcbec96bc117fa40752340e986d9e19c2737125c824fbe82dc187c588f3338793c17e38f0d6b00aed982f604932702d9beaa3fc4a37dfd9d22ca37b7e8b68a4ee0e00d3968decaf37402231e521389223e2c0004e0e81351617354fba4d00ff96d3555e7ee222f55bd700d9a20e9385947fc7308eaef5345805b11a984708378cf1d1a0cf202493f179b8e15f01e5ce3964e9480497cf93055b57f1243424abf424a949eba567033f4aaf07ef7141a64f8068a9cc8e1697d1ccdd950277a69189f923beeed9976c1377d69626ff53feabb2273d18db417da94c7c0183f300d1d7f47e3539451c6f1c0c57e90564a7f575eadf9a05f6e4d2f2b888884aca9817542e87ba22047e49e882bf85784122467ddfc6206c6e28b41aa3349d6674487c520ab9d4a710462ecc0c622e30e0905074d647ef177fcf66137d69991e6e4cd90ca0936de015283f70bb58b63e11df80616cd569d0e20dea473a69193c42bee682838925314adfb8bc0db76da61b4442a018ee3829a34f3036924af02a7796fc5391916913ae193b831c0fabf4f9dd6168a1fa7ba4d2b91146fa085c60cbbd388af440f86b6fa4ea2953147b03c01c637231587fac9e8402aa9f9c1ef6038a45a3ce94cb4097932004b4c9dc1c74fb2a5ee62ec342a25a375992ef4b89749fb4436a21e1846c062eb1c9685d8b786cab136bedcf6bbbb7fcd67bd3b13d6a97a4b07f844a8ee9e5002c6e7fb51c942c576e0dba1a5dac17690646a413baf4d73e2341b1ec08235c01e7f8ef8dbdf5d3769a1d65f9835441829eb4b29a2aca5b6f60639c4f98256c3db0a02c00e7a754d4d681cb1225da812cb84738e117e352099995a48ef89ee756402e1d645f447d2fed57bdaad446003b50422565c9ef55e5e82a536fea2c35778b62a1ee284912e9578c08432007e13e7423990baf372524094539dda02136cc3a9ac2767ca56bec3b41fb24b128310b5790de94b9e9bcee0426d64a0e75853b3ffa90e453f1de1458a963ff34a0431237922b114ca1eff3a5ab6471ff4e7447d8557c80e97ccfc50faafd6aafce1204db866bd438cb955263586c060c1066106c7bb85c48b7e9735322916d627db5dc2973e82cc10e9d34ce8935c6c87fd59d868e88472fb1466b8e807dea00ade746911377a7355496d91653292ee4896bf97417f21bd02e669e9c9e1ca2416443f4db9749d52571b82746a1a41c4f82b995b6721523ff088cf2a141929a1eb8d10b98e43b87d40855b94b982fff9a0d150836417a5e2cd635927c56d4d8191288f6eacc824d484c9c12c8a3f23c672141e5c8ff7e33cd9a2853e30a905ff41c476bb82a65baab474300eb0ffab45e1a785327e5c06e8fc03ce30bd51c652c6de022705541a0e972f58845b80823b10c59f53f8e3ddcc9791eeb324896a7afd0fe5a0614cbf65f01d619e296d54b20e2b2358b073f8b7cdafdf61f1f4193dfff992f520deb129a80b2a0cd21d361c09fd4fe68ba65f67790ff1c5d994dd69299f1460b1fd45a5a3e79ae531aeb34ca958f4f84411c426f5397a7387f613bab51b92e0135cf1ddf4a9caca2303b0edc58fcbca7ba05b847f1fa71c061462ebf43338b2d26f05f91455d19a542f0654351f5021eaa10afefd623d72812ba868980d76935d5ff024ec873e21e2689300a521a94b1f94d4fbd2229ba0782542f4742b6ecc1acfc6d207011ce51ccd92595f16f81830aa49fe9241048d2f4dec8987663e8db7e41a8fc36228	3
\\x6db9d1ee81449e43c81776f032ddf9cabff89b74234e41b5b79ae778744e34d9	2	verified	1798703038	\\x4255848c346072c2cfae3f10346c3ee9	1798703038	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a100f746aa0efceb8436346d96b0c7d38adc59154591c510dea811cf38b943faf715942b9f251f9055e8478dbeeb5dd9b7a70cff4b244e8a3c5496e3780275c17cead27eed4fa44c5d918e32d66206ade125a48d7072c2c8e8fb499eb6fdb2ae000a25bc1578f1fa3155410c33e16930bdf230cdc09bd5bcebfdb02c99546b08367630db1921a7eb8d62fa27fa859fd059f3ffac6d11dd8d4922c050563cb2d20ad8f7636c9102fac3231c2ed716e8cfb282b8ff4620c4580dabf9e376a17f238d437ff74b4787cdc22c905648a2f408098e4cf4c63dd1578b9d15f91fd28ea5838149b14b820c337b18552df496f34e5c3158a5451aab4593634e07b9d66466a17994fa8edab6c81cba8736b7d69fe2ddd90298fb8bde4467d2a46d817221860bca4e7c4f34987e60fc271e51a213c96229a694b59b130f8fef2587228872ec602eb7546598ddd962b214fffce560a98f7438c5cd424bd1275d475eb67642522e7668b31c018e9a325528cc2ecca753ff38f8255f76df8c5a15da6dd2317beed8177050a334a11e3e96b6a2a87ddfc19fb1671db9a15a9fad4b36424370acb4312eb0789b3586f2a1beecbc4cc5e78a1b46a4c0d1323b658397bcea972696c94b1ce8ed9dbe43ef35225f60b7fac3a0614ecd7a21401eb59bf3bec221d94c88f7be12fca8d34448f9945c96752d41842276622535b5dea158db873f1a3bfbb119b5e806dacdfe603eca1f66d03dc33302f55efbc34a4e921287de062e6309ebb4d6255111ce0398803f3e71cb8fcfc2cb082c918c94d90a48088b4210bfff65dd888bf2174e345ba5fb72edce987c26cda88843df1f34fa8c6529b776c37a3d4f7d9f2b81337c4aa8f3979bbc883216507c8409aa753767f8883aa67d9c5e7bd35b5cd2f3eab408c7f68bef89c51a5a59c764ce30eac3c346ea5d5cdb5dce408520cfac816a79e177a3e812e92efc9eb4f71927033ba03267f67e3cc92dc158f81d8a8459543929a4ebc15f3fdc27c3ee63e898334a5fea1696ab3ebefe8dce779e88a1b39279f992b67e5d00ed6c0e4b0e46c764c3ca842a92d8e129b6a9af12d770984d21c4fc6ef7066394da3f3a75b38499bf6f50bc47be47d30500914415e7fb881e7d8b6553d03fbadafd40ff25a9155d89c733929faa649d5f37ce1027000a28f5502cda96333443bf94c86c2baa9f11f520bad1c00a48fbe8c0d459467963a28ed3120739595222dbb89ba943a34fcb8f0c0d37d2ba9819fe948a2e15b3aa2111c90a05ab400ae4325cb81e416bf6c3bae397416629392956a0eb2ff19c21d32457a7b2283e0b0c49b4a1d54847e0ac7f3c5f5b5f44ccc05b7a35a5d88e3580703641a1a99c4a96847e8566ec6659594b119b32751acaec22f4bfef8103162e9156dbd4cf40daa8edf46fdd80201b1a40d88f4671ee1f6b93b473f4a0c44414e9a834e5e17d180fb477aa4d4e08279c209f94ec12e19c7d77950f8621614bf24a3d5506dc88d16c8ffec928b7dfb9768ee85e02b9ef24dd554fe5e4b0cb22f1ccfe809279fa93e9d578c79d61d617dd68efb51b4c72bc1787c71d3be063265422e74cdb5d7f2403267336f75eaa4e31461e2883b769d22c8cefce0a57fbc15952757db6f399a3f7368bd9bb4ef1e2209a8d180fc900b3addacc50fc4a260f8a6c5c101ce8ed70f59f2ee08dd97bc497afe33a2e3181a9c3c1cb6eb715ebae6c5b2847d51f72f36438585fb339b986547e24181c6f8e07b35d584fc94c257129696fb1e77ba3848a7445971e56a646c6ec6bd2c6c458cbf9d6cc02cfa613bcf4c799329dde7636b950a65219331e62496771fe4c6cdb1368e017cfef8ebf092d2c52e1abaf9c4aadb821aa601792256d40d1f723ae8faa119d47e1cc139d113e69faae0dd43813bc1a2b266c3fe7674d681a02a0d0ce3a2fcbd19bef8cffbe7ca00f2ec97fccc3274acf3a52bc5500d76dabea273ddf4eb4f18c575ed86c737e0972a963e80befd855ee18234c66164a9cbc890fdccd64811b5af26626253b7c9e597562559b10f44d8207512ea16cf8cd8337e1d0d9f4f989e57c705d160193697fafe6920ea9a9d67606f682c2aa2764d761e515ef79fe860a8965a0c119ad7b99d55c93451aaf664ff048b94439d2b9be973e260137145649de5926b2c57dc38644961b91931bcf115020eaee6e0eece58a952e35164f26d15093504031f13480122749a0c75dae624aa3a3c434685c13c9d6c61b1cbc07d8c88d46cb0f3413bfc399c910cb2ad530857862d8a5b511827e4a3058634b20903601d16f5cc30523a11b45e867c147b75362611fe5b6b1230e501bf21b75c7efc979c5df8f4af847f5e8bb34fddc013edd6ffc7ba2450722b503294dfbb6936e1a94545bee76efd04c2c8c51408ec4ef4cdb6f840c2097c85cf36bccd3d55b695f70d2699040563e48151670fb72d871f0cea99aff1b065f43984e5a60308ed1ce0ac4ee9e098dc4e710557a7574ce652881de1e173e1fa645ca05d7dff5f64ea75734b940da5b3efbaaa3f1e0dbbd34222d37d4aaf879bf6dce078f2d8035bfabf55651a42cf063a1f14ea6492f2636e406b352ac1cdda4b67987e89ae41389b9991ef40dd66eb0a6be5ede4eacdfa7b4d06396403ab9118ee1bd205b3b1a2e3ec219ea63d6f62244905af751dcca8c5fc263296e9079d515bff5ab2c7c66a46d824e705bf9a52d2de748ee07694b6db5c5e7bac7c034df86e9208ec649d25209fc6385	2
\.


--
-- Data for Name: device_usage; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_usage (device, month, from_device, to_device) FROM stdin;
1	2026-12	12149	13576
\.


--
-- Data for Name: devices; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.devices (id, name, trust) FROM stdin;
1	pole-7	verified
2	pole-8	verified
5	pole-10	unverified
3	pole-9	revoked
\.


--
-- Data for Name: enrolment_tokens; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.enrolment_tokens (number, id, device, purpose, hub_key, created_by, created_at, expires_at, revoked, used_by) FROM stdin;
1	\\x8d86d50c2e6d08326270234524e64d35	pole-11	enrol	\\x86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	local:golden	1798703043	1798789443	f	\N
\.


--
-- Data for Name: evidence_entries; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_entries (at, session, place, device, meter, services, id, flags) FROM stdin;
1798703037	1	0	2	1	3	134569800453726	29
1798703037	1	1	2	1	4	-138287386339975	30
1798703041	1	2	2	1	7	98100275356548	29
1798703041	1	3	2	1	4	-35605898631680	30
\.


--
-- Data for Name: evidence_index_built; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_index_built (id) FROM stdin;
1
\.


--
-- Data for Name: evidence_indexed; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_indexed (id, name, device, bytes, is_closed, resume_at, resume_position, first_at, last_at) FROM stdin;
1	3e24f2ec2eb46a0811f2717ef2c0f027.evidence	2	23245	0	23245	4	1798703037	1798703041
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
3e24f2ec2eb46a0811f2717ef2c0f027.evidence	0	\\x416d7068694b657945766964656e636500020500000021cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d0086df5467528e8feb06000007b6308207b2300b0609608648016503040312038207a1006a5b18f4fc627af815b847ed63bfaa2216ae3fc8a1e78592dddf50e5198b8880d0365ce87ab7280773832387c2e1ac573174de4ce99a24e4ed64b51a961d64cf9381c4291fd28de615779758b9f5616f908db263861272cd959a1244fea4a91127af7548e607696fa595d597a7e252a056c1b554d5c828f3f0c903fe1ab942db980dab7de91a476eb314e37efedfc5ccf843cc494a3f1712ae7234d14b458ea1f225e5b960ece6703f7ef6af5b67941b33a632247649747773e8cef4b7c163c3d4e13ca47ee8f71f86b994ee39cbbbb68dcb56b2b649d4a23e2afed2873111238612d5bd512c7aab40851071af9bfb670d302fb6378f964e14cdeeffd4178dd5447e0be870ea61798c25350665b923d7b5817e995c8e858123c340fce40fa5753c7de08e022e631d621b688bc05fea4ec0edd5cecbe61ec17304c5566a45d471aba920822d50e41484ac864a45e0ebaa36512c609b16cfa220b2c30b01914657045f7fc0a0542f1ee4bff18b24c0f71fed60d9054ca3319e231ca48a7f536bc46765afb6c027c55689047d7a6f92d409e14ba5e674e92ee90541435e3d83b810062bc5bb6c95e2503aed78be84458ce7af39122ee00bc91ef96c173cada5d1ea2dda79ea0141f0a211898f7d5dd2a16dd46b217b5fd8d3c298607592ea349efb2e78dffde81c0743cf7cde4dfa49754d2c6399d9f773fbc24c83da86e0da75a4521551318c1fd075a21cc22377d6b61a53739d736a6d2f0d2e4eb2cb98a03746bfedcd24dcc46d7ec92edc0198b48e7ec67f6866f6725f8468b09f09988a35888632b64fbac402425dae7e0509369c562347b78096b86dc387338c04fb688e9febb63d11892a4d76a16e36994bef226ad60fbcad3496980e0ac5cc5b30c8b13e09250fbc730ad3403327776b7efabbca4893af0bbd730d2e88a9634a6f4e0da31ab6f03929149a661faed74d72bdb70bbaaf4da8a23561bfff0b394b2bfca7cd5972071a5096f50789fad488080b0351c4f3c419a9c7a6a5bd32d6cf340f0aa2130ae5e39ff50476bd8a3e1809a80ac0bd1f30c551966f4454c759e60ffe0556f4b48ba50ea6951e561ef39d0b570affcce05e5a1cf39c6c5c2b4691a377672266585fe7e9e5b10ef05548c2f8185c11c8ae35255dea21d538fa909b4c01aa4fdcba836b011bc3a7990d7eb948d6703495d6740c052efa911c668cece040d9902b33c0732ca810a63331ca7f2cf721ac18533596f60162f71286d34ac272ef27c7634a7bece26ca63c6f0ad4ceb4089be74c935fa9561a143fc5b633b6817c72f987a707675b0aee45b30e40d89c28e7ea99f1f85ba9a2e0ed48a295e57dcab5401397b0514bda49776aa7b2d9de2b9f178b9a43e6078adc854df3b25912cff8db40e1edc5f2ac8acf35d316e83c8d0ca8ffed37fa77a605edb5d41613f06486e68facee0b81641ccaf185231b63427d469da229e747d29df551a208d00aa5aa823a26bab8eecc5b08b827b8f1616cd5a2449665fef936ec462eb4424622413c63df61e3d68738ec03f4197744923b515a4b5c6f354a006e431ec8f477b8bf9c23784cc066a392d56ca2e70bf5bba5107b77215300e049f9aa0cb597c189d139e40204119e79759151c80afec2566ed5b78444d5e75d64533d1896a89ebf40dae378dc7db6bdeebb3eb463e785fb2c4a0680f596612cb8bc5d3d8971083d16d5b6f1f9a9579ecde0c861799eb1b46fdc349ee7acb6b0eff13286eca1c68fa327a91a4cf95ad1a4f04bd7c3ea746e8934f34e3792dd638c2e1c919b4e09bdcd8874d808bc103c6ff6030481c826d498481e869eaaa8c7c1e58d2d86274aafe7167ff66757c8748ce1843d6a36f325692d052768c7069ce70ea58dee02f3555d2f837c72422b214882852c8f065e680fb17d415e14e772d85514eaa0834580adc753773cf8494600006856aaf02c00b49c1c9ec72f64225c1265d3f789ea617d248f6b86e8da5d6c23fe0708bdda07e927d56de1e861f7f733f79cf6a1adfae7a20e677f897fe7cc5015237bf1ac61cf575fd08782c105ecde4bf5d110b0bdf65a82af177721a62e198e73e714ab1dbc2710a74d52a29b667f32715074bc21b51f785aa08230fbe8dea6b70132c5ef37ab23ad0e45ac94ccac0997dd656aa91da39eb6552d1379caed126e2ccd81fd4611f26e06f36445bdeaaced12a73204b8f08d8dc885de8665301b770a9430c9e378de0683ad995e1ebcf678586e03cee9052eee65b2190f1e5d01113a0a80784f406c8dd06b22234cbf85d8f2254e82421584c7c464c6e9dc1ce271c84bb63f80594d8070dcdeb444c76ee1553d10e2b0bc9db7688f4ea8bcdd1a439696d61e58a99c769f95fdd374242093160da2303a0e0dc7cc79e5a17e40e649ae85af19c7bd628f7a77828830ede21f7128ca0b448e8c772cf789b90705907c59f756336ce9fecdfcffa759bea9597839e527c6bcdbd61451c7c7b0e401ce9cb005742c6754af129b0f05e4593e87b5c4800e5feff0463f989b89f00face10f2f035fd325fa32497dbd0a8dd70aa48e2138ae019b0a0cfb591696d0598fa8c2c82110bb609a8ad29e10a4eb6308f2b1e5b8d99f5f83b71ab1749d72d1c84c4f9d7d739f224957ea0820b70537c593381718ac90f2d377e4b611d243d0434097b44a058c38a707ebf6f50dd1e7205a1aacdb728c96f46a9a08f264812f5a53628cc2eb0114cb2242858da08896130cfe5e0dc83d1b546e1583db45a4d6a406000007b6308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1f5bbcefcf60ff63e010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc0819764900000000000000000000000000000000fef862e2174682cfa14475a4834a0bbf11aeec84ad0fb23b41faa04fe20e45672fec6230c314c8d73710188455126822d7403412bb41054a736bf66bd7ab7e3a2c471d621400702c01d94038e48562943b5b3aa712e16e56b6c1b1d766c13b9d7804cfaa4c75f923997f28a414825c6306a5cbf5ae10447779c36f3d737de524b32cd23cc70a0d74398248e103da003678ba28b25c6d98e18e90c37b86a8c52b4b0616acb2c892a76759273570ad7a6159fb1b1d6a8c513d9ac1a97c7d90a950290c640d3045035ac9b17576e37a92c50b5a781900a5586ed7b9bb6f046a43178b30d8281ae91408a7711e56ab0f04524b915628f9a9297c6001839c1ee8a03898c33a99ba8f0075c577548ad1a1202c5412f43ea13cce3d303cdbf15d149a61ed3947988aba142c1ab8c96b187048f9369f5ebcc059d03b8d4a6a2bdbbd31b14189f58cc7c826f725bd0f311dfebb1442d36a94287c64f05fd96b3fed97436a401eec52b644f99692d05743138fd4e3ad7dcc81d0c6426b786fd093698a60ac7f2093d572bcdcf58ea43bc8dbb702a414cd2a91c9798b2cadc4cacaf3c79ed25990b3c8144cadd8e0caf51a6887f1ca2a0c2796c15ec2db05e091c186777b30986348988c5515b427bcbe5bec8e3018c832f2004bbc2ea147b0ca4cc48e5984f8da55b518c068f031e26a0468031cb0f1c116d1a5d87133006b9014b58c6a594834ab3314ab2e7f5b4fa0416445d5b981eca59847bf6cc50e5b9829b0e151f1d15178b12c24a03fa50c5450518275510e34728ec1f22b0686bf26f011234057a954101c42a3595c1473d489ecfc0a8f193472bc6a04692451539ed262039e36221cc426a948417decaf4dcca43068cd1d9574303014ab544eb211296294ae95a340e8a1b8f6552a7d541d9578a527daa6bb61adda655a6129bf1e49cc849115ec337f2ad91192306fb580743295360a0b6f6733af68097e0d58638945acca086bb2c657873b4cfc9b0953219c1b75c8b3a14ca31c05bbe57440c3035c86a10ad96d34b78331d016b52557b32576a72c3e140c34075c80ed612dcf2a9c8b4409b39389eb844bb1e75eb19a3d93220eecb49026819030384d892363056ab882e40d93d8674104432da448d5f03ec6323bac59580e817c11926b997524d5a61ef145943df5c8c788445bb857e26768a3280df32207fc78a39722209e960c16d59d88590ec17375da3a6b685bb36ea30c6d99c7d0f713fb1410d4f112b9b56f6614615e4b3c194b0b49f926a62273ac54375d212f8ef18729768e49c0398e58b0b4c58cd5b6c62015010563a3d52b2658780e17a1ce11881ff3a196bdbcb809054f8f03410a4a2fd7920866857510a7593f4a102d090b9b02cd057371311461879318f0404fa91c21c8f1012372690de60fb6597e39916c2868351a6c73c0404fc5f034ebf737ab25832673c29fc8a06c9aa7fd63c27de241098abb29c2b55491ba05260155d21b7f9278b2db0d2c61aed2935ae0329a1258c31a05ad94fc185672a52d61815c84b51167735fdc9097c05302657ab7841d7706596da917276936ce8b286bc29d2891cbd034a9e8fb50222a20597a175aa12224287739207fa0d139c3a98c95c80589d0279d550a861962f4c9b4af6fac5697bbaf3b54a1816ad1874686add92998efa9960fcb1724da040461b57fb95ac9b452027d05a208c6dc835bab7329604b64e5c63bc6615f569f61b84d011a6aad94b00c6c16c2675fcc3a07716093c3b98de2ac71296f6fab22355ebb28808791e2fca2bf52c6525ea899e7a201d7a90fad49aeac41e401aa5fd7bcf5ed4b500874903dba20a39fc959c86630a1b2f5ba05a7dcfe2a7d9eaf2dbd2e9096fc86fb7c21a3159a9740092bab26d4bc2ac84581097c815c2d1f814d433aebf0f38d0b199eedcbd4d72154a1b8f49c67a15679043715974de70012bb6c71a9f5119df000ed66200a7ec647cfa2d848922dd8d0f91d76d543bedb2e8e47abad2502353687e272d7a4e7834ea6f0ecc05c299fbab6601c25ddb718b837413d4d542d93012ffb2f5b50cf4cb193c4c3b06f9e6086f809dd2fea137ede270664fdb9738bf48aaf432b20ff58092560f98dda14e6610d9350c24edbd65ca7f32ffad189101fdd951420ac77cd6a24eb5373341c93cdc5c4ba94b710204de2d2413d4b5856848bc9ffee5346cd2ecc6896d1f135ba2b3d5a426b943b76e9c157888079b5f6927d7dcd0c0988c27c0393c962c4174d150ca07d4952e8f46a30080738bfe09c4c5baab5c7b696e429fb7c33787159c3b80f38f8026a3c10f11ef0ce8dccfa4adfcfae559c1baf45c97c20e692b58fa565fac781bc3a76f83c5ed5a1dda1662e8e6ea3bb2d8f31b05a1852f4d95d1c375513d64c03e2460de65b7b768aa02cc5ee5bc873d67e5d163cfa54a547eda62276328646de687fbb85a02f637742ada36e0987a56ed1193483cc0a6308f2e9fa10d53a5a4db53c647de1f14c2226e1d1dc6ca5245d3de398fda10fd15c4cf419d04aafc101cbd1c8af95c05e2f162d4fe7f49f6246fb28cc62d1cfb30cfc4816dc0f7a3b0f19fa5f1af5cb2c786474c97ef56b252f96d35ee743f4e430bea399f13ad40d0dbc3f51ce6e88962958cd80eeb4380cf38322acb1f33d6c99f7ac54a8bd4a0bd41fad1100ac165d2d3cd4318829173c8968eaabd37e5168702ff6da0ee544f580cfd4256065a640cea25606de431b77774a0689f32732d12dd5f0957a085872981b960864c489d694f64b7063b38f6d3575e01d0f2e4a894c4e421b2f129e56ab6da568d36923be19b9f479e9f3d47d79a2528ddc081c93f289486b545a49dddccc4e7c855e6a13ffee78814ab3fa22a148cb32216840b7b33518e895fe5f4102f07de63cb3e0750ff9757a51fa4d22b6fe16fc19ca3944d4ac79932b439dac20ffb07900d7436c30b346eef5d781f20009b19abc841ebc0b67ad1cb1482491edfabe5f3587882bbdc44e9f4bbfe628b143cd3f1773803ad6ae2370c92b465273bd107a6ec1575fa7b4575082f7f037fb21385de7c82348a8965ccd52aa6d149309060291ab68403d4b3af5043f438d37c1557412a781e46dd53d0cb816af231bb64c020a0202c6082b88743e7dc614510888433028b0fa5b5e172ad093e9d26454b207bc115c20b65c554e6a9831a74a7384b6fec81c48ba74fa43271cf2ede23ca3de0ff4cf9a210be0fa56dec23120fe04074fd44a5202fca08dedcd30b8a952e13b3631c6cac281dad9245376554cbddd63829f5aa3c271b8a8bab12ca327270f714282cac47fa859827320e6a38c5ca8121ac43f2e7c4fa67871794d927c726a972c1083bfcbb14e4e33be15e71dd1a5d661fed1ccce67b2663dabcb930278d9ec955a692e7efb38605d911919c92e626fb02d253c0ac825ce04e3b764e414fc18ddfbcdc92200f817a4c46b84bcecd7780520593ced4bf9e79af17bca76981d36a8cf1803cc38b3f25547265a6992210948be12d30316fa678f0a0000acfa10738db304b8cdd5f0c1aabe87a56ab6591d0b06549f9ddf32de285cd83a8ab107a7d447b6ce04eaf0faebc4878fa92ca55dc2e3c6efb7c32d7aa187f2cb24aa299cf4a1215035cbdab24d7cc71edadf65035a9b69e5fecf811df5df8a61e11ead22802a0527e5f5953c47f86d89def7cb5c38095e3aca1516e410ce2384743c4fe80c15892b1f3dfe0cd514af100eed66b1fd7c17ddea5cc3b7e5114bfb0388bc4438e16fee3ac2c841ba30cba96100adb2750a7169936f70bcf4a4757f7763266bbfe5278e4488e866d2e7e212d8e910c7ac14f0cca1a040ebb7270e86b1ec0c9ebb221d5fa92eee8cd0d1cdba76edcc56c1375e27ef0e8f6868217603af02e54b40785a0fe6cc8efe72dd48ea8f1176783b5c2e91ea4c8d669007c778bf91b0abb117800d157ff32f80e6a614d66f0c4bad138680000841a264aded0adb3378496bcb715325be6fb9b27cf6eb2523577c80f28e37891c75fa32fd0af61cf78a37af143b13c191941662c9c58607bf1a2df8dc7f9ea46023196d740786d29fb6415c2dc7a771e27efd3460da2f06b7b51beb664be527c7c87406787af3dc93de24c96c7e71922fcbd5ddde7d2a1776cafee124d6bab79b30538a8d1479465c61192648854f4aa7b88a36e6f00298039b7345bfc783dc7471c4b10dc584b014fe5111dce329bee03f7b7d06ad91500ea0da3c788613b510637255692e3eb08a76959366916b1216ba52cb0f430ee3e85c1eeaa9a5ec155a4b2d84008bd52111e5a062de1ee20bbbc6d9fc44523aa3be920efd8e14e89c33e85ae4f93e7dcd6b52931a7d32f4e5c64f9673347fd644f0786bdd965542d5d2f03ed324fded94b3d62ae1c4a4e7cfbd52041bcf247c57c72927e7ffc7499f5ffb965f1e7b5a7c63586cb6d440a8368504c976017f76c714245572e39eb2a6a4e330af184cbd35775c848f5f0cdb8539745790bb041616d06444b0662dce7e625f502deeb8be901a20dd13ac5ad465bf4f2933329d55168d15986f90cbfe5376aa72085f34dc3ad5154a517012fcd459408b1ac3f7ad37996c25514e920e4ecb736355cace0274223b743832549308a2a9444d9b6ff91e4a098e7a455ba242668951dabbe1e857b57f88dac6f72ba03897c502b62154d7a037fe2502d2c0221463f15dc348eaa241130133b5419a25546672878e8e79e87a430334bb4aafc1fc703198a0ed44a499303721d65320d8155a6f2707ee89289818e4fecc6cff21f867c8002da73b72813f70a40e653399864025908b26fd75122cd02f8928224c538322cafeb4494c38a58bbd358efe82f0ae96471ffbac0869962dd72b7c6bdb62be2c995e0a0a07aab38bddf4da78647b084711cfeb82745d0c70e851afd320eb0da85f1c8dc210494527a7f34809d9af15329b59b480cc0b087c21785f9dceb43c927898515d8272cb3f7ce8964bf90ef594789dd7f1bfa0f356790f84a295f10d25c0486caae67a2cf19a90bc666195197f01596bc14a10e24f6c5119c52730d07f0bd4e0ab0756ee82c1fb5781e152b0601542a18b514c52a8497206537563f2ce1828a41a9c48ce7dd8cdf1359018f1d0c9dbac3b5bb5d102c514ac59ea8330b604fde8d759501aa70c00c458c9727f174b4e2be65cbe687d8a048eef94fd5d37916a0c1ec0c4b110806be8b4d7a8ed7e7bdce5345b8cc95d3e2906cb88f414a229d712f5dbd20528550037ce1626a2a54da567eecd224ec63317a182ed039fbf0a28cb3c0ed6174aaa78db33b518b4d0d28ea8e2c4ccc1e5696254327448b6e1c497aaf3dbf8d009b83b5be5a1113906b4abc8328441f373425620b46e8cc7b195aef512506ba8dcf71ff06616f736af205d13afdc5f2e161e40a911bcc561f8c816e0b8959dcdee5e878c46fe97b6905a90292313e01eaf3d3e19390c9ccd2e5578300d9b644824664df55cfe193eda6e683dfc2e1c3f3e424c5d52e244a030a8d5dc9dd790df0fd79e6968a8b87a71b6710d568845179322656c70d1e0ec62b2243e569568f3aa6dbc83489acbe6242fd193e70120f2637a646b44a630d9dd0f42362c086dd7ca5a4f2311e3f5ce68a4615dd01ce147321f3e51597bea7f69908ef5bbe5a4efcdca1f9744054ac853714ecee8867d07e64ce75fd01ebe9cbf032594b29f3ced33778d2768071753f0797281889b986d1de6bb8c0afe24ebe0b968a4834c89c381da3102671d6af58c6d05d89f15d2f0f4b4ed52f0504cac2e3978b2c93b73a8f16e1d75c84990397f8762cb623885659142425d7267c2bebe0c2d27897a3e3439f714269c6a943adca0af6c3d50e8b65ef12c105c3cc72f6163ad63095a3020e886747614bbd6d184097963cdfcebe357c95d792bfe54c6833066f2868fc6016cd1a78f1a3a7afc56ddb6eedcce4b2007c5d4e757d5e8f1f0045a4616cd14ced2adac918ffc134b999bf918ee729d950bc66348178dc14c79fda5691bfc227964710fbaabd9121e99664bbec50df6df9181ec6e3c3621ef547fcb3e0c80fa3f2192249fe84bcf4301af1664b8f3efc63b3f5ced8b0d50ef70db286b6e4b8ba2cd91c3c4a66910402ccd2a0aa719d820a5b586446934627555977a5d597cd443262cbba2dee765cf9b131eca1b3e839c39ecb66466cf9f9f0605cf2aecfed27b0378def8f3764e0ed6ff16d8ffe70a8a53158c847ded05f2f1f4583f58a30930bbc294555f44129fb5ef48386d390b1b4fa2f3c6a74ea28317c326ad889213d601bc12d8f259510005f926a2646399e43b763dbfdee27307485365a1b4bec31a4f598e9fe7f0414c69727d7e99be29337c82c1ec8abac6f5ff21296a7daecbde0000000000000000000000000000080f171d2229f7ab953dcf35b76601f069c201ae11308a90f22b59864ee3cb8a846f7e07f1d03c1177abb22cec695c8337a196cc580be494e91635a9f983008de50f74b73ab55da53c660929574883e28567122391974ea9b07f476035220d4276fdc25179e17e4a177682136af8a01ef4435cfbc8a1f2a29a181fa98f90c9efdda77a97e2d81eb6b9fc835d00b2c1883293a08c13afe5ad6b7aff341bd2ef8c28fc32a2fd287924f591b39d7c0c8d109486aa040d237ac4b4d26b2a265315ae33042929c32b5c72491cec0396f0603b9b2343299e55930f52484ba28b1c0213f55544db4a951bd2580d5280d0d741a57b87086893b810c2e3bf57749e3a6dc0a325aa79d7874a63d6ac3c780f70d25864757b56fdd77c71b6e2845df5642c9b73c2ad95dc494df7e1a4a27a37721493bd34089dcfe3b9e4f576c5b6db4fbbc6a9316fca5beb3432bf68ad8ef75d25b053eba0e3aa2ace525bc3b4c2f3ebaf00f9f62e2ce909fd841b5e3a09693e585e774987d908cbc15e2effb7402038827a5175609bb655466806ed80572a49be7d376fe223b6cf64aaa53ea4e813ea7355eddc2ba3c45c9eed1c41de3b5bd80050123870d365a4b5a9b2c4995a098bb7c4351244e4ba1865e610a20dc66bbdc840527b497143dcb64aa80d8f5dad7aba4f46a72813885a770b73236df07a260bfce4804b2b0619e801b34d37630d2b9fdb21e2c2f175415474ff2c508a16691f74438d9213aa5dcfeefb7546b5267264c3c38a478daf0cda5df046246b9eff94480d84f63177850be39cf1045d80cb54ade7968acf0177fec64e834307d6311e1783e01dd4636e2451c2e51d2dcc77e75112974f7bc183430996826d2cb26301ef57032181fdee49e3299ece6962e98bed568d470f8e6ff86ab6c1dff44b604a40d0fa7ce225b5cdb7a20c73e56c432cd50c808f85bc7ce787d10cd56c609d0ece65bdebc12abfc844e674a8fc561a3504bd1a0fac85cdcb74e820a9afc1a087c9e29a5ae69e3f51f19292977143d7cde1a31eaccadcb09abdbc579c279556badf4664090c1491fd1c1d712f3c54314f5dcdab524bbfcac9a7c2cc3d9b0e4b17b431d7b2dc593cfe3f0ad7e2a319ad95969aa789e1732deeb6455f43e91b84f2761647e40528cf0c6a0d654c9d5c8c5c26c41cf6c76d8e4f38eef7ee33dc9b5e750b6fe5e1049694070b0cee43ff9c42b9f96ebe15bbaec3f101c32f34d5a0991a279eec323d4160799d2a729967acf4ae620be70447bdc16ad02e2182bb1f09c1dac23868f29983647029a300d2b905a682705a3eefea83d9d302994885675fb1b4994134b75681e17b883a0df9cd5b45d3dde05e35d98a96052c91b3ea510efa01d21229e2163bffee682a9f53c736273cef6bb10714fb985b9737ffcd187bc3895a099d017882145d0bc3dde99980fe444db7845992b403615d5394bd58341792fa8a28813157ba84882238ef12bc18b63f865331df2be169edc9ae5fc21e8a1aac1ec39cf8d479584383ed0987a8eb53704ef6b6b6e6e7db916ea376e5c5a79a92f3d792c862576457d914a15c283626adaceef14d177cb485fc4b477af24314b31716911dc78400271f67b69549752a853077cf6926f11208ae5d9f04d42c634f63c62865939a9c16f9e98377f5f3aa7ba72ba835aab23dec27ce64be6d86d99a8faa7d075bb8470254b4c32cc4e2c0cd693c37b5d88ecfe524fa0843bccdc80d653b9fda2397b572d27a80a298ba74680778111b9799808c3b0814b5b5b11d03d4a44543fd57eacd1806cd9e51b73ba9aae59a51258285d1b1ee78dbbd9f2a924abf359b63407a4f45edcce3985314043fe21300feff2b648ce330d5c33f2f6df22beb51fcc81baf0fce86041d6b789f296129bf9b933176a9c5ef1cecd8939ee34fc38171cb769f7721017d8c6c45a1b89209c5c4c04d7a3714c487be077ebd477ba44f26d7f523b59c4cdb0370bfc1ae1f09f7d64493bbe2a19c2488e45dd8faa1a215a2c95f040702da238c3d2ff77d67e4b0e1efb95e4e07356a94683b127c08f4012022bb43032ea67cfbd304b3743b9d99e84b7caef7919b98b6b23cec5c8054b818ae1e49f41c525aa1b335b1e4c04b83f52cab28817ec5cc87944e5f5232fa019d410f32236ac714bb058cdecd4695b64cf28630571a0be0c1f9fc119c4fa3da01fbf60e5fea6841e3cea79eda11178ba390716c241ef6fc00b06b8fe43d667bd541d8c8df452dda899ea6795dda38dde85a3c305b1912c9930f39897a2968679688b3dc9ef3ff06ed9192ded683d4c36cfb79d670bea5d1c8f94afcf82fbbae2d98369c850b0b742f4b894b29fba559ae1e47f93cf32ecbc67da69bfb148458c59ae57240084998546e636057b5f747906f78e32c511159bf0f3c90cc328a3c3d3e0bf39bf12c2017195e5d9690f5fe6856cc01b6c46ff4873cd3b927d3a26404becd0fd38631bfdf38dec8e3ed7a125e4de2b0360e828d3fd504bf636a79b4cebb10aa2b415391198b0c5e19016c0348a880418501180782b8fb0abe035e89e67edb06ac83a34f73d150485f86d549aa90f17c645c30cee1dca503f04345a9953ab17df319d75e9e4709ebfe2e7453798081725cfa51e7b09d6e81056dc89670db96d1ef25fd92fdcfaf928d27dcf24936591d4da3977332d4139bdc03bcd66945b0cec8c4f9dba3b6cf15669db9e66baaf3274477d1292d1fabf4bf9a716fc546c0269217fe419bd24b0593dafc561b646db7c68515c0696e6c6648c3cebdacb3f8ca22920601f1d25078145faddfe67d3dd8291638994fd12936a20a22ca2c5b21788c6737ac52da242ce8a5ce71e4517588dea26268edd9561b6dde645c7e9079a6a57ccafa37642a1ab9f2d9ef0d9b422c7d8dbfe8c31d593a1fa81d0175cf9241b0f9059fdbf39238a0b5d5000962e507d2d413d17b7f9c9a9d12578282e8e7a9b29c22db476aba8be73d5efd9049d8923dd2baf200a4e0f323afb9f38601ad47961e359fa6a2ec110faa8bf7e9f8bd952160c33448316a1ecde561046ae71ac9f94cc31851a4f1232d86604c3d3e664c6a3a94dbbf589fc2a061195b7d04ecbc02e705c6cfc58da864899faa2172f8b2a466ef711e2d5684b884e95d16a66cd7fe0808949160d8f62b6183fa98b156abe63ff64031a146eecfc2cde6378b7bab6afc1f903258f156cc0cb59fd6c89f6e90d3fd80142b3b9014b3e79c473eb2395adf9295bcfaade3572940af453d55f7f1f544afc176b5e69ca01677a0f5979f24a570108644eefcacd5e2503b78cd1665c3d36e4bbc326cf4231e39410d73cd7bc19c1d13715c3df079a2458e89910a2267a45741a0518eeedd232e07901efbbdbc3d99cb99bfee38e815e3e698a3d8e7101af0faaaabf2e724852a2940ac5b590f8ed459507edde772751ef82711140b98a7cf35d4b814c5244918d92eba439a20b191269dfdb8efb950bffeb415756f1dce6717b8cb6e8138833496e17bd6dd7a2250420917e82c02539046a84d9fecb1a40ba4fa9320e789989dfaa4f5cc1c8817d0f6f94c7eca84321f0236ca8fb9457535dd66c6bc02aff8a38a057527dbc5617ba57a2b195f0ac923e056f382bbab4fbe58514287683154a66534582fea13d1980181c830b993a941b8fc4c5ed48ee60644faa7c3fe7e95484bd77af3ba1df4c3411399c5cf2471c79c4a32bfbc658cf7d9fedd6f3f5f34f49b2c58d299b95ba335671a0aa9dcb5098420faafe3b336022017b7fca1d79d3c392a5ab6e3b73427facba83db3d73f5d59b0d20436ac9cdc81bf3013b7871b02495a80c98240cb7fe75737093fb495ae951bd834630003fd23c2ba648cdbf968d2cdc83d95f3e35f28907a4d459c6819feb73a963d9725e024719b2c4b287d83cbec98b4a50108f6488482b2e8b1ac5d840111a5d029193de3451df6de8092a3a97f56055c89273201cd87d424a656d8988bd58c8b8ee7dcf78e0ac728741e9ad021202869eb50c62411ee00612a0ae0588a4c1dcf117cbf3d396249886427be8365701a0460bb2f3a629605d1ea10146fbd9cd86f3b6f5dbcb596b23213c32adc2ffcb4422251ad7811c58f84d9886eb5353338b2ae1debbd91c7e2c7f30ad87f4315a77ed1f5a0edd6b7e65e081107b0bb7f4a46713a4491ceb9695e8d78e6fb7f9913c43cff010fd2e1288d76a9f0042a634481a6ddc824c915ee0c71e2fc90041d3f6331bf093d59594020a27d94f862ef946b0c3079aa9e0ef8c2d5e4b7f152f819342a69b4f16bfd9a7de29ad6da71ebca7ef0cbbd5cc94b1a3f2ccbf7aee6a3a9bf886d75ab7e527ca39b45e1e4f55490aba27ee4e8294f1a714024129dcce90b4655bb4ca15863d0e4b2e839d6c55c695a547e1c903fa3601905cae1ed1ede632a598d8752b4b62f8947fd551808f39b526ecc57327a6629a86efa978004f17089daada8adac3a3ede2752f6bf5f239e90a0b7a734411798ab47e94acf28763779b5b3f3c6cfae9b030b3e72662cce4a2a48c3621f8cff7094bd148e32e4464316ee5f05184f865ca375f1fbc1881a520b6b0c9bb8b9aa9a58e30ede69ed29ed5ef283e5780c6e21815f9e04e9df37b7963b0f18574f4d0d1b549a96a1044963aa1fb1ef32574a734a6a537fa25cd359215aaa957a123fbd83e5fb3c8d343c53715270989c6020dae1c075f98a28fefa8a3f426ce5777a4d65745c80abf80378956068b684c592bcc0cbb759aeb2e14d9a408125d18120c167e8954067d586f074fce00e546c9a87bd672c62efff40b7450acd186cf09d178ed6fbddb38ad108353fefaf195d6c403db972283eb59f3411588151386574a29661204c666a8516becc15b331f5fcb7b648715f869121a24d754115d5e8f42c8988fd084e4370b9229f2d77e65958ff43f43eaec600942bef4f6f3aafa090c7a6cefa2879b7b337f5b2353a933652a7eabec2f33e99e51b57df22383b8c6f10fc1089a837474c3036169a1b7446a56812df3187c425280f714f0cda6a0672777d4c872943b9efbc9729195de1c73571d1779f8394d2f0f9f69017e01d6c48121a43ac0de804fc7276013a25ffa09d4bd710f2c845fd46ad0b560a5a5dc9c4ff379d0e33853a7e4fccc6fd4ce9a0a6ba8832c1bc4be7f5bc35f63edd225d5472f3598eb3acb23e9c06af6bd95bfbbb25c88defaa60850c348c61443c17bc654850fb0439531556559b78dda6dee5375bc949c91273c214325e791558336bd79c0bf1401661cd167de7ebb08740e17c5111f4742ceef48c8b0dde8b0f106b8b13e9d07acc477647c8a7c956312f1d352babbee7a37a8d14609b30c25df9e38f7c3323bebf2c28f56d3f27adc22a28d9563c56177fd44ced39f8e9fdc28466e921d9e3ade22a1f904428d03b602c3df21562d5bd6bf3150a6439dd31b0f9ebf16632ddd2fd9cdd81fb55acd4b25385f10797b714599d1db3ae94acbebd10cead40a2e65aad685756977badcafceec23cfb45bf84b2224c45b5971a8c9b2ba389f920da92a00f174064301dbd1af0a9809b86bdb85e2717e7e14f0e9cb67f83eea054939eb41c678d564a0ec63d70e8679f173cceb06e514c76f1c3aaef3b1f7920f0465302e595417299fa3d1ac54572e2119cfe40af36649967f43d91832679545fb98acf52f20e6e306df1ba945758d2fa7c45b66204308e636823d8fd047309e914944f25e13c768bd5b8549f0e93e7b380efea944a38f71cef3c502779891a8194e175007a0b23b52f441a9ef4b3f1e94e527d20a2d7107db38dae03e5f116d5e817c54478394df763ec8239dde15bbbaa92b7a4cfbde4365018536537d0b56234e4df39e0ffbbb3dcbcedcf4b4f69c7d2fe957a9ebe60a10299b00767ab29b52212bb262e379fcafccd3ae943ea65611d793315a9e3eb264e7ad973f9f0516d49b5928f1406f71b89bac8a3d15de98c1f84b2738197f799e8e9993e6c180d9af10d7d59883aae607005c197ea9f8ff904889e9ef4ee23659a198df6c2a490cab1ab213e7eda2cc7629ffcb032261d60cb305ca31da6557004fcd5fde8b0fcecd947ce84f8ae80195327c23321e6b0504ebc7afbd5b581b73c1eada80eddb8b0609502d062206256bf08f1c2179db4344301071ce20948c38971712ff66e7849de3d9f337dee2677c4ed60729daeee023a478098abc2e5e7edf1076580a1c0dcf70cbe000000000000000000000000000000000000000000000003070c171e20e3dabb5967f4ac5e020000008d010000000000000000b27ad4c29dfc4b8bb06b783826d3f4ae000000006b3607bd0f000000000000000200000001304d8d600764656661756c7401000000006b3607bd00000003cb9de8db00003a98157463703a2f2f3132372e302e302e313a3431313034006025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ffdb9f1a6824d13f450700000d1b3e24f2ec2eb46a0801000000000000000001000000007a6b5dd434051cbe20b571622802977eb0b90819032cedd6f827fea7526782db0cf400f13074b76301dcabfaa03d2039727abb24bf6edd9c43eaa0868069a08ee0fd81ac5c74d64e284487a0a5202896c7317679daaf94f139581cf3f79b2aaa40151c94d37275eeffb61919fd4899bd071a04e7750131d544e79e3e3f06edb92052acf3d245eeb3e37585f7f55a47a76019ebb879bc92120a9cc3a1296cd3ccd814ecb2e6928f6cf04f112eaaeab6561c8c346b35ae27b92debec2db57971a53de0af59d060356dec936b833a4687c4b29fee9e407d5700e822c37fdf63b0d49425bd8adf518264a648e5848ac7cd242f6504452926eb5907a4cdee0b179724ec8141ed7f1c7b5a8a17b3665a26372d7dc74fd9a6ee6bcfc64e514cc522e1f289f65ee9c1395ddda4dfc2897361fcfaf43acf4f67b4cf78b21c84a787670f24f22c48e0bf8d58f1d95a7d521a2f60d69de9184b48bcad8761a840c4d0c757109de8c17145ac90c25e039fac7e9a71ad6b22f3cf4ad94bb8c34a0e7f7e93a2c29af2719950891d0b13e7d77935cc1caeb6dac45c9bff415575cd1fb3c50e2db24641cadc810e63fdb1058b09da127829e52fd5dbe984ea2783c967eccd6cd4f8a30a7b82cd2331eb8948dd2b97d348a9b70ac650bdf08b9414e32cb7e8e8e94afa49a428a418fb64881f4687e78f7bcf2e30541bdff15b8ce71b74f62cd3be738b1cb2a7d36cb5d8ddacbcbab529dc482f9c34a08cec37081182e393f8bc890308c0b4e47854e8aa23525098a05829d39d5c3b8cbb573e781ccdeaebe4ba93d970a18bf5472d8b14d7fcfeb27659613d19257a72850923ba60a99c1875d864e582987c43b2b44b08c33f7f73d171bd5fb173a6523568d15ebfeb31c4ccba7799e68a6c38b54756226cfbd88f926a5c1e4ec448af9ee54b35f3d8ccfac103305fb901d5a0402eaa462cbf992efe3745098c843e65d0e24a134c8dc72f48660821137d7ade44c8003d371d57deebcf02289976516ab74cf56598734459bbb1fe7c269246695e73626170f567478312195aea15383f6cf1a41dfbe15ceb802f96c714c1c67e2b57271c34e43bcce2acc0ac9ba5689879df55367c0933b240d5b2785370e7a4546233081e4e4b1de5fafafcf5ee5a4d14740321e9c660216595c47cc25772c521794fffdfe00b3b496a2897afebfcd3712f8ae9ccf902f73986850cd88c9eacbcac3f24bb6f073252064b25af3ba26d374f994544b82ab6f53262c86b5e4a4dea5b306995dd0ecf10e1d177324ba7e68d26530901e620c50716f329205b4dcc02c251f5974351036e60e0d22e350a456b9a53114991cfc0392e459d49745b28466ce9c1b4814ca100b4dfe895fc3ffd8962106220e7d1f4cb144c31868ecc45fb662599e4d6eb03f862b35f3a96f1ff6df5207a71248ea3415a481b8749f4f043ec2cbd14c0dd689f179de8c55c93e30620024b8d9d881377ab3a9007a451fadb9a90747dab5fc640851f60434595435967eb4deb8a444da826942bbe308eba3401aad4ea1c0a17bb1399b9cff02db0c342f38c8eb688b722dc6e305925e01796c9ec07dc99c5e59c2dd6dc2bbf5c67197e4db7ff9cfe767feb3e0b48040d0987eb01b3e2e075b4c62e2dc8ef44526520d4cc7c739fbe509da3cee555657f397866a80c77912b0c492c7f5c23ef2d2d90712386f24a9facc6a07444eb5d769e4b0ebef0569fdb63c817c9c527658c3354545bc67cf5e4601ae584646827ac6c095505d5fb2ffd1fbf16ba16c280a4e5efcba47a69d33d49ff02894bf20f27e56ce93a0816e146d2527f3cb32caa1bbeb877f2ed335176b79dce2f7eda83d9bdb7d1fb013eeaa5277fe727f07ecf2c428f84a193afb25f2d5af1e3ef001b8042a2f1932079ee4687b7e8b46006f133a963f179653e87e5776d8583d27fc96d3983c66da1011b11301d1f487b30ac281999ecad58bfba91c0129a899ae6dfed3760095e0daf6c462c9f7d89da3cc2dce39dc0b3d628293949d976cd0b22d1b69f2da93533ce16c854d6f5bf931df5fab4164e95610199e947b176e971f8f65d7210c3883a85ed84d7a185dfad138e0f688292e350c84c268188f2d97ec5dbc460098576ac89753a0e2bba886e062c99d606bc3ea2361227e649a7db3d842ec8a8190c78edc360351dd320f09d8e62af951ff1e3e3d431d69c24a775a3cd195a1f699dcd85e8efaf419a09aa1883ce4a7c701aedee0c82b84a9b2bd7482e2891ea7618329fe7ca7f984b0c101440f1b445fe71f3df8e53f02c01110220ebe803042f11bd3cfa38905e3ae737d884acd82896c910a922a0badf7e83aae89a7bf496f7d8299ee573bd498e7619831cb7833d1fafee56a268597ab4c5225c530d569351b25b83da7a4d08f7786518ee0bdb15eca66421da05df508b5b317bae49204546b4544662049b8f25bbb51e73e3162175d26f9833ea63becf4712991cea4d99d241d39303034daa4900d61a180c3b4869d39e41113e943a9c06c80e5b5102cc202001b1dd8624f64f457da246e8a9eab0a2be262cd8c41bb342b212279e2f5afbf49f2eee61c2d3ab4192e2d2ca9a39b750e7a4cf3b866fd477671f1d713332be42763cfe840a63161c9eef8759aaf419764ffacb8186a44ab9c913a65c0fb18b314a6d86ade61958f86986e0f667b009cfca124694d04fb289298f059a65d12fcfb901e3af7cd015adda22d89594aa70a35cf9ec5eb885153323c993c080578df0f7adfe949ddc9868d28d600b6839f288b2d0d9412116356f9fcc696b045b78e41712e99ee2487a781004727510b61dc5162951d86b1f92eece4a50d4f18d079468ceae7782b083736fa0f9c5d34416f952f11ceb06ec4a30bc63760d6c20dd3624d029048c1bc945deeb23f92ea2009b47fe81d7507ffb3bf76609665b684a484f79cd71a1d3a7cca9c225c4d84b5b82605397690f75381d50345111cc0559302a9a032d2a8b80841c5f4f49f09d48aebd845f582a66a6b531ff02ce7b5829cc8e223a42a5931e3bb3e599b36dcb6a8e1ff805eb70d15f983e95975358c184313244386c52350ed1003b5c9b79eb91b9b0d74c89952563c9264ccef27887a5344d85ce87eb47446e8f7efa3dcbcc5c406908bf82434a290519e280f5854fe567a02260e3c70c43bc1886f31868efb91d46b105f1255e3298c064d9a3b1474cc2eba9a9f2b6ef0a0316335c1067098027a5468274b21fc730563d74a2309af5becaec00b27b0861f3c4c6220eca39bc87293c21ea3439db4b8c33237c230d59da09348b17ec248b0734a33a9e48ec4070210349e10c92546a6d8a0edf5a5ac8efbd34f59400fa22605a6d852a5a07071b4865de6618a31614a22addb1649fa2c9c75fb016b3d2e8480fa38d07bd57d292632e0db63c7a0abe5c0e32099aac59f0a96fad421dbb355e15e3feb0832f283a90d01e8417001a672d0e8ac62dcb739c0ba386859ee60bd8ce79cbb37f671c0ff814f5b67cf8063ce90f642226ecdfd3849ce7f9d629123485c654d6bd4d79b59844b399e2d400b7c445df382303429cc2e81a2edc17f1640620ce76e5c87468790a53d514d4d31d0ff383bf14f81eba2e073f5c9c652f9d043af1c3c3b361cbfb95fe43707f60559412e0fcfa26f1e9ff569b26eecf8598199291c0bbe80100422af918d3007f003eb5647dd3bf457655ecab23a93cdbdb738408f0c07a4e51639128c9c1fe284c06c160433a7e9adcf0cf92d4f015b65b902065a07f452508dbd52385e7bd53198b46c28eddeb4688fb30dccf5d772b9ee37b0885ad0a1eaae63b9a060430f306bd1249a843e4278215de68e03ad76b790f11d3d0133d221b748c4919133181155135783b2bd963c5a9ed654901d2aa0af99d67e93900c1e601868f4bc8bd95078fa9b9e516695cf0a374c194b1db583a1adb270884eeb616f51450e239ca508d75e892985d2efa88379995c48b4c6783eb6723fdae5fb3328ef421905c269667a23f5ef6991eb1d03628bbc0eea11968d8627263c5853252696b455dc13adf6f96c10907b0f95716c14393fcf0adff4b45466a0a73e4637ed434ca02d895e28dae89b81cfd1fcb14f26fd40870311cd5c7d0768140a2ddcfe3ae0688add35666abcfd8e7b198b62b1582f221d465658706261af499b597307704a93497dc7121293fcbad005ae4193894bab29245264496c3ccc5f4479fb7be7d1c8376a80fa040ea0762624370c3de1f06b1d16c0da5958d92c588b3d452485d95c1f7c0341570fed91c03903b5e0a1520050d64507c7bd31f123e757ed63d3c5f228878d390c63415a296797c5a1689744d85eadd98b85b0bab54eede21972157525303276481e4cd95b15307c361337dc3615fb97314db822fd72357c595d99f78ada9fd7921a4c7dd7a64e11afe4686c88462e35f04fac918d45d3922835b900171968e84d47ca8209c93c56ba729c4fd8835a4235c86ea38a461cd8f06ddc90530df395f2b1e4056dbf3530cd3f19280b3e06589907f1bf046115d097b8429e49bd155e50b4253daa911927d7aad9a42de25647f6af8caa0cbe776209953c3f5408641f08e071340cb74d30ab0b50a337d7e8e93bdc1d00204223a484c66dddf0d1a7995ebf8fd24a1bcccdce2e8f9474d737a868e94abc4d5415ca0d40000000000000000091219212b2fcf3deb9a1dc882540200000055000000000000000000257e39673f3d19d09114ae4fabe490cd000000006b3607bd02000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be0728058103800100a6438caa1dd2939207000002c73e24f2ec2eb46a0801000000010000000001000000010000000001000000006b3607bd4839de3fb165e77c4219826f6d79d26894efcd38a2fa44cc000000084ee962a78c821fb7e326424d666b58a47338392170db878b178a8d43d2523f0a0317b3fd766d7e015dd02689228b57ccf9bbd44ce789d1ac941552f3fa10c3d002cb6e22fef06dc83995a3d228c8a22b5cbf7f1d381e0fae1cc97dee107170a6880ba4537f285acd86549351941d8bf8f25050b7a66c7f544c51412ac05f9346b666e0f8079170c900c8ff3146b0b45282a218508dd152909524645fc4050f098ce12fcdf32da9f66c4c1c5ef99889f23fa20084519bfc42b400ad9adba1db57e525112f6ba409031e28d95e74971c68a0094b07b2418efb574e7d6f0bb05d95663d2e28de976e2e5725082fab3b4cc857230c59e1a81b3c550cd3b7c64ee642fe17f585359ecad0fdef69b017084688f387b8ae49c0ace9b3e21f97b36097ce2f40fe8c7b0cf1f9c9fb64e55496e348696f68e88b91865195ac17d17fe2515ccb69d360f7a24cd99af2e55a2a28d64b845708a5f66e8b7a21fee24770baa7aa9a05b949329006df966d4816fc6f10ca66d9b447f9b95073a47e9d673c48da3d2071d82e646ae10a494dbe94885c4a485eac374dc55d355b3477ce10a6573a443d65177bbc146d367b45a217eaccee934099915a8b3f83cb1984e688734583e5516bfe7724e4998cca57f0283b48a75f0859813711aab5282be943d440c05f5ea9c5f870ec2ac764d775afefe6c9bd669efeff0cd806fa5f015759551d737cf46782cfe069fada510b277fdff08792009a3709b906a212f6fcc788968da9df6f124617c33682e0add4c3f0f143fb5a2da5429aa284f4f3ee404d4c213f60b2fb3f79be269bb985695c6c409a0ed8c3dd3727e06ea5ad5299ff077de1a1ee4dcbdb639edbb66d4da5a7368b375feb37535bd3ea10195676c994904a568d9edf2b3a6facb269089d2c7836c0ff24b1cf780700000d283e24f2ec2eb46a0800000000000000000001000000010000000001000000006b3607bda435fec10301893f80eb98e31be742cffc3de8667cb8783be062ce724932ed0e55925cca3eadf79e02c3df4d04aa073a6d71adce078105f0d385f9aebcdf3fc1591ecb0f2785737b8a86e522c9a2b044ad1a2dcdcf3788ef7c3c573c9ab120c149b10a25f281516a4e73d531d6f42dfe1459a3a450965f62eddbcc3159ecde06c9c8cb5a89fd6e4f546881d70d7792e6870fc64ea7eaf8f6909e1df33aa09e837bb23b81226209479cb418538015a516500ce8ddc20d02d1a6e09dcdac5bd1a4ed4088e6a471db13fdc7311cd7771ac056dad27ec3fb1f67b2352b3f30e8aee651da8fab48e00dc60d96538f2fc11e6c9218688f379de34b944bce6de6378bb8bcffdc5f9899380c4c925d3f15918c63e9a9becf255e6fe31c4a1a217e1dc0cfa40ab89b8228a5f48ff42c709e26e3a37bd80f24eccbac86b1827aac01f133a229f99e7143b2f482dd13bcd11d88f7abcb6a6d28e38103a39e7a4b7749e3ac61b3e6c7c05ddd0c36331dcf3a0966215de4f9cc4baa92c8fa4fb69ff812b185b7e079fda5fe63a66c97c918eadec12f55fd1bf78bac069ac36253f766fa4f778fee06870f6fa50e0551640264557b4796bb716d7949304472d20c860d372719eece035b0127e58553470f804ba09e71691da723a67568143ff2c53dcd8cfb5ed937c959af335bd336be1d0aee49ea9992c0631d315af929689a4104fd4c2f0b03404548475ed4c498f0e90eb5003fdecb90a323258db889b30c1f2cc7f2ddc72497e05e7450e1571135aa23c9224838c510d73be3e77e3f13aebf2e1395e1831b9f88076fbc8c67fce69e4b080a9b7294e7af930efafad0d6ce0358f699e9f6402586a3b03e06b4fdf959c98219ba2d687553de681d427cde112e624bd3ac8f0d5c75264bad69e454e0a931bc72923eb02a7e5410be294f6046b8298009508ce99a97371ea66ee3a5bb573f2f841d10e899ca5aa787c4b7824b2be7c4af098a1385c2bfe3631f8dc9ec13377add0ddf1260282e8f79d1b1afe624650b50cf2b5d1f1eaeede1e649e288f63ff31a0409c3b8c438664166c0805849fe61f5c8820e3f89f55fcbc9aa3221f6377a340533a395af172fe70dea5fd843547065a341b87741091d530f030a8a415f47c06139d8ec8ae53f1a817145463efa104b97bb4f55452c1b6aafb14fa6d25913a29214256e6fb8d5ab6344c17779748e4ee50f8090f3abdaf0febffa2aa3514af33f200047daf87cc4fdedd486c80e538abbbb0f0785f9529f8ecae8752f3184f38fb4254ea6217a25025b8a8e840e2b4cd50ec8093e221343bb23a0cc595f7f1d6b5632ead11b6a1b387c2de7d194a696d750dc32e9bb8e4c5b4a0c4b2abe55487fed4a2480122437c2a1416b46cb9b9c146688d46d0251e86c098ac585d4d8c2b1aa9b707c2a20511f24d7b57c05111356e12a628cb57acfd7fbe2ae15feec4e0447df26c50a2dd7adf25d9aa026dfca40fc48d5e7438840240f4663f33aa09ea8ab85d889e70dd7379e35c7d27bf049430f2527479020110c0af9a0b36b3ddadd5c25acd5c4cdbc6508a47c70a83494dee078c793965f6cecf56924a34e4d1e88adb61fd28ce7b51f552cfe5b5a1ddf79916e43e48d1163634fc7348105b1d75f54e1ba9b4c5c6750bea0f0e897e4112de91264a21acd34a372c82621414e11715dccf6df039eb822cea57c06a521861ffbe18233b7ff6b982751fc3a6d508952d54dfe29747c0b482408119c8431d7eb4a181f4acd2c597eb471d039a0b6583c9a219df2a00477ef7537ff51b4a7b683ef4f5599089c88ab572117abe807a2a4b37b0fd0429dc760063bcda140c487a84cd7f3c66b7ec90cae52c0f716974de21d3b91701188864c22860d100e9c49412bcb985e2cacaf3e881eed5816fb663d0df36db1d3ad1e8c123ac1767d82d8c74a3b603ea5745c51652361c19236288832683fe70ce142aa43844b0ee694dc450614131d6477e7f350da1b9321299b1f158a23376b2fba1972d9bfbe8664dcdd151c48c8ce66d5eabda6f9b007a002e1eb65bf79c9b7f6eb1a4d57152411882873345cc14f79128ccd90fd0c08d0f28a71356bb9a66bd3be0306322a629642e323318be8b228a941c649acb6e35db6fd802d4f4f346882e488ec94f42ad0ac703f158046c8e4a6908bab523e7fc1c16ac6ffeb8ee99d447d709a2721f4113f9d5be740edc008ef5f493ecd25bada251a00f50677585a9ca827e4e8c1de9b4b17208f0026b3021ad7da3a4fd8c0b7b3203158d0a50bbc09d1431e93d17e6df3d133645acf9aae4958c2678b1811a2f486c6b61055bb13a0943bf0455bef3b3f7bb3a7e28d4ba56fefa639406d67e693f3bb86402c81ec40f0bf2f9577b94530e552b2491341b2a94d685a2adcbee28d2da50af0a6d593c199533bcc45864caeeee8874da45ef14922c42b77f4103cf28ab1c2b555b918fee0d403679115095d799e1d79ad9b0a72c5c2da891843e045129d1da5f96244c465f15c5b7323e75fe02b3a86a2cdd16a8c6ac1ec9c9e0373f646f390f7f2e979a2cb4dadc2152af7328c02fdbf549ab68c34f0d56accc56524ff99c2c892e8650ee9979886dd2bd9e43ec88230f0910a7ce604a96c57629c07c34a6a781ab36c192b248d11174876d18b80333bff84ba7b216eaed4f4f82615c13323f8834f34005c7e3926c021e509b2b28d8f8c427c0594d51653e5332422e01569e77b8f833ca61d1253adfecf81082a1169ee5e2852f7b21e1014b29e94823815615d982023f4a09e2b46ec594013510de587ccb95b1665f7e55990ac600e3f802664934e183ecd3ea1b0747c693bc77ebb4c79b0eb6e77e2dd2f0f779dc423640cf6f9a4e2937f559233afa837425fa0e52c51005ae9115fb2ff99dfacbf38287e9eaccda74d8619b9b0af13896b9fc5f112ae2e942288da8107cb80439acc73144296f1468da42dd2641fd93f2d27d8d9301b7a02b01af9dc5fc07d91ed61866fb572835d129299c53efeec406d8700f4cdb341b366c6bdbdac34332aa96371adc4c5f2f33e6acfd64cff6936e7d7f6db3fb3e5e0378cb0f1ffda07bf96d00b6123ee78383cbc89b97af1f48d8acab0afcae64eed2296e15dfc745806498c9be4cff9ab3f6abcdb33b82fc367182386cc53e8b67dd8af6bfe5e2e680945ceb4e43572ddbddec74bbce5e9ca308df013084a4494b83ba29d6bc08fc46dae04871a377814a235676ee7dc29ddd3fa9585e81bfd9e6ba5a36f8435cfb57aae521e6f10f3c6d76320380a5bce0e63301ced7c4aba8899456bf317a313c5e2cfba6a7e5a631cd2598fa3419f86408a7581eaf6721b946b447fb8c51da159c9c5bc5d8c6c563a34b48f835b449cf72ee7ad8dcb3a22d933b5e977514410d3d0fda718c967edf7112da5683c2307bfaba3f4ddf5f83c52c2150cb51dcf31a40599ac46ce55b4ae1bf31707d340687be750352f158859791ad85c9315b86b4e94e7217271527ac28b0c5be5cd63a6b65de9c729606447f1d2533f6b103542ecf0d08ad7e687ddc9052ba3b509be99dce47a4e4dc4c8676a5fa5901615cecca10a8e5ecc933d4c924cd76067a57d2642895175ea4068d37334ba80bae0279470a824638df2fa8d782a8850394e80fd1a06777b36f5376027da3ae327014e8343565981664546d1a993f2c17c4fa062a976cceacaff27a937d6491a5b579d709bcfbaf8a6e8415df33324ebf947595f1fe773453298f47efdfd2bbc00871923adf03484da4451858e01530962931f4e894ca032f30131d226f7ae0779d9f43060d34a747169e0c10de3a356df531465e0e1754be71d4c740e47e18f2a65014cbd089d2e9378ec409cdbdfd7216156a4089e991b979cc854c07c3a8e741e787df607400a7a4f935531e2a04b3d80ac025fd5f71d848c943bcf8a4949392060833fb9fd93dc4b5f5b918d5efb1c7dad25175997df7c89a57c14d7017dca756733698a9a3d9d69013a675317528aa4753ba208a8348b1a927b2c626a20d367dd63bbb06be352656ae87b1f9f27ed0288609eecabe3c96e26bfb7d8bac8139167bcf102a0cb5f4ea3c1439a23c4be059321f1a4a9a7ab219c62e711fe1f9fb083bb99d31976369504d7352b1bb5ec99a290e3a62994da3182a00d29f698dffecad4650110398578c325791b9efc0bc575e6a46b3ee9930bb7a168eb1a8145a2fd23682042f61fc816ba1ca35e569cf3950ef0ec6914574ee317302e1ec67ef55e06d7bcea6d3ce848f1d08850467c57b799da10b34693f231165be8fcfd6d5d3afdd35d73b477c9a7286f931c3e5b339e521cfdd757d7c2d83d61b7dd7cab09be3b3c2f31b984812f3facf7105ee558542dd70d732578d870eabc47be85917541d675579aa8b8ade764bdcbfeeaced2c97048b785faa7e9cb869fff4e988cae3eff8c29fdf723c9f1271de022bd769b19c467a7ab92e0e1389bf40566751b1d5b36110ab60695c987319b4bb16872a640152206b52051bc70e21399323c9dd7d18c8bf447efe2aecd37cb570b2c04b7d922b5c006d7a0d2e4a7a3a3a8c9554f74c298dceca7203cc59372837e57e8f104b36f3f61cb8e0b718228ca0f8b18dbfb268d9eb3b5bad913295c6575cbe3f05a658299d4183b7b8adf06132d47489dbbc900000000000000000000000000000000000000030a12171c24278bd0bf6fffaed5
3e24f2ec2eb46a0811f2717ef2c0f027.evidence	20831	\\x0200000090010000000000000001b6c5cdf31833059e5b2ca5d26dadb93a000000006b3607c10f000000000000000300000001304d8d600764656661756c7401000000006b3607c100000003cbd6ad9f00003ac3157463703a2f2f3132372e302e302e313a3431313036006028a20480027b01a60380014da80602040000004dbe132811810f800d4000070007636f756e7465640e3d2287ba642a463e07000002ba3e24f2ec2eb46a080100000002000000000200000000d9996f7b005f58fd435d7d42fe15980523ca6c98e07fefed000000083c1d720a5a66fb46d8db627d7bf2de029a9ecbdf0920b1182a7cc9656c3bd715324f1b35e6de8f3b4db5dcae588be90124b7902f8cdeefcda23ffe6f08b879ebb946d99a2de0aaf93d1f0f43af1579883053b1d42bc1a775af9df164a2e3052fae9dc7e2a9140fcb29973297f3678e5ab4b17d24abeea6c67bcf939ea24bd4f97aac23eb46c51b146d83402b97e97cfb18f905e14093fa2f729f1168de3fb7f974ee3e9352a0bc44ac2166359a0271d0e207c3667fefb4437281235e4397955b49b8f27382e9884e8dcbd7f1b864785094972c7ac84a55cba7c45665a09dadc5fc51b008beff1032014bfb9b091bfce84e2aefdb7c155cebef16e1e13f2cd5b811c9a485b4aa176d357ee469860a395f0cf498def9ee49b7febb57443d0ff9b5fa840f272c9a25eb0d9a0ae1711165562947aec3c84aa4cf6c79606c57207d0e2a5209ae0d60bb200a9180ec6bc4fa37ce85474fb55995377d6032125cac735df996ceda3ad4080454e77bc7a8375bcb4ba4bfe3b6902839ed3116da19c10308aa606d5341e713d72ca9c75a5fb450209c4004962745bb52e773370d2fbca1686056a7c503f6152b7cace4444ec50c6dbe811768778b993875aa040c3269247fe81702a41a40551f1027064b9109e5763aeeaffcf6796824c925976477be8fa48d30e68d25ce5430c12c79869034976823a6a9dd84f598f0117b93ec53d7862b18e535bccb6e61ecc56a24c7ea60b72e03529dedb69e7fc4c561626c5de58882c76084cd9ec93d2c8d2911dfab78dedc1b29ee490c6fb91cccb8b6c0f5152304df38a60bbc911b1dbd549769a2f69e56104024ad5623be14900418b09f4e8f30e5afb41b5c58b7c880ad5e716f20d5913466157e3c5493cb73993c67592a31bb31d75c58c10538d0433649eb236db78f
3e24f2ec2eb46a0811f2717ef2c0f027.evidence	21699	\\x02000000550000000000000000013af8f74476d79abd502ef34e913e2f76000000006b3607c102000000000000000300000001016024a20380014da40602040000004da60480027b01a80602040000004dbe07280581038001004b63534cb0d5fad307000002c73e24f2ec2eb46a0801000000030000000002000000010000000101000000006b3607c113ea2ffd1cd765f61832d3143b5a8d19a4be578c6d705201000000083ffb30614c25c7df61508521bf10080bd6e213ff287a17ddd672ced2279043b2c887fc2858f6081cf83edb9e0decf8f051c90b7ffa3eb17e87f894f4656fa0c3a7e458ff2b540e70ecf8615f9fb43692b14a472cb8d2084d5bbf8089366f8d2fac4805a5ba5729e984bbd124b3340e7f52d7410e65f6ee97c375c3e1597dc4d2dfd6fdad05fb3f8b53275fbd69539265ef47dee4a29faa93e610029be4dcab4cee9b139e93e8c7f454c3c3371b5221a4c6d9a0c277f0983a4d74d991bc9a4f17840b1b0e760c121558a1fded8abd7e375e0dc8ac150b2b04173146d89bd750a998cddd63e59c70c3e575190626f182114cc26c436292d3ea5544bc383afdd20d58fd2594bd2a802c1ae24672beaf1e5362c0ed1b6a2e741770fc6dad3d58825c46d0ed091204da28670b1572cadf709e480e907b95fb8776c658a95fc4faabcd5077e0c7cf4be5a6fd7aa261349f92263dd4802557e8eddbbdac9ef9a5cdb2f5cd03ffcd84fabf317dfe786f803e60a9f8ff32d95f6c7ec6e83c49f0927d75c578b5886890d74728dfad00355872d36539308f479d714983f9178113e6f187c57bf23d3c6993287b523835ec00cf5df7b969bf0ace19ee2344e4094cd72fb15e3aabb40a2740c4877c508e5bb5afe56028a4f8f6e9f842db46723a56de35ca494ec4a42a912633832d32e3e0898074315a8f2c9446aa527f87372829837afc905860518ce0ac626ad4a31583a46260bae79b6a14b5853677f791c17f82db0873ccaf5dc034a2d90c4704ba1a4433056cd11b81596e08bd0f18410c43b5e8546ed2b3d973b71aef329453d3f23802379677c64f578fe3a5053b9551066a7cbe0028d190086884af2206a4508b0b20e963c44ce50d8c983a4bc199201e9b3e75ae9443503649e2d8f5068eed4a0eb8e3db07000002c73e24f2ec2eb46a0800000000010000000002000000010000000101000000006b3607c14e5dca7d0083e5b2dcb92b629acd4bc41cfb6e824cf09f6300000008306cb55b5c1c40d6c1bfc1a24f7c41ae432426014ae8a8631de8d68181a4cbfb220a2b8b79a6e61745c98453e6091f2185bd378906b22e84c83c71a7a4d54eaa06bec93ed148eef435be5f5f7e9063a2c005f5e27f56dbda5f50bc48ef5c2d4fa30395d21d47b14099ca2804193b39ca0e73475334419c0fc034682a27e059788182c6c2e5641f2df67d1c098597eca497e6d248cc1310113a99b3e37fd562ad3b1ade976f85e5a2ccae301ddbb67654508629e5757fd85df6e50acc8524045b40880e49714959d53202121941cda9533b57c3d6e8c069858f4cae11a9022e80386416c25a4f576fe7f9184014971a903905dade2dbf53fbe3fb97722244185759c37d1b4383a92f4d34fc541862e26a2af52417c5117b2f5ca26c8ff1bb7075677583589568dfed3fb467b6b578aa872976cd84551035125059665b80de2c5c4f7b2bc7b7e9ef5f88fc400bfee312194854d6582cdd24e68334a06c468b26e5b1eecb3f6bea3163db0cc7da1f0535d2bc1da986cd8c5503e432106474ee892995e42e722730922205330cea40ec9488413b6f198403839628c3ae195baaf684333043a34dd3f7e71eec1ba822ced72708448f4399ed08c75b1b3b6def775ea0b131270bce45cc1c75dfc36f75323be1cdb1220a85de869cb4764a0cf01dc5abda224c33b4be764e04d96d7c7889f85160843282e4653adb9c66534bd05182a1bb6b3820e3da4cc26a5f52ec13f86d01a63ed7bdd9c8021b0bb4d75604f596b960b92bc4cfe8483d690069c83abca38510f213641083bc74f08bd2dac2722a47f3aa85c0fd6b4a504f53f09ae680cb5ec7add79d3d43f53f72af8ce0dfdaa67e213c14797acb807a5f1c491e1e5467dff518e0241df566315b2ef7c8f058a947041339de1b24a8cdbc3fc728585163c4
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at, is_closed) FROM stdin;
3e24f2ec2eb46a0811f2717ef2c0f027.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	23245	1798703042	1806479042	0
\.


--
-- Data for Name: evidence_words; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_words (id, word) FROM stdin;
1	2.16.124.113620.1.22.0.123.1
2	cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d
3	full write ST7: procedure SP0 (cold start)
4	ok
7	full write ST7: procedure SP879
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.history (mark) FROM stdin;
1798703036626471
1798703036657490
1798703036674050
1798703036984937
1798703037064077
1798703038668308
1798703038863817
1798703039006399
1798703039169982
1798703039343844
1798703039497051
1798703039623862
1798703039848221
1798703040232124
1798703040482277
1798703040795163
1798703041108392
1798703041488241
1798703041932804
1798703042516711
1798703042740909
1798703043251989
1798703043963863
1798703044028001
1798703044093939
1798703044654212
1798703045161651
1798703045683621
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\x09dcf82ebee432a3c8e27e560f8040f926b82da9c1c1b34ce28d6d95de03c9ee	\\x86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\x09dcf82ebee432a3c8e27e560f8040f926b82da9c1c1b34ce28d6d95de03c9ee	first		tcp://127.0.0.1:19495	t	\\x0958408d298b20fce17d72b2a0de2355042480816b3a3b95099ec18fb8216bd9	f	\\x308207b2300b0609608648016503040312038207a10008683cde17d7c957e56ba7669948b20d24a76d762cc95563d7c68bfca665b4d1dab40bdf0e802daf4cca1bb7e94861ccdae43406111f261a589458b87d33f162e474fc3f984f05404437f389a375cc0ddb305c906a25a179c8a047c7fda165fe36385d843fc39e0bc79e8769fce315af5c3b5c9e04db66c27deaedd3f157cecd54b7ce359dc517249f12a7d73e3493ba6d525e525970dbd6d1e6c8239ffdf5feecdec3d715fce1fa607f56ea475531e0f82558b6fc2b8e3cc4ead824691bea1b23e54beb43e60ae41bfdbd2003cf472b3ced85e3c32a6908801aa8fd98b06d10c9a6dc03bd16fd134390ba7e480141bd43a35349c435271e984a55df09455960419f6db1859d7de6c6a745164160a83bcb137a91ddeddcb6e235e759f6b137e929f9114098f6f544283546a0cd7f16d001ed34492a1392115709f8d2a6762ac8fd60d7c62f19dd28ed4eff54b6976adacc5909b9f0c8427538ace31393838e89a9c73066c92915f748830ea0a2fc524614411206d9cb1eaf7b234a7584d0008857163eedd155b0f84134be7aa5829aec45003073b72f10f093be2159a669143c49c32695c378f4351b938c8f10532d1a9024726269b7438d56b829b74647fde95463116c77bebe21ad5fb0900d23dc698cef06f3b0252366aa9f8f6272f05c24dbd12c50c93fe868cd0be182b0d6cb47d107572c69778f0416a705e6d6ad0cc9ec9e90b4b38ae74fd90a5df4eb920c496bfacf568373a9c3815754d30daf46a0b1cf31fd3c1f91e585874726bb4d144839ebbfc777b3f2bb3d028adb2f9da425a0f61f054f728631a1a09a8b0a84fe48a945966cfb487bf295bb58c4f2e2555dfb01f94b42029b244151f96957ab643ea2c5de5fa7a51b31aac2cbba0f922541fa7b6f25c802e2c231801f5d7461ef4d86f87e80995c7ccb300535aa7746efa97b7246fa752cb51644e83decb299e786435be504b2f4fd7cbbabd5fe1c99834a1ec843d3d0c91d4f43c5384c66cf3fcadfd14b74c77242717e43091fd4983fe063c971343a16abc0957e8d753efaf210c0f2ae33d48f0ba63c632aaeb93b9ec0cf37f6bacb7a892dd8214845ce8ecf478f328a6f4c658821256f28f6a04a5fea88239e36c75c706013470b3cecfa078c302960b1a687127a05638d8e9ea08b060ff078190a561b78bd2f6b30f3662f1e987fb23b343f9c06ce1946359edd0cc4d8753fc44d8157343c45fe2eed0d202b89a7c4e3547597fcadfffb7cf7644fc3e96546bf5453d86cf449777f6d917ef43852dd2a1b69b1054c4f4587dbe771bf77b3fe04751bff6076c97f8c3cb9e58f719abf850b302c35df47418ae105bcdb39b117ac37e31443ca6496ac0e5955435d21ef8992d2bc87c154e3295e6abad6991022271cea2ebe76ca74ae1913034e695e8eed318f25aecc2b669717a23dc1117cfe818e4e9e4165881bdc6f0078f4cc63ac975a4010ab479826b20ce3656fcd0f23846489c9e0d5f62ba8e7f8cd97b16d26b0fcd411e1b40e963498a4a5a90b4a644ca6272c0c97a01222e12b8db33da52f52b0c7485e864144909625d72a41478d8afa1ce785909224c7a6e0c2385077498bff062ce7ae8f70e0f475f4ac89987a9b52c4216a6c3e0c370066fe929b8056b34406ed718c37a3f310dfa5cacee35f22dd65779a713e712fe92fe4895114c89ed6ff4564f338d19c3f67d0c790fbf2f3e77f89a38e5ff9281eac1169479ddcd7c1d473f3981f908240f59ce47f1cfb6970e18a93157c696172cf27d6355611356f98e34927ea3f6d4b9734db0bd580f0bf52d14f9222db0a43ea377ec4db9c9051eb1b2b98dee6af6192c0e29029a505d91fd598fc8ff67251bd7154fd6029c3246ab0c226796589d0458342352c4fc208bd35faa0a917d7a5295b64a858a217c73daef31e39409a19c95dc898f8dc0fd198ad97368dd38fa58b4a35cda05cd617d4d389eb23d9fb92c9530592189a48fd62641c3803c32ed75e2f7cb0bc74dfad0d951656af240755b37775da378efddef7c69e76d63d7da445101e53adf53cb36f95fa7a79e0c914915a72f1b51df91eb3e07487176af1fd6ea284a2d26fe1cf71c3ee4f1aa0a15c2a9aa791b176195a3a267768a010bf3fe062c2419ea11efc71f5d2b543734e663787e8d3d821a5fbe203094927e77725d99f222b367a71d3a2b15b1ebf7bf848b0cae62b4184ca167e8f5bf4efe50b2c274679af58c9c110002ecab4867b31e45ba383d65ab4df53517655d656e4b9efb1ee388eb883f50a3f36c4804f2f8224b82682159d2344f296a3dbcd5d61a9c2cfac6abb573cd6e8cd907699fa63069bc7c55c95cf1ce7ce6ca23c8806329ced765bca2debeb27617a12a4924d4fee114ca158122113101bebfe04c7c7c32a8a6875089789e7353d019bccaa7f346c2d2a2e0350f8287128b4edd6853ffa79e51e25a9cd565db2356bd28df3257ab467573d2be9cf04fcd15bb5017e2ed5fa69390059322a0129222435122de3dcf9826eab2437625559afddd59bb82c04ab46742e258fa54fe6fe43886e46e8159c75caeed0f623394aed9b07240df838ddbc5d3da6b1fe4aed9e42213bebc9e0d1e2f08bbb19021c7c41c4316c1b024e37a84f97b8f46284726aa0b67878ea77da8f3276161c6fa975a5dd46a62502e46c30404bd3f9395100665f52ab3afa72f17e1939210ef1bfa346c1689f50592180a5b9706afb94bbb3d80d92bebaa3b15653e86541
\\x2a3d884c010e3a89235694906976a6a7b394de0f7e347d6e7ddaac56f6a6a9d4	removed	tcp://127.0.0.1:19500	tcp://127.0.0.1:19499	f	\\x964df676bc55cd14c7f43306832ad60251d25522e8a7b975b9131b3425f47f17	f	\\x308207b2300b0609608648016503040312038207a1007b0d934951c731c998b8b58cb4e3dab87de37915cc2b06fa286633cc4c48eab4bdc2787512a919f4e6c6ef8b64336b122c72c6743c023b5b272e34525b15e5fe3ed1ce10e80612dfabde374d20d0470324afd8af139640d6d01b7c7b2c394c6a7cb92bd083031a2d286757625ed62d2722acca34d374237e3286187c58af2c2a0f73ea9c1dc7fb53cd7542a9df8770e90d7b416fc9134b9fd72b648e9b173b2feb1bd7e0d3ef5d77f93cb4928a5de3bac559c77d610fc45ebbaffe199ed81eb9f6d12e131589052d7fcca8110312748151d9acb7896e709ac0649e5ae8eee2d846ae16d7e7b1eb6678a4f6cfb6ab4f0c01d6e7ad73612d595a0a47a29764c91a5601ef305f3332a6276135f3e41f4f64fcfb1396c72994511862d4d5a2c287511c387850c1e677ca3c7c49a17a1a1c1d697951c45158d106939e4ccf97416e13843434ca48b7ac2057ef3f51944491c7d5c6b014e56a47acb1e0f4247af00dc5387a6f6baff6c05d3d89d4bb841ce9c2f5c0172a4b90039979dc15b663014a6783b50bfa17c8c12088e843756fdf1190bf12e23883a6204fa2371de1183a1625f24687a2084b20c95fb98d28ca8533e3788c35bbe6ff5f6e2d9e2cc98ca09a927827928d1943047e329b1a221eae3cd4e040940f4c2bc980b012df44379454ccbc5f99026298f0e66ef7f2da6c0bfae544a845565413e23fbcdd21623a02176e28044af195e022d5fa5beab52cacc1cce89442bdad138e02c28490729f52b69f405c976353bd19cd6d88f8ef00a79f229e4529b98d1e3347728b1669de69c5d6f699b9b406efbfae918fa556818de003b463779cb9daf34e30e42c77d2df872c199a3b13ffba21bac98e7b736df0f38ba99e0093c438f5299a3f29664180ca7d1eb915f5cc10da91627d62a94e994faa69f3f4e9055e957cfd1488f4e7ea293a3e855f8d2a9e898364cd17026477d370e75a76be746987fb893c5a2323599ac6a414bb487da1951eca0985dad68f1ff9fd80067a36863af9e4d9213bdc86d357ddc42b981beae073a89d22becc57dfe8acd84099429e51d7360d95b6dba902c86dcc746fd2efb92372e3f558a819a8b52b58dac7e62e0a9e52f4ea7de6071dc4f7feb2fa39be08dcb31cb51bfcd08e9ce9b6a81940f421058d6b922d510c91756fc30328f1057d6cfebe01cae32cb164d03ef8e2c17c9862188a6f17ad140b0b983c63ab24996eba372051389928c00c5ae9726f84078676e65d8f996c344a745a1980c0307ee8edc033aef14ee7ae19c3e9fe8203dd4037a2a8e7f23e8ae5a7673300afa9f111c3613d30121b5d6875a31b36858a3737ca7f271b98561308eef05d2f4f7439d9b03c4d9e34dba452d93611234de68ced46c320e66baf29871258556b41a3635be75914044254d19cdb7af756bc1c292579775af485a3bdcbbad54b53986b2b1d0dedc48d797f16dd974abd4a9bfb20d88dd2c9a0e1e1f46ba3753698109e7c5b7c4483fb182eff45e284afcba334563b02975ed6bee6bffdbc8b750e925b2de85165d9ae1232cfbb219095201c806b8b3bdc3b785f072e9397a41bd1762e0ee46b9d7c8b0d47f982f1cba01863211486d26e2763fda545c47c61e2694e64fe91b3292ec4fea8b0ad53c5ca4b41eec078377a62d9ffa601cc3da7c0a18abb2cf588412de381b070d9b4e015f04bd5b3bb753d674e57d4a1018581fefe8a8077282150f3e1f70d8269589e3e272d79f34f0ff7afc0225e0c6163f703fbdb7f391fa37b4ffbd6255ff8e56346c8888ac1141dc6207c7b8362def79004b8f8998f7bb634bcb6c9ea9eacae1e3b0a536adefe609dd58ef924b2220c5f13fc717fd4f763ca54a116b57b1c78e76e3eae23b0bfc54b6deb7e48a1b6e07125ac5069d0784710b7d2c37743c3147eb06a20684d5eeac45c0b60276c0ceac9ce099a2cbb8f2b77b6e3102226f834aaf4c62459bb7188e238d10cb6cbaf34d33949142f7ffa3c4fde0afbc4d706575c65ac09c02669d01f12d31271576aa4f154f9fd8d399c90b122e926b3082270abbe0f2b256ba25192dc1bfcad0c99f94668f515c8a6b452e56a40ef8fd05f56246a32c595b579cc8adcf56630d5972122c64b937fd043c09c977f8d1e4436d8bd3f6b266c81989b61912f3f8345b065f093b64d7fccee164ca809db448c343c79f76f39dc1cedc6d0c08f7426bf1c0e8f1380e73fe2db0472574092147e2b0b8677de1fcc59aea621aec31f78ac5da07895a0ba224e0a26ad731745e6371be42fbec189d5faa73931eb5f2919db8e94e0dc9d63b4113d4190a1adb5f004ad68f0da4b427c2bdbd3656b9d78d3577e7e1ecdecfdf249a9126ccd1fb5dbd5baac51c060ecba00e0ff5e985168afdd2ad7266618bcbaba7983e7397b5c33e45ceedd477659b072378c0f6b905c8944241dd36cfd8e3f9f155c570650d6fd97cc9f58dac405173e0e3bfa94c669b6dde91f3ccf378943a5ce3086df1a3bb9c9daa19e1f827fbcb44b5b82665c8e6ad2375de6f60207e15045490e79b3d30a351408fb123f66f2bacc2ff3777d35fbba8eebeff2d0cb0155b257f14420f9ed58ca9d42915a1fbec5ef1c5f723663ca332a19b740fb9c3f3b305c4c202d28f36362257060adb4b04895b859252d16c540fd966ace27b451ab777d5bfc0016f89bbb48d04d282ebf45f1d04e675aac7cc763d333405f501247bff523bc28ec567286b865676269143b2dadc28bd9359d37da77
\.


--
-- Data for Name: login_links; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.login_links (digest, "user", expires_at) FROM stdin;
\.


--
-- Data for Name: logins; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.logins (digest, "user", expires_at, rowid) FROM stdin;
\\x44ab166baa2dc441fb1bb0d2ab2ef80c0ea8ffcf522f443c76eca3c744939e36	admin	1798746244	2
\.


--
-- Data for Name: meter_counts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.meter_counts (device, meters) FROM stdin;
1	1
2	2
\.


--
-- Data for Name: meters; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.meters (sort_key, ap_title, device, address, serial, heard_at, is_subtree, is_adopted, registered_at) FROM stdin;
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:19494	\N	0	f	f	\N
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0	f	f	\N
A2B16C124F113620A1B22A0C122	2.16.124.113620.1.22.0.122	2	tcp://192.0.2.7:1153	\N	0	t	f	\N
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\x86b0f74fb014c20101490264d8fe7a2c270c610e186895ca9d8094dc08197649	t	1798703036	\N	\\x308207b2300b0609608648016503040312038207a1006a5b18f4fc627af815b847ed63bfaa2216ae3fc8a1e78592dddf50e5198b8880d0365ce87ab7280773832387c2e1ac573174de4ce99a24e4ed64b51a961d64cf9381c4291fd28de615779758b9f5616f908db263861272cd959a1244fea4a91127af7548e607696fa595d597a7e252a056c1b554d5c828f3f0c903fe1ab942db980dab7de91a476eb314e37efedfc5ccf843cc494a3f1712ae7234d14b458ea1f225e5b960ece6703f7ef6af5b67941b33a632247649747773e8cef4b7c163c3d4e13ca47ee8f71f86b994ee39cbbbb68dcb56b2b649d4a23e2afed2873111238612d5bd512c7aab40851071af9bfb670d302fb6378f964e14cdeeffd4178dd5447e0be870ea61798c25350665b923d7b5817e995c8e858123c340fce40fa5753c7de08e022e631d621b688bc05fea4ec0edd5cecbe61ec17304c5566a45d471aba920822d50e41484ac864a45e0ebaa36512c609b16cfa220b2c30b01914657045f7fc0a0542f1ee4bff18b24c0f71fed60d9054ca3319e231ca48a7f536bc46765afb6c027c55689047d7a6f92d409e14ba5e674e92ee90541435e3d83b810062bc5bb6c95e2503aed78be84458ce7af39122ee00bc91ef96c173cada5d1ea2dda79ea0141f0a211898f7d5dd2a16dd46b217b5fd8d3c298607592ea349efb2e78dffde81c0743cf7cde4dfa49754d2c6399d9f773fbc24c83da86e0da75a4521551318c1fd075a21cc22377d6b61a53739d736a6d2f0d2e4eb2cb98a03746bfedcd24dcc46d7ec92edc0198b48e7ec67f6866f6725f8468b09f09988a35888632b64fbac402425dae7e0509369c562347b78096b86dc387338c04fb688e9febb63d11892a4d76a16e36994bef226ad60fbcad3496980e0ac5cc5b30c8b13e09250fbc730ad3403327776b7efabbca4893af0bbd730d2e88a9634a6f4e0da31ab6f03929149a661faed74d72bdb70bbaaf4da8a23561bfff0b394b2bfca7cd5972071a5096f50789fad488080b0351c4f3c419a9c7a6a5bd32d6cf340f0aa2130ae5e39ff50476bd8a3e1809a80ac0bd1f30c551966f4454c759e60ffe0556f4b48ba50ea6951e561ef39d0b570affcce05e5a1cf39c6c5c2b4691a377672266585fe7e9e5b10ef05548c2f8185c11c8ae35255dea21d538fa909b4c01aa4fdcba836b011bc3a7990d7eb948d6703495d6740c052efa911c668cece040d9902b33c0732ca810a63331ca7f2cf721ac18533596f60162f71286d34ac272ef27c7634a7bece26ca63c6f0ad4ceb4089be74c935fa9561a143fc5b633b6817c72f987a707675b0aee45b30e40d89c28e7ea99f1f85ba9a2e0ed48a295e57dcab5401397b0514bda49776aa7b2d9de2b9f178b9a43e6078adc854df3b25912cff8db40e1edc5f2ac8acf35d316e83c8d0ca8ffed37fa77a605edb5d41613f06486e68facee0b81641ccaf185231b63427d469da229e747d29df551a208d00aa5aa823a26bab8eecc5b08b827b8f1616cd5a2449665fef936ec462eb4424622413c63df61e3d68738ec03f4197744923b515a4b5c6f354a006e431ec8f477b8bf9c23784cc066a392d56ca2e70bf5bba5107b77215300e049f9aa0cb597c189d139e40204119e79759151c80afec2566ed5b78444d5e75d64533d1896a89ebf40dae378dc7db6bdeebb3eb463e785fb2c4a0680f596612cb8bc5d3d8971083d16d5b6f1f9a9579ecde0c861799eb1b46fdc349ee7acb6b0eff13286eca1c68fa327a91a4cf95ad1a4f04bd7c3ea746e8934f34e3792dd638c2e1c919b4e09bdcd8874d808bc103c6ff6030481c826d498481e869eaaa8c7c1e58d2d86274aafe7167ff66757c8748ce1843d6a36f325692d052768c7069ce70ea58dee02f3555d2f837c72422b214882852c8f065e680fb17d415e14e772d85514eaa0834580adc753773cf8494600006856aaf02c00b49c1c9ec72f64225c1265d3f789ea617d248f6b86e8da5d6c23fe0708bdda07e927d56de1e861f7f733f79cf6a1adfae7a20e677f897fe7cc5015237bf1ac61cf575fd08782c105ecde4bf5d110b0bdf65a82af177721a62e198e73e714ab1dbc2710a74d52a29b667f32715074bc21b51f785aa08230fbe8dea6b70132c5ef37ab23ad0e45ac94ccac0997dd656aa91da39eb6552d1379caed126e2ccd81fd4611f26e06f36445bdeaaced12a73204b8f08d8dc885de8665301b770a9430c9e378de0683ad995e1ebcf678586e03cee9052eee65b2190f1e5d01113a0a80784f406c8dd06b22234cbf85d8f2254e82421584c7c464c6e9dc1ce271c84bb63f80594d8070dcdeb444c76ee1553d10e2b0bc9db7688f4ea8bcdd1a439696d61e58a99c769f95fdd374242093160da2303a0e0dc7cc79e5a17e40e649ae85af19c7bd628f7a77828830ede21f7128ca0b448e8c772cf789b90705907c59f756336ce9fecdfcffa759bea9597839e527c6bcdbd61451c7c7b0e401ce9cb005742c6754af129b0f05e4593e87b5c4800e5feff0463f989b89f00face10f2f035fd325fa32497dbd0a8dd70aa48e2138ae019b0a0cfb591696d0598fa8c2c82110bb609a8ad29e10a4eb6308f2b1e5b8d99f5f83b71ab1749d72d1c84c4f9d7d739f224957ea0820b70537c593381718ac90f2d377e4b611d243d0434097b44a058c38a707ebf6f50dd1e7205a1aacdb728c96f46a9a08f264812f5a53628cc2eb0114cb2242858da08896130cfe5e0dc83d1b54	1
\.


--
-- Data for Name: observed_findings; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.observed_findings (revision, cause, messages, meters, examples) FROM stdin;
5	1 refused	1	\\x4789fb92848fed64	[{"at":"2026-12-31T07:44:02.55225284Z","meter":"2.16.124.113620.1.22.0.123.1","device":"pole-7","class":"telemetry","listener":"default","sender":"tcp://127.0.0.1:41124"}]
\.


--
-- Data for Name: observed_links; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.observed_links (revision, device, first_at, messages, today, enforced) FROM stdin;
5	1	1798703042	2	501	0
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml, format) FROM stdin;
1	1798703036	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n	2
2	1798703041	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
3	1798703041	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
4	1798703041	local:golden	members of the multicast .0.8	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[multicast]]\nap_title = ".0.8"\nmeters = [".123.8"]\ngroups = []\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
5	1798703042	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[multicast]]\nap_title = ".0.8"\nmeters = [".123.8"]\ngroups = []\n\n[[rule]]\nmeter = ".123"\naction = "deny"\nobserve = true\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
\.


--
-- Data for Name: policy_drafts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policy_drafts (author, base, toml) FROM stdin;
admin	5	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[groups]\ndrafted = []\n\n[[multicast]]\nap_title = ".0.8"\nmeters = [".123.8"]\ngroups = []\n\n[[rule]]\nmeter = ".123"\naction = "deny"\nobserve = true\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n
\.


--
-- Data for Name: recoveries; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.recoveries (id, cause, as_of, began_at, covers, detail, confirmed_at) FROM stdin;
\.


--
-- Data for Name: removed_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_keys (fingerprint, name, removal, spki) FROM stdin;
\\x8d3751daab5556af53f0d0c1cae8e6e854f206d186c751342a6f69c9aaf93994	pole-12	1	\\x308207b2300b0609608648016503040312038207a100fb7b70afdae095bb19c3720005528d3e06e542e8496b824626a061c886cc921dd7e2ba32b5de30b167a3fc56a327f574258ade6868cf3be282ed18f9214cc693ba9bb04d2b3972254d17613e25c4b42b7e3b2c6f2747bb9ae9727d8c3e3bf14a564e5521136fccbd2d65f04b6cd267da6b8b25db89ed30b86ed4a10e609a1ce13dae6bbd25758d43da7e56021260d6e9d8a8fd2b3d3c3779c78e40ac38c8839575d1f5497d9f62af6edf006eecaac9c7f1d7c9b13d722a5ec1e6d2aaf34c0009600ece33a595f607a291a37a2a0edb31f63370e75a865da42ce29f7cd5b10e7f7a363bb63d957af4270f310bc2d05394187df4f13e2acfe4a732fead8e1b0c6dcf542efaddf444ca271701ee65f4704cd5ebc377fd9242da7e3838109a7fb94f96e6581fb867021eac10f9fc5636a4d96a65cd88ec54ddb3a72d0965529ed5444b32b129d5f0e34023b1d39d17913db538458b3f6c996731774c57a0ba4802b12ac1e841194bcf0d5e9bfc203ceeb7758ff5fdfc3088d93e52cf8d03a3a7ebdc9208d27ba94544003be8b55972ddea4de9bba2436703eadfb94f10dcf29ce74c9eb443e96ff396e70281d480bafc4a6a0be18b906b02d677f066daf3895d17f23e261704043bb80526797bbe07e4c2bd88ad58b1452b54d19ea57dd066fccfdd7d71540d80823a1d0c8a9b36600e600d59ce667f67acb96d9e2d424f1371868e1fa085a1d7f01f07ccd95e8ede37f81903c68433e13852c19d92b3144f7b663d8fba3b5042b6ff3dc88acc6915b3c3de7c033064af6a2574024c671a02b06031dcf1e060ace123c6a5abcf0e5995434ab4e67335f956bfdc8a2058c6f73b9da258925e22010bf13c2bb40731b63d4fe84211b647ac518acd9022e071e26871b1d611edb45648b18a1b00fc8b023a1fa9241933d99bf64e324f45e80e623a697b8e25a241e82b93af238d2b72aa8c04c5faf2d2ac645aa86608946342ee928ca6a35a19f90713e3561d9b4020aa78c9d97c535b0678d7e143e39ec8629abd8f92e1ebbed418ff3e44486bfe3dea0b73a7d2d52952d6d583602590a934e8632b75be375b6e82e351a1a71c309c3a249e577582b8753cd241bbcc43119d8055467e1aeaf7d224790fac80229071072dc74e2d09cea86bf19f1bd940c0d5c3a47258d01211ee517506e71a4dd37c8cba7590c9f71b69d837ff743c1a644a32159c2c1c9c32dfd29f98095a408eafe431b3a1d06e81e1d9854769092b6a8ba4dedae94520f2724ba007f42ed04e28b1805799fad99455f018e13b03ccbbbf1c8ffdcaf7ec182945bd164dde32d7ed3b4a9e291016e2c504d0c652bb06c1b575c9f6fa5277d42c21d9291cd1438f754478e62377f1fe35b487d56ceea21fb8d70ff33d5bc5d55f0666c682c69bbc475681bcb1cca816a2c0bde150e18aacebdc53b43a155c57ff8e2da7d0ed7050249cd61959849aaf22867df1d69e6b7a428a3b5478451239c1b088ce2928ec82f463db35cd20ef7be947b2ff52582bfa873c24bc7d17b3b76bb3f5fb44f2a010200a692b96bf9e0a83745bf425fc8137608d72b7e30207c9587557cf2cb806c88ab0af5364039e022076fe8df6e78dc1adae301f21d0229ff29b07fb00493aff2863a61507314ccd28bf1d2c92d09620bc24187358a591164ec48c6b1dce2db749f68ae1edee4760659de3388650f3e699f1c9497e08b068913f24fc0813ed8bde8a9353941e3d9345475a37e4df913e6e09e6575d14d279d93a764319598a50a6831dca19e73926058facacef35de94e3d5177ad55d0007ac79f55940b8d6aee060c3db5c06187e72dd5afabdf544659bfcb9785688e1c3894d5585799a7cb2dbc4cda6a20827abec78108f4dd6cd3f0f8a70cefb0f0b64cb71d5e8d2088f76e4f04d75105026a113fa421cd11267875e8bd2ac2982ca7566350e010847c3a12ef2b95cc625c5d74e48e41cf8441b459600024de9d51a162350413c3d2fb84753da84395e692b8eda37a2bd041a25640bd3e30f23bb93e3d6c5d37749fa76bbb51e4ef7fab69c29b1b0f8845d48b91ae1ea0c98c9b54733fd88fc779e6816e98774a2c1b0b738e378fd0a2474640e67d5bef663e21dfe61becb190e3434398ac5bdac09a44a52134a6177617ea9af20e9f29ef001a3bae8c7fe6530c4f0808843713e7f16a68cd333907fee34b718986a53007dad507ce269e64bd07f3a7a42bc4f5aa7da4f7bd6fcb932f616679266c4777a211c27baebc4c20300ccb84c104034a79a24d24232a2dfdd7579ec341ab387228e5aeb9ceacef0ce442e73bd1f53be4fd262d1ce3fd35ab5341763cc6a8e27d3146d7f00263a5c06a18d07ff3147c01e41a20a5940522a98a0a372ee5de5363ccea40029c2c07d14dfe718debfdcddefa4cede0aac1387e8734bf4ac7c1853f6215db2cd4fe45a67262d1ee402940d5f0636ab26f12981e44cf896201bd392a82f7881502b405dde55baf6d0cb84b469c21d2537e67c6b993e96d6370a9585d6d2ea71434046f53891e5037a54f19491aa2519c2c60c87e191bc6465edfc2315d60b588950191393062f4a89443549d1c404ffb5bedb07e0261267acdada4b5c411467a65a797b291c6a12ccf4844ea597a4e02028c9c8e752915198889678d984d595db2a4f5c6fc2efcfdda98aa32b8cb743f61be5673b9eb19a1d374230a0f1ca63cdcd087c08f66f9cd379d69c436cd4267ae1cb25e92056e349f17c6340eb84
\.


--
-- Data for Name: removed_meters; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_meters (sort_key, ap_title, device) FROM stdin;
A2B16C124F113620A1B22A0C123A9	2.16.124.113620.1.22.0.123.9	2
\.


--
-- Data for Name: rotated_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.rotated_keys (fingerprint, origin) FROM stdin;
\.


--
-- Data for Name: strangers; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.strangers (sort_key, ap_title, is_device, witness, origin, first_at, last_at) FROM stdin;
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.users (name, role, password_hash, totp_salt, totp_step, created_at, last_login_at) FROM stdin;
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$q1+AyNmhNIu2wPul3357GQ$qBQ9YhavdQUWuMXL9HXzNgDoJCyM25Wb6ihs0Bv6A0I	\\xd37dcbc0c746c2ba13715d596bd35408	59956768	1798703043	1798703044
\.


--
-- Name: device_keys_rowid_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.device_keys_rowid_seq', 5, true);


--
-- Name: devices_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.devices_id_seq', 5, true);


--
-- Name: evidence_indexed_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.evidence_indexed_id_seq', 3, true);


--
-- Name: evidence_words_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.evidence_words_id_seq', 11, true);


--
-- Name: logins_rowid_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.logins_rowid_seq', 2, true);


--
-- Name: node_keys_rowid_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.node_keys_rowid_seq', 2, true);


--
-- Name: api_tokens api_tokens_digest_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.api_tokens
    ADD CONSTRAINT api_tokens_digest_key UNIQUE (digest);


--
-- Name: api_tokens api_tokens_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (name);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (sequence);


--
-- Name: brake_counts brake_counts_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.brake_counts
    ADD CONSTRAINT brake_counts_pkey PRIMARY KEY (brake, meter);


--
-- Name: brakes brakes_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.brakes
    ADD CONSTRAINT brakes_pkey PRIMARY KEY (name);


--
-- Name: broadcasts broadcasts_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.broadcasts
    ADD CONSTRAINT broadcasts_pkey PRIMARY KEY (id);


--
-- Name: changes changes_device_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.changes
    ADD CONSTRAINT changes_device_key UNIQUE (device);


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (revision);


--
-- Name: device_budgets device_budgets_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_budgets
    ADD CONSTRAINT device_budgets_pkey PRIMARY KEY (device);


--
-- Name: device_keys device_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_keys
    ADD CONSTRAINT device_keys_pkey PRIMARY KEY (fingerprint);


--
-- Name: device_usage device_usage_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_usage
    ADD CONSTRAINT device_usage_pkey PRIMARY KEY (device, month);


--
-- Name: devices devices_name_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.devices
    ADD CONSTRAINT devices_name_key UNIQUE (name);


--
-- Name: devices devices_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (id);


--
-- Name: enrolment_tokens enrolment_tokens_id_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.enrolment_tokens
    ADD CONSTRAINT enrolment_tokens_id_key UNIQUE (id);


--
-- Name: enrolment_tokens enrolment_tokens_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.enrolment_tokens
    ADD CONSTRAINT enrolment_tokens_pkey PRIMARY KEY (number);


--
-- Name: evidence_entries evidence_entries_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_entries
    ADD CONSTRAINT evidence_entries_pkey PRIMARY KEY (at, session, place);


--
-- Name: evidence_index_built evidence_index_built_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_index_built
    ADD CONSTRAINT evidence_index_built_pkey PRIMARY KEY (id);


--
-- Name: evidence_indexed evidence_indexed_name_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_indexed
    ADD CONSTRAINT evidence_indexed_name_key UNIQUE (name);


--
-- Name: evidence_indexed evidence_indexed_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_indexed
    ADD CONSTRAINT evidence_indexed_pkey PRIMARY KEY (id);


--
-- Name: evidence_pieces evidence_pieces_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_pieces
    ADD CONSTRAINT evidence_pieces_pkey PRIMARY KEY (session, start);


--
-- Name: evidence_sessions evidence_sessions_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_sessions
    ADD CONSTRAINT evidence_sessions_pkey PRIMARY KEY (name);


--
-- Name: evidence_words evidence_words_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_words
    ADD CONSTRAINT evidence_words_pkey PRIMARY KEY (id);


--
-- Name: evidence_words evidence_words_word_key; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_words
    ADD CONSTRAINT evidence_words_word_key UNIQUE (word);


--
-- Name: history history_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (mark);


--
-- Name: hub_keys hub_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.hub_keys
    ADD CONSTRAINT hub_keys_pkey PRIMARY KEY (hub, key);


--
-- Name: hubs hubs_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.hubs
    ADD CONSTRAINT hubs_pkey PRIMARY KEY (fingerprint);


--
-- Name: login_links login_links_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.login_links
    ADD CONSTRAINT login_links_pkey PRIMARY KEY (digest);


--
-- Name: logins logins_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (digest);


--
-- Name: meter_counts meter_counts_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.meter_counts
    ADD CONSTRAINT meter_counts_pkey PRIMARY KEY (device);


--
-- Name: meters meters_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.meters
    ADD CONSTRAINT meters_pkey PRIMARY KEY (sort_key);


--
-- Name: node_keys node_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.node_keys
    ADD CONSTRAINT node_keys_pkey PRIMARY KEY (fingerprint);


--
-- Name: observed_findings observed_findings_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.observed_findings
    ADD CONSTRAINT observed_findings_pkey PRIMARY KEY (revision, cause);


--
-- Name: observed_links observed_links_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.observed_links
    ADD CONSTRAINT observed_links_pkey PRIMARY KEY (revision, device);


--
-- Name: policies policies_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (revision);


--
-- Name: policy_drafts policy_drafts_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.policy_drafts
    ADD CONSTRAINT policy_drafts_pkey PRIMARY KEY (author);


--
-- Name: recoveries recoveries_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.recoveries
    ADD CONSTRAINT recoveries_pkey PRIMARY KEY (id);


--
-- Name: removed_keys removed_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.removed_keys
    ADD CONSTRAINT removed_keys_pkey PRIMARY KEY (fingerprint, name);


--
-- Name: removed_meters removed_meters_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.removed_meters
    ADD CONSTRAINT removed_meters_pkey PRIMARY KEY (sort_key);


--
-- Name: rotated_keys rotated_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.rotated_keys
    ADD CONSTRAINT rotated_keys_pkey PRIMARY KEY (fingerprint);


--
-- Name: strangers strangers_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.strangers
    ADD CONSTRAINT strangers_pkey PRIMARY KEY (sort_key, is_device, witness);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (name);


--
-- Name: audit_by_action; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX audit_by_action ON amphikey.audit USING btree (action, sequence);


--
-- Name: audit_by_actor; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX audit_by_actor ON amphikey.audit USING btree (actor, sequence);


--
-- Name: audit_by_outcome; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX audit_by_outcome ON amphikey.audit USING btree (refused, sequence);


--
-- Name: audit_by_subject; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX audit_by_subject ON amphikey.audit USING btree (subject, sequence);


--
-- Name: audit_chains; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE UNIQUE INDEX audit_chains ON amphikey.audit USING btree (refused, link);


--
-- Name: brake_counts_by_age; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX brake_counts_by_age ON amphikey.brake_counts USING btree (brake, at);


--
-- Name: device_keys_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX device_keys_by_device ON amphikey.device_keys USING btree (device);


--
-- Name: device_keys_by_hub_key; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX device_keys_by_hub_key ON amphikey.device_keys USING btree (hub_key) WHERE (state = ANY (ARRAY['pending'::text, 'verified'::text]));


--
-- Name: device_usage_by_month; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX device_usage_by_month ON amphikey.device_usage USING btree (month);


--
-- Name: devices_by_trust; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX devices_by_trust ON amphikey.devices USING btree (trust, lower(name), name);


--
-- Name: devices_in_order; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX devices_in_order ON amphikey.devices USING btree (lower(name), name);


--
-- Name: evidence_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX evidence_by_device ON amphikey.evidence_sessions USING btree (device);


--
-- Name: evidence_by_expiry; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX evidence_by_expiry ON amphikey.evidence_sessions USING btree (expires_at);


--
-- Name: evidence_entries_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX evidence_entries_by_device ON amphikey.evidence_entries USING btree (device, at, session, place);


--
-- Name: evidence_entries_by_meter; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX evidence_entries_by_meter ON amphikey.evidence_entries USING btree (meter, at, session, place);


--
-- Name: logins_by_user; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX logins_by_user ON amphikey.logins USING btree ("user");


--
-- Name: meters_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX meters_by_device ON amphikey.meters USING btree (device, sort_key);


--
-- Name: meters_by_serial; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX meters_by_serial ON amphikey.meters USING btree (lower(serial), sort_key) WHERE (serial IS NOT NULL);


--
-- Name: meters_by_silence; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX meters_by_silence ON amphikey.meters USING btree (heard_at, sort_key);


--
-- Name: meters_that_are_subtrees; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX meters_that_are_subtrees ON amphikey.meters USING btree (sort_key) WHERE is_subtree;


--
-- Name: observed_links_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX observed_links_by_device ON amphikey.observed_links USING btree (device);


--
-- Name: one_key_in_each_state; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE UNIQUE INDEX one_key_in_each_state ON amphikey.device_keys USING btree (device, state) WHERE (state = ANY (ARRAY['pending'::text, 'verified'::text, 'next'::text]));


--
-- Name: open_tokens; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX open_tokens ON amphikey.enrolment_tokens USING btree (hub_key, expires_at) WHERE ((used_by IS NULL) AND (NOT revoked));


--
-- Name: refusals_by_actor; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX refusals_by_actor ON amphikey.audit USING btree (actor, sequence) WHERE refused;


--
-- Name: removed_keys_by_name; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX removed_keys_by_name ON amphikey.removed_keys USING btree (name);


--
-- Name: strangers_by_witness; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX strangers_by_witness ON amphikey.strangers USING btree (is_device, witness, last_at);


--
-- Name: meters count_added_meters; Type: TRIGGER; Schema: amphikey; Owner: -
--

CREATE TRIGGER count_added_meters AFTER INSERT ON amphikey.meters REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION amphikey.count_meters();


--
-- Name: audit count_audit; Type: TRIGGER; Schema: amphikey; Owner: -
--

CREATE TRIGGER count_audit AFTER INSERT ON amphikey.audit REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION amphikey.count_audit();


--
-- Name: meters count_moved_meters; Type: TRIGGER; Schema: amphikey; Owner: -
--

CREATE TRIGGER count_moved_meters AFTER UPDATE ON amphikey.meters REFERENCING OLD TABLE AS removed NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION amphikey.count_meters();


--
-- Name: meters count_removed_meters; Type: TRIGGER; Schema: amphikey; Owner: -
--

CREATE TRIGGER count_removed_meters AFTER DELETE ON amphikey.meters REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION amphikey.count_meters();


--
-- Name: device_keys follow_key; Type: TRIGGER; Schema: amphikey; Owner: -
--

CREATE TRIGGER follow_key AFTER INSERT OR DELETE OR UPDATE OF state, device ON amphikey.device_keys FOR EACH ROW EXECUTE FUNCTION amphikey.follow_key();


--
-- Name: device_budgets device_budgets_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_budgets
    ADD CONSTRAINT device_budgets_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- Name: device_keys device_keys_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_keys
    ADD CONSTRAINT device_keys_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE SET NULL;


--
-- Name: device_usage device_usage_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_usage
    ADD CONSTRAINT device_usage_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- Name: evidence_pieces evidence_pieces_session_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.evidence_pieces
    ADD CONSTRAINT evidence_pieces_session_fkey FOREIGN KEY (session) REFERENCES amphikey.evidence_sessions(name) ON DELETE CASCADE;


--
-- Name: login_links login_links_user_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.login_links
    ADD CONSTRAINT login_links_user_fkey FOREIGN KEY ("user") REFERENCES amphikey.users(name) ON DELETE CASCADE;


--
-- Name: logins logins_user_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.logins
    ADD CONSTRAINT logins_user_fkey FOREIGN KEY ("user") REFERENCES amphikey.users(name) ON DELETE CASCADE;


--
-- Name: meter_counts meter_counts_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.meter_counts
    ADD CONSTRAINT meter_counts_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- Name: meters meters_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.meters
    ADD CONSTRAINT meters_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id);


--
-- Name: observed_links observed_links_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.observed_links
    ADD CONSTRAINT observed_links_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- Name: policy_drafts policy_drafts_author_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.policy_drafts
    ADD CONSTRAINT policy_drafts_author_fkey FOREIGN KEY (author) REFERENCES amphikey.users(name) ON DELETE CASCADE;


--
-- Name: removed_meters removed_meters_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.removed_meters
    ADD CONSTRAINT removed_meters_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--
