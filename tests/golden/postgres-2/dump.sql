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
    heard_at bigint DEFAULT 0 NOT NULL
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
billing	\\x980962a9a5967ad37718f6ae20d8eac9414695668aa446daec4707536147bc88	viewer	local:golden	1798592095	1830128095
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798592092966	local:golden	command line	node.init	hub	ML-DSA-65 726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x6bfe21c72be12252360aa84891ac67a5b03bf8679850aa6b4615340f17127928
2	1798592093067	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\x6bfe21c72be12252360aa84891ac67a5b03bf8679850aa6b4615340f17127928	\\xe646b1687ab194f9c8f76701f001cabf844f131eae4c4bfa91aa193ca2319a42
3	1798592093117	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:39757	f	3	\\xe646b1687ab194f9c8f76701f001cabf844f131eae4c4bfa91aa193ca2319a42	\\xac224d6814bdc4c543e2ea4d807b950cd4ff20533735b566e114f99a207adaa0
4	1798592094451	local:golden	command line	device.add	pole-8	key 02f5676a78d6ee0e365acf2cb16df9ca88e7dc1f044888f772a9127e1f2169cb; now verified	f	4	\\xac224d6814bdc4c543e2ea4d807b950cd4ff20533735b566e114f99a207adaa0	\\x357de24457e8c6f851cc2421438220fcba170ebf199cd38f816942d05533f55c
5	1798592094535	local:golden	command line	device.add	pole-9	key c6c47f4ed4adc2855949c3ab57e0214f1f97b37cb1476ad64096a7b19b30fef2; now verified	f	5	\\x357de24457e8c6f851cc2421438220fcba170ebf199cd38f816942d05533f55c	\\xeb74d3c0f94cd63ce5d719baa8cfefc617cd1c2ba0bff3d5728f12d2344411a6
6	1798592094612	local:golden	command line	device.add	pole-12	key 805a97c027968bf26a2d895f4e81f09dda72d195452ac86cb1d8e1d54e0bb974; now verified	f	6	\\xeb74d3c0f94cd63ce5d719baa8cfefc617cd1c2ba0bff3d5728f12d2344411a6	\\x5f31c132e738609297b5a92ad226c5033832b190e27d7a689347f63bff1d2906
7	1798592094673	local:golden	command line	device.add	pole-10	key 22ab0ea29557e0bd4f97660d3a648de7f27f954a5167b1cdfed897fbc1ad5dd7; now unverified	f	7	\\x5f31c132e738609297b5a92ad226c5033832b190e27d7a689347f63bff1d2906	\\x353894fd1155b40266b318f9db38608b457ed891f6f3a4965b7bbbf32079d8d8
8	1798592094726	local:golden	command line	device.revoke	pole-9	was verified, key c6c47f4ed4adc2855949c3ab57e0214f1f97b37cb1476ad64096a7b19b30fef2	f	8	\\x353894fd1155b40266b318f9db38608b457ed891f6f3a4965b7bbbf32079d8d8	\\x3845da2d01d16a5e1a145608f0ad739304bc46c96ef18eb8a75b939813cbb276
9	1798592094778	local:golden	command line	device.remove	pole-12		f	9	\\x3845da2d01d16a5e1a145608f0ad739304bc46c96ef18eb8a75b939813cbb276	\\x52df4e1524f72d7ae53e23435f7f572ffc13f51e97c6b4c35550b6fa1361220c
10	1798592094827	local:golden	command line	device.budget	pole-8	250 MB a month; was the hub's budget	f	10	\\x52df4e1524f72d7ae53e23435f7f572ffc13f51e97c6b4c35550b6fa1361220c	\\xf0bd440a5a4df4e7e9bb584fc054e59574b42c270d2f7c7430bf583ca9c50d63
11	1798592094908	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	11	\\xf0bd440a5a4df4e7e9bb584fc054e59574b42c270d2f7c7430bf583ca9c50d63	\\x5c191616ec9b8fd56c5279da225adfaf476d232591a5ad33efb0eeff6ccb6a14
12	1798592094954	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.9	behind "pole-8" at udp://192.0.2.9:1153	f	12	\\x5c191616ec9b8fd56c5279da225adfaf476d232591a5ad33efb0eeff6ccb6a14	\\xcccd2884913ce0a9297b9686ab0644787ed013c2fe55e9c4999edd024a18c977
13	1798592095008	local:golden	command line	meter.remove	2.16.124.113620.1.22.0.123.9	was behind "pole-8" at udp://192.0.2.9:1153	f	13	\\xcccd2884913ce0a9297b9686ab0644787ed013c2fe55e9c4999edd024a18c977	\\xdc926b208d6a8da985de3eb6833ea4aae30609ca562cae7f72cd83d8c51ef524
14	1798592095096	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated (signed before delivery) or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated (signed before delivery) or deny	f	14	\\xdc926b208d6a8da985de3eb6833ea4aae30609ca562cae7f72cd83d8c51ef524	\\x475e02fe5af0afecc487d28cdabc10f6e0dae41ed6117510b43e9b47b5af8b49
15	1798592095137	local:golden	command line	api-token.create	billing	role viewer, until 2027-12-30T00:54:55Z	f	15	\\x475e02fe5af0afecc487d28cdabc10f6e0dae41ed6117510b43e9b47b5af8b49	\\x05d9edd281bc62ec26934ba806c9725387a1cdb3e01ab65ee894fcd531abbd43
16	1798592095273	local:golden	command line	user.add	admin	role admin	f	16	\\x05d9edd281bc62ec26934ba806c9725387a1cdb3e01ab65ee894fcd531abbd43	\\xaec57baf4819900125f06a6bb0ec04307d9346953607c247b108c4bbc2a65f38
17	1798592095402	user:admin	127.0.0.1	login	admin		f	17	\\xaec57baf4819900125f06a6bb0ec04307d9346953607c247b108c4bbc2a65f38	\\xf0d6dbad33415dc1fc4d7cee4443c4654e8af60999a252f245428242db12d816
18	1798592095466	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2026-12-31T00:54:55Z	f	18	\\xf0d6dbad33415dc1fc4d7cee4443c4654e8af60999a252f245428242db12d816	\\x006396a1950b2e56e74667af7b873ff6f9e999cbb612e50521e135035d775135
19	1798592095505	local:golden	command line	device.rotate	pole-8	a new key	f	19	\\x006396a1950b2e56e74667af7b873ff6f9e999cbb612e50521e135035d775135	\\xfeb93ed6d006fc90641bb2ec1ea2068335f3c1fc010f3b4c8f6e66d41e76d170
20	1798592095549	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	20	\\xfeb93ed6d006fc90641bb2ec1ea2068335f3c1fc010f3b4c8f6e66d41e76d170	\\xb2eb95fbb6e8c1c275c627fe901dc58ead5fa1e9d25f1271cfc3853c99ab4750
21	1798592095676	user:admin	127.0.0.1	login	admin		f	21	\\xb2eb95fbb6e8c1c275c627fe901dc58ead5fa1e9d25f1271cfc3853c99ab4750	\\xd5acf4d28c1c5dca6dc095deb5ba4b8f12b438dd56188684b497a6ed5cb99eaf
22	1798592095812	user:admin	127.0.0.1	account.totp-on	admin		f	22	\\xd5acf4d28c1c5dca6dc095deb5ba4b8f12b438dd56188684b497a6ed5cb99eaf	\\x7232de9d4bfc60345268f69034e88a9e09da7e15d07963e1864d93620a1b8996
23	1798592096044	local:golden	command line	cluster.invite		with the hub key 726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	f	23	\\x7232de9d4bfc60345268f69034e88a9e09da7e15d07963e1864d93620a1b8996	\\xe2b052f878acb48595d7cc6d32749f43300a9449e661dc418d1059484bcfa8a6
24	1798592096275	local:golden	command line	cluster.join	removed	member key 8b48bbcd129c05159c1a4b760ef99fdfa04b1c8ae58980343994b7c6aa521696 at tcp://127.0.0.1:27413	f	24	\\xe2b052f878acb48595d7cc6d32749f43300a9449e661dc418d1059484bcfa8a6	\\x5d4e3a8ca20052e79d05f3ba1de644a1b6ebaf0b8f630c5d8e93bbdb2869cf11
\.


