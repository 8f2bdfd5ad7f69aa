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
    CONSTRAINT api_tokens_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'admin'::text])))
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
    toml text NOT NULL COLLATE pg_catalog."C"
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
billing	\\xc8d6ca80832ff2aa45e48a499d218df28f03b9487fea43e6d2685a7d4f44304e	viewer	local:golden	1798588688	\N
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798588686359	local:golden	command line	node.init	hub	ML-DSA-65 a8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xa66813a75379148b62985dc0eb2634cc5b9489d86218f7b9fbf65acdc9389db0
2	1798588686450	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\xa66813a75379148b62985dc0eb2634cc5b9489d86218f7b9fbf65acdc9389db0	\\x0447cf78fb3eb098baf9b02588bcb8e146bcd3c7af23c8add6ee096f28c34a57
3	1798588686487	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:46571	f	3	\\x0447cf78fb3eb098baf9b02588bcb8e146bcd3c7af23c8add6ee096f28c34a57	\\xbbde89398099e6a8725fc2db8666ad5dc6f5947a35b9612e6e31290eea007321
4	1798588687744	local:golden	command line	device.add	pole-8	key 1934f91faa637c62e59260d17e580a2de0bb80ba51c623dec89c9be4cd30b037; now verified	f	4	\\xbbde89398099e6a8725fc2db8666ad5dc6f5947a35b9612e6e31290eea007321	\\x7b0d9f18bef0a39e735e84fbe9872a7c87604709b19757db837e93991e7107a7
5	1798588687800	local:golden	command line	device.add	pole-9	key 3cfeee9f2884d878fd41289d8b85dd66d17f0b2dbb1d6fab96c051c7af87fc42; now verified	f	5	\\x7b0d9f18bef0a39e735e84fbe9872a7c87604709b19757db837e93991e7107a7	\\xa63bfa00139dd07ce3c6f44efa061a40435897ceb7d9ad8a0faa36f1088fc909
6	1798588687856	local:golden	command line	device.add	pole-12	key 70e72254abdf3a28b89ea5b06cc1e17d695c061b2c5f43b38d2a3194788ac30a; now verified	f	6	\\xa63bfa00139dd07ce3c6f44efa061a40435897ceb7d9ad8a0faa36f1088fc909	\\xdcf8c404387630ef0b0ab3ccb08dc46b46d84e77dce3faeaf7d5186d28273137
7	1798588687928	local:golden	command line	device.add	pole-10	key 1faa2a981efcee59883133e886e714b3c8ccc9920040540dce0b1ec4e235e4dc; now unverified	f	7	\\xdcf8c404387630ef0b0ab3ccb08dc46b46d84e77dce3faeaf7d5186d28273137	\\x1cb4ff05292170ad4a4d07641c9365cd23dbd9e63ddd291f0dfdc099dc519262
8	1798588687983	local:golden	command line	device.revoke	pole-9	was verified, key 3cfeee9f2884d878fd41289d8b85dd66d17f0b2dbb1d6fab96c051c7af87fc42	f	8	\\x1cb4ff05292170ad4a4d07641c9365cd23dbd9e63ddd291f0dfdc099dc519262	\\x2d6890759f7b9a74866fc47166d48478a406d8d58ee459a1689a358e05da92db
9	1798588688049	local:golden	command line	device.remove	pole-12		f	9	\\x2d6890759f7b9a74866fc47166d48478a406d8d58ee459a1689a358e05da92db	\\x418c9f76492fb7c6e15ca498794c42e5a1f8873e7a72da532c6d591a703ab6a5
10	1798588688101	local:golden	command line	device.budget	pole-8	250 MB a month; was the hub's budget	f	10	\\x418c9f76492fb7c6e15ca498794c42e5a1f8873e7a72da532c6d591a703ab6a5	\\x289f7e43c406f6b3c892fb643769b3e97fb25dd0c8cdede082075653e2cba2ef
11	1798588688206	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	11	\\x289f7e43c406f6b3c892fb643769b3e97fb25dd0c8cdede082075653e2cba2ef	\\xad74b449437717b0788e69c40a6aa8285d278f1d6a48124bb9823ddd7ce84338
12	1798588688287	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated (signed before delivery) or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated (signed before delivery) or deny	f	12	\\xad74b449437717b0788e69c40a6aa8285d278f1d6a48124bb9823ddd7ce84338	\\xfa7ce1e8802f2d9092b427d8cfec64aed82105fae74246a6e672c10b6ed92eba
13	1798588688330	local:golden	command line	api-token.create	billing	role viewer	f	13	\\xfa7ce1e8802f2d9092b427d8cfec64aed82105fae74246a6e672c10b6ed92eba	\\xfe386f3999052d72e1088eb1d6420308672edbc5c437deab80b4b4ca90c4a12c
14	1798588688528	local:golden	command line	user.add	admin	role admin	f	14	\\xfe386f3999052d72e1088eb1d6420308672edbc5c437deab80b4b4ca90c4a12c	\\xea8533b1c9528cf9339cace900bd42465eab3fde0d3f062e3f3b15478afef767
15	1798588688590	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2026-12-30T23:58:08Z	f	15	\\xea8533b1c9528cf9339cace900bd42465eab3fde0d3f062e3f3b15478afef767	\\xadd041208f2f8733f8171275849eb519f2bb318d590800fc672363d1329dbb73
16	1798588688651	local:golden	command line	device.rotate	pole-8	a new key	f	16	\\xadd041208f2f8733f8171275849eb519f2bb318d590800fc672363d1329dbb73	\\x63e03af8c247001284d16a22082550b78230486f494ee5886e12f504fa8e489f
17	1798588688710	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	17	\\x63e03af8c247001284d16a22082550b78230486f494ee5886e12f504fa8e489f	\\x9dd27abb901654b0c5148a2471e6f714b1c2a6c8af5a1b21b696935f0191b161
18	1798588688867	user:admin	127.0.0.1	login	admin		f	18	\\x9dd27abb901654b0c5148a2471e6f714b1c2a6c8af5a1b21b696935f0191b161	\\x99fec397e62366994dd039068da5e4842e1b3178603e2f095973c1b782bd5de6
19	1798588689019	user:admin	127.0.0.1	account.totp-on	admin		f	19	\\x99fec397e62366994dd039068da5e4842e1b3178603e2f095973c1b782bd5de6	\\xa285d337e0416b311b418b4cab1e393703686190ee3077bd64dd2677b7ef4e2b
20	1798588689283	local:golden	command line	cluster.invite		with the hub key a8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	f	20	\\xa285d337e0416b311b418b4cab1e393703686190ee3077bd64dd2677b7ef4e2b	\\x49d93563cf073066b74c3af021fc03658f01b432604197a62d67e91f03bf1bc8
21	1798588689552	local:golden	command line	cluster.join	removed	member key 65535e7ef03ee079218a248b076cbf7cfcfd6ef6497b569ba4d84be68c69d8bf at tcp://127.0.0.1:24273	f	21	\\x49d93563cf073066b74c3af021fc03658f01b432604197a62d67e91f03bf1bc8	\\x98efc6bad3de9817c9329a29efbf9262e5fb073ce9f14ca8a9821b6243d85a97
\.


