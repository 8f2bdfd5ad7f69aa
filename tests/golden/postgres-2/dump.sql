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
    expires_at bigint NOT NULL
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
billing	\\xeb42691d3c604ae0ad989166528f155c1683e9802a6fee03dad599d62812acc2	viewer	local:golden	1798586913	\N
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798586912070	local:golden	command line	node.init	hub	ML-DSA-65 fb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x9ec794cf0651316c182cda9460f35180f279dc884092233c50bbb3fd9b179b21
2	1798586912194	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\x9ec794cf0651316c182cda9460f35180f279dc884092233c50bbb3fd9b179b21	\\xb3be6895c0c366dbdd4c93f2db6d0838148a1c14bbd7f59db433782134e8312c
3	1798586912252	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:37183	f	3	\\xb3be6895c0c366dbdd4c93f2db6d0838148a1c14bbd7f59db433782134e8312c	\\x001b0c822e391fa567d4d55f1db9f86ce42867d5c5c6484627c087ccaa41c293
4	1798586913154	local:golden	command line	device.add	pole-8	key 26904d2d1d592780ba7a3f38b2819bb8172a394c92ff82c1cca5a9a970af6ae9; now verified	f	4	\\x001b0c822e391fa567d4d55f1db9f86ce42867d5c5c6484627c087ccaa41c293	\\xe57352c2dc968923b0687942287b5576c44e6975ecb75f346c6b27ba2b330079
5	1798586913201	local:golden	command line	device.add	pole-9	key 1d9807ff292d01ef959bc4dc36fd30ef85980a163e022a1d1718e36dc85f5289; now verified	f	5	\\xe57352c2dc968923b0687942287b5576c44e6975ecb75f346c6b27ba2b330079	\\x0a98993136bcc2557daff3df376407b0547df848c3fa21190cc420e626ddcd9f
6	1798586913246	local:golden	command line	device.add	pole-12	key 839d21580f9ad6d785643daa35c2c53afd0ff5c675beeae3e0eaa24ad36b198c; now verified	f	6	\\x0a98993136bcc2557daff3df376407b0547df848c3fa21190cc420e626ddcd9f	\\x057e500b5eebfb899aa502ecae7f8a0abf8815ec916abca34cb915254e57abcc
7	1798586913287	local:golden	command line	device.add	pole-10	key 282dcd0ca319791f83da07ec189a172bad69e614409eb5602a2a5301bf50a35f; now unverified	f	7	\\x057e500b5eebfb899aa502ecae7f8a0abf8815ec916abca34cb915254e57abcc	\\xac7d90d694a0272a5b3bc608440891b74c24e95393e32daab615e41fba65127f
8	1798586913329	local:golden	command line	device.revoke	pole-9	was verified, key 1d9807ff292d01ef959bc4dc36fd30ef85980a163e022a1d1718e36dc85f5289	f	8	\\xac7d90d694a0272a5b3bc608440891b74c24e95393e32daab615e41fba65127f	\\x74898fb4abf20d122f1e05275ef076f63c0ff4e90b14f79d144322be7307f588
9	1798586913374	local:golden	command line	device.remove	pole-12		f	9	\\x74898fb4abf20d122f1e05275ef076f63c0ff4e90b14f79d144322be7307f588	\\xe67a341fac46e21443c8c4899b9848fa9d94c9fb3a142186dd8ef44f0ddaf9fa
10	1798586913408	local:golden	command line	device.budget	pole-8	250 MB a month; was the hub's budget	f	10	\\xe67a341fac46e21443c8c4899b9848fa9d94c9fb3a142186dd8ef44f0ddaf9fa	\\x5d9faf8a1f99e4f9ecab715d54326594b6b170acf1b58bc5d75c3258294ec3ff
11	1798586913477	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	11	\\x5d9faf8a1f99e4f9ecab715d54326594b6b170acf1b58bc5d75c3258294ec3ff	\\x8bf3d7d920d92f9f443e0b3b6a9a2e092df60ab3d4adf798164b2eb07dd24477
12	1798586913533	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated or deny	f	12	\\x8bf3d7d920d92f9f443e0b3b6a9a2e092df60ab3d4adf798164b2eb07dd24477	\\x9f15cf9389a9dd2d7c90897f7a6684d7357241461c577b8e4012d76e84252874
13	1798586913569	local:golden	command line	api-token.create	billing	role viewer	f	13	\\x9f15cf9389a9dd2d7c90897f7a6684d7357241461c577b8e4012d76e84252874	\\x2009d72bfd4d84925375324fa61f84f216c83ac138dac3ac213ddf40a46a0c91
14	1798586913693	local:golden	command line	user.add	admin	role admin	f	14	\\x2009d72bfd4d84925375324fa61f84f216c83ac138dac3ac213ddf40a46a0c91	\\x500dc5b1a7d79d94c47d0cf260bccef3631d0c72da7b71c8316fc329373239cd
15	1798586913727	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2026-12-30T23:28:33Z	f	15	\\x500dc5b1a7d79d94c47d0cf260bccef3631d0c72da7b71c8316fc329373239cd	\\xebe569a1948d6753da8c19912b0521a274ed10e99c52bd4a27d5f6108fbab4cf
16	1798586913762	local:golden	command line	device.rotate	pole-8	a new key	f	16	\\xebe569a1948d6753da8c19912b0521a274ed10e99c52bd4a27d5f6108fbab4cf	\\x3bf44c407b9b4e0b8caccb4114f8e52e17daaef13fc9189f43eacaf5b613981b
17	1798586913812	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	17	\\x3bf44c407b9b4e0b8caccb4114f8e52e17daaef13fc9189f43eacaf5b613981b	\\x31d262bf736af8d1cc7b2f6b4c81d2ac33c6222121296c7f8aa931e1dca8b86a
18	1798586913971	user:admin	127.0.0.1	login	admin		f	18	\\x31d262bf736af8d1cc7b2f6b4c81d2ac33c6222121296c7f8aa931e1dca8b86a	\\xc8822f0b592163b31e0d189ece0e54171b0fd2d7bdc442e3169adfd3108fde87
19	1798586914112	user:admin	127.0.0.1	account.totp-on	admin		f	19	\\xc8822f0b592163b31e0d189ece0e54171b0fd2d7bdc442e3169adfd3108fde87	\\x1e3ac35a09bbd666e7f2006c18f6c85f7d6ce4ea31b5b5935454369ab01a6309
20	1798586914315	local:golden	command line	cluster.invite		with the hub key fb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	f	20	\\x1e3ac35a09bbd666e7f2006c18f6c85f7d6ce4ea31b5b5935454369ab01a6309	\\x03e08b43b99ec3496947374b522145745e9f48b18668f4f82380e39cba9db050
21	1798586914526	local:golden	command line	cluster.join	removed	member key 7eaf12160f26274ef3d3c368848dfd3933309648f9946206502cbbf0124a4f45 at tcp://127.0.0.1:20245	f	21	\\x03e08b43b99ec3496947374b522145745e9f48b18668f4f82380e39cba9db050	\\xdd35d69a42bb4b60ae34b85acb0c95ee92bee1bf735cfe1e152b46126daab920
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
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798586912	\\x62d334eeb523ef84679165668872d698	1798586912	\N	\N	\\xfb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\x282dcd0ca319791f83da07ec189a172bad69e614409eb5602a2a5301bf50a35f	5	pending	1798586913	\\x7fa7290845c90bbe3277f6c16b53cc0f	1798586913	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a100dab1b8e3e666e0f33e042083a7d7d19fba405f414a7e6ce750bdbe5aa299ea17b585e42b680413affc44bffaa8cae49f1bbe86dc558a88a9addeaf7560ef6032acf3b2d444fa6e2db47cd0d32dbeaefc3c51430896bdabae198f48f9cd10996fec2653627e2696030382a8eccaf1d95ad48b636e687d089318b0cfbf6e9d0e1441c6b33b596ea707d52ef458abcb095c25ccb64ce6f5763989821909b89aceb4ca32f9d8846b2c71f987e63dfd8b9c063167cb7bd9f2c0c19b764908651d483cd001ae5be301ad8bc6765e2eb10601559781153a9f8ab65b97378aa1ff7b6aa6e8b70572888d73b5b9d67343005079bd4ad240212f40d46f3be3fc9066731cce5f563017211640535f141bf92076a7bb5b2e8299b2fde91656cd2c6c576450e9525f2dc7ac4fc76de75c27b5b5f8fb4d1e60ceecce87c0333eccc3c3d8077084905952b2a625a122d6bc52ff317fbc19f7d3e231cd2f0ca39cb430aabd5543e8a6cbdba2560699991bb7cda8361de8d321a738b6271a1ffb6d57e77df0730855151ae09b3b6dfa89b883374ea43ed57e2763d978847fa2b8bf8d0e1abf97d567065bdc2c912a3083efd6201daebe0dbf4ae39c727738a7fa5ba9cb06f9b43c29e594bde7de395244206597d74c9e08d6aa27cfe3047cab7224c6396c1fef9c5c9b52e12991ef1def0a52707b362814b9a625484bc755513399e0c8421ac675c45bf67743881d99232f417c5ccf88c9b90c38983b007f86b4dc949b46f3469f2b8f819cc930f367e36eedeee0895de228ed36f83bc117545b18f1ace725db07cb3cb7ede9278a91603ceb53e0880ef23f74ceb06ba4c221e013eb22438e795a21248f7ce01be4260dd44a7a5beb3095f344ccfc1edf41484fa29449141da68fb7b589dda70c3137a44213625a56660de908e4c7f6d9897e9573f18cb73c1887dcaed68da81d40820c7ead4492bba9706a47fdf1592121cdacf33a78ec531c42f6cb8ed4ac68b296503c9a1470e8865ea4e1031e5677a901467a461dcd7ef35c8fee6d69a81dfa5af5001921e797078d50a2646251a5effada26567917e7c6a8160404b2da00dba4439949c45d4f05ec2bfeb5eb9900fbfaafea1acc78733138b1f1577a27916438015439debdbb4ea174a3b4bf024c3810dc5c5997de5674f011d7dffd1105b834267a3d95584bd04e1cccb6b065352818f42fb80147cba4ce3f96ccfac8c460c9c5aa838c52655a82c4c66141cb67191131655c1b69c1f41722a66552408b1ddddc4e5f9a32a640d35d893053375406c017a65be6ee07d1923a52711e2234a9dbfa0dad5c37bb8af22c26f3ec6a786a6f75ebac58b5111845fba859a5345045156b4e505333aa5547af25d1e4d12435c818ea989189d0bc0bcd068b95b80624c9f7599a9c83ce7cf5eb33ca421e749cbe6b396b9ac813d6759078be49221177d9d59e58fcf1c5002a10f571aa2eb025a0fb17657fd00b2a23c4604589332c6c4d3cc472273013ed1a50607cf54c632e1804e033b819b2a8f783d1ed1b4bac48ab5e6524c302c8a35e060dae63b9de80ee545d34286d351c4174770f5e3f8f89d9baf123271bba68c9b06f0145442b7dadeccb0e2a0e4dfca5610837dc1ff5b7ebae923fc12716ff382fe8b5b6f8c6f49402d5def9bfa67fcb0d8ec1938fdd64f3aeadf7f5793193155210f9766a4257c8b6da1908e92ca4353c3c77295b3635903099e0c25aea4960f520bd3b72b4a6255874558934a820ec410a6007f6f37e95e6b03aa4eb67b01fd3580c33740a9e36aac887c71b8fe9fba8bb5d401ce2e8d4012a46eb61084b1d25c36070970f0d4bfc6b712d140d25c55af5aeacdd623a000b2f0242b1d1748f8369872d13ce39dcba6dda09ee63b540b5e40634bc76b2f58abaa12b0dfa6794f9c5b9e1fbc0058e97aa3d20adad74300d06eb3e6aff89c106928a20066e2931739629218800c432b00341b58cf87674cd422d0235ec9762a4c19bafca48d2d338743a8b435aced82732483209e1409a4d7a42ac1d453a1ddb76e0417464472ec2c3e897d386c2299348f96b88588399b91881b027e7e47d4914c6e578db71e13f0ab9ef234c8e0f9a10ab13c5242d2ece803f1ee4d4927ebe533cb02ecc653f4cf8880df21d5be94a3ad6d2f1e398beda15c349004448380b3ed7bc9270439e87334758ac458d4653314c632e06b3327620c0d873d939dbf25a198c6cb85b357f8517746f6c1327ac66e3c5b3e6d8d3272fc839b49f08850f83be8b6a86f1ecd756746533bb361204102ea1688a5c3c26a7056b0ba59ed1c2daea88ca8d1dee5b3274093248e5012ad2186b26cd147b5cf507ea718ce56ca626d87d644d4f7883526f0076553f153d5b2db96e07f72e6c94e9fcaba8c97890bc863bb9c4226f1e55c9139dc8cefa94d5611c87214a6cd90a69d08563307faa68e860a781ac0137fea79a04fc23eb301f5a3f9475a5104c221454c47a26fc53eb5d17a9db3c8ee665eb90c904d9dae193027db53623de8a472dc801e79b7afe83eed718cabf561a3dea06b33134ad4738971e9e2f931cbbaf62f02e613ae05ef0f559882c35c4e8f5625c35694d79bf611f4aae92e13052d6612e1127f69799067bab0008c29f287c3b2394ac399119155f6dbd5909cc656cf283fa8240f59c31bf07a95d5e880a1b4ab320ccebbe55b503ebf9a65c7c35f8df06ac676b5637c31f8bf583bab4bf6189a042469f4f42404a6105d8b6207a	5
\\x1d9807ff292d01ef959bc4dc36fd30ef85980a163e022a1d1718e36dc85f5289	3	revoked	1798586913	\\x103a3d1687ce864a3ae75ca001192c62	1798586913	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a1000a94f1eeed5bd40415ad5d37906206cd74f5fe1c6e3d07f4564b74a580030942550aff07cc5fc2bcc188523c16c04679831a6f222ee823fd6d1bb811f35e8b834fdb603a572d4af61534b333b67348f96bac47e37d1b261673bfdace3c9ef2ca058d0bb06c3d4d2a2aa0f01bbee34660713867069a0a4e66a0c4a118a624df7afcc256954cbad499d9aae2fac5f18a1c37b4cc4867df015f660dccb84b97434e70a9d3cf789f5160f953cd1d4f1b149baf28255951f46915080504e4bdb9822a00916ac74a4aab7487d20fb47b99da1018b70a65902fbd5cb65358b280e9fddf43638bc748a230a954df727e36479e6e95f3ada28c6a6af130ac709f078519aaf39136004d637c1635c97483f27d70bfc8c3fa30f9f7bda4fd7f62e1ce70cc12487a21b248eafcf0f9f33223dfb7cc9245dedb78f79c50406ab24f8ef5dee7c9cfab6b9d7d80792ae746d5df06d8aeee685a1e0f32729c52cd33a2c3b7efe8d497670fe9c70e3f0843a27011d080165c57ef3d64787bfe7bf5496258d567e6b5669d01568971a7970610064f75bd6a6e9e5f685436905db5952fb65f877820a9e30e98af1d64209c40591bd7a856b67c481cc1c7df2d05a2c36f04fd14af2cda9c319456de44863660b26f2c48f55191602be78515807fa22f431d0c7c4245c630c0fa5e8a8b22fe2f3f9be6d7e3b680a013aae75a27008b15bbe7eacf321ace800921e22fbf9187b1e466a277414f313b5f8b852edac80a82fd986ca96ec4c87ea0fe3fd3a1b68b8d1179839f5a4ecebef8b68bcaec8a6f76ea49bea0d8162168e6abbd6ff780b78578a43050cd48665703fd11af9fa9f8f162499a5063e2cf52a6e513f39e67a7abb9d0974fd022bbbc8474c5563753a6ada002828e8d2c6e9e42c9b4f619558e9233e9278444bdba25839b8a42d0f9b9fc40170a3884f8297e50d94a16211b87dd3fb089b3b87ac900d330469bea46a791ff713e7005f03b4660c236107267276e9668e91bde2a3cd2f52ed25b2c79019d650f8b64a83f0a056928f6cef59a366167d2081d51fd773cc317063b6fb704569a2b1edb262f04969ba3bc85d7d8fd265998db1ac959cdd6faaac5d5a6e68e9c1e1202b906dd7ad6c9d68954854c0f84db02027e3b770e9d6733228f69c20b0b159de7c8ed13a833b6aca79ed469c0e2b42aeaea8c4c0a4e9307f5ecd2539284d66f4eb62924635c02dfb4dcdb63eab0773dabdf60283986346b77db3f03043fbeb9723a55aa13f4da0d4fc456fe39972fc89526acf22d63f746be5de8aa9a4fd1aa71536259cd497a6249111fafae960bcafdac4cdb39fbbb1abf748c8a4ccaec73ec006899da4259a89622d1a5bcc2a39edc545a79ffb304bf842ce8f7b8ca5f71e52beef15b16acdf20ddc5f4c440a6a25cb395fa0e137170823fdf26a14284c8bc43f8a47695b87a05efe6880d08ec409ff21e7d46658076a7af92c3a14e96f26f365eb3e18a8e52d5c46f4ebf7d652f5880a425054350966b9602b4ba0b1bb8a2c182552f7b5a4d3a9accdfce3fe948558d52294cfd61457973986981de663a4873ae7829f369e97906d0455176e25e33092bd0b713c8e7974b55e2413adc30befe804c1a127c8318a9b94c6fbc0fd9e9585b7a1ce242548a5b2b0fd37b68d04bb2e2f9bdc15035307365285632230c07509819e9f0639f3529fa66233a03547df80601ef95f5b77137e2c0f054a0a5ae305392185b96f3dc702e8698fcbd91f16d511c0dd006860eeb05e45f1e8c4df331e1d96680d5127f3b11beddab1abacf8e48acd121f5af6a121ba9abecc89d51048e9117b8c28297a052845931109980f777ef1717fd07143d3f96a05d29ae81436a3d33f8761b10d6f5595cabcc42933fb96299542884cfc3fe63389db989ffd62539c383a5cdd2a24e92e980c800ebbc8c301d9649cdee89fb0fb56b5faa3082d9f4517bf3b7f878be13cf74be2b0925caf84926abf6a5a4ea470e9a25ecb0da9191049f57e090fc9388296be41b3e72ae8075d55e50263c97109c49dabde6197bbc202afd801f9e349dffcbbdc09b17d19ae5fa1b9961dd665bec96da739845ce17e6b857deb2ce3dd1b30639a22775dfd6843110c1f06490b338a0542635d047de7130cdca09f3f42bc7bfc0c1dd25523156ccb98a6a7e72425f38b4ac9f2b346a00edd70a60fae88ba8d590fc037dcbb1e84b3652493c7203921bffe20267532506c8dc34a03cc5352c2a0f71ea90bc482ac005de3daa63a8c3206f666c42b778aca9684d2766b69098aeffbef55c83606de3ec7c6d2738ab35093c997fe25eefb69a2047582b8872e9210ad4b120e777259fab9bbbe8153fe8077940e285c879a82ff8618f68fd18863bd6bc4b1cf755b8b784e3e29012bebd996fdc67a67dfa28776c0148f4619d8b15dc6d35f03269be294b2d62711a29023f3724982fd206c4c8376d99b5ab1c883350cac1cd879564abe86bff11f44633f7e0d34c3ca47753fe6bb67fb1840e98f56bdd9d2820f78c7ce6f4370eaed02b8c1372372d0539de3a8ae73c6f52b6ebb442adb2f13eb043fdb45322f3ccd8f2810750ee2441cc9c3337a6cdd6e68490d6641c97ffe438232278ead79704ba02390b3ac4f1a75b6db956f094181b0f4d49152d359912522cb894c43acd4df2e355c6f39dc8eb308b76b05456447e648f72c22e830170f7de544dc80f1c810a9f8ff82f8c37a732556125e39bcda47eef15d80463ef34fd7f	3
\\x26904d2d1d592780ba7a3f38b2819bb8172a394c92ff82c1cca5a9a970af6ae9	2	verified	1798586913	\\xcdd44094f00392c4d72f7ee60c706eed	1798586913	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a100b1c72bf47b2217b4fa66c1050fc6cce95cac1330a1873dff29a7a660998cf6e87bb33645bc5e680fac4a894dbc825879eedf2d9695b4169831e770d3ae97954981ed31fcc7629bf5c4224f515b7481085a30eb8bb67faf92f3f131303f5f93f457162321489a6fabeebceba03c39376077004255bcbfe67bbd42362bdb8b4c99fe99eec03f12f6e2c289fbb06b8f9d9b336154840828048f133b40cac0934b6abf64059df36105db6beac48974dd994ee9a266a8b702b95e7b7cd26e7ea3178e6df08148f4c31a7dbce361ab564a9c4509fbe86fc9d59c1151ddb69c115afe39440a2655113b6a69ff6651163828b002963341e2f5700b1723bd55c10c0c277edd09109407ec62fe4944de77c32f0e7384da2f4747b9b2ef957d080ab36f682cb464750f86f8681c4aa6bac5361ef3ea055a6d884238c89f5ce25b3417bf1594f7802ddb6d6a9f49259e5436cde3573a22cf45ce34c0135326a25943f896c8b95ff7df07abf9e7d4a82ebb576252fc71032f306dbfda9e4d07a8603d01eecc7551733e0a34fb61945a8fefb73703c17f840ee30282e5b70325cb1c6374c7c027a35075765816765d45b54d75748ab8cbf39e8db6ce76eaa2280ce71914cf9014308f1daa1a3cad380b0b1d01c12ef91eda31cb88975ab19e89b8a560748cd07cb0a2d5a37d3d642de90d2418913e94a52b5d804169029b7c07f699af4166ca7eb08e493726673742c3d6b3431d5f03861e00242e239b0f9a07e51546bc1ad21f90b4d86475ae024e07c9923b7c09385366431666c82afe069f4b498cfd4d02495dafc1f9857a205f4819ee6e0cae7328314b43cad651443a9b5bda1ead2f1d409c81b15ac6c56c8f649fbeed2e621b3b83080bd547cb6229a7a52a9deba3528f1ded446383e11ea1bacd630d7fb7d099281c580c3da590f1ad2a401469d3d4efee67116fa689819c6f4910b30c4b4994cb8f68c75ba9e17fc0b8f7d3ea5bf38a4dbd5b4816c331cbf9f1e662c11b20ccca862595d394258dfa20a43b663653eb79948ecc9d0a84e5feaefb342e7bade3f0aae24ed26396c878369fa3eb1e2126326f190653a20a749f6da267637177e2c467a2c58d3b582af7a4d6f028aff7216587fe478f4cf24180adb5246a3e1fb30b3b85749f40214af8814dabff2b5d81700804319e828217c271eb424ed81e12770977e566db202cc6bb4a9591bac7b9285bbdab24bb8f663ef5bd687a1fd36411c19d6b5bf8c7bc0f3e52085def0626d2db548bcba097d9c0214b4c3a284fced2d65f437ad15545f416c17ca9b827927677044922edee5e3873ff75618d5d15da38db4d375c7d95ff66cafcc00c7a9d41885824b76036fa5aad04e0472e3b231c26ec6b460c43e49a29c4d76099e74ae0727ec4a42bde1539810f930516b0dfd1be61d22d6017cebf1d5b198e92c913521e89019b75f6436c9064098cadb82f198959e251613f7a2532ef0e21daf62ae71eb560bbf885a96be0fee7614ab05d004bddf20e4a6e728271790145645c118d1b7743bdd902069b59cc6848b85e925c3791693f06e93ffbceb0b47870490ca2eafc4da1eb80f9bf6f4522aa4fcd9d5595ec8b879a76c633fd9f63c51d2910dd807619e250dfc38dd73dd19cbbde29a9ad825052950a2f52f62c2ba43cbd8f1109724b8227af4512c5425655a6fc8fc8c1ebe607bbced63a0fad0bbd726ca5bf0be90b7a777e7a72c21c7f918cf0271abff62658d92857454f454e3ef3dd41dd42b27cfb6f09e982afcc166d213f79312cd389759c7ee66a57e449e5a97fbc78098d142fc960d279c6cc8842ee0b9e0f1ab3099439703caabd3cc4f9b3f6a362c8afa3d1bd162b513324649a16c8a87f7d278b01e7e33ca68f6f5212629cb7be966d6944a0c5528787f11927901ed59cf3e3f7d944331b6e65776ab5724e133d929876639c00d6e04732af1585e4e28d4f1bf5b3033c2330edae178d0e107f4857f5171598617520c3ad3e9a5fe62ae07ee7423f049b398ec20712d5444349f12924fb9da14d4cc8a5bce1baf1fe97546dfa1139f2c703760fce1ff9850882c9bd605da318a454dc6a3f2ab6ffe448d8bc251b2f259429fc432a9327e9cbe3559b69193472699e8892559ac39d55795c021d76e19937c240aa6ba26c0a3f50fb36507700b78cda25a94fb4527c1c580b9f2aa6021b93709a06aa9199c43fc1c92f0ba867f8a7525fa6c3113a0a936ea721993470c2eed24a677cc9beebca10876ca0d806d08fe4e1b14e83be29c580fc3552af0f51888f77ef2e83d67f353b8914e4a25950f50e64e66ab8847ea5f81ed4781dedad920004bf7399cf3b9220099645d5d96efb16a24a81fef276eb16cbcc4c96d949ac3a922d97b99314dc297f56e9981efd1b94fc67952c7ab8f3c69a8c943ac6e1c4bf373bab1893ead65749c51394d50c0d64ab6781c9ffc89b42079dbb6bb67d9a9117474863d699172919d0bbf7db7ae9c37b1dce3e2f416393a9dcfe428b9a11a6c504735c478501b3344458390595b8be121505fed7b61db5904b2f91ace28f9b4d4fa928f5314c30d74138eded826270fede0033ec9aa58766bb55ca6ad17961462dceedd0a39a72f92b829a55b65067999e6a9a5327f5e40bf65a61968a7bafaf7119dc1481d2c239d16a228073ec1941ed9ed25168233e335bcb7ac2969645dcb770d201b8b2294fa1164a90485891765dd2af96b501c8d3113582bf43c9190f797c721fb2da39	2
\.