--
-- Data for Name: audit_sequence; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit_sequence (seq) FROM stdin;
24
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.changes (revision, device) FROM stdin;
4	pole-7
15	pole-10
17	pole-9
19	pole-12
23	pole-8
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
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798592093	\\xfe83685ed8db2d19a497d5f1933926b2	1798592093	\N	\N	\\x726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\x22ab0ea29557e0bd4f97660d3a648de7f27f954a5167b1cdfed897fbc1ad5dd7	5	pending	1798592094	\\x79e4480e5c4003d48e872101dc11d919	1798592094	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100289cdb73a0cc4780df78d4bf7d46da86accca0c16ba69a23cd82faac656b5bdc9fb48deefd411f6490346dee3f6e718c37abe85a1088d8618d8ecf824cc2902b23c03b026f62ee1fadd7c9651da9636791e8a8f27364126f3cfff0ee6b9231721f1bf4c3012a66e20e18d39602d14cf5a503ce6ab2dbe66e23be7e4c92c213b72a427a0ffabb3e3bb12440c600dd07025e00bdf71843a26f5394509f4f104210787529012efbda142b092e0d01e4ec6dfb88e8600daa2a1fbe262938c1e1bdd54f9f0d4c8e08fa730023c9527bfdae9718bb6a5352218b199a461414d1f1c19ec0934d4dcab3edc7a9a400c813c0247085cc4cc22d49dcc168be23af2376653ed19e8690aeaae32378384ca8923a8278869ba586ea667a69dac450451a2b17079601869a2376274875211f88c0cb49ae2888d6b6842e7e286bd60a3a51d0ae080bc42887a899e07b0348043e49d68fe0770ab57e9f383d4a27d39fc080c0468183a42fb0d3bc0e3636a6c2bbaa72b093104d04b4f76c7338ac16cb1bb01d0d8f49eb8cf3c92795146cf90c2d811ccc8c0beeb9b6d98197a8b9f7e9010a99af413b7b4321e7ff8a2028d734d376c6234567f04ae79a1bf632673d15b86e69ca3bfdc816aac24621c10dcf22374c1633e42920e1781c86ba93c1f22131af50d489e6f57775c4021fca1dc3ea0d5032cdb56a4e917100fb9cccb4a7aedda9c7e502d603f35a7e7676a7cb94ff8f4df8677f10b0d592defa028725b11daed9972f7d294d59c9566e8da0cd73eaa87fc3b9f7e8ef28b3577ba343f2015f134b9369562689e0b4b8ffe864bd996ac80ca9aae0329b4368245422c2b728a773530a25259e72cd37a0059b2625ed0aa957c7aaf22984281cbd13610be68651bd05e5b63069a3fc63c9edf7b842cf640c3ed29324faf6e898a352bbb275c9b3d5a32d60502ca6e71cf5018c0971de3ad9184f269f65c31c4bda4f8aa61e77f0f3c927565de40839988911146198bb6e9f3c75f490db5dd682c0edc512c2f18c068086df7925aa36a0b4c07ec61675eadee5cb25eac2e535939ac3e1e56f3263449bf1a7b3441c42435ae9c2538f38babec6f622520776de7018647359ba35c2703d29d05388be360b3ffc99c03f3275354222fd4a5255c8603ee95831fc94d7ce0f2d0427de1f27ebd3135f34331b3d7244b4be64e256dc33562a2afe53285f2f28cf593ae05863cd4c99e7d3d56d5e4b894747c90708f1e361cd03f514828b5eca6cb11400963f5d4012f08df9c62ae1f5fa5432288f6afec3d90915850972ed9edb0baeba154a353408f2824b9443a3c1aec9296b410ae8a5ec2dc9f3dc79896f8e35229df2d171ec7fe06027a6e5dfbb261b1426385f931291b4b8438b8f6d7598abec0b156551f2c9f202c594ba84905c1b3ac373f208a1af6dcbb1282fd1b0a42f207fc3ff38386d583b1e0734783725ea02943c12215ccf0e3443f9935d536d3e877f5f9ad594b73c1f76e2a6c17e62b784a4c86f8bdb9d488f34858e85534a353c3760bd999c4562370edf3e2400bd24352f3091cdcc0e386e3025c52ed785b5da51200eb3feacf007705d45024397c967534594dae5cf53658b684e915e01f70e00744957d9e9443beb8b5b915be25f295f899c0277983bc4fa7f83c559df88617cfb148c07a5b413f977c22a92dff23b69fe931407f3205da439fdaf5334f21647b4217c4b73fad50dfa5a37f5453a34996f095ce0d240ebe4bafef87397192ba404fc938153b1c65c009d7e0269e48ddaaa9bf3992df9f7abb007a445de7becfe5e8f573265fb165cfd0fb209640f936824ac91b8fa9e39afe02cec921f6a39f49bcc43ec2f3f929a599527cb76d149f80d679e009d5fc3d33bffbbb81b440ed6e9d9a6ed245a1e86503fc63d74cd8bc1467c363b9d5048ccb49b75985bfb1ed4c4bb1cc36f98471b65ff424bc60bf249ab517ab86940d2232ab42c1eb2bd41a680fd9ed3b9c44e92edf9e4b4d47019e9d60d804a8bcc5e0607c592d1a8ed91110a5e4a2ff64359c8b84717318ab0cf6b326c1fba3ce5709d10d708bfa0ee05d22eba13609509eae0b64d69ed42337830a01bfa80324cc6845e7c56cfe483baa411958eabc219d9aec92ac1dc3a8443c7ade433e33b713a400cd3645b058106bd7c8ffe9ca370f5fa69f8dcfa4efa5519754de12b1ae2c15979dfdc0892d78b24a2d6ea2e6e26ecaaebc6e00f1ef6bc765a2d45af5ed959172795c934b356586033f83537d1109e29f00e0d94c20dd98245b4dffa2df331b5b87167ac29194b35abf4395575de4968b0ac6aa646ed6fac9b5ed20b8e3cadce1d7173054e7848a0519d11be237ecc3fb6baad73726d4ac3045cb20aea8c3270863cea1464077e02a4354ce3810fa9d4655b99cad004953119d70efe973cc9b95ca59ef212ddde7016f9b8b1eeccafffceb917df6a64f8f71ac271e37c3e91ee6c68bcd1828415965482784422fcf4f88004a41c83b015ac735e79ad278c23c4ee57a70aebe22960fd3890c50e06e02e8e8b351a48d67aa021fe4ae0ce719972fd5d63534e1ebaea879b3323ab88e56796143d5562ad1b4358175031b3636253d854a17d4893a8ce643fca1922156dc3282e633cc33f3c3ce7690eb5b64b73ed5113b5125541f4f73157a015f3df15a6d7c8a2f458cb271cc7de3b8924e8f32d12d105116390735da8351f888d71a93bce2a0f45be3358f99750505ba0c930e1a8b672209ffa99	5
\\xc6c47f4ed4adc2855949c3ab57e0214f1f97b37cb1476ad64096a7b19b30fef2	3	revoked	1798592094	\\x80bd1eddde37445b99a08139aa6b7ee3	1798592094	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100cbae98efd98d48091284ad6f36cddeb694e957d5cf952847104aead419564eb5eaa466813f91f0c9947bc3cda763257b7c8c335e2dbb95eb6e711768bd4a22eb8e058f09ef780bb3d56772c5063a11695d60adb92613c8c1263b885199e4158e7282231e75107b18d757795239dd075265cdb0baffad19eb5bc8d79c162761da1d232c1e568ab8a587c176a5ececa2bfd64c6aa9ec56f3d846fcd74e63a701e22b39ee8ec2f0e2c6927f0de4ce9c71e8052037e72eeb9680b00f24bc791939b6af860fbf42615b36b6fcfd859226e829b9f7f9a743ab98f70ebc5f756d0d4682a38823de60745f25b620867fa10e19d6f3db90b204d7766ca16676a59d7ac1948845bbeeb0b6ef8cd732a844b472937ee3e7779d819f3acb843b8851794dec420f00a34983757a2446395c291b273aaf8a97788c32043606119c7c18a47c9e08d794914f0a34a89b25046c0edbd35ceb0b3c215556131128f2116da37ad066327c06269f99458cf8f9f53a62403df7ff601ad3d3694e40e97c6121cfd46e7654f17ca912590c342570df6a656b966a1c06938028b05ce097c1025d3a1c490f84baf13c825d5408febacc1547e11934cd9c25f7954909029e589ea83a0c4835ecb8566191a6446949dac0bf02ed088d8ee0904269a6b160f772401355fbd36de3d807fc53ca8b38a69c3273a883bda97c14f847b413ef476282163ba8ed4cf844fb4dc9907833ad1b818446e430f6bdfbe0823526dbb690e6a173a984673ae71305a355aa3ebb9eb20843520b5e525197d41836809e22d0bfc5aff87b72cf39d17f9c42ecc862e9c61dac4423234ea20b7a55fea1bd889eee38fde8b2fc697080176bbaa4657e0a17a1157bbaabe509ff294c6193a4ee1c893165163c8d3aa0e2a0cacb253c835adb41d733a90950cf60e19dc6f48e74b2d451e726d858b4daadf1aad1aba4a278829d4ade253a41a6d8f23379a4cda59aaac0c2f5e732c43c39243d51dda19e8bc2665d6cb8add9dfb84f9c6372b5fb7719fcc7b6e710e1a7b9cedfacc9f5e5fdf5219238f2f9ab6d69ecfa7556efadaba5d627e6ad1d520da15103febcd0ea0745f542b5a8a0967f449093db37dac9377b9703b61b46c8b0eeedf5811c1be142301e66965b5fee0a4c3aa7cc9b49d8b34bf34c02e3b1021541686d4d9bb4c99dae053a0a204f17ad3f15e377d5100ddc80591221e9c97e91c9c96270e0d3c5b2c40da691a2985187960e9546f8f13db5fa1c674913884b0fca575bd889dfca6ea2c0301dece8228bada9021aecee6d93ffbfb3838dc791d498b376e00b183a9baf4996853e24a7343c846e1b0c07b2db72eca6f4e1c082009b832162ef50037aeba365909ae7d55ae86e8173d683971353f9bad73fa749f1a8e00b412b0662e6e6c17d8936c0f7e990aada26e5e5f4d6e23a37178f8649e0103c0ef18de6a78d0d0a8c954353698cf564c2eb4d25e4acb9d3f0607f65d832f95ce36ea3a33e6f49dd00647c22b3c358130ed38f76504488bbeb5892939c96df73192ec6ee6918768e3602858118eec982484727120de78482c7d18162289b67c7d4fa044abb5688650a87f8215ed133817a1be1a01a308c2964fcbd51dd40af42e03e601b357a82fe67c2b30e9d69d8f1f7c906fef11e71d02dcb4c303d1bed9905a350588f19890ced163820a8a472b92c90dcb998f3f8f9bdeb3c18be17f6fb3847271b09fb699ef9aee54c53b5824454000e8afac5f194c39b9879554a374a42e6627e789d706859b3514ecafc9c8d391b59775919bb574355d9819ed95de18d084a7758bafa19912c80c40441cb72e8ad2cab09d28d2afea2db5bf8d5ac0ff52b8088671990fe2af438232ab9cdf0e5d4d4cef9eb4e87cfc7474905e5ccba5ce0433ecfba7136e04937f7c946968e81d722329190949d292c70b883e41c1c46cc7fc4d936fba87ca98eceac862fee5b883c56b5b4cffc64fd1c1df945db97cd539f96c2f1d3022a00ca150b526226a88dc03d86c2fe337c5b30997087e2d44d8c5604155b2a635af12efec2f1974011b6a06172b585cba1f8b46ea01d69dfce306788082c53824b2bb01e65ae192401083c181dc84281d88eccc93f0f8937fa48c653732f3c7058e13e92bfcc4f383bb742da08aa9b3d409c7bb5be8ac32e98e56a01336dd005a796cbcc7f91d4f43a74beee3c604fb357108e8c6264242b8ebb3694c5bde010decca1680cb42f20924a7231bcb8ac7e41fabef274fe074be73e7bd1b31db09fee2bb5c50f918c3113ea5bc78259f34b45561cb7480467bb3154929667c3f345768c1952cdcb46165b8c3e6904befe8a9f4647eec4211d4d743e2ebb40b09ebec262a8e1ee0f793098f19c4f17156a8bce022c4cbdfbe448ae2e9ed5497e5af55bd54aa54d441f75473bd0f2e5e29a9334d829d3691143aa07f8b0b116f874683710ddee12b08e22c56cb9ee8008ff09452d43df6aee97e584d41c79512e288202158495c9cd66011d86746c8ee444eeb2d043b16bdf0fc650352b9b78a218d2da48a0160cf638845bcc825447a9d947385bffda46672c6bb38a5b1b9a84c59942c4ecaf60801b5ccbd48c833b86ca7c32a142ad4047e2cc924b343e94cf839b8c3a9ba7d1cff587d634ce0b5852ed802c3658e6e426901d7f54e7f6ef321cf518e819bc0207de72fc32f9fda3f2e25f7dac00926370a0c1793d9b16f945fda0117f3d0baf7712bae88fe1816f3dc89ed098d7a2d530cf	3
\\x02f5676a78d6ee0e365acf2cb16df9ca88e7dc1f044888f772a9127e1f2169cb	2	verified	1798592094	\\x8b068ba6c4376f3a8a6abec79d18a5b2	1798592094	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a100bda542853e00fedf007abbbb836a31ea2f49d762c1e6202178574dc871a7e9f3b125283c6a58be1852981f558060608c51ead701fc9c3a21088af81b5bbc9bd8c5284814154664966a4e491a7b68c41b33d8146e6753c5937b4b56ebd64d25f51bd21729e47e3f141e7c2953b46c3c24a9074c8c38ae4456a49c6c59130225c5d6deebaeebec389c5d463ddc527eb40499dc826586ad13c4120f60afd173ecee27139116344639128f20892243616fdbb8d3ad302bd58c79ac514e6b39c0906e63840b5457e2e4de6e7a23f52e4d05a4a746ecd0fd497a6342960b19baaac2abebfd694159adce5270a2b66d45f29d1007cd20a1e348f3de4be6b8e53ad38b10bd5c0e157965bfee15960a7747526188bf9e6428a67c52f0e2c52206788eecab2de13625cfca112cfaf1e1cea065a40e3fa93b7d8c46477e1d98f504978ca97ece7d9b287e9bfcaa12657baf7cd3bdfbef5a33359bbdd825316b4f434602ccd1349b932d47143bd62e3b6411c1d60831b17c258ceaccd5acebf9b07c257a5414d819125972cee95dd4ecc5d0d4d84313f1c9e54fc262883a54953ad58b718618d93d20421d361442758396e06f2667f57c2d0822da5a6919005ef112ab69642ebd8b03e0b4dc9c1c0e2769c72f9e7d08130b5ab943fd4d9dd5318c75cee3c568c03bd15b970cf2b20b5dedad9bb2e898f7a4b69d494259c9cffc480ab3cb24251ed495841e6cdc5a94a85b49cfcbbb7b5b128a4e4c3b5c3c2b79e95ecd993589a39c2158e55d45677ce1a762f1ea66ea7d77b280e6c0782dca80093a290e4f0ee0d4644a11363655827da024c453133c1c263ee67bc4a0b3f381490ee8209f9ff2c7b4370b6339c37d646d92aaa7aff22af03c4c0ab0b8997999b8f77698b4c89e16449d9f8be38f334d3a4f74b5d9d45e2ebab7e82db2f75f473b96b46bc0a25c0ef64b0fce5953f73f63b80bcdba1ba73807dd18682b5c60ea89227137f86eb791bd30faed98c574e1b3b18beb6dce702cdcdb479958f50efa65d40f610b7e3ac71350c2f5a6a619dd2776af74d4d69d934485037c98089f5e7b120c1c8289d58d5cd87371de1521398578c799e6b8e974c03ab9081e6060e4c203fb0651c328ad05e6a9c24e8b389c316ac5142034d2cae05e998e9a55b3654cc57a398d01e8b37f1465b33ffdc47bb6aae1030cf9fdfb5612f3a880c61537fae8fe49a0ad1fbc8a78e8158c8c110bd03e6f6e2743010f322ea592d7ab3861acf64005b0d68adc7969cc26d88d7763af7b41ee947964e0bfc1d8b086859246a5ccd30b7211a064b448874de80b5a6b3aeef95179a360b41dae594ab25e9f9c1b256f21d1eb715aa9444930b19f07df06769b1943c62355dfbf510f887ea30405d1899957bfd3a832f4f881cac0014bc988550d30941a2a25d24d214f3358bcc4a1239f48bba8f990f3f08a488db41813d5509918cc89da1e06a26f65b237f81cd087e5eae647bc887ffa6b8d266b5e6c0c43126d9de13f40d8da7677fe551360058604030711bb14a73dac7a27fa16b809dfeb0bcf4c3ecb3f86171713fb34fb2da6c1bc0fe85f63818ebf69137e71c3d273d66b8c7a720caa08de4ae9df351bb3f807dc690082a63ff13d9bdf77f488a3ba684ee7dd1f435d1c8be2f7fcdaedd04218f4c3ec645b02e31f368e9eebdbb20c8baa92b60df1e983899d0d9aed9044ce39c729934ba04dc7a96434bf4bb6f3ce47e8d4692d44548b6ffca5f2092878c441311fac9656f51f020885823ea7dc38f0bac148dfed279db9d1716c8df6316ef325ce49d39f6f1f2e7b4a07cab01a027cd586fc822100436315286d28b0b93f7ada04b598e1bd4196de187356b4947653e38cd35dac1cf4c692cfb33f252bef41ea19c990c4772663b2f0d7abbb9d57bc882809b2b39297eb33c83cfef3aad702b10b9567640c8b599d7a6f1572a178528666bb87863a73353606b59a1578d6079f243a5938aefcb3640a1e4ebbe4b8e91346d695ca4ea3a47be5a398964ff16aee84c0054e6b7e8ea51d34dc3f2f58bb756cefa801cad4ae5d0a4e5c57687239596c623ecc07c2732fe78361de7b83ff0c3e018f5f50cd18597dccca64e8f8e99a5ec5dda5126377a9eddc35778ac3151913bdc98d98a201ed3f8cca2dcb0d5f56fdde048cd6f56ff06182e410ebea90c9cb9a18a50b4c1d0567f796c2caac082da6ca9bf632fe84f0083a8f91a1a8191d5ca1553e1738dd3281417c425cda07ff24f098a3863b2ddaf72958728d015f79aaa8b1c2a2960aabf82a4780800a605799c62760da79f026c64d8faa200106af621058754b928238663bc9328dcdf862fa1746ed9b22db3e7cb4169073419dab42ddae168dc34c1e76fbd2533e039dca3d3df0dc7f2afb4027b5ecfa38b32c29b21c0aaa7b7258727e67c68bd2a1c6058804b02b1ebdb7965ef4eedaaa1ec942721de3f9f9f182daca4559b54f4f36bf656181cd3a146cffa315cb7e236df4368d1804022737cedb0138e99b85bf2e612846bcc0b93570b180f4b1dbae03bd9133be077077bd4b3c4377c43833995b0c2533285c33884106a7752a3fb54cdfbfc494f8888dfc3575fc5d77240c826b85d70826c465cd24a08871c23bbe824ec2ae61093c85516191dfb9d535fee51d34f817862d9afb8654040303daa07365053d798e85b11ba12fe873216d5aeaa409a0941b471eafeb51aea2fe4fb81e546b3e1e317c7719557cfd22d996ad3f63d5c0	2
\.


--
-- Data for Name: device_usage; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_usage (device, month, from_device, to_device) FROM stdin;
1	2026-12	12149	13741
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
1	\\x9e5b15aa572886e7b3d7717da43bec56	pole-11	enrol	\\x726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	local:golden	1798592095	1798678495	f	\N
\.