--
-- Data for Name: audit_sequence; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit_sequence (seq) FROM stdin;
21
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.changes (revision, device) FROM stdin;
4	pole-7
15	pole-10
17	pole-9
19	pole-12
21	pole-8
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
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798588686	\\xc0ae41f80cd700cfcfaf3290d065228f	1798588686	\N	\N	\\xa8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\x1faa2a981efcee59883133e886e714b3c8ccc9920040540dce0b1ec4e235e4dc	5	pending	1798588687	\\xeafff47474056b0cfbc9770dabc10f5d	1798588687	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a10045076a2cbc1d6cd8fa6036fcaace3965726477adbe2480b33adf6040662c790ba73ad6dbcf2b2fcd07ef41ec07f5b29b4395abe0b3dcf6efe7ef46912da184ca5b0ed97682f09d2f1067527efd9b086e1fa4d96d686b78da8675a6ab36b245105f7394651766b0f7cc87a51995e7d72ef6d032cdc1401dfeeb0c5fb408ff60077c9d22802dea27b406fbb053e05035bfa983bd426219163bc88f8647cec0dbacfbaae606fc08a3ee2bd2506dfb4a59c4caf07b3a93cf67152724ff47667785133c582719ce9a3c4cf68ff987eb4b149598b08f5d7fa0c9dc9a153f5e9834864e48a97a71b9425d84375a28b530fc21e43b7f38df0e56ffe769220f41f615184dd9072e2d59ef1ba6c5d81e81b331aa7ac761205d24eab852fbb9eb2cb82466472e60b4b5b476ae64de7c8a5b4fefcea5e52dce12ced3b963fbcbc07468fc7043f91de8ae4b27346c8387b74e0542936e2ab31c62cd6ea5e714f44e6900d6dba99492b32d3dfe09161a4dc9d8d3196603e92705fdc66a6fbda250e8b62b14b0c62d0cc64b97a32f78e523ea42f29d8dacfb4a0368c4f5a48e40a1a30604729f6cac776b1128850cd6c48d29e39cb9cc271575945ce15d6ae96ca59a787a7ab13be4d3738c6238a5a6fc461a7258362062b4d21cefd7be10f20d4447468b1f374ce9ec5b3c30cac39a356174f742f3439abd9cb6a8d43f10b097759498050dfa7053bfdcd78c3dd75417ea2dca5c472a4eebdb07284dd0de1a7fbfda8378b5ccf3659f2d33a582ff802c11ffad24fa780a5ddde74884b69f181212da0060146763c57cc682fa3410119cdd51dd915ab665a41f93e8dac4b61b6051c759eb688d040b0d70e6f7319f80bad76f1542d6f077eadc68f9ff92d41d0ae9d1370d720eb3621333aee759eddce2c984c5c15997c4effa75d0d5e45d29e0a861c0e60bc6332917709eeca8594bd59de8f4ed83643bb6b4afaac6036108a63daf2121052b9e3595a41797a40094ce7cd74b6cd0b125d7a3ed82874b717202b1e56ed94352b89889d1107a55505d809180e4f998f512d329b909710fd6f00f638e8d2f6a782de8e1242ae3eb2af142b4d05cbaf8f3a1281948957673622ae5a22adc67328254ad6fc8c78b0948d2354b675dd0d9f9e7426d8bff412b5e7525dc000410e639bb4fac92ec8f6568da78ccd0c724d66ab0af36c353974e4d1613120812e634accf00491da7cca5038da216ced260e9ab12f1df525a9fae952db93c1120684afaed17d5b6f0a0e5b4cece75e7c06108fe9e8ec698b8749b8bf190e4c0d4bee09294428e648c386e9c605f4b29ede12004edf19d9f4344d0b4c96db6855775ab00d37bbfcd14472ad8855d6283dbe7146a8f61184ffe70be3a76c06bf1122b996823bdc55d185d21a10b65fd5cb98f780778a8aaef8cec4956441632810370f47b4eb2dcf3f07409f1d9f77ed88ba7b002c62128ec19eb34942d4787ffc5c49e26a6003f149e4f8c4a1456ed62a5fd2b271b0cd376f2d931fee98b0ccf1e202331bb2d23b4a8892e239222e30a2d121f0d0a4bde95e5a3374f0b58eb4cb785900bb0172c8052518c5f32aab0cffbdda9eb060fb40ed078a24dd446aeff4b85f493907cc4e0afe63a68ff3752fcb80c2f0eae1120c38c7d824083053e0b7ea6820fb4f3fccd2922a5799efb13b3242069ee3bbf09a2ada140946f740ffb6291002c1d4915e8f5a377ed67a53f0a2049ea1e8ddba4e4c7e39f4f1d24918a5066334f7eed492539a2ef91dae70fb866a4dbe1dfb6e83a53728c9da52cb43de758c08020eb91e073e2cce0f03335eb28fd549037fc3844d6b8c3c334932ef5a669f7cd0e21d4812badebb99457390016795894d4596f8e13215ce6ba720cf98dbaf88d34eb91ccf4c7b62df12376195b6f29c0c3b7e662f0d3aed4280ddac7b8845900ada45d528cd96b7e361ec16e23e94b560ca11868e123c8c0d74c7807254b2df9bf90b7442e5e67e70c1579e06a45a282a6c5a0d4b3b8a6a29c13c3e4530a849a71c88e352819b901e858f5d013a4da2e33c2fb04a31d5c23ee39e0dc10dae711148e6a007bf6f7a32f0d1ccbfaac7512cb4d99428719a09318b16156762e887b331f1ffa8e312da6f9f95796af48ae03fcc6da7d483128bf51dce95f302018bd3770d578276eba096ba7b323e227bbcf85fdcbd8694856456d1aef54b8e9ba2ad81b765dd2116c9ff88d7f6b66d7553c198a7370344eb76b4b8a6305a2f73ba5fed62dce8a90cb373c1c76d27268f4094d324522372763cef5e3326bbb6683b94c07e5ff24b122a935ced9c2d3c8842a437cf970bc6214faa3bb025127509f0b5584aa5bb99fd7d23774a24a2bcd5f45f47b92b50241dac68096f19c267b8ca27a643f1f2edba72fa8cd635387052da5edd4038b8efc1b99e5060ecaac98161efbc31cd6c7c32be369ad30d9e4d458fc671c230fda8962a2c9146258ce73bfbcd0ff1768f8b4304dc44985e729dd368f49b5d5c1095d0f911a1e25270734efc107fabbaa01eedfa09e8c1da0d339f11766068887018ad0208e53a0e4fdc1d022788e78d693c1d1a936a1b494bc9ddc0ee5fcf0538dde7a8e5caf743225b15f1a464804ec8386fdaaa986c186eb3bea5a211b951c455cd0358b1e9a3cd7750a46402919495753e76826e45ef1e58ebdaa520c8afa290c463c4c1e5992f01142b81d4f9565db96aa3133ce9c4f40e6fbac0eb312668cf6c96a26ddf6d3c84aa39126	5
\\x3cfeee9f2884d878fd41289d8b85dd66d17f0b2dbb1d6fab96c051c7af87fc42	3	revoked	1798588687	\\x40a0020579ca9a53fc4b1a3aa6173daf	1798588687	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100597d4a8672f87d92034c0089d2a3677f02e7af68c6ce8653bfe39497a0d0dc5793dd2d273161ee05fa43f2c262f4a564f40d6f51f785a6993ae321dca2a72069f15a1e5228505153da5ee794bee97389fd6cc2918507abfd9a1bc74cfb32734dc31ba771517e0285a73cc0ec46333b2861c689f78dd5d66b759bcab34ee8091cf486439a26fc33b8bd3c1639e7e6b795ae8c578f096f9acbc18e12991ebe1c2a5811f2df0b64ed109168c5beb074aa690fa5fe00f71f51033d2daa0ccde6025ef6f0895f8afbd9c8be0511d0c2d6136714b5503ae7d43f7ae07628dff9efd6330354f677a94489f9f7fecdab77466cf1fd71bf753ba3758e0ea9036a7d5d94fe560511ebad07ae3e310f7798e4bca6ac77bf6280c3c7a0cfacb9bc36ba94465ecbe70e59e8e53843056adee12fd5b7e3d63ef36082790dfa78dd51c03042e4216014e4056cc69755bfec1e490efdd790b23a979a9860fce25a0fee39aa1d687c0766d509a959e133f2f7582e92105ce8542d5f4ea3a85f9c5d68e07a506e7b04d1365893d268adaae82c3cbefbf25966fc9c26f46850cf8a58a61095f6c11e8c6404deb5a0d1a7f762ce0fe3ab913ebdeb93870548b7a809616e36366be24f2914652cbd9b736d55912145192b5833dd03d70bc427f10ed0587f6cf6f16a2ecb672c449c8d1e1d7a13a812654036e561570aeedd54f50e814a2c1adfcde02cd385c150de8a2364b76679f9d7c06600933f61b8850190ad62ad409df5346e208ac10f6f27d039726b9285a633c0eb505d6d36489be3935baebe392a18d0cc4d886cf4d92d06dbc655f7bdc79abf415241c0841a023f4711ebf43b31357ca6e384e9c55224d6b7b6ababe7f0b5128932bd80ca84cbee974d421714a3ed53483cfcf0e5072f32ea7f717b3daff4c4162131dac4516bf00bf4593efa9968cba3ad745f6406be725a37f3056285a99b06dfecb4d00ae60c38ef9d4a78ad62b00b8f2cddfab38c8f0c18157637de534c862765e9faa94f44cad1089174edc291233ad471c289b841803783587f5b1d324f48eee357b84082c7a8f313737fd4091e96727706f64ca947116a811b430d692e96780567e4c53654f8f9651d2d02ff359a7726e5ed1ab90bf9fc164d8c0c5239835569e19e09a2ff49b03e914e6377a64acc62466ca70784202891ad563e995ea2079e1b0f1863dbb5ff7cc6176d811255b2081e4cbea65c6929888bbb20367243e843125edfea53067516514ae45d1394742858fce73568a9d48bf0e09f478ff1341e2d60d96714ef12d0ca00dd5e01a1e6eac7db0eff9f50f4817b5f1ecc541c772cf4498eba5b7b78bcfe313a5bd3efda6c599fb6787946aff8b8918b1630938c8ea1c491ee7248104728116d413976bfc868a5f5473827163207baecb36152ee8ed63f2ff1a83b672ce707ae5ecf33e4a8f1f107df0831a25e24d7c174e7aad865223b9bf19bb1d1327985011d43798ee1ed529d6f9eda1cc163922988ef45d050362bbc8906b7e461b0c32d964a7e27bdbbe58edf7c401b2dab9c98e0693cae7bf35391a5991fcd315f9e089cbf7b711b0de51e03bcb078cdc915d71464abfb3cc33b6897c5757d7a4b6dc47c6a7aa03fb3ba94c028df2823837e383d8265873744aa29aeb66fd46d899f4fd9301159dd4a1c68fd0def9576023343a30f88293b833d1760f25e6cf396c4130b1766f2b8ed3d971a96255819bfaa96b21009cff128aed8fd48017ea767a5c07a08345ac1b0600a762991b46366a7d35d0c04af188f141d9269a72d9ecd5807ae02b54a164c0da70244ff53260c5fc18f3732251fe4547354dd9a6e7e5f8ee49df1c3eed027467fafdb0d7ba89971392cc15e262cbfb72d5b7278f3dc99e214b3716a41209aa44019241a2ed9f893881f8041075610174919aff42d1f41b87bdc123622c6fe26440b9eff736af5a40b0859ecffa4cfa75b68b9aff381840ee624bf0bce535b409a1c2ede1da2ed0b0b1716da720edc88d1beac7b0affeb026aa204d0bdd92d653762521c2554e6cb155bfa41cd37dbf4656253f124f97f66599eb4eb75f563e6737423e2b470dc50859333a1481c3b37d0c31621a71de20c4298163b2faeb91b1a349d6fced4918fb506c54c991914e08b42e518811ff64ba1dd097e29724e4c85caacc275bfb263962f386528cf7ea202fb082e618f4b7dde4205fd683e40344b7ba720fe5949d9833c1c732c1be815b55dfa63e9512803130e81dbfa4442fd2e809eadafd0aa3fc1e732c8227b989b9c6a2883443341043b888a5951f0d7ab88f5572c57d2039b76d2822c3afa49c1ef42478868b2e55d55faba3d6292cfeba8f3e435fa694a5ff2260b608fd42b552d55d82a3627760067bf83b1668fbb2053ed9bf3539595e808889716bf6252ff5c68de5da2b94bec4a494f2c921fcd864f9be02609dabc3d660674ccfdb03cbc013264bbcaa9baffa48559db5be13278641fcaa12bee12ee865eda5448106b5789fe89049c562df326d4a77acd8241f6dfb6c9ccef1f8d7e2feff04d231751fe95c7aef2719f92d1916ca92a6e6ebb34002bb2fffd723d240c46274d9e30b3bcae4458c605f442672e29f913a0ad7ebcef1b074ab41e80a567172591d3d0f75f1547ce7888b059857cf6c203abc16b8fc143657cca76f04271613c96a3d7a56cc48c98bfd6aa494cce5b236b0d8fbb34a9d0fcb66d1fafc75e50f453aca2bf1b3f0971fc2b862d428842347982	3
\\x1934f91faa637c62e59260d17e580a2de0bb80ba51c623dec89c9be4cd30b037	2	verified	1798588687	\\x39d9fb4926ed882fb426946d87c676cd	1798588687	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a1002053ffd5756793674c0589f299acb653e2b996e5f5d6dfb16fbe5901ebe557b7535eafe66466c20d2b08ec9c5897b5291d86c17248e04ed5ce33d8042c6bd15c38ce71ce0ec183834669a83dfb558aade907d8d3b0cd15479a43174bae462497ba8b9c49cc693b0b8b10a6dbd961e1265fc20e602bc1a370fc32a278fd015917b3b9b32732af3035ec47a153ee35c5086a9771b3789b77ad9c46299f795613be1ca13307b59db723a0cccb11eaa64c26ef24eaf7708cf12a208256358fa989638b0d897fa811af43d36f0f5facf00b3a9abcfa3e9d94cccfd0083b4f720c795c5d232b2d992eb99a8ad630999a208a1fc83cf1af77749c75c5b50bfb32abd34bfaf7a9a2bfdfc25f7d6891885807feac600a30ccf04c2dc48c29e6faa8a9b44d0fdfb9f7ab2cf322351680a572223a15994732cdbde5e5c136793f04a39a2c26be50df3114205d99dec5715abceb37a0d2aea893d62864b81ac1325e1d55764cc3c7709a82db52f13a9082abf1b99100df947020f1c3ff7039ffca8b02131f15ec3273b97dd2d51bc0ca7a1e028e49aa005396901f43b8409bcecfe861f05b121f346f8cdde44fb785bd6b712344d4b099b139b19be2ad24acb86e487a32d40e75af728daabdc0738f4611f47b1a11849f9462e6513b521695022c3096ed864ca1029d40469b93fb42f000663168f7f39d02b4b47d0d6adc661bc1247286d15c7ce9b6e8bfb8d8e7c02d9ecaacdf722fdcc47953b0954100dcf78c34692deb471449c5ff90d9ade5b83e88d124f0d14f1a3e4132bb0dd2e972470a17f498cf95a6829776805cfd5a593d697db3a42c11118e690c183f35b3298e5953516ec66120a6bd8ac4b3165b74dcb0ab14ca35e4ee67ff0efd7318a390628417359003b2e466fc615821fd8fc0f988dd4b97b733c75c8ce8f0f31ae0d09a15c88aed96f9312d3ae7dd825d10d9bba25b5fd4b26ec8268e3163aed36e4b1f97fe3a57c2449983461ffd66395e9164cfb75ddbb09136d88ace66de52a1af7c67e3304f523843b025bd88a06e8436603476eb5282f863fbdd624fb18ad3f9df00388c6cf4ccb92b4d1b6f4061e6bfa73f472c8bee88d3e5d52594a2558a3a6338e2c3806db1f6b36197c52babf9a92368d245396ceeb121401cf83eb185b12b1a1e454f6980fa6232926778254468290023c8c1df65515d55d4a4eee5349ffea690ff5e98abb790de0231963625e2f6ee9f1d17e5c241143f60db75e1e238c40ab1b9bd68a2ddb7d8ad1db0e56496443a2aed55a80390c093918109598b0b2c66c24a9c0a87a9201c6044847f7076f7a2162c4afe21886f683be3e91db87a56713f61de5f6ef84d4fe37bf4f2cb0115193ada0ad167badeb34d246c44c3cad0e0f42ecc7eea625093c738921ccc1c045077b8dd53333b4fb5254dee3c9ba9bb9956a25bf90dd529bfadb8ef16e81aafccf458507bb36cc6044eca0c0798b3e2a1880ff44c34412ba0044c277dec351dd7c02e9ec8e2a549c2f7bc4070b3819b6b8fbab1e27119956f1f83babda25b0ea843359fb79df87f24f35ee90cd5a1ff52b194530fcdbdf7ae10a817ad2d38ae3f6f081422a114d19a1619df162165d4f3bb1bd4c7744ca52659ea81483c7acb94596d715c52795036eee6ffcb7c57d7de0bf3da3da76c7500380db44ae0155f30a0313ac415d5ab5be33d5e0c45baccad8b331d7a6e9ee04f9a667d24681dfb3608ef9b99ac4b590e4d0836fb649c4a93eb35a26b1d8d7147cc26bb6420b182415df5adb63cfe597f53e3ac304f6bb65013c48edb832a1f1472a96337e55e973a1f2022bf1f21e63b2094c4abdd37d2b86220223df9ea2131cdaf139bdc43887edcbd3633b082eb5de8bc790379b8b5b3f644be0d565f79e6539d33416c1a9d904d033f8126e8d14d94312c560e8e5d9adfc85fd54e7f4707525ef5f05036179694bc545e60f69656fb4e8941acbbeeb1b79ef97d70674592dd5935bf9e405267ef83345074e0fd916ce13ebd96d0fb9130fc688c9860741c87bbcf094e1b5e175b147265e45d80d9b3808b8612358614729bbaaef38953ebb680e4b790cbd1cc29ba15479bed1ec2eeb9e50c9d0c4f839b0322b9f5a3834144a4b45c5d400308bd7a0be5cb44d19cf3232ca03ead2e0af544a33c742a1a286e30e5fcf9f62454db074fe77d1532841b5c888646e84198cf77d42674b2f80841ab29cba966bc06bc52064e934e5270a547fea29aff3ca4d0d94decba62193671400c94749178a8b2a306aaf102cb3e1bc760e03e0201debc72f708ae89c824e50445af9130913e726aebd4e93234f86ebba951b02bfb345c7c36f9b508d4f2159f33b6e2d72b08a30091d006394c849b5a582e1d3a468318416b7118d0429b6c0a734cb17bb3dedc0cb22d250c6d6e5f6062a9240b863c8443bec88ff1ef952bada20904495da18a8523878dee4f5a7f284796e639d8f324192d02d1d63d405f70a506bc7ea8b78dfc55fb523b4d2e1272b6a2e46dfdde30441d04bff6b694e80968f3d98f7596039f6818196d1cd97085199576573f4024665be76baf19a0817d6ed6b5053c058486d8f9b713d27dad0c792a726f0833e5e102546ed4016a05e370e2b2a789d6c56a98162636cf0ab3e82451dcbfed393f796aa11df25a01419d51c183557570e32cdceb12f14d237704e391855ff5775c0d54561a96cebf28992ac92ddbc6c161b9ecfb4deba6aae4a7d050f8b8da8a717a987a43	2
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
1	\\x4f017fef1ccd76123b8907a92bfc8aba	pole-11	enrol	\\xa8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	local:golden	1798588688	1798675088	f	\N
\.