--
-- Data for Name: device_usage; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_usage (device, month, from_device, to_device) FROM stdin;
1	2026-12	12098	16420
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
1	\\x2851fa075ffa24901422be813514e9b0	pole-11	enrol	\\xfb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	local:golden	1798586913	1798673313	f	\N
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
3f5f1230195f5dafe5ef384f4203e557.evidence	0	\\x416d7068694b657945766964656e63650001010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361dfb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c00000000000000000000000000000000eeb5d4c5975de4babfb742f79952278d11aeb6d887c953c6bd4bc79580a82c957d537b9599590bb53b06f6f6b409fc084fe0413aa2075b9a0fd59a15eda44b0c796ad11c4dbec936402739f2340dfbc60bb265a7cfb2ba8f6cb310dab6df924d64055343cb7d1595cfc130185f969fa660c08dec09f478b01d869957826a4bd949ab9bc07fd42bde27b40f745a118210bf796434d48fd8025f8b5195e2987c8e15805a69636c9827447270a952b770493c9e2c1cc2f4cecbaa8c3cb218d9b62067451f0df3236234b11b3666b2b9022114503fd878a8c65cadeb4e6739b5c5454df9579a812a34a5960b52d9b9dad6717af114fb1c4028ab5ec6fbbd9a846aafbac281479cce1c1648113809d578a27bb6b3f1c4bf68c990750989a522cd2736488267c232b2bf0a2a3643c6bd1344feb1799a956dbae8a57dc6b7dc3156666368a7b36da5c4cf0e186c8b6b19aa1890fd46b137881e480504cf7709736310bf501cc413a0fe3a4e9efa56d176c6293b669bd89950808200977dfed8c87746cbb5889d9b31bc073233ca96197840b024db848b340d398a7236f87e56b156fd3a8f5bd69314f35c94e78edc14a66f195188ac4fb8b667a34a796b5c6b0386499f253b6b206a93989268303cb42927258a5dd6f8488dc42368b8780df5cf47b494abd467548c2f2ce1b72ceac1f616521bd989173422db924ec91693c694004f4abbddb026bcf318bf3576ddc67f22095789a477656cc4985a0183308239514b5d94b6cd54ad8f82172aa56951e4447713519d1929461097e2cc87fe58220386ae40b645741627daec54815711b76346fc66095cabcd49b219fd81b8343462af9aa510a1b2b70302ac176475290db9fa7a823a98e29abe58d77e24589b488881ee5b78d187c8284477ac7caa3c771a29445521027c62d4b1aa20c20c8549c6d805d5926671e441c6b8cb69533518a711c308367790690d8a5fe3c591fa69a6783c1f4b0283d9741a72e55673d4903d56113dac07bb38841efb283464919e0124c113ce1c8a4b7ac0a9f68c4a6e6b3a6ee6ac32d200c2b82b66600f0fb802e30c01d275caca603ea6a7a9f2d308ee479448d808e0d8167ba27f7f8a0c5fe6266615776e3b22745374cef864d5b792a45c6261b7b45c157be6e2466a07c3129371c4cb13d288b2127514dc40bd0b3540883001ed1b3f8994bd0a8564bb0726306856ea76c1481c5574c52dd9388eb3189ecef20cb82766c03162bf260639fa5647986ff826367136302deb38fa26b1eae0622a22754bba345eb43ac8d10feb32606802b86bacac2ef3a80ba4a749015880ab9a355259234174edf81f63e6c545994299082199c2beb098cff4773d0da21d214cc9dec726554524252028c5a17364d427bec7a419929afff79b0dd22e1eb49f279b44ade9760526a1fe3c68f7e79daf164fc3864849e7951be868d3aa699c638a8877c0c17366bd67b8ca8a1aa49c24444cad3791609b4b121dc7bd7b9ac4f8e20cc0a7a6eb1644ea503f26855b4de46b962223cb67ac42a45889c21a465577c4f2c3a9cb7dc88c15121a98f4b74180b74c3f85854e48ce4dcab80feccdc84bc24d53125ce24abd55581d7058b9245c282ba34110be62c53f541ac3031b0453d4578a3d9e6f7e313fb1f64ad5ed012799520f983a9bf29a8e81f832b7aacdb66d616a223eac755b757d504241dd5447c41775d4bba4ac757e97fe13d390f623be170115519da3a28ceabb756072c2b51eb7da42c1c6dbbc0b36b2bdcc1444910e58586c35f1f41343ce0b66514a28a2b94884b5da5ba7c04a87563e11844f5df3b02f67f6caab2cf8d830e3ede2bfd0ace1d9a9241410f92fb1378ed13db87f78e905f5df5c2d19c04424dec630b3683e64d46f64239b23859dd149afe95776f83a6fa1a988d8974f703f23557991a9dab25d53c93c13f58fd986e7eea81e0b886ac610412dd9842193e79266fa24e642ea89ad3ef3a5e2ac67d6188697b58bd5ea6babe310e273b9fa1f528dc943076df856008c125945066f9a2305e51bfad500ea1f701087401c7cfe9263ec07eaf27a25c0806f793f2d5e1e6fe9c0ab676ec5163a7da7da4cdbd2a3436409252ea0e4770581c093c832cf4bd0ba572ff56b77c7b0de962c5bcf40bfc613503628b92f3448cbbbf6efb7564726b17e09728d6cec1740c289c559eb1f492cafd5bcea3351802852db3750b763a141716ec39514252b4dd8383569779e7b0593be3e06f1393c2622f7e579961d506e6cf6462e1c7542c7d0203be0faa55d479e9f79e02a4326de5255ae5d5deb4eee873dd9e9c9a8dc1a1b526af891067a367a36f25dc63262f5ea01bf29d639c3a45c2aa96e7ec955a759d8eaa39f56389fb97c3d0ff93b50df90b1d47bdac19bdd87177a6b9dcb9961a15a9510373e85a9314efedb5df2534c5cacba2c422c06228811e72ebd7f103baddfa9d0256cf0217bb788439eb1036b120896f2a7389a19f80549034e326c47433734738434e1cf71d1ad5b489e181fa9efd76a5cbef3e97158a2bdeeff10640033e5364dfac8d29bfa04116ff6ad3e7391c960b4adc52dcee13b8cc85284bb7b618a193cdfc446a97c4423eecbdaa92a5fa71ffcb7a3025cc184da146cedc7c6c82c9c87674ab1d5edb0b89cc01a1a165540be4d583059cac124261082c7c0e6e50e6175be277a5bb096ac8062c46060830544e8ae69e7419985c134ac1a3a31bd1019fab91cb20bb8faf4f5cfd8000d734e7e53f73d5862cedfc228573879f6a4760615baadc0aecd6734db16a1544acb7cb35260b156b2dd21617dd70873ce1a37a9ea41f4f27008f28a58853229f6617a30847890a55c9b3fb689059b1837d2a8b2dc0b22f459d9f75b36d9a751e8515a71ba98ac3b94f6688d8305c5fceb96026c2fd2542db5f2662034f15179a83e27e1a58689c22047aa44d900d606dfb9462b2b9bdd3dd2c38a5b5e719257e2b7adc4fb77c9006e4302f9007b70c567ba2fde3f1bd0e5f16412901719b88d6a0cc67c64da4c6bdb908653c567043c1b661af540c4a9abc93810e4f79f4f15c45961930e1543b718766cd6f06ca368690a529f4f05bb8bf51a3ef0eb7e16638a6e4843de98b2dbf77d565398c2be6dc90e195bab5f7fed5c014fdfc8918cb5529b072e58a383157e71b7713d6ed4e80a53ea1fdfc844a4a1de0807d47ca6bd7ce8409c134a56194da66f240b088af1f1bafb1e7ca421fe0a4aad9bb37ff64b959eb01a654e91697736ee3dae4a240f7f5e1c43dcab215e9a903b90defd2408f646a0660636096432b74de5c1c9f7b95bf0f7f92da549c6571953f99f2c106b82fc8a8f067361cafc67d47cbc0adbab9bc1be06c7f77179135856e9070a7a271fe0b2660e497b6f5c4715b870132e862923114603dcb0533de107f7423dc2a5a1b24b66fef40f47a7e237973f66e56253cea5ea07780291e65ebf8551be7f3056f6629da3db24ee9f21b635895c816403a76b144701c4fe0ae5b9134056d7f35d8cd4ea08a3b59dcee4687fa6bf9474eb93ed6daa2b19691e51b601ac633f7d432c7975b71cd8dea2b28d1c0e92015ed9b1eb4bea9d48aa73636b20addc7cec891bc042058e11ebe9bba88a3b1da9ed031ad61438e909f3821fbd58933eb402bf8d112e77b01cb03027bdf18f8aadaf900c8359aa8daf34ea317011b19e68a8c0b93918833a1d491766ee5090b3fe150a4004b311a060fab55e7f3ba8d9c139b31ab8a41571d33ae2b354d6488e1ddcfda75b0edb30ca599426c2579ce9cf725aa2cfda1dddeaa812a07a58134708aa148b212834b6c0018743b934aaa172377ade411136b864c10482eeb96fb51726edbd6bfd0daef74f305ffb88be79f9dd10453f60fe906717cf2a838670da86327cfa1e59ab512c2dd7bd021ca3f8497ab96129edbc054743f4def591cd0462dbd576b4da380cc650a9a76dbb4bbfd70782013004186f337f25251e65573df0f0a7909e28ff1aef8830337d9a3df6e4fd1df8c5abd430ee04516a84e4eb95f1250d7378e00b5f394ef1c3fb3a2d26ac9c0252583a6bef57725145a931e4d5aad88f92cc3ec1ca71d29b71b2d2ebf56b8eb3bf5b3c850967a9383d23dd4484068edc5655c2373394924b245f7ab9f0a26052a79dadf18ec969cb51d1ff6e5bcc9221c48b369805965090520040654a48d3895408188b54a1d08d1977f30a848b72e96c7a7ff332673ab6e55bc3d104d3a64807b43de40add8de3ff8c3c10725d51cca9030cbe15799639e31f7a5e630f74500e72087dc3471308c17319488820e8e40148ab3eb3f0137734a949a61446633d99b143f08957aa646827efc0dac39910e75fb7571e008e6d3257b40365a70546b1673ec850466301031f9e0cc8a97537bdb13bd19010107bfba09d5ee65a176a67f97502c9f3afdd6313be4c3a7d9f15cf3c53716a8c513f12ceb231c9120a0f2c5f11e8ec6a8577b5fbe629737037c71f5a22721429990ad446658bdea0ef1145c373a1e5f5e436b405445db9b85cfae6cbae1da66d040abf86435050c4bee77ad281a9a25715014f022a73248c5b75a4ad05b18ab4b10f2cb1771bbb67fe3d60cd3d68a2cabd32762138e8f2e39654586a84c9ff315b38c747242ef6abdd249eafce119ec17478b551c93dd5108248a582dce41ba8038ed76342613c5c8464d8736e326532d37e075c504515cc7c1baa2783843a9cd6ca1f66b1f9f31ae415c5a5f486dad8bc063188a9d92654bc971767b8a7d6bd98517017d5a7658219dc2fff42e396271896bb5428f6e9d79fcb7de73d65c210b16392d844abef785545103db324041068648cef280c32b4b96021c91ec02b671b09e06acfc6d5426572184ba6df6c9dc7c465c620124c1d8d6a3dd7243d3d41adad6558bad3efea3683a424c74d1a283ae0493cb9797c599b09ce70992b8c63ad2e79e8273b8188e450ca8c61d5faeb6119f0204d69694aa97f02b1dae4a9a9632100c584c5ed48abbb22d5e7cca147680301f5f2bc2a724d57c41330bcb8c3b35c8b12cb00c1ecee4906a089b8aa58827099f39b04fc57b76cb71d5f8da0646596a8375202a0361d05c278b29eb17a068126cdc756a2c6f4447281056e974066b1662fcc925d7bc74e8183b7831d97e6c35f5cf9fd991930e950b17b86a9b6aace5979743df261ad19bc7d2332fa8b4dbbc32c37c5173a6dd67f8f818c3b09a1c33f2042ebd657ee6ed6a25833b463b9ac0c706f16b11dac5f7f6f6e964ed96ff20bcb91521f23268501a82d38baac37a3b68d44ef8eaeb0f5f4d92258054e2181fac7e56d39e20c9c4f0e71d2819bcb939bc928222beebd519abee2a08776b47ce9297de9ed73d8ce3fc1f94b69ebcf4509c7b712f95abcb2821109c7ed70aeecd5c003a2d91bc4e9a11f4db3e1a7f114865bbfec1b2b2d8711bb00dd11cfbf9e6b3b268573007fd5774e55556834f2e293da48daf340fd250e248288a7b389b154c41236b7a9a2d61d14850687b671879c9a7ff3edae2abfa5c9a561b5a38a4a4b52a496d6b2cb38d5cd7065242aa799c96948437f319cd30a1ff1852970f34cc81bb071b9e8defcf4fb5091a63804b68e34a31a9db67733de312ad0bdb97c2093b5c4c9eada7257d1b48d2eafc6a499cc77ca91a087cfa488ceabc4139ae61858be4a0be293606824c208c024a1b9c107edd7fb518199134473fc5250b6291cf6347ae7d1baedf5ae0e30ff8aaa98c7a261fe5d5c64bc12f39093e22be3675a88d526383dc940dbd6c432ef3ac1663655f8a367f808036143c0754299ab5e77d70c8d35408a48fcecafac30cf9b7164759ab7c7e8685982868d7338475d58fc39c737590fa182e4f6a4e20cffe0e64b7f0575ca4ae8645c944be8930cf72668e2a75e10fe0170a62931b8f8a572f9492bac2532cd66fc6a73e3f6b85e1cd929b5c8762180ea44f360d6cf5c11ec3ff7668ba8059ba67086503e02135fa0c3b4c38a2dff0e398c1d0e74f34873fd88c098a8a826d274e328e9d0a86044c2119111d1d6e5f2d7c43d25912daca5be4727963eb8dd7907c1bd1a121b20d10c67aba3f57d0776d68c706dc90ca691987615688498667bd523f8bafac243cd185cda1aa06a35489d11f761c17a7bc6e763656ee7af7bf1a3d644013490c1a091323e03ae969302c8e7d9bdd588d5bc973230bca358a32a14e7fb6202bf62dc253234967fcf860770ecc30d07051a1ad6dd4c061d520b314638eee199b53854596edef01de65013282943d355495a31d3d6f65525f3a8b3cf1428920cdbc86acb1b1fc0cd289ace1c1d2b32405972cce5eb0405495b5fb154bfe7366b89c2ca25399bbbbe174ca200000000000000000000000000000000000000000000000a1013181d202481b0661fb2673a1e75378b3f71308c0fb672d832ba425151d4b471b68fafbe8506dd7c2d29ac9305c8d33b9a3c57ee843c317c1ee1d4b9467b2042a2cd7f236bce34b48a6fb76b48a252cf76f94576b7c2434011594b1f272b3bf3e5d64bb16bd543d6cbd2d6828f4f6026a6023820466b1328df6da6f8a951ba221d143bfbe9a884777b770a25039f4238bfc3b4716fa49951557de530592a75184b7da8dac3af097a132c21ab845e456d6370494cc8c38683c5c126c8466dd7ce5c891cc2affbe5fe8b0811cd8ca66afb4103648f89947850071657565a82d214f10486f34e58006be19c2ec57ab6512b1b55fb5fa3d6eaf1e8a7f72dd7f3d017de33da0805042b4eb91dab6237b3bac951bc92d0071df663195fd3fddd44338864a6eb7d3d150a620d6434295de63bc3fad300aa5abc5e9af4c18bdb641564931634e00c9ef3f40a9899de2dd9ba9b3f607daa5b9043f187a49b162e545781d90fc9a762cbd5e6760ef2b1c568a4d83b08e00103030bdc6334061d21d401de4e9666e303eff8587f83ac9c4a87bd4588246f9c2918caa2d998d53b21e8ff57e36efbd60a474e0f487a2789ae68567532c90ba41d43791bf7dddd708e66adc88889f77ab45cda4d0b9df055a2ea6e345c8474c9773571c6c17b2a712996cef24c22eab1ac5448512e010ce6abb6a780aef5a896d0ca506e8d9ede850279c7df389ed4e9499ed4c8c7fafcaea9962296ff841fce906610c7c13a75332c3430c6b55c0e8634ebb058c54b7c9cd6aba8ed14db9bab9f45af2c6a309e4bedbd164f37115cc875a82c1b801e98601d556eb7e7e55d5ed9d6216dba3bcfae3a7ecdf102813a29486e4e1a08cf3a305f269d25f721d244f0d9e519e9a088c61a30c63f77ac97991494d56c9d74870cef1098f7cafe412d059bb8dc8a58a6a64ccc90e114889a97ae6f621dab5671b19a31033cddec97a47b47deb48f924d7b07866a28005e1682f5bb1b3fc433a8c5bc2807157a6b58890cf1217120d41fbf8079cd1aca1f0443885cf850ed23e9be8d4d1ab8ab7c1bda23ec23bf4032d26b5d06b468d5c258b0ec4128c977f5c9c56a829bfc3456be1ccca46598f88fe2f6f0df4f5841d049118a915564bce2dfdccac3f0095cfdd74bb7dacf92f9eda067f6ca274d5f0875b034ff87728c30ece577577f4d5195eb489592404f0b1397443c084ed0c14c73e65df8cf9953fc4c5ee0624d81cd03c090db5c1fda3ae77c3f07cd79b265eb994710c754bfcd832ad246f562ef98199b50675406fc57ae7a5c0a6ec78a60b7f0d1108b0c6e6bb46d5291beb3d14f60d1a7c0245d858728fc11343b992f000536e55aee407841fdd9620e416922bd649280418cd879e466a7846a1d59d2e79ffe7e856713f11663d4f3151e0641bc4972c2ab5144720d7e2c202c64e2ab0a0e88aa36deaf56d877ffc7cf3f28ba23820528cd0d4cb21a2a5631495b6484fb903b922fc06c0b7bc502c3d0d91eb22d1d6ee8e3d396daee5fe2532a2457d4b89be5179f9beb4b41533bd1f1973438ea630b85f6d01fcfefb913ca6c60e1c7af5fa3a256781cecace94e9a6d395089022e76319f320d40ebbf82af30676b45ce40641d85e3918cad207d7fb490ce4d707e310cfb3c9b900cfa631b16ff37777dd44896e9931921fab4de91f1e4da9b2fec0b549982cdc8adb923d0d36fb5a4a9b817870d911e5409d0fd8ffd791bdeee004275794bffe0f87094949feeb90d78f5b2dac871ae3fc4dcb14d4e771501e38291cad74086d9ca9feb5c2ef4e9a4a3a58cc8b7a9db7eb44a336e9a834791a04846f79fe1899c45295d96af5271ff39b436d2b861bd66bf243ba918fbec8bf3ee3bbc4c8773b9bb4407c8d4e00c95ff34d82d80177158fbe47b9bc82e713315ab5832faf5f6930d84611a0e220701cc1c7216166fa80e6a11373bc242170fca4f4623cc31a665f2418d95c37a84ee5b046275ee98e8035945d721309c69978890d3eb578d4bb55ad7ff6688b16323511412fc821012966e300107f901243dc0622bbe3535b571410d1a31fb1a1300e6d28a8207ed96d3fa80980008a750067460fad9f0089c3c340003ebe63dd7fd8a20626e3d0de98d8ec0e4dacea62cc544f3d1668ef34d4759fc68584f8cc14bbbd7b7366352ee1563d2bfa91a6e57313e7266bd3e2a82525a62e82690b9240153263a725d95ef9de37cf02126d59c9bf397c2fd590862aaa4593465e085ca15f7992ee9cf476d3b3e5ce75395627a4039019bda0fc5320637392ae9f2217e83d895e72374a3f62362272c23db3fc8fb7ae705df4a06d101f829effb7f69799bbbad8c00d6468a95b52e9839fc6210dba61d9bda965ffb35d3b04acd8f7a00aeee3761d27f644f5958551403936d407f479a83f3250b3f96e087016efbf8af65b40580558a63f9e8166509997757e31b8557032c8ffd5cfc5dd89aaaa8a54d9e02135be3492cf9421b0ed9c1dfb4615a3ff0b3cd6cde09b344552bd4ec67ac0e8e06fcd7ff87ceced2b274737b854e6ad6e441c048aefdb0148c161605b886e6767c3d70bb74ebab1ddecb2a7e46ed0bad416c7c49fadf27a896c349594cbbaba154ebc3cd57e2c4830d7dcb5a837db4eae1a38426e773928a949fa47af8ef5863581ae0c1ecc87bf1fd49750375d7c0ee439ff633b4c1b90d9ae62b1812277e03a65a88768062a4727811f85cbed1c11635343d645d4536d3dc9ffd4542b92f2a2b41702118cd6824026631e0225837d7815d616d057263cf354dd166c9ada4240333b5632f3700c7e88e889840d6c4669712a3dc82035d69939cdb82d442c7db2c5cace9c8e57eec08a6a55ef52a876e99ea8d1845cf76c2b07ca4e735c711eb4747af664bbc789bb56adf7fb927a1d5aa0ca246a7c61a5e470f6943c2b673c71a545a90914b74e6d0a2c20db60a9747d99d67d74a51536174076fb6cf45700eb00cb7818f76e1d69ba2755fcb12fc23d89abe5a8f50938b15ed7d4697517abe68ce6c3b8b2c36ec35246291bf9a3063fe7af715df74f81363ddc8ac7f3085400b1afbe8ccf9b9b48b673c418fdced6f69c4e794a773547bc328be6339cedb5239005c5c6c22fbc6ac2640f1466440cdee325e34051e441c362042053fa6d370816fe2935c4b800d87af12a1dfc69f907c92cdd7294b5e3d8d23c6f8def82111a4bf1156c52af530e76855e7bdf75cb750aac21b5c22811b96dbe24d160afa7e31b3ec4cb62f5e458320a278ca9d510b753efb037686cd3e3cb2f7a8a381d3093bc926cafd05aae99a22a258591b96b837d0553a183480a22c1caebb385af2d5e7976508223a3c2017a5f08d2ad1a62f59316666bb395e2a5d889629be88971ef00ff05bcfb3ec9d2ce16133036627061b0024039b100490abde3fc54e14eb4b4e3c547e5a84ab4ae74c7cd9fae36af644129998ed14b7e84ad4c7f8609d113de56fb6d9cadedf16512ea15b4d2be7513b228171ec81da00d29f46ab9f3169f76fb00be392aba7537181f52c3bf6eaf6755b13f209c139e2058d93f401f41ca5905757dd78ff2d966856c9369743730c18f39d4a9e7a02479670c912c43c31b142a982531017afce2d9dbc3b14fbdde8a5eb1986256d1b89d5a6fcdeb4585cde9bdeb2fde66f3acf912543c67750f13f9158f581ecfd7ce3da688a55e531decad4c16919d9e0a2056d12d6cd4517caa6edc5fcca6babc4fa5a2cfa51a9ee3fac5ab6b17c7f30064e3b48b50b734c3535791e322e106539e04cdbc2e72385895dc8f37c001d8c3dd003df7edbd80206c76a8654305020e932a4e9fc524ef79f772efee70f2d1ca91a49d2300abb4cdf43c4b864134196e506cc7854acc35bfa142270e9173eb63a204c0682e5635ccbdf7b979b4624292a65bdd460a8e12070205cd86929d129bd1e4555afa9000b03feedef42a649f97881dfb894f0bef7ebc7f47e701ccd9a194b03da21bdafd475057fdc064e8a5e105ae8483d70fc0ff75eda2907a6300964798da2c702d07f70aa34b70e9711aaf46c7b2e863cd20c2666a8b1e16bac408341e22fcd63282250e0a0440c9d12747f5733502f274300325beb6b27c218d62d584bb73f2553d04f42864bb6e88ba40952ac0ebb351086e54768a4292d5e77f0a4c973c49be4e1da7dcc7c7225d82e5cb11dca2c80955a01d5c76feecacc3332454671a3324548d8bef98e04fffd419420fa90bd1f13ab17bf76088c9d43e4c0ad21fad8b35750d6b6122de47c8c2dfa7f3135249cf163a44dde818cdf50329fb1c885a2110c431934f35437b9a743961a3c32cd0063865a735335eebf87064255facbe0ec007c64c8912d1aaa116528f396014e717a0b17161aeddd049448567019be5b04bcd8bf6cb813f2a3f824d1bf9ed8b5fa43856b2383f1d728a2d4ae8619dd4a3b43b1a1089032ff5635cad74969d8052f02f2464e8490f2741efda9792192f84568a52d2dd667780e9403c9c4dc4dc30f86f2eae4dcb47ca703d8942ca16c4042651c5d977ac7b5e435f19affd1d4601c01c1f2425448b5b38cae17edfce7c13919e84c5021466a2e7e272a5d1ae658a996831e9684362dc8bafc5cbbff77b720e7326cccdacb071bfbb9fedd566c72fb28f04ddb77852c9ff3df31c2100d3ff8529aad70f8799ae4df9b5429abda23ef1cf6a2bddf200c8208ca6d15d9b33a1b7bfd17eaf9620ad3fe7bc11a608b7cbfc9fd002a72b11e7d2c1070d200f077fd03f1a0ee8cee7c1ce1c4b130a3589723085dfc1c463ca240f82b5bef843ec438c61285921ce0bc81a820300221c8e914f01d9427003f3579bd11cb493bfbd5a9662331da8ac30f067391c71c81f46a44ba11e0dab0643b31b8a2866145ba1ec6baae52d1b5d8c320d4b9a1817a503de252f5ea35d8e516352f01ba361de0821aafe0126a8f5c8e108decee317aa25fba2afe8af7ec71066cb5df39761a09f3e08564a30a88acdd0221b2e2088741556315020580e6552ad186651afd2e9c1be42c4a6adbae3a47fee29779ea3fbbbe72d52fdc64f1803f0b677f07cba0ef3e1b218a3dc7d73842357092d65b90e0a0e8fa1f7109ff13b8b1106fe429f985154aba18e31bb6abebd29e590bc42ef4266df95527e113180f35cdf3e54e336bfcd5cdb0d63ff0c8d70aab142d723cc4cfa3c71d2c29b059c2687a34d473b35394a5534e60ace1c9b08ab33a641f30040cf1ec0c3e3157d308278c872b089d31cd37908f0bb980692041fb31524d9ec860d654b353c6c7b0774ad90819c154e99ca9ef9bf9f87b9a71dda350ad3146d16ff82d9b13e7a7e8124c0416c80f00ed91d35eac78198d174d2ee7b323de2e68dbc5a4bd94961ab219bc6271ffbc0367719b86b14f8e5d82f78e20755bb052168ff1b87aa0d6c35d605645f0cf8b7c4d074c6ef5773fbc0f2f60a96b83eca0920055ce10db9c655ea2d48bee082f196ba9bea6733deb4a6eb58aa466333a875cad00e6ec4ab1854670b15825d97e2762eb8a5c11570247941b5ec24e4c975720072ed17d9341e0df54eb2ff4a51d6ca887130a57c43811fe8939e3526c529b0a342c05ffc425441a1c828dbe97c340f69c21ee4059fb1ce88f0ec3c99330e8ad98292ae91709e883a62a1d02427e4d53cfe620a580c39f9e3ccfdf35dae949ca4f0f5e76b2efc6791bbb08296d272aae37a86285cb39fae11b13669f073e01183da740fb9a511a183b9160ce2fc8a9685b40f71622ae96a2234075df7290dc383dc8f9008ab71aceda4923cb4bf94399e8abd440e4669ed0cdcc213bab346ab9c3ddf6903f9ef55e5d05c02ed89d82a87549be1e98a2fa3e8b49126b9ce20aaa8608272c49d115dfda6354653c7ea1e13937b05a4c568d4ff502dc3e023f63e75d954983f46666141fc83a5a962918d528912e0dde9a35cfab85284436778145ce4792f8f146b8b202af3594148c3afe65cde1c47f05f87ffae4fdd766b846df6aad268a5113ec08e5c7a1edb1e34b623b37a2c4fd053bc0af44d855866e428788af824ac8543c8f4a1a63855c63d5b994f64013393dd043eb6d65e9e0c12a71447b2b4fa7402fb4e7fba27cac1174c9fb2e8c4f1dc0a78056ad0a2709692bcdfc821dad9a2b4f18dfbb75a0898416fa01b821f1b06743d011e4010c1f6a797ea3be0e0f348bafbffc308fb1e2e9eef60f272c707993c5ea396482b9c8d01326a1d9e50000000000000000000000000000080f161e2429d8c70f96d495e31602000000610100000000000000009a295d983cc8c0adb241217187472187000000006b34422001000000000000000200000001c4c9109b0764656661756c746025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ffc5beca1a8fda265e0300000d423f5f1230195f5dafe5ef384f4203e5571cc1d6148c31e9b7c25d7a73a7c33a660100000000000000000000010100000000000000007ea4d2d613a63d35d3da51e5d9b95bb41e6fb08378ae9e37d599867a4faa0c0e7efd083c43d813c7f05c75e9d775c234ef6c0101e4cd05ea7f1961e54327ccbccd024be13f0cc995f338f719fa72aa9b6a2d2c6afcd2ac5adf2a6685d57a73c8241af8c28d88aceb2f23766eeae73b35bdf1b9879588b0d1ee0276663d4825addde5b72e18c51eccfaa986d2e54c450027ee5c602b3f9e36a913680232bb60c83096ebf51533ce83c87d399b4f0c856313da0892abb0402825ac568df81f6efdb4810be702c0090d1c28f8b504e5f3c912a46aac7a7ef6d4e490a1bb783a74a9b6c94a9a831ee28e457f5b0c1cd6dfe80635bdbdb0f80f354018539fc0928739ed0a817106859a771e2b1a7b49834a6336a763cb78e135714a915e7d0f24dfbc1f0a8bfd21af586d57ab76fd47461f0157b2a9d1e12eb279e0dd8bb7785798b7fb75ebd311f3516b1c1a36675319229230241993b4ebedf9a12cb3c5927a9d4c8557303ee391263227ecdc2942ae8805c8131543db5f0fdcad92bbbd415a3f99e3895b78e2ddca795b81bee96f19c4f57dab897089fb77b0e200165ed631e480b92d0913b8885f132f6062d6df3d3803f25ed6165f5e2468e708d8030e1fd191d15f6f9bfd609ede9b00cd42bcbaa57eadbc41253918590d0b5b935a47a19c514d2a999c7b18a80733df5eacb1e438e3064df95d1acbf72d8768ac5c83c3ed08b3b9593a6ac66ea5fe0f4b8861fab3d2336a73ba316932911e39500e3b8617afbb8f32f9816b4b34ed307eb1cdc0f05d9c2b15fe281ff21eff56249d839218850ea2e661b4b9891fd060e3f5cb65e9d733261582589280364f311a6080b3d1297e2acf57071bcc6666b8197853942a1846453cd37f05289248b09d01ad82e2dd96429cf11aa4b197ea731ea149728c6fcde68408f96ee41b8164d080498ab53e7e66d41c3dd5a83f3cd43bdf6a2d1900b4a3c3db2cb0a39d7a49677303c73798ba567b71eb8d2b114cc0d5264d3287a94ed7d5f7f3201e522b54c43a30adb4cdbc10ef3ede9964c377b7dddf104215a39378e02b477f9fc394b16ac65034c50ee9b311551a2d9428473f973dfd75e64771cfbe63c8260a0cdb2ca8bec10f4697b3d5653ea1850a7e9f73033f0a4691d7f0a75b56f7dcc737800c52b479ab63d59cd2c6bffec3bc5f944c631fc6657416a5fb16b311603456bad638b15e67d0428861c547e28ed7f2444e3dcd2b4db8c374b1f808a717b73777d6c490af9310714a3161a20a42eb73babf079478074c9527975e8124cbf3cfa4f3e9564824baad4a84d868fa926c063e49914adf9fd100f36e3ad04ba0bdc983ff0fc6ec46389a09538c5071da5208f502812366e337e5b55ac9ce713b73ddff33c4716624bf458010aa40590c129fec1d417c84cee1cabf1c05c43922f709d026abc0a55e5e5241cede04463172d310cdfc6b52621502ef41e27a193a39c4dfd5dbff50030c3b47264520bf0c3657ba6c838dadce63c2a3b4f754848b0690acd50254f2755cba897becab8677a6890401f12f7be15895239253c8c529ebc0fc52a47b36a5fe2fa7a7679c22ce47217cc47ac80210cfc50e8d8779354eb76682054e4b0f26382c18e2d1863813b742282e37371132394ecc1543a754f455d4e7d1969c59713cc7c51258a25c4a748ce8da3c4677b7e392827b43979b3e1a3d9a930053d5970005512f60b6c28b5c7206967f51556472df1d0f13a5c22dd6924fc713b6519d8f0febb6877ee1351b0c758c00ae56bca9fd6931f981260b57a7c3a22018450d4b3c8cc8cc61ff8a39d265b0adcfd67d9b7bafd2a27a019bf43e1048144d51e4586d6bda58adb0b79ac3bac2f2b7b8f7eaf556ecf2f2f17e8a64b20ffd3c478b29c4bb5dc4bc1bf9effd22699208c52d4187f2461af29d3b0d91e4b587f97d35a29c24b674bab6b567c9df1fb257af90eb82855051bda9fed26de4660eaaf565901f53a70d9be0cd7182177d4b2c7ca0e5354107f7966e162caa84025f8af5b4e08990fbb1bbb074faf63905c04b06480b994c296f52bb4733476cbc1818cd8a797f14216d5447c4a6fadb91394fa74268055416148e8a2b15c50904fec43767f323b5e25785a9dd6b2915a8542ae1a2688e5de2edebb9b33dcddb49cc95b0bf207c206c0354afd99500f6f0b127b0dab41897b5aa8d2a2dc8ef2f9c2b4c9c8f2cd98767529420ad85b4849547873ff9774ec38c70b1ee1bf55e3b92b3c69b73df762aae4528f54cb5f007f9a924e84d62fbf033307bbc1140ff6405b8231e09f367c5bc4faf0a16c4f881b4162ea92cf8aaa03ad6b91afaf9f6187de9f2278d7e5547a9cb212929d121c43029b330367bbb264ca3269683c194277b852dc3d7facd6a370cfbf8552f8a308d8a9f6cca266b1b4284801b8f2927ebff5b06375ee9a79f5aa2e3165e05d49955bf948dfb63e1506350598caac9ee78fdd6e3450edfbc10021b84686969d1933abb802130daf4dd4e3db9a4fbddbbead154608fb15a45ba0c50e61754f785747c8027b45ddaa4d301e062c4aa722f3b0c0becb10f4fbf1b01dcb166cdc8efb79bd5c5029aaffc4573c5fe5481c7ed9a574eaefc5b0728ed97031dab8fba5afd312fda2820f8b62f95ab060f12bcc0cc6f4e47680c8809aaf91f0154a68b9e47f4f7078bddd52595817442ff64369407c6e00b6ba9862b1d3c3bcc1db46409bb28bba98fc9808c44096ddbf14d2f555e839a2ac008a937cbb4a90d664443a4386f86fe5e848b1e79fd3694754e1f3da9af051f6bcd70af7080d6687ada372a54e2817065d9a2f37957cc3ed78f67cabb22e6be7f1cd9d4d87ffdfb78f421bd7738f9a836b1c757d00291d46f275b5178d541cb8dea573f4c611fd2f372987c4ad0c2a1b4401029ab96682a8ae66d0201e5be1052593c6faf749751859f52eb3d937f345961fe7ad99e9b0e3b9620c7a533691eea280168daf96293f9159d1fb4e218fef11296e0c3988230ad7e08399edaabcb31bcab650f59888efe19ef06559887a890512fc7a828f6e78c377f93edf1b1ef2b76af6f4e5db124f7528c4126267c4cc538d56fa97808026582b70ad592aa4abd4a86aa54e1341f3f007e6ea5c44196a01453809027802a90c41ccd25a51f52f32aa155a596881bbe60f5c5839ddaa8496068276db47c1d1abb77467842d7c535cebec9d3969dd89abd8d664698b8ed655bbc88348471bd373255de5bf99c12e85e2161ef9562807f47da9bd5831d6d56d4feaa194d810c5860680c425e2468a44b0539017c75f29cea74d77442194ba7c357c5ec015d7ac29ab6f7e38afb19371f4e39aac91a44f235234a59313399dc52c0284f90e129fc131aea6831aadec1e76da1f03c89c348b8f6a27082f51dcc692be0c4eb80a69462d622cc1eed3aa207fb5f977a61cfb49fd8884c317fc4f933694c0778de4a2541737f4f55932d2cfefef025c236aa327bd036e2d7bf1975ab1ae4ac3f3c045fa85c1fa10cadb7916d122008b405a50826916e28e5e6f140fe326f458ccbb50f2e7d35a4fd3e8787a83baf5b71c4f14aa109836e9475f6dd7e590b7b07de4b9bb71f362a2b910f4a85fda5ead2cdb985cd6f02b6037bdcde50758807b589ed6d062bc338d82c3894ed91917a0ec05664291b4449ec494aba5fb4b08b37e425b04ab9e28584133ff640aa117ccc57b3c20efcd753d9f748524d26eb1bba00b6aa47266a407bac305992d54f12e1ef7721a644810a5760049edfe7b25560d0d5e74007946a64d46713359f3e5d4a33e4bd8b5dce1c46934052b861d6b04e6221c9d8737a619e5d227823571fdaa15e58004cdaa6127603fc7076356729044224de7a8240fb5c41e2c6fff7664d725acd5154439849baff4b7544701988037b193c5acf9925df04f59582cf08f9067176ece76e0b32b468eea5846cd3de952cf340d28b6166760861c99aa4d05841c2d433d54eda77801fd62968438113b9d5374df99462d075da68e0a5a57e0c83d864696f036c642d5ce32e74cf5cdd9772261dbc7f26ed877e7e648f6c1bb7860f7f3f27514543bc99a8bb1d68489acecb8211c9d5e3d15c1cba268ca7e3420bfc63ee7fc4a879d36a90d9212c33859fb02c12d5e9d859702a06b7ea248ea95a5f17d3a26f3b3d335a577c3280f6df518bba584655f0b5c4ca78ad4345157e7a38dece6fc2dc3f0379c2449ad454f4d850ed50a864a24f3265039db61ac9a59ccaa0bbe71d53676c06e659442998401d428432eb568c08c339e36857bc37891cc907a3711f2ce07fe920b7e26ed8f70439fff5783c62bab7f84f0f798a051e0eb387de22beb05151b5a81bedc02fc833de8a1afb7b25f35333162b5be78bf0295d67338f9cb29bf45f39f6bf926a5594c8a11f40ea467a39bd680b98e2c074e5dba0474294a16928e16e45634cea9764a90132a2b7daf42375c1933e048fc2c3c3f567c49b97dbdb713a0c14aae6d9cb9665088821407d09bb5018e427216cab11fc8bb77573dd4afe159aa3d6b562b66159c55d3aae1ad174b23c21c7eee0692955118cad0bcca468706cc8b5fd3ed0ec9e780d94c49cfd909199715902e896e514fff5f2252254947f0f343ba72f383c597db3b8051d237fb00286a1afdbe311121830c9cae58095a03444889ea2aee90000000000000000000000000000000000000000070c12191c235fcce8485e88846e02000000550000000000000000007066a4db89483912f015efceac34eb73000000006b34422002000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be07280581038001008898ff2b578119260300000d423f5f1230195f5dafe5ef384f4203e5571cc1d6148c31e9b7c25d7a73a7c33a660100000000000000010000010000000000000000008fcc1b38d12fca8ab1e444792268730b73d9f13ad6b40b242ded84cd455aad58bf866224625326b6e50ed64300ea69fe272cf9cd1d9b4483ba7aa7efeb4b8fec60040e3c929b7466512a7a0fb57b124cd31ed8e0109e396922f0bf95fa16d86426210b4df204c981b32e07b9c63ffd20fd0d67a2ac4c026a4a267486a2e219064487fc70b022e0f44c37f3fed0429a35b03a7d7a58f54d53149d646958345ac464e6ff768c26234168b3b6c85ce270fd0c7a20c20b5ad227210aa45ccfe9e6a66ebeffe682f58db036639a8873fe5599ae561d47ab6d021ec209b99bf6732aa9ce11b2e836e0ca4dd2e5afeeaf68260bec253ea000c441858d1e040075e42983d1228f0b2f49bf6d8d7eb58a2bcd70c27e8864b6a046e49d74490ca506deb347b43b4b8003cf8a13fd2cfc4196641d29c052494ea614218f7c5d14897e423932c0918271a3a606c18c1cfe1910a04542ca3fb2051e235c61782c883bdfa772a1189e2c2b4da46dec35b336736ada59a7109f932030aa7a7fb1339b1829a95e827b6e0833b7e369345e05e89de6aab57d4a38effb9b7448ee6b843f80e1f2434fad53f0347259da0bfc3a4bbe03e46ac5b03f3968869214074587a87ed573d131180d8d45fddda78b3aa03e5d45038444bd36a9b906f38e29fbc3e7a2a3ca3915355445ed53e08ec171b0c889173f16c6cd8c78bb6b4e6e99f62dc71499354eea0a78d3e7c71c543ebe41d1b604b015a01c3fccc2043948b93c81dc0d448005332e2db805e7c62aa235b70ed0e94c275da70a6b9854c7ffd34e136a35412e856a3904c0974f37e5413b8628fa06ae50a35b10b96d5cec684ea748f258c539fc329bf74575e4df8a6a0d41cb089d06078365271f09e11656f502b180fe55633188d31b54d49eb6f5e624e7422546cc09689412f70d80870ba5fb5789cd1430f21d5e68d622207e6b05e3e49090b1113b50f8dc02117da62da720be604739bf681602aad96ac99c89f1af7074d9e1912a15b23486abba1919eed0252341fb0577ee3e34921ae11aa933b68c36d3c6c716cd34f3429fccb65a4e6cb74f29280645903ab1941434584eba6e3296fc7ff55eaa40a5b58db6512bad2fe6627fccb5d2be9411c849da2db9435b15af75844f40a78c1b157dafcb40597af5023bc434e72b285088b7dcffa10a49f21ec0201f8adfcd13454f4188fac9b8d711c98c8b694c785a1583d9b59a02e133e689cfa1107219b99fdeb318b986c0523ee6e6f6d7e957a17b27408d53e2cc50c64ffc214d3ebd1214088c7d6e9b06c05ea94f35c2e7bd2891dbc1accc7026d6a8ade49ca9f7ae011ead82d7111dabd100139973f2362977e615a6769f11b246f945153ffe7b3832ee3beb824c9e6703e226999dc4c6b5ddf4df2b1b88942b66620af721f97c1df8af7eb12e3a0fa65f96c9d76d04b9874b868d2ce1fce07738a8cd1a1e4c0932ea35df6a9fe480c6661db87cd94720ad2e2073463e8359d5eca50e70b183f4ecdf6884627196925971e6bd23b867421082ba8200309b5602012c9a6bdfdc3fc28760f2a243e2e3b151456e95b668c01fc8c0f684cf4db0eda6cfe79e47f0b2a034c36d40dad96afa801ba01bc8b314b8c1a74a8a815da3ea019b8812d3a002a0a27f2d68fc47ccb690f6b49a557e8465cf80252a1cc908f40402846c3609b3fc1d2ca7fab065269438aea957489e6ece6973394176e8be28644fd5b49b0038bd1851c3d1e043fc88b9903c2863d2b5aa82600a92d6bb7ef87a765ae05626a38c39713174c19d706e12a3c8a4100967780fdad90f7e07b77bf367aaac70911a7c76095f549ce58bf38df512c53978f7896b9dfefecda6aaa62fc41c85417b7ed1361db796392849b69d559286565c23a0132b7b3c91082e86b242d43721c389a744fa3ac4d331b1ad7b1a90cff48e1eb2c09921f1fb166b01f30d53354d216c157b172c51993104e766749d48d5702e27a2b7011a01309f819518afc3e15614b35ecfec74c41f899b19665cb8c78c3588a97730fd08d82ced4a43fbf3c063e81946c37e9b05073357eaa9a6cdf81538fbd73d6442ee1d9327ef65cfa8f02ff7e5e682784c671808ff74e5c423eead96d4ff39806b0f4fdb89a10600118fa13d73f7547b31c87c457d36dbe7ace4487975a8f8b5e829367929c15f5e5e1d640b90340631af241dd8c4301ca12b68dd8485206770f7b7c93d00180942685fb6cc254f8545aaa8d67e924774c4a661fd380ffc8fd2b703b703eab0aeab413d40ac08d5c97648460b2e68acb5f672b4724f567d47f27ef84a61c2bdc1dfc2fb094871c742a7d4f90a628c68fac00e29e5fd3663bcb5fa6317099def2b0830b1738b45f5ad1f31c7b286a58fd6394e50f610dc96ba9c45adb71da3de0b01c8b60ca04f552df7ea0bd97f1c2ad110e4f6ad90a23319532ac5506685a246a8a276bdd377f7d3f6903f0bf2792f818cc5ebcd784b73ebe17baa2fad17009a9a14b8ce41c971c6ab502c6f675ed9086d67d9975116c2329df98c0c782dc6bb710d71123e77de87af1847de5db184c6f978ccd821dee1d86bb398ba9940e66550802fa4ed4effbb0a4dc79c327f427ad6aae183edf9c73fd3ee6b766cb7c82a849a77a2eb7fe304aa37e872cfcfb9e9b7f2f1dec0f16849de9d2800c403c4581f95a51bc325f436ca7069948b327010d4ef910a393e2cfdf34ce7e28d513c092b1f070812753ae024bd05324f37a5be82de4698e1c834abcd279ab93763d7ce08108adbc4188219aa9824954f97ce0b9830c271f8bd15c3d6d4d6189ff28d64766f2982395924990c4b4dc615ca8a41f90da0e3e7cbfaac14cfaf8d483ea98853e839639cfd427282b3349a98f214ea26dcccaf6a78130569755e42aec9a23170c5576ca46ab0c66a557c3b7386bc3672d5035f5028cb9e337c8c19181731cb6d1112de268ac0131eb5de6a079c81cea5eb1aaffee24813e9c24c31b3383be34156fc2ad4602468016e732ee2d53e74d2d5920b7d8cf67d7e01427c2d180b577eb9cad11daa9ab750716eeb97135b14c15dd5767d4b28f14bafcf64eb49028ef1dcfc101e4446bcc4e4c5ce951bfb5c3e36862e90ae32d898ea27d909f53fcaa0b4f045f9e1517cab810474acebc210f5872f1c0b80cb597f2f78321d7c7256f288a7910b33db301d88830bc29f0791db64bb1df7800fc03354d007c83ced0882230d0c909a6e047856072a00c84b6a17f944a7063eb37778ff913e225e978abd62285e44e03757e9f451238669f9328b59298787ec276e1f52051c07cf8f22bb6e36f70214d5f19424040439cd2cd4ca43a2dc12b114951ecd855ca09551bd46dd1890985947d93f4d7060b05f82014d917c765c6972640bf7ed86f629aef07d26cfed1f56c49d7a90e06aacc34e350efa0a129b761cf0fa63ec5f1a3f6a3f26ae7979be1161b4d6ac99e61fefbad0726295031f7fdd82681e4c82bf63a15cbdd9f399f2166f382edfd55df65957a90b25ca770ea38861b29ad8f19e12b1cd0da6702ec462eedeabb3a55875e68c571e668a82a4cb5a72ec7113e19dafd3f4e963205574428c5658ddbdc2083a48562bf4136e35a39f8670703bea9ed2819c014fb97c04b785d532fe86ce9f8ddce3ac6e05bf0c51642e61574fa00e2b97f779a9c73b252c39cef9d605c0f73e253983bf5d48e2e86acecd702e69d7d9ca9555537e6b123e072e56c2bb20babfec349a531f9c9473c0cb84794981fe1ebb768dedceb8d2658ee4c4baeb9a78207f1057b29c6f90cb2ec9e60f4c961804599277c8dd38d41c838451711b05136b316bc00990cf921782d4a00ff599f2aa31203052234e3cebdd3b93fe58ec5791634886609702451f745fde1a06988e7bc63a31e8022d1f1633ec63bd068ed5f93c07715c74400778d2f42ba4b835e3c59928cbfef09f24d9b16ae2ed544e11f22a41a3c04c03bd4d55e16449fe64e8b2db12d3fab7b1bd26f8c3d937ad947d3f42bd028646b69051e2691e4408fbe60a87ac87e64620ea4df10b095c15c680e320802e1396b44c55ba4f37537fbcce571ff778a11d2f5ef693981a555b9a20f94beeb8e951b2cad1e925ada68426f632aa7d96ca61336b057a75d34fed63e0ed36dc3fa0a7821a9e4f145a6476350d50f20e5023c39b0ddccec334b057232b14d4772197c669b540d5dedaf00e9d17eb0de31ca80d55e7616b758bc946d3879f946e2d1229eb383369eb39dbe97b062d5c6d1ed648e6fe9c139ce4e21922acc5f92100de39c06e0073664820ecc0d6c7af0a3636e176fd473df84ea3b1264f44b4fab943d0da7e1d7b7ec1375d0ef83c0753d645115dad85d2d95b1d5b02c7dc2b10742dc6b0bcfd9b37b238fd2f7d8f6a4e3c941161384f8bf698e713a4453147781bec4616a71e64251c794a05acc3ab0c816e80a60c4015e0e68eb089818332ee2795f344b6a993b2cd67ae9279e4c06a06ce6ade795a75b342b480db99fcc34018b3c967da11eebf12d020c785754239f7829ba74fb2e867c34ee06a8399f0b851e4a452dec41c2c7873a6453bcd5cd82dd5b516d4b12e493ae77a679b60ef9c9272d124fe679e08fb87e98457fa0d4366f97e097e010a2b33406eaebf041265829da2d1d6078dd8fbff274695a40e1718279bfa00000000000000000000000000000000000000000000000008101518191fdb090bdcd80d37120300000d6b3f5f1230195f5dafe5ef384f4203e5571cc1d6148c31e9b7c25d7a73a7c33a660000000000000000000000020100000000000000007ea4d2d613a63d35d3da51e5d9b95bb41e6fb08378ae9e37d599867a4faa0c0e0000000000000000008fcc1b38d12fca8ab1e444792268730b73d9f13ad6b40b242ded84cd455aad580de179131d203c6da2b81664f5e989488d8007a3142c31da17b544c74816f1959ff1ba9ca67e05eb6581b79085f138f57f726fc43421cf0adaa30fa47af0164653318e92baa178a366271106c49f6dbc7c6f8aac18fb12e72783f91cf86d6f48365b02a8c5398ffea49b8b612854647b4363015153cd9b1d56d791727eefb4b1d79266fcc9113a31402be1cc692d5a3efa8d671b0f4b2553e146990672125eb25741ee5e7ed8a490376e6dadb9b1b3b4059ed16ca288f0d28743de36c44d5e52deba5c5ae7c64ec4172e0d716f135aab0f62f0fb0d308fc9c68be5fc3384e46b44e1e175ae5726051759afc539fd89f49ca30e22816eabf9f14d9f5985255b682afb0fc841b496d3bbbfaf7127e717e6c48f58931f97d1a909d9aca77de62a5c52112854ea7abb4c24d1ba78239835452ec755397d83c36fbb6f836f429734e207387856b9f1a7c642cf4bee2982dac35f9578fbf23379e6d86635309e8fcfa6403ff46851c1b5179e3127780f14000c076857e52408e73f0f43fff310d393c021919c6946eaf7f958202686099e2ee9499eb26f5e6ff36fa0b266394a26eaaaf0db0cfd9ee4a61fa8bd8cb4c35cbe17863d9ab019cdfb91862a476673aa6d9f32f149d96127dd1298f85a7ea9854d95577882f364488d7c05e862eb249750582befa5a639ad0b4b3b36978910e85912c26003ab3890a1aacdb867ffb375cf5338a39b7c765b9c448e423c3bbf5e9dea7456765c43df88ba517f2e6abe734f5092c699fa2f00dd5f872ca09d41cd5693fa7c0d9e787bf6ddf9d29ebc66c6b903cd5853dcb3f926ea88121956cefb09b38ce9d4ab068301b0b6d154783c709d2d07191974468c97fb3f8e798208021b7fc2fbcd6c4366745056b426ddec37383d8b54382d188e1571825f29893feba284ec399e262a08e2356c13e80dfeff7336d4b0e91006191371189a78ed6010098b14123a1b786f233aefd19a63b05b1f390a9c018cf280c2db164e0ca111385e5b9dabc68a92a3d7e7f3f34d82823477d1199f80107e64c61cc5d0185514c45548db0e09032daf6b0c39efb924f6c531a103b45a33cf6e1f36c8bc51caacfa956009cefcf4eec0cb31f419ac982f7d49a3129b0c2d53036ce303e3486bfd15692038b2c2635176aa62638a39bf4a50a03916385f56bfb6ed2395e0e75d52b68a5712f2735fbef1b3760c10ecd2124135aa84a379c8f6d9eab6bb04d6bdef0ada81b5ec9f9bf82554e188a4171cbfb05ac94e2368531cd9c776d1d6762216b6f6591816f2aa1417de38561a144c2afe98b1b08288226f465fce5e553f20ac3674e33efff0bd7f3b6111726ba685eaaaaff91e50683a96d0ed52ed0fc4bf090d8abe063301aee5ba99a3a27e8896233a572c894addbbd77f46851c6cd463e72f184217fb9475f7adc95c707b3e858d4e1e1530b9b9e2f200be39d3394a5cdcf4e48177e3f52fae1f0db724194f9fb3d05fc30ead9b0f045a4153d8c6edbcc53776df57e8518957b6f32691120d720e20dd238663bd60323ef182db865d4d3b8d6c842383d297da758731766b3017ea9db8c15eefc97869707968efcc8a1fdbed3345bd2c9becf9196cedb3797cf07f8c1e0f77eda4c1770874da1f64a14f76935f6641f4dd2f77bfdd16a6f7fc6f1e422fec2212779580615cecf5e8433d768faba795c87bd9e6f4cefb6c2bafb012b667e76bb0bf13e8da50724465449e92bfc72cf4a37933efc41de180a207a4e1f555a739312105853df9b804e5314e55ab70eb2a387d1eb0e7f0aeffb79c9e93c9fed1ce2463e48ad65e7393de5fc83721c18670523a0ce14c6b5d0dd561152e167060718859866d0f19339267a7b2305658bcf358c3c692660d63af9b578f1fc58243349f12164ddea0d907450eeaff8457f98e7e45157adf7346c67e44639e8513e040a3184289945f6ff754420829484704cf52859715c9583884f68a10e5f4d7de40c1da38d016f235ab3340d348848b1161ae085aca57c321f57016bbe7f061bd9681951ed78bdb0b76eb1b6c538bae36bd5cfce6e1c951f0680d0af2e019c1191e1efcf9fd74e17496dd216f8f351e45a7ab2dc13f62117b7bea16ec517f090d0e40133e5923b76505f431f4861bcba94d5e96cdc88fb2061df0543e25e22b49793e19adad38e256167d57fa2484f287ae487f6ffd731425e0fbc929a6f5debe5f08b1aba9fc38ff9ac23c628af6a4695d4af41d1705ca818b005f3155d0db3e2498aecc6d9a4df1b3599ce85ce7d6e1d09d9fec647169ea64ed2a5ff748bc23aab6fc8dc33bdcf71807ba8dd3a172de284f915ac1a2cd60d732e5955cee6213ffc9d8af3276c94e4a628cd19b4d44d2bccdf027d60f4a4726ecd0d8fc5a27aefa68aa344e950f9de0a1cc5861c6a42ab6da168237f4a369d9069e1232c948e541f60f0376743bf760ceaaca4a8dbfe99b66f6cfb473343c8eb4793206cbdfe23012da73c71a8d3ba9eff78ba4f7ab4036f4bb15f77bd1b1b71634601677ac0df465105297c4797f93f64347e7213fd82d5219bac69de7ea44db7e6fd823ac7740636bb7775e636d4f8b85ebc19ec910b37d9b67d50dd91a88da8f7ac1d96ba91536ba47e5cd45735e04153e73657f3dd675aea141316f7d05b099370ff996a3faeaac115ab797e6943b70f9a4b6cbd3434d07d6776ec1b7e74c4a1e88f1997e1ab4f2904cccfe0c4ad2295bf6beef3f53e76a5cbb22aaef1847299751946bf7ba2266d5eb135a5536b89226ec1626bbfa434fc3581c29786acd1f31069931bcae9a339da8860ec7558469c708c7640fec18fad43d62e8dba846c51f455e8269c9da6f33d2efaf150e1d4340e9dc68d30faeee26ce3398566b5d47e18bf1953f5deb884f0438763b2e201217487c0af831dbe2c96d838958322c3483d0b67a03b6b864562e6ff70bf7859db45db4e9eac8ef8d8bf140026a6bea239d9fe48c2deef6c72b1e0586bec3134be09f0af479a449b61e7289f1e9d0ca802ddf653baf6646d99467649d112f95b7555bb031ea293c7697959cc0998c30342c28af8d780c1c696f5f22989bca9ae516a34022b327a41e5d9c1e88c85ad87dca87c78a742839d1965e65f3decccc04b2d134934961d07da47bd214edb2922d29833746cd806234c54a004421833cced2be4414c9b88a96dc56caaa8766a9a89011e9f2cacc929fae3a87c283f9db2c1865186708f27f3e2226a26e14f8ba869f65641c919ed273aedfaa03b6f539e8f04e8924a55400785810d72f1fddc60129f42ef31bfd3d2121472b75844a5ceb2d1744b08a2511ed73ff3b9e1013edbcfc23290ef118213e23637c02aa053bf6310f5a63f76fea977b1002ba3381df6d4da29a4bdddffe44a65639a8fdd1cfbf696ece6e817b51d9e27d2a885bd4ae976942deb782343f497b851abb2944a493113bea31308ccac65e11760fcfda4e2c5ea37d3a1012607cb0740c38cf9ee26fd6d33f926bcd749680fe12eba6d7ae33ae25eee184afbf2dface4e61a9cbcf3191eb2f8ee1712fd83ce3054c76567c3d2d00e6e96afc02720957b03ecd5dad7aa70a81309cfeb740f1f4c71742958cef58d0b42875fdd17af295da3bf339ec724debf304ef7c519c2bcfa095df95329f13daadd491ed8b7b47b468cb3859100885e5b9944f1e4d5aa1ea715b1a44fbd33a6bd2fea2cd2c5ec02bb4da1d1e04acbb72485ab72cb0261ca0638b97ab638a528140e8e23f3436d0c408e989872112202e703d14d7485fa1f227aa1c6b5e50fd1a864a475c00cc19dffbfda060ea2c0b1437668039c0ec150fd03a1a47cd751410fcbc3d53441fa48ebb52f765ec53cfef4a97ffc8c192799f41c9a02f96e8fbed6038ad69e2a7754fc6eec9f8018325ddeb1ad265a1668595607a44961c1b0a21ea848491acd50d2aec0e15262d4e6ae03a89afd475c160a09336ef15e4197511bb3396af151cf4055a26617116f0eb91a29651d3a41bc6fd42db4b5c334911bfbb00bd678c251cf76e089ef62afdfe9733d4533721a0e1de48342581f559a62fff21fb36e419a0499da1462622cd127b0ae01e92f92050b7bb81c78a2178c823ab77b5df1e9aa128bbeabe702c602c9a5e3ad82bb80ced0afe9c8345aacbe9eef6df4a75c61b26ac8b158ff98e3eda0f55eb16f264756ad617ff656cd8f7cf67808783efa9a2f043b9b350f4648381cf26a611b91b6d2c47bde156dc12ed4e9ded2c56fa46865d5e8278c944aa625b85b44d1161a912a27dacfe79de69771b180fa2b2599881bb1191d8f822508a17503bcc9879fdd75b73c1d14bf0b2154f4013a578bfb5153568f3651e762f45801c9f08a0645888d5b96a90a755e975f957b70ef27aec6fc3a488341441f4252a8306801d92745d3ff94a29226f10d22149975a002d17e8df91ddffab1d8a91b08eca59521479fbcc88491aa5f92b0e3f5ed41a674122e41073d73a8b944dc43930683281a26a76bf480b4e98be8d5803ce20e94798aa30a856a3da7fca7ff20126b75ff4154623269f984b65b0c72a1dc8ecf1742a8572b6f889b1d328a2e77a4eb7df353a535490e9f614272e981f6b6cabe216303a4286dee732a4053ba1adeb0000000000000000000000000000000000000000000000000000060a0f16181dc151bb7739352fbb
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at) FROM stdin;
3f5f1230195f5dafe5ef384f4203e557.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	19556	1798586913	1806362913
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.history (mark) FROM stdin;
1798586912066379
1798586912072987
1798586912077566
1798586912197343
1798586912255929
1798586913156009
1798586913202882
1798586913247926
1798586913289473
1798586913331414
1798586913376815
1798586913412380
1798586913479124
1798586913537007
1798586913572648
1798586913696211
1798586913731005
1798586913765955
1798586913817874
1798586914113406
1798586914318723
1798586914530628
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\x038d7da64564754f4d6fce3cddc39ccea557c0afcbbb99b37011b92a0e728eff	\\xfb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\x038d7da64564754f4d6fce3cddc39ccea557c0afcbbb99b37011b92a0e728eff	first		tcp://127.0.0.1:20240	t	\\x3b8b4bcd7c8138c999bf01ede86758e6820c66a78238e1fc7cae8809410cbe28	f	\\x308207b2300b0609608648016503040312038207a1003ef136bf010c236631e612de9b516fa56601f1d73babc93015bcb03cb349800315864caedcec5512ffed27d7bf90da0a2aa76eafd438ca66f942d1ff16663afd3a6800ae9fe585916563f319f1de9a9cd89a487b2a6374b0cca499f539f56c02bd1fe356cacb7579faf0e0604f1adc2bf2426b652889dd19ace77f3db00f68385acc3075b6bd35b94e115e31a30b98f0932fa1057100657ed76acadef60633f90c20c3451816db4ff5a5d185f7df15ad96fbb1457874f36f2807d43860d76c36220531f59a4293b0225c92a2b023ae9fe7e691f8d9ce36be28abaac9542031718ea0d95d9414217ffc597c9e9990f21a253137b93733b323b2aa354ac299326a063cfaa1982403149c23a2ffd6c8aa8f26439793c428e92ba51b115e0a67eb2ecde325c0ac3bd5c015721a1a91f23c80cc42f160e337696a1d8607b14afc6a9ab43a03c118910134f4ce7c2b07fb0141046fa98a9f7c2305622972d10ab07a58514e9e046b1d1af9b8652847ddf8d31dd3c7a9820703ba50a8beab164abc23907f8423d0fadf4176d488beef1ff31fa5a8d55b2c342b5d9d354dc87cd8805751ff21c14c2f3b40f99c6aa0243d3667ebdab2a41c645df93b0f352cea39955198e3ef3071a3f4d3d003f903b1aad203ebfb60fffcdc33e865ee6f8f9318503eea25102d79d2665e42312ca798fbea0789e5ea12d5548713b762365dcff1c7aaac28e22ced27bdfda69c27f5e3ee0fa9cc713cb627364046f1f7560893a94761473b2001a8813e140fd9b07aa2f4b2d464126b51700b331ce1b9990b2bf48f265d4858e1f14bf954d2f367b2fb92936f9cfd37fd13d1de192881630736c08fa87620ef4c74aff70229354237a3113e751d5b8e25ccb0ce004c9930dc257379c37b37315705e9c74b8106ad4f679419a5eb1655aed37351ee790791c7ea5997b6e60d61f246cc22a4749383d05b0ed28b5e30d2cc5d3374b96126d861b5b6a6a03ca0d9037246aa171b99e17eb7454f62e9e17aa4a357d3f81937c6ce30c117a3bf4864177af1fa1e0010c19a7418349fcb93e8e51ede7cbcba7b9a1e308701778d70a3c4741fc068fbcfbf89bb21e64d2864d6aa075c775b3df96978a93a20eaf8e8d9023c16574576d505321d623ed6f2ac6b5ee0c666a788aa9f47f76444b92bce85d09f01323d033232a2bb4209d38225ec00dd749d6d526e2a76c225dcbc82651c9485c3106f625b2da8c114d603bf09994063e7e922437cc8dc45af28ce3c53abe1d470212c9580a1b0aec78252c0d98de038b53a813b6a49b7e54885ab1f0cedb00bbe559c97a3bce5bdec1fb051d5338311e14f2ea6ff06afd005015718d824a7a5eeef58e85f5c3c2772b52e0d28cc3034f2656a4543511e586582137d1d54f19c3bfe37088eebbbc4a30bf2b28116d713515e544efe6653c37a1bf8ea650dc24d2d2b3346e6996ec2604184a309af7ba4b8517c4beff5abb00664581698a7664fc7dba1f0919349aa9db58e454287ddfbb43c613cc65930c3cb6659b2d285f8ce81c235ba5bd4d6a3fd0b1f21e21690a79750202e46d07208acb46c890de8620c32141b06656556caea033f877e50fd09825afe614f47794545ed22eb915ce597062ba7b3971bbed59020915f25bd04e7f605360b547e315892ef77fa37a0570983e734c49976421f0273c603f2e2d613f31c02da982676bb093a92434e5648ab1d0567b3dc0db38eff41349c485708242daa43627c662611d6f2a1bce474de7f3bef981cb49dec6af1eb2719755ecd0d9a8f61ed109453ed5b16a8109498b4a011c7729671704c1f2da5e2ff64d567e4bbfa88102df7a66c18a1153f9e3883e5e930af9eeca521a224b23afecb73167f0ae57364aff1d46fffcca127a4d0de7e1216596f8c2f3d5b29ba87170f6e30f5fc9ee8d6735b1cacbfa99ea70cadfa5123ff897a3b971f19eb4ea96da267cbc9eac1e7765d9967b90e5d36b034f7d67b23c2f54b2d79a89b0f1957a9187944440617f32bba5f13e2ae8f2bf2556cbe131bfac73703ebb94df0107bce971c015670e96db47589804e6476a73db92ca01bcf28bde58d1e9f4f41de265d353e8b5379badc1f6ef24556a8c7cf380f411bfc6382c1bdfaf1775d858a32a0f4819732d3f972c67c818579d4bfa329abb8b8bee79176ff47b789966702932594320d2d211ccf60db45990ed3dbb83f356efa5717e0192431ca0c6d8bcdbff76ae518b4d17f029d2387d32a96e0c6b6d743776ad31e2c1667088df466be1e4029047230ab05f66fcb481d66a54243fb108924ff91470d7258318eeb6c12aedc4100066653ea0818c3c758922a58adc716b5e47a891561598fac2e1e3246addfe8a9e35beac1109e6726467b756fa9115d97e77a8dbbe2bf20833d5e9f8d896487afa4387df8517c85fdca8c9545b3cba95e1dbb544913c11ff6ebc776baad19ad6d2ffad2f2e0fd9cea789c8404164076ce4f8655339028c5dc8188ae3c727c88d39d9a12d12e83a8a6f5c6678eed6c4382923d951f5003ee5b3bdadb58784595eea0332b839d90dd11e186c97972779267b4cba014749e8ae075c996aadcef01bfa2c07d51828c344f5fc72ba9a8de937a0f516811edeb7056683ddd56c13d58690639981fc11d1b15157bf63881bbca839c65221bd20c9a013c7bd3ed9ae1fd1ee967add16ce45a99b781906f5b96ebfe590a132ef0330148b050c0328d56efc386ba8ad6d8725a60701dcdb53f6b
\\x7eaf12160f26274ef3d3c368848dfd3933309648f9946206502cbbf0124a4f45	removed	tcp://127.0.0.1:20245	tcp://127.0.0.1:20244	f	\\x18555b5e14d6d0f69d5fc3e44d5825351c09e233ee7ab12c5f546a60e8c1936a	f	\\x308207b2300b0609608648016503040312038207a1001153270a8e3b0bcd429f5a3ab1c5f74fe6b431a439e87e805d12b6dba7a29bdd84fa02e3e359d3d1c29e6ed52eebaf2ec3065a7637ee61913d6cdfd4fe3d1551d1d8fad406526094402217063f5a8fa3369f1768edc1a8668a37ba6551c1f0335f7ba7e9846b6f9cbdc74a1d97e400d3ddaef6eb14cbb462a545e77aac16bee1cf2402de32529079214786238f1819fe1ca0e42501be2f509ad24d1f801647335b5e0baa9c3aff1fc9d29ff16662b6a97d65d96ff4458631056959c51c3cf34c5fcd1a542a69187d7c6010e9b5a4634071b507247aa016cd60f8b2671d91a449f7b638173eb055b1d6bf5045c52fcbcdc7159ad83fd442865e163492c06d9747097befbb5a4f272bc6594dae29e3f747b573e2b23a28377fba48a81fcbe55339a3af46e6644d752da0e83054a40cf5d19728edd08a4157ac2eba60b2672fd6e7477b374fdc5be55f5152b3996cac414f83ebff432e4387b4286bb164adbde2b904e6db98abff799bcc07ad9385b9e14810ee29637aff7cfff9a72c5b3d162838eecaae624bb44594f6a89119690d9902e31994ce2a7b22ebca283bd5223b5ced5e56eb1db85436228422ef58aa4c83f8348f7662d3e7be49ce295e3b267000282c05f8c3b7b715d3c2ea76b30007858d4b4f564f970bd63b206ea8313e25e5c9c256a9d1bd93ef77f1110d8b3c3df8a6e099681917f6b33597238805977e61801f92165527b0b701a5902948045554b11a18cad813f924f4a690762f63b478595add97832b632681eac2748e815b3913338486da7847f6c57494943c96e77b30fae9ae2a9e4fbd9af29ad3c0a0df9df905dc32aba44bde6720cb234c07024109b6987022e8190e2554a189ef3e8333a4def254741fb59f2e5d024199500b50b80113729ba74e6003d6b5d61d1fb8362517ca8dee8837b73c6b266814a3a78fee77aa8a0a0468a7063b85cea891fbe056daffb319d64148b23386fce894624b77848298fadd64257b73cc208f299c9a7ebbbc0312bf304c0f86bd55ae39042441ea89c5f266b794e507ed5892aaf778adec7d1da40097393f9a672d486d0f401b6cb4cd8c427e66ec67dde7d6668f107510b02082137da6ee2b4a78a222d9df9046bc4bd6305f9b45e515ef4ba7c1cba2fa622827a0042dde9c59d2d59596d187cdbda52006b7535ab76b40e9d1e3d62a851b39b4fa05c1d7dbbe195e8d7571d120efa74b0fcde92b4a84d9224852dffe34562f4d766ffff5d628a1ca65c66d2f0bfce0bafb52c78c7f38f90ae3990f416295ef7e4a036b46aa5b2e6083c970bb03875ffae8ec90a393916d440d24592391e9c0b8891439fa6cb148e40eab388e1823c880a1b1c87f0cb6b6fcb0dd8988b67e923c519826eb3f78df9cb644b837f3ba65016ccc91c22e33d07eba563a00ca4c34cd11c83d0eac510a91c61364d9f8283d5379f5c778f795b36f52b5f0e000f1ddd6abb759bcba23542523aabb957beb1eef4bed764fb5d7bf1ee54ebf1be3e18a2254d75b5ddb09434e32cf59edb951e81f131567677e9a436de27449aff4c0413f9f60d7bb6dece7de2f00c8da62637f422017ede9852495ca2ca1046c7f2acfaef96543d77b2440ed353a51dc18ad81e05dac95e191ec807c04b09e6fe5297265e033d7e7872897f52551d40d14f2310f3f8fc1ddd76bb7f91871b0ebd01f58684eab4f73b1c964499f0e77e892d1ceb38bbf9d29a44246f56c5ebee43f6ebabca70470dca1a95a6c3c41059b5bdd2a66ba40ce7e43c59214c65bdcdace267cab7b35018e238f7728e18721698e0cf39058d08db22a7cad3ae41cb69a8655816ffa68c61dbd65ee43f7e1bc0587687c92db425a94ff5f8ebdf9bffc229f424520dc30ca791990645702d13f936f3c3e2307b76ca781495e2c06763afea844aa64934e5e8fdc94dd4fe7e46aa8fb9ea3cbf78cec7c8eb448bd89e0935f7408530b35654782a6d314349a8421130dcde10d0be1c6e1f434f19d4f2993923287dff79b162b947ddb75665cd20cd755bd77687e7206568c9d0ea115883282bee3f7f3338348dcde153bb7d97bc0c17c65cb08f6854b56b97e784d246a1e4ff425711a56fcd65bd7eb51ec4d73c223898a232e44b65d40cba8eae15e1f3cf9886de88fa51be99bd9f2389e93287b23f97ee0d0a36be6041d0ae1ecef357d1aa22cd412404ef19eec0daff6be061bba3ba1a7aae231f2cb4716e9b58ec08c302ebb6bea489557208fafff4502010f7595cebca66cfe713c79ad6e566cdfdeff2f564d38cedb3db2719322a03036b7814146215fd2b069446284e54af578ddc9ba244647464065981e318bd4d3ccb35e68d492bbf65b54b9cf26473056fc724dae8025a8d34e998c105709f48171c25265eb38c50a87aa00c4e0918490bed7996b729e052ce61645d204e251dd081906c00b431da33e0d5f174d66137ae8c7d69a62f721038c712fe47b7c101517b85b2a11d18923caf8e6a78f9a34cec195411ff6cd6968b6b093bf1b1546bc2027cacab626dc72f69084f4968fba09db17980fee66aabb812ab01aa6b564e754d1e398b0e9acdd57014555683bd3a34b3e0652a1463e6dafcb87d0cc28ce266d6b06373ea46d66fef9015065e30a8af8a1fa93c80f74e4a5eeb80735f38c89922d49a028387ddbb72ed2bcae7fd52016ad94422f7157e038b15db095fd136c454c001f8f4eb362f5bc866e995bca96a7f15c9036a89f1d37c4a2424fcad4e74d9bdc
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
\\x1e50a1b2a2fb910f3ee4d1bacb411ffa9a7a1b04d7fc4e2b8eba8925e01bf87a	admin	1798630113	1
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
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:37183	\N	0
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\xfb5cabbea6e1f09ed3174129255cb45074304f2f0272b195112f110013cfad9c	t	1798586912	\N	\\x308207b2300b0609608648016503040312038207a1003884c5c82650c9efd124a50be8c79d8c3695c2174a23ee450aec08220de5fbab86e57574e54678e54361d28dad681967a0b1f61df6ecf517e44e6f2c06a9571656c0cf68b315301726bde9cb05618793714d4da5506769c545ee5ce873ef3855fe1ec4d1ca8f07120f89edf922b9ec88050012f4085a456becd9650a976e762ebdf95d2f8a721dbde92854197d59532b0d8e718af87f96590db45232f5ad3d3bd24982f660be9bd5d3b6b846ec519521b3d7fd49b239ab0e5b124408068ce111c6184114eab492a4b2a0543551cd9a5ffec4d595e9a5b235a283093a988dccb90bdd18a07103d2b4af56fa1a2efb315c23636a512e3a1461a0b968248e3e5a8462b59bbfb2ffbbb299a7c0ac4355f5fd881cbd3cd4d0c30203a0591c3be414392a0ece8756363ae1012552a7cd2eebe650de05a7a3ebc463a09e633ce6a475ff4a4544fc93d95102f5a1e6f892148e912bb8a48adc435455af0f3fb8a9e0b17ea091dc666087b0a6fbcb91bd1a3eb329cbde7d962fdd95e392f0c19711ff125dfe7ea8a3fdf3a39b9de0c9bcb87409b9c6145f458cda7105a50f381b555c8e6d7758e889095a2ee3f1f67f4aa5fd04de2132f2e06d238f726d8936676a947e93273978c054247b223457f9e1812929b0f0bc65b689e31936dd2e01e5fa5c59fd64042b0d1229e1119d93724507c7f2ca734453dd0334679e0589090d869054a7833cdc2f475e1023615674d422032c1b367f36b278999a42fa52113db35877655642c72c02fa5a0164f2c34dcc6b9191a5feb15fff6300335b12fd7e8a74a5562dc1040f65934050d022e08d0731bb447baf8fc6de28e2e6225ed5989f72f89493acec89dfa462dbaa397a6d6193fbc05dd52ca6380f8c6153eb675d41a9211c850e4e7d2fd7f24d13f15156f8adc2fbbc18816d29ee611bb1e2b1462fa0cc248a1d665106dfff5b30c73d987e69949ff821b4e9bcbba968e8dac31cd05322c2c045fe7575022792172bc909a6b826185c92cdcbd848924dba0581c0fcbe8ffda4c40e6f489ab890cbc832a56886dcffb3abe58ce6b0e1e29130936a89416c8ce577c73cfa18f4600c50c63ac8100c71f8b4cb1778de01a4ccb79783f8ba3da1b38439399484ef92a132a79688c092bcd2e42952813a704956e3a40580a04a163b60db3691870d25397426e95f592904f7817d694201dec919090e6f1fc9e1cadb5e1995758bad9a99bd3f0815841b18a8df6d2bea8743cd096690cacc32d5a03c13766f9a0da7c12e5c0caf2e3b78f3c80fa000211faf14fc1b8c7f3313696b31612de37cc101e4a7146916c814dda4c0bd8b8913253054231350268a3161c8e21b6f8b79d74a676496294047bf1de46e26ba90c78e0a073923cb508d19cc605af50e5e0e086873200bb1cd196aceed8b78e6c8b59ee62677ca95ee9c2eae64c77419a70a8067f3a72f0d4d01aa77c97f4ca2f8ce8e8cb65396c3b96746eae1d75753e2ff628d6e2924fbc1256e35cd63e4ddb38333105bd9d285a5183e94a5bb24349f948a81d6c93a276e9e623cfdd96e9132e6afb6b10224f8a9d2b51bb97ceae46b6e17585aca279edce10c8137abf9bd72e09e9c718f4f3d89844f72d42ffe46d7e385df5a819984b7ba88aead9df30b97d054d2a5731912ec6720aa229c43facc33c9d84eac855465dd27a266b1b6e9d6663d0f119b2d71498139f566939325f0da8f9bd9eca2214d4f1d9f750618cb726ef4e6454f98d545eb2f016c72c9c270c7cda7706d45e35469e6f87381742dd389b931a2781cd140ba92e28bf2a57c960f697e97c30dbb3ce1aadfcb9208ba64882b64ec77cdcbd74a4fbceb29ec3e3156b954fe29e3eaa811045a92b5aae1befc26ecf102e4c03edf0c40690f8517baa0904e61a556a2c0e2e61d76e4c3e7326a19eb85c949f9162ef62556aed427d6824c4c700a1acaea4fccc41a5aeaec026dc2aaf7a75857cc9f2323a6602991e6ac42b4516242d4651936d5384338b0e22d4258815ad368a4c905ae98be92f9b89b5cda7c6f643ad4870123e9e9d374ae93014ba9e61fe7735184ea65999fbbda90b9043f565130ce444d2db76e1a46b1095cb621d6c801f4c4ef4c792cb0920ba982f5a62cb6f7a7d09aafa409d75358ac21f259058bb0d360eb8ea0fd978590a86254a540009b6c8e14687ec4e7ffab1d1ca47eccb5a84c8d018bd095cb4c9d915d386a8210f84147f55cab3d9c7ed0b481c16985071dcfc776cfb29fadf723b2c667f33fac836471bdc05c85bae3aa2f30712442c9f916314dafe91e17cd3964922d508c5edf83a9d6c012e68c5e68e8b5bb681696069bdef2d630e27bc634fc6017bda9e2b32ec28ebaca17cda1dcb55d5c09c8b4c4af117b8257bd7dc44410272d016f604c9094b9a334c134f726331fd1700e6075f9936e30a8483d85fa5e12fac5ee3e7f7f76e10d3de62bbeb161f85b1b6e1a9b5053b728317f05b7e1b134c90e14e2a21fe64f3cd2dc3aa0a1ef30019a2d44125038074deb422bd52975b0d62f93598eeed0a94aacef6e2dc8d87d1a0b3c2755e9675bf6e57863138650de401215fb0b022fdbb9033630ae1abc4fa13c8efa77614ee99e0839983cd0eeb5bcb27f8e06467e7da57f8f18ebfdefdbfd3265bc399abcd78617d1b731ee146b15427f2f72d91611b5211738c6d51658e7ff3a234022221ce131ce116d6be06545f5208b9cf0bd3b8a24f6ce07dcf12f57068c3e898d9d04049d	1
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml) FROM stdin;
1	1798586912	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add sign = "before-delivery" or "within-a-second". Without it, control\n# is signed before delivery, and the rest within a second.\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\n
2	1798586913	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add sign = "before-delivery" or "within-a-second". Without it, control\n# is signed before delivery, and the rest within a second.\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n
\.