--
-- Data for Name: evidence_entries; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_entries (at, session, place, device, meter, services, id, flags) FROM stdin;
1798592093	1	0	2	1	3	-70053826433580	29
1798592093	1	1	2	1	7	-137234391188201	30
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
1	8e8e4e87ee3f75b79bf474907d1fdb0c.evidence	2	20831	0	20831	2	1798592093	1798592093
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
8e8e4e87ee3f75b79bf474907d1fdb0c.evidence	0	\\x416d7068694b657945766964656e636500020500000021cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d0086df5467528e8feb06000007b6308207b2300b0609608648016503040312038207a100545a0fa3d93f3479cf4244ce4e9af0881b8c680343cd43355fa276d92b688f89f4c26295462dfdfec6443320fbcd50892bb4887da721254bfb9b0116fd3a501eb869808dcecbe4d9446b1f855d72bb109fd1ba99076ee9221d6ff4a5825bad7b56328a040ca69a1907d023539944543880363a0dcc36afa833e1f2f6ce5b33d6d8936be0e4c7ac913002538accb399440245d7613ff90c7ff8ded1f0979798857db8262e8299997351b551b28c9b9fff6e084518448d9a6ff70b689a9a43bfa0b677dcfc6b9745fa2f28260ebfc6d7579fcbc633bd5c9d993db87d8bd8d5974eebe29f3130496f560c0ccae2b45ed681975a19b7c9a7e23ad69391e05d5bb1779f11ba6324592a2be1e2d39acb2ed299e558919ef148005ecbd6c9173067abd2c8382d91b24c5d02846469fa2742547eae38398f1f962da0be7beefdbfccf3414baf753997e19f8fe52fd9ca9b187e95fe7f3cd7c758b4dc12a2a82ff72b98e26d5759ef0c2dd43ef1c04a3ced1a57faaaa433665f25e8c095d54271e7dabd18d8a2a6dbeee20abea4ea0b9e74efda5446360fe745c6367906fb24a320fccc27321a0c703c506519a73a28761d512a0f04291e116e27f848e65cac6b5054a51e6c5fb422620edc95d5ee380b00087bcf1a10f9166919a00bd4b8db7f3c3a619e9ca1366c4f57030d6256590d26f5dc57dd7961a6e5a5578ead5a113caa663a07d38f8673c079b2ad3a8b21958fa735495f0842e42f69f241a9bad71d20c56cdc9f714f47811d4b23d72dc6221b9ea8005825764d3b3988dd4a40a894d594cf2935ca7f3e1adbbfa29f7167a85d90c5061f9e15936aa63b2ad255c73dbae0daa0d9f281fb3cde93df3c8106122399223e7c1a7540849d668c9794f65de7c2c8851ecae8c773cb5353b06b0e30dd3f0197483bf85e5cb7579e8e0b7e8103a75dd79fbed0abd452d005a530d3289d4b4b44a921e38df2389ccd2d51873faaf77bc59128da213c20496c9613cb60f9cd883cb76d1afd6a5722929d8ca525fa3176ba2ea6310341f3294d9e51f88e0bca2ad2b1647a6c22cc3ef14095a5888b250835239c6f7511db8a53f21a2d4db2471b2428c95b8da4bffe30e7db2f71e0c970e52fd914cfa549f2b5d743d990ed0e8f0987983ecf9a6ca28b275969ddf5d3e3460ea07726012e9bc831528530b92ba5591e338f3b6f506e5f629e51ad0bcd3053b8dfde0dc711577e47532cf92c91dab0834bdbaaaf9aeebd883e59bbcd3c36a714dc7d2beed86a231ade7dc65a4d2ec31e514ce02cb8aae1248a9cc7030511fcf373b4cc44f02bbc6a5a8e201e0061b8435010a0bd3759affed9b56d600c86b19183fe05e7d99320a48e020c13ff99e3ce1a7ca13bff8e26b8af28bc994f10befcd6b5a6157409c6de0ae17a3645a481e59f399f9ae04bfe7efbb2dd82611b34ade76f042583d7d0f6391e97acce3b9a1dd415a7d334b66ee412de61376753f8dd422243d0a4790025a1c103ec6f2ff90911b3693ba904e2ae34585baaf550e5246b78b1b8d9a3d247f0e63b6fdf92506592aee15262cb9d815763bd3388dde43bed76520be107abad6629b994b9400419d5b6ea3bcd59bf2cdcb989db48721040a0401fc938c6ad08201f958c2fea2dc227af30b1b52b0db0571b4df783e29e10e4560d41019993910b09f186ad4a756c6c6cbc3de0ec9c87b13b0ff6e98eddef484d76b84b7dd620ba23eabc30b8ea2b57140a406111a4e6e3fdfd1dc3ee9598232c67abd42847724ca62ab34e78759d9d9949d0cb55cef22a9d908b29998791425214f7c26d3f491543a957ee4f60351a126574ee700a47f4cfbb8a9b72fb9a3cfc2cc8a6cafaa221af9955efbb73a0a589ba073a626ca1b8419f9dcd91e7a5f6744a3c6663c33f50b98aaa039cac644d2deaf88a012b822a1abd8338cc84c4ab5d3d351f505c46f45a5c0d0ae99e725c615fb300f26c0641755062dfb9e3bdb467c06c6a8c74576f0342414a7e3bf5dc168f64b34bed4b85c8cb36d65c8d8cffef66a493e84c825425ac9eb4974265c7e28b6f1482a853efd0d21fcf99de8fb4b179125e6001a2223f6cc5d8b90ceb73fc34a5d89b08d83733a7df3b79320643c61fae549d5994f903df469336a0193e52a37b781cc076b8ee7abdf6b342d12b8836570ba2c70c1eb6c55fc12fcb80278ce95e9fe1a8c7951c66bc215d115908019e908e9e5249bc7b679ba2f515b48b9580c99d717c29666dea29e7a4259472fbd811ca3edc4f995fe07feff167eaa4a5c783756b276a0155618d8b1b8d89c612576cccbb506a1c9c13fce5f8d5fe1e4d56aecea773f70ede0d545421d0e7459b0722f12cbb12c9b057f5cb72e7a0b18db9e0f24cc76aec886d0103805d4d753ff032852f8e492a71598e59d3e1259cf6b7464ff7b3037fbefd649d741c1c7188193f8a32507bab19f1fc9eeb8754905d123a4f8b5a003bb8fe221331ea2f5b62ae44405eb1b13e927c53fa5014ad219b5b1368f2325883ae043ebb61bb17065c780887dab8d839809794c655c863624a46b15af80595b8f203c7111430cd6f9da3fcd4c096bf244896fed86353e5cf9bf5102e49303e3bed5bdf7257fedd7046149f527b97285e0d9a7de3d571ff5e81c50839a3a876cebfd11d9cff340338a5772e438c81b788bd0b49252f0eceb27a50fad4156132f91236501bc357b51817b78c2b025c6139006d8d96ca9089c864439fe56464690377545ef9f18e1a338201034b558906000007b6308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1f5bbcefcf60ff63e010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b00000000000000000000000000000000b15c8451163176a1ccf770ac6a4feecc11ae87a093ffba58eda580f11567e2e74812eb6053fa9ce4a3bdfbc4c498a1323f7135a12b8da11aa2d357813b572bc281b82b9b31c98c35bc37bb35dc0a066569b1042e96b1aa4e3873407b1977b361f0830ca2996567ea0ad129b36fc76dff630759c5c8ee025f4a543a4af28612566ef669aac9c6bd80db3b4b485f34e215dad985f3a48a8df1adf6029d4cd3115f029f2990037053ad44b60d128000d2b95d48676f72d98f02caba2aca9f8a6cc5ac1c2b87e340fe73b59b54a187ab3750ec8e5b534dac312b3363a0103130436b2bd8f6141cb734f47c6990fb95fb7c8a1d1a11b27266f8d4a49d643b38ab70e50109ea435f8f677e9f351ab8977c88876f40c78b7fca0304b2470722912ba4289a2c071e2b07a45cb71676817fe7b87c5aa4fbc43278b7ae3f580332951e77b63abf72676658b0a7498ad9135c9e5a81fa637990c46029667c29551f283951dfe1a0ff079e5ed908bb2bb0b43c1ad8e28fee825bbd81c0aab34928e2c7c643a9d88c185926cd37d5bb4f495342794a4465c6095a0c82b996d0269f5b8c9033526b75ec2dfbfb3944269a57faa659d1a729c3b320f6504c88113c374f0988b494e56f3fbb5da440cc98309e8b1501fd522ab182b8e7154122060cbf9554237b04966a94e1161c4486c41591578972b62a2a99d4dc7141b2cf9b76305292c0bbd54e60083d0f41c1522a405f866922685865f76b6406aa6fd4053e3c276e18cb0b3566469c5f9a2b933c32697403a9e0956882d9b1f8b24b7cd2b9a567cc5a9b12169abf360ca769979340f3b357b788f0c90d3bc73f7280703edc1a0e21c426e2b2cddba982574c79c202f0751b57235436f3062384753879b9c41b490a0cc143d4b32348050ca399d53304a6026b6b30393da2354ac28194510deb1367c634bcd3e992df4087461a63614cab262b5f3db4abd7c36522d88c59847484623f37892e4bf647ed717882bc83be215f71296ae8011b5db43d64d2969769b68d58cfff4212298272092679212b8a8c6b2a874940f9b8c66434246f60464306082462c8be509e3fe3a3c653b577d59f51c559b128a7761bc066bc5c15aa517cab0af9e2c630b3630a8915f251167ad90b709775159974176398a2736bf0541b31f300a6565b8a858361bca5509310535234a2aa05a936c4f90bc94014cb6175a7cb5a10ce247461b794d9cc30a0e2097637530f0770b9419422d4c80e54aa986476d8296c997b6c97e13ed021324e88aac46176f20c9bc045944b566986a57abc6a03efd99c3ac40eb4583ec24840259ba503893b37a3922b4b0d3f3cad8e545898f7253fa10bbf3ab277bb832bd0bbfb5ab40c3a0453363eb99c533e113933b2b2f4ab7cd81bb2d5a8392c911d17358553ac936121152a7304a48108d63b0408067f482b510fc0807e135d72941dabac8b12d218449b193ca9a01316c77e41c8e899241d6078916696b4e08a37745e0a7c346a09370706639bb3baaf9964f060175610c7092c50d99a44d9cc2a86d839a80bbf99b8bbd1040ff12a8b773090e363b75ff00751cc4a1bdc810883c0ff4311407624a6c96e10a73aa3b0599145a4a6413094b13812e6cb5f0c9ada0b2adf698185507370dc1e0624ca485323d771e9198685751176a30647077b7bf87715068cdbe05abd32f311f65328d4cf350fdec8bc3d4c741c3cef511828e6d8b9dde553f8ad5301046c14b4ffdc03373532cfa8eebb3112460a835e0f052a433915c8f581f747c35b366bb81f9e268577b59a2c36a9d8414be795549a9bd40fd0c34e943ceb4525cddce2eb40692cb10c333d890eaafb04dc18476374e1f8b1dff00aa61d83a2c030e7ac455e24028dd6c53b7ce244e1e6c6790666da750ca9f06f7d29c2b16c8460fe71deb92d491f609bf140e653b786bbe9db2de5caa48d443d9ef124dd08248d14ad9a18412596ccfc2026e2355e92edee5a95ddcf028b95910b90f8abaf749c4408e9fbe7b1272d1a33df6d63b0eaeb48ad99a546c643be93f7f2040998425668d4377782d2545d7121b4346b97b288efc2e971d7266b70a98fe970045f4c40aebf23eec7618123318534d7df320c3152038b56d1e1710e30feee87dbe7d6cd39fe8e2cfa694ee8fe2b95962034aed19bfa0300c9d4603d9b2fc351fd56c9eefdf21282429b8eeb233a17d8b5db5e356f9455735b50805e3078ee78e311570d56bf1ab1efdcb31ff401eb0459a263b084d575854a8d5ca54c6537fa4a8ac921945e7ca7919b5f1a64d2451489502f1f9ca5ba1b27c8164524c8c81fafabb394016575ecc34ace2c6ec20e536db18f8188163571e17bdac3522b1a3671e5624d99d959407c71f48091c3d715d497e1562d6b3b8059ecf6c84377b049d542e670130d42fee1f9a813cab641a06cd94900760ee6ea62b854ddc26f054c51c74e1099cef75bba56b5e40bc52ab27d510d74ce6a81b5b5d5ef019a5221b6a1e13e98bf3a1ef27d61c4a9035f284df1a78c3b95e00f18c9c6b111d538dbb0b7a631ade9bdb043525ac7ec1f096d498a021a27766eeb80168e125e0129c301dde75f1d659fa2157d85285e3d9e7eb49f865608d012b9f758dbff84e5f643f162035160cae294fe0fc20bcc40627f8a956de9832a9b63b4de791adb231fad6a4ee29fb5eb02824add47ddb37512259825362aea54db4a8244082e2c5219252d7f71a83ed2aadb94be8d6d6065d0de97baf7bb4081c73cb0e6f125a73c1089fb7eafeec179aa439a07852e45fb919196689f0ef771cb053cdfdd37ed996bfdbeff56aede13765ec69aee2d3899bf7849b2746b1760884577ae45b91e6c90b509954f6974811021932faaa4489935e2a87caac7b8d69cd4df2c290062b640d7ce6c5b00f0ac13d9fa3a856ac9e85e36141fae00574026565908ea6787657f5e1831f10c828862ea6bb9504f0d0803d6c72cf556d794b23396b64a601b75775bad0da606c043109ed2927d3a5c6187209fa5d2b3045f5d1b89413ee1a36c65527a7de4dd0e9487e0a6b487536ec126f4f3d3a8ef8519f98dfd002db09af45057a40481671c840dd386991334b56237f212b6f4625597b66861637a313e1e4f0cb23a062abb26a1729750fa487e8ebf2b5694bbdb0d35a7fd65afc51fbd67653e8aa9bbc5a7311d6c37f039b4473abd01b8054d4992fda4b05e8f7a7c29fad60c68d0667ea0dc703b286333aedda58d8a9eb2056f65508ab6cf46355856a5c5fdf316813baae01e8622d393d5649458b24c439af289470c1c7b61dac881d1f339ba6193584f6ece9edaa75a57e75ed7b6a799033870cc20905e8b4d1bee1a6018418b9c98998d3a109f03d52266a1dbbe693be608a77d76be867a21735f18efdc969fb137469d36520930e17dc953ca5f5c5538a8b8ab00634b91141efdbc6de81e84f47584c5de297c958d81d0440e3acfd605ee8c5a92be9bcf573ddd68bee32310420008b3b2e2928df06afbb2cb7c78dda34c5ef3ed5ca1e6dbedd213aa651a8f4f0d3c00bb5cd46f9f0ac2934503c11838ae2c128a16be097215c831d365b40b393c0283472096af704d94a7dd28c2ea500d100c9afc84aa209a8ba4baf85fd96c3e27afc870199a1c8dbec2302fe635fbe5a4d2ee9b1ca37e218ae0e18640a816547b27cd6f2e4ade8e31a60b3666890644070a156a694ee9cf3ddb3d6c5dc8e4d24d27e4ca236127c69d95514db06f51de045402bd2e8722b7f1d337d9ea21cc2c40a025b669ff8af7d56c92cb5167df9219c3353c95af0bd202d774a64771c56ee2e25b60a4d3ae53c004bcf57154597e99d5e8e3d00f51e846ec7fd297cb2161350f886c3479b9f2bbe26c10be50f519406d079f9139defe14ddfbf48d299aae4a0f7afc520bd01ccca78563c610c8d13cbb3d7da211d8f63d0173d3e407cab84d624c155fa95017ab3aa14181455959a142c4d116442f2045592a38903682ee8b753ad7ca150a089b33c485a2c0af07287f99cdce03975ce0eb42cd3fb84d623ac11937ef22b2244ef3ef3c991b45bc72bb8fa88a8efbe69e6bad4459be4857562b316df69efa404949e8f89469256ab930ef3ecf6dfb87528c45b8e848f2fb25e1844758c7459752a0fc6369f59b9b8dc48690153ddcdcdb8eb9ed95332bf080cfde8c7283cff92cbac16248ab5070ec2c02342940408aaef628c24363c81530d360638bbbf609a2e9fb05382fb364376308ca5adf2e4615fefbe24654d8ce89f26be1b167b04897f79a4305eaa830b93bc11c899cf06d4f8050d6d4d5ca34f30bec290db5c8c6669e457f088d1aec39ddefd56c52f9c76715057c093675eea6b5abd372929d95a3c76872546f031d1e4bc4f5b5e883c6398942dfef4ffffdd22d4a81a87077510f689b7eb50031bbfa995e76d1cc9d2c9588e3c0dcce9471b5e21c4dc2faf036041e68c7a4de1d29085b67bc90ca76c82bcf7403b21f54ffe99e21209f78fb1824172810784ed88caecff9af55207afc0a6b6f5dae9451a12474c8e733ceddfe158a18f9aa56564329fde533a9c72dfd83d5188d3fd565bcc8213e978b0d881a694a6dbdc1eaafb0951be5475138d99d033fc2691bbef6874ec73e8ebee81edb8da1754a590a6315731ffff0cdb806d7af11671a5b72e68616bf5db5d8c95e30528b48b4ac95fa2aae011bcea237262dbca8a96567170470f1ca979b751c34e676a6e81ade1fac4c699db3a4ba19dc40568bd8eeec527619bed8fcdf435912ff6f3d4599238ccbdc7996e7df26d87cc900c1bc03c6e11cbe2f9713806d60c73dfd66d433261c5dcf54e67ff7dd9e0dae4a5e8fa94b364c749dc611472b82a539eee88486fbc5395f28f6ef7954558155cb1b7ceec99a4b7b3044d0eb4d052a2eba0a22e2f8cc18cfec873150f935ebc85ff4be067d86d9574ccb8c395d657b856b851739f498ba01629164415da5e4c6d1707b912f610367d8c15f643487d8e91af80dafc2a8a7c5954f0e5bd21eb376ab3330bfa6c82fb06f3b9a5520fbb61593751e2c9fbdaa7a45ecda0104c31eb6c6f92f757eeab7474658d5f2e279d2c8a509fef29f8219febbdbcb5329795a9fc4a44467ff558c9830a5899e9be364ab6dc262a5a7b4d732a4d8635daf57fef4a761b809d6d1d72d678d51adf8b8f85518f8e8fd7690641848039f39e3bc13e720f45c92363ba83443220743eaa8528ab6e00dc1666835b5cac97b110ff77c3d5f4c5997baed4030bc2796fc502393e6c1630f8b8314035a1aba6e28c3b193f6f32d97721fad27279091afd69445cb2df94bae669174e48c188c2213834c97200abc313fc29b4952772e24727b379869323609f2fd5694e03022b1e2c608aa8619ddcf7408a6c68b6aedf06289d7f0ad4b5261f29ca69856025caa00aa897fbf7d47501aa3c02d9bc80694f91e1555fd2ef3e8fdff0cf1e925001ce2cf912a09d2cd68e2ee63d6c457240096111976db9e3f092d6406a52db338418a7a5d5a3a5cf50b471b88c98f4c12485bac03cc180e615e8656f08916476bd6ae69d6b89c7d14041264e86025d54dbd9c4dd36ee7e3c81c05925c7b70d50a9e5bb4a8693420500ced0bb1496bd2bfdf48b37e0941f633047455c4ee89e4c601ab0a850075f59089631c541e773863527e3278540eb7556f1e482934809d2071bf65eef7d474caa93edccc229855fa02c3edc5888e94656dcc647af329200d10c36c90de9c7ff2d52c79d1f108d4f5ecc03c3a622db50e45baf990744caaa5f656045d8c0fec0652a8b779c37232ce23b83f5b13af79f5c8c62592d3d14b67b69b902629df85610ffed69175f0cc20cf862453d0c0d8c3477bade6fab2fe491827f1a46f802c6c45872516ff668606fd22521099c4dd787f7d128cf2697de358c7ddcd00d8b3da9b329461c2e7051548cd997e6348b367103c3d203e742a0769df3ccc3b0eae51fedeb1521e0cd959657479f0a3d566e2794b85ea464eb7082467223f3e492c7a9351376662cc7552a09c49ed15b90394aa28826b9db17fa333a4ffdbcb4b6fc80f9d77d8daf9dd6f09eb62a9c17c1cb695447c9b5e225b2e4f0191f5564c1007223096d900613b9dff4613685e2d7158ad9bf5ae09cc5b16e41546e5dec56ff303d32444175553e2942acf6f65a2bf7e357d64f6c180bbd4df392cf5ea4e29f4cf540f75605da4c4fc34241d80a90b3a349676d9d708f6debc2e0b9abdc6f39a62847ddc4472d87a98f93c049eb45f3c4aeed59aeff10a7c104f84c0c5ac7dd0a161eb99239e16d8df60f18355468872760fd184fefa7a8abd2e80a3d6ed7d99dd2c61cfe13e5a608c9bb2d92c3b4f5e70bdc6dee000000000000000000000000000000000000000000000000003080b0f161fc11e4aff3ffb9722a4b44abe346cf5c66b60de4a79cfac9c25f8198bf72674b3bd552be2af865f1e2b534d3d802a2d02b49f4f73ed737263bf7cf622101989407b6a7dead65038da3e92d84e3daec069ac995592a41ec04067c77de25b861f813b90aa51b78ebf7482e7c51f5670edf727fcf46e8f5585073a18223f3c015d0987f94af686c7b6ae72743e32f358e6d0c4338986f24aa88fd8f8c3dbced22f96d3b841501bcc0880b625a9d38e494cafa3f46ea32af425522e5277b50d9da43ac4f26eb5ea3df29a8433f3a22a46dafeb82d23c8bfc9469051a8debc72288e82ed0cb074f51881c3ef08162cd27600654bef13cfdb8e4f2fa047e381ebef36abe1c30fe48899607c56ad24d7d7d1f65d99ea6158e4f8f1331a21df68e010a5e1272b4f551004295a1692b188860062228ae5ff07a387be6bd17d7b4fb5097cab63782d24c5fae59f3d9630240770a25bff6b4e785c5a44efd65439daff68c1991380ba9581037925c0de3c9662bc51b7cb97317ec09b72a29c3d870a9a8c7bfeeefc82a1a003334be7ff7a4ceb0371c37ebefac7fbf72476473d2464888473333267af64d5b28a0a0866d4b6e7a256a7f3655056a98287e8081b1b2700ecbc3ba6bc09ea1f012afcdf506625601305fefe83bfe32a7e693328f46aeb16e5526f37da36e881111e1b098cd5e96ae3b43d54829005ba7fbd55e2fbef2dfbb248a94982f9098370d5f9e9ce1bf4a3d090696e70637fe6dcc3a5d342feec48c53d5ee1aa022865121b341e58cd2d3d6c545a6d76f4700228097fa5b062d7b1e62c406d41a271c3ff825f70adaaf30866c0d99f425755b58820c4009cc6a1aebb6652e859065c04568c81c8ef4f20cda0b3930eacde8692b2c7d72e8833588602f433b6196d3cfd8c8609688c5f3488a310e25b98e670854785ef5682d5e4ce7c0df6527e38fe1b163d45e98ebf96991e550f88930e7edc1a5584d8ea79ccebd30df6bf31184006fd2e2edcd25230f17459a5ae5b789cd9feb53819e893e5135a992dbfc4c5b2f0ab55d46b1e6eecbb1a593b72038418fe2a6afcc6234bfb3fa5ebf22d6253d3d783f31a3c689c8032e54b983353d765e7eeecf3548979e6d076d56238301cd9fb5306e235a7f7caa285b3cbcc31937f7822d5fa3fc4deee734168a8fff432daa83a1a73d0ba96f28f484c686aa1ba1c4379225d143808b2d8afa8c449ea0f393f6ffb8e8ad93fb3dbc14ef62c72aa4103ccc336dccc4a6446f2521d05af11ed43e565bf4215e8c8d778493dba37e3c2c97e835f01ec1809d42007c1e172049da10fa5364846bb78dee3596896461583e0f2ce5993230f9a4ad38d645a6d4aa4fcac952dac35462c8a773c3d080edb1eb919ccc33393aae1888a226019f8e20c614e95f03099db6d205a0e508860c123768e041abdc6c88ac9a4f9174c7a8c4bedcef848d551ac0d8923c74fe3e855b71620754dbf9bd3a603380be8de8f5f121e97f0cc50f19f344ae2dce4f2db96000c2a8602af9cdbbe49b5a59cc4b16c55e36625b27e1a79d1cb147668a87c760c0cea31fbfddc7ebefab7092d31f69ce87fa385075d09c960b85eaa86ad834d73176e29a6b6e7dae714f12aae5e675c433856687975b9a84eb3b5d676c53b5bc76d54b5f6fbecdb42d8e6119b8ea841949ad402797bd55d2a3630e40e521c2d56eca5721b903aa8c1b6a412fc3c9d2b82d63bc9e9ee1ac79679f020bec9df415e7caae12017344c48c2db2705ffeca45aad2cee61f9ee26e4a4a57f99249565311148d02b4f94d474138e7b017ef56fc52240b385af4dcb5c22f3f1744f606a47c1fd96719f3f60f2c4f27184d4b22788acf1fd708a99cb5c99299b36ae69895623f6d05ed9c8450b99c197e9b706c232d5a9beed51a6a8a29abfaecf3aebb0b203243444259d723e9be67ea7af3f3d1d6922d8f37ede086b04140c93e8d865f2a560b7b5e71728a14e0b8841f83da77629341c9d5371ce2016fc90d61ad76594640ad8578a53874b0c9c9d62c24f9f55918ba59dd214bac9d0769b025489369a14ad5153b8a6ead7bdbf2ca365590fa2c3e0c695b69e2519cd460d63f61fe45e9c4ea662951d1e3e39a7ff5d444ab21c1089f31c29fdd19077b422c906967672bb5f126013c2084fe88e7b3718fe6421e7a24f68b972f87a7ca7f0c6fecbc45131f75fcaf4b2c3eebfc6296bd1a2b6c11a8d053b4b6f7182c58070f01c3734794e299907970cb243b1355833256c069c10ac8dfa51f456bcfb9248256ae4ccbd752796f7df14adbd8fab8341439589b8224abc5ffb78a5142e82a5f4d1959a697e30e8c101fb893573459869cf026efa3f47cc41fbdbbb8ee4706b6cb36aa43a35be5de6349ff460ab5fefe63bb153d113031fc30a63e5e7ea1733edc7801a6efd569d140ac70051fb4ed88a5e80a84afe44aa1db48f5c2ed6288487aae42379f19f86c0e91864e49a9c658a1ce1e195bfcf82be1a57067187676ffb1d6807939b38f7ab0b1d181f524aa9b30d9df467c0163a048e1bd590d51322c7670473f037b98ede3ba9ed2bdf427ade25be0e7daa725760b9e9c5f09219d011d38120f8a17aae8130619e6c3c509b79b4fd230d09eac32b3669230165b8f91205725d3c91c5fcc4098f405a2abd0f167eef1f544ea8ebc6d01969bfdfcb37a49de8076cf9db3532a3fe6b034a6e3aa4eb8375d66f37fcbae85f0f81f5adf9b4c4a6fcd22802429775e61d2980929db3f4f0abf9fbea17fbf2a2cec5203e366b58323d9d5ac59c1137d63ce4d688ea2329cabcec5483beb7143e619aabbc9f2b8aa6c7bdc9de31cf92469543b344f7632c59cfcd8f123bd7f8740bf26c6dd25ca16af8a7df2b0781f39251b2e108605e0ddbcd55937e6c9044cb926aa50a87342e1e39738865136699880cb990cacababaf8c3dc903c839c2fa24b2917376430bca81fa59e8dd3afe587b9e8129d7c2495ad3517557720132b77204cba162ee1a9c522f93eb75ce3b405029c2edc76c18a9cb9e9bcc194d378c69c99773775b966094646d8ca27855c0f69c44d896f1c6314b5617e1ff490f54726d71b9b58b2f80cbe0b1d1a016c49798c766e32e27c0c1785f59daad3961d4a6383e216aa13fa9a2e2c0a548001344bd05f517f46e802421b2a78c3e5849ab757d720479e6c4268e404dbc597c97532ca79ed8481f3a8e7cdd8227b5880c4d788abcd0c9014c101b4177de8076478a737b225fab9efe10e3fb19b9e05d82dcefdc66899a5adb73267569dedb1650595144cd17b35f1012317b2dc9051657ccf84f9b96b773d4c6cf93b956b3c45b4a0118ef2736f5014447bcf79fbc4160ecc35df613e6e17752360b2970e424cdb53ac8fec40fcdeb276e12986ae5e363d27ebd247fe924eaf66754a1909f5923217742e348285cc858ff2323991fc5a628d18a3eda77f42dc0ef2113dfad6698a803865c6ffc9611ab54710cf750b5ae6c233920d9007062274391becc51fb30cd073c39a48064155c14073612ce58f7791996323a1e2046acc38d6e781c8df3f407c248a7d6c10c8256bd7cf2b9461e04195096fb6b9be71745f87d5626ed57ea55858eeb6d97dbafc086d16394d7bf93a28f05f0f11002e9bea9a9b732df214a0b573235d11dcc3253e9d05da7d1852ad377087365e909b926eb2af1000393d9181fb105895f1dd8b1e0d9bad8b07b466af28479fbd34aa40d1328e9801019d85024b31ee909286ac53f7d103bddddca4a3b0a3f9044add1c501535cb590300e13f99b523b6bcd4da437fb3a497d5a11557d7e8e70f3c653e5118ade8732af4332044611dfe9e323e551109a6ad0037779cc0b80b3907b0789fe710ec3c29f2f0c09c8f7459dd65237d5106f406cd39f9e2d1d13275c3cb613021e09548052fc33ec394cd263a7c97efe90c3f897fbc10ab147c2cb99a51e0a770ef9381a08e8e273068f024f8e6b59ae5798049a27aa64d4df6c07cef5c559dfe6ed1a3ab84a84f5c39ec15998d791d2ed9a61cf43e6f2735403063a40c3d073e6a15b42c8e483f058af0b7fb9e00fd2cca6e5272a477607dc087115979901a339877040e3d4dc4fd284a1154843afdfa9a7bebb78654f49b7a0e5e4f2e5875dbc87480a74afbedc9fda54bb3d7e99a485dee472370e359d6438a445287f9427a8b70e30a903f6f46ca2a8347171df9dfdf064a295347d8a6105c15a1b4eedb35b9465b4cbf69528e923603622b85c360b4ba094c76745c9cd5be3952cbbeebd0f06cf7f757b953867e1dbc111805d45997f11b3750916af395cc45b0ee6b419ff12c47be5ba4145c4922341954a09072fd4ee56677b844fa2c6e9c5ee6ba8a137074d984d5463de4590a5b1b112e2a22892da12c65d36f5126921d10d30c855b70283c6fa360b8fb4620ddfb8167600b48f72a9f321ab95312d212eb9563e6a23c124da61b6cccdee50c8db3b396c75f140256a5689be46e2025ded23e668e41b4c42f1f6d363af41021edc64304a308450db8ed57db01a0f6d7e6ea889c6b21a5cbe8cd556564398fb292b10f598d535b37e242c77a736c3e77c96ce455ef3a50291420d7127e3d91daca849046074b71880629d143020ca1917beaa81086bfea07d11fa886b6033d13968b41b908c2f4bc5577b9732934e14d51df1ae29cec195bb839b6441bd47e101b152aed1503a7bbd6f3c516a46cba816442855c0a5b372861871041e431ae7a5acfcc76905534a3e87cfbc3f9e69894c704d6857cdccffa0fc2efe619786006104181fc667e47d26555108ace116b7a0530817951e78cee0e29b119ad6a8b20fedfd03d6060591be4d2fd39948ce593f4c6221988d719ca9f76c94439d81c42a497a421c1948dce927015910fb0bd56b4686ba351b86d9806b17d14f01152a1bebf0d9bcbb132efb2d4962757cafca8eb090b269821bef71f62561de82a42f7fbf8ed0beed69b33d64bc2d8615185a3a90f793f8a86ad989bda0263fb1aac67ca9b3ef51ee0f6396c4c2d5640d72333927c9a4d4c9032239527420f2bdc05db3cfdde86b116c7542ed6ad06e1cd57ae8975003ce7949a7882718637d282ef7294f06c623024f8e98c75d419d4250dcbd0df99cc048dff45fc9916646ed8af5d20b38154e53568956f9894e2f4dc2fb78cd67e0420a90234e409c79abe5151d66457e4dd76ecd8e6546631ef5c7f1dd84f78c5a35e80f146b5b82a34a456cfcb9ba18e13d3a3bfcfcaa3d372d014cf06d2496f26bd685c74fa178ce0e48db0d512ea7329be794eb1d8d36c672588b7c51089d83939a87816cab796a37c8a4cd828d5bd38ae52ea18188b6ab785fdbf686a60e345ef195ba9d280e6d1b4569bc82487c5b984d096a418e8a609a13b01170ee7dec7b9b2025e658a2672f00f54a1f7de20bb46ef0fdf103339eb5e1a0c4d64951ec96b1c88c4370826819163718cd0e0d516d172a869f8986c8a6fbcafabf80b71050b5ffc4e157d6e8ab4d285e96aebd2e740da8fc36406bb94e0a3a3d5745da0a6a7da6f9c4f9972c9b54fed2315e3b867e26eda8248abdb37c75d6f0f4382d2ef1fff21587ee56bc19f585e815bd6737da39eac435e6e57361561ddb51e7310e67cac16b51b5ab799e7788d8a34b0d5afe9b9c100730245d967a22eb83d527fd626c9ec1c672323b4f207f6bc719deee68dfd9cf0e24edb590162476a9e02529781e43d24c4f646b74a930ebe1f07a256b15cc8de9a498c1e83fbeee302a0d923c814369e70bad273a55962617d9c9ccdde3b5a7de3fa72f7c334a788aa1bdafd5f2f966dc79b7c1c645f711eecdabd139162f4fbc3bbd634eca66ff93ad80a1cb61bd1eb7dc1bad56cf4c2af7f6b4bfa516adc824648db192f09df379da83f2aedc8aaa96effad83b5060124ac07a034d956318638b2a464b6238e56dab2332e3d7633ca61b3b2a5ca2495e168dc8eb2cd1d817b1f76c1df1ad745c2085622d5f5ef1122fa582b4a05d890cad9b2cbf5d8e6647751195312bc8fe342b12bc7566640d37d7c61c94ed8496f8d4ed33c949b912ad66afb6d502dfab64ca87666ef0a0c165cb4690199f82a499b3c1e4ee13d341d26b212af5a020f70f90d1cf837cdc41a1536c1a793cc3d0cd077f00b3144f7df513d1fc1d1b83139b62b3a045a8ddbdd0e496a8798048b9cf0f45e8acefa0068d7fe224f65748d8e98adb40000000000000000000000000000000000000000000000050a0f131720c81b98834afe225b020000008d01000000000000000062a4b850b2c5e6233cab99b8160aeea5000000006b34565d0f000000000000000200000001389537790764656661756c7401000000006b34565d000000019018113500003a98157463703a2f2f3132372e302e302e313a3433373336006025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ff766281404de913db0700000d1b8e8e4e87ee3f75b701000000000000000001000000001bc94ea198beb80f868ba4f98d638d852d02b160d45167ab04c40df66ad6b2a810ce362ef5e57ae5e3d38a2b0cd332e90c4d72917bb4eca99d128baf2fb64842ddd9e88a2cf9e7f22b6f1e1523dad39352162096a709cc87d711e5476810fc0e783fbff487dfa7a53039ae4c6789ae55dabddea4c250a6d2063ee0f3656a75f6167b6f3873ef9f002792c260ee7a1090e78858f7bb524bec504896c4349e0a070c4fa4f4e594dccd7e575924c688b890b2ecabcdff1fac94e1caa6f19a323585bc9c8b2f8657f60eaf4ad7e110d6822cd9474020b11118e5132945389de6d8c033a22ee907fb0d41c701c088cfa5f746193529742fe0c934b56844e89150aaf27b70d6612da997676814cd04531d4fa06c7451dd65142ddfbf4cc25c79a1b83d0160f3a61627104421bc7a84add51c61d8e263a841cd70f9b50cfb1d108db0d8b99ac36487064795795e7060d44dc00905e33bb37f5c468efc4d2ab50990cb3045d6e2d34c1e9a62e72df95b255a69a78b5016c2a16b829cfbeb0587d8bfcf9faefcfa0148b3de87c0995d587718d0847b78ae803dcbef3834bf001b4fe84414841d0ac75f7eca76e770aaa0ce2b90a8e8126bebdb187d8a43e72e547b37f04354d9bd8e8dc7318754ed38d714f21d050f44a343b86868022b475f1e757bf088b4046cd2dad7c8100240ac86011aaa8cc5772a32911c389a8d0f27ae52f6e80686b4bc171fc02e6c51e10d3367be77854943e35a8e204501ad3a3ee9c8b639077a5b6fee65281aab654aac0f6a32ef83366da72ca7da24c53e147aa21e46c2d154b2b06b6ce54edad14d378343031bc3f3533ed4cace51724410e573b1160bce19e21ba2649975229016559acd05f53ecb891c52058ae0e8f56463d253b9e41a3ee0038c8018145d14fcfaaebd24c75aa277f45a600dbe44b8984934d2a293aeb67bcd3f306aa132d55eb09d2086e127b0a5c3c5b2ba0ea5241b36d25bc3319a1bf3951eda8cec521a80de95c8e28fb1e3d88513b2d3bbde915d9f69095ea156b4c4a0582c4af87faef7dc841cf98a069d47a24ebed5b5fb62bdee2b54c7a252475b3352b078e803a43b46f9b4482be7c31f4653f43c85bb58141660ddc2434d7716771da2a3edfed687691b037fe71a28cf5c7d3751acd1d8d8a02507064a7f4d4e383c5d16f34e801630474125d93d26ab694a50c2e0b80aa535a0044207a655304fb50542e3e9c2fdaf507127feeadc8ab368c8a267917f566d2eaaf1da3ea5246618221949132dd8da58026dff3b111bc86b1ead6d56f851dae45da47a5bc4874aaa9d93be402227baabe1124015f93ba83b13ab9bde8c7fd8717ab07df05f09c770d88622c6c406c72011a5b371b2a90261bef0ab1ee9b4bcdede1c974469fdb30487ab329820b75d818613ae3096bcf2a82821f43e93c9999793f12925c0e66ff264295b68ff3a08bbdf5175aa9c1f206ccd12ce1be01de30a9b3c22db6d724a8082b71d52e82d4c177bdef0665d4745b7757a1f70a640cd02994ecf5cbd069710f280f5b74483eccb07de7dfa939d74f89698fe8e1f36c0ad9e1016a83c4a5e09713b01e8802c99d0bfd66e92c6f9f9d7131f9458f4673680a4de57b35bcc3641d43184f94dad44f1d568faba944c9fb1632a13fe3c42133f0d6f598f7a3d4332a14726f3912d1f4bab2b58dd6cde9ae526ff193fee256e819ec486c3b2e3ab8f57bab5754fa266b6397c26fd9e412e4bce2655f50cfcca86bc97a6d022e2d2d45507e3c087977514c7c6e8ad1d9d0b6ccbbc98001a92f9b4146f25ab739da4764eb7518665f2d0eb5acbe509fc3d9936d3eb6500069a0e98230cde4962dbb02f52c7759a7963306f591f2257908e08fc88ad3ae9e26870519cb1168ae962789bc9ac1389e097b45697c7e0ca8a16af647f765f92450ca04e710e27af5a2e3f2dd840b11468098e0439044e7100fa7d58b3df979aab66b3921bcd6671f60c9a9d7adb8f7e28f2e11f5c2e82cbbb5f1aecb4fa420000781b51456ffeac85392bfd3143f99d87d66d1f2f5a8f5e7ec6af03942a3b5bf5602244d1a09a8571ca1c24fdc95b3fffd76feb8586e7def8d12cd3fb42c852ff6cec4d5d3709b1d84b2a8fa7eabdf0aefa53c16f28ac66087580666935b20e6c2f8e10efb817f02e966b8549e84e9fb58317a4a27db7b9976cabc67000833e485f6b097da7794e02e33ed1baf0b7aadfa8dd03c4c4e97cef35c7d5e99f46be1f39b0282107538967e14403a32c6a58041d45d88a2827bddad2b554175dc188aa9a55b904ab2af616decdeb4f50af66f8e66d4f93b70fe0aefe61863c3ae2229dd511c57b264df901a7d0f6081bff690c880597f1d0a196faa422caf651260b6ec7b0d25be04f2755c891ac1ec0592a3a97c13bbfdc7883be4b85829f6ab54a783d46c84485b405cf5dda2aed30fa96627e14cdd93430b505b52a19d52aa3a38c7c49ef8554d31d08202f3949561ad06e00bd0fc52b3c8e136ac6ff6db6a5683d6563eb70a05c31494632b49e74fed05ff0cc1a0e9b9e54288dfeb5e24d4d23a2f386c784b22334db2259813df940e361452141d991ee3faa2a763c714e1e07cb539cf197a843dcc415962343e120fa31893c748b7be7e8c2315b3d358b93be7175358e4f20b772794691eab8531c459a59e260becb35492114b06e696f178c78458d81b218e444081f67fdff73a84c8ac986193a40cd0717ff2121fd95c2630b0ca1f0c13948438a17093b6bd197d7580d3b31c88fc83274c40bfd0870e7fc9ffb8a17d534f98da2eee2b2cb106655add0701fc7a93c8067c2442bde970907232c9875d1fbb02942446f890bcb7dc0800b14f3cf290adc3b980e81408ddbae3e18ea500a4abef61dedc1fb6b1e5089dc85d1c7a03ad4ff58010c6650e01e63d50fb862e2ed5c1da2fd0301d927cf7de28806e39a925c88a998812e2ec71a4774773a02eaa03c6461faf4c34d70712918b4c23683b973b720b99498244d43353149bf54ad8ff77b1e5884bdaf8bb527d1d06a06679fec75588080474c60b28f0bf0abef71972f0fd3bdc8ead7660c9249381ef1919bfb17d6bd49335233ae15abdd114c37bcf073548a61560072eeba5074c1beee89499d936cbd50d177c1308c89b580d2591fe26879da84e6d8ecc31de6306bb8b8ab963e94f156edafd5db4374c7ee4d278233a0bc9a7572ed970f5899084a2533d97109d1e898a60d8658df5580170b994bf8ddd2d7d6241c003f919c4b5b9c5d398a86f1d2782a8d01cb14953ed3c9469b5ebae968bcf701f04b36fb732b4cc43d1d2395118db79d0df2c6a77c37ecf8f5553afc19908d2e1999374c8946d9527c9481ed0c39e0eb574db66bfca0aa6d9109635a4dbd8ea8b21ed4d773e6e727d685f91f952c2fe0ca6344cc3f31dbf9bf2e4a2a31a65070cb2c96ebf6ae3ad88c9ed080b70627b66030526df0abd0b3ee413515ec3c089c3feb8d19769d0a81359a7ad01c434afab5e246c72c324639a03c1d6481373d2ed4b5ff9bebe2e2496caaf74273965fb8e9fbb367c1d58397ee883850867e85033c7e2fe71ef8aa036c85d1d68a6c6c51e36f0acfd501d3e8b696b1df929adf4d9df495d25aaa061f45785a8fad84d95ceeea55bcf5dc3867ac8367230bb52a6c4124df9492a33e05d106292b700beaa9b87739dc4be28d0e1b4d146a7f7dab59d1b349e9114b55af4b2545da6060461de63a9de3395f2cdb4e9615b1077249a7bfa65baf5bb8ca3f37a20eb07bf9120ca00fe22793b20132a2c5a7e3de50e9e0c255e46cf7b886d1785de7f001055c655d59975bdf467dd9f85b53ae975bfe6f7161a79b3e7ee12bd4903168ee7f49cc5b370d0a6cd5ea9ffe640dc13f9adfa8d61a83bf8d8dbf0d11f8b339f67c043a0eec587fc7fa20db5815201d88ed1934118b19c8cc819a73d91e9128b033daefbad2352e6a61527a83c2441567ae9483a0f0e8f42f3fbd695ac84abe06862fc7e043d5530a79994e272860592f890b555edf25192b7cc7cbdbe73598a776a47021ac687b6f38255dfeed4e932d389cf62ad371fbedcf29d479b4098cab4581e3896cf1c372ccecb3291ea86e92b9dbe128bbf1e41a78ab74ea47bafa8b6f624754c4d7498a9169feb11aaf66f8354c8b78c49a7af04eed9d2215cadfd9eb623952364e9a39253ce4d019451968ef818470dd84cf62d6a2728c3fa363748fccdd432e8e19e35cfaccdeab63c0e3bdaf9739cdec1e5106e702399ebe0fbf33fb589e44e5a252d72e9d998643b7e64d1854422242e6523a7fb26ef264bad665a0b35ae17370c688098f1f0f9e649f9bf9d082a443e0a79c8a33e11f2e4c2ac32bb349f7977dc126bcff4fd2b2ce0cbf02d4051abd0ea7831a9bc2b9a764d762bc4e3f672230e4215b099c796f9c3fc3e010b1248f57ef845d61099269198fe4600147e8f3a18399375767bfbc023d6c6ae1bcd93dc93b69669fa5d90f6153e9aeaef85e820e5250769379524068a72eaeac27a2f0196ab6a8ac614c01211561e9ab08e0db24f64b43688c5c29a583bc13be86bdb6c75c691b85f617d4e519ca2a27b370129ddae9c4e80304924432fd32dfaed1044f72bfdff26d7b8184102a2db9bacdee2d4a592f697184d0f3fd54c20000000000000000000000000000000000000000000000000000060a11141b1dec6d08dae94c73fa
8e8e4e87ee3f75b79bf474907d1fdb0c.evidence	16628	\\x020000005500000000000000000017240f60fa40096c872fdebbdeac1d7b000000006b34565d02000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be0728058103800100ca3ab77fa3cef0eb07000002c78e8e4e87ee3f75b701000000010000000001000000010000000001000000006b34565d5c32a3a2d194a28211744e6273fa97b657b80cd86f666150000000089f2a1e8a95dc824cfa3210bb8230036522aba50b8fbaf8e4f5e89f7efa312595d20c94e4a269519349fe77ce9c8377fdc02108b1eac3acfd9173e0fd95cc2924749c493a52f7091323400fcdfe2c6ed3dd4ba44c018d8d4527293a1ce1b04a5423ad6846f0eff88b18197bedf2f5338b7d31b2c930385104cb9e0d1874299df907f3285041c5bbd8eca4c09b4009b2ec655be07df5c688710bbb8b384b71a5d47fb64040f965fc19491d2b4a0822f53b29cff602e1f723dfa8c8d1849e53d9a6b67db19fe56f33891c9068254b893302832067979d0fb9fa973adf8dfba96cd63d0d51f964681cfea39dd6c46c743f790b4fc31888a73382c6ea07e6f78d8aa4bf297206b4c9c870c13ff5b3b26ada817d0c8d602e1d25442073200177e8236d84e8c2c589c0d978320ba8bdaa8166a3d82c696d8557634d3f1566a68b5e7e6e7d5551e010732463aebd9aebb79497fcb76ce0ea6dfef8c2c6b05750123f8ca769421d39341d71bee52153204e799b3899828563ceeb1049877dd0f3b055623952b53f9f9a2b42cad58b24ae61f66680cbb250a8d1a954526c621edb9da49b5253472d144b241681cfb6a98f371ffc9a5003c227265df75ab8e0b8d3d92691be9ce87e8b46054d9fc982caee8a9c6e1eaebc4e839761e6cf688e06ae79761d56d06200d5523c48b3f29c51e8c230806a6c9ad59193d0849e1318898aa4a6d87b7227852eb61577f2764ce95af695b5423e960b8c153ac2979e1edcaa062e9e5d24c0657281122493106b8c302b386d68ac7af5f729f142552b2385ab8dd48d46ed884618aba24bd13e758e0133e9af5cb93183e1078f7f6237df13ec315db772bbf7161a4cd7ff3df418fec78259a26217028afc1640c4785fd4e64d184fd4d639dec6b1a0991ab0d31984c7bce6472e0700000d288e8e4e87ee3f75b700000000000000000001000000010000000001000000006b34565de40f22bc70e8ab83f3b73badc934c5b93c1a2e7b532208b06447a3a059b5b1d00e8083ebc43989ce58c17509458102d01f246781f523f8273e55dc8fb899df1ec85c718d7a024d2f6cd61ef14ab7e94c5c3b85acdf4c8a97710203b2da1f15a7f0a22cde45a9760f4eda3bb7b4f6e524a28db6bd893fde8c813718c1a156ed6fe660db27bf40ddc6f529052db3b9237a8cc71d2e29e1ff7e6b6b20718c4189213198ed3cd21ca95c94a2d4d0938d2c45b66c0418493bf329e1442b2d0539569cbbf169a0dc2f4a71f0158e6289e0bc993e41b907054e8bc18104153cc28db61f44a893db23380da60d7cbbed72d5ea7f4b8f3a9c115f4ad1274913cac6b9333dedb252e2f810bec7fa87f85752f677764afb876410ac86eb506f58ff24e9c3f4a868cf1cb6e1f02dcf28975ad1fe91f203b41c2caaff05df80f146c5374f82ca8003026ee8dfb0dc3107673538ac7b5ebfcf2efb812a2bb6b2934871a3b3f4de2ea35421dff7d1e9c71216c2fb60c02e83cc27c5823e638c7ae2effa07d987b6fea4706642f0e78f66f3a81e74f59ea36291b5d3511d537d99fd9a7ce1627daa1a400111839c126422c241422c66861e2ccd2e6846ff9600a5ac69d5471e32b1a382051513158c7d0abf03ab08058ea4db53c8d5f22a856b882d0d41cac6331687a3ec620cb8b2b9dc4f095b8f0cd12a30d1c48fa2bb3d57a21bf6231c7d7c812cb5ea4e91663815d12cbaba1f55501967905dbc68e3eaa7e647a89ab2cb7b270994e06277d6c87229bda832b69a700919e089b3c18d4ac5fa5c36f1d91998362b9022b1b449071b1c8fa6044c26e63f95ac7db4bc68c14ad61ab34223015c84818a090fcae35a508dc730a9d2fba54495bc45d5c4197ffe6544495ba61a9f3b43f7b62362cf4a9b8a3ea36954855db15273bf2cf5fa4f7631090672079d102064b588710c696672ebfc23e480ca3e4981aa01d0506080af0d32aabc509e6a64e04223077e73f7bd11212ee6570c0cb0c64110abac1784c1c580bd0960080209791a8e9ad468723d5d6d675ff6bcfc98ef88a6fc43860323993fa58663f47a9fac5a617baabd2b38fbb8fe8cfe9573083fe4e271c7012a50ede60c732e1532caeabad06f1d8d36f1bc030f903bb7a55cb661ad068c3554656b3de4ec1315fda2f2bece30b5a7970018892407db9932ed4594a414f2eef9631c699a28e5753990d85fba8d60008a2db9948fffefa1c84627fad62dff87596535218167e85fd5a75d0e50f7fa766229f3618efd4ff6049c74ac2d6dc71062a246375c71e0172f5aa4b342dd6b82907245aac7f5abd45a9a4bd41f754fc4df9baa68b50dab93c302c56e2fc9fb9eb945dc99b155d9c5af0dad927ac5688e9b7d5e3ad6b3f09bf32bdc93d1a24b79786e8e6f08c40814af8fd8ae83df6a00914c9ec87e84934d20e47a99da7eb6a583472482d92137838ba966240260d6d5437db0f7b47540342817583e13ce90b62a25a4122c722f9a1636e4aa56e29989eccba05615498b45f9ec1daeb585aad82436b5939ab1f336f91254a214a6dd4653fcae74d099264ff586b479c63706e3d15d07b49796a151acec6cdca43919054794eb78b93dd0dcb60e94195939fbba18bfef2d74022fdd8f482056345196ebcc70c2b97d176cdd25fa01107528f5c2237036e572b84fa5a301b19006badb3736ee6274216f1bd0fb8ff23bc1418e1d539750966888e499a0f5c9de6936113c480c129cc8d10ed7ce257a9af0b19ee62923c2b7490707774a1aa8e704004daebe8f01f674221a060d2006c20c1c00a1d00909ee61d0c9e555b91af797430e46a398763671ab11f98237c5fa0d26633ba022ea3e47a289b736a53987ead277c0f5acaa4de91fdb4dc26496fe59c772447a4741150447d68b64f5afeb857c8b8d3c4de06fec789d55797147bc9ac5299147ece21199b50eaa052111058187cfcb3b6ac4f99ff88fa8342d36eb38458ddec94e12bced3d9be228761cf8336f2caa565087663ec043e016e08866e4676d06a5384f20056b6037369a5ab6aec7a616d05e9a514bd2d79f3ea0e6b8682b35637c2de9fb2a868e42c721acba8e4dbcb60bcadc9eefb02401a7156925ef36c07c0bc146c768e392666727ffaf5297258f759d78ed61b6927438ee0b2e4294c3f24669227c6a2227bfa368a3e0e9ccddfe944518d92163f95f478d7a5221b773171af509160b4c6f22077a7feee9219a63aee7e227282cd901201d0891d99e1f7166f8be3e07da61a9bd77b4f0daa380f181df876ab40907293e88d3bb5573e22c8646b4b736639f582bf95dae54132379c0103e798f4f96e04a2c509fb8398ff23533ca7ac5029bdf5faad2fdb7cf71215546c753812ae341b9575a9d92ba678ac24d220d0aab4eedb2a26cc09413ed9b90083f90d25db2fb59c59388c4e0d2965cb554b3df211879adcc9d713a2cc349d309422247a525481ce2664919ed752a7739f9ce9b07924915214762256a03267b7dc51d4d532aee8f13ab1971ca10e5be215c126dba469ce9f3c1dce37e01e2258e4d69da14aba002c20a27ab2bee9c11455928ad4a91a91bec4da427c1257407559cd96d5b8ecf35ce6dac81d638f2b0f0ca01595cff29fa67cf2d107d5d0279a56c66822be7e143782d5f8b8e4b007988374d7840ae3bb7aed6671719718394a69696210ab0ec431ebfddfeea3a422647293aa8de06eeefc4cdc04f17eb7264a3d87c7f9fcecbb3abb918672e5eba011f7b51ad5c6b841aabfa8f107c8a848c1670cd04f4880fba2c11bce38be495eeacd6e61984620a4978d5ba5abbefd22dc7f437ced047c06a26f32003fbfe5bb0af325b2da500175b15cac963a8aafeeffd90e03a50b11416c9c3d0f5ae2f72c30acf196d8aa7cef29735aa1a65623a8ee0209b17a177278c6e8039f177cafec0b79029c17baf17b1aecbea2f97983248d3272204ae3f07ed42c6e7fcec5e54372f1d8d577bbda1c4693f64cdb6b8e0814ef5035c67210c5b1c4bd4423e0f7d3b6ba52f26184ef741fd3165ab9d5000d1a21c5dd32d920b9c098e93b5a48faa0b93b6807eb096b5280fd190fc00bda946382fe93cd9cde568599c69c8699142616b5c9200d5d8f6b2fc1a5d3f51e20eeb5ce6ed956c8ee98e39fb69be17174b2c623137795e14b578e8352aaf5c40da4c3964b7d43a15f46f109cca6dabde5c1f121b0cf6626c7de74d6ca17ccd1cc03b30187820be8c5edf9477c70b3c2f0ec91fb63e03d86f2a6b777c5786e8c58f8cf464f49f4aab437abc545fd8791ea7a4951299ad98a3e264dcea8214527c7cd2abe4c216e4f1c2be153b946c42ce43949084014128b7498bf6de73a1a0a4eaef9f1cc80417c8c0ae9d97a51889242f436365eeebd8e9170dca25fdf159ae55a1447878e46e8aef50f6d0ae9862897f0d4861566cd2a3be93e6bc73e96775e8eb39973cf8024c9c207a3955c690bbac3cf9673ac75a623d895ed8eabcbd7c6922e4454a4710bc625f1fb341ce233ff0425ab5202c5322049d12a24da9ff74c46d78a6632b0af8f698b669c4795210875fb744fa9118a7275336e097264833100bf75430e397bf8219e1eadbea90f6d3e624a2fb09334bfb47cb78db92f2c54b889d6e24b44274830ef89b670e56833369d4f994c96836ebcf5ee0d64bbdbed6e9d9ff2d83022181ed123a378660f3cd02f023551638a2927d0ba7bb2bd15cdd37a5a5295d568109e91b8c427785df9dc6915b0de5435b760b348113dc176494efb686b1453487c727560570a325d07fa328226a02d0f45215633ac756d6137b2ecf3dcbd159701024263d38f2de51b937efafde5bcf38800c327836869228f5c83c6e30dbb2166f56c03172c4b9b07172e7450db4f55fe2b849be86a24d30430a92a8d96a72907b8361c2fb816c9b819cbfe50d8872ceb969f98e8566df93fa4f73ec113e96f88c6d265c64f0f8989a6f9f182e4e9ee153acefd94f612f93e00fd3cb03b7885a68e9a1c87998089d894d781371c3d3fbe8ab8f5153f7f74449915a82dc441d70487f418106b0cad4f39f9fffd43903ea0005296fc0526153ce7aa1e9e6eca20cfbcc0d5b8011ce80da194b31108cd98fa0a1ffaa1ef6a42bd47821bccfb331e318e8912fa1c40d24b2ca2a8a10029a5b342a0e7aaf9fa2fc79c53676867ed5c41f3f43e8f5227a37a02381ab7059dd32f3b9ceb593473413a1140d96af5a4044b9ed0ad91244f487130a19afba9fb4d5c64a69512772d9da95ea3f87f6c8d2a3a73543dddf7839ef720bf51d76f8a2ec647184d657241b4adcc26d5dccda568fb86dd302ff48efe020fed668eea3f11e1b0325b8b8fbbbd11a118f0afe553a1b6d8c7ee5ec3226e219b106526442cb501f2c439762f2a5f255d57d24be145d424c2edb21793624bcadd9c65790e22b16eb1b05acff97773215884a4dd65c4718ceeee02454a85ff39e87bcb76f7bf62313f4b0916b7f036c6d23c6e23a01ca27370674a4d357dda5188a5833cd39877a790d7255a7a62bfa775c1a6dad63990b32abe8011a46e8056b332f5c05b1897924e9977117d2bdd9857e4d28435934bffd747b017b7e77d761632c0e5c67f80f224e74babd0c142a39d03d4c838b93a6ef4e637fcee8f2f6ff116b75cf000000000000000000000000000000000000000000040a0f161e2243a912c17dc39ace
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at, is_closed) FROM stdin;
8e8e4e87ee3f75b79bf474907d1fdb0c.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	20831	1798592093	1806368093	0
\.