--
-- Data for Name: evidence_entries; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_entries (at, session, place, device, meter, services, id, flags) FROM stdin;
1798588686	1	0	2	1	3	127357279814332	29
1798588686	1	1	2	1	7	44271702037456	30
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
1	84028b14c081297a2f642e906afb130d.evidence	2	20831	0	20831	2	1798588686	1798588686
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
84028b14c081297a2f642e906afb130d.evidence	0	\\x416d7068694b657945766964656e636500020500000021cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d0086df5467528e8feb06000007b6308207b2300b0609608648016503040312038207a10003f16e9edc03e645d04edb16f5992c75ad64a5f78dfa8f2b35a1e7936d06c0add4fe304987d424ce2deebe2a9b8424c0e7364d2e6edfb17a4d8c2d086f33c84f7338ac23a302b42dbe4ab0099e4860275821e37231103bbb96f0316706cadf4ba524f9ca1c1276d800ed66e81f178001d2148477f5304855670b1b6b8aacb4771258db923cbbeac889873126fb60c35a0e695fcc1a35c97eb818e125ffef50be79f450b5c1f4e4b6b3f0385f7484ff62e2608a4fd1e2969653859c2bdde0da0d4c4bc31c588ea9ab4f31ac4e14b71ed32d3ed4c4f12e2d340f9bdcb9360c2d1e1904496c8f4b9b251f913a616f155637c0424c89c0c38b31b7e41780bd8faaa5dc03b4b9913c38a044e8c86f5587b1f8d4bef0a6af865d08d233a4821bac68866733010dc9fbe6a27fb0774f5295716fb0ca74d3ab2eff58bb4d38a5de48f2cbe67758a004a0fe2a1ce96b9f1fc300b6af631ffb184ea4c7e4d1773e64b366c0a9d49b1e82fba6a1629aeaae55a755d21911f068434e3edf5c706ce4e45c37f7c1948f0261a22db50fc1c49d427ca7d53b4e18248a80ce555f6aaf2e0b939d7668c35bb977b65ebfd4cbc1673a61da939e978f1374a02b7a30b048eacacb22afa292aad1bf282549b92d4e33accad90d7d7c75cdc650e44020db1dcba99cab3352335316a157f73093ec1702815a3837db9754ca133438f9dfdc5dd74c8f9ea0004105267df5c24bdb54b2d40be42c3cd4b00cdf0eb617783324b02c440cd5ee6413cbc773e1b6a21ae5d32c1080ff2a9635f5229bc75df547c3846d7e51d891e183bf7b5dffb146422fe80e0485815255f19dcb1f0e5d3f6dec924394f7b46c8d6a00ddb5bc9175e33c43590506ceac7893f6f3fc0dfe61714abff7d427d4dfe76a1a12e85e3f721ee87c86adf8812f17a67924a5699125d1f4b80b652a6410db83451382ab37577327f956fb7ba08560ed02f571f3e438cfe53ed449c128785223dfa171f02b45f0e3402d8aef87823cfe2bcbbdeccc0303583724e321aa1fcad26eb9b541614a18748594ab0c2f3af362e27115a62af29b98bf81b26e25def27a41b86572936c9cefe0ca3978d336ee49d33c69c880f6bba631819dd0976aff7d2874f4032c579be2ce335a655a10ac8a653a9bac51907b87916eb7c21aa458dba42bd1d083a835e3fe5bf4b98fd41b773f4289d5f440835bdb7c985515ac2893d84df458ff07753685c55b47f2d611f4012d35576a85a7a5b4bc313de0b1823283da9b5b44be852c1bda9ace25914e5e38a8c8c2445e6d93525a305cc5a04814e1c163d5aec3f9d032cf65e0eac5c9e91953e2d26a0ec33ef1995e85c138eea83e218dfb589aa1692af72e541e46a1aa55c3c10596288961fd96922fbf0d61e0b2872c6fd32aa3d2fc9d2928a7ccafe34228c95729672d604ee7a3aaa2e8ade331eee0c572611d3ed77b1ff7a06dfe76ffdf50fe8af67497dad4f9f4358c1e48a56a866cd2ddd33baf433d4156a466fc2bde8dd4c86a985a1a3ae47bafe1920e886f478656a000ec5b1fd1f30b5cd85d634e08ef32782603fb4496db5aeb1e907cdea4587c6bf8ebb15d77920dcf5bd75ae2b73099dd0c51586287bf0976b5de2ac5258b6fee332f395d24801bd33eb7cf3a85467ab051c8a9ecaccd649e22e88a2d35a176f7e4bf7e7cdf4dbffdfadf0618c144e00b5dbdeb1f88d69187fb9b32687801cdf280d9b6c10bb35813e71f5e0ed63f8ceae8b105bb857af56b4406f090d948c915af5b0478d41d6cb186431d9275b392b55c260c27dd7e57f41695672e25060bc130daea787a54fa6b1e11dabaca3b42487882d07223afb8e8e668edae2d1d73c367da3a30ec8433334bda9e2a0b0cc392588a6baf5af26b770f8cd61b4eb8cd9631aab0641517e1cc18035df30a2cba534a19f8beeedb8252e5f613381f670522a86f58c7e255be960324254416c022e583db3551aa880c6f72ffe63817c05714a588a0beddf1e1fe694c9dae4ab1d6d1d0d386f4653270ad13e5c4baebaf5177db5a9c125e8502ef59ae3a430c2503d66ddecb43ec9c2ba1a626dee4e0cb4ef1b6e6afbfa598e3d9c28fc0768c4d20af501112a842bcebc7933511f563a283a26d66fe991512371d236727c831056a7e4da63ae791da115246e608a4a20bfcd3f1f35e8684f4418b3f8c627e3985cef9fc2bfa1500337b0da72b8268d4eceb443a0e3f7460fd4b03585dea995f4f113f66472752efd254ce125087de49f2e4cd30b5379b5f822a0b96601300af4e4b5ab26ade8255b05efe22d2bb05a337715a9776956d96bb644c0b4a6e65821bd530067201edb4cf88dfd6146df0eb6db75881d3260fadecbdea6c6bc8f18658a961408cef61a0f2c230c3b572715ff285b8e240b05553b4f59f19e8ff5852507ade7473a7be577069b2eb0647d3e4cf70170b093c4d68a9929ef16fbfc7313d4652a048901cb1a54dc5c4136a04f045753426e0508c6011d1b7be812fd5c4623e9a4a2f535e15ded4f690df30bcb2c35b4804dd12fbef93b4dd8dff4af99b9c8a5c33fa694d96c0de04ca623d19046da3f1b36f30d478f873b2872fa62887a2ee0bd059464fa5c97ed0902e519cee215f632d41ba0f44f9705cf2a2454803db756f68d68565c74f82b4a369873055f207a110dedcba93a03f538726b5cd659b0678f54532e8501fc5d461edb63b925a936d0a2cb0ba3ca517dfcc4346053f9fb14cb62b2c102e2bc0a7ed2db695bd29a1f406000007b6308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1f5bbcefcf60ff63e010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361da8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b10600000000000000000000000000000000609e9e39c04dea6e4f00c2c51d8ff69311ae7a619d8b290488dc677f3ac1e94524ff9abd13e3b022992d7871b76ef4c418e6c5dfec311d5b6c7a6072e40c0427699e1476b758da78aae6c9f7e57aa4da3d5a800b7e86725dd71e1d06bc93bba6555b7f178789665a382c956314325cd55c165e5ab7fec105abe9729c720262ba0db7ba4ddd40224af005478841a2da697e50ad8d942222b7cce55344ed6c79451281e781bff777a86dc1a4d647543755aa9e354598946fa95c9aeaf600c98a540054597c2383ae487e60269655eac291e7a76cc4013b701175a2c7355824072602dfa91e5ab444c4d9282e775eabdba4a104349bf52eff374cbaeb92bd09b45f2153c55846b9287cdf2b0794a3bd99341811a17196f50ccc77222a1b35c259b7ca2738a7876630402770441f976b055f3c88309c25899a8854924b59530f5278547c0c2cd7d2082cfb55454384afac8d8e91cdea5029f19c98e8bac129b7bab392939e7c5144421ead42bfc4d9259b2513f32baeba0a48050109a0e8255d6243b57a4231b5022b22a15b6a4c2cf1003d98a11e3b9996176c4e54b9dcc2557b8c907bd7c7715517bc0cb1a6c19039f590792925d55311de018f2d27158ef1a62761095edc13ab000ce4c55ec6d4aedce66da2172e49301cb8dc731b7b2a4fecbacfe30c5942458801cb5b8a13d756769ccc7ac86406497b405b006ddb7a1e84c317f313cf80d31aec2b20be215734909ccd990e28cb893da84e0546be34fb9ff3d12d478080e8cc6eff1b15510b64dcf82f97437a95c34f2eb984820a4e20958f04171894f947a2777d25b8511294cb37441ef3bc00451099f7dc894be63e5bbb20b2a0b42648bc13668182694979d6b1f6120972009cb017173e741c19f47c8ab7a3fb0c612487a15b09af3dba0ebf356a1d4c60c338b2e0713ef16a8d14fa4c6af74b12d65e0721504518889eb57f829b91d79a6ea777ce9911ae8e1b46db04c55189039f1761bb231f1e74745ec35f7cd019cdec6235b1a613691bb71b96a8f448a01514a8fc4e2ed50fe4fb06ae39622925a5b6c1229bdc52693875fabab1b996b65e9a2d21706147983ab0f03c561aaf05e41e6a41c87d46af95150a55f6923d929e3ca947952710681b67898ba098e997845c33a0049ad36b8571d7a537245edf44a53688c92d746c90a71a3287c834423e8f29c292565156fc1a7b434732e7b04973218e2b5c76b2a2e6836c1d75422ba57b4bd68d383acf8aec922d0a9bf207861127a8728910ef751268b04b21368fa7c47d819ac714daac98233dabf320ccea565dd1b93989b9c808c6c13ba50f6a7fa61babb2aaa84258c659871ca2e47bfc926d64a5a619a0c574fc7e0db70aadf27f70328d12395440e4332af7bfe855c947e253d3e43f5f3ba9340b120c1549a6a24567a6ca90f327638175ba1a80af830f96935c1cbca9b70060ef3c1e010075dde313e6d612a1a84bf6d8ae56653efc3190e9866262ca900b7963adb20736b25bda505c231a93415925879c567892542b073e3482c258279f72600bec7511a8289dcf665a5724a384cc63bb12baf2b78445525543f652052c54d846c1f4cc85a9466b919749fbc0ac79ca4b6ff8bbbabb816d02a5ae0ba1fb17c40ce74ecc218df2f5d3b9f91ea7b019559d7b29c012ce3bae5558f85ad553ec658d9e3cf66fc33a01cd8fe98273af22d90d5e1e2381af44ec52a5fb1e2b6cfe32ff8b6201d7869ca8e82b4d4ab87107b536c5e8f3c7d63519b278f3aa0455b852de037039a14cbc083008519580fef65932dcd0ba490bcfbde5484cd9fa93392021ca04349c15e5401c441d4f8b042085293c8627c97e0775fbe35347ca5edd41e6a5ae58c1a3ac311bacd68254c3402f548b4ec6280dd6f82e10dc03cf19cb1c696855eff30edf36a3001e157fe44e4c2ef37f330a3dd71549889c54d76b5413acc8210018797eb08ebf48633af28d9860ae9fbae87730afbe4efcfddc22f2211aea8f641985a4094b07596768f61f4d54e446aba5ec1702052bbdab93ed232bf8d5cfd91b0f179b5a3e71e04c31b9d7e0c4bfd0260b03909557b10ead1cddcfc16ad5ca585db5d8780368ce9310676d06495cb20e23e57d486da3264be439aac6ea8e34a630af7fdbd0977280eff25ba9c459aef1979cc613c03b6413d764d81a1b71cad9b6b1f7ad43de50bfa47caab84fae3505906eb6ee7c34d16073492d078da343096c2f5c5b0751b708c003ef5d88fe33807fb819318bd6eec16a8038d2bc5db59617cf87bcdfff7163ba34b4361c0dcf28419d9603bfe8b13cb6b9eaa53f67dd4cec3074e82b894465a119f202f539c74297ab94d10b316624d26cddc7c290105cb18185b9721837ffe4e809f6b05841db25ebf1e0afaa34b834c1ce6d31a9802e5232df12c52b29fdb21e2614a57287dfbb4bff4a9c245660dbe84e62b63f1c677c46ed5b3e609f4853a07bafe2b4ef74b2180b19ef69cc0d72eda9a80467332a3b258a339c119d322a3938cafb4c70970b2931761871d3921ee701ce0df1bd3550ae9d1b1553e4ec20b216df533aa645be000f2872b87f1fcd26be16cdc64546f363eece06534abdc9df11c016a483389f31a1adfc0e1505950e1db4ebf941f76391d4315ddeae85ba583e2b344905a7d657adad1122eeafc3ad9b7844876cb9124b3ccdfb113ff9e8a67c7d7fac43409e90fee00a78d7f29cbf6c75dce4157a2ff8e8ed4762b3a72bf269d9d352e65f3f8133147d8bf8c87a3a378fc791bc5cfbdc2e599e34e01ffd35be4b43adab575d45d39a8b4cd148ebdee33070b79ac78b2d283d76c8a39eb560a6fa78399d26b67487039426d7327b76a9a1479a90aed8601ce6f7fd550311df88f5a32a028984c77fdf12f57bf70107a2d42b5b91a40f741834e7e19dfdaab7242d11d253597ee5491912208425ef4aa3fbcbf66a7312b7e291222e683578f4500c0554362c06aa636caea64fb07719559f34c6122c52c13bfbb855e3e57a40191e287f7f1e4bf08fe2808e8fd0162c44841ef1afe3749c7a5e07e16371dab779695145b6d797e2b613ec8b01e531139055be0352a51bc4d441cf2b47ac807039a137c77c2488842e4a152968c9f57fe423554726a2fc91cfc34f3f6bd706a55e539b4bea75e4a0aa734fb43b145b6e1f12c27e62f53fd1ae0e37327e4c55ca3a1924ac8f686bc33bbedc9ced5525333525e3166205088b661d4bee930c283529ba5a8cea9b31a241ceb52ad5ae620fd05f40693a18fa8f22aa6d1c9f818d2c6ecebc4ddf964cb1caa8f8d1664e07563e1d5c31221d1b8fce3ed7d67dece64333f5a3c2ddc6c0c560d0749e23791e8a12b1fb4060cd4d30e6a1d4fd231874514a23c0db1219fb91b97f35c8130da12e1523d038a851fbc11831ab5ccccacec04dda311a5b8ccc3366939695e0e2d62faa8a9741e65aeadec7dabf587767005da771fd4e93f43687d9759f2b45ffe5b9b2dd9b93587a8ba0e67d6255f9003e43d6265ed0d8d4846338f35cdaa2423311a805f48b4931db26163e9aa0a75264b6a06ca49dbf146fa174e983f97563f924efa3bfe0b0276e68948229ffdda97f01267ba286b371dcff57ad9b4fa6a6bedd93abb5c694259257f4704cf83ad5a0e584e627353e0ef49c2bef835f10d810bed71d27bb8051235f56d856d483d2f03e4ac9a05bf24724839c7b089fd3c1a54c741adb9f58b7bb570aed435908ee654e3fefd4a0a2f0d336c325309fb5b8a212fc3ce75fb36d3de872432fb7774a695d02dd9aadaedaa2c99d171f3ae0b124bd3007874b4f4c9e896fdd9711eb262f3cc80fc95f211ed46c5c74d9b7ffa05db87f10450e44286ef3e66109377c8da8b99a5658093e2479db55668706d1f0173437c658f958e89e1e98703aecaffe0ee70c5dc44d8190975003db28486a46717fe2c4f033e248323b9d77199c6053f6c07ffc9dc54631b4093701559761298455954cad9ccf1d7f37c85126fc321041b07624d824b2045f8acba12be047906dc32466f641cc0910b02ae5dfe339ef766a59b390ba8569ef4b9f4a792d8feddd38a1884b58449a09bf9f68d1dec6d68cadf5d9a1392967fa21b670e32163809367701a6de1a21a1a08a434b2c8ab741078bd47026d6216071dcc5bb9414f07618e82bf9d2c4e9619a9130a87f816d5b7582b2085032b57f83c9112532ee3b356e1cb46a0e199787e039eef66bed3e90199783557e05f5c55dbe4d6f737638707dbb1a04b2e11f26ef3ae15e5e32427aa51e785d122e7523d5e878ae43093d5af729426c9a0ecc9129f9e28e4decd57e61103e9d7cf2ed8a3f5dd7de829d797ea0dcef499da16aa55c4fafdc69faaaf6fee26964264dd6ac94afe2b77acfe956d371c8e7c9d8449589e7e85c010fc6b08453cc73f727136d9f0ac14911b2951b35bc80cf68c8d4a3fdc9b982a359c5768e5e0d0195ae6d82862b5b9137a621ac659e09205895c0050408d0aa517c0dd76d441990472c2d64b1527a0b0e9e53547a1133b9400ff05343534d47156c6625ae7df229dcc95b178722386d38d13b8c45f11c24ea7cffc4ddb6b0921faeaae4692efce18ce884ba634e045586aa0c8d22ddd8891d3dcd5d250dde4d4f4aa583689f6dc647c73da1120038eab24678fb359aa1d2b6ab9b6e575df7650fd88d6e32553ab6247934fc92ebfffb03bd532f01da9404a5adfe5afad913bb6a23b43370abc51a85e35f3cf62aa3da1b94b6f27201b266e1371dd3d9759a2168f2077c7671dffbddfcaeba455e42e72918abf8039b357e2a9a4e930ee65184c336c6cf3888246aeda50e85d7c42db64e8b13737dcc12405e8ccc078b9a7d6d80e06de24d93ff1c360657691538ed8e9d820b987f66bad350cf652cf58e18c274620897589b4ba9205112854aba9bf69aedaaed9aeae5863099d736581198fbd59b72e91dedecccbdfc3846225e45c4e795cac168af93681fdcf147c9046e3efc7b7fb6bb4b120c5e8d32d1afdca0199cbbed51272a0c84374ecb487272292b7bfeec129f500c61b0ad3578e2e0165e725fef763626efb5e79f0793740fb17e7696d91e11430864cc69dd8fc6912f0945b4684e6ccff134c213fae035dd2f4accd48888faa5ce680aac049f786e4da7e0dc7f2e3569f1601996530fbfa3dd33297f462625183e661153ab7f3aad4866481032f5ec9994efa6d64fa4ad82f5a9404f5284fd42f9b28d499606c90262099bfb9869c98993aacd9b7a4f47e17a5da152a71a287faf00597d33b8e4c14477b0101d7bb5392dc8b19955a5af544b6fbede8fd8bd22277805a0302a193aaed1f5a6267b51fc5f252832ddd76300c6993c340cf592e51627a7fd6502aff5919dd605988d58ed6afe079c87b492ceb05b489cc39c6a88feb7a9621baeac8ed0854443b2cd198cf05547c39e28028c8e77b85b1ef7dbd9b58a8ce16d388ac66cab4c34ee43ac0bc23bd94416fe72c13592e26f46ad2ad3dac335bb4da6904d31c2df24efc43d591452554bf0344290111e674b471a6905c93f9a9a7157f31e9674dd579c97e9fcd08cb3a237e67fd2928df24caea479f222f90b113759076ef19f400fc972b18568424b628fd1b849361bab5560d3014795f435b5f4f98c454745907bff526209d0b1b6d1afd1e5f68ec95e2d12084eeb37e42968010c6ce590eef98e406f1f62966bf70de1146177d7d844c16742a72e88a1030ba9830545389e3a6e245a984cf1381afaef10b278289526596a93adf4d8c481bc4a9e7cb8c2f1e07eb8504fe386e20b4b30f9e383f2f5c6d67704f509d51e143e4392711a07008a2398adbe89279b12611843fc676b30eeae480219802b503daa420346ce052e6a3ee7f1163eb089edee561cbd5ef27fcbaa1e5a3eb79a54974ee70a8f633e6642ab5baca2cf19c2ed3d78d89c65b2cbcb52f222ba2a8a84141c7332dba293a0182b8845c98a63c46fed8baf60d720f976b71400f97fa278efcc4cd652bcee2edc841a8c77bd754221a4a06f184ecdc2f0190e4bb26ae6ba8583fcd84c42e529f87aaf64eefb102749a8e9e230d93b41f9a9eaa28f67e8337f24733d8b36e9e11ed3aedc3857f4b9f3e82c45498055fb155d631fb2e579f52378769a70c7a0b560a482e7136d49cf4e7b9f82fd14ac4e0e86d8fa494380d0c32f491ae6022845c416a0088436250913c54b930f081a749081af50f5d1c2338989c23b1ed3094bdca7d2db519eefc33a2360eb43e2ca73834ddf8c83c21f4c0169b74346c68121cac4a1d5ffbbab75756c1e43703d0c36fe2bbb611440b89347469123b435386a1c5ccd3363949565d6c7888b72c474e69709bf105525581cde2fa07434c8e94b6c7f0071d2f3645494e6e82a10000000000091219202832b582ac190fca543564c86e25fd892bfa707230c3bb00274dc5bc05c3f122d0ddd6a227c7826970311c96fb8200d2ea4043ed4b5b1a52930e1238f24fedbc4aab85f643b30efed8c157632038db267b94d34606558bc66fe77fe675b595e21aee3f3027e1476b1fd3159980ebeb4dcb131dfdd81c545f78a10f31ef5728c2e76df827343b5ab96be631b243311e195ed0a68e5f52f1d0e08d8f0322eed93234fa3a8d029faad3b14f33538f3aa4cfb8c6225fe4dc5683864905a397f6e1b48c396332a0c4b0aea93cff4800c4241575a1555d89598933f0edec98c155e02ed1666ec86efe0dfc1b7a8fec0028991917575aa9fb078ad9de73e0ff219d35128ce940a291aedbb066b387a4a3d30ddd38fb683a15175863855dbb87295963e8eed8842f5a4417c2926af7c953dc8739c4b09b1b530f71440965547f922353487d032ab566158c6f65221803790f4fe46a7dc9934777af43b173782cfd60d66bd132d46658a0f1443553dafcf18618d24ef028b528daea47d54ebfe6a190bd525b17a4367b0b277383c1d1e3a551c08ff4c717cb1e7e1d5d3efeb1fb74c3112b7e6f6fb1632d1472ef949982abc490dfd521f24a65099f20435cbecd8720678ce773e984d892b3ad70035f316bbfdfdc68c814a960ac5b5ffaa41fa342781dbbda31e8c9d6410d37b7f98cd54612d0b08e2b46be74fa2936713d272b426f2c304c3740f8bbd06186e7bca1c1b858c97720510e9cb910c6a749c6afa797538d1c7718122e00e7c67a765815ce6e03909591e8f8f406abbcd8197b5f5e98f851017792d6d761cc574eac733843f4056b3753b72ac9f10a90b22f4507bc1163a36ffa3cbf112523474be31ea604742ff5556d243f2184ddf8fcbc725c30d18b06cb562455d7d623018a51809bf663bc1d4eea6ec034305bb6ba857eee7205214c813b311cb9ee67bee3d864213e698f98ce42737d2b52a42c848f6f1ef18b1c974e1ce611d7f67bebdf7cabeead9b7cff4024c69638d996421a3956c00dea38e60704c3c630ce0be4b303c48fb5e320d9f9c676978cea715d33e02227c32c51a29e1b4eddacadc86fe77ed676102be2890a8b6c356f1254ec6af66a6f31f9e6faee09fac9db4c61fca86c80a6a50c16c58a8a23d5278d16ca0c7d33a6623878b4ec84a826da3aa16b33cc006599ace5cc9eba9e805440d58eae3e2327220e9279559199817ea0d86b9ec9d430339af1da8984aa688320a7feeadb0577a92916ebcf3ca5f56b3a5db01b6aee510775739ce9ae97460c13bcca5576fa1c478b5bc1593c1a7425ede0ccca43f97d06269425164a24f1428518e0798d9da8fac5f59a309c5b4ceefd66465a7f1db6c11c086ed60fe20d037ec2f7acc2ac082b6b6511a8dd287bd90c120a055c198905f9cea6c229a254c1013e0bbf1737281e790956a2539efca299798f5b351c0299e046ea563f025de800d42dda9ff0046963097d74646284e8fef15ecb6267bd785400b032f517fb942f235e8ea7313fc2c0eac40b77aec33b198723596dd482d8900e557b916c604e850fcae441f2b50fbfc25e70b43b6f67f8a1ec04107dc92ac92b1af30d62bf80c670e198ed2d2dfe345f9b8b9cb8ce59519e15e70784e183cd689c553b838bff48671c12675bdf7f1162d9182ce6401739ecbd1890da35dad18fe3c47728fe907bee794136a2e3f03bb1320084b15fde84f04afc1573df294b35ae9af9277866172a1c663a188e2a698e218c7e2a2286e9058047236127668c9f0856446c754a06afc821f3d7c3ccbfd38b301f8e1cef81f39aa2c48daa862d3e72989024a80c0a1fd242989eaab2f308a92e05af22d1d0c1f82c91f074d8c8911a2c02a5e96b827a772af8b5de830dda4960e1bdd0899f4f446dd2005ef6ab0829b0cd3a6a728a0ba5def59d8dd9f128586c6040bfec41f03ef6ee5d78e8cd20f29f39d309b6870d257cb377d1c636fc907c95b717079484eac51d198a5bfc3a7c4ddded92149f049e6f4ddf4f05cb39657c1e8c003f9fb5f832ea879c3e68cacbbe3b76b9387298f7b5261eecf324875838c64cf985357a43662ce2f18d912c34c52aa624897ef553322d53e997f3739126f00ee44bbf77809bc889f1375f062493204ad336a6518ae67432d44d46c0f023322f6e83343b329c1aa064d4222ad7302c7ce5d9696dcc0b8510c0e55d8802bc013afa75ec81f926b4e8c43095e48cd1bcba4e585e377773875b6c01eb3c5d051f0c84554f4be84b4e1aa2860832f9fe20976094b17571be114d71475906405f1a01334e9a6e207ee81a33dcaaa381b0fe661ecdd6a8783142a488ed192f72714dfe51bc39f1d2a4221669e8269ff9d8adbf347a863708909c1e0775c5c62be1cdbcaa2b89dd9f9a7283aef2ef3477b52c3d547e584f23601ec99257f4e125ee9de2e30a3d98e5f2e806ea505e8348aa65dd6e77991d29e9ee15e30f2091f4696ed4e99bc75a3cf5907a8ed5c5ec332b579e54955b4b71f933f9d3006bbfeb48d9ff0938ef66b3e49da9fdc531bdbb0f7d9f62d0534547b62f3cf48765ab40636b71d53f06b43fd7199a5f92959af642fc2732045ced7a27a81fa0d9b945b56b51758ce3ec08c39caf40c4727d2e3f3bbb430d416e179a63c60882ee1a913a2ec3d0368d0ef8c73cbde819ae23a9716dbd03f159249dadd1255abb56b5b048a4860074bc6f04e93615f2f2d98e62dcffedab42508712616d2e21ab7d811536e09adec87f18c3c70af367b368508b9874510e9ce5406ff9a83275e838dc7a6044b36914ec1dc22b4b759afe2c3828c1b783267ea21ffdda0b7f05370fc6b983ad1fe126debeefe947c4775518f682e17908af940208ee97f5ea39c5c6869a20879a7fee125d14ab7835fca31e3f23435c583550f5c40949bdadbbda9bf2ba5ea6e21b5de30ff2d1dbb9868a6c48ad3dffbf0e6e06d1bd865773f6a20c4bb8d3992703589ce774b8fb8bb9326b61340f92843981ceea0885351e77fe7eeff4bde6add3f110c8a391f04ab0ec4e9f4888997ae735947328165f1de8db0ea7ae138de02beff0761ef99b748b2c8de1184a2558cf078cd5db4c6268744de9f4618f4231522fae54d7661ccd9006460a7b8b613333e58edf474b1a1f50e6da83ab5576bdb81c87f807cd22bbcfe72736d78f8adcf83f701460d7f87cc1f172b27ec952964d0c77cb64da8156550c59a22bac9c34b16b9b9afa6ce3c6f1ab0f05e1a9f5e69c7d6db3149fb069a7d76ca91ae294f46d1413c4313c1ac9ef1ed4db6863690aa056d8cb529e6cac78ffaab58e4cf66d0e12524ed44d9831bc9aac40e9fba71779f75b5ea4f80f46a465e54170814731ed5fed220b2a586d9ee6b8fc55e96329a3e2d52fade763d773acaac0bd0c87aad8c7a8e5f86f63998415ec64bfb28e27706fe7fa70116d23c1bcf9730ecced45fd4e79d45c52283a05cf1ad8e8d03ab1120654f1b8c15864159b6da41cfe1768f054c5077d498f6a93177f303d6affdd8c87e4a628090cf2a2f9de7d92e152bb4b5803fde8514908e28a5a28b2158574890456cee11f09040c80025e79fb4037c82913936d451df03e17517f78ff197ba893c8ce0d17af3c6d777ae605534c0339d045a2f22a1bae87df1339eeb67270a2517baa0db9df408d58c3199c2ca1315081ad68c6a538455f6d99835dde933122c569a52a1ba427f5763c96195d0553310971f236b1e53e86a55a440258feef691f15649279ea2e4f84b531d5e0e9ea3af5ab33cd26c6d14d4aab438c35b84a7a26858d5971afc6cda968d1488b85284f02c029952093cc2d5b9e4edbb9d1ce7568397bcede6cd881cda35e7579e9fa0403b88f7f0a74cbf50f395a19012604b65f0005e04ad3882af680b03d7e59e31f581282832ac67543847ae7c22ddc67987667d604156c7c9964b8be75d445bf26a911369e33d8d2ecb064420f83e18e3e96d83d1d78f753502d7ab669715f14b5aad931b2aedb05a17938feb298f1fd47b0052691b0987000fd2cde35752f036f17c3245e9af227a9ca96e4fd2107d94bdd2801adbda906d3143beb95f1b18fa9e8ac1c01ab732b267071c069da957e61a69e73b10597f557a5086c95cf26ed4b63190b7d900598047ffd780181c8dd3155da40a3df540981513dbcc5ad35c779d98842593ed3e6bbb78cb718618af9339bd14dbbb55bb5c4dd3fb9f46e71035697a1a9c04fb0a6ae250c7655cd46e033b8444a3b52f631ea914cc609afe0e7288a9a99831e98e303fedb65e2e8e10ba4d45418622b0d5b256db1fcae9c09eea536444f8f0304fa96499c42601d0f8212ad397e3f7b1a84d698dc09c07d5964cfe125a6bc983d3ed4006567c779cfc34beaf29515ca4ecb226811a49a2642e9faf8a5378ed16d8171f7a8cc2f4708137aa90a54dd5cac14f77be4918eeb0e667ea824f968acd18542d48ce74b33779220503fed82a060c79478bc06eddd50a94a1a89d15553b339dac43484f8d52e3f399775c7e64b2fb1455ae03233d4f27ad9126471bfedfcacf71e65b73be10173115714c0e2ae1629a641751aa9f21b18526b105bf48ec1ba04e7bef7265ff579b61b10f460d49287dcde5ec9312661825fa242ef1d65f0ba609269fc928d53a26d5fd9eca8d63b6e9ea980539081ee108f6c0ac3f149de82a56b04c6b75791de4de92207b66eb95f6e235a57a44ab7d0bda0e17e6ab63c8996a7d7bf552cb7e2b5e77e3a8c138184607b79a9b2a1c28183cad0ed529705e2739711775232cd5320e407ced50329d1521d4b8c73986f7ee40a1f31e94abc3393b18a2d988018f361a93d027fa58c125a672adaeb66b0a3ea1b64c6fa96b91ebf6727ca9accb43c6be71ac289bd61148204834e41ed5ef573ef4c1b704f7d0b15789daed942ef91c31677d44b05f0080e5a33c5eb5b3c95bab30e1cd3a3a50e90ec45d30b21e3a461830fad13c7819e8f27505c386ee933839234eadadb04b09c86e9646e995f35bc0df6e1115a9043a8225413ad3257361235b6cf08bc17c0cf25d7d0c942c9ab612ee2e683ff4c703e8e0e1d42afa85ec13fafb7f1dcc651b624425e810d30bbbe32779dc5c66d73c5c703a8fc876c5fe82e824cd9d8883b901114f22a1867f9b10bf95266451b84fcefcfdb88d45fdb661fc29c1d9ac5909d30eeaffdd1eeea2d880a638a55ad662efc580f27d921f342bfc7ba764559271f664a83af9fd842f386a065bc99c55f22f3083729e50c43134a8ebb4d82ce31107c542c893325a61b537e7aad8a563d0467d845d657866963ed0b0ecb980c19fe8749c6499b2f06ac99827d0bfe0fa37ebab709757a955a92677d322104ffc2db2787ef627cff3b574ca1ebb81b42399a28ff03ffba0c84ab17c6f3cf425f8fd7de88560801d33e9b54ebc044b8ba96592e182815f7db47eab8a17242696fef9edc624b39a0bc2c6bfaae15cf9fab9df7bc9a90cc5a06fa23b926efd54a3d4aabb822155dab0fa1a634aa0afdb2564fd7e2404e72864fdeaed3bf28ad661a6b8f09969f3f808c4e92b73c9c255f4f3a88f723c6920257fae026d545a08f1172465d3b00be82e78154a6adbdf4b29a96c6ec7433a060638d6ebc5dec1262af32451197c6fe3e7c225713dcb8bcb85a80c393cce5296f82c0ed64c623bad485e1e1e025cee5b7d0d02422f7cd1883cb367c2cacd175c82d82b13cf61e67b25ee319c1d747e4c45ccec627e02d061ca93f78324d659505b57db9add79fb67d1198c3212a2529a2fdc458a2f522f0c2bf789f076df6cc849b27f2ee9cec41e4f8ef81dbe31754a2e8ae0b047e0c0a6a7f25ccf1e7220b3d2c8122c46d5bf2ecc6b8495871e8a8c4f1b8990f939766e4c38dd94ccf1232e2443a0b3cd0f0ea98e6d92d0e38023d49a7cf54685bf0810ed282caee31936c8f930d9b9ac0c9c9f4b46c9caadba44994e2cf3a73920f643471f6b61cae15f55ca7153d9043488a1c989670ac1305a65cbcd8810fe05c45fd5f4089bf1dad62f65e507383daa05bfaafc20b11997c4e9d51708f9de96f6df7ca6c8161f5ad1b897294c14f994f2927f8f55c32420f8066ce1817070fff3f0a6cdb98110d06ef7927ffc0a61d47e1ca3d20266e53b048c38f2383bbc73546c87d1f83a47415a5516540c82b4984a7adff21666caa0b323f567374a5a9b7dcecf93e41537c93f5082e595aaa474f54618ab400000000000000000000000000000000060a161c21270cb1b83d23f549a3020000008d010000000000000000650646b20ce6a4432455817fc8f8883c000000006b34490e0f00000000000000020000000172ef30550764656661756c7401000000006b34490e00000000c50a988900003a98157463703a2f2f3132372e302e302e313a3338303432006025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ff121798ed71f3b2ff0700000d1b84028b14c081297a01000000000000000001000000000c8e5d4748639e102cc73aa0a22081bcd42a81a8099fcc34184e7991cb2a3ca2cc58f34c3231e6952ca62842f9c08c409eeff59de9df5298b77a403758aee5704b5cd8630a519dd0a231c71d89043c4374b3f8b8d4df67996ff17900a39c275235b2a0265c2c34a48f331996dbdaa9c30f9bc497e42b454ea835631f9db5cc4093398c5aa57394cc4490c168005c077f57b7b9488a1c0ada1fb04eb6d354af767845daac2d868c05f9e0e33d2c3df3ab42454f4e410169ac815ba95f5ee9948828f7df322a6cb0445ab2eb1bf4226d34d5cdac647ce202f15697228e89d4ca0be5cb255878259debc56f6b4569d920560ead652e008fbd4ad4538b4f2119e6338b819a2b88d5fb6138745a52ae475b22ac90f412b782395ac8a50e338fe14d2b6f4e69ebee3343db81f5bc8febb2f92c4cc5f8a1c9e4735bb137218f041e3f8914f21cd535ead106b8fd0b8e4854f5ef6ca5125ccd0bd7873b61708cf5ddef3c562caa4e46a39f02815e7d803e5e4d4d2ea74ae6d4f65c2cca9caec84e10e88a705a54eec16bc136c85e74deb15333398b641dc36701a2ad9dc170a5e6a2e9d2f17fc897420ba93864d79c6dcbae588de0e9ed94348b951dc28e9b15d4a686fd9059124452d1bee2c2e5bfef4f36720daec5e7c8db96cb09eb52543a038215d0687210381c256d10359a449cb5987dd1a412663c66d50c294d4d4e58174d98d3e0f3936d88f4443744bba9c5d985d1528dcfc327444943ba68dad1ed698f3902cf61fdbd2e17c6f2c558f51615567b5b2574e1feaefbdd77ebb7dd8e9a0108af2ed5308c4504e9fc4e705671f86586908e544ca4e0b3dbdb8a7418910415d40bc1b076608932575bb953bdbe381fee3968b5252bf643a7bba81d2541981bae14ac316ad3517a18717dca09ee274818cc9e86907146af4fe8b3f688b9ab02815b12ea6440f6205246c2e30f26acd6ab182723014ffad152eb7e9af517d8f3b1a32a9e6d27491e3714c9d36ae99fc974b83abb0aa73982c6e3fa25ebbc59672992c977631872098bb96d8d95ac755e8c812d2481cfccd9d0a17acd339571d76af049230ba50f5b4aeed73e92baaa54a28af97d6f1ca87ea90327b032186dbd1e1e496f2c79ee1a4071c728abcee029a92eea15157c56b30f10e7e718dfaebb59f2fba32515eae149fc671351b5b141ed0b79ce9f566933f32f5b7478cd98863f7178db9cdd734b456106637ca5a5e45a23b26c9d488f2b335bc2566d40bc7ebfa55ecb5234e5dce859a88fb34cef87a6805c966578702a7c1a97ccc2eac6578e038c89d869c3461e11ecbb6474fc85d6dbbc246fedcbd7ca99e8c1200452b156632b78a6ce177a689725518985db19de68e56c7329533e6b93cbf6232c18262a3c133903d7071c42f1d3028fb9731e0243bb7284fc47ec27157fa65d88a5a2d76fa09a502fcbcfc54d7ec9a4f1d57cd9d03362c81321e81716708fbeff4be8ed56f700e2dfa9b43a3aea464ce53e13fc15b680d645a099e7d32c9e5d52aed5781fa3f86677f137021df352728c7627e603a6352eb2606aa3cb915fa743a1da920144ebfeec859728f5b615a94fe07f88f74d58092b9951e07b6eda32a428b3dc5b4079318e2f35b056030eaa1c476947a390a25d4c63d7422bcd794a90fd4cae88d340b749a0d5ddc58b1d36390af8d73acd45fecfe800d8cf07947c1f1abc9a8d97fb72fe97d1fd5ca702870bc9fba3b959f7cc85c3f54cdf85ad6fbb9a8895210de7dd1393635b700dcddad346fcb486ae90e6374209f7a9445d6077968b4b481ee63cd66d9b7aa4183c9ff3cbb204f3395a9c851aba2174dd9d1906fd1b9338ac6a3cc679250de92372c99e37037b1b5f4900a05ae84ca93061f18a60733e51be0c802d2d8b5823e88b710df74780429ef11fea49d60a3b5c7b42f4e7c803ed36fe0ac5e2529ae1b2a908ca1f2c96048b85844f0cdd5f69bfcee00eed764731104d62e5e3931b26362d083101b09815896164b9e42bea49b76c5f4fdcd9964f9a4e8db9292adc28acccb96e75740c4e5faf0cbfbf2b1e5d99a8450f726bc898abb87391b7b3a59c0a17e0b37603aa1f456c666b22f92214cf1f3847f5f107d23a98e7bd661297da9c630781dda949fe639678e5d1bfba1a76856c6cb12cfab72e561af58ef14ac867f6e8a636eda34ec078ca6671e0824cc177c2e228ea92af579c6b8999ae5a5b273276b3590712ec7221446d6a51556f86e6b410ef6a5c2c71e9d70f0e7ecba8d3ff1c07fe6542c328c2c57379e3290da72f33f4cc0557f516d78d29572d5cc64a2334e5c39cf2892f59d6cb502c1eb2f58c1f3b9c561e6a2522a11aca091feae03e65c319e134c75177f27a948766b8786cbb0b85596d82b9dd7910aa1186df9974250e8eb37781725f6adaf5a5567ac8318283805316fd4268a50bfb282bd48a45bdb15cc4ae13f58177f0dafa61dc9f56c60d13dd72cc835b2e9a63fc899dec00d5cf0320469cfcd8a7e44385be55d2ecad38697a86bae983caa480b8ff8b7707aad6121e179f9f702302a09113d596a2ed4e5e4041e572a940843dab545c8d2657c2df1b3121355c754dd945948d850612627cd421643ea2d9090cc873155b7e98aa632f3593ec15f53b3510bb0cbfedc1310e39388b83f956352e7a6ae82391ee2b04064bcbb60d26f52a983e6f441006cc9148b579e22dd7e51b377700f2d574370b8763df02c8e6c00c4dd23523a5ea8516d2adc8dd792238e8bbe0b52326589ac671a20b6cf94e197f51bc0c0a6a7e1c242f3102febabe8707e1aded93c86697dd2ba53ed7da4a06c3c0af3105a0b8927a770cf6e7c5bd84f24e67440d18ae578d9c7f0d50ab6b6f251d25cb7aca0bb0f43019372eaf4ea6179612c8beb545290032306101ac94378a8fdff0458afeb99be1e4ccd07d7fd5375befc0c11575e62f584fb69c19f129b3fce62096319af6b052bfa8eb6b70262fcfa3366779803f2564c4ce2ede6451bf632a549d44725ac3c38db0fb11819f4183f11530ab2eec2f2ab937cc43a78f0a805590fe082964b1c78f08919564d1d7813674be6d38cb59254c9faf7731eff1e0d349e810869d930d5d34e0c1d14992f62de76045909b7c0c387037a81f2f0ae8aca7f2f86f9d1d1c5935bc0a2687a259c0814d6cdcbbdb8472974b8c36cb2795969c8285243780a30f17faf161ef3bfdccdc09961707db59af833f4000ff32062e0d0e3a82b5eeebe5188421a169654ed23ecb8cb2f2c99efc73aef3a982656b05863fd2a37778201fd712de303a63da883ecf2f16708b4e78fdf291f1a8e0a2d8e8fc24d7e289a2db4c9762afd7bc3d00c035fe57f693d7fd40e7ecf61b13a9c10d56a3ab36dc093d33c6e1601c686c2caace124cfe4cd058cde128d7a3cd646e25e9c5420e9ecd171b90316163cdf4f4d777ece7bde791daa95fbd6757fbd016946bee25f2f0a7e2295623411877bae674442690e0cd534811893ec6c41e0e9aafd0142bc75e7abbddef8fabe8cc5bd7f8d63accc5a0540ef759c7a7510c136783d88d6a0149422861237318c2adb68f7c4ffd53102165803a1cb336e7bf39eff09146c600217b614482db09b4e8035791d608330007b461be5eaef4fd521a674a69d3da6e0e9d26468c96fe3ad1d6d43eeaa05f84bce2f1971e7684c0f758da083210b56cbf436242623de87c3bb30d48c5b062bd9dbb2d73e0a44e460e11b05b3a5764b62343c778296e51b34c37e3073dc825f6b14bd687c898f3dacbce39f455ab41faa803cfbcef9755470bd38913e1788cfeacf4c22799f1dde40715c1777e7e5e35b6a75bbd9c5cba488f96011ae57d5fd02beb14f6e683c26c7663156f7cb8b8bc4d5c247795f28705cda137fd174faec41491ba90559cf18119ddfa21e3f5773604fbcb44cc8bd613ab60c652ce4ed9f8cacb89c656e692819ffc2ad865e70921fc796745c6b6dd06a428c0b86f3cb9eb5ecc18a61c777bf26f29b044b9c51e5f969aea5580a6e15db0e9ce1945e013b3e0ed732e47b43a324c38f92a0bb25ab2fafe8ba4f6c1c01a0a058156d1e1c88565fe7006637fafcb2151b85f44a57cbc58aa1ca30b288e4a3825b47933be5aa47b58f823a6b71ddfe21a331e5808cb40fb81661561026e5bc2b01233f063a4c019470b089ba606c43c4c513201e90eba9b0edc34e9bccde5d962919fa12bb5740dd47b894685f255201020a872796f60050252d357d438bcb3938e7fafba297f8ad6dc2369cda94ad6f02a9bc108ff1918c3f95e378af7216456073a652c1142a00786c70004e241a26a8876e76c0009370bd83172f98d6870879af05ff84f2e329bdc4a6f6f101457986835af9ebc8c49d5a1df564243c2ee99cddf75b626ec8693bf9bdbcb894a160f52f74a45cb44fe68cb78894909bf654ef3e0d9f33ca4b873641102fc4877fe13407996c13f70dc33e745e0972f0fd3a5ba6174058f3db1feadc1b09b95313e122804e9ebc87eec7df4b90f04e3112195087f4bda54306752df6b9998af35eb217c3f1f84937aa537634971bfd3737b37e70e9e927e84a55774937eba4e6a575d00d2badc45e9626bdcc38f4c69995ad586c7031750557f8593a9c5dff5fc3945b8c9cbd1d8ed1d6589c209474b71afc60891fc24286e8f93a2daf600000000000000000000000000000c14181e2129091f66a5a585db34
84028b14c081297a2f642e906afb130d.evidence	16628	\\x0200000055000000000000000000a63e87c05aed1bf9c754207873601c63000000006b34490e02000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be0728058103800100d977c3d71de791cf07000002c784028b14c081297a01000000010000000001000000010000000001000000006b34490e7103387a46745b188f7f85669f3db759b16e1200f88ff6cd0000000894d3e4120334c54517dfefdb024c213e58d9cfccad1c60950bc7b9cdb4c413425f696c31b3b270afc6f281e8e44669e9f59fb5c598bc633b665eab6d3393a776dd3078e1d0cba02db55c3295db955d4bbe5d7103e757f9852b6c5124d3836b5f6cd61cc0eafc4cb951e978f32c935f4de5b8503b8e2a3b180e815de85062e7f1e9378d1000143d08f65599aea7ee9298c7c6ad9cfb9fc0693beec5c68c85d4acff7a003dba95ae94a39dde52dd88d18e0a49bb3a95b16042b4ebaa6bb243789d21c4e83af1e3dd7d777566fa11e415319edd56a3b1669df252e614e46b4867a467982b85d2e35d7b924f477385d24fabe0fe9c6d9e77a6e3746e5db81d6d0aedaf552a0bda76a7e8ad8c6a5882cbca630d360743a7c63bdfa9b5ba2448224770b3bfff2375e8fb853709a9f260d52b88b07a390f15733fdbb3b85d6f6589db8b051d2bb7d13510163655d974c2b29d40b31e42717c95cb6b0868cbdb14a0e33f723ddef948cc1eccb290a3526b509c69a12f5d5c721c9b4afa2137ed381f99fe58611880950a8ce35148e46a0efd6b5bbe217d9bf32d94028f2d05603de25f8c36f24ca07070d4a4f791e6cb3408439470b696a3c46b5dd6c555042d8f4cd23ba490f3697a2b891bb3e886fe1a6173d8cc83617acc9204ffe587381253b7ea9fa4373b61605af33758579ca09680076a25ca27405551d648411f0a21922767af57f971fd8b67403e107fdb428c7648b43134ba040ddc30e5c4ba5b0d852f45f1a3052c25c892c04e79097e8332bed9a22328f6fe9e62b504bed7cf1c267d4b325ae36855732983b2fce8655d00ff85065923d6e97eb5c4855aac06838bf2bd291b9b07f74aa2e29606c3d238d1d18f74ced8e7a381364ec1914f00c9a04fa78b6e9e46eaf898dc01f2b225fc29bb33770700000d2884028b14c081297a00000000000000000001000000010000000001000000006b34490e837f7fbcf20f88fb2c4c063cdefd3603b84f6bc9c93a6e57237eca23bd1ff7b302372a8a3e9a04cf2a71f0599dd02df1283ad139a037d4fb8ef6e892ce3c67d2e5dd27ae030c72b36be3cec1328b27d1990d5fb371b41afa49e392b06a532777760d9fb3642e9c7a7850480dc242260c4b4fb47443753d54c9d080e2c729348377df0029e06ffc7d1ae6e5c2d3cc5843bf64793d60784dd8239f1807b8edc05fb5e09af01601a979d352d0a9a8e72bffb25583fd00269eed43e58239cbf067206234d99628360482784dde762c8c3e4f2378c0a6ef003c1c650abab7efc932b014aefc99e1b07ed58f7d59451ec03f9851d75611b3123cbe1787d89a6e80ed04f565fe0abb21820ce6de3a322052e4a3907867252200b9a3da89fa8698223968050334a4cf0e783d19600e88c81c9b8e4b8c0f00e25655b7e9f01c0457cc305fef0f09f3f6b3020ed124115b81912c86a73250adf69c094e29572d0c1afda39050be6bdae0c3f34285921c4e899750b06c08b445cc2e4987a627cc7128f14e5ab584d3df8587e2b667e5bd89a9b56f596a1737f9849deebb1617220b35ffaf2c6edefbdf86fef2d09f5225004a53504d703592af51a2f82658c0f30742b9f47dcb63982538f68c99769eebd91438344a00a3f68ead3ec1691c94268e80000df4afbf2529d5c27e1d0e21265b3fe5215dd678c3b9df7c8e236914178dbb9dbd332f1130a40438ad11666bfad3b42ef2b50937c617ef195f7d88622e2d70a17068bfedfa7e721cf807f0841fed303ecd20942c38376e2e987b0e35df96c8bf138202fb164092c262cd2f6657c0bc477f6353e2379b48617eb3761c725c0ef11ac5d8d8a8a3ce74b78a9132e01f2d7df3d82fdd35f67dd7c4407e25b34fd75fb1a54b3c06089756edaa1cacc5f61d010bfb501e6cd178b7156bc4c43720280e0eee7f59c8f23d66496aea82a066f6a93aab1b878708868111bfc7854a10afbd8f9bd6869fea24611827bd8ba81926bdcae0927b3dfc054a4dd1401579ad5c18f66e6f3e55c5e65a4c1fad48713d6f03ad034df9e84a43649327283d74af568e1302b00278d20eeb4aa1a8dbe512cdbc8dcb565d1d72caf290916ce864e42b856ebfd7a4b9f3ff7fc8320da7bb120efc030cc657b0efe60e6497c807d14b0258f31b6d29fbebd4129221fb578668652b8508c45b583e633d7a3b6a5733cb32f03c14954ecfd356e6c1c7cfdcafdd23c9ed86422666da95ecf353a3377f83db2c01b87930ef3a89d4482a9c5879561383b4a852abc41376e11edb866c886987769b376c926067a596f4f5266b7b32deda4a42ef0d00c9a7a4c1cf605adfa70535d2ec1a03970787d80eae842fba26878e668f9797a445978c26f0181c2f3ef480f33dfd26f10add580f7a82d6e1f9d5f93b7af6404d0438369ddf38d5d8df27960ae36a13153a93d8dab98cc5993d95c2a5f87e5ba2e94c4ca7eb938f7f3226ccee460779896fffe7d2a399f8138709e9a5a4441f6e6d5e28448d9201da27107c6ce2284fd40ab3ca91e1e7b3acad774d819f0b4b482967f03ad2384dd8195af203507e331f18bed2211691ef81bdb82d47ce2b16b1cf952c886746aa31224b6748b2f3bf95b109341bd2c670d5866d02670ab3bf4e9dc08d76a0505987278903e0495fa5e3b9c13b47273bf39419c8b1c8d45b9c8998583820e41020778717267f297e93823dfa5df5d945878e9a677e2852b52673c301a5f24062d558bf225dee073c1b43c9a43efbfb553b14a7954196e8574a6bed4e89826a7e001a36e8a7df6c19f1c555ea2ceaedec782ecef45d16f736dbef543d1f0e59d75eb119215f3d66712d9b6b243a102cfeda657cb736b0872ded6610759f152db4c4495ffe8dfb27870a56557f93a564859e1f6f652e2e7ed7bfe4fc87eea74edbbd786b46b5e1a465bc02439d1e71ca4a34bea29e8db52dc3c51ec58aec7cee289df5d0eac934614704c213c07bbcedcce2f5ad4225bf95ef2b31a0a0023c22679a893c94c729832c70d7bf7d92f2b7396a44109380d6a8fcc2591ef3ee497380b7587adbb7852c455205af0349daa851da1c58deaebe81dca73b4f8c338dd6d9ceb0f0f62d43347b93772aea6a7e07ec10de3c30883cb54b013af09fe4ffb8603133da32af364c6c45551e87afe72fb74abaeb604078695a781449fd76e829ea57d09531e6ae0cf5c126e6a1eaec5b2ff5e0d50b92069393f3922bddac644841aed1d1144f749a66100de3f79684c1fd316e04b2dde4dee0edeadd9951c643c634c3a2e14d595df55d65e10b1222d1c80257ef3672feec4b4aa6d18367651cff784c0166ccb028393703bc9f0d1f29494bf27bec8e65d542e6beddc6f807ff501959f00fef0edbc95927985a87a5d0a107ddb9e7f8bc6728c0ca746f82b26d144ad2fa8b9b98c01fcae7ececcafa43038c98600cb7eb32c97d8e2d704d112b9fc1061aeadfda697e6602282a9c69638657efa61f248fe4e6e9afe72a1e21c8ea507e2f7802d4a47288c08f784c770b66c2e621df70510c4f09111a731373f94c53573e3af5860d7ae9fe37d5a662c358147b4ed1a14224705d6cabcbd219fd059e0728c0e3e66b95aac4f204932bf6b1f30abadf6acf1f066088e0b3256975775a90da8aba608deaa9eb40137af88c87e34fd205f449cb42c67322a7b2399ccd9b3505338a9c686f3519fa4416c76c9361a115b55a1bd1fb6b0662aef8c820c4dc5715f867e6ca16b19e1ea5588da043133089058c7c2355d9a9726bd2edd68e70f2f8c6bf2b9d7e93a08e13df28dcbec0c15056bd2a237a93630f66111773c9229847e111e0e6d945caf464dc4ee2c88fab6ef24513aeecdd200a745d30009dfd83e1cb221122b5a2b515427923174504d02af3c80911999ad24ba5556c2df86180d9f9c784077b869a8a8d5f1eac07ddee3f76c2c63a78c2fd8b51e4224318b88432134bebfa8f1d837c9ff6dd2d8fec3363f2c0337d69ae24bf1f483b54c9d058e47430129083161cfad28d9aef9263eb953f22909b26590edefe3e5b03a8b83ec2defa7dc5b02bc81ed951c6ad29e1f2a0a8b34f83bed7e873abf3da343a361c805458147614855b7ca96b39c6a37b1d8b8b10076fd6b98b7e2f86f8cb957bdb0e508fb9c502b802ae78449fbe9495e365c8181d624d5b5badb84f7ffed45fad2c291c45b70677d610f78d095fa85d211b8741f033eadfedc2f4c05817cc84242c6a742896f11af0120c84df1c84616cbdb823b10ec8438ce0c57a8fb26e5ec236dfb871c34fdbf17b242499891b5ab8feeeb91aca8dbdd1defb0659a6f81c857fe8c4ae43eddbd9c0a6bb279dce14eb48952bbae4e33b26fb9d3e8284e442ab395e98b4abd910b00a452b7064bf4b203dabadfdf77e0c338ccd85462960c00638e57b5feb5b182a38d2ad16cff7115381ccba46a3808ae679a488fb38a4ee6439880a75023201abd753c6de9ba78e89b4f625819f85c7bba813248d33f9c9e89a40f5cbbbee9c174c9a8e9bff94eed6e643e49abd886b596f09b647c7151fc83a7c5268daa958edada60d35a1755b194b426941e32d04984621bc3f15646296d1babb68ca9e049d94caeee582f3b43932337ba6609deef0ce93143aa69cc27ce299e870ba00287f4a94086782338a937a0b493ae6eec393ca1459e9b21e09e1f65158c6e3bb8cf5a7c0dc550cd91bf9629f785d9bd7df795cb0e123af2416644c7b840a3dc9096681f3ba2922d7eccb4244eb72891d1139f7e0963f36b0aa24510635d0aa114c7f185a54d04eb10aa082d9508ee185d66ba07c40fd7be033292d6e1762d8098dc7be911b50b659635db34e2e29c4c01b312567f5af2147c87c52efd40d952169e8f4b4e4903cded47ded5b2a2ebc832975da14aee5bd249eb4c067aff3272f570173b17555975389be78480eba8e2b249dd5cd0e22fcdb120213f95b7849e51d358755fc8ac83360adc3e27305d35fd771cebb4ec09703b510b79716a7e7d075fa5223202b50fb8315641baf3fdb27f35b96b1b1576ce54baec26bd6e3e219a006a3ebe1d1cd791fa1bc61473fc00ac98b2f0354b8870978f9b5986006261c47af2e54b3db2bde5b6ccaf1416475a8a2a80c30b20e61e64ec54ae85a8db2303b4a8fa0f61573f604e3bd2b2269b7229384684c3861874c380a884a0c4b4f79786f1773117d6c4758df90a366a470c806bc5bda23def928c60472589dd6d66433cafb165e092ac04b85b6323977ab42fa7bd0cd24940dd056ddc26f6913bbd7285b4d1c916551cb6ac3a2654da3033da279aaeae140294eb2c4998e28d446e668799dc787e3c060413eafbaf33e09dfab2d71fd38a9076405f0c539dc9a362028437497debf9671415b9b7354424f1012fd1e991177e6830be724dde2b29cbf86a50056dba3caac47f7f23913fe91fc36261b8edcf6fc4044bcce23b109dd0367f353764e42072b333acaea1e3ca4f0ebc4880ef31848e0bc0224434202e619c2b07053d02d1536eb54122b47706c67602f7b82ec2f1e8d4cc7c939d6578f8229020e2705c8b45829b35423744b77d19573477f4ce66c6bc14a678128cbe02e02a5b1b0837e63192935e8ebf505070c2e555c767f82abb1bfd42d9ae9f3f4fe0c283b46747c91e2464d4fb5dc021f2d6468d4000000000000000000000006131921262c83a02e322ec57a84
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at, is_closed) FROM stdin;
84028b14c081297a2f642e906afb130d.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	20831	1798588687	1806364687	0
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
1798588686356255
1798588686361269
1798588686365012
1798588686452358
1798588686489544
1798588687746143
1798588687802666
1798588687858163
1798588687930544
1798588687986072
1798588688052466
1798588688106390
1798588688209238
1798588688290599
1798588688333752
1798588688534804
1798588688595539
1798588688656993
1798588688715893
1798588689020641
1798588689288010
1798588689556327
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\x4d72d27a0f6de7042d00cb87b1d3060be24b37c3a2e6ae84e89121d1d81c8362	\\xa8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\x4d72d27a0f6de7042d00cb87b1d3060be24b37c3a2e6ae84e89121d1d81c8362	first		tcp://127.0.0.1:24264	t	\\x5b4b23557bd6caf5be17109cf3834e7c3b7e25d7e8d3de03ae14d6f4019ceabd	f	\\x308207b2300b0609608648016503040312038207a10077f7e4c75bc5df90bca4811ff8565975a17b1b9715dab9683fb652f0698dfba8dc6823276ba42d1f3dc7638dab1392c2f44977e229ed5489ea000372d176abd867d362b6dafce12d60733c3d6aab11f694450632f1262db96ea8cefac938d3b60d54897652fe7c6eba456327a42a40f23130e16329e217add220760d847148d0668af727d4e2b4a23464ec1d32f9ec5fc82924afaa77b18c8df30ea46b8e9f1a379aac068f455610e98e690f51d37da554d2557d9798ceeb16c787e95090f8ed2832d574fae2676509fa78b446b18da1f297bd2b174e91cec045f1b169431bd258c15bb921df326fd2d579b1e37408401b670a98595a58b7f4aff531eb925eb37329734fb318d6e865f44e4121a7e4308deb9d8988329681be472aea604fbe8ef71204e359baa2ea4a7d5c131ff80bcb7362d4710a5fb840ba3a5afa90c043ddde092867a6b503c1f2789da836c7843518c5abc5da5088e390c34e0dbf1b30808921961bc9f1fda1496858b176f7e081cc250d0b9b4226bfc219dc30a5eb0032ecd10003e3706d496d185d2b2b439a191fd5382640455e29eed2a48aaf260395021fd9300f81fb762273379f3bfec65f28978cea79baacb5565935f57a00c01e77b3f2b21c90b05f948f6413d77ad1abb2142a5e5459fb8cc1d1dd3f071c4693c73216a39a9278d5c964148908ce5b776fe86940aa45696b7a367b48f8889b830bc15e164a8be777f8ada7f495646dfb7d064fe62d95241bb36ff60bda1a418feb802260dd5faf3d18e6c522302d887f6e322cfb8e21b1f5522a75c63da23fc16a17d8b79a2a8f952286238f1ac0ac6d889051b9cb8ee7a969606579a2403897bc0ee391326d8a9347ce4fe40815576d8cae4e31cb3d653ffce29c41bb63d3f8545fd09c1afe315db9dd58e44b271048cd0aba394ca66fe8913993bddcb7aff29d3c1a46d287532cc4717473ef21cae49482b8dcd7977b827e8f98fde98f27f4d8ad925d64ad8ff381b0836c563e36372b9417492e9eb0cceeecc9ba53b25882273277ff6c892a32590f27cd7fd18e8b67be601d4c4cd8da21a65f69a46c89773bf21f656984a6c0abb4ece57a4692d91a167790153a51d01b35b02eafe6393d98665f6f2606958c08a92708a8b08a8291b6b0680f852ff7acea3bf947929caefbd5ae0523b8e3088ba185d12b4826996fe46fb6bb5d557c568831b024147e1c8c7bd66b6957263714d04bf60df946374aaf8ae7f89069fd5c04b89070f3e8c740fe191bc74c800e021c23f109c0cd21e4fb20d6d7928d6a648978f2f626b59d122516f5cbc13d11deff4fec63227b9df0d550bb95dae42e5ba92cb9767ee995a6abc238e3fae0613d8c24fa856fa555fa9061864b5287404c31ff04cc1a880b534cff29c9a741278ce3fe3838ddc6557adf7fec0ec7af2d1e0c7f32e914322b666caca4d95749569eba5b0f46c4d6ab64f96a26496e95549530682724c4ae7a6db44ba19495d76aa61a54646d7ba85fcb43529f0617eb7c4911035faf6d6551dc998dac8c5f8b2882296d943b4098a352b4fa3d8c825fbb803cd04a1d12b051d87ec6bbee09e0d4a89b2393e96150d3d83e41ff4efa2eb2e173edaa2c5215d491c119016d59202760a8d5f7cf4993b978e5f7ae4e5d97a660ccdf4f7315c7804c51d77a95118352f6e12ca8dc55d7fb39417ed2997ddb9b81165a99fc85c86b0ea24b5d24e038a035f682cf6938c2595e127c81b8d7cb16684c6243bd74f5b2c73394f41a252ca201c34ef6ccfdf8bae3dedd6ed53b989911a213832fac17ff12b5e31a50b2c3e9f65c6d847ba9430d524ae09919cd1bc7a6497a876844c6375e6f8233174293843c5ece8f7f9f8788b7218efc9d7bd55c4b0040f1d0f14a5f2c976870072fc6ef234f659716c98961da725f42feb95cb2e12da6464b7f93da1276cbc3cc41322d835f842956062e1aa02d2dd275dc2c5b9a00b0759ad67423114da3967da5717f8f37e7493735f0f0e6b1250967c601c9c6eb7a4af7da4008a7b3060a8bd011c8afcd068830efa749fc1308928604c1c6792727c4db55ed628495b2cf9af8c7ea5941ceee9918eb81414dce2ac28acb254641a337c59ab6181137dcb8749acb41bb8d8e40013b548b003aa880847378de7d5271e2c9eff2ad99c5bb9ce5410bcde0cb1cd4fa1920349083b35cc68b5389382c4b4ce812a2fc19f6ac830dcebf173ce3901eab82b1f84dd6feccd66ea73fb4323becaf01576ea465ef563d39e2b864a8bd7ce32031c0e3bc8e60372c5f9d76846fa5feb167d349a4a71cfee026ac5c7bfb96333a6861e262fa277ad440f25fa52dca348076e22c2860ac6f560601d903d564d9b292e970fad2b769a5539099e0dc844495e153d74bf759dd87f515f4132822512beac808f8ffe5d0a8b29c9f8a9d9f5f2202ee866093bd73ca9e57a1ccfd4ccd935ce9bf9f2a9ceddc54670d978d683552fa8c6de0f2fea5d0a97aff466fda29616f3035c8b1f3cc6aa6dbf0c9e065e8c9d457b9ade377f43dafc7213a909f4e4d404a676eff81b01acbc9228b0e79c9f022cbff6523234f8d7fcd199a1b52f932444159e755856be08f2b796e9f5fd759f4c06c46b4f511a93ccc2b83b2c179503aa987c70bbc3bd9bf3696562984f0d57a03dc417dfa0519293bdb297d8ebdaba80089f4d7b4805651672110f082b9e53b49737e03edd6f254d690e22d2ae39f4b9ac8031e6a0dd3b0999ae1781cff9be0d8
\\x65535e7ef03ee079218a248b076cbf7cfcfd6ef6497b569ba4d84be68c69d8bf	removed	tcp://127.0.0.1:24273	tcp://127.0.0.1:24272	f	\\xc2679e8d261e7bc72e7d449339eb20f3c8013c65ac4b5efec9bfcde5ecc08276	f	\\x308207b2300b0609608648016503040312038207a10084edfeb75d99f17fa79948a809921a88eaa0f8039f84b2db9641b069e200c42d1df512d7112c8ab92f3b709d7df9f2e2380920bcd04b71b60a6bdf5e57ad8eb189b549a05fbed773e864b30bb669fefd4b676645d876c43b81aaec6d1d38cf3291c3045e2eeef3980866ff59861c4656ce6d6553c175baf047e46776b679819a356c081dc8acb4636d6de9c6f184d79c955e65ba39389c20f9978546e417fd36c1d2917cf109506a87daa6df32a2d63de2204566b1156ea491b981ad64f9e83efa437df274a7e29952a79d3cefddb4321dc95253d7e17d6709d00386f79d13716c02d5c342f674ccdcc15313106920e1e9660d8989f370ebbb9450a39897523a2bfe7354057cdc166ed1a7a14750d2fc19b1070912d66797540e76056f107a2b83780764a287e2a85650232f54593053c820156f6166fc35fde5f488b0c3ced3e97625d349a976258325370a80a3750daccebd22cbf353b6b6451cb4598bbb9f0336c4c6bd2d5180b71245377e39c5e6d1cdda197e35800bffc736803478dcfff7ca95a51e7372883d66b1c08ebfcc16188e97d9ea1bd08733e5cb0f7bff0035ef540bb298f66b29d2e4ec9f301e4c11450af8e6693eba5f34745da1c3881c5ea717c0ffc4260ff44c4bebbc99823fbfa8e51c4ac0e2c6b55dd3c6e0f9fe7d1e3f41d4a308642b85d71d0f57b8ab5a89edb11a9bf4fcd9bc518c8ef6d787287ac27933d0c31c2fc60475520955c2a534319537d7f96e8b85ede47c2a652d688a5d547dfaa6a01cce1fd56949d5d9ba65f3ba4205a1b3d8ea36e1d344c1c346638a078d77381bcac6dcf1ce9d1948cfc159582cf755a31fff90a88a340ca6d912c416565cf7f8cf4ae30b8f019d8221bf82555a6f45babec6b82e2874d3f1d5e57488e9459beca36a18fd6a3e1e94bf9655beb1b80a80e1c237e633f0c3b1bf0b5ea85dac331ec807666fbb0e86537442ab0c1f5dee42b5cfb04827294b26dc7933e91ba1e9f1a88fa42023f6d4f903b8135c0a917abfb0d828c253fae13578502dc6e0c1266339bd0b1708dbb3f7b9633362984b2e1b11c133de6cf2c93018ede6cc87ba262840c055b840921923f0506c05c111da04c91ab4425baea97048c7f6d1c5da1267eb5326895258fa211240a58092ddde71d8f9d376f524bcdc2713967845a4ddca9443b5b14a2c0801dd37d5ac059eebe7985d31a7fd12ffed4a02813ec5233a413c1786e81101e413570a2229e317fa4bde78ed375547c561b722605db4532fa1990a648d2c2059e4f44b761867e4c069e07ae87ded899e162c0d5249e936e89f79c897fbb928c984ce6b75f6a714ebf802b8416794591721fd158b1f3be1cb9d925b0d8473c0c39462e330a787827082233c7c4409331ab3b23707a40a1049595573b7fb34dcd8b3863db0c1d853e0bff76ecd79bb9fab19d17eb1a00da98a7fcc34980ced51fd3e80cbc4c36cf8c1a85a0775a8bcc3f0b6e7c9da57405394e9d7e8b73a904ab7a285fb1bbac0ea39d249bb4100973e3ac81289ffb55da1f72123908e8eaa5f6064ec07f4b71bb57325a8602b4a2f47f1d09f580d5168e3681efded6112972824a2fa4de8e97e44160d2774a2f4050fab2323aa8b4827b1d9fd55b5466806e999f43a617111c94dfaec4d7ee481584d51dd1996c3713a4c4e2609c22c3b557e099a6813b06443fc17455cb4e0f67561ca7c80ff2c8c1c79e16db06b69267494788f2fb198484dd8267b8e3c7850f885708d6c9168b167936f8576a7aabc550a2bd418df96ed317bed367bf60d0cbcd749e0905c4d9016670a87d275563ed27e36b64abea42f2614aad48167cd06df497aec68606353def426f7844b86c0432f1ce3207f10379dc628cb8d489ce5ec9a1e9a2e68c801f8b5ca33b6a30a16ff18d837475230c0e07697e1bfeae79cc29c90a7687710c6bb11c0cd13e27771e75df71493a1d5db6c6f3b0f684dd3fca0290fc06519607e6db1431d7b8c9659b8ef9f24faeaddf865bb1896215fd17de8064e9208be25a498b6e9ab073a719886e344fcd5cbcb036f1dbd5b859190a6a90a0f9c8c408732311d8459db35e9e44674229a1d7403be7d285a682443cc7c169fe9c87676c920b70d04251461be20f4c1673e49d7375a218d13758131fd9cac36860233a75815ecda59b596739347ba57b7b12557b8e11c2d19fb1fa424975d26ff72046b29bc941f1ab6b512184289347b86b91e7daddf683ac17f6bbbc432e17ab69bb2d8a13f23a31c36305f0070a952f58c5666e5ab30ccd06210746b548b40c527b611cf95d3b1418eecc4e0464cf8d6fc350a111d27b132533403d4a5db4ed0673d63a4338e36a29e9008762554cc26b4de453bcbf80febde660fc5e600c418c191b00e544cafeaf9465541ad65a04a19a4c274e5214999be92859b91773c4b181947ea85d86738616356d44d1f6dbda1cc0262989805c8051f60b9fafea29b05d4634e442203491cf51a430b0c0d50c782a9460d4f0e6c55bcb0baadde6080fb810f3e2c610574903d8de5cf9cda5eb198196f243ca03517828031e29feee7f387d36a577f2e1df530668a7274f13f63e3fd1876c6557a534249a5d0338a7ecd6fa6eb32ffad204f02e78e6fa6e4c20c1fb276bec8b6ca5c1abd30c8dd12c171bb9db2ed9f13aaefa8b976d778d5059437f73430778979da58ebc1e7bda06556fa25de408f3b645d206ca2089ec2eeee629038584ce6cb9fa00b98c6ee2bb9602d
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
\\xba3a3ff4849221d406cf1873c0d19447b0b020729c7d7f92d842234f747b556d	admin	1798631888	1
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
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:46571	\N	0
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\xa8ad3b077b69e6fe18026105702ac08e3f733e09fd127f7190a28b302b77b106	t	1798588686	\N	\\x308207b2300b0609608648016503040312038207a10003f16e9edc03e645d04edb16f5992c75ad64a5f78dfa8f2b35a1e7936d06c0add4fe304987d424ce2deebe2a9b8424c0e7364d2e6edfb17a4d8c2d086f33c84f7338ac23a302b42dbe4ab0099e4860275821e37231103bbb96f0316706cadf4ba524f9ca1c1276d800ed66e81f178001d2148477f5304855670b1b6b8aacb4771258db923cbbeac889873126fb60c35a0e695fcc1a35c97eb818e125ffef50be79f450b5c1f4e4b6b3f0385f7484ff62e2608a4fd1e2969653859c2bdde0da0d4c4bc31c588ea9ab4f31ac4e14b71ed32d3ed4c4f12e2d340f9bdcb9360c2d1e1904496c8f4b9b251f913a616f155637c0424c89c0c38b31b7e41780bd8faaa5dc03b4b9913c38a044e8c86f5587b1f8d4bef0a6af865d08d233a4821bac68866733010dc9fbe6a27fb0774f5295716fb0ca74d3ab2eff58bb4d38a5de48f2cbe67758a004a0fe2a1ce96b9f1fc300b6af631ffb184ea4c7e4d1773e64b366c0a9d49b1e82fba6a1629aeaae55a755d21911f068434e3edf5c706ce4e45c37f7c1948f0261a22db50fc1c49d427ca7d53b4e18248a80ce555f6aaf2e0b939d7668c35bb977b65ebfd4cbc1673a61da939e978f1374a02b7a30b048eacacb22afa292aad1bf282549b92d4e33accad90d7d7c75cdc650e44020db1dcba99cab3352335316a157f73093ec1702815a3837db9754ca133438f9dfdc5dd74c8f9ea0004105267df5c24bdb54b2d40be42c3cd4b00cdf0eb617783324b02c440cd5ee6413cbc773e1b6a21ae5d32c1080ff2a9635f5229bc75df547c3846d7e51d891e183bf7b5dffb146422fe80e0485815255f19dcb1f0e5d3f6dec924394f7b46c8d6a00ddb5bc9175e33c43590506ceac7893f6f3fc0dfe61714abff7d427d4dfe76a1a12e85e3f721ee87c86adf8812f17a67924a5699125d1f4b80b652a6410db83451382ab37577327f956fb7ba08560ed02f571f3e438cfe53ed449c128785223dfa171f02b45f0e3402d8aef87823cfe2bcbbdeccc0303583724e321aa1fcad26eb9b541614a18748594ab0c2f3af362e27115a62af29b98bf81b26e25def27a41b86572936c9cefe0ca3978d336ee49d33c69c880f6bba631819dd0976aff7d2874f4032c579be2ce335a655a10ac8a653a9bac51907b87916eb7c21aa458dba42bd1d083a835e3fe5bf4b98fd41b773f4289d5f440835bdb7c985515ac2893d84df458ff07753685c55b47f2d611f4012d35576a85a7a5b4bc313de0b1823283da9b5b44be852c1bda9ace25914e5e38a8c8c2445e6d93525a305cc5a04814e1c163d5aec3f9d032cf65e0eac5c9e91953e2d26a0ec33ef1995e85c138eea83e218dfb589aa1692af72e541e46a1aa55c3c10596288961fd96922fbf0d61e0b2872c6fd32aa3d2fc9d2928a7ccafe34228c95729672d604ee7a3aaa2e8ade331eee0c572611d3ed77b1ff7a06dfe76ffdf50fe8af67497dad4f9f4358c1e48a56a866cd2ddd33baf433d4156a466fc2bde8dd4c86a985a1a3ae47bafe1920e886f478656a000ec5b1fd1f30b5cd85d634e08ef32782603fb4496db5aeb1e907cdea4587c6bf8ebb15d77920dcf5bd75ae2b73099dd0c51586287bf0976b5de2ac5258b6fee332f395d24801bd33eb7cf3a85467ab051c8a9ecaccd649e22e88a2d35a176f7e4bf7e7cdf4dbffdfadf0618c144e00b5dbdeb1f88d69187fb9b32687801cdf280d9b6c10bb35813e71f5e0ed63f8ceae8b105bb857af56b4406f090d948c915af5b0478d41d6cb186431d9275b392b55c260c27dd7e57f41695672e25060bc130daea787a54fa6b1e11dabaca3b42487882d07223afb8e8e668edae2d1d73c367da3a30ec8433334bda9e2a0b0cc392588a6baf5af26b770f8cd61b4eb8cd9631aab0641517e1cc18035df30a2cba534a19f8beeedb8252e5f613381f670522a86f58c7e255be960324254416c022e583db3551aa880c6f72ffe63817c05714a588a0beddf1e1fe694c9dae4ab1d6d1d0d386f4653270ad13e5c4baebaf5177db5a9c125e8502ef59ae3a430c2503d66ddecb43ec9c2ba1a626dee4e0cb4ef1b6e6afbfa598e3d9c28fc0768c4d20af501112a842bcebc7933511f563a283a26d66fe991512371d236727c831056a7e4da63ae791da115246e608a4a20bfcd3f1f35e8684f4418b3f8c627e3985cef9fc2bfa1500337b0da72b8268d4eceb443a0e3f7460fd4b03585dea995f4f113f66472752efd254ce125087de49f2e4cd30b5379b5f822a0b96601300af4e4b5ab26ade8255b05efe22d2bb05a337715a9776956d96bb644c0b4a6e65821bd530067201edb4cf88dfd6146df0eb6db75881d3260fadecbdea6c6bc8f18658a961408cef61a0f2c230c3b572715ff285b8e240b05553b4f59f19e8ff5852507ade7473a7be577069b2eb0647d3e4cf70170b093c4d68a9929ef16fbfc7313d4652a048901cb1a54dc5c4136a04f045753426e0508c6011d1b7be812fd5c4623e9a4a2f535e15ded4f690df30bcb2c35b4804dd12fbef93b4dd8dff4af99b9c8a5c33fa694d96c0de04ca623d19046da3f1b36f30d478f873b2872fa62887a2ee0bd059464fa5c97ed0902e519cee215f632d41ba0f44f9705cf2a2454803db756f68d68565c74f82b4a369873055f207a110dedcba93a03f538726b5cd659b0678f54532e8501fc5d461edb63b925a936d0a2cb0ba3ca517dfcc4346053f9fb14cb62b2c102e2bc0a7	1
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml) FROM stdin;
1	1798588686	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\nsign = "before-delivery"\n
2	1798588688	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   calling = ".2"             the same for the ApTitle that the sender claims\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n#   key_id = 2                 or [2, 3]: a message that EAX' protects under that key\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add:\n#   sign = "before-delivery"   or "within-a-second" or "within-a-minute". Without it, control and\n#                              opaque are signed before delivery, and telemetry within a second.\n#   sign_answer = true         or false. Without it, the answer is signed and stored unless the\n#                              request is opaque.\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n
\.


