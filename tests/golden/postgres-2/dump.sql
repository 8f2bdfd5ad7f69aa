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
-- Name: device_vitals; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.device_vitals (
    device bigint NOT NULL,
    heard_at bigint NOT NULL,
    software text COLLATE pg_catalog."C",
    vitals bytea,
    vitals_at bigint,
    trouble text COLLATE pg_catalog."C"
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
-- Name: package_pieces; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.package_pieces (
    sha256 text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    added_at bigint NOT NULL,
    bytes bytea NOT NULL
);


--
-- Name: packages; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.packages (
    sha256 text NOT NULL COLLATE pg_catalog."C",
    added_at bigint NOT NULL,
    signature text NOT NULL COLLATE pg_catalog."C"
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
-- Name: release_key; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.release_key (
    id bigint NOT NULL,
    spki bytea NOT NULL,
    CONSTRAINT release_key_id_check CHECK ((id = 1))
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
-- Name: rollout_members; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.rollout_members (
    rollout bigint NOT NULL,
    device text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: rollouts; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.rollouts (
    id bigint NOT NULL,
    is_open boolean NOT NULL,
    revision bigint NOT NULL,
    holder text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    held_until bigint DEFAULT 0 NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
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
-- Name: tunnel_connections; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.tunnel_connections (
    id bigint NOT NULL,
    tunnel text NOT NULL COLLATE pg_catalog."C",
    device text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    started_at bigint NOT NULL,
    counted_at bigint NOT NULL,
    is_open boolean NOT NULL,
    client_bytes bigint NOT NULL,
    target_bytes bigint NOT NULL,
    late_datagrams bigint NOT NULL,
    failure text
);


--
-- Name: tunnels; Type: TABLE; Schema: amphikey; Owner: -
--

CREATE TABLE amphikey.tunnels (
    name text NOT NULL COLLATE pg_catalog."C",
    device bigint NOT NULL,
    direction text NOT NULL COLLATE pg_catalog."C",
    listen text NOT NULL,
    port bigint NOT NULL,
    target text NOT NULL,
    mode text NOT NULL,
    allow text NOT NULL
);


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
billing	\\xb257c570cc28ee67db77a2f88deec477ff302460e7ffd21e73fdffb07fceb056	viewer	local:golden	1798716392	1830252392
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798716388120	local:golden	command line	node.init	hub	ML-DSA-65 6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xbcea2e1254433bdb939487821572911378ab477433aee74b4dbf71df7a0785fe
2	1798716388315	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\xbcea2e1254433bdb939487821572911378ab477433aee74b4dbf71df7a0785fe	\\x35ef7eee54009c2baa98bb280824e803ecea854b55345a176bb045e1190b4a37
3	1798716388374	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:25670	f	3	\\x35ef7eee54009c2baa98bb280824e803ecea854b55345a176bb045e1190b4a37	\\xc5acfa4df8a2812acb702d0085ee9712f1c13c1b6fdbf48e9e94ff55f57b5909
4	1798716390028	local:golden	command line	device.add	pole-8	key 18c058d21324d10d5c031814d7e658cd8efbd46bb1a980f6f9155e4f0732eef8; now verified	f	4	\\xc5acfa4df8a2812acb702d0085ee9712f1c13c1b6fdbf48e9e94ff55f57b5909	\\x2ef6784b76f2aea29bdb9f69e136d5848038eaca53535dfcbabd304ba3df6440
5	1798716390127	local:golden	command line	device.add	pole-9	key baa6baeb12ed606960b33ed5642c923dd46d3a45e8e49677eedf4c2abcb43a0b; now verified	f	5	\\x2ef6784b76f2aea29bdb9f69e136d5848038eaca53535dfcbabd304ba3df6440	\\x131786926e2c8e262b1f6e332e02dcd51a474175fb875ed0c600c8eae1ae6a7d
6	1798716390207	local:golden	command line	device.add	pole-12	key 3f72864dae79b9bb7fa2ebf0b2685cbedfccbd92f6087a82512d137e46ac0d9e; now verified	f	6	\\x131786926e2c8e262b1f6e332e02dcd51a474175fb875ed0c600c8eae1ae6a7d	\\x54a3e21a884eccf1809bb4e26abeb4cebc0aab53166a4d169a95ca1820a7bc21
7	1798716390274	local:golden	command line	device.add	pole-10	key 39f6c98950eadb79e428d41bf22b28909a99d59662e54337b304d49acf67cc3c; now unverified	f	7	\\x54a3e21a884eccf1809bb4e26abeb4cebc0aab53166a4d169a95ca1820a7bc21	\\x3b4fbe64fd2c764a3c6acb5296af3846d8176bbfe52b1612a525d058c96405df
8	1798716390331	local:golden	command line	device.revoke	pole-9	was verified, key baa6baeb12ed606960b33ed5642c923dd46d3a45e8e49677eedf4c2abcb43a0b	f	8	\\x3b4fbe64fd2c764a3c6acb5296af3846d8176bbfe52b1612a525d058c96405df	\\xd2910000d809fcf8f79eaf38bd8bfec4332705864ffdb55caa2de65054f49edd
9	1798716390400	local:golden	command line	device.remove	pole-12		f	9	\\xd2910000d809fcf8f79eaf38bd8bfec4332705864ffdb55caa2de65054f49edd	\\x406ea802f808f4c4ffb0847b126814a0114cf673b749607937f907e66f31fc33
10	1798716390447	local:golden	command line	device.budget	pole-8	250 MB a month; was the hub's budget	f	10	\\x406ea802f808f4c4ffb0847b126814a0114cf673b749607937f907e66f31fc33	\\xf7c5844d701125865296cd7ad758e57086273d9cbd7e586cc9c5f27aba1fe796
11	1798716390609	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	11	\\xf7c5844d701125865296cd7ad758e57086273d9cbd7e586cc9c5f27aba1fe796	\\x22a11a03025828b9eecb1ddc17624a5e28d89cc9d45129c6f78fd797a2602083
12	1798716390659	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.9	behind "pole-8" at udp://192.0.2.9:1153	f	12	\\x22a11a03025828b9eecb1ddc17624a5e28d89cc9d45129c6f78fd797a2602083	\\xce7ad1ea090e1ead2add72f046a1d87cba8f37b7a7733c6fefc6ebf8cf7eedcd
13	1798716390709	local:golden	command line	meter.remove	2.16.124.113620.1.22.0.123.9	was behind "pole-8" at udp://192.0.2.9:1153	f	13	\\xce7ad1ea090e1ead2add72f046a1d87cba8f37b7a7733c6fefc6ebf8cf7eedcd	\\x8c055e399d93cfb4aa182ecf7bf77f5724ae1eb9805df55e5a3f00b2850af5ea
14	1798716390772	local:golden	command line	meter.add	2.16.124.113620.1.22.0.122	a subtree behind "pole-8" at tcp://192.0.2.7:1153	f	14	\\x8c055e399d93cfb4aa182ecf7bf77f5724ae1eb9805df55e5a3f00b2850af5ea	\\xa113300048e3ed8142718a47f965a60b9a5fd89141faf34b3622b342ce286ce0
15	1798716390852	local:golden	command line	tunnel.add	rtu	tcp://127.0.0.1:25676 at the hub to tcp://127.0.0.1:25677 behind "pole-7", authenticated	f	15	\\xa113300048e3ed8142718a47f965a60b9a5fd89141faf34b3622b342ce286ce0	\\xd07497e1d1caaa66ea48ff60b2be6f866b695fcc5bb0c213a83d72b00b332309
16	1798716390956	local:golden	command line	tunnel.add	historian	tcp://127.0.0.1:25676 at "pole-8" to tcp://127.0.0.1:25677 behind the hub, authenticated; unchecked	f	16	\\xd07497e1d1caaa66ea48ff60b2be6f866b695fcc5bb0c213a83d72b00b332309	\\x28cf6203c5adc2def24ce65ef4ca374456aa25c0ed86987eb6136222f6f4abe8
17	1798716391057	local:golden	command line	tunnel.remove	rtu	tcp://127.0.0.1:25676 at the hub to tcp://127.0.0.1:25677 behind "pole-7", authenticated	f	17	\\x28cf6203c5adc2def24ce65ef4ca374456aa25c0ed86987eb6136222f6f4abe8	\\x69884ce9a89a1fe726ad9c32bf3af9a407815f5d224e3bec81ea1643d6675d77
18	1798716391269	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated (signed before delivery) or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated (signed before delivery) or deny	f	18	\\x69884ce9a89a1fe726ad9c32bf3af9a407815f5d224e3bec81ea1643d6675d77	\\xf1927937c1b892aada451b672e337c4cec06faa2bef866f47d0f9640cf6065a2
19	1798716391396	local:golden	command line	policy.apply	policy	revision 3; rule 1 added: calling .77: brake "golden", at most 9 meters in 60 minutes	f	19	\\xf1927937c1b892aada451b672e337c4cec06faa2bef866f47d0f9640cf6065a2	\\x29a18230daf9d07b9f751e962362359c0a0ed65c9dfef9290de86e31fdbc7fe8
20	1798716391764	local:golden	command line	policy.multicast	policy	revision 4; multicast .0.8 added, gains .123.8	f	20	\\x29a18230daf9d07b9f751e962362359c0a0ed65c9dfef9290de86e31fdbc7fe8	\\x86002cfff89b9c8b13de705cc1ca7153ffe629db9fec947c4d076f9714193b64
21	1798716392470	stranger	tcp://127.0.0.1:48692	message.forward	2.16.124.113620.1.22.0.0.8	a broadcast to 2.16.124.113620.1.22.0.0.8 has missed 1 meter(s) behind "pole-8": the policy denies it ("a golden rule")	t	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xf6161040188429d45bed9b9c6d10d4761d48a654099408dedf4268f546dc53e5
22	1798716392596	local:golden	command line	policy.apply	policy	revision 5; rule 1 added: meter .123: deny, only observed	f	21	\\x86002cfff89b9c8b13de705cc1ca7153ffe629db9fec947c4d076f9714193b64	\\xd54a121c6ab471f2b2cd72fee2dee180e17aac13991507bfdbb91a24764887db
23	1798716392724	local:golden	command line	api-token.create	billing	role viewer, until 2027-12-31T11:26:32Z	f	22	\\xd54a121c6ab471f2b2cd72fee2dee180e17aac13991507bfdbb91a24764887db	\\x9593976d2277dc66edf8ece422fc1fcb80c44120b69d744cbca8770aae331cd2
24	1798716392937	local:golden	command line	user.add	admin	role admin	f	23	\\x9593976d2277dc66edf8ece422fc1fcb80c44120b69d744cbca8770aae331cd2	\\x7b3fab59d3a1bea5969d8947092ab108ab450d67dc81058384c59daf97304205
25	1798716393135	user:admin	127.0.0.1	login	admin		f	24	\\x7b3fab59d3a1bea5969d8947092ab108ab450d67dc81058384c59daf97304205	\\xb60ba5c1674804783ee163f314252940d1067ba35f32c7207691c5b730f580a9
26	1798716393213	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2027-01-01T11:26:33Z	f	25	\\xb60ba5c1674804783ee163f314252940d1067ba35f32c7207691c5b730f580a9	\\x1ea99180c47ad56da4e449031f44cb3714fd191c3cabddcb78c76f033a47f170
27	1798716393256	local:golden	command line	release.set-key	a416a82ea8ab4b7542dca909d03c828f13550b99be4b12c2d7da916eabbbcc45		f	26	\\x1ea99180c47ad56da4e449031f44cb3714fd191c3cabddcb78c76f033a47f170	\\x80f06b33249961a763a94f933d202da875d8dde740f43b4988d67304b1e31245
28	1798716393302	local:golden	command line	release.add	1.2.0 for arm64	SHA-256 dd56de4137951d9c92681b03416ec15f886b4482a27e3a517d32f085244cbe5d, signed by a416a82ea8ab4b7542dca909d03c828f13550b99be4b12c2d7da916eabbbcc45	f	27	\\x80f06b33249961a763a94f933d202da875d8dde740f43b4988d67304b1e31245	\\x40a74073fe72e9a19f7835754671e028945a60542afa3f03cd62ea4f02cdc42a
29	1798716393353	local:golden	command line	rollout.start	1	{"release":"1.2.0"} to pole-8 (1 gateway(s)), with {"stages":["1","1%","10%","50%"],"soak_minutes":30,"per_hour":600,"at_once":10,"window":null,"trial_seconds":600,"tolerate":"0","offline_hours":72}	f	28	\\x40a74073fe72e9a19f7835754671e028945a60542afa3f03cd62ea4f02cdc42a	\\xda61edc79b0c6094984bbbd52c5f0f3d8aace6ba8238e80ef21068c61ec27398
30	1798716393413	local:golden	command line	rollout.pause	1		f	29	\\xda61edc79b0c6094984bbbd52c5f0f3d8aace6ba8238e80ef21068c61ec27398	\\xb8c29e80a27fe8e4386a63d3d7afe3b0a9ee56a84846bdbcf25c23348a1b14c6
31	1798716393469	local:golden	command line	device.rotate	pole-8	a new key	f	30	\\xb8c29e80a27fe8e4386a63d3d7afe3b0a9ee56a84846bdbcf25c23348a1b14c6	\\x6bb460fd7269bb92ddd634433f95cdcf721b921a6c237c55762a090d208d8404
32	1798716393527	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	31	\\x6bb460fd7269bb92ddd634433f95cdcf721b921a6c237c55762a090d208d8404	\\xaae447661e9e839cf8038b9c51955fe423f762e1a371bf9c8c73113e50466438
33	1798716393698	user:admin	127.0.0.1	login	admin		f	32	\\xaae447661e9e839cf8038b9c51955fe423f762e1a371bf9c8c73113e50466438	\\x57ac99b90ebeb4652a4d1e9fce1a70d8378c312b8786e03a3899d70e7e9441b8
34	1798716393836	user:admin	127.0.0.1	account.totp-on	admin		f	33	\\x57ac99b90ebeb4652a4d1e9fce1a70d8378c312b8786e03a3899d70e7e9441b8	\\x21c6d3c694836ff14c89822eed09d8894789ba00114a19f64bd46a96e8891357
35	1798716394130	local:golden	command line	cluster.invite		with the hub key 6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	f	34	\\x21c6d3c694836ff14c89822eed09d8894789ba00114a19f64bd46a96e8891357	\\x8c3364f47947d00dc2a028ab675352e239875e6a8e4cf4994fbabd65aadf82f8
36	1798716394459	local:golden	command line	cluster.join	removed	member key 62726d9a85223303abbc2dfde9017a8891647ae7e6fcf3fbd6c9c0fadd3e6f1d at tcp://127.0.0.1:25680	f	35	\\x8c3364f47947d00dc2a028ab675352e239875e6a8e4cf4994fbabd65aadf82f8	\\x9488985e0c5e3074ce010b49e30681df7bd23a550e1c753edb67bb0b9be744a7
\.


--
-- Data for Name: audit_sequence; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit_sequence (seq) FROM stdin;
36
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
golden	{"serial":2,"counted":1,"peak":1,"trips":0,"trip":null,"observed_trip":null,"approval":null,"job":null,"changed_accounts":{},"clock":30,"ticked_at":"2026-12-31T11:26:31Z","was_observed":false}
\.


--
-- Data for Name: broadcasts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.broadcasts (id, at, bytes, summary, findings) FROM stdin;
26942a288c9d	1798716391000000	133	{"id":"26942a288c9d","time":"2026-12-31T11:26:31Z","ap_title":"2.16.124.113620.1.22.0.0.8","origin":"tcp://127.0.0.1:48692","class":"telemetry","tables":["ST23"],"devices":1,"reached":0,"left_out":1,"failed":0,"unknown":0}	[{"device":"pole-8","reach":"left-out","cause":"the policy denies it (\\"a golden rule\\")","count":1,"meters":"AgAKYHyG91QBFgB7CA=="}]
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.changes (revision, device) FROM stdin;
15	pole-10
17	pole-9
19	pole-12
26	pole-7
27	pole-8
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
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798716388	\\xab2d31abe3eb4f3354f9603b5ff2fa49	1798716388	\N	\N	\\x6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\x39f6c98950eadb79e428d41bf22b28909a99d59662e54337b304d49acf67cc3c	5	pending	1798716390	\\x5e3b3172acf341648a6a9fe7b0f091f3	1798716390	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100c5c4e049125c4219ddcac4f0d064bdc52245f2aa042ebf6b4091f9694744adc5fad02d5f322f2e452143f5642991087ea98bc7fb13f5d5c7476979b3d2e3dc2b3128c8f49d87d771e3718f46da4d4e9f74ed88cdb67be686233b52bfc411fc97969e9066a3d8695053d411333054552475ea3bbc89dd7c67f99ff1c15ba516623d4fe5388a4f6807824f8a1aa39c81fe70ef7329af507c047a4d23bca83563f80ccd6cfda7132bc36d5ae4a4b5a45ffc180ef20e85ee66ff0c25fa5932019dbb02d13c58c1a465f035e42d5f2ef9fee49e83c5108093e9a284dddd3b1fdd8d4ad94a36e03366a7858361c1f003ae05df36c36b09805e6faa9caf4d50b555fd9499c9a35095ce4399f3675982645c9d9ffc8fb15afa806287da3383f61aafd99fcf169fa44033d384cee48e90f12aa42babc6861c413035647b70aaceb76921ff399ed9c1ff048ca6af7eb4989822b62a1eb493ae4b831fa3929bdf50dd745e40f763db0d194cdd1fbdf5386301b4c8169a4aa67eb547fb26fd5c6c4ca17ec80a0c593a47411bf03fdff6128974c11149c0e76a5e7137c01ed618c3f2a072a2ac1f8103176d4af70d822cfcd31511d5052187529c2b9dbbf9c340ea1e5b476a8d5c5e3d870259f46ac321341daf6d9000d22d2356eb4b279216adbd96578852bff55c62f2ead6dc0e9c2204de5342b1de99defabb645b993af2976b18f08e0bb11cb57aab7ebb12c519298c95ee26e96dd515c85082ee6271e07cb555a58ab5359bd66b8a2b3966e8c49d6ea90d786fb566835acdc1782d29642c28ab42516872139a826afd2b3b5dca2d20ec20bbaf5e5bbfc61dd48e10fdd0fff1f472afda826975b674499fb1ef0cb3a57bfdecbdba3872a04c0fd6995d49bd4db52198eb4bdcd6525ea97945ac920d868b99fda74b6d384c12c8729e49f4c15528255a7687e2f9ecc54d7f7deea2045fddf067fefa6bfe0c54a884b5bc817450e043a5df47ab4b57131e9087e65182a19d0e0c121ac1cbc7da4532c36e60a1319d923458bec5b25c6335b3c7627e211f3505288569d4e8769a190322105368066df880aa8df7f2e0a74c2f9bb72baf8c04b8256cc3cc37dcfc9050daf1739c4ed2c46c30d3bc98a323b051b44a21ec6dd31496ff040f6fca12c90221ad5008ff039960ca747ee1d7772f8e8f28110ba641f6618522a8e7b0b79ab9bf5d1a7859fa8e107c9eebf2b1237ea7de5cccbc3adbbf881b20c841311741a8018e771f56acb7a4ec5bb65b126179c5604f59a522247957acc832d8bcbec8068105eaf257ab03486674dc55d5759c9847a05cca3f961db2da8283ae846c7e7cda764d0173d7e84b66619bdd0a23216e7c99f3fd2d7fed981677436fdc91d6cd68be2c63a6b63847ba9c9d8addabd768840b61576b8c364171b982171b0e901b576da2cf96bebae4476db2c4e5142ea65fd3248a635fc64c45da9ca98afa137f709a46b8de72c4fbe72a63775958f578af2a07a2abb51dcc30e75f1792fca1a46f96a2bdffbccb94e75ed86f4b84df7b625a3eaf3426301446c21a96c327dc7abf1c9defa5a75e1938b752cccacefd516429dcad33fe04d12c85082e7b56aa7ab6fc0530c63ccf30e6218a34ef094f0d326f09591f5c29e6988af90e8d28adcaeefb418d323ca3d9a13cab7f71bb43f1f5ad17cd907614434ccf8fe9c6903508d18d8d5be8b8f22f049b1e4cfabadcde326ba2b34680705224d7ef00fdf33562bbc12ddce28677af3e12b4ae8670c1917c4a09d3e1ad54afb7a7540b505ee58677a0c43df16ec3f4357c4107bc8038ba2e684c30ec32316b8d7809535cd6e3a8290baa8fcf708d3fded83a8741841d4138fd67bef67b0131a162e98134a6edcc7b214144ae39c55d72c7ffb28a6af13e4894ecfdba19f94c8143d70e2aca7c5324925b1047bd6c086aa9d0a656f09d00393a4f15ebe11fbe68ce37ef4b458089b41dd93faed67f6e52ecf8d933483516aac3f1fdaa0c63df346d78d61ae9ff2b70c794c53a939f1df86acdda3a92982d28fc2fabb2676a07916f202ad68696cd4ccc713f7006c93da6392de15a95d26378b235d27f0a61dbb69cc1c0ce8fa3e052f22c6e2e80a506f1fbe3aa1cf76fa1f41deb216493ec58650b74a2c098f4e792bc8eb6fa98087ff50c1880cdaee3d8463d4193e9606a1befe0ac7ae9fe19f7b6ff097feacc91acc1f71c1971c01c9e2e5f9214b144d9cb62fbf6b057f7bf83adb5136029644a94dc9da30cd3d8372eee1a6e68b6a213082f3a879c35d80617ea4ca554615d8ac574365dd254e73667ed63dc6e4a24e3616d39758cd4ea8e3c7c622125064208abaf1b7e37b159672b3352d36805091dcb72af798994b29f37a920450661f642487b70028af08b4a0de252ced2eefe059b351c4b7bc235490b29d9d137a171af5727024aa6072785037b329ecc247fc0c117525401341cde5504577e60c999bba0076e1b4bb321c343e3b17041e39e3259d4fd1d203fed56a3caff03e1a802c7521123ab09cd674ec0f466be541dda36efd3ddec1d99849d53c8ec282a2a2741a83ca1c705c1d72cc9a93a1c95d9335415ba72ca0151c4849877849e9f0ef268e5205493772ca6126b09a92ccaa15d21bb10358d0c0e0a67e5cf93911cd4f10d1e74d3bff39df97ab24a8ff1f4a9f42499f4b289b88926a9b085536c99ff0990e823f7285867ef19c7b4752e634be87b75c2ebc734592c67562d3db48c9d20c8de70ac	5
\\xbaa6baeb12ed606960b33ed5642c923dd46d3a45e8e49677eedf4c2abcb43a0b	3	revoked	1798716390	\\xecf83f0780149500815dafd2bfc72fc8	1798716390	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100b8b39359d890d7dcd6ec7ea8c1f33c332e2679c19b86dd3a7c8f0bc3941e5b0ee2a709b48dd58a35fcc8960f1cffe71e10a570cc31eda8346cd468ec278abebcf25f41be7385de4f9df55bf290b9f86b9934ebd28870f4c1c51e6de6d36bf1e4e01695d506f91c3973a7ea8cda7244eeee275e04d43d037acca050a640ddcf8350a60db1b8a4c1530b828f4fa9f8d776aee6d90dab43b016cd8f3a58e83ff712d71398c9eef08f6ede42c7ebb12a96d6ce5d0918504412e8a50df3b93b4b3ce38af6282aa199cfd87cef6d5ccb2fa7132930047c345b491ff10109360ec80db0abe32d4642834986a0a8280788464aaf4325734a7de4e2abf0b76b14d08fd0dff53dfa447539b54fcc0bdc3d7042b89f7a216bbbd8b4dbcaeaeb051e619cce17e1a7f6538d290ac88a17e007c2857640d9d08df329c9767701eafd53141040f044b172862a573ac03e43eb78f7b0f7fcc95e3db16bda0a0d731dabbe56a10e2c79a180010121481ac35c0c1bf17ae01c2cc18697529fda4ad0ffcf841e98aaade0581eaba7a1de7d59e9bf1fefebdcc51ad6cc26781645444691e94e24fb6cdb56be8d302533e6d5f391c7aa2bb7abb434e52b07144452b6d62e8ae72c683380964d01dbba902e649d20afe3f625b8fbe3b1564eb23583c44c2a080c562558acc5168d6edbc52512ca193976cd9dc6c9cb5fe10bfb8c67bc1b14f04eb69fd11495093ea4b7b62951a7be62bf6c4ec497de34e4b8ce7c4976fa7f52affdbc4c1682e34ae402eac0d1186f839b65a994111bc615227b83a0462a60e10e41b2724e90b4f26431318a9e71d010bda13bd45c1676a75c1cd00a7b1fdfa61d64b05e04afaf553d350f51bb71af84a48b8b8caa6074e10e50d5576f0f0a43b469084cf7445d54c0dc99443e5067bc28859ae2cb4bbb74244ce479843f90e4450862370970056d6b5acd7d17362c4fddf258a7b8704eb0db79b3d77d036564f74d4a3c360fe5839e6708e479052733f6798f404e1c61d0233104f16c996a5cb79a4591e4e52b2d10ec53d3beddb469b9d34fb6fa5aafda69f0841f8a2a63d3e6f1cc8a9196eb1a59bfa1b76293ed8c0b9cfe759c10d32d1f246cdef1d5348e8cb469b8bf86f594c4f38152d24d158854dfa5950f797ca7243b53da4a49ecc91c6f89e4fd7deb26acab8c5028315f733c25c52b1df086171e20f4f13cd1b5dcffa9b36c36a011d71eff3911cab217df5c5aa123db0cd5b496b59bcc64d99d973fc1fb7e235ddccd3b38ec37030bc56e139aafb069e6b0c05ff5287d687bdb642bd3ce63d6df263b5155f64a97e05d7824c4a158787e3c37a93cb7ed473f594ea55dc162cec0035c08c267bbf84d71c1d145e31ce4cbda4392a4dfe8d95c880b3149ba811c86492162211f6f0d7707665169c19ecd2dcfa6dd53f278058be428477f1b0f0cec8d7790e978a103613b31b01c64d427d3633eac15bfd97a152ea68171a02e681e7b03dbacaf67f3647a4590116224c049357f4e1fba0a656ec27177e28ab94646afa4a55c3c2c5e1d8e02ae0fad2845b16ef93368e29123451cef61b963062352b9f9eeeec9851b48539a252f8432cd6e84b218d38f4128a3761cfb143ccddbe523e725b752d15e4866d5c864011129c822079e31d076f497bc428c905f48bb59d693c498fa55bd253deaa267f691c546e01be709de3e19514e095c0d0c1f55ff794c1a8bb500d07b0f5db34a2f23855aa2b83c42d386caf856dd1450c1e0bec2f7fecefe01a0dabcfecaa8c819ac9a2380da1f015a45a9b9e6fab9e9241f4b7b471b71acbe95a800c5d7f36160b5746b7668546278cabc115fdc57abed6b7662fed3c05568d06e640edc97a8111a965b9ee57d65a3ed362db1a575e7ae025bbb2b34cb9535ac5ab1ec96eff15e84acf6226a2e974b5f0430433b090b94dbce26e48b5071d1dd66cc27cf99d8d301f742d9228325387ddc3f9ebcb3196c13bd9ffd64d4768b98d0ceb85932b8a4891edd0583ec15582b6c6a3dbaa81dbbf02f13e92acdca2b70837c9333e57f166383425f1ac84a5758ccf69c065c6750749b9567ed4a0f71972ebae0cc6e8316aa65395212f6108677730f63e2016889620eeac811ea9bb9a6e94faeb39173cc60a1c360fb3712fee59f806d294f0dd6e7358afffb0dd1552c27a16e50d1a13739871f95f293b251750467bbee3966cd69f51aa4457eab07155e7c4a0cae06781b53f8844aebd6dc800c7c9370b60d040de4ccf0e28d5b113a5d543ea4e5e709b74e6b965e92cb96cfcc7880e439e47c73aa6c9d114ea84c333818e305d95943f0554ac0c317953acc5b4da78142edd0e7fc956f41af17f554fe1b1cc55f7e601a8b302e86b73441397dcb5d4a59d8089d1a89b09ef87601ce60469bad74573102979151f736709daea0ecd38e59b86c01aeb3a5014d5d0578d7eb1256d14fb89bc303be79fb99c5f30c26245fa813c6d1b908fb3c39e2e31cc0fae341a6408803abcfe407be206fe3768ca30c8bd1a245b021177db601186616ed81c00a01be7f025a9a4829592797677bfda339bd924ecdde34f4d297dcbbafba5ed1ab13a1943303883d3ab5aae1ad4e0a90ff158787059e3163c6fd3ef7a621ec481ee958997efb5492fa01c572a5a57a8e7fb05ed924aa30c7c9dcd0505f6208987522fa0c27ce7ef6066acb9e8bee28d14621d700572e8e11db1687a3e7a254c6dbe3be11f0859df43bd8adff8d7d042194861d8501	3
\\x18c058d21324d10d5c031814d7e658cd8efbd46bb1a980f6f9155e4f0732eef8	2	verified	1798716390	\\x2a2102e90e59afee31455110eecfd3cb	1798716390	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a100db2749d5cd3d0f79e62827a73954dfc91f57b2486ad482e5e2350c34af68936fee0bb7f5ad23397bbddb9f806e99460a59a91e25504d7a7e38b49c62ff13bd6f2fac445502823d443a93196fc48b1d87687216feda1ab280cd67755f21a7ed9c509b9f33d90835c71f2297397659b8e2c8d1fffdc7c60b1cf05f0a6d326b28a70432b0f7c493a8ca36c33e247a81354a12a3aae6bcb4558ea46ecbc33b0b861db77bc26e7978ea283398eecb5f029b13bd407a69deb1419d93cff497c63ecd3c6f620fe8ad25e1566e5b7da894cf063d88ae3723e27441f778fcfaf0d95be5f3415d5c3738da1d393eeeded5f958c28c3a58dfe8d320532abbfac0869e356570957f8eddf6083c1ef4dc37951c67dcda4e086cc43bae3fe6f0e959a2df447c1d3e0ab79481cc462a4b5899a86bb98fcdf26682badac37c51614f316eb246e0030385eb60c7b8449079bdae737b6d64eb802b2b01afecb756eac54498a1ab1e803495cfd46b85f1a049a80a055d76590b6e99777144ff715b0f805ca1be14efbdf951e662b9906b44449b5f23f58a909cfd11aa436fe7a46b90d841a321af337855ded6f2aebdf4b8bf48ca7ae1b5409e57b174a0f65405421f90a5991ff76b498cae5494e7dfada061d14ed74343bb54d27af40acfb22aac224b4af78825b77b806f3a0bd3f57911974516bf348342b09dc7d110d7b82e92081fefcc94bed90fe9e6b071b457421cdc939270932f93e0f4f0eb810b8aaccf9e3ab8b01f2e89eaa1712b3710bc0be97547c23597e50ed986247284ab06dc711ca1c92c572910fb21dd19357813837ca0785c4cbd814275011303a601a3984ae58b08110d56154a3dc15a1951aef1cb02f69d8624fb3970401e33238fe729913ad73ca9de31531c4ed99161d7b573f00dcca177cf7ade3b2d60462cf2d56898d32ee6839eb45f8c05b2bf64a9950f406df08646fa0ed7ad2be2b9ec56eba1956ac99d5d4616a9fdf78970ae72a809c138da16ff88650e730a99a11d044be4b3ba7e4a50d64c0994aabc39b16ca79cbcc566fd74fbfff7ea3a35de1d517862988971e162f24b6f259f04611cf41a9f2827aa6fa05e93a19859b8a04ee4d58c8bd23acc98f5dcbf5c39a5c9c41e69a40333424490f5e4d1f1e701b1d4db20b00024a8c2bd8dcd94f17647356190863eafb00965f92e96a0b6da3ff3cd52cb21b16b89dc7c528e4084d784d0a28db478d118e55678ccdaa72da41191febc38b1a49966042d6c6853d55fcae7159450cb797e5d67f5686bbf8370285c1ef4566f7602deb87f7bd14ddcf7b767fc6b9d9b30347eae84fbb20e01be42c73b12d6d79b58ccc3a5f9feb3e4628884e87a98734d2d56ba25d468023c452b12027c0cd92b7c6d9849906b7649d0bf2f5974f37214eb02c986cb58e7e219f381750776c3dea8ee5ffbd7472e07f7cd57939978d416f8eb6b2970f72ff431a7913f0fdff4fe0429063cdbeadfbe3bab840382cd17c4b13cc7423653c557907a43f6bfae2a980096f265da4b1141171489c3b4140121530d4156326896fc1815c22a23af28af2e9789e1def8c7cee65f1c93fda536c8b459a31b4f9eb87bc0b983bd0f7d6eb6014b3b039ef6801c08eb722c31cb6181b4ecc9a23269cd7bbe4ae162cb4f01e2a30f8e5b16d2ff9e0caf984155d9e803b3e7ad1c416535972a56dd241d62bfddc514d7335e9d47db0bdd66878daaaa0b5b062b96e8d9eb0d05de96e8fd3f8ef25c142095dc8b730e622a99610e280d29733009d691da7a28a11c2b0457d9c090290ec76882357cac712212a996dd26fa934b9a34177922ef2968d886be549c87fbd99d42985bf6f14eb94bc931eb2e853caef471ee2d62b8f10385c07874994e87c5b35ee1a85ee3f3868074078a471f04d9275cdc0a40bf7a39b7bad9122a68617ca54c5bd36f6ee16232ac695bc7bdf73cc66d3830288d7a420814047c3023ccfa85a1f6b9e3aaf37519b48920b5e1b0d13fc0f9bf701eb0feabf87010dedb45983d67707d3c95a8e08c281ccb87336a74632987e7db530ceb169144ba231ec339c1ffc218bf71164e515c0d42f565ecd40a1d6e1c0ea0eba348129dce687d202e8b7711e6264911eef454b5fa39bbfbff198f58521cf729e7596ddc90958f7aa3ada5f4023d3bc14e5f76798165c91974c946b47c918aca869a8163dbc58ebeefa181a9565db16017e792f0ebfeeefe0bd7bed4df7d53c04794d84b9e1c75fea8d2d063cffe052164abb9a993bb439f135316fe153d09b8f3d8070c023f0ad6c3f7efec27685ebfe2bee1cb1622984c82a4e98f9183f358ae55e9369c481aa1493c7c96fe47cfb7117de0feee05f574f3b7a039175bdd36aa8f6467411f9722e30155b729be024dbf75411446eeb8561929e4dccd808a73e17d9e8eda66d6873ced97fd599ffd5c61ea888058ee16a1038d585b5f713007fcabc70addb053f63c282defdaa1ab6eed9ffd295ac46a2ceb7c22f0e6baee00217cfe8322e0b748f0d8d80ffb81f08fd495639ca37d8f5be2bad4e185965ddfbd6104218d8c1063fea2ba0c4fec3425fcad8222e32c67230416a79556162f5610262d254a577d02291805afe16e3f2cfb89848580714c78e75aad37fc16fc1d7e21faef0c1dfd70f749bb1c19a2aac964ee363bb3c43b42f8062894d0f3bc95c4a7220b2731d5ee55a54ed46d6598819f630d4d844cc31fd91852eec6d381b477c2303c9f1aa432b93f940b5d8671	2
\.


--
-- Data for Name: device_usage; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_usage (device, month, from_device, to_device) FROM stdin;
1	2026-12	12330	13629
\.


--
-- Data for Name: device_vitals; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_vitals (device, heard_at, software, vitals, vitals_at, trouble) FROM stdin;
1	1798716388715	0.1.0	\\x01046b363be403030420d904026de70a0b3132372e302e302e302f380a073a3a312f313238	1798716388715	\N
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
1	\\x50684e08957806475f821c07532f5edd	pole-11	enrol	\\x6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	local:golden	1798716393	1798802793	f	\N
\.


--
-- Data for Name: evidence_entries; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_entries (at, session, place, device, meter, services, id, flags) FROM stdin;
1798716388	1	0	2	1	3	10931202912368	29
1798716388	1	1	2	1	7	11252170655892	30
1798716391	1	2	2	1	10	-133490323990719	29
1798716391	1	3	2	1	7	-78260462619291	30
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
1	f123978d7c374701f04afc20ac4dabcf.evidence	2	23245	0	23245	4	1798716388	1798716391
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
f123978d7c374701f04afc20ac4dabcf.evidence	0	\\x416d7068694b657945766964656e636500020500000021cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d0086df5467528e8feb06000007b6308207b2300b0609608648016503040312038207a100de0c815f32d6c1e3d8bf7342f5a22335ffa0275d0b955eef703309ae9573e163fc5076e9c5af0293af06af916ea2879f14392dc3a0975a3ff205a96bf435b0f181ab627026ae897860cf356aed729112828d03c3b8d6aa68bad656e2ee9b5cb777d6a83b4e057f86b91dc11f6919ee2ac4bdf0fd95c24184f7a9a9586823b75e658466169ac3725b22b6cd4319b113219bc4ed24b616d5f61e38cfc7d11235ac24b2f7c9b70e5fb1ffc6db14047f5bbe63655526b9854405088ad11cb29ce68b95e7ffc8b6be036e73e1aa7ced46059a9d31256515e755158eb75886754bef68770d92939edba13c37e63e01a8a7c66c6a9d5a13457e54c789abff52e3f8b9a4648459eed7fad489455a13b451d2483a44bce3aed1794932358a3d3c27b07c00cb651be2bc260622713c6852fe934f994428d7b905a40fb5579448a3fdf0dad51bfca0a8a21b3149220131f08ab42057b265fff188cf02f0499650880260d00f6eb1afcf353fa0048383e98ffa2d5dd45374a3e5555fc271a3e20c26c51dbd154643bd9ae232dc3722cf9401ced31a16e7732e1d8680371ee2c416b98e315dd695ecd90024546ee1a9d0efdff0cc899510ca905ace26d34a31ccba3d3583ce5038357253c185b2be24dbd96f5d038d495e0e4d297c4f50f1210f566933be763119617f7fea5130e380945815b366be26b0e56ce990b45ef534e5f31672891034d17218a237202a06f0c1c772792c7b256c32abf11e52401080f80c747113d87877c830adb9ddf68cfea5d720cc02c05e582a82e430fdcde692bf7c7283031ee128edd8d4b2053b6be77d0aa977f5e343301ba7f3f700dd1805e1b19ad5ae6c01a4952446e5f5ca609cdde0e9a7e860c114321d2da448d2b913a9330dc060aac2007c665c9726486b162018304365b717ad99d32cb3397f4a8dcbda2838f32b166966daaa8569de59dba9c70c65b29a4d738c3cd88231a3f168333c7674914c8b371956fe9ebc9400e37ec6614430f8557835c674c19b255b354ac5b6db1773f6f0fec5bf1dbdbec6c69bd0801a670fb86d5f0b64a5f4aeb7d12caac439c3b1e02876707779c598df91b52dd3016762013ef385cce02a356de507832ea0b885af9dfe6fb9d2927f661f5e47c0c5a125040b1db0240d0ee2f873e1fbc756af42719af34437b4d11ca4d0d61e2a5ce599dd865d5ee0f9c94755e1d421e553f7201ce56ce3c34d2e5c09fe4a07b4a3b4fa88a0752f521eb1b25902a7366ef09f1b6e909f86bf0533c323377d1f83740da49328c98928339c5370f37cadc963433ef431581a8617199f99bbc77e2f70730f7c2090584fc3c2b10ee01f8fe710321e64c0497565f382a1ba630777594df7998a26b650c31d8a6f0fca8cb10d02d7afcb9a4bbc06848ec08796ad4f80a35219ba8784006d68bb55f0beddfd24c88b19ed7768bf977b668f823f3f9e61e7548d5d192f225e197209f73d7255095fde0ef2273091bfa486bb0179e4449350beb6fc27a513bf33ccdc9a21e3a37f17721716e096e40b45866ef7236c68cd294cab2f7510b38546b30778fee6394d0e7a27f9997eb1f124d878f808d9467c9acb682ccd4725694d9dd9d2a791caff0ecfb3878e9051f1430cf6ca6e7db528f62978fc7463881d8dc0386c5a138ac006b8cb34b5954b2f84890eca785f663325ccec910e5516921721d894563db9a4c752e8d4816074413f688168023abe932ab90bf1c87239469a308c398fc61de5769f4da3540741bab5cc2fe71c34f2da1b5d12ea0ade92f200dff9db1fc52219b305776c706936b9043f816c708ac94a6fc724cb0466e6d543b09f9b3514787f9cacafa65b2cc62821a2605cf39b4d7b75943b72f7f90d2b7692e00ce5fa043f326f93a165ba455841af2390c5cb269e35b03a7527e2d28555c025f693d50faf36cc7a114a951150740acbe1ed6b2dcb110f94e17b384d09e13005a98d2700d00cc91d060e0998efebb362e75d1e697104960c5925d7d2daae320da4c9c0ff3743cfcb05fe38284ab9a3bdabedd191155b922a557e19c21d3ce6413533e8f9ce9894e937209ad3fd60e2f7d2f1da2c3fb9526dbe74dd6c3af2684484e46e275051d9a37efcdeef7d23d800e5ea558185ac42fc1c44d8b89392119d9558c9a1452f683c910f3dfc6881636b84eb23a314763ff8e3d02d4e09082cd36364311b0dbeff8126adda2c4fe6b442717eaff102f8b9d2206d496a58d164761746ea01256a144b39dafafca70b3d5d06cf281ca85b3d22d2af8dc1518eb806c83c3f17ef8849c39c8d8ef7a42b27126713f99df9c2de70f25b0b5fdc65ccd1c93972207b78da92da4984313514df92559a9c190e4097febb0d92d7d328f8596843ec0b5ecc52aa581c972acd1f4a84b9506fcefbd4b1238b0b7d4631155d47db0efe568653537cf3888f1c7115d44db3af01693e726703d38c549d78fd1582e4fadacd783b6022866ab0006ac3c1e97ce2be7148ee0d4fe5e5cf567579f20e68be4bb7f6d446e34f96a4f60bdae972f25a49b78f9647fe54f99d862e5913e80bd52b1a7ffa946a93bd4f362a9ae3ad9364c80068c3e6da2f683454bc6f9c7018d17911018afd9238b31b934a05119d3876c4c43fae2a771206c5dfa324616aa3fcfdcd1b6a9a1d0dc0c7b30e70c812ad521e360df98cbb96000b6c44719a7bb6428f481b3c5b2a97c4ff764a7ad89469ff29b565ddad298622d41bd8f35aa17f6d6a4c804f3425ebeefb1357ea71f03806000007b6308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1f5bbcefcf60ff63e010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615000000000000000000000000000000002f45c74320d5a761d991700f9f22155a11aeb28c73da5c390021c9875b3e2728a24cb2a977317a9deb55152a3372298db3a716f5b8421cdc1030f43a8fe6415393bc7bd297e37c498ed2a312d073769331e539cf78f210057b9104058ab51bcf75bcb0e93c93170677b2ba232263cde3852a5801c81e4c1598c9b271db8f2652986922804017afdf4c38419662a1834e8e293c4e5133f222ae9ffcb089c86b0b08af9d947eaada31e1891caa95b48c6b532880a76b846c2df95115c8bd2f38939fc9b96fe63c0cca8c8f777814711c6e9663293a273a095e41ab814895571eb2acbcdc6d9c40291bdb38252467f2e3cef65708a04973b8858585995dd46025d2c6247083169b019fee555cf74a965d37b73332089ca33ba7cb097aa7057c3c042d35c02677623855c49029bdcb4c3ae9a5923355c8e519ccec01036b938db74651f9d567c0c19b6211312d02530668ba020b56e9220768518024a27c423cb016e88609865503a8c80e2391f9342e552576276198eb1cbf97c28465557e26d68283c04596845fe9d50fce7698aeb150379a82ce3ccaf2bc157363bf3f158d082b93ae445fc922587088be1d9c0b781112d73033c336656a7493240087f68259d5712e3c20474082bed71abe8562828bea3e2661b69368bdee072a41c794993994d6dcb1f8a187772bb4088a8cec1b24a95baa9b3b2061269aa0b4863079658a80964ec148842a323353bc2b755f47b056eeac245646339da4cabb9054553836cbf30da1183f1f9917b6f883d35482b4fc7243c37f73f20e5ad50927580d78579312998161a02c1ba76e014552b79bcd93c88b25f0affd9867747a4c96d16760e0ad28ca061bb63019011dc4f1985097a6c57c2b404cbbe0781ada81783d858243db66d2a752bb2a253b95472d8003a8136bc1fccfcb4915589661f1ec2d7a258d5434c55ed57c9b8243a4d29e8fa83a6bbc412c3081c381304b6919e75a043cdb4030b291b7553495eab0a49c980185a040408c4d72003946ae7dbacff415948370a59f168cfed99b9ea9cc1bfa6efaa47b3ad5be65b1ad2b6470fee3249c5513ec820bff45afef261673a189d4076024005ab3060f2c7a67960517f8012559229761e06eb3a6b9ba1a9ddeea5aaa086e2a143a75271ddca48df43354869970bd128bb9161f5f98a16693662da5a1afa252bcdca91aa4c56ef4601128c2c1fb4fc75138f8f656cc8008e66c0bf6153985020af45300ccc1a30436801df204d3e5760a0cc75b44b7faf41b61ba6513430d5781a1ab470532dba8484950b4a20299c80ac8d3572cd3a45d753631d92cb2720c1bb74e4f58703c68c5a9b727d889cb356b832f9a724eb5946d2c375005bf96abbeba64728c55587f23bdf021c1ab663f2f76932c87b394d357cbd181e4d3ae97d9cbc3e91041cb695fd2110ef840d7f242268829d9701c518c5d336016015982f8f03ae83c02d2fcbb8eb70dbee5c9533638030781fd313d726c8dcf73adb8b90bfa7a629e525cc17b8bf0795b62065d33d7b709e1a4f8789ef37597c55023a6bc18437564685cc90a5b5686a8bf8df7cfa9f44176959c43606c97449a86da3708aa777d37014b779816c9a709cb978437853afbbf85459a88b09a46c7b03c31a36b2bb9d10fc55e66c8d789d55b0147cc17700fc4f29b63cdc0f13eb0ea6d3e467b16392d2573d1d3ae03e137a8a631d6e7b04d1e8aec241eca6bf978b65c62550193d468817fdd830d822bf5b2a17ea5c9f6927de9547ccc21daebb87f6aefcaf3753d03e8270bfe503a538af1a18e1f2b941a80171de17feac0412d4b3b7f27f06ad5d1a3cf26ed5eb114e93bac78d84016dbbff5c0e920a89ec0927db2384d998666e7506f7d5449bdb69a6500e62b93aa8bddf11c0832ca747f2f4544ca745555527b6480f344351f8efa4935864416e7a4f593170b5fb9b61efaa8b737b4f31bf6fc09142a2a575ef23dc2c87d934d6099f730496de4b4d45405c45fca3fef12b5b7d7239263ad64fe4eeb45801224d4e8e5eed18d306989a7c7627a0c6c3d2e0c0e51191413f0689fc4c30383b1360e58d1602ce74036c82962b9453485a122e36eb047600a85d71750e71b805aa6a0c1493df857045630471879b12ca1e4a526de0271683046cace675301d0be4477b11390dfbaf3c3c9dcadfa9e3d880ab35960af1c801e1250668eeb1947ffba814934d61f5ed387ee9b35e0f95fa238c648053d218215deefb06981f55d23c002b6092a6035a3ff6214f04ac3bafaee249e2815887523d21930a00e12d7c5c17351744ffe3fa19e2f16d18046b34e4f62b3f880c63bdb2f822fe6e7cdc2e0dce80bd017e11a72a187305139583059cc9283c5cae79a564631c25e425f03928c13bb382d9d1daecd373c487a330cfca269ef1880d63dff4a408d5c950664c4a26ced7fdb33e427a578396eb991e961f939be6df7223e94e60e36becd0f77aeecefcc1db78d5c0818c38fdb6d109e8fc888aef57e8dacdc16c87adbd6e0feca9cdc9b8b1862ff13f2696c2658e768cb0b655876cae6ff278b5e590c80b93bf2db97187b811423fc1f0eb98dec72a6553608f431efbdf4d00143ab36b8c3066e926dabe484020b757d9223e61f4f8e31a737b4c5fdc1a8278a452a059d2ad80e45f743db55062371694543b2c48bb68cc846c418919ae8a70edd561e0caff49155b9a1b8ac0d8e28a3085a4b42abcc7f80c2db0a9042d41f4261866595c684914316d6c3ff5529dcf09f10b7e5f90583024b07625b61a5d9383e81a126e310dfc147741b812561e929936717c251144a0208543cec12a2a490d4f94d9f80404d13cb6b80c5d45d57c488e6c67ebaf6c159978df7b2b21b780c28b77232d77210719428ee81a55cb2d7d055e8a5539b9b72a9cdfb4fc6737c4f8272c9e28feefeb432d43478cab3ef5674f9d9f8effe58e360986f010cab3bce329970d665a846b2cb7de8da471a8e7ce2bd4df98a79af6a9d974a0e6669c20b4f953eab6cab0e9e7dd39fc1d336348ae7ff1655c511ab6357d63f4e1898eafe545a46703885202b2d88dc4a6e8d619e5ce359187208592810f95e4618134f57660155336fb5c876e5be46cb31cc5555ce94c7cefbd2ff601bae0f6d63b2ac6132d107dca2d49e0e95f24c1f40f4fe800ad20fca846604edc6a835a36e776fcbf4f22391c8accfa74620938747ba31f1c08232681c587268f9522581347f7fd86a11f8e8ca177651640c3a59b2878de2eef250d65dae878d0c7c9f5da3661c76d15634e54f379e29f7774b2647def2a983fe80f471c3aa630565d8a9505f82f5eb9c1aa4003717fae8291c50fb1c7293b39a441151466c50ead8ae7eb3c0de50c224f037bbf287cef45586989c5ee6b702bd53749a9f7b3d052e77d532d464370a9199b49c2b2867e2170503a7e35c8454bb2decfb133a77e781f07f56e339bec298c2d86930dc2d1b38d43f71c08274be958fb59f9971925ab6f03ebaa1b1fc49f7dd2eea9bb909d8f96791807e0de656d6c4b08cea717db0fe7e07e3e64415f85a32a7a7738f11c26bed8c8935410ffc2513f9b56eb722721119f2c47ea080e0d69698bdf5aa76391d6a43d7ed3c7af2436b9799080db5eb46b717c2b8e0441d2f2d65fb20a63d356c19053f779610adb719fc8ea64a99cce82ee3b05cae0849bda862f537d6b69efe4959d480493723659e07577e803093a17435695d4a7d87aef427f1b47c3513b49dd0cc0a8d1d73c308e6c0dce19219b20ec3dc4ae3e97fabd2b3b34fcc4a946143229fd7a2473829d6b91bb1e7f90130fc8ea849521eed265eb8b8593c594c3bfeb8e4609640e00faed696759450ed21fed1bb31ea01eef2b3b3e971b3f799d2902d1c5b84fea3331182d17af125ca24cafde99bf1e2472427938eeacd9ce3cff7c5040cd75864fdd224c132a0bc1bad13723917688e081da9e8cd54c4ea272847334422d02242e40615c149ed1da33a97f1569c101d4faca9f4b4d582ae7080e68a62c4c128878982ef3261e3f7df4f052f1bd121cc95a74fad227b161357188ae455ba6dd4ef2bc37e866ad26cb69e7da42f38dec60c96c112829871373181af8a18b4e8ac1b239e5895ee6eef9f3a45d73c36a5c82f785111c537a6542ac8e54eb1688a791f52b33cc5dd3bcb56a7d3d73ebb0d49ef28c5c192e76e00a1f14ae54ed0efbfc9776b54a33e5d2ec112fe22f30974d7315a396e82ff1541cbdca2ece3f853c0956049b38a311b4a9b192bc5df261ffa443268e484da588b8e9ed9c2199212aebd7cd52700b5500656053a5074e37e076b9ef6e7bacd9fc2499fede5e2ec69afb18cf49b0434a7f9e780ac1d9e22e4650359c6a6775a6caaeeab430f725865e2be39fcc3dfd8d969036f8af04e1ee130a2dafd68654bc71f2ad2a9a8d7884bc878f09ce5e499a2a2b5c57e26c438934e131381bcef969d3c409a85ba563707422818b97308b2f5d173bd52b14fd95d571e6b5b49512d54f602649f9bfbc9ca4f145732aa4f16f9ec4fb8efcfc1bf9e3e77b266a77b563206aba55b81a1932dd17fead13a3271619546edd28ed3b73284c2f2f2f6a6882c236f4e7d77922fdb8ffee9c27fe10b98b14c44ee9462fa4aa8e2e033db3b667ee34c6f3a9de86b610d6842746774e44dacbc9acd87b859177620e7a57a1e4ff586fb2b27da276213c1f100c44cbd82d2796f6cd679d4a6e299db761f9aab4af04733e1759d5b18074ba288ef2002b5a3b7ec853265de60f9b00a8634bb213e43c52b55c6811f229a84c2a8050f7670d2117f5eee45f9977e4a039e0e8dcfa2c8ec2f7a2556c36465afab64608019dca48ab2ab201bd6e208186c10e077ec9937154b61851e143292c6ced8f110eba174412d4518c847e0eb6d5e0136c2d48726d2160e807b46034d23e5afa7836f7db220814b45d91575421e60f5eac5dac2665a63a8e2fd8771045e70bd97d28864bb2d962decb31b0e0e9f97c901d31fda090789bb7b10d793db3bf138d9bbb8cce8c3ac6b7b5a94b1a5c3b6fb850bb4a044e20b65107138480bdde8933669eb7d5492630e9093f799cdd8f7ebfb5612727e12a800d520a507152b0633e75fd2b0e03aef4bbb5f5a0aaf56156ce4b9e4e15571de60ba55c8e89e3450a032f16003511af7db6c45842bdae2dcc2900f2f00802701bc468e3f1079abad3a541b6166c804dfd0de6b2384dababd0b8c47a7000b2fce7ce697c07b536ba47b46bc930691508e7b320b005c90a3d18e55a9b7c4960a297dde94ff021e2d61d0cfe679af24486180466083232fdc02127c91ce92c34b6f40620c7896e645b75948e2042b0373a10061101afdc2819ea662e44111e23f48135f3e07c19becd6fd032758af6cbbc40ea21e7e00858d4d7aee2163f742b6d730794ddc247ce00e86be8e8bcb6d57f724d1161cae84c040aa37b73ae401fb22ba45271f138a7c37031d18ed656520b0f44543a20e1d48e6057bbfa36589a3cce7a8c1b88686a2174107dcd86a4d5dc5c9280c0e0c90bf9c5319c977078f950047974807c824a5f865383ce26d6ef86ece0138ca5819bc8bb4b9b8746ff23548334d0838497aeda9c0382e5ccfe6750cd9c0947b506b05122bf7ce5559cb4c0dfb26a195c5ce7b1b73d8551f2de96488a8b8c6fc3d2ddc4ee76f769484568c495e08bfcebee0cd410ac392253a5e1ce4dc89ab0761594d74c8c17a8477d3e24fc08a0eb020c629842b19944ad1a2b997fbda9f696dfe8163a66f3f91230860ab5ec6b5aa18792d7377d75bcc9edda377c077f21829a680a32bd187a050e1604a6864c5c5f3b375d3bbf40b9df7e2549e79844ff44a2a223cef5905df8d030bb58e6e8b4e3b1cf48927527602e49db52f09965ef5331ffddc1f19434c5774abfb3c3a1453a97d1b796967c5aaad4789776943acf34fdd329cb5d32d0b8094bbec00f9a5829e7ed6bec866c850a80a52271d1c4733ab2ac1a52cf7b9ce8498c3aea4d7812353c71b23e7bfa53189b523ba10e1842c4dadc7add42812c344f437ee334ac26282f221dc8d931aada997a7f8e1f794ae32809f224b2d804d0a395626c12aacf83073dbd2977364880cdf3744b89018aa754487ee00d0237064e2475b5aaf60ccebde35fbeb0038e176e1e229bca41bfc13c4b56037b4ab31c619325e401ad03b40f7ae29ecb63ec0062825ca5f0097d6c99806a6ed2fe77df649f3dad414d35f41ed4c2a85386a44b5fe1400ceb0601aa5258568d2d9c49b51bb28b9ffcf7c5dfd9038915786d3bb6d020e0acd309252bbc9c6c972ede36efce62a182140515562f9151f2c5e72778a9eb3c1c4cf052a3e8190a2c71944cad8daf5fc0f3987abda25749db4cdd5000000000000000000000007131a21262c8aff97cf2fbaa55559c54507946aa079a71bedef5c344b9ca18230b0a65c5148b62243f3137399f4ee2bf6a66740dac8e54ee3ef1a819822cd9c6d42bd1b578d1f55317d602ffba35754d006e12fbf69ecd5f6bf03bb9c93365d670abf38b38e8d8f53cb7e6900cb90be3ed717201b63a3495d761d8541ed3cd3da0e749dc85273a4021da6c19a6466b8e491157a91059ec23fdfef3805c35ab21dc7dd92b046b8e35e682072c5d5f191ad7cabc1d007eda18e6a9baea9fed08ec790738348f95fbbca084f6901458adae7e54453a1d9749680884071161a8d1a6d472dbe6d8c9b82c456ee8d3017b41360787ed30d361c7eb2ae180e289762bc57a9b55dd3cc15766157091cc580cd6695802f503f3fecbdd035f1ac63037cbbca73065fe113f329c433a2345c64cb82f5213fcf5b0ad55479a5de6cca12fbfa8911dedfbfeef3e243bc4712e7c80cbfeadfeba4eff61bb977385ea259cd10234b67e36ca5777675194b963fb27f22bf7a69cfd21634ef02acb8b5334a4ad4f2a763ac64e3f8d0f82a00dcc5a7c0b61d172a43f6437afe0cd40d9968c5d9d0838cfcdaa8664406e6ba9dfe3dbb11d343436544ccf7a989f133d7dd5edc403189bf9754228aac331fb5b27aa4f94597c7d61e122c6b158589d0c26f2463bbdc3c95d15729f7d0fabe4d1734f5450ca9f26b8d4fc100cf3ab7a8abe48cd50e5d5568891db4e2e765f8d5639a7cbda23c0243888f1ae21f8b04c6cf9c3f9d0bf193b34603f485919b0715e9d5df6b0ee2b36239be92d33df9ff0835382170be14934ccde9d9c3e5bb5a693ba7de204b474a0128b0e7f5bdb24fd49fb7e482dd12414db67eb25611f60ed1a4d945756f5f352a23ba03c507b26d9ab9bc53638cdad74ca83b97909b94fe8e6f4793398cbee9ce8c694fa2b97656ace45408d1cd9b4f63262adc718575f5dfc3d60ee7df3bdb62271b1895c230957cd1f1e776208dd0d62d0d4bf91e776be3ee8ae83ddae78eec98b1662737ed67f26ea08fa6298c0c3028736ee7686f43fdb5f5870e445efc0e3c1c645767ee3574595c8dae28a6b1c6aed9f3e9085129be5d96a96b428d2d1213f649f2c494e5f0c46ea5bc0a60b0d0f2421b2ca771d2fa8754d57503743eafec7aea37f07964418740c68ef5a18042ac832372c0dff6ca08621a7da37d3f00086bff504e14979c9852bb34d4caa94421735d4877273bdc47f3b80464d5a7fd87a39fea9235e93f4f8cc4a13aaf13e739e43ee528957224e39a959f88a19fae9ad2ca9dc4f05a295b201d8a8311bd255dac23cf399d59f5a5b628360991817edd5546552b8d1ea086901a364294ed7df162c795392591f1df03e014e78e339cf9b103818cdb43f49567d57e6a21536143dfa7a67d537bc275692bb40959f723b93d7cd615d0798d91ebb9d37d5eafe440a85d10719fb750758732a24af7c024853b527439d0a850ba13b4faa2a08ede5846b185413311c553e915bc2102719268774ae0a117fab34cf1a71b3898ae1a3320eb13e3ea85d110b2189a7013b87a823f313ed7157ffea1913a3f7221f65c4471dee76acb71e9accf51d33c639710a8487be060a948406c8a649f57f5aa0f7532999c2245e331dd76c2ac4f574747910611a6ef908ac5e2ac0fdd4c1ac7abd0204dac4e65798474d3527186010d89ca745647aa1ad6e91b2e01c8c0342b392076ddf2aeca4ee04f265b359e8301e3dbca54b3498e8ccc8ee58bf743a8bce062dcf1f098d2a5b40e5cb3556d3c6b444b2697e4a2d68631d2ba4bdea0590d22e8d7064ac77a87e81c178c6fdc3c2752a1d4e83bdb03b0369b255ae3402a3666eb9a2f219b745271a5dae364babd81a1fcfacc15088e21e03d32e21e5b8552feedc3c42f799696e139c92f671eacf50ed148b646cf229005518e8c536e3f20cc20c69926fc60ee58cc77ec2a3a0657107f881f5b7a7dbcd7cf2a49aa2dfe972d9790063e96c59d620edd607064974f138a95f139fed4322283d2501ee1cf07d3bd609120c4c940a3007a4ac8af57fa3ae0df46596e1df5aa2dc95e97733b6dc1988230811bea5d5f511ce56e611a5b56b28f706d6fc1cf2654919487458d36e4dd8dc002841e6dc32f67798bd0473069ba6923667198e5933e6ff3607c7f5bbeb2aaa53218381b82efb2d029ef109b2e3c8b8051cbe035791e275fbd2a039b092bcd3d28dcad3295e4ca22c5a87d6ec8d67b7ed3d3f863332dad49a696d6264c4c710026f30a4764abb61a4a86bb47f99fbf841d4e465c95e8c1be2067e4870bd659595e0899613899d89231738294b3ae10998b9a7f794aaa3fd86f2f1b64ceb68889c4b81ccac7d4930df00062f9fe82ebacedc59f8300b84b6869eb1b4669b586822b8efe1ad071c483eee1e15f81198371807b57aeff937693af51e3d88e23b77d3f3513a075499747643484e1d0abece28ffdbdbb8a8ccbb1b868bbc9da3a189254bb6bee96a182dba75e5369de239a24e9db4f957556b2b5907a36e96611a1bbc07b6dfd4593979849759c7d9737d32e7b05e0f10f5f2cc1812fbcd5f4811cd7842dbb819640f7bd25de4633465639f4bb9652f7295faca4ec00cdd0087e2d5ad80fafc2a0d99e03685ad5c1586e581baa7572f753b9ddefdd39d03798defbd66d6c1fd5db1b40c8be4788426664434b7181423f4c5c83c61c17b6590e988b35b5d6624243dd8662eebc3bf631ddb2a7249d942ba0900c0ba7a553e4d5f552b4e7e05c8117584b01cbcca5e79856715742833a01d49554650a0aaa18b9971337aaa74ef977da0b452b80a3b9100d1eea4e19774fce73676510a436cb8527f54bea1f321d224d86800a9ddd735f269c2cee850bc5c3c001aea7b329120fec6c6da8ae8ab863d505680161b0929e48a9791ca1a8b27c54c10c068efd6bbcc144383558fa5a9b5a3d350ca3625aaeb610f00213bd0eca7a85620108190466d1562b510f4e2193105ef411795dde1beacd2a21afa00a44ada2a0fce84b0d92fb4404e0d6aa78055d4ab842e887cfdb85156867ad2ab45513f886195ba2e17735e1b566199de1c13675acb0f093b8f47f6a403cd80338abe26aa7f2c341527e22ca1cbc44596fdabf195a7120b5949dd720fab8491a30213fff4e8daf15f0abf61e459addd3597f775154319bb3c741b2e1e2390fc0dcdb2f5e211ffd6dd74ef130d8e58a085f357e034a3c8a1ab697bfada8194230848a8980f1d0b6e3a9afc879ed3cb33e285e96c5e30ed0e30a7408dc0dcaa6d1723b5c8e2146638b81e972d01248acc945e600af9258ec7e6abd47625b9dbb9a771d5fcd2da576fcf9bee7f459e492e6a9c71dd0367a5a040d43099c3eb91f3e0d715aa2738ab7d262ba13f18370fdd2e1519953aad75799207aebb2ab05ceab332e6c81d185e48986eb6d7faf0a70ce19a3e72063819af92407ae82c69f925dedd3f53327d3a6607fae4b328cbf152cde2441d6f8c18f2a488308ed5ef47a5638f5b86781208994d9d01f5107062d40caeca4d9f2262ac231bde56ba93c91eeb508aba938dc1eb0b819ade871b6a5b4e5a6295f09f1213e130b571235b5e51d1f7d027827ac249a1f6f2e9b22a489e8a137d186b7e28186e4ed971b58f22bd6f65e9201b49cab483d8b55343c81013c0bb9bfe2317be9ae03e47d308475412f5d0b7e3d10f358f23d1cc1316cdab970a97a0d8e4a7d9fda5a5e143d661f173b50701a07f21c17373071ace525ce5632c2def9fd4a4150f2d864ce6f7844598a0b1a6160e4884739b0d72c0eea5ff417c9c7ad855f2822c4177ab5a7d26f0d692846732c7a6d8a93c2e64cfe1d668b7d06b84ca13739d884d46e9533c1058332f04f44bb0d135dec8a6ccb1a82be8ea127bb94b915da63f8f147f2e1189704159b6b7c66ac003e49391fa6d55cf86869c4871396d7e8dcdb9b45dd330531146a73507836656d2c2b81cc7b995f18eb61efdb8c3a73eac6b945a698aa801bd14dabee2b6cbaf2b7c825fa296be2c59cac092b93e47955bd018b843ffad39296b9184a6b6bf2eda637e2f89462ed8a7972e63d2d7bf8fcb009371d30ddd034018359e2ad32af4a9a442cb71b8cb03b7b017f0385fd6f9f3b2c48c3df2c24bf41bcaac666988c8430cbef76296f2a7fb284c8f3019f92c2c54663f68ff5143e1de2affbcfe9ee94dd44b2a97e8f5fe0bfbf6417f3506d5abd12fa35e5f08824d7bf1375b5d5c479039fa0ecab8bfe8d753d035f5204a916239bbef97afd3abff3992a5ce7a233637ccd0b0da33d41d3114105cff6709470a5d13a08c964a68bb4b018d49e3dea5659e11a7d10d4994a0917f0babb6568d943903af554bfe83c4d364a07b7e406fe5927ff8631b3fc9870b998e817e191133e0cf43e5cd34fbdc987b419a1c5b13064f0e8e31a040f86573e8b110bc74e11e34096ecf69ac1f1ef06e16556990a590b4c0765d8992f4756147da7f865bd1e8026cfa783fb2e0071bac81475ce65e3f38324a65b835227f1c2c260f718c4cfadd0eb41d4b9edb58c6c0dac68cf6e6323d6324e1ca5727e90d30c0a613d6a6f1006837c33655845f826f1a091d6d8cd91118af3c5cc484f94aaaa431407fe28891ee9ef3e14c481e2f37912210f5067d0ad2ce770fac61e9988ebdf06c7eb3dff14077c2d3d7b813440c93fa530d77e796b9cfc17bc842576b06c60fdec9c1a1190c4cf871d2b7cdc24f1fd991f790981fb07612a8acb94a773331f2ae1368af8072c1b7932a540e5c05977eb445e0fc72f15b1cd794001a5f198c7e0703937767b45addac1879e197bd518fcb1bc7763cbf55ea6a5b1c9ff9821afbdf5d2709e33192b4dbc0f04b572dd4377416910d26d62c7286d64ae6699d1cee4fb28de54158328afc0c6ed73033ff470ac605e47b0ed0810bcfd1cda9d0224e297ccbf0b8c981e25379e0a9172794b00352c33eb0b30e6f1092b7947910bc03e9f3704668c4f82382aba1d870934fdfa55d39fb2975a45e3fd16178b1bf6310de680b5ac6726f7e28cd79ed27d8427c6a8b7310de316cf4c3d0c3dfa426559c4763cbf9e1b2a38e7101940959076bb0fd594384509660c7b75f8ff77e968343733b9d2624c2867a124c35c85b6622539ce89bd518779cf92adf5b6c52a729db57794cdf11d566c6e65d963c510501cd04956bb215d1de117da8b36b6f04539665dde44cbc75c1836fe90ace269e554c545d168f882555fe4814379e2a35d1e36d46939ca8e3cacacc0a439b69e9871f2b6ae0081cf2e85a8bd73cc9f4216c5e4d12436ec43ed97572d6286bdb6c98f3ef4e1e8eb798bc8e20f615496c1b7760898206aa663770b0da63f8d6d189b088dcc43ee766f8d2f7b138d956fc1a1b2e2e8b07cafb5663b5baf54bb2add568d80e371be35f92d74c582fcfaac8d2365cb91c6c3a224829a5f2246652c1a55c89fe5da4a4af54cb98ba449d861ff1e7184514215d9800e0ffcbaf680a0ae20e3857416c846b660e8b203abcc09b2a5b334fa48d59cf050d5e4662b465c9a63b86361716c5a6ae1bd41540a667fbda915f26da77233a19e7971b1d1878815b041ebf7c2764e2529fe1be03bf60c2dd1aa283a21d13033514985f309ba8c18c320ad80eeef3981982183e427ab529f12c4ecc69db449736d54478761daba8b04c6b4d41c82ccfb8e5eef4c6ae3276403b0f2154229b365ab5c6dcaad406a2ca389f90b6bf63d3922f87a35863626fc5be34f85755263b548abdca6a6721d02dd21ea5ec4c38609abfecb6b5e23a75c17863cfb51515b851a2714ff4ce93d5ffd2ac3ef011165ae60190d5d07c8c9889ea2116a949c20a16b2a88e140c6999194a6a5d092eacb72055ad3eeded3d051b1adfb19c397144bb90cbe73cf536d9b97a8c2b316942ebe15796529ba82de480623d4374514e6f4edaeba319412548e2d65de8468b47f2db06f343b40318befdf932c6efe56ea2581ffe47110451cf7e74c8009a90104c09abf58075ef7a425f9516146054206b2e5aa0b5511865010450e9c3b011a7c716dd79d3fbc95dbdaa5fc7c0922fab042ed16b3558817dd8539f00832666fbbe40e1de180d56061c6d44ee2acdb686a2f6f3faacb5fedcd920035ed8b13a634849f078c90dd29a87b2a593d180405be28a9168abdef86c712639ac1cbde1f203f62c1cde8fe5d6a748b8dfafd2e315d628a8eb0b7d61c1e3e6a6eedfe042936454c8db1b7f9000000000000000000060e151e252ef9b6860b2f38d1bb020000008d010000000000000000765f2857ae08ced8f43e1507bad9d449000000006b363be40f000000000000000200000001c407139d0764656661756c7401000000006b363be400000006e76690de00003a98157463703a2f2f3132372e302e302e313a3438363736006025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ff6c32b47fe886b52c0700000d1bf123978d7c37470101000000000000000001000000003b9188bcbd8c2cbaf028ed52a6f8e0f7e7320cac7ffa95ca81a0044cfa9dc39896670b7206d1610746638ff4de713db08099fa2ed4f6f81cb9c60e764271e61262910cce36e17c99379d63b5e276983814771423e44b375f9c296cf2ea758700b0657d44dcb92ab8c77bbdd2ca38b818fc4f47318ba93afc4a585e1e15dcca6833a0b723e469f699380f7e16458c8262ed1c1a7eb3add5e1a74724caf6d1ca815d8053a03491b4fe61267c640e99b121de86f65a032a1013b9de3d3376251d503645077cd9ae521dc2d8c9a38b575ddab2ac50c3eb08f7b5bbcc79f47516ce67d3c571475ce02afafe876387ef1b8f7ad4853b324d7b7192b67cc3cb0e5654858fed5ecb38346cc8e5b000b57d775e84bf1cb6521ad4131579a6097c272e45fa0e80a723a836b37a50aecaa18f71a5957051401cad365568b5c0a2aa0b846c08db69e2fa2421bb80f6dcdbabd66ef9767dc8064c8b70c75cf1770c67478bf532681c2a0bc3b97c5b3363e02290c7076c1af02c41c34f5c8e6e8e9df1b80df5b1950ffcf7e39c8d30fc3975e34b8af01ac0380a861ec3a31b6f3bb1f90b9dd8e0e43fa5ad20215de82d1a552afed02e1a1edd6f9bea791ebec3d2c569da96bd15bf39f1b3f1d12f43c7277d13ad698c8c37809c5d95e1ff2205d095489e9c8635dfcf3d608877234f0de25e5cbfa118b3fb0545461368be31a52dc189a67ef7b409da832c7459f89fe4eee95970c818bb12c7ea30650c04500f7e06e8eb0a89226a64b6eaf3ab4e0c55a16312ffcd893c5263fc10211e12aed93fce37155f9982438b0da979d4a43bc0ee9b5ff66ad87baa2dcc091c5472e966c9545e7696c3cc2d1943340db482ee81ff18eec00f29b6a1a2045eceecaee2cd39d801eabb9d4a7df9738160421a198f48889191673f244985f49fb19568f0844566ddcdd949f6c5f6b9bfcc4830a6d469a10d9adb5b10688f527d3a71811c00c76a33c8479e70e84d88462c317ee8585653ade51e0816ae25167a6e19dbec51f0211d77b96ea5087497c5a4ce576a8b0dcd88b5db507a4f1fa8222c35f307576985d954b3874621ba38b757fd32e843dcce562915c575813a55ff35eba293f72c0eeeb9062fd70a5066fa1458f882f9392023056ab8b0028bac3340c8db84869e68380c7df6390c32601983f352494d5acb391bf19bd9d874753b7dc88b4ec36150a9ba87a719fecc924b6a759a16f83b8066f2ad808c6cfaa04db6112a4f76f9981ebe54936a145719a4771d632bec0455155ec3f8de7b0e767c3f652837bd13932c980e478e4082643a9d0984eb545855b14eadbfdb783c74881e809a3cd86cf760ffb4eca14ccb2c58400e9cb531906fc802ccc3f9e21a88fa286497a617ec4e9756cdd0dcb171349984b68b5ee2c0003b0d59987082886eed7e69a65d9b9e0f208006c2bba41a43870317b83a0c73e579b081c2e5c2d54fd2fad9bce6672b2c675f4c8734f3dadc17b4f80ccb50228b6a80ef4c5dcff44a8b4756615054785550c18928199bcc9ffe7eaf3ebe6bd0b654d27dfa6eff651afe01de67cd283758c7623d778ef162980354c328bfa11169457dc997828445ab3a50f561cae1aa3acdceddd7f8ef0926d10620d6e0c78238f72fa8e2286b8baf0289e1beb56efd5a62bf52c8a62bd177a1c3af788395a7ed66bab3dc527a8b59cbb96a18e20089a47f730ed26d66712b5bd4bc9b01ce1ca4330f69d6a1d15c20984f0c68966729f7516a86a2440d0613b655d4b23caec35c6d5e68756e8f3217292ff5aebc49ca7b7e4d32caeba13bbc34cd043ea114baa0e6e26120cbd3eabe07b1508ab5c619ba4557c62b0e18c944248ba83e6ddca45026baefa9f1367b67b012ff178e27aa4c072b51cc3035180eb78bb84bdd1eac6e3d31b27d6f26ce5569c96ba038b86d987e463f7c45b6e7cd61a32a9cd4881280c2421b42d260c08299faab6aa735f3ef92e14362e5e5497154acb1fb76a2dfdd221d1932e186344cc5cf6243c4e1aaf0896320a63ab65ee9e93e464187dc7454eebfa4840b3e5579fa3df6816b4dd90670602b0e6a2d7757fc35c32016c0a64c60ef16fb0d6115da5b0cf80df0f43c2f55e2081263c3b161aed0bc27636f56be050fa97da787618657f0ab866d6fe62e5d51a1adc8574efaddc7035b9f90933ded4f1919f64d82ca47b4fdec97db78e282f93decdf59bb90a89de77a3143924a2f50621d226d0f69caf42ee81093ff9c39f86de6f543a301ac90567b72390d6ef455a59b95f4bc10a01cd3c027faa3ea47ed714bdac6e74acba0d23858095df596712f156e19f100dca196cf361f4fd96d73c425b61e21a39b3928de7a99779e4355e134118c708a27538afb7853c339c9c930ba2a300f39863f600c255f40f9f72930afba5da3d8abe94171fec0cad46534e5ebf9527cfb70f3cf7138ba4a76c116085df97c13f920c06c10f15e8bf5a81915add73c55124c80f8431c69db7b35a582438426d49d8c712c5f679e0c27d9f35c246fa09b562c71b4f0e3639072c06e075c2851941b54858d610c81642ee632f65e0222547613adb14a8a134184c6664a2af861c7d1c0fe0c072ff7d8cfec26e0f7b18ac96f10a334b78774d975fa7612594fd362c1e37890d883c221626514f12522ea93ef17f2b1d298218fd65140dce8a6cf43f20b038a6eadfe134068c8e72894a3ab755c4db444dee763e7fc193e8ab83a418179f917b5e82ba5db3974c0d732f1745041e17b8bcf1126f68a234283f18ff6f64e0e7f7866754ca572261b1be02d9eadfddd5ea6e78b3fb7c0569b9d0421dd0ac02cf9bfda8952bc2b96857f3b1a429717535afdc718dfe9b9ae5fcbed489b7e25495bcf0c494f8f43d4e4d3daea9aa874c799842c4447ebd5594ee00b2ccebfd8463dd117b5b53c79cf262d25026be5a8a2ab75ddf070ebb2e46193805dab6a68b7b77aa8e2c0ff69782c52b15fb016a59bbae08e51c4940517b8179ac85ab13c7589f96fba94a20e10a96cfe1bac9bbf2af9f6e9333d9c8853501876d8f49b26ba0da9b50a8f79cc3baf3f50a6774c71135f723ef815ea1251f645e72be80a45657b58cd5e8fecb128857886ad440e5ddbf73cf5626e2c4907e6c11914951f2b19f476ee2964f621e2650a890b3f00c63be97c1b19bb405bdaa625a72c740fb1409e509a7a30f2a157a28a9a6e9e56e990c5c6597ea98d727e7335a9756072e8cf7e72c4eb70b026099f7a6f3f50f1c4c493cbf51f1a83fea5346aa7bdf82c76298c1a1b20672e014ffdfbac238a0f2b5ce604339c312144e6c33400b052f3e9488f89974db8f2877b105c6db5adfd285ce76c3a0eab549042ca7e11ec72441e54b7972fbf40b2d40881f987cc4994044703c4b5820612354c3865c4acb5129b62caa35aec328c9988df1e7a597678b649f40e34012c42c85e31c28a7ddf05c370cb586e7693d6ad35ccc796a1f34fa7a994dd562f12ce597bb377a3d15ddbc37454d6c9c55faf30694cbb21dafccf93f39a89ba9ff103b6b92a68fc93718f5d105bf908f0ccfb207e9a876aff6d62d79937e069c2b7c5ff2a92150c55db9d4070366b15ea076865d56354ee9cbef08fd24d7615494a229101c33721b82d3a01fb093ca435116ca9e0595545a76d228f35463106bc10b652d73211f3104153c9819713e2c02a5ac7e94e76c2ae1473fb5e465d9a0c9ab656145c20653ce4862872e8cbc5e225792afaa8994373e7a782925be7c20a697d646358dcbd409f5a87b4caaaa509ae7d77714bf8607f2040ff136e323925e6094f2bdfa987fb6d664e139f37b8447904e10af553a5eb39e671e9eb2cdb5b893f8d2df930db5fde9dc3404941965907b892449e773f46682a3f69ee1893dc67a73cc1d1609a749d7782d905d1eed3a1a2b930935401a0cd8065fa00fb5efb770d9a922b63577cdd388436e0ebef5d00c1146bd54c4db7f17e02068db6432ae2f004b1cfd70974ef601604192f6a6dba945789b3abebf059f38703b6c1475175722f476596a2251812580a4d7de37395226a5768b142620c1319107bd070ad16d0f040d813fdb0672a99c036bf35938e234171cf6a0b01a9f30bc080b8e14c9d9d279d9d2a90e79cd00e53c6f5414571b0abc558e1cf3dcfd20b077016cbf8ed2d81cc3d6ceee92260f9a7809006e01dd0affe33a778c62d5d59915eb2354a7920a9cd30b79d50cd462c3ab1ea112da2bdda9f08bb72b81c1cb3305299e076985b6815fb7e4fc9a783d24c6935bc1ae7f5e0a2712069d02fe6d354a45a7ff55e78d54349935d89a366857e7fc45d05b00dc5d98d93ea9831bb0da416a5d3645919b30c8e32eb7bf48455d1bfe6d38e44fe16daf83ac2c21391cd9ea73792e49c782720d59280bbbd8d59a3591dadfe77d67331439aab80952cc4acdf9f07912b7e56ab42bd1a9ca667e80fbae82b944a75a9245e59f346256a30334642e254b1fc4ee47e91a2825086639a7c71c5f61c9d0ece9dc5ac13e9d994ce147d52871b485f5bc9d4251a96eaf1f316f87802bef222b9f14c6604b3265ac6897a4356adde4738674313bfe6ccf7bc9c3ebb58797ae0889da1a11cbf12e7f7a4d6f0393b41b3d6495a6bc5c9dbe7128f96afde102b60afcf060d22789b9ee0f5fa06a2c3000000000000000000000000000000000000000000050c11161f22cfe9f8b947b03560
f123978d7c374701f04afc20ac4dabcf.evidence	16628	\\x0200000055000000000000000000b36d45e9f8fe6d6a5e4056d757758550000000006b363be402000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be07280581038001003a3fa93acd73125b07000002c7f123978d7c37470101000000010000000001000000010000000001000000006b363be418769ec2c5170d832b355e537e29469904b459a5bc3180bd000000086e920cf9586c183fa885347c8a6322b7023004ff802d25b1c2dd4d77049ff52d8aec6869cf7ecf03e6470f35af6851a2efda6430d80e682202880ded1075cb50a4339d33fb9f5f47ed2e23a0140cd74629b323261e4c2634fd93a21a5accf6aee595b8d66040282aedbc8d5edb6609bd4ceba64e04554d89f1dd10038854845502ac0a69c93ae655dbd57721b3ba34b06dfdc82ecbb4a003b27ef71e27231b19acd7c302e294ac5cbf6346cea152952ac47e22122097eeac6a538416deb8db00c97c72b974c112aead060ca0162e3b62e826a9627072a31859b3fb73f55332c38e23f236b51d4ca8890d06deb353b9135b1e491938d9242009de70e4287d5a38a89e3643074f20fe3f6db932056f88541828024cbc4adb7ee8262738082e7c08bebaa533681487d2e825ac1cdcddd147e9dd2b4758872c5635ee667d74c1624698bd5ab9697507ca44d47b4bf555f49d468d75ed4fb3bf9e3eca317a752aaf55f2201d0a6d7cb5285ef4f51813b594ee3738251cb7deb32124143816ee944be984206e5cf9507e13e2b291a50709917c31b607b2e12a59005c70156f313abad18d04b5a5599d64215f0ee24018d2ddcb668a0ab64798fbf58831f64951395dcba393e389bf11637c93b95f23d51559c5ee2cb74e2106d423ac996f9246eda8d446c4ceb2b6c9c86695b0a30e0d9dd7485f6dc7d2bd4221cc4cb69d0a075e4b56feaee585fa0a639875cdc885f5a400fd36b4bec36073f660745fb0c81b3d4b40f200ae3c0320455de0b7da72ece8f2ac0f02c09c7a748fe282986be9f46fa921f579e803553cf628f2cd9e466957cb145e978e2c0747c21f240df9f3d50c59b3dc8f1826e4841f1cf58b9f39f9eda4eb9cbacd4d436c756d9a1a509db0f11beb686d393cd445b3fa386232a207a38bd80700000d28f123978d7c37470100000000000000000001000000010000000001000000006b363be4cb7cba8eec8bb6d80c51f86af9615293e61b314335970edd5ec4c300a88fb44f1ffd4115995ff71227b25e77ff405bb97fc49acb6c0b7a4a6f6413e541f161d56c2730b60c330fe4bc863084174d1b49f7619f16b17ab42b420b9124a660481695de118846c2fd8a2640e70f13a8579e738cf35266d328ee049dd1d6f60c1e73013149abf6d2a036d7739e71b36629535186f6b0c2a07872dbf3e5ef65222b80bb112c33f5d254c00c1e9168765843c9ea7b56e6f9f06f7bea9aa5a2ac0125375a7671f670c0333b44e245179ae725fcebb05809005f5444e9451cc6d9f7e1b56d89d6900e37ae8f37000fb1b273451a7a9f8d3e9ea7572c2c3d4479287ff0ad1cb1c2d3b9627902abbc6f11986bc91180240442664654d798e22c853d95aeb70a182aee8a61ce9176dbbe382c94ff7c2eeffb882549fa8e324c6fa442dd14ab9f4fbd0fefb1be5a1c02f2b8c9ab94b301582f47474511fd81244e306f3af28ba10bf2a8299f7fe916a57d304a3956db11c005d78efca780ef636dc62d88d4f7e02ff60b4a59e86772cd069e228457e87aad2b091342ddb511270b6c9b58bfb8fc2603aa945b2193f869c9764f3cf75b5d6078bc8a8528030e87f50b40b3955cab5e5da283295e9ff04d666b4afe51aff9fc80f4a21f36907f564afd01699822ecbdd2a3c781389ed0bd9cd219d7d6da7b1bf1202247f99dae4bbc6b3a9fd1f1ab22e037a8037f53237116cfe66d2f46ab89058a51c0f3c80f6ea94bf74551a0e3d9aef808d96cd3a87a7c42a5aec0b9ea43168a98ea95a26bf330f0cd6cd4c8f32e6483ee928e30ffd2b4136c8d6f8b7921591e086fa6db686004c0c835c568e58ef7e47ee5ffabd426d8e143d5a7b1f3886c3b3a0cbf6c7c1f19dccd2567f671af428474d4a34859ab835f25abcfc55b883f4ffdc84e8888f09590d31ef216e2411536e64fa0accf0428e796e6af99433d1060ac72f59de5e6eef276ad7069dda323d2b8d99cdafef159299b7f8a4dad5dcb381c62f9b05c12b6de146cfb97cd4a2b91dc08616653133d2982b69a16a146c6942fd2a68ac61cb54efd66bfe02535833b4f356c99173fc93db6bad2da2484c9fc69a9beab1a8930e96f5d059c314e37b84daf413a5ad0ae142cd71c0a81402628be3bbd26f25b906b9f55671a56d72938b792a3be6b1061bc5a69cf382917a40e91c5346254b895c2d88ebdd8c3be489d3cd52a00c38392be074416eaf85f0f06cc3c0ec70914a2b3beb14db26cd83d43fdfa641fc4cca090806d1d27cb7315e0a2d8acaee93d0341343e6173f99882203a1d655be723037bf3936a87bc4d9b7c98ae9f6c22c05ba2fc4f9d3659abbc8ded8bd5e36c52f2c6c002c2fc3484e2c6db2ec18941f79b0cbadfc9becf0dba8a512dcceb12d63b5966d04a4125f913b37fd21f14d9b27129f750b3992032916829e2205b95328c1de8d6932bc874eac0df81a025e510953de0ec084104e57623e4719c2103848864a4878a76e73e52c81f38f5c6ef2866a64006900efc8d975c634c08b94b7c076c54accc3b50bc0fa9ee12e8d05369bc9d541b01b3553f15db3e03598b80a4f86ab426e7b5ce626f33ba7c37a9e6fe66983ef89289197a9dd023d3faac825679069003f7d33df240a81080630b3cc76bd44209583d6c8ae1f3df1168200cff8e96c338c6001379a776bca322ecbc8b1a6825f3e64a3f3827bd69998724a419f707c75e3af61c749f6eb5e1d02e809a84a34b2f945b8f0ec0c610d5df869b128bc46ca20efbfe9089aab7c27ee5e47c064a210d6288722846fc50cba41c491e64f052345472797886299b81f37f6046e5eccd6e9a33592dcfd6777ccb1e8c6ee61fcc6e92d5dd3dba9c9c472084ab10815b503fc1a5ed79c38b0e396306983375f81d650decc780a6a080d15667282220f3674f63541c3d038fa2ae5dfa42ae3e8a7c9652b8f7e6dbe28109c466539b06b2648a14fa807cd4d022d5bc24ce6cdfca3ddda01cdb8ed932f8ffd4e1a5126daaacdac688aedfa4cd23dff3ed7af137fac63060866ff7c3c1c7071eb35b3e83d57ab4078822661523adf47fbe66d696641a08150cc544880807e8069e18be9240941ee9253b45769049fdba61c43b4e76877f56d5b71afe2b795f7457498996adf4839d8ddc604b3ef67f727d0edbe435d2274073ef7ad8c853f78e49906ba5b43bfb0bcf381be87603d031f4057590f8d512961b0c7cb1052c3d022422b9e2b48e274c690b5ba37ba8d53ad36b2234895969221dfd325c10ad946cae625506537435b5c615306bb2e3ad1cd8c946a2416caca54ce0a7bc678aaf7b210095765857263657b5c2e78b7e9129e09576a1c35992cd13ecc55559dc815d4023e44c7fd552d867d0e99efaf4eb184b176f8b8c4f9e73835146b9431a0873f429ccc44aaff0565bdbf83565cf73c4971d6a4c04a3b0c2bea38683e6e56d0a2af93fee782c60933f041f7734bea0382fd9d4f77c66cbd28f93b4f4d943c38f4ee180614de2929ed1e3391a56ce05a902d66bbc9e2e2b69248648e494c50c202c0b7553602122fad7eb861b9a8ddaa47312e0bb451ca676f5ca847b5cca1eed0e83daea79250945ae0a611685ad6817c274a0dbadbaa212f2f4f1fd440449da71de008692ef3466e0534aafcde9890d57e5b1aa0714d20f2bb6581a768519d3fcf20361b984f9eaa451d2743b8ec46db8d0bc8fd780a30dd2b2ce18e2aa9ca031a66f2b7e0eef1d85c0ad29f8ede5c83c99eceaa314d87aa48822fe3f3d38dce9520f81509e87027b2eaba5c0211a62f19dc94f2b29ddc9cf8422ec35e0d503af9ca685649d2b3b43c6b09d5f5823bc13f607daae676f645d13e92bf70d72f6490a920b54fac2526eed1d36a452dc193a32c5b2cad37fdeb692e659270966a31be8d7adf120fc71838c99662a934ef60cad6800db5a4c861e20ebcb16bf8fe058e48bdbd7890718faae07e5e97552e2f3897922187c587ea6ba24a583cb9d13fc602ffb5dc185c1124b17d8a267bc8595a32ee2f383278c9993bf60500f5aecbefa978ef64f0eb295d7c5d48d9a28167c646ce481c5572224aaf2efcac5dda7db53413d3ad2f08df3386dad980e10ac5ef2cd7b1b7009bede83c8c43bb3e461936dd061ba257c87a9c4617213a2196bc07f057e6082dd7eb5d46fe30bd6485e74b750008a76ff0fda8592c3b8acb23bdfa41a2b6d8eaf81031066fa62fce553a205f30114a6d083a63dfc9d2e51cc986d4982dff178866336d5f32af3a9ac6e979ecadb3ec92b751ab0eb18ee1c5adedc6717a128bf50225293ab88bd924756ccc6dc54e0ffc8de693faddf71c2e1d8773c83ee12a2d93d33ab12fb2641d14b9b78f884e99fdbd4db8f2a29e2a743e0190effbc70c250054db9329e500e640a0c92ce3a8385078177e3721ac794c2fd2234cffb028e220592a6fa0e66a87ec02944a35ee70c1987ca9774366caf15711bcec8983bad237071b20c6f70a3a394117ed5c39a8cf98ad70445d52d85eac920106ff1c73f043d5ad6b659bcc72587f395b72963a8900fa1c282420190f4e151f04f01348588737691042dcb3bea279284642df02692f68cb33574e6794948428a78dc0e781ec20b942eb374e517807a11cafdfc89d413ae1fbd3e035c25e8712fac667a288aa2a77a1c048428a7cc2f3cb712949da810eb7ed3b1c649b134755a32597997c75afca15145887a09282fc7c2c97885db5821bae8a011b6a3352c0ba7615fcb621977b44915344fbb9c0003292430deaaf7d0cd535fed30e932792e171574cca40c1ffceda3777a2635f1da5cef42990d1d185d7cb03b7a9e77c7bb0a38d1ed68157dd5624010b5d7d0703c0ad480456e5d6318e055a977344018756a8070d45728db8b27b1c0ffcbd82ec87d9891c860a91d31035e03740000e235498f4ead0949357fb00e7727f0fb1d975782fd6c4ad9e1f20a2a53c8190afd73e7803702aab977b568e63b9da2ce464bd6013eec89e908ad7d80507787628bb7a6a418bb68771c1814a6e283bc28378dbed78762ad6a98b783a4046f14bcd29218774815e0e40350daaf9b7297fb78069c584ce9e018505c3bc24e0f4829107f615cd20107884a2b37b4b7441341054a2cf442291218b9907a4452f5b349b780b3ee534a9974b3efb56d69c6101c8846e788f12a5b72feee5370af424e4d7faf1ed3693c8dba684853a60c87b111089551a62976fd4fa94ceef8f15e085616b27bf73223477e0b6f231c6a30b5b0bac9c203cfeef1e86efcfd5f628f1554b6423e1edd9c8b2779323499da6ae50b24dcdbd26e27d5beee6a361700dcba5b6c3eb97af6787b1f311cfb983b8df4b06e9cb23db9561004e45301996673f1bc1cff2c1a2b400e5a3bf4582550c2215aac3d1937590d6b2bdc3bf0b57e20c4951a7a435ec03bd553e3c665c0b51e00b8e858bbd8f5e96b98db7b2fde269e1844ca6fa47f9801b2f4ce654feb50db95e94b12e2ff6d56b392f7493a3b0a276cb3380c8e4c587e0930001fde7b39fa235e16c1d116b1627bc264fb3320245f8621848c8f9bf98a0a883582b17853c7b049e93c5f3be36715cbe9009a2fb4525587e8202748578fe2f6f7377d85f421595b738cbcc4e2e5e9f1f3fc060f273b7b81dde0e701354799a6b6c2f700000000000000000000000000080c19222a2ab99bc419d0acbc88
f123978d7c374701f04afc20ac4dabcf.evidence	20831	\\x020000009001000000000000000178929f8acc966b94fec432d535ffa131000000006b363be70f000000000000000500000001c407139d0764656661756c7401000000006b363be700000006e78db86900003aa6157463703a2f2f3132372e302e302e313a3438363930006028a20480027b01a60380014da80602040000004dbe132811810f800d4000070007636f756e7465640e16751a485724b61007000002baf123978d7c374701010000000200000000020000000032533107f0a9fc956f85e6a59405dde1473ed85c81c38f3b000000082eddea3dc1119c47efc8c9891b8d715cbc6c2723d1e648494584aa9ca2685d4528179c060b260d81ab3c9a115efd7a56cd338a9ff59ad89c48afedb943c3695092ba7ef2d5e12c7ce416b1be59c3e7b227d88210eee557aa5c0b4233f540422cb2e84e8d9ce160d2d8673bd0aaae43239cc124b2eec1c2a51bd1875578f38a084682261479fb1198760c33c94edbf4c85b24715081c733da22a00ad0698169068c34db555bfe13be86d9986e89168dc883e9c178e1256c545c06eda5647afe3fe8d7d97e711c59dc6c42795a0d441a44a72a4e64b5107b398a53b0ba146ceb052fbf20c8b9cf28b8f2196ac666c6621f547210da5a89712b7f25ec4181227ae08fb26bc7774ea85326fc6433eb39fc31b108e165fa1a7bc5dd623d2ec01333a692cd64762aba95ced22abf0efa638d0760cee9b1583e2879c6cf8c120136262d1e5a600d52b84c2ae9c508e27e0115a84887fc4bbefa62b0f83201e6c7185b52a4435a9f255a261a50f69975328b2707613343fdd1f1f7fa42ec25ba52ef3d9fc0c39057a9686756bfc737626b5780a497ab5f7a1dd18ddf2f8179c164b39b6e716fd803c910ed1e5d34a51cde88ebdec5c2e654bd8be5ac8eabc38b2e40d90ddf580cf0813f2bd48fc5ae4c704a6b07377a28f8b383764a9f6f54bc993e974956063d941fe6e4ec434b45b7ad5cce9d4c2fd71c142748a7b95691a6955eced922268507c845fb8ff721c2313e2de2fef2f3eba93c8cd1060699242cb034d5bd6e07a4ae133512ec8c9f360009c14c746e44389f58b614aee1354f62bf77e7875d1e625633744508f2b02b7cb7d156c4bcd49e66d4cb02180a51b29a6ca5ea5bfa69936deb7b0b25aa49df0305ada6a75d2177ad5f7c371f37c99b9207d148153d9dde55ed394b9995126e8569be2348
f123978d7c374701f04afc20ac4dabcf.evidence	21699	\\x0200000055000000000000000001ad824d8d6769e041c5d3963514135f32000000006b363be702000000000000000500000001016024a20380014da40602040000004da60480027b01a80602040000004dbe07280581038001005160fad47045ec8307000002c7f123978d7c37470101000000030000000002000000010000000101000000006b363be7d537d1090ed71a590fd96a32e93adccbafcf14fa5da548e700000008a6187de56d97f64f6600477f327ed27a364bc57f5e12e6181a58e317cf2da663ca7d38c6c4f9237e25949f75dec8d7d626fe660e0e10091c41add906636c6d6932c27498662f7ab46fa9951b733c89b7205ea60cbb287af69531bfe73b259f4aab88292b68c89fd0127acb2c0451427041e5ae98acabeeea0aa0c3f846c86c9aaa0734d4efe9ebe2df2f6b1924b45a5b02f2705e0c183c4a459ff20b1ac9f5303b30708f6a524b0130121443ad66eb85699d47818c27c46d5ad600d99ac4ed7174f17a0c1ef2d6788ea8b57839ce22114c9b89ec1957ecdcf834c500e090c480754f565de22c5406c92ebf0505890c8373833e7409ede047e6fd15936d263537096ed07985b30180e20a51f019254685af6cf45eb9c23bad0d27a05e05f3967be468aecf44ca421d90fbfd44da362f6aa309197f2c44d2421f7892718ab874defe90d0565f46c7cfa14637ef1b7f6fbbd2ed8566bfe9225ead1529e0cb6dcb8d79a6bad30e1361340f5b949d8a66a6ca4ddbdc2b1c7c624e821423949b4f3664a97ec4554bff938eec41ec34389ab50a1d45776842be0edfaaa9bf750ad4045320a4a2175aaeb011ce179adc76741e88d4470f8a33788e16225b6eb50642130d76c2951dc77e362cd6b1c300d64fd0867f5a1fd630b345322990fe5aebf1fa450a03a3f1bce39128989990de15cbbbcf095fd32cb86df70644505a1b1a02150b054f52bdf9ee711d8c0bf39d1cf14ace0b685ff243c19f17305347c32c935cc2833b1b7fca957ccfa47f4755a4d404938b1c8d8334543542ce882524b067def7c6bc52833bb2693c58d996657dda07d2eb2b15f0e42b1c95edfea23aa1e1ce193fb6560d8d28a0ff293a355711f6dd2be91e6b1e4c5fcd26cbac57090428d248d4be6f9a5a57b719e0d057b4b0559a7c07000002c7f123978d7c37470100000000010000000002000000010000000101000000006b363be7834cea4fc38d2cbd9e87bfdab9a3bcc0f056d3f0136ee0120000000832b16b1a979ae6eda32757d0daf27841b47f85179a7ab5c5b8638ee93026be6084851976561c5eba6cdb167a3f4afe615fe58f5d592ceb69729f8a0d62ba5df3d36f91cda6c4e3a97cd66a338db5edd232b72377b4bb2bf9f5b827f35c0a9fccb1379050f29746dd34fd797988af99f03dd6320434d692836ceb70139cd1fd5fbfe31120a536b8eacbcf617059bc665fe262f6b5d20dfa8ef4febe393a19ed6314961ae35a9303497469cc25e3f33ac1f7c83b4deedde4b64446aeeace381d5adf93a72c6db6471995834fcbb336ed19d0e5ae5f7d432ed9dc057d3f3d1c4589830e3f059af168cb091f2132ebb803cc757a3519328c3adca7ae8fe001a38fa071378e7ad9c661b204c0002f4f2f42bfa48252b470655542f5a36a5d2ce7a7676ca8ebaf64a2e2ef3905805b299a2a0f83b0bafa5645a4284f0cb2f80956a1ada649db6da25e6a5c220a4f82b5af77d97ce83033ebd824623bc0027a44b8f3bc97d4ff09f8f4d1cba579aa5a9090de04fa873ec290cc1ca3044c014bde9dd9a5fcfc49be16a57c22f12752ff8a3eceed839833cd818d30fef8f6b6cf47d0e8bf392e05f70730f40331484fabe461e2dc28cefeb99ac015fec8eb390411c51415bd4e1cac61671d8db401940ec4ad12bc548b8df6d55fa1258f1910cf9df12d178809220c9a273c0ad602d5de40e017741de5c9f62a099610b3ce194c108df9f064179d70eb3896ff4040c9c949bff81fa43a51092323db4a4b2d5f3ae7ac0b43388fbf87518cd1ac0acf4168eb0fa6e4c991b74e361114df5d5cf35d03bc1c09e82723419b597702299d929c57d43fa477bb8dac5fe724d1ca969ca6f42bfe1fde66f521f1dd011c3be60cb852344aa89d9032ca69e2114031d99eb7ec290c5ba23d5188b74f0d5bc10efb06da57ce90
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at, is_closed) FROM stdin;
f123978d7c374701f04afc20ac4dabcf.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	23245	1798716392	1806492392	0
\.


--
-- Data for Name: evidence_words; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_words (id, word) FROM stdin;
1	2.16.124.113620.1.22.0.123.1
2	cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d
3	full write ST7: procedure SP0 (cold start)
7	ok
10	full write ST7: procedure SP879
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.history (mark) FROM stdin;
1798716388110210
1798716388124495
1798716388137007
1798716388317460
1798716388377943
1798716390030305
1798716390129353
1798716390208798
1798716390283099
1798716390332727
1798716390402147
1798716390450206
1798716390611407
1798716390664171
1798716390711143
1798716390774083
1798716390856195
1798716390964542
1798716391063851
1798716391276565
1798716391399291
1798716391776543
1798716392608126
1798716392731737
1798716392940576
1798716393215979
1798716393260138
1798716393308206
1798716393356126
1798716393416119
1798716393472670
1798716393532172
1798716393837379
1798716394133511
1798716394468151
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\xd3a218017843e86c0ddcb65c7508b3d67982751cbe8950fa9dae68398ca1b01f	\\x6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\xd3a218017843e86c0ddcb65c7508b3d67982751cbe8950fa9dae68398ca1b01f	first		tcp://127.0.0.1:25671	t	\\x3dad9e945f55846990210ff07edd6910036b3bc12904fe593a0f82249aef4d59	f	\\x308207b2300b0609608648016503040312038207a10012bbc00e67d44e2723089d07fc8b28dde09637940d8dff4f4272cbe1a4a2fd975a596d1f037836f188eff22511b6b275874194d4a648a1dea22162fa375586f1f393f9e38fffb7ac3840b804ba718201a492da485c9b848e535d3f3e2e26f354ff6944e1af4ae9625c13cd8672a1e4e01458c0a027af0bff1d69310de798036c804dde8328f57c8b4402060dba0259935c9a892b03beed98e070d6ef20a848371013ade65dba3347c7bd9199eac315e4e8db19aa3369baba7698193f8d84c7bf315bd0b0456374acd3d2a3625e890738c49a8c901069e6273914654f46a424c2cd9313f3bea6f09900b7f4a88456981c8b447bf6633a3d3f6f6f079dc1cf70f9c8ae574436c566f79ef312deeb4ff7bc634a8d4b10ce32e311b3ecbb15ab1374d5bce262f17e27413da5256a7e68a61ea04fbc312497aa7b12d7c9aea7cf6bd206583551b111a0984b7217394b945199a6c51fda78f03eca61e78b552d645cd671af6dc3dd7daa1556c7a021e90f887207fc23f4f71db1051ee2455301f5c126c67eff5cc257f5485ea8b6c5e7b3fe3ace647924192bfef1ce78997b8cae836dd482eecb0399926905061d5f6521b22c0edeb4e01204ae9d658491c9e0f46fe8f55062e2396642b1612ab739084430591c5b6a5affedaeaccd81da01b43d927212a5f12811410d577b2f61c396bd2edb89d52c98530fc429faa8a14ba1a805d9d56750e7b6a6433a026d81dc07b8aa06f5a4e972887249acc1d72cb49a3cd7e257abda4a4333a5fea74388de062fa11e5da6a8ecc24b5a6be071ee503b7b65f35935d5bdef05bd8fce81d4254f780de55ff8c2af590114c9fab3c5f9ba50a9083c9c6a52ea92e0c0fc236281017df2d67d3e9cb9b184d3ace22c07cd9dc0d2fc958ae9b78d812f51e724b6dbac9af95a1fcd9bf8ba978df4d34a52179194e3c4cc9aee4722f42c9e3581b191984fdab47f8739c9d47932471da29d7f4e9dfd11c0cc0803538bec4cb5271bde7e94813260ad235466213894afe9553d999eee4b86d9837ad29e8431b25e5e19d29e5340640d8fcbc5760e5a988a62644ef62d465720ae997f8f6b377be3e9ecdfa615999e738361d6ba991a0205d74f903f7926caa884c33f2870e648310a2b11b7c1379f36d40fe2ae3aac5a79359e94ba9c35657cef426d1cc201e5049dcc3373539799ecf01d8582497591b7d947d5ae43ef059deb4140290c44845721760b35c7d5d47a3ef4cc052d8ce13e0642f6199712e30f0aa4cff9d5273492acee8d7843139a3334751dba6c84a470d0b654ccb80f8ff15749e18d040e909c29d5b20da7b233c1d822bcf086e47f86438db77f8355efe9cb06e550169315ff0f90274205bee3fbc66650d0b893522b0511d6747a5dda3f140d0c54c7f1a8c2ae53a232d323e211c7176503a760e801533e1bcbc74e87a83fe4ae2bdf62cb5d47b50949dd6504cb6506a8761aef06331cf75eeea39be36e0bc9afffe94c2e3afc7832c16b3f9dbc05c1c5a13d34b1c8eb36a804bcd6cc764994608c1fabe920234f18cb91dddcae28ba4222db694d62e0d968b169cfa71e811ae06a1350e863e3b3da6cd0ce6338c8df0967c866f5de9d75f4ffbe191ea0f4847c8d84df4edf115f155aff104ad99951ac55062fa70fa0eb78332ad914c5aa8def96150bc93e316aa01f3bde151e1a392c7ae271e48bd54c160b3ce9e8d2c90def1c06c7ee7ed93baecfdbaa93048820938b459fb42f4ba241ed393e3a0b49792bfbb3869fb7f0fe291b3b054ce89f578ceaf21a73427fb82a7b1e36d1214665387b72b77807240b94e9b755d6e1d72acdcc11626974c6336bad21da047805d593abe4e11054a1ad81f3dc73642789511ef29bcd0c457d06e2a99a222e397e436afe22831dbb855f165d6bd5af9d9c06354e1f195a12d16737a9d0f7082557cd8e6f3750e36c49371de4cf5c6537c05178bc96ef2df18bdc129d144338abcd2907074975a62e7fa48e4e0258e6d9cfeeb5430d402842fd9123195e9006b77abc1f8d4ed713d15dea4cbfcf3a54587128e0a8cca8842c5bfc149a9c55233d4b596ea92f37d34135127780e3ceebda6a6aea5527f7bef0e94d99f569df52c1799138631c2d3260bfa4b1854205f9f200325159b8cc3ab7de26edc1e6cd2f94059cff5e8a4885fc9b7382f7bd690d2fdcd7289f00a70534f2a41bb78d870d792de29cd447a9759cea3024f1616fdc802650b231ce7195beb8e5697af4e77262568731ab1398eea347b92dcc0e24a069b47e538da429902b87e71c0ac827998ba4f2954db0bc7f90b64748c7d5f0d9d6026385072cdc7504213818aad3e51bc5055df0e9c37d0266027f8ce61cbd13d0006f895e4a78511b1bc59102868f0d8c00fe2ecb99b7d37fd75fd3317f1ce77b1a5a4885835e3bccedadadb4e8a1296a18ff37502eaf94430d258f0a9d3abc279e0ed0ec023eddac41b505d3684d3c5f88577935e7ce0442c0b177b83c4488ab6c5248393235d07c99b80801b1199287065ca3547332349aa607e4bd24b1f673886716839c2f3846a2e8c89de558d389dacfca880c8cf9f78fec036b863ad1b072c5439b7d429b484d53ae81b662451fbb90a03dbe584400454748ee495526ab25665a5236afe05e8b4c24873c286b0523b19a593584e107c9a0f8ebeed4670bacbbd8eee9d272bd67dacfbe8e6a60291e7cb41a83641647125dcf2bc2a35c4b791aa3e8a12a7fb9e7ffccc91df6
\\x62726d9a85223303abbc2dfde9017a8891647ae7e6fcf3fbd6c9c0fadd3e6f1d	removed	tcp://127.0.0.1:25680	tcp://127.0.0.1:25679	f	\\xad977f6c2180704f3761d1746ef00a02f79ae952ef96443d28728f0b1804b5ef	f	\\x308207b2300b0609608648016503040312038207a1005a7cc6c5d93809d748aed5baa3483581015a8f0566c0976ef444fc766cfc7ce52a572fb79ff2492d62bf02103f8cf110cadc9b525f222b29fe0a98fca5e8cd38b90cbd5b76298749054ab67f6950d0e4105168321287d0291beb0e8c5ae0082f7a59cf56917ef0609e1ca5d1b6bc86ca552589e43ed2ede6a0eda6a3f4caa086de92179a4e2b50b3f800a3fe1f799d811e321130224286c8883ed707ca447f8f5bdba3337253c0eb3e76a66c57d2a73e633e0a5cf09f83b913b9de4ee9e81a2f1972f5e83f599d5b5752c62d7b55e6960c2caf37df081ad9722783e77e57625021aa0cf591209f879db646049215c7da319c3f62ce486a44f723d34b9d64eadd582955a1eef9d05faaac26bafdc14435136db4656f2dfd2b833128ba5d2dd52c9b864d01268f0fc94f41c06e462c7c51ba0b2c028e426294acd7f3cf6fcd096375bf94dcc96ecd0ebea500e0e499cf58baa4bff0f54ccabc63699b258802354e39f6ff133278b185b7249e1f4c2c3d296e81dd0d4285a5e01afd7ea08e1667cb61c4bb13639a0e87e9c9f78735c90b926558d1788dcab1d59ce7be11910e39313658582a26d2be9c8a0cd57b32884cc1b9cc3f6f802e17d0e93d0d7554787e7db9218574ca9347c732aec1e8035c88a9a2ce5f24b5d165519ead7ff4d7af23ca54673ae6473b3f25c99f089045b626f932e75030a6bf3dfab2082d6f2cc2c144cb809510203f5732f70d9f94ce57764f41044128b2fb8ca789cd480c300e6816bae6db06de9aa4f654ddb637f7eeab66bddac4f572c81eba147ec11d22529ceec0ad667a1019c2a9a647a5fec2bc09f13916bb51a7e3856602202a836c23e18ff6349b210a6ebf4b979364adc4c6a98e83aecab9d3dfb905c9434688bd08a81dbcfee0bf40b6f80402a99f716b1f53f61fd10fd0e5132a1b1007062588d2d120a55451345ca14215441b6a053568372edd742f42f063a9764a67ff428ae1d89b16e2db5f6e8a61fc6691d518bd22d8c55dcc133a7f76d3db61f214b19217479eadca493a9255303a8e794a5608e7fa20b8f9fde0901b6c0a26d80cc471df102a14facd7fc7f94dd6e4c0d00a8e9093b7bf902c2cf85fc5efe985f81b53031b96735db643a34bd7b50c1e77337254f7a7503c183cc7ab3d4d8eee425d80642ca19feeb249633f2507fb8df5baf923eefc435e36cb60df125599da3d70423633f5bdfcd2a3d98795b5564764e723138c83dc8cc4441d510862ee8687d50c1dd11b13c0047e5d5258491ab4d0cb77820d513283e626a57cff2405a0fd7f172a5ce8c2a8e3a1ec555c7f3712e4e5881653b912d8a88006d54358fab9a1642a7bae6a2dd55300a8e7cd6225092b4def5b9e3c427e4d35757329de1c7849bf131b341981b2a059307a879b809ca59b60242c7642fcafdebb507417f1ae5175c2310917bc8faa3d649ac7e1218c2ea7b8f75a4f2763f0327a60fc1b90e261df4a47269bd6e5ce91625b4cbba7b05af2431dd9ee82a9d652510ed1fbb1b35dfd96ee8ca4fa56f7f5dda56b7def9aaf4c2550aaf8269b9da2eaaf1e023beec2bb64c92d1cd4343e6c9389b3c2aec154462e5a262a83c03940b60b3c72ed9971bb559f344d5848aba1a46ec3c54a4d5858fb52128ff73895a00fe4e315390feec189661d4b0109ec7c1fd73fae17b3fa929fd168fccffc596da25d13213b7501818447f70d248ea9e55d82c4f134f2b620ea54e78a19c3580aaf660bf183639296cfa0cc60ae0f433be40befe38d2b606364b1609cbfc6119dbeeeeed04cf7cd57ce75b432221620b2699669c7f231ee68ffe680e24efa6b97d19f7a577c29fedf977cdf06bda892715f75bae67a175ecb1fe10569c13578eb6b12e37b4415943e4108c71ace9ab1d8c93bf0f699ec6dfd4ac37083e90c4eb24147fda48e6d3c1318a31291e0504d447dc51acb59497b291986bfa3fd2e32e4bbe1fe141e1df4390a8378bf807a17cec7593097ac684f4112573dab0dac93179a9dc35ec224dd279246d57a41bfbc37f4528f1da33171c692a1048269eaf5ed86b2ba53376d049773dfbbf95e7474db96da4e3d6094cd7d967bf4bc3e5a28cb4c9a1bca7aa1695bc83122ce2a4105b25b1e4be659f14ee43fe4843d22c7f1a174461d7fe5b71a0baed4257444d8c55be24a09cd3a70b1a32602563b9dbdb27a993efeb66efd0ee91c9e6205ee2f0c242fe40b56d7c85d6d1e913348323d06cb9ef09e232bb4174e78a960b7666a84d28439d587e4ddb7b7f5db6af945aee53ff17d16dec3122f291163f0bcc475cde9bb12dd78cb5a435a9edf14f7f3e1fd12a1221e44d031b954fe8337af6977f3b630fe5410aec5c7a62f1659ca0979de7317b41df858f4293a16a605cf66f58daeb1d186d2bc45c34c025ee3c2f748d361bbe9a5d6452b2f926d0da019f6648657b775dcb3a95ad5b5664d114a5d514413823b443bb2c8196df8e99253b6830817e7fbc170a326d84f267ad08473c94474098aee5336ec2f87a9c81020e8fea2f4a54b7506eb05fd51b47eaa258ef0c3be30664e98211dab38319410d8ecdae03881aea5b0d42dd50b91db654025cf0aba6f64705d3ade192851f729e191f4f14067bb0a13df8347edafc8c2019e5e4b129be844b42f9733518354bf8cbfc330312f44b9ef53690abe4e190aea51464458cab08793c7179e089f8da97c019f2802018ff0bcd1533a19ce522f4355895cce8fd1cfe6c540ce5deab68e1c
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
\\xc1fd455fd5e6c408d6acec2d05ea2da1ec99053b7fd455a37604ac658f24eaba	admin	1798759593	2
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
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:25670	\N	0	f	f	\N
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0	f	f	\N
A2B16C124F113620A1B22A0C122	2.16.124.113620.1.22.0.122	2	tcp://192.0.2.7:1153	\N	0	t	f	\N
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\x6c90cc51fd6397bb7d734cbc1dc5e48c8c54de371715f1e8171b8aeeb2780615	t	1798716388	\N	\\x308207b2300b0609608648016503040312038207a100de0c815f32d6c1e3d8bf7342f5a22335ffa0275d0b955eef703309ae9573e163fc5076e9c5af0293af06af916ea2879f14392dc3a0975a3ff205a96bf435b0f181ab627026ae897860cf356aed729112828d03c3b8d6aa68bad656e2ee9b5cb777d6a83b4e057f86b91dc11f6919ee2ac4bdf0fd95c24184f7a9a9586823b75e658466169ac3725b22b6cd4319b113219bc4ed24b616d5f61e38cfc7d11235ac24b2f7c9b70e5fb1ffc6db14047f5bbe63655526b9854405088ad11cb29ce68b95e7ffc8b6be036e73e1aa7ced46059a9d31256515e755158eb75886754bef68770d92939edba13c37e63e01a8a7c66c6a9d5a13457e54c789abff52e3f8b9a4648459eed7fad489455a13b451d2483a44bce3aed1794932358a3d3c27b07c00cb651be2bc260622713c6852fe934f994428d7b905a40fb5579448a3fdf0dad51bfca0a8a21b3149220131f08ab42057b265fff188cf02f0499650880260d00f6eb1afcf353fa0048383e98ffa2d5dd45374a3e5555fc271a3e20c26c51dbd154643bd9ae232dc3722cf9401ced31a16e7732e1d8680371ee2c416b98e315dd695ecd90024546ee1a9d0efdff0cc899510ca905ace26d34a31ccba3d3583ce5038357253c185b2be24dbd96f5d038d495e0e4d297c4f50f1210f566933be763119617f7fea5130e380945815b366be26b0e56ce990b45ef534e5f31672891034d17218a237202a06f0c1c772792c7b256c32abf11e52401080f80c747113d87877c830adb9ddf68cfea5d720cc02c05e582a82e430fdcde692bf7c7283031ee128edd8d4b2053b6be77d0aa977f5e343301ba7f3f700dd1805e1b19ad5ae6c01a4952446e5f5ca609cdde0e9a7e860c114321d2da448d2b913a9330dc060aac2007c665c9726486b162018304365b717ad99d32cb3397f4a8dcbda2838f32b166966daaa8569de59dba9c70c65b29a4d738c3cd88231a3f168333c7674914c8b371956fe9ebc9400e37ec6614430f8557835c674c19b255b354ac5b6db1773f6f0fec5bf1dbdbec6c69bd0801a670fb86d5f0b64a5f4aeb7d12caac439c3b1e02876707779c598df91b52dd3016762013ef385cce02a356de507832ea0b885af9dfe6fb9d2927f661f5e47c0c5a125040b1db0240d0ee2f873e1fbc756af42719af34437b4d11ca4d0d61e2a5ce599dd865d5ee0f9c94755e1d421e553f7201ce56ce3c34d2e5c09fe4a07b4a3b4fa88a0752f521eb1b25902a7366ef09f1b6e909f86bf0533c323377d1f83740da49328c98928339c5370f37cadc963433ef431581a8617199f99bbc77e2f70730f7c2090584fc3c2b10ee01f8fe710321e64c0497565f382a1ba630777594df7998a26b650c31d8a6f0fca8cb10d02d7afcb9a4bbc06848ec08796ad4f80a35219ba8784006d68bb55f0beddfd24c88b19ed7768bf977b668f823f3f9e61e7548d5d192f225e197209f73d7255095fde0ef2273091bfa486bb0179e4449350beb6fc27a513bf33ccdc9a21e3a37f17721716e096e40b45866ef7236c68cd294cab2f7510b38546b30778fee6394d0e7a27f9997eb1f124d878f808d9467c9acb682ccd4725694d9dd9d2a791caff0ecfb3878e9051f1430cf6ca6e7db528f62978fc7463881d8dc0386c5a138ac006b8cb34b5954b2f84890eca785f663325ccec910e5516921721d894563db9a4c752e8d4816074413f688168023abe932ab90bf1c87239469a308c398fc61de5769f4da3540741bab5cc2fe71c34f2da1b5d12ea0ade92f200dff9db1fc52219b305776c706936b9043f816c708ac94a6fc724cb0466e6d543b09f9b3514787f9cacafa65b2cc62821a2605cf39b4d7b75943b72f7f90d2b7692e00ce5fa043f326f93a165ba455841af2390c5cb269e35b03a7527e2d28555c025f693d50faf36cc7a114a951150740acbe1ed6b2dcb110f94e17b384d09e13005a98d2700d00cc91d060e0998efebb362e75d1e697104960c5925d7d2daae320da4c9c0ff3743cfcb05fe38284ab9a3bdabedd191155b922a557e19c21d3ce6413533e8f9ce9894e937209ad3fd60e2f7d2f1da2c3fb9526dbe74dd6c3af2684484e46e275051d9a37efcdeef7d23d800e5ea558185ac42fc1c44d8b89392119d9558c9a1452f683c910f3dfc6881636b84eb23a314763ff8e3d02d4e09082cd36364311b0dbeff8126adda2c4fe6b442717eaff102f8b9d2206d496a58d164761746ea01256a144b39dafafca70b3d5d06cf281ca85b3d22d2af8dc1518eb806c83c3f17ef8849c39c8d8ef7a42b27126713f99df9c2de70f25b0b5fdc65ccd1c93972207b78da92da4984313514df92559a9c190e4097febb0d92d7d328f8596843ec0b5ecc52aa581c972acd1f4a84b9506fcefbd4b1238b0b7d4631155d47db0efe568653537cf3888f1c7115d44db3af01693e726703d38c549d78fd1582e4fadacd783b6022866ab0006ac3c1e97ce2be7148ee0d4fe5e5cf567579f20e68be4bb7f6d446e34f96a4f60bdae972f25a49b78f9647fe54f99d862e5913e80bd52b1a7ffa946a93bd4f362a9ae3ad9364c80068c3e6da2f683454bc6f9c7018d17911018afd9238b31b934a05119d3876c4c43fae2a771206c5dfa324616aa3fcfdcd1b6a9a1d0dc0c7b30e70c812ad521e360df98cbb96000b6c44719a7bb6428f481b3c5b2a97c4ff764a7ad89469ff29b565ddad298622d41bd8f35aa17f6d6a4c804f3425eb	1
\.


--
-- Data for Name: observed_findings; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.observed_findings (revision, cause, messages, meters, examples) FROM stdin;
5	1 refused	1	\\x4789fb92848fed64	[{"at":"2026-12-31T11:26:32.62760424Z","meter":"2.16.124.113620.1.22.0.123.1","device":"pole-7","class":"telemetry","listener":"default","sender":"tcp://127.0.0.1:48706"}]
\.


--
-- Data for Name: observed_links; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.observed_links (revision, device, first_at, messages, today, enforced) FROM stdin;
5	1	1798716392	2	501	0
\.


--
-- Data for Name: package_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.package_pieces (sha256, number, added_at, bytes) FROM stdin;
dd56de4137951d9c92681b03416ec15f886b4482a27e3a517d32f085244cbe5d	0	1798716393	\\x676f6c64656e
\.


--
-- Data for Name: packages; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.packages (sha256, added_at, signature) FROM stdin;
dd56de4137951d9c92681b03416ec15f886b4482a27e3a517d32f085244cbe5d	1798716393	AmphiKey package signature 1\nPackage: amphikey\nVersion: 1.2.0\nArchitecture: arm64\nSize: 6\nSHA-256: dd56de4137951d9c92681b03416ec15f886b4482a27e3a517d32f085244cbe5d\nRollback: no\nSignature: MIIHsjALBglghkgBZQMEAxIDggehAIKx7uK5qzLeS77fs7PwYI6sp+H4E8IuWHugAvPoNVQSGJoIGXHcXrI4m3GdORzjUpD/7O1H3SEYbQ14G6LtPDweJ6jnd+B7dWOmW39REy+AHlAzrXJFq99wuW8mmoL7OvtZD7MEdZgwJ6+tkwnCwFSlCk2poYB/0njaQYBPN80ftenoneVyLRMtBZlEsUtkS3/k6RgeFpeftnfSMnrTNuHXLzd87+g+1SIP4ZLVd4D/7amkTzlMTiGiLvHLXPwPrpPJkZJmtlNPIvwrUu/oQLak+dQREDouAbKxplnJo7XD4DM6Mi0qeTpyeCGl6mYKra0wTPrh0ri4lAFssvVYF4geqOXNqoVPPVOJo10cMFmthRk2Hx5xCskHjtcFuYyIccB1LF2bibTxaXVC6h2/ju/oXSNmr28+dzosvgACA0eS6GuWfpxFNXeuRhUl+3zfm5b6pcnxyLog85Cu+nEkoXazMoi2MAHeY52rHWnQ0kjydECD5sCcTmx1YVpEzYD7ZkTMf1O4KLAnq5MOPeENMqapCQJpDDdCv8kBeDfZdpzo111wVmvNsjUFk6Pygyg6YrqzU8PV827pEyVyZV0dcPYnr/lhl8SpfvFcxoMcBS2jzI8+lJu4oW/uV3+lYfANoL/EAX8KiTL6eW/Vj6S4RZ7A/dglYEbr+UrmMZiX7ZIq40nP4GSPnlyV5BusccTdDXXj5gj1Smi1tvYXmDggiacVQ/nushF2T8Y1mpbOo11ts1nBhPxpXAItUWUfwTrw1CEIoDDszXpmGvLHQmSN9vqoTW3V64Z5XrMA62uGQSc5TeuCzaB7q1M+q+iWZU7O5f4vwQ6dBO9qEDp+12UWPI9MK0vMHLxuQIEvaG2Ty90vvp+KykxY+mg16woK90BMNe/AXLOyAprF0st7aXAQY2wvE8KgYQJIN0kM/vPYADi0R2hucIyTNpuuHw8pDFKxTv62eawhCZlL9eH1G3ChNq18YVQaVYTMwAJ97YYkQ4PFHDRXOAKrZtts6NKiNb0JJELL+UYPwDeKwtzy00DFASulIfQnURL3mnKTN34+CVhd0GqktLx8Rz2Ei8Bz8W5PJG2xkt+p+UrDMhP+jcV1DdnPKwWXLnzB5spFxc2W9kqBpNp5yIp3yadJqX9KWEJv2ZROIY/lTRf7HbxsqBTblnHSji34LweGIW4sTpub4b26DtAAa/1EH+eDlhKpZf8tlrOj8iNn5soswJte+dwZ6jZRz4sRVJnhxfnXGO8PV/yoPSTY0OXh/2+pw1PnqD5KD/k7XqqJgWb3n0lYI4pPrjXcO/O9N8nCPO7RpP7FW3SAX+ekP92bgt1enIXXS5qbwJrRDIjNYFTS76ZIPjCPF5ZRRPnwI9Q54PzP5a6WXAZQ309oBf1sMgyq404IhiLpi/h/YsEO1rSJaSigui0Uh8hWJj6LaJH0Ou4I51ZZ5QhWUtr4vM8M6KCG1fDaAljyJydEdRPo8zTR2+KAQpCckznFscDj7YFWW+2KAlc5YwHP6GKIdNbPXile7x/ZxEfxO3qcyuMwbfiBGWyTDmGojB59B6aFeg9byZrL1h4SVcX+pxB4v/9dAlAeysUD38jstQAbg1Gtwkb5rrAPywXg+uindiG78nTGl+lt33jqTFsYdbJqeBnu3qv7tUeOgkHRxXXs3BmIkI316QGaCc37nyrCR25MKhpdJn4tr2JU8t/Z4RxXKD5JYpucuXwmsmWhXjjwMfDFuCq+09igKnnez/3cSh3IJRqaK8BQaJwkTQhkE6TSH/+7mtwZn467YuhMwYAfZfYajUl3cI9V5T0YiTidf2+yG/E9riEniiNTt6M3X7p/0iff/q2W/k1cUv5M8b40pGDeAVZg9sxmGCuTArtpsC5Zt54q1VHKHKqIbhfiDNcuqnGdQ+AtNSsYKTN0TqZWgJMQMpj7mKpKnmliRhm4D0DLa8jlH6hh8AZlYcmouA9P3vfwTG0j8yjxpNMqKNxfYVgkc9iwEF9An4Fao5KHX53++o6c2nydcHQACE7pFz7/jrTBlv+AREY7tcpz8O8upQZE7vpvwEpq9OAqvael4HBw/yaubwYJT5DSHPBceDvRGbd6lJI+EnUpBtnSM6nA0sgVOvt/KiTn12vyKt7Jt58MJjEx5p1ENSYn52QLAGNPv2PaCXm1Md+VJxbPBfp3WpdrhCqHFszGzqu42sk0s1LaeV5/QgxZFNWRYOa7TsGwyTAhLTo0846wZVtEaB4r3MY11kUh43NBccb5VIgYAt0DGHXbOcxagw7VPXNLO0thzhLP4aM9UZW7rDL860AyfMlAyVMo9wzS9OfhMMmkDxDloZutNux+WzMbOUNiFlmvO248NYO45BAC2FHX29OM46FCOOaIrN5/USRgH5lM0FX6uku5W2t8LG3VPQEvpqCk7ocix2jSulQ4Mu2jcUcDzh0JkCekYtQuxH00+RQSjDNeZZHuLXmBwISJb2JDvjd9QsSAYUH0ehdpJL53eRNJMpWOQIfCDEfIs8ndVtAJ1au5Z9gyGnQK7IGdA1u/Zi1HdfOGJdMbiAckKbnhpLdVVDX0nMS4Uvxa+nqWJ983RjsYxr+v/xzuTYb+/iExwhl3kIDyJNXS2MRnH/vHNc0OPIr5I+tE/QHGxKTYKdvCwf9xjHQsrd+HLY+wNo8xo5VcniV5QQQ+GqigHtjBxhUxSvhZILeX8zXbrogaaeIPaYTSjFYhKK6XxV1UjOCbn06HHufu102lp5gR/Fx8kXs8bhfA0kxO2qfN0Sm/6zF2QN8UKsQ1GknKy9ImwWhEzWJpnLtBW1Bp9DBiXfEzFmNJy0Xlv83cw5xKelBT6Fbf4liKTHXAK7IHhYtFPZHkyJaCGoii55U2UlsbCzIPf4QcZNc3GKvPD32mn3WpYw2e/JMSRiOvUvTdQybVp3oCIi9VUY7DuqdKSnSsTNQmdeAGDykVohd333QHq3FRdAuexBQuIvdJcN9aOP57Ss77QDGg7iR9A7iMSWp0WWjAmtKz7WwlccYKP96Lcddj2yWCJVHuE+goEXloOUuQHbwVfEDalLAeGQ+4x9/mqa56nqUukfcXBpQe8LA+HpIzaVbLhziZAM8iFXUpCQRKMgFlueV3xg591339PYwWF8+LZOWqZ8qS/nJTy3gLdyrAlo36fKq5oi8V+4hFSeSIkdpYv+2mRt7kYiCfhGvTgDB4Yv5LdARJytVEK9NLAQ1JE5ki2T3Dqc5E5sZCj2aqxEgIul/aGV80aVWbuKeo4AFxMNfokrLMegMZGAvKSPXFfaK2bwo6fht5+dRsFsBKK7GekQth3rVMQZI4xeWUurRMffqZhxaeh2f+2z29sEZSKlML8mpHkdR7p8vvyZhns750jWaa9OAUbQ0T/nSkHvlRN7H/xaILWOQC1Gzhy/1o7FJD0RUkMSO6ot7Rwfh/cqX0qkWHx5Aidl9p0twKH9drMo6uLLNGasEV7NA+kISxQnLAYgVDlKWRrCvU3iQKJEyI8+TkKfTb15Dc0Gy3gC2UX/7bRUoEKSij5LqIgWE1V+5BMyppICvqh94eGqa7nR23Ca7ul1/sbCKqucnohdSLZNdfX7PzV05dMDyYEeghwvKgZcfHbdCmxzwVx+tMOa4Ix7SFRd36ml1EoawGqDh5UXEjTElzMkndvxzVUkuJqbR0wl0fORvuTMlFytLLl7BaEsUxm7+Vs5B+aqY3pVNLYBQ4WQ/u6KbouglPZmraslr+xixSrreZRK2qSf61DfKXUfwGCdl00T1XMAgsEmSgNE0mDf91QCuWaRqLnyIuIW/l83Dprf2SbvC2wQnciUKLSmijWnS2WqjmPrdxMNMS924bgXP20Ifmw+4GlOYIg9gWDcE8IJCPd7/tRLWILpkXOyvTqyFKUq88VBFzdU99HpHTIHGzVOeoU0AmQKsLuKOYmO0XK6lXTTnqIpoWbcoJONKryUs/dDyqix2HyxFcgKvuIeT+hig1s1r4Z5gyw5kWjvAlRA3iaEzTAyOU8KaDMGDa2FfpC09LiqU3qBEDrDeOT3r9ypsj7fAQO12XG5xS9xdjVOGnBx5+2of3WSRPVMyvmn4rU58a6WnqmrhEYDlmq2eBPDJybFGp091aDO9wqgA/Dv5KMQrzzfiLUah+hYKlPDQFEFerqpWkKooLsPAW8My9zrp9IkTOSKYFj70u0HZRIXCao32jAEKA6GyNWAN0O00Z3NjZ1m7eghvRdM/e4MMTE4Mi3x9qBmdpkALc03Lo1AVLtQ7rAris0S6ij8NL1omqAuMXn4QjsW9UrePija+XUDhn+KcX46SYeZv9A6LbAVAdo0k9TENpGfiLdE2EZMLQfhg3Sltya51bp117C7bBhEJu688c2e7050Q6oNs5NKJr0237x6W1/9dhiZp+enNrFgCCCYqDmHZDyTkI+nQHATWGYKFXWtHSAOYu0CnumjjLBWAVQcypan87mSTP9J3ZEMtCPOI9GTGAJSqle6eVNEGa4LTZGWP2NbIMwN9iZXu8HUSs6QXxiA5dPKakRq/4dtkE3A/aMQOiN0ScI3M2Is0Gq9M5aIyPZMFYYcogHCBi1wQEUKQ/S2lfV3pTdxuB1BdcUieTL5ndKP+ZXpxsXk0SzoHT6c0EyIe6NMO5fwGJ8wPR1/pgMyulUZDLx8qeNjykkDmGBkg/NVXbsJ7Er7elC2OvDWk+DA31widn58QOHVRdWDluXNXfRJnd6sdUYzSj+UE9qF7aqHmFVT41hXy11KnwirWO2ajTDO+lCSvghN6yyJDCv8AuwkcIJTjJTkYJVVQEd/0Tqkzse/CftfRVB9+wqASnbdZkwRv+fOC+iu9ZRlj5ke9PMj1He9T506vjbFbionfDK7cbHPhVS5DLOIj/6f9Gf5BFYEvTYWwxKvXeQ+u0zDl9kLj4+qlm3B2bq3+vb92P9By0Hw1lFhL+yc4GEWh9dD3Hoy52jrAcsTzh9XW45R5E54vdboOGPRaRpEKxvEb9qi1AjH8nY3IXvBvXQPwuvXHBc8HsXNuV3sB49jJmfGJ/Kgxuq/4M+RXug5Ywi8ohoZz4lWD3MmwgY3UMKt8uF9OJ+iCmTOIO+aaTOVXwbowjrxIIQZOHtiqGNvcdCrNvGQ5ssztMvL1ZPEmOsX09oAKWkYVuUYg9LKpU6adEDo9zDlXTGLPE3W8ykb1QhP5oD+zkSOH5Jc35SXhj3UAzBMH338ITPlonP+XI6epUttZXkUO6cgO/f37txMW2hJBuX66EOTkCj0KGGmavoRUbWwQfxmOLXvb00/jz5tMj5FZrfU8quGe15wjvZ+F1sPM/fPaT5qX30QIULiCfrZFZUXKTcsPHjTam83OvpuUyZEB2DPTG90pTzMr9uy+uaWrB76VVcSOWiK91EwwfAURsjYRUXxMsJ1WPr7eEBZ9tJVr9fJgrZsnz7/f59Z4Onxx6FkOjFgSoVyjEABg0iJL4qKheupNCHpIGlcmEGg/sYUXDIooeX4Hv5zOrzZIC/YHZ7lfij4JcWbUIRPCTI7p2wgXIGWWB7OKaELkEkSmCAnOyrwLZW0moQ3xARD0pnPa+BHEXCo/C2AHXcOI6owgZxeypdfw5RrSTUfgYwl0mDCfQ+DRSnbPnSVhN6Rrq9dxVg9W77IQkQ3qPZziC9Q7Dyy9YY83bPNXpQPSfoeeyhl8a0dlKmuhFu0ZNKbn1d1rA+GiVwrg0ZG5j9lzdRK6LukOVP26n3iPRRpCxyixj5C1QIKl1rpBydwku4ROgIQRJ7Nh3+PhPAZkIvVSAoqAgAw1cDS3eTFzJA2sRFGvO4Ctky9w/oodkKjG7rtalQmGykGcq6vtTR9kOQfsNNC6nd4t1TwrkGoXvWvkWB8mc4tTlS8po+Xh0YIjJx+cihv4IVZC9/OeNZZZ33YEWJaX1RtXifMJVvR6P/rCzw3Y/leNrWV0MahWlp+HWCv8Srsx+9w227afvd9NleJU+th7fdIIoo/q92VK6+r3wELOOA7aH3zcVY596O24xJuq2WrBaQQSyDlWzpmIZokVI6R8o1O44pQMwkxB7azZTNUzVVBwWOkBjfygdT4ZWLryaSRHeGTIcbncI2P6x2CKKj8qAgXwJQe7Cz4o56zHZVb1L+7Nnp7GcP0wi2O3E90E3TFwJt0TfAYrwenXP1m6WDHSHRZYG3uK7ds17cN2Fj5pV63YWqREYOy3rDcwxVLduNffXNGNRS8MLcjWAfDjf/QGXDdEFTSiU6RcgEBvFIy6FR5VbQOZZjayepdnpiSJXkxAnKSdH/wvHqb5ZbPizAJAAZMPD7kUwLv7oIgSn7tim5w8LycgztdQDyzav5sa8z/++K4qq/Z8AiZja3JABGDHz7UmxRHHxjWZKykXoE+4ey3EXsoXsGmkb4QdHFvvt5BCHnR4r0Zk1Mvx0Vy183uNvPaP9LvFDHQaL7KV6kvBW/hch2N6nM6K2YcLjeM7XQjOydJw49nwoxJZNyHMeZfjMcAcZwB3fyYrmzI3yo+GKCrbFoav3Ctd/P19T7XrFmdlkGq/bgatEg6J9XsApiatr5EwHvNfEzvg+a1USl1481VYtCMl2k4zdXqTLuue5aRkIVpUxgOy665BqE9m+Q6hVOd51oo/2M4G7dIzTcr4MsbmNtuRofFLXWv37z6kjIEfYjCQm4KUHA13IT8KyKm4bd0cql1Wf1PxiLowuj2ulCJZ7UsdhcbT1dRpWy/IDmPC5PyZ8ug2q56eiLhZ33atuMT8mbFBvJ31yU5srJKsofzaq/TNWKH1QIMC1sMDmNKEBppxLr3Z7DDysc5wljVO0etni6TEyiltnRXgPwd4+h5oW+zbHWii0Uoyr9c5PrMUu0g+llm5V03Yb8nBuv+MzUbtRsX7/NI7i+UFQuTxvVWzL8N8dXjA81l/HcTtawWnDNtkq/6YDNtHvpMNcvhf6Ha4EIJWet8LkEBM8TFdwkKS3CCHPHki21iJnf4uWFirTAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABxATFxwf\n
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml, format) FROM stdin;
1	1798716388	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n	2
2	1798716391	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
3	1798716391	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
4	1798716391	local:golden	members of the multicast .0.8	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[multicast]]\nap_title = ".0.8"\nmeters = [".123.8"]\ngroups = []\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
5	1798716392	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A deny also stops what it cannot see into, such as an encrypted message, unless it adds:\n#   except = ["unreadable"]    and, if you like, "pending" tables and reads "bundled" with a command\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\n# With observe = true, the hub only reports what a rule would do. Beside `version`, it lets through\n# all that the policy would refuse, and reports that.\n# A rule with action = "brake" decides nothing. Wherever it stands, it counts the commands it matches:\n#   name = "mass commands"     max_meters = 100     minutes = 60\n#   reads = { key_id = 2 }     the encrypted messages that it takes for reads, or "counted" for none\nversion = 1\n\n[[multicast]]\nap_title = ".0.8"\nmeters = [".123.8"]\ngroups = []\n\n[[rule]]\nmeter = ".123"\naction = "deny"\nobserve = true\n\n[[rule]]\naction = 'brake'\nname = 'golden'\ncalling = '.77'\nmax_meters = 9\nminutes = 60\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n	2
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
-- Data for Name: release_key; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.release_key (id, spki) FROM stdin;
1	\\x308207b2300b0609608648016503040312038207a10082b1eee2b9ab32de4bbedfb3b3f0608eaca7e1f813c22e587ba002f3e8355412189a081971dc5eb2389b719d391ce35290ffeced47dd21186d0d781ba2ed3c3c1e27a8e777e07b7563a65b7f51132f801e5033ad7245abdf70b96f269a82fb3afb590fb30475983027afad9309c2c054a50a4da9a1807fd278da41804f37cd1fb5e9e89de5722d132d059944b14b644b7fe4e9181e16979fb677d2327ad336e1d72f377cefe83ed5220fe192d57780ffeda9a44f394c4e21a22ef1cb5cfc0fae93c9919266b6534f22fc2b52efe840b6a4f9d411103a2e01b2b1a659c9a3b5c3e0333a322d2a793a727821a5ea660aadad304cfae1d2b8b894016cb2f55817881ea8e5cdaa854f3d5389a35d1c3059ad8519361f1e710ac9078ed705b98c8871c0752c5d9b89b4f1697542ea1dbf8eefe85d2366af6f3e773a2cbe0002034792e86b967e9c453577ae461525fb7cdf9b96faa5c9f1c8ba20f390aefa7124a176b33288b63001de639dab1d69d0d248f2744083e6c09c4e6c75615a44cd80fb6644cc7f53b828b027ab930e3de10d32a6a90902690c3742bfc9017837d9769ce8d75d70566bcdb2350593a3f283283a62bab353c3d5f36ee9132572655d1d70f627aff96197c4a97ef15cc6831c052da3cc8f3e949bb8a16fee577fa561f00da0bfc4017f0a8932fa796fd58fa4b8459ec0fdd8256046ebf94ae6319897ed922ae349cfe0648f9e5c95e41bac71c4dd0d75e3e608f54a68b5b6f61798382089a71543f9eeb211764fc6359a96cea35d6db359c184fc695c022d51651fc13af0d42108a030eccd7a661af2c742648df6faa84d6dd5eb86795eb300eb6b864127394deb82cda07bab533eabe896654ecee5fe2fc10e9d04ef6a103a7ed765163c8f4c2b4bcc1cbc6e40812f686d93cbdd2fbe9f8aca4c58fa6835eb0a0af7404c35efc05cb3b2029ac5d2cb7b697010636c2f13c2a061024837490cfef3d80038b447686e708c93369bae1f0f290c52b14efeb679ac2109994bf5e1f51b70a136ad7c61541a5584ccc0027ded86244383c51c34573802ab66db6ce8d2a235bd092442cbf9460fc0378ac2dcf2d340c5012ba521f4275112f79a7293377e3e09585dd06aa4b4bc7c473d848bc073f16e4f246db192dfa9f94ac33213fe8dc5750dd9cf2b05972e7cc1e6ca45c5cd96f64a81a4da79c88a77c9a749a97f4a58426fd9944e218fe54d17fb1dbc6ca814db9671d28e2df82f0786216e2c4e9b9be1bdba0ed0006bfd441fe7839612a965ff2d96b3a3f22367e6ca2cc09b5ef9dc19ea3651cf8b115499e1c5f9d718ef0f57fca83d24d8d0e5e1ff6fa9c353e7a83e4a0ff93b5eaa898166f79f4958238a4fae35dc3bf3bd37c9c23ceed1a4fec55b74805fe7a43fdd9b82dd5e9c85d74b9a9bc09ad10c88cd6054d2efa6483e308f17965144f9f023d439e0fccfe5ae965c0650df4f6805fd6c320caae34e088622e98bf87f62c10ed6b4896928a0ba2d1487c856263e8b6891f43aee08e75659e5085652daf8bccf0ce8a086d5f0da0258f22727447513e8f334d1dbe28042909c9339c5b1c0e3ed81565bed8a0257396301cfe8628874d6cf5e295eef1fd9c447f13b7a9ccae3306df881196c930e61a88c1e7d07a6857a0f5bc99acbd61e1255c5fea71078bfff5d02501ecac503dfc8ecb5001b8351adc246f9aeb00fcb05e0fae8a77621bbf274c697e96ddf78ea4c5b1875b26a7819eedeabfbb5478e8241d1c575ecdc1988908df5e9019a09cdfb9f2ac2476e4c2a1a5d267e2daf6254f2dfd9e11c57283e49629b9cb97c26b265a15e38f031f0c5b82abed3d8a02a79decffddc4a1dc8251a9a2bc050689c244d086413a4d21fffbb9adc199f8ebb62e84cc1801f65f61a8d4977708f55e53d1889389d7f6fb21bf13dae21278a2353b7a3375fba7fd227dffead96fe4d5c52fe4cf1be34a460de015660f6cc66182b9302bb69b02e59b79e2ad551ca1caa886e17e20cd72eaa719d43e02d352b182933744ea6568093103298fb98aa4a9e69624619b80f40cb6bc8e51fa861f0066561c9a8b80f4fdef7f04c6d23f328f1a4d32a28dc5f61582473d8b0105f409f815aa392875f9dfefa8e9cda7c9d707400084ee9173eff8eb4c196ff8044463bb5ca73f0ef2ea50644eefa6fc04a6af4e02abda7a5e07070ff26ae6f06094f90d21cf05c783bd119b77a94923e12752906d9d233a9c0d2c8153afb7f2a24e7d76bf22adec9b79f0c263131e69d44352627e7640b00634fbf63da0979b531df952716cf05fa775a976b842a8716ccc6ceabb8dac934b352da795e7f420c5914d59160e6bb4ec1b0c930212d3a34f38eb0655b44681e2bdcc635d64521e3734171c6f954881802dd031875db39cc5a830ed53d734b3b4b61ce12cfe1a33d5195bbac32fceb40327cc940c95328f70cd2f4e7e130c9a40f10e5a19bad36ec7e5b331b3943621659af3b6e3c3583b8e41002d851d7dbd38ce3a14238e688acde7f5124601f994cd055faba4bb95b6b7c2c6dd53d012fa6a0a4ee8722c768d2ba543832eda3714703ce1d099027a462d42ec47d34f914128c335e6591ee2d7981c084896f6243be377d42c4806141f47a176924be7779134932958e4087c20c47c8b3c9dd56d009d5abb967d8321a740aec819d035bbf662d4775f38625d31b88072429b9e1a4b7555435f49cc4b852fc5afa7a9627df37463b18c6bfafff1cee4d86fefe2131
\.


--
-- Data for Name: removed_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_keys (fingerprint, name, removal, spki) FROM stdin;
\\x3f72864dae79b9bb7fa2ebf0b2685cbedfccbd92f6087a82512d137e46ac0d9e	pole-12	1	\\x308207b2300b0609608648016503040312038207a1002b299314d39602f85eb7c29f67fa0e2a547af23b8a1dcdfa901d4ab5852ddbebf960377e707d018aa8513f037c777bedc14d65be2d4dfe33c19e32279012b081e74012e428050262552e47a2ac0d22384a911b7bb59fcf0f19f78687ec2e1b983ea67ce9af35b884e45e2144b836164a4303ad240abb59e87cf3391fd0a90811cf25ff194f7b7895de4002cefb3593f7f797aa12ca31f4da98a37d8fef581db31f8e8a3dbcff947cd477e79b11587d567219f7aefef0bcd1e45f772f6242154b2d817bb711c94ef697e5b8c66580fabf901b6eb23dd4d03af8fa00a20877fae961a8a72051d37954cc77077a8e62744dea3213c9eac9b966d801f8f380d7421fe7ebea9424ba65167879178e2472c1bc936eee1f5ced390df1d9d088dd23d8581e53a881ae43573c7de02e67726cba5460e5440f22a46ce065c913bab3d1611329a92ea24906430c88a5fe2218ee7a4f4c5e70c91940fb11049b1685711eeb0bca98a7f73985627515acd7f46dda1e97a533b057c17a387900ed53eb8155648ef105464274f24e4bbf2ad23343ec8e294627ff6e69a12edaca20bbc7e6548965b3ebf81ac3d263ff7d918087f474f70bcfcc6a6f982b36867c5ec57d5197b3baa97ae001ac6c413ce021f3c7f1950279596347972df670cead804f3df1614ac5d9989fc226b221a29d19f1318a42c2bf938ab66e1b4f6c56118bb15d6762a2456c987aa7af028800066feafe165d520b2ab4b10e3baa8c8cd226c41863d0ec4753399d7406fb1b36c9ee27333a5747b1b5ffc38aa0c8a7ae3c633699d2cdc45009c063d4af1bd8fe6df8238b7bb51864859e15d7485ff0a86e896818f439ddc3dbeda0c8aeb2e089d9e72acb591a8da223d86370baa7c7282220ca55fa773b10cd944dac12c00cc1e8623dde9e5080b0f5a5c35a4ea4fadfb9dde7b0094682eab411657a168fd70a081d2e624c4cc77a2fd8e8bb4a2372d5b06d7c42ee198be345fcf930b67b85c29f0bbc851cb1021a7867ca1e5ceab2b3c7ee9aedb230b1617b77e120403b4bf6ff7e14e53300eb5b43e7f6f36ce51c3211c636a3b14e1cc363c0d5f855641076f61a7e8e51e876836bf82af3005c473cd3a6677d23b196274fe1bb73b378ee2bb9249323d0f5e3685b1c10261dc2d8d2db26891905f7d61c9a7cde1cb4ef802227df7c64c609299b8d21fdf71f350234c46c0b64297504d134bda1abb8e4b2646ad741113504f6b0a47a41a5f5d8b16a54a50754dddcaeb13a5c9241e69dcf91650ec6e93c13e2c67baa3002812dfd91ca477a3c165c8b0fee29170dbfb0018ac85452b5edeaa1c32b0ce7c6c8a7ff79b444de063ba992575108c72a7cd84fe0cce8263d18b6261dde5f7959ca57b0328cfac340234c5dcb8af9a8e87f42ec3b94a863347bf7e32e980811365c4d9857acc8f448929f129217f5542b08da6eb76c37cf9dda5dc58be5ae2fe9899f59ed1e9d47b6dc1b2df4fc4146a8db764b307018361dc45c52ecd22b25a403c9482ce49dd15350bc5b78b3244d44828c6e53da09addb940c86165660fca0db61eaeb7a87a93781bf28913612a1f4240f65a29ed49554b93615c7cccec9738d4e8df0143b3528eb1f8c2aff39070129d88ce5fdbced48f7a8e710ccdb6daec05e6934370433e2f1a790e905c269aec4244aa15dee8e28a2a3f4de80638ffe23112b8fafa342808a74da84008411bca40e271a5c1b7b284af0b384ad0b7a11f0859b284db164e96ec8cfff68a1a615dd062bd3b82901af3290b6478fa2bfd3c4f4ad2c85070d71686a8ad20013407edd93166e9fa48a5565cac8b8909a48f0b7d79ffc00fe949bd89fcbe529b3e53d50fa87c6d72f023a08190aeb88a26f6bfbe11902bfd85e952db007d0ddfb0c8bcbbfed6c84d98c2062b8cc620352c7e6926e6df98d026a84623e38ce30ee610eaecde00faa9d9cd85bc1b60facac046f4d57b1cd41b0fa93234cc7a5fea75ebe7d37b4ac7c0aaa33e156cfc2d24578573d54a0df67b3aefb1242c3e577839f7e952c802c17dc2e7d84c58c439fea37717c2472d854cb13dc72e0137f9ff31376eece3eaad92dfd9098deefc1e4da0b8f44aaa61441eb5f23ec578896ef919bf2c02cbcd321b7af8dc5bf2774d7bcdd5b3b63b9d892033bae69bd6acb0a34a0d3810974e6d79a1e89e2cfd95814be6a57e19fb81e3f4b601262d1ae5647464a96612b914bf01675521fd388a35a49283d49f71292cc91ef5534f943395ee874807180de1e4752fecd2cde64557698ac9ca96071682291e44c9103bac99b114042f3ffd2163cf150167c37878de6b19697ba98943732b76c0cae860417e2dc23d2b3bd2bd9103fb336f67e0b62154148ffc81d834bd1c54b4dcc0e411b305674b3c7a506a4e55f16eadd3c80480d8e16fb53299fc39e9446ab135f652b14d39230cbc77a7d6a96ed82137733a72d726030f9a5018af09e1c7e772ab28bb3faeae16d6fb84f1ce5e7ad4430782cab990ce3f776b9f3d8141f7cc154353c35794e940329e027798ad127379389137f5a5c609d61e62f6fd58f6c1345b99674a20a3d4d73a1b8b5bcd5598b1bdf8cba123a9d83fd6295dc1dec70eaf8daab3b0182176580b25359b368c01bbaf4c176b09dbea65d2cdd4a1df49c8e442370a767d0955380613782c7c64db87642e4919d32465c857652f25f72f599741e7e09764de57571b96cc141a750921575975ba5a6180a26644d834eac09ad4016d2
\.


--
-- Data for Name: removed_meters; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_meters (sort_key, ap_title, device) FROM stdin;
A2B16C124F113620A1B22A0C123A9	2.16.124.113620.1.22.0.123.9	2
\.


--
-- Data for Name: rollout_members; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.rollout_members (rollout, device, state, body) FROM stdin;
1	pole-8	waiting	{"device":"pole-8","place":0,"state":"waiting","since":"2026-12-31T11:26:33Z","cause":null,"downloaded":0,"package":null,"trial":658735398886082726,"has_begun":false,"setbacks":0,"is_excused":false}
\.


--
-- Data for Name: rollouts; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.rollouts (id, is_open, revision, holder, held_until, body) FROM stdin;
1	t	3	d3a218017843e86c0ddcb65c7508b3d67982751cbe8950fa9dae68398ca1b01f	1798716423	{"change":{"release":"1.2.0"},"audience":"pole-8","settings":{"stages":["1","1%","10%","50%"],"soak_minutes":30,"per_hour":600,"at_once":10,"window":null,"trial_seconds":600,"tolerate":"0","offline_hours":72},"zone_rules":"","started_by":"local:golden","started_at":"2026-12-31T11:26:33Z","state":"paused","since":"2026-12-31T11:26:33Z","cause":null,"waits_for":null,"quotas":[1],"stage":0,"counts":{"waiting":1},"soak_until":"2026-12-31T11:26:33Z","idle_since":null,"begun":[]}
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
-- Data for Name: tunnel_connections; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.tunnel_connections (id, tunnel, device, source, started_at, counted_at, is_open, client_bytes, target_bytes, late_datagrams, failure) FROM stdin;
8991453073741908733	rtu	pole-7	127.0.0.1:60080	1798716390995527	1798716391011954	f	4	4	0	\N
\.


--
-- Data for Name: tunnels; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.tunnels (name, device, direction, listen, port, target, mode, allow) FROM stdin;
historian	2	from-device	tcp://127.0.0.1:25676	25676	tcp://127.0.0.1:25677	authenticated	
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.users (name, role, password_hash, totp_salt, totp_step, created_at, last_login_at) FROM stdin;
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$FltcuSaihBa5ftlLmcUsPA$n03G/rotnC1Js0J7zzlGzQtvtrq1xP0AANq/HLqYzRo	\\xd74f9b6e86a0d6bebbbe6c1d63b193b3	59957213	1798716392	1798716393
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

SELECT pg_catalog.setval('amphikey.evidence_indexed_id_seq', 4, true);


--
-- Name: evidence_words_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.evidence_words_id_seq', 14, true);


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
-- Name: device_vitals device_vitals_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_vitals
    ADD CONSTRAINT device_vitals_pkey PRIMARY KEY (device);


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
-- Name: package_pieces package_pieces_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.package_pieces
    ADD CONSTRAINT package_pieces_pkey PRIMARY KEY (sha256, number);


--
-- Name: packages packages_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (sha256);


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
-- Name: release_key release_key_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.release_key
    ADD CONSTRAINT release_key_pkey PRIMARY KEY (id);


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
-- Name: rollout_members rollout_members_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.rollout_members
    ADD CONSTRAINT rollout_members_pkey PRIMARY KEY (rollout, device);


--
-- Name: rollouts rollouts_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.rollouts
    ADD CONSTRAINT rollouts_pkey PRIMARY KEY (id);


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
-- Name: tunnel_connections tunnel_connections_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.tunnel_connections
    ADD CONSTRAINT tunnel_connections_pkey PRIMARY KEY (id);


--
-- Name: tunnels tunnels_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.tunnels
    ADD CONSTRAINT tunnels_pkey PRIMARY KEY (name);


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
-- Name: device_vitals_with_trouble; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX device_vitals_with_trouble ON amphikey.device_vitals USING btree (vitals_at) WHERE (trouble IS NOT NULL);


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
-- Name: rollout_members_by_state; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX rollout_members_by_state ON amphikey.rollout_members USING btree (rollout, state, device);


--
-- Name: strangers_by_witness; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX strangers_by_witness ON amphikey.strangers USING btree (is_device, witness, last_at);


--
-- Name: tunnel_connections_by_tunnel; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX tunnel_connections_by_tunnel ON amphikey.tunnel_connections USING btree (tunnel, started_at, id);


--
-- Name: tunnel_connections_in_order; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX tunnel_connections_in_order ON amphikey.tunnel_connections USING btree (started_at, id);


--
-- Name: tunnels_by_device; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX tunnels_by_device ON amphikey.tunnels USING btree (device, name);


--
-- Name: tunnels_by_port; Type: INDEX; Schema: amphikey; Owner: -
--

CREATE INDEX tunnels_by_port ON amphikey.tunnels USING btree (direction, port);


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
-- Name: device_vitals device_vitals_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_vitals
    ADD CONSTRAINT device_vitals_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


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
-- Name: rollout_members rollout_members_rollout_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.rollout_members
    ADD CONSTRAINT rollout_members_rollout_fkey FOREIGN KEY (rollout) REFERENCES amphikey.rollouts(id) ON DELETE CASCADE;


--
-- Name: tunnels tunnels_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.tunnels
    ADD CONSTRAINT tunnels_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--