--
-- Data for Name: evidence_words; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_words (id, word) FROM stdin;
1	2.16.124.113620.1.22.0.123.1
2	cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d
3	full write ST7: procedure SP0 (cold start)
7	ok
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.history (mark) FROM stdin;
1798592092962376
1798592092968176
1798592092972047
1798592093069796
1798592093119841
1798592094454375
1798592094537982
1798592094614422
1798592094675040
1798592094728971
1798592094779974
1798592094830672
1798592094910642
1798592094956544
1798592095010123
1798592095100807
1798592095140668
1798592095277022
1798592095469729
1798592095509042
1798592095553984
1798592095814167
1798592096048275
1798592096279065
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\x8d8333cc0eddd3c929127d6a63a3ab54775a1c8b88990dc056e54c0c45d93cf2	\\x726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\x8d8333cc0eddd3c929127d6a63a3ab54775a1c8b88990dc056e54c0c45d93cf2	first		tcp://127.0.0.1:27408	t	\\xe9838a4fc41c7b47fdcf43bcc2c1b09bf55d0f46597e13c195afec301b6145db	f	\\x308207b2300b0609608648016503040312038207a10029cbccd1ca36f03a0d5e7afdc41304fe0fef97e6e7ccd59b82ed78367ab0a75fc6cd894f7c963355d1f95f67e9a3f5aa0aaeabad15082b1541b9e49cb7202b896d8eb0a7bee9c355d12198f783215197802692e394ecf4b499c06d201461b2edc858ebda1c766be007dd0e0e8fb2bd05acd6998b83fe2cf822c96a35403c7f84a9705fbf6ec7456a00284dffb1d4823ff6fc2d6076aef8b91a36be3498e2efdd281372c243fe590fe6c9c48b7d235908de7a01d6fedc6447d119d92a19ed5fbadaa64fabfaebbe9189f87f26ea3f246b5f46c834037b10c50d1db1de250cafc2470987ca1b31c030ea58d3e156f2db903b187b0f5d2e7c16d7a0f1dadc64e983ec8a54e8fbe4aa486fbe73143b4e1abe140a7329060d1f1413b6f81c3d160196a34257b8b8ed7e87918c460b3ccb897508890fbcbb14cac568dfda830d4bab41339b4cbee8e72a9e90dee5fc0180fc3e484103aabf9c53ee7f8a7d7d61f51d02f07bfea54e645a669182656e651a9e70dec45cc6b074c8a995755fbc840e8ec2fbf551655290b7d770dc6c2f74dfae466ab3f583fc36725ec0ce62bdd8f198255ccaeda48b75b77375d5dc5acaed9ec231d8d1e619d3935ec9379bb6513163437066031e2f80495e75f3f8bc3d828c55011bff84939633185850d292a2a2d34075e439a4f2b3b3ff0caf7d7e46f3336a2918d350f0fc47560048a3fd0ebd0429041ba10aed43332ffc1e14fc054db2f40dcc4dd49b8a21c933759b035bf0b6ffb229f27f2b18f65316121f458e2fa733ed4a410975baab117fc8b32b2dd09bafd02030ff5f5ba314d1c30c974c750fcaeb6436d4dcc802b2797dfc757706bc800bba745d4b1739d8a8a85b98f4f98d39a54ba7aa6c702385731133572c17ed52c839d212946589eccda25ccfc798b0b815849a665857eb4c5a99b65a59f32ae6090a51f8283cfe728286bf4509d333ef707a7094f0347a085247866f5ea69a9d17a1520b70f437ee8ead1f62e4b80ed4e4ac97b16c61fdd57d860a41d9399badf015fb1fbd6fc2fb99ed22c530192d424802b3c130fd1cc8a063d92f62ab5267d14e85f203093f89fe6d4d6ad49b3a0b0c072931f8641c922ced232a5f4f01edc1700a8893f7c6dd5bb967fbcdebc7cc5becec4903fcf08a57a2d3022e7b811f62aaa916bee83afcce79e7e0e79f5cf17066fa76ebe728811305348fa2f095c18ad874ecb15f2d01ac99dd5e98a4fa0b4e4c815423175fd7337e2b0710b4115ea2692e9d8d82a49f62a4e689ae15c84dd12a9ee14fd3fbffa21d1bf44b0bc735e9fc3381b34e3929bf6fa3821a4ec9a1a8d3f572997e556c588fadc5df6212ecba5cb4ce876a5b262534a262d1ecfbe7620f041b751a5c35db6bf13cc081d0bdeee1afa3033b69d8cea6a075cbe4446f3b47e46eed36ffc28050ee13b1d044cf7f2c47541a5819d1733d8e19a734b41691a34af512001879ac173e6ad79a61eb91678bc016172b0a19cff1bbbebdf6ae62dc47cbaacb2883d7d2a34bcad1e464ba292f4190b8700991cdeab83fb99caebfac6a0e24d4ac18d90ad9617170a0a30f5e0cd04b22483ed31c74b54ffe7d247b0c74b2e85d4ef21c1d463e5718702c192341106791c1aa78ae1b8fc6085aaacf426348c6dfdd184046f431069baa2f1e71d294a38adc088579a6cefd622e1bace64d10ba2cc97e430025c1adf10f47bd3ff5db5c712ea7816b1e9a027a30cb2f4af0ee757502eb5de96ac18d28c1cdd1408d007834720669133e85e81ec5f5f8c7a021b3896eaf8aa28f73f2d1462e531fb759a3657eb325308dc9770d8522877affaeb5bef35711b45efc40609148a834c4b72bee20817cf5aadd71cc06feb37722107e9b2e9681a1fb547bc057c14412076d6c72147ae2ee8dbc1a01a1f061bbb006adea0fbafd0a0c1e59d069b59e5712af4f4359ee6b5dc5e8514fd03c5010c087ddc196b370840c3a6261f868f45129ac3008084c40cb7b976b8e83b664e59ffb69dacb7e75788f483b60211bfbb64a45d6ede439132d3542758090464bc2cd65ee3dccb82b06a74f8ac2d1b2eb15f87a3811e7fa7c9bf476d43a6c556ebaa401ef2d20e1d382152c5556c2c2cf1d0f21908c593048cfb24372f399a283b10a1e3f20c53ddba4c561881bddac874286ef7a2484693853e69d40382e093982aa198e587e02e98ffbe4234336d60e67c595e1a0f61ca09e7cdf3f0f5de69417e56ae067a02c8a07cba05c3521136ba0afd6d00c23cf42cc88865ba51379e1b192c6309523bb24d01c404affc0c44d99dd437fda82bdc3c0a8265f63fafbc867aefc37047aacb816f046c0fc9c2e251ca7428d099d06b089658d0e23118ac9fd35f2321b7e4a4d5621405acbbcf78f59453b6cef683c8ad4f26333caf7d408d1c9c642a44d3e9632c986c3ea45e0ba7d27ce3625bac9127f9984e8380d3be55bab184e53ad86f62e4339dbc4e47fce5c369aa36ddf4606c86c49cd89761f3ace7276e2f732942fa30fbe68386be9379ac0480438c36a8a412d8acb6fe4a128241b179e610160c60830c5f8d7af3bef5103be6905d8acd3547ad0946eba422f67a93de5ded1b41182582231c5b22f3d1845ed7fad0dca1cdbf8604085200904c8deb686104a99bd2dacb19a6bc749ff0b1281ed1775c64d09721990d4526f19c44860baaf3d32b4e0cae4413db05d2a0b0bb5eb7a70c92c4ba616ade6c421a476e2610f51793b2fbdd71647c3a019
\\x8b48bbcd129c05159c1a4b760ef99fdfa04b1c8ae58980343994b7c6aa521696	removed	tcp://127.0.0.1:27413	tcp://127.0.0.1:27412	f	\\x28af9f84c58150fda3cfe4aee6b0de0042ced0a840d1a2ff59183c8452e54f43	f	\\x308207b2300b0609608648016503040312038207a10088e09110793fd0215a91455111a1846142cdcc06833419924d8b761c6244d25278002eec956e7956fc0158f16a4244c8707e20d0af42172f85688327ecc1d1a266320ebe08c45ef19c574adddce04c5bfd9c53623babbc6c6515afef5ef233118c445f475ed4955cec576cbf0ab7bf80bd7c61c35717c9e8dd7aa5c55556405212a4d5ef7ee122b94dca372ba9d7aa9446437976d3bb68587e3d9679b26107203d25cc6657aac2141700e09918629380fa44301198c28ab78bd88d5c4d4b0ce74c25b637e0b3f018fbdfc40593cbbaf5826bd35fdce428b71acda147905b007d62b6be1a21f6b2ee708f06bb5e47a73e45537a20244db153069665672029bf8461144251e8a9dd6679d6ba3a01db88453bc61d225590cf486ff15f772ca7040db998f8051377c47adbd8474ca1967f8b58f6a114054160c1e041e1b99b4cd70098714e5832f316ebc6b43ba44c3850786da607f89a707334cc8dfec19acacd9eaa038607bf873602e9d19f8c03c94abe261e0f9a1c6453ec3dcd32bc48f550ba586ba3c433f3768d61a9431afa7b1ffb2014e83669d254fbbbea95ae48a524d2fd73fc1120cfc8fb4e54e6a548a40dffaa86254dd6e930683e3d83926425b9d7b13408ac681e363a12a5e9fb3c07340cc9d61285250a53a368e2d319e88a83cc73add2474f35538a20a68a65733df22bb29bfbfb266edd844f85d4ce8622904b61a6f2a59f990d6155d9e16bcd2292bfd7fc37191ea81313f5e52a21e5e414e039459d2b13df0c6113f4e9a042ff91dea410f5c0d76c03cdfee60816a637272e344e390344e388ff515f63d5aef973b3174cff89b69385ab1455ba2c935b4ba55ec221e4900e7e72cea0cbacb921ef20f4933e8420527b24e384c6d2356d84ca5d47cf30b8d7c3263b1796752468935002872bf5ae4a9f6233cc8278a22b7f5e4bf8246ab897b4f47c27eb01b5ca60fa69fddab9f965ed536e492af2fed4b46f55830677899a8fc8be45da7a38c581a5a9ed1610e71eb9a70c12d452657270be4522e57277bf81998185982b0d63877e26c40a4551c7945e84e4ea111b1aea7720b4764780427565d2676c7072628a945767658eaad1f01b9c0f631d209cc8a66201b987d533968d0bf827828ede1b3b723390031b878111bca4a983ec93a64259f4aca2d91be6afbad69a5fa7941306ab555df342cadbd06c076c55a27136d7f7748a178b75f3ab0ae9f471e3a790ba11dfb8a5c7ddb21d9b40a561fa92d8795957bc8e96b93392435bc393333384b5ad3e56f47d02ec3bbe12439a9435e908471d5413960681837f00dfde562865647caf396552d9f4d3cdf228e7492ee41dac1a954631cb5c18432bed81ab3969833a0fea83cf2618be24e5b62c7a4d786622daa50932c25670bd53deacf6f60c311bd60487ce01e6685cb2cdae88ad81da43dfc5347ed186106bebae21ef8bab769777f2bda7885e7d1addf79a938125592bac5b75261ab83f235736d39b491752f6e4f0f678c4377ef97d407240df1fc5f104c6d4da0e073a0b59065f02a087d02377903557af5225c0760e070f738e1ff062815393088b9456cb9332e5e0851e0d5b62485b3063616fa96f1aa9cb987fd1e20cd16010e18b245f5d93c6bdc6a6f24ceb4df51bbb22fba50c1427eadf0ed2f82ae78c36bbc297d3b31987fdca8287924da4e488e8ea1ea0537f545ed547ba6be1c678418bf4fa4c89969081ac90d3f0892c4e3580e4bd5b33a124a016c985ee7bd0bdf3aa615f5f6ec5649869fd3e507538f235a78319d5e71e7114ca8d0cf10538aaf0ff3886678ed35bb06267074973bcc4cbd53d512160b0fb2933e1456eaab2d970c2dd6567ece21e0e906a709936b46c121b2e9cca6c2871e7665478f36876bc133454486dcb6fa7f27a2b929fd090338ed78bae36254912d68452bd747cdec703c2a38ba97b14890400beebd5b01de9790d163815e3f42fdc8beba71dfced8666357235606373511b6a69f21fb48114e162a6fd722a3d594b0fa8a866d11ebdde26d3e35f8fe18aae29e8f3770b51a46a9b8793f7ee41212e7c655649e76b34164a66be496539cad6e3ae74c77b36a1e2272e879ea97f232efab18e1a571ae9a2cb0cc376bb2a779ffd3581e6a9b44713386759642b7d23eb291bf19e954cfaa65e8525af70636e319025a2d4628e11ff1a6e9d142fd47385fdbb0254b3eb5226ddc62f9067e5d426cc42aeef099ab927edfce7128d3072f6a1ea1145647b7c36159ecaa5609f220cd7dab49e39b9a7016cd44418951873d132784e96494a95335f7d4fdd228c16885a7cec3f7385e2c7932422a75117042e73d655dfac8fe1339f1c648b3d2de9aa57c35d59dae0a81342b9f800e29ab301e5d04f2c9a6f415aa3d70c3b24b0c958555425f29b3e2a89dc6b64b72085ba83b7f41ac9cfef8bf8c8ba29eb098b3b7447d22b8fce6b34e7bb72641ec43ebb9a4fc126a731717a2d86fdded66b21cc83a6fe62704d15720c320726126a6026775107e3f6331729fbf13860cc4010debdc8dd3f00e16cda9424bf26cf8902d8cd3ecad9d94a41fe0eecfd650163aa7a88ca7f1eb0922e6b7af5a4d26de27f78e78f210c0bca6a24e3729dbdf0da9f6f84c320fa5704d02bb27882f4b140856d409e4ef95d22e6b891d4b0f5f17b21db4938cdfad477a4547cc2b0fc22e2f7fa7b7326fefc8b1a9aa5d41181e9e4b762e015b7241afc7dfd0b243f36ce18118e49e380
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
\\xddc6d859a6468b856bcad477a490e2c243acffa40a38da074036bed5163f8e29	admin	1798635295	2
\.