--
-- Data for Name: removed_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_keys (fingerprint, name, removal, spki) FROM stdin;
\\x70e72254abdf3a28b89ea5b06cc1e17d695c061b2c5f43b38d2a3194788ac30a	pole-12	1	\\x308207b2300b0609608648016503040312038207a100da3f8a5a28034231935a529013270beb7d7f7f9b368954339896472559246a755efba10847161001125d28bd4c08507a6f731736fc8d03a1830a2328ff0686d899cb90e0cbdd8de7925273451f927924703df216daeb0189171c86c0b4bc5a67c329cc929615bedca4ff113cc470c37dd31798bbf42a4284351b6fed38501a12f397b941191cbc01ff6799d5873f193158ce1415d90a1a0b98c0dfa2b8788a5da82bc7764ed85af84e7c9e4dc5e9d1b50e4eb259e442287d1e75b00b2f61da0d3e1c10578767e3ec44de26de661940558c1b44b12aae9b6ba204b9e96d60938f5d14aaff4bc62d6570d8dec70cba9fa71fa1b49549c0296a3132fa42ecb6792f4c11cd1f2336737901a7639eeca2c643658217f3fb3783a28ceb65dd639aba7f5f0aba2321e5fa9519187f2262f9e72b53899d22ae303969b2ab6048cfaee0fab25c71d7d66b2c764ed27ccb8eb60b2e1a1b8f855e3bd11d2a0b0f17592549a157410e7226966a38dfafaa749aeff180dbf4fec503ef5b12ad50c37a1671c0e8aae6c66b629eade66f8b2789d8df92e3d8a95084a3c6721c69e1b9aba0b985da5a96e5cc7bdc8e21ab1a202ccb24e724f960ff7beff1dbe8fdc4dded75aa385903c62d200f71b3ea5be9aedf12e663296b8fdee0800ea86e109d049d4b461f50ea73de905b6596567cf7a6583e5484f394d52127c3b2d99ccd26aa9976876a57b8f49f886eb721ad7866b2aabdb9850a99cae5114e8857a1a2e0a8ff4e48440f1c8b8e015d2de85ade8d00b323238df0849496c78d51492b51852ccf77daf38b7dda4603183bc4f0411a0d8f1c365016c311d69dff762923663e5c5c4b49b216d762a138dd5790f2d5f0bfe7840d4c05ce94f2ee29e41940af64ab07ab0345366c24c1509a8e9fadd14d64db4140fe262343de70c5136e77babcfefb5327d68ee1c92c939212b4336e71e7e6a8c70ebee084be4b07abb9b08ed4c348631c27076051165210600f6ad5f1c69088bdc6b9503c64b5b7a03fc034b9641677e43d5244e775a225e1a30b2199798ea4e4e28c53c7cc11c903edcda73d5609c59512352926a1f2bd856af01c076f4dbf69040c83450981a63b63f78611e21064311eb18c6a4df9f8a95425af2193d00e5382b04fcc290664e750f56bc1eb274e9f5bdb3eaa1afc175f299048d383eba7996de9ae19ec1c8a6764dd97f580d66583098ff80e1ca28fb76fc00640204ab7035f71c9f8758b0657f4e4a59af2fed67e3dd58e20216b28c5bf8b2ef1bd7b4c9b43c8bd95f6dfde53ed2a79574890cd2c71d31e4c1cf9de535143fbe3ccae62a177cc575ac7df13e67bfeb7011ac229b753573e3569bc965c804733d536b9cc1091c51788d9d06328c0b127fc13f5b809dd2d5a7c5866eb0113ac6b9139264f733cb9383a838fba90bc5e55ed1d7be3dc2417c499303ff11c78142e7cbf37b147da75f30e8cecdf75d1ba2844db44f58694fff8d303a53b4d1624926253f25fc5b5b32f1703d8b435b473e552b2df39f941f72452973c4b481c70ddc2860b0b90c2b2068f12b3529385b9cf8d50c64947906a75aa3e75f56adbb02bf715e0138663f008ed0fb735d6055604f845a4af7f04c7ae753bb03c025011152ba40f15afe00420349ca9c953c9d33727e62a03abcbeec9a9a9e700c41fcd6b2583fda86d39f69b74d9978bd90e882cfba8204c07697d07dc3e73a0e7d395acc4c1a4acb131f0ebd83d319a3dafbe1e7906084e41de5fb6eea00c65882018021072f4e1f56a18f7d13af92c2d547ebae4a6d2622f8ea31433b0f2d907ea27d9b2574f01c2a231a0f4b11d9d09820792c05da51c9888d0acab51efd49900dcbae832c22ccef62709392a3f0c56c8a079023aa3094d8068f6e350028e9984f608565477d20678afb8305bf56fc0dc1d8b62c302715afc4268fc6b55582d8032e65aea6575836623891a0d7651f369fe984aeb111de5905ad9eb4d52cd48d6bd9bc27faf1aeaa69690fa45f2edf50891237dd3c9d6d1df9a0ac7a1eba644ab9a9b087dd58a5c3b79ac3d379afc96be84a641c943934c3cf0a44214c5cda2bf9a27c6a6caf39ffe74bb7fab57007df6488351e404aafae67f29fea88bcd758351e8fea88546d4ae67d08247ddbdefb490d706fc65d033f9392a41413d0e1cd2ceb271b4325cafd383fc250845b07c4cf62ead97e0cef9d94d682cdb4281ff08d00c7016c63b4d2f696f67667f52954d5ca564eb830d6507c3d0758ff9979ba2275329e121c49a959b4520d41973ad09271d3da42cce2fe2fc89fb5865f0654e1da6b65f188b907a0b03bdd0f3edf1b93765793f31cdd2c085c040e8cbc7184efa3e798ed86456886ee2c677c0c6b3d70429f722f168e5a4a79d5caa621c2d0a01b2f4abd470fe7386381e0daa9b0a667296203c26b055165a88fba169959c5ba753c85a328bcef502cbd3310934295566eeb0ac08fe77240729583d7f4fbbcc992f217e4275779d1a2ca63a1a2f6fa04ebb81bb2ef8a7ceb5ae6c9be5a9b7abb92036ee5fa8d97a217955f283f6c50dec1719c36758407105a783f0ef353c48d2c991ecba3a0b1960f25c28770cf1b311ab4350a57a851b2d7fca1dec2f20ac0bf4efbe19359177f90e3c3d864fd29de3c2492681ae693e89586e40be1f264610de3ee6c3c0dcb780986a2f209480f5fd3235ae0b677cdc337c2a91bfbf5707ac2a8f12bf039d676aa46e6d83b2dc57c84907414620d666b4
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
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$Q/zcnzG5UFdurDWB0tUnmQ$eugVn6xAdHWcn16xDhDWeNxuJN5+vP6iz7dPSoqaMNA	\\xb8cdbe22c6bb5fda265a38b5cbf0f3da	59952956	1798588688	1798588688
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

SELECT pg_catalog.setval('amphikey.logins_rowid_seq', 1, true);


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
-- Name: removed_keys removed_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.removed_keys
    ADD CONSTRAINT removed_keys_pkey PRIMARY KEY (fingerprint, name);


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
-- PostgreSQL database dump complete
--