--
-- Data for Name: removed_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.removed_keys (fingerprint, name, removal, spki) FROM stdin;
\\x839d21580f9ad6d785643daa35c2c53afd0ff5c675beeae3e0eaa24ad36b198c	pole-12	1	\\x308207b2300b0609608648016503040312038207a1008eda4f27e27335dac68be1bb982e1324ffe43b6daff4ac82a5c50cc4d725c2033d5e0b3e4a3f1c61eb1f494b4a910bb304197e0a6d7c1c29a943cb963badc56d22e9268a3fa8f89ea3db6ed042322c66f4c95e05cc5bc5cc4458cf84d62adb27f3ca120a732456d4a749898f64fc488df998827f845a606fd962632bb15756fd267eeb8a36e52ecf9da7fe095cfb8ac7d0c4db62e16a8016bef8e297eaa20829d6548b47f90adb856569bcb795beead2be9f5d067f3fe59cc3e24262d5e0d409369ed81e637a87ebc3a6edf4501a3d38ec7cde0accc401be4d74d7bf4dd3374c11ff633cb72bb11f90b9fb1f693f1f8c3f8f022cdad6a3844cf4ec104d6d9ad1ad16d8fa512a2e025e5dd6b31bee1540fe9743ff4bfaa78251823f41532a1b67507ef6a9ebcd231920d6ab7fd9b91eb9b908fddd9c9d8c0e356c7d5021de3c5fc8031e27b664562f401319c2de8df42904c6fba51d401bc1ff9f3158c13fc1fca9f7cd99eea8a19711a1e2a0631b852c028fcfdd55fa7e5db70d1da3c0d2f6dc2271da16160479dec71c5dcdce91a835c6374aefc3300817c718eabbbe38cc37729da1189df6e1d52ff6646c0d353497b13e6291fdeec91a4394c8f0eba59148b9bc4aee282c0d3432fe2d9c83edfcfb91294a242dab97b5b10f4f0b916228548c9c43fac215293cb9d233469df448fd5394a60d8e8e2fe8d925251a37610eb00fd77d12a1bbe007ce233f29d227d3aed00c4f493ecf1b48bdc0f08982d6849b56239bf4c9deaa341ad856f10d3be3ba1f0e0fe49af2a14fdf9d72c43ee9c1060c42a35fd0161b2997636bc45c3066b3287d65a3ba98aa80f41169b4a89c69d56e669ef921adf143896bfb9aa646a81b463bd0bacedebe0becf59ce4e4fdcfc921ccba156a0207325ef4a14e4343eba4a2a92a1d37576e6d780de808f9dbd3a8cd54e5410e27cad28ffcc03281c112eb9da7c818d79908ca2dcf748f7016cb8b5faea674c4056fe51c47947017c1d4d0da6365fe72a563f37e25da5ef10b8ed8d6ef6a9403b53f6291f956003ddadceafedea9dc1aa45d2c59d49389418a49c2ca635016dba813866110ff5d92e6a30b8487c566c49b7e7c399a098a6059179cb8334641fd82408976289164e71700d6ca7120b9add3e2999e8dbf703cd10f2b0a7a86c74bfd28d1e05ee4d8bfe48120c1aaccb0fe24849c6eb47cd0e63575723997a7798111e4c3e487c089645b689ef247c6a499d7978648519aa2d7f8de6cefa9e4bd8a65ef12631dac1db757ec93f73d77f5f7ea5205de74fee305ebf9a1c4baae59cceb59003606aa7778bca091d844abd8a5dfa223b2a85ecb18e890fbef9036ecb5495ed5a00ec552657daa978c87c754a7089c0f434f70b14d209aff025a6547792a698e18d58074282538fe0aef3c5ec6d81180d843668bd8c62063b47faa268cbcc252fa8afddabf4e1c4f92bb9b1d93425daac262f617cea263a29d09ff9d2a336a8404faa5f4c786065191009cc3c07bf8fb98252a8c01a4a9fb076dac9f21bd2e94b3657e0bd1b9bfd91775bc102a43e2333be9aa1da61bc283a96c153636944aef8f8ecab5ed8bc777cd942f1b533f0ce8d1fd8ff223748b9c8d6d52fcd07d0128bd587b09de598ed5408b8818b2309d0a75d16630c8bca6b40e9a40c0d87df63b747d752d3fe6a60849e1031f4eae71d0b4fa0c91dff078209c768e0f412db531ea496de4060ddd83605781c1847a4a3849dcf123de24c99a88006774171125cf87a95ff1fa5d7402b3744dfe419db321e616855706bd1986b747e7fba8bf34eebc719af395874e4a6d71a2c3f899174c4cb5529db6e3ea5b192ad57b889a8a5c52c36666cd59a719b81f396e2e6c69791db1d83adb6c99aea574c2c3cd31d8db2c71aca56342dbdfa2e56504e077e45a9993f0d6511288833448a47a454ee3abe816770796c5816dc633caff47bbe0b7c635a16895c40e3e40279853ab4551599232a213fc3236c9202f881c4c372f7d8196b1b56d24eff550acfc5e356014d2b19881791bece78228c06e2552c485fa016a1ac3b69ac039202289fc4405de3dc9894378cc808ba34dd069ec919ec5483728405604cc016a1b959604d0c19d3e3b779e67a94d73a5bd584ee471437740e9497606b0e2a28c3e4db978fd38a16a278959961b896aecb2568e235505d3631de070cb5e6396968d20c2adda513eec58a88fecebabea60b9831d9fececae10d32d1d52fe08a2ecb86e63d68596734da48de08cd9f77ef75fdc2b2fa22e47554ca9ea93d38ec64fcd4da6b6ff69dc5c61f0d4b877a12d0a8f8d45ca6253b8456d2d97ccc0a046cb86597be4a8c9d27eae95161b7808cd34422363c4f0405b06acdbf6aff02719aac224fb577c6e28f75f0690fa716d04f4237e5f72772da71ffeafe938afaa4dc5368aecbb180977afe05db3a55a09706889c25b43b26eff387e9b0e1179c3b87186c12afe61cfc74a9b39cf9bb8b53c79b38089bdbfa02c3509ad5bdfb54b5fc30a94f41f5e9c46e04691a7cea7213f64032470c728a9acf6a1a3047ee5d840513c0c9f58c5d1863a1914f5c8f456ffea5609456154195d4a8ce65236bdb9da7ff75ea948a2fd6dc1b4ffba3e7a5d54be441d92967b494a817056bb7e10a8b15883870ca0bb0107ce3475282a0f8dcd67dfd87c2f7f5f749e5d7342ebbc96a00415e7b3496025f8a308d61dc2cab44dc225ffc1211caf112ff85a3a2feb28cf01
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
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$Jdc2yAmIEHua5IKQW3Xq6Q$oZhYFdGv3olGHUkSa2e+mbCb9hsY4+M1eKz+cDbpKqs	\\x8454cd8c9ea44332d0164d7158a89c5a	59952897	1798586913	1798586913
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