--
-- Data for Name: meter_counts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.meter_counts (device, meters) FROM stdin;
1	1
2	1
\.


--
-- Data for Name: meters; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.meters (sort_key, ap_title, device, address, serial, heard_at) FROM stdin;
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:39757	\N	0
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\x726bc020206a3518920ceb4d1449b43f6f9dec36882a1e678667ecb34aa49c0b	t	1798592092	\N	\\x308207b2300b0609608648016503040312038207a100545a0fa3d93f3479cf4244ce4e9af0881b8c680343cd43355fa276d92b688f89f4c26295462dfdfec6443320fbcd50892bb4887da721254bfb9b0116fd3a501eb869808dcecbe4d9446b1f855d72bb109fd1ba99076ee9221d6ff4a5825bad7b56328a040ca69a1907d023539944543880363a0dcc36afa833e1f2f6ce5b33d6d8936be0e4c7ac913002538accb399440245d7613ff90c7ff8ded1f0979798857db8262e8299997351b551b28c9b9fff6e084518448d9a6ff70b689a9a43bfa0b677dcfc6b9745fa2f28260ebfc6d7579fcbc633bd5c9d993db87d8bd8d5974eebe29f3130496f560c0ccae2b45ed681975a19b7c9a7e23ad69391e05d5bb1779f11ba6324592a2be1e2d39acb2ed299e558919ef148005ecbd6c9173067abd2c8382d91b24c5d02846469fa2742547eae38398f1f962da0be7beefdbfccf3414baf753997e19f8fe52fd9ca9b187e95fe7f3cd7c758b4dc12a2a82ff72b98e26d5759ef0c2dd43ef1c04a3ced1a57faaaa433665f25e8c095d54271e7dabd18d8a2a6dbeee20abea4ea0b9e74efda5446360fe745c6367906fb24a320fccc27321a0c703c506519a73a28761d512a0f04291e116e27f848e65cac6b5054a51e6c5fb422620edc95d5ee380b00087bcf1a10f9166919a00bd4b8db7f3c3a619e9ca1366c4f57030d6256590d26f5dc57dd7961a6e5a5578ead5a113caa663a07d38f8673c079b2ad3a8b21958fa735495f0842e42f69f241a9bad71d20c56cdc9f714f47811d4b23d72dc6221b9ea8005825764d3b3988dd4a40a894d594cf2935ca7f3e1adbbfa29f7167a85d90c5061f9e15936aa63b2ad255c73dbae0daa0d9f281fb3cde93df3c8106122399223e7c1a7540849d668c9794f65de7c2c8851ecae8c773cb5353b06b0e30dd3f0197483bf85e5cb7579e8e0b7e8103a75dd79fbed0abd452d005a530d3289d4b4b44a921e38df2389ccd2d51873faaf77bc59128da213c20496c9613cb60f9cd883cb76d1afd6a5722929d8ca525fa3176ba2ea6310341f3294d9e51f88e0bca2ad2b1647a6c22cc3ef14095a5888b250835239c6f7511db8a53f21a2d4db2471b2428c95b8da4bffe30e7db2f71e0c970e52fd914cfa549f2b5d743d990ed0e8f0987983ecf9a6ca28b275969ddf5d3e3460ea07726012e9bc831528530b92ba5591e338f3b6f506e5f629e51ad0bcd3053b8dfde0dc711577e47532cf92c91dab0834bdbaaaf9aeebd883e59bbcd3c36a714dc7d2beed86a231ade7dc65a4d2ec31e514ce02cb8aae1248a9cc7030511fcf373b4cc44f02bbc6a5a8e201e0061b8435010a0bd3759affed9b56d600c86b19183fe05e7d99320a48e020c13ff99e3ce1a7ca13bff8e26b8af28bc994f10befcd6b5a6157409c6de0ae17a3645a481e59f399f9ae04bfe7efbb2dd82611b34ade76f042583d7d0f6391e97acce3b9a1dd415a7d334b66ee412de61376753f8dd422243d0a4790025a1c103ec6f2ff90911b3693ba904e2ae34585baaf550e5246b78b1b8d9a3d247f0e63b6fdf92506592aee15262cb9d815763bd3388dde43bed76520be107abad6629b994b9400419d5b6ea3bcd59bf2cdcb989db48721040a0401fc938c6ad08201f958c2fea2dc227af30b1b52b0db0571b4df783e29e10e4560d41019993910b09f186ad4a756c6c6cbc3de0ec9c87b13b0ff6e98eddef484d76b84b7dd620ba23eabc30b8ea2b57140a406111a4e6e3fdfd1dc3ee9598232c67abd42847724ca62ab34e78759d9d9949d0cb55cef22a9d908b29998791425214f7c26d3f491543a957ee4f60351a126574ee700a47f4cfbb8a9b72fb9a3cfc2cc8a6cafaa221af9955efbb73a0a589ba073a626ca1b8419f9dcd91e7a5f6744a3c6663c33f50b98aaa039cac644d2deaf88a012b822a1abd8338cc84c4ab5d3d351f505c46f45a5c0d0ae99e725c615fb300f26c0641755062dfb9e3bdb467c06c6a8c74576f0342414a7e3bf5dc168f64b34bed4b85c8cb36d65c8d8cffef66a493e84c825425ac9eb4974265c7e28b6f1482a853efd0d21fcf99de8fb4b179125e6001a2223f6cc5d8b90ceb73fc34a5d89b08d83733a7df3b79320643c61fae549d5994f903df469336a0193e52a37b781cc076b8ee7abdf6b342d12b8836570ba2c70c1eb6c55fc12fcb80278ce95e9fe1a8c7951c66bc215d115908019e908e9e5249bc7b679ba2f515b48b9580c99d717c29666dea29e7a4259472fbd811ca3edc4f995fe07feff167eaa4a5c783756b276a0155618d8b1b8d89c612576cccbb506a1c9c13fce5f8d5fe1e4d56aecea773f70ede0d545421d0e7459b0722f12cbb12c9b057f5cb72e7a0b18db9e0f24cc76aec886d0103805d4d753ff032852f8e492a71598e59d3e1259cf6b7464ff7b3037fbefd649d741c1c7188193f8a32507bab19f1fc9eeb8754905d123a4f8b5a003bb8fe221331ea2f5b62ae44405eb1b13e927c53fa5014ad219b5b1368f2325883ae043ebb61bb17065c780887dab8d839809794c655c863624a46b15af80595b8f203c7111430cd6f9da3fcd4c096bf244896fed86353e5cf9bf5102e49303e3bed5bdf7257fedd7046149f527b97285e0d9a7de3d571ff5e81c50839a3a876cebfd11d9cff340338a5772e438c81b788bd0b49252f0eceb27a50fad4156132f91236501bc357b51817b78c2b025c6139006d8d96ca9089c864439fe56464690377545ef9f18e	1
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml, format) FROM stdin;
1	1798592092	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n	2
2	1798592095	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
\.


--
-- Data for Name: policy_drafts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policy_drafts (author, base, toml) FROM stdin;
admin	2	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\nversion = 1\n\n[groups]\ndrafted = []\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n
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
\\x805a97c027968bf26a2d895f4e81f09dda72d195452ac86cb1d8e1d54e0bb974	pole-12	1	\\x308207b2300b0609608648016503040312038207a100352633610f90ebe0384f515a59957b9a31f8318b4c1292346502c39b6c951729cfa39a17b3af0c8d4d33a6b9399902e7287f761e4f847ec00793af6bd28e7dca232642149a60e64ce23ca28a604105d0226b47fcf430a43c3b7207a52e9cb6ee65fffacd3b6fac0b4a851e31ac86b42e9f401c4e60bc5539f4c2819bab93cbe34dc0cb867761bd6f2c7a65648ed6f594d0f6081ce748b10c40c2d253f7126de7900958a514cd3cdb6736952824f448cfa537463a23182678e2a3420a067dda73c7024426ae23e1099596d99ddfaea1881495bcb02ca54732b5e365111382f74b430a042e592280f0261aea60060a3b539bdce1f462c19a9ef13b3002fdb076cdb5f85ccc9d8579287dd3f3a8122fe5a34ed038ded4d857726658c832fca6a9bb75cb83408b460bdbaff0008e37121a4cff557b7429b4f0e21bf291708b26cc6e1a27654845ac76cdc12fdd9d5034bf8d8536890d11e80001ae2b27be88f18680c3d1b422adc3b95582790f4ffba23ed4f523ade4dd8c3754059a89b96d71e45f5293f25a66a38ab408e63441ad4537819b6be971e596d765a91d5e8bf136ea9c271ba47222c552d0a24ce60491ac170d72775ab5304165a0d177fd1dd89e0fa1efdafe6081a4bb873b4c8b9e44d6172a4fbed870654a07b0ab2c6432436ed21d22e5e2e4e9ac9ed916ad9d16096489a83821a63e626de15a800e7fb1e1048d71a7e94bf4e3851127952a89ec7eaac57ebd931b3c8ce8f876d78ad423e58659ac488137ef458d71fa068e885e05fdb40e8186fc4a49b50eeffb43f5deab23a1b439d0f3afb93351ee40079433563163b0c27b0b3e7a2384414f3cf4de3bd00cc34873c0a11e399f7581db3fd51d602a18f2cd263842cb39cb2d4ac59ee384e1e0b5757dc0bbee64652fb2d7087979da61ee5eb10156c7779ea85969a65825946e1d3a9b42f4f92a9dbe2543f425abdb44c771b40ec384b40c211e0be70bb4d64daec111632c48b3f64e274c894ac14703712fe9bb7b7de9cc1d660b47fe9d72fe673e9d138d7dd96cd107ae956caa05c58fa1e137dfa33ee39c34ed3dbd7fc933d71f7570f40d0d3afc3e104c102cd7669ee69b67fb841bdd36b9fcba8e98909c13c79a8388171087c339de7c5306bee5c7b71924dee3cc4bf0f22bdea7d70a2b3d65f1f209792fd60b71211db64825242de7cb9898d00610da1252d6b66b29067e027b1df1fb9ceaa9bd25da0dc82e6dc35e5ad008b2290ca52956f4631858b233900a3c3969a2de08195eec512dc24a29d42d269ed0dc557c1b16a4e73c3e66946a40b3b7aaab07446fb1ac4d95bc89bd89a8b47560e89471226bfc411e02acd2d7e45ed2e387a93c918e94c2744bf3e211723879f1923df94cbca4f4adab3ac45d7f1ea6c1e87e64b7f7824354429822a1b015c81cc99956f4a6ec491e20296f1775be115564764e6048bf6156cb98220328b18ff212bd9b826002eba95aeda77a093cc783370229634d629f149b9d6c1064a9bfd2a7230f73aa60fda8cbdb9e2ef8bf267c45aa65ad23d8589c64dc9e243320cc83e3c8da47ae8dffd8639eb823f513ddef892231472fff564f19065ea589758a5f90f90858f0c87d45be051c5eb50077d17d3118a6a84b57899601eda1115b058b990d8d2b3c4a0be3b0c3e38118b155b923c856f327e51c326ba67bfac927e42cfaeb45e748ee8bbde8017df554f92c4e11abdc0f5c7e6a4d631e4f4e1d3b385f3be2892feb830734349767a9f892e38d43506a1e9ef00ae471e9f782b99b4683b68c864f6a6439b6db6382d96cc710c51dd0db0f06ce26109625b81ecd790bd64ed4e79b10117f498562ae584299a2714a2101a0876bfba9703f8e1997df7076d80a54716e8e48ca44457f60d358a2c02a2eaadfe60972c90f67e06be262c98659529c50e97c5adf8f7ebf83b51683ca2826fbd81b084ef719327fedf9b513362d9d25df942ec7c67086ff830bbe66081cc5bc287852b8de97802138e8e8a3a23e5e08093d41d412b70bd9388a4900f447d81155d833e94eda8f954c5b57e0f62a6dabb27893e9d8f59bf1c4c768e2f8179f4f27c4762536aecb30804b6eb7b01ec3eaafdd34218329e4f9e2889d22e6ff8d33cc1d143347f42af895107c974c3855bbbd4d67cf0470b94f54e7bdb6d9f9c121266580dc66f4b9f4c867a7d641b4f6c396092f6239b9a83b69c43dd085f6b8b4413f761eb7804fe841d7558147faf3017753127aaae977a5ba757b11e8c8a386821cdfe26488ded183efcc8a1561a6298655623954640a5ec1cc6884104688aff90721880e2dabbc4ae23fea45b1561efc71dd94dc46b8db219480100925f02dfa6fa139481a63d8941cee7da5ea1520fee71c33d4daf9a941062e68f67b1aee86e63a02060682818e84bc75fedf022b5f0dc98f492264c1d0ef69784b795b0a9bd763e4e0e41adc92897cc608bfdb78b50a648f490cc95b73077586ac35efa750299548064f8b64a5b9f072ce6dfb95981e29310b4663824c11b1c950d2c1cbb1aa0b3643df26ce3ca237759383b1946a1108b205834bab9b4e733b9c40e2a1c6cc7bf572427fdf8d785d159936f3211c12baa0214e8fafaa29cb1eb06f9b3b9df5060a84ad4b6fbd5d62482d672b31981c8d39b7aa55ac46a47434072e1325fe240ba87e06665cfc7abf2fccb72755982eeab35aaf98aba2b815526c8bebe89f8f10b76339461fc4c528869a9869bdf819c43924a288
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
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$TjTlct39km6tnpmz2F/zoA$0JxgmdV6zd1wD35O1yzRUV4eQj2k2tlW7NhSUBseMpA	\\x311652ab6740fbd37237a5e513d3b3a0	59953069	1798592095	1798592095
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

SELECT pg_catalog.setval('amphikey.evidence_indexed_id_seq', 2, true);


--
-- Name: evidence_words_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.evidence_words_id_seq', 7, true);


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
