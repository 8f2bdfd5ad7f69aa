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
1	1
\.


--
-- Data for Name: api_tokens; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.api_tokens (name, digest, role, created_by, created_at, expires_at) FROM stdin;
billing	\\x7f905e4c898c1b1ff9fdcef48068c7fd1ee256ceff04adc8b32e21265a02ca12	viewer	local:golden	1798233456	\N
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit (sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash) FROM stdin;
1	1798233454641	local:golden	command line	node.init	hub	ML-DSA-65 8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	f	1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x29aecefe8ec689ca36e810aef0688789947d18bfa85b7519c4a7c4340991d0fe
2	1798233454848	local:golden	command line	device.add	pole-7	key cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d; now verified	f	2	\\x29aecefe8ec689ca36e810aef0688789947d18bfa85b7519c4a7c4340991d0fe	\\x5d0aad59d77bf30ae92b2cbe6c329cd51ac8999b385a4d5ab2ecedda433fec9d
3	1798233454907	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.1	behind "pole-7" at tcp://127.0.0.1:37197	f	3	\\x5d0aad59d77bf30ae92b2cbe6c329cd51ac8999b385a4d5ab2ecedda433fec9d	\\x233d7a805373d519161c2b88c9d12fb2e3ea378ab8567b6ece4a170408c0e44a
4	1798233455889	local:golden	command line	device.add	pole-8	key f0303e02c7374b102b10eb3b21dc65d549b519487ff5cdc87f05c135ef98d893; now verified	f	4	\\x233d7a805373d519161c2b88c9d12fb2e3ea378ab8567b6ece4a170408c0e44a	\\x3870c7b5d2220af23eaac952a136b22a5bd250d8c822f75c9effeb4994e5a688
5	1798233455984	local:golden	command line	device.add	pole-9	key 7c1b2c6e35df71dae4876c666fda16bbdc0e5951e8d4ff8b5d0f0a9ce9d3328f; now verified	f	5	\\x3870c7b5d2220af23eaac952a136b22a5bd250d8c822f75c9effeb4994e5a688	\\xe07cec2e64faad4037ba998cb418c80650bd153c160aa4cabd392e3832ef4d01
6	1798233456116	local:golden	command line	device.add	pole-10	key e6e72f4def58f7687318f2699696eff2643dc6627fa2c267ae496d93d358e53b; now unverified	f	6	\\xe07cec2e64faad4037ba998cb418c80650bd153c160aa4cabd392e3832ef4d01	\\x03e5e95da57814c8f898ab0de71db40727a369be61ab7ee954cf2a6bfa0f4cdf
7	1798233456187	local:golden	command line	device.revoke	pole-9	was verified, key 7c1b2c6e35df71dae4876c666fda16bbdc0e5951e8d4ff8b5d0f0a9ce9d3328f	f	7	\\x03e5e95da57814c8f898ab0de71db40727a369be61ab7ee954cf2a6bfa0f4cdf	\\xb675a4f45712cce98cb250bd253899479f2239eab9d719e09ceea7e7966d0aea
8	1798233456269	local:golden	command line	meter.add	2.16.124.113620.1.22.0.123.8	behind "pole-8" at udp://192.0.2.8:1153	f	8	\\xb675a4f45712cce98cb250bd253899479f2239eab9d719e09ceea7e7966d0aea	\\x3d27164835efa580fc2194981e6361141699498cd50535cd5a560cf8b704a2aa
9	1798233456380	local:golden	command line	policy.apply	policy	revision 2; rule 1 added: device "pole-8": deny ("a golden rule"); test "a command never goes unsigned" removed: control, table ST7 expects authenticated or deny; test "an encrypted message on the default listener never goes unsigned" removed: opaque expects authenticated or deny	f	9	\\x3d27164835efa580fc2194981e6361141699498cd50535cd5a560cf8b704a2aa	\\x6ab55c3f8c69d1f16d87e9c5b401afd0a3ba619fccc21ae6d401686a2dc0ce64
10	1798233456444	local:golden	command line	api-token.create	billing	role viewer	f	10	\\x6ab55c3f8c69d1f16d87e9c5b401afd0a3ba619fccc21ae6d401686a2dc0ce64	\\xa2d3f817931871020ffcedb5375a3116dc74164c26d552d169a4d121105ad8ec
11	1798233456602	local:golden	command line	user.add	admin	role admin	f	11	\\xa2d3f817931871020ffcedb5375a3116dc74164c26d552d169a4d121105ad8ec	\\x3138a12d4d45d921c4021fc4f5d866177e2b660aede2ceec40ccce12988bdd99
12	1798233456662	local:golden	command line	token.issue	pole-11	token 1 (enrol), until 2026-12-26T21:17:36Z	f	12	\\x3138a12d4d45d921c4021fc4f5d866177e2b660aede2ceec40ccce12988bdd99	\\x08b72b98b5aace7ff33a2a8f8b73a99232af74ef7a4021ae95e3167b56e66697
13	1798233456751	local:golden	command line	device.rotate	pole-8	a new key	f	13	\\x08b72b98b5aace7ff33a2a8f8b73a99232af74ef7a4021ae95e3167b56e66697	\\x6d8430e91ccb16d312e3af8329f0188c7cc59ac85b0288865c9d2111ca3abc1b
14	1798233456821	local:golden	command line	backup.set-key		recovery key c7947adaa6fbe0b84c37057efabfc4fd7798874f74333b3367c83a5528bea2bc	f	14	\\x6d8430e91ccb16d312e3af8329f0188c7cc59ac85b0288865c9d2111ca3abc1b	\\xd7dccfa2c98476dcd0bca5b53a466898f1a6f6cd4ee71c4944f3d9b135703756
15	1798233457036	user:admin	127.0.0.1	login	admin		f	15	\\xd7dccfa2c98476dcd0bca5b53a466898f1a6f6cd4ee71c4944f3d9b135703756	\\xdf1fa9397b5734ad502c568e420fb09a74f38ae704809d38d702e5dfab9887ca
16	1798233457301	user:admin	127.0.0.1	account.totp-on	admin		f	16	\\xdf1fa9397b5734ad502c568e420fb09a74f38ae704809d38d702e5dfab9887ca	\\x9466aa8aa9a4c496748c8adf87cec6f2224818258a33c993a47a79b77dd59b7e
17	1798233457688	local:golden	command line	cluster.invite		with the hub key 8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	f	17	\\x9466aa8aa9a4c496748c8adf87cec6f2224818258a33c993a47a79b77dd59b7e	\\x505e946f014b150ba3dec1895a06e87aaceeb3f523ec9a4e48397323a9772ebb
18	1798233458109	local:golden	command line	cluster.join	removed	member key 054cb57853653c91eb3ccaa5921a85ef86f5b7ecbe36a78ae5cb3acbdbd78627 at tcp://127.0.0.1:20937	f	18	\\x505e946f014b150ba3dec1895a06e87aaceeb3f523ec9a4e48397323a9772ebb	\\x5008a8b55c8e6aa467f44122ba0d3cdaf3254b5a8d4c0f48d5792d642e5fd6be
\.


--
-- Data for Name: audit_sequence; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.audit_sequence (seq) FROM stdin;
18
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.changes (revision, device) FROM stdin;
4	pole-7
12	pole-10
14	pole-9
16	pole-8
\.


--
-- Data for Name: device_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.device_keys (fingerprint, device, state, added_at, epoch, epoch_at, next_epoch, rotate_to, hub_key, spki, rowid) FROM stdin;
\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	1	verified	1798233454	\\x76d8c06980a697902695acac35fc84b6	1798233454	\N	\N	\\x8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	\\x308207b2300b0609608648016503040312038207a100aedcc25f05e8608b4dbd65f2a4c81d0f24bd72484269417818dc0e44a99dff7877fcb086d9bbb394b02081161679e94f59673ca1ae42a49c690da4c9505eca035a86fe955a6d2477b9c6ab69d94df125581127eae00023675a6957a8cd448a2c5f41f3419086d500b2155a829913babb9ad78e96868261f055bc48e3d413de8ea08d05354784c1f829bd7fb73dd99f4b480c322151c7a22ec364b24b7b8f9878d640dfbe69b97ac57fe98e86d97bd3682d3bfe57f3617525fbb5f81e595d7fff06b65d4a568cdc04ad3054dad15fde51bc5ae4f5c7c3e850446071e301fa12e27aa46094d27a189e8f9309fb750f2d65b62edd09f7f5aef1d807b6c5cc5cb37418a15290b09c7c424ac6cb6e827037f5f2ff893c5b1693b51090086bd57bc69539aafeb85427662e8a04d63456f9c41054cf8363598999a1a86cbcc8dd6c1bddf8e6c41cc0269b5a0c7f8d67d0d3fd3c9a9d61a62dcb2ee174ec476ab05efa335fd0b107dacc9530ab6750bf848723f8399b5d16d5fa82997f560612d2c3a0824de2b5a479fcad353b50f88b5fca292a8a28facd163e0f0ebba0555b9f3e692255d1640e7fcbce6e649c1104c74e5626f0fabf3097cc4c2cff3bf6a9a8195cc00e7c0c134bb07655090aa915a19c023b6fd37c5cdccece8761892f941740d649c99fb8420d557c862c18e86b2706ff7163ed17d248e979abb839983fbb2b2dfca4938402f328ec91309d9d2e83fc5469280b5737ac5d62fa5ad5ef1cc72b8c15612a975eb1a68938ed3e407130561073f7bb3812ea92d08f6a19c83f1b4d7ff72cd5f8d47f646251f3521452df5df99338d3837a20413293549551419343b8d5879894db3b856414c91f6bd431468f7d5035ad557640ded2300f024c948c57ab79a87f4323996436725a52a5315aa3d637d376c39146e1c7d687d083f6ce06a0f55fa9f963224bae6b3e07e7966f8e64616d23dda345b6deec1a2a9bcf2b8ff3750e5cbaedc9a126e5bcafa091e20b435cc8b77bcee5a39c6e2f4426d7ec7be500db08441106a26d44af28a8e54edf73eb547ecc071580625aebc479de41acd46177063e3544b7b3e8421a1a90cc2d5d080a1d1cb5e212eac415bb3a216591f0f7afe41f7c3c80b9afa6de39df017e43217c56dbed369f833d543a36b7b7921163261a00eca38a5cadbb9179e8ead5ec41acdd21c435f9c29315445480198b81ba777712b22e1e3e64c746f27f15bb2c2bfdeb193554506a627131714f391cc393e19e9cb601365590ef4677a7f60de9f4c3fc0172b9eece8344cca6af6a007ebfac67c0f586484a5bbe4d6253c47e20223fc57a25b1ee3a243012bb30f6e1809513f062b8d9b9da851a8d747af457ecbf91048ab54949ce2b5a0c7d1b82fa0a71d54cf01acc1c469dadbec4ee380e9f4cfeeda280c0c6f926e8e07139511c3447701adda1ac4ecf2cefc4bec114210238eb00fb914ead309edd30a72831a23f7f0175a9973db069dd24faccbd052f2b2e371e07f60daad5408a54bdaa666ca1087bd15a07bf067fb95f8489e1ff25cb2d1b7eda7a178d28d25599fed4a8b061570e316d80e92dbe2cee3da79d6a95392ff21a11c971722129e52c1d67d2a78da3a8c053398e42d943c49e412e45a2c70947a3518f517e5b3e40c42ccafee6f03e219ca9b0df379a6e662bed7f7d0c0cc3a8892def52e896dca92044d87601ca44945c65c74f6cdbd5807821e9b88e71b94a5f91f8f13c25c6a0da328622d7a24cc8cdaee11cb3ce0125ffe94ad0fd0fb9134e4186456c7c0ca29a8a4c4b407b8f336438dae19804bbb5397d6b6f0dc183124b924cf5060ccf5cd027e98eac8d9026488b3acd8db0d7f4143441bd1edd2a65de5c346dbf045f59602889e044890eba4a0d4317472df4d843730cbdd65621c561b14bc7afe4969be2535128c170cb61d452cc4784a53b452f732591f7a5d6464832473d82f242950da62b3ecbfb87052c63e4e940b3046293d0aadbde76ad368ad2c80cabb34dcf4baabc4a2684b3ddce4199aa78cd302995580127512506fe13e3d26a8c46b4b256a52d3fa4891b9eee72fdcd523cd214b8000945fcd6a5ab0af4de9ad09e592506bdb215c72af15b6b202aa4191b1bed4ccab7a3c110500d6be27a2160b9db8eb9bd2b7963a0f838c143192aff511a2727f3a205ba2dbe6b5143cb1b97bd75d552f92c733654f75f1d8200ad3858f4f046d0c4494dc3d36433fe6a13c29e432ecde19a19ad2cda0216ddc61bce39f812a31d9a7b09692da84741e592cec43a65b159c97e404559460852894f9a79f18cc5b475da9166fa2896cfff0ce629663ee9c45495fa638248dae85d25809acd09fc75feef5cab43c3dbee5fe98815ed4209e565f96d713cbd7a11e588046843c716397689eecba94507d7da2eb59a95eebeec57bfa111a4ec2823a4f5cc891af6cdaf0bfe8484265ffc37457f910a87dd3e69cd63e83b5edd5280353e6c8dafb0ccb83de09d978cb827815c8dfbd26d237d6d020e4dcc0f02374096eeb60b85d2fe91657082de7d8004e0e1457908ad667de30e3d381e66688cf180123743e3ea0c71450e4823ad25525801e23d79270da11c781c80d2b5c72011e30b3564aa6b58a1da23893da576bd6afaa23df21a1eb897f4efa8c4ba21b7ce898aee65c7dbae700d69b548e1f5a5274886f43ac07661043c928b3c83374ab6a797e84e0393506a83e269553998a20ed1d81bc5a9a65cc5d1fd28d1	1
\\xe6e72f4def58f7687318f2699696eff2643dc6627fa2c267ae496d93d358e53b	4	pending	1798233456	\\xdd636d733698ea36bc748dda4cb355bc	1798233456	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a1005edbbb7f0103a7dfeeb0b23e7a90d37f4159397a3be8efc8acd3c8695f4cae75c03d7274fc2158827ca7beac6fe19d39aeaf106e45323e98935542b918781265009601f75342558acd406056ebba7892956a80b875f515c2b8f7a48e1561bec13ef939d4968429cea8d5317fe4cb5d0bd1f2037057bc53305975026b9038e5ddbf8980a7eb03e3377834c9b23184a4ab32008e5f0f3d467d3290ca5d7089bf981b4c1eadf607035e8351461dc225d792b513d61d6b0aa9d2487d898eabacac14ce7fdb6af0fdee598778f2b3cc09de483844bedc381156129aa32a8b5d437ef8258b6a4383bab28f4882984c272abf0cf60b5ac24bb20c4078415a43cff902a78466c3195409c944a1a87c6c5a9f87d280f689dc5508abbcce592539651d742469333905e6de748ade67e13c0b64d816f08f77d3978bc2e920dae84e3adabbe93525e0494b7af64449c859bdf9a04664ac122ae1101ec4e47cad7905fc9af7dd2858bab87d66561b2cc17b90e30abb55f32b0f1ff42d7d4cd8f414c2bb1d19daf2897942c69830624b5805469590c32fbfe5aaf99269f573cfa9bab373276c11bbe4625eb9f62083f17bc54349d1a5e205a6cebf36dd3b9a135f64108e90bd5b622c5e77b724ca1809a2c9b853dd25fa79d5704eafb3a74ce581490cfb240c32d086b08612f9b583db7befd8e4ceccc0da590b9e55ed4082fd5fe2a03d0d2c3719bc817fbdec22bccb71922ebceeaf74df440760e1fe0a794f8f045de9bfd0c7f2b72b5ce3e0e9377c17efb95e20d776a07eb06f23a9799ff4a3454242d30082dd9d31a8bcc41836dc825ea5398a351743a44ce997850ce93f7580f04e53256225fb90f295b1f2d7d10fe6a64da9834872bceed97c310e5501c9144b7599085b433202bf68aa652847ea98547c38814e2ec588fa667d6eb073fca56f66e77373b4f0c895309dd21d4b70bbc35030b3b28e8e114c8e8599ae9d4ecdbee71fbf1b61753e2ccb1d7465a187d9d81ecfb74912c95f3ed17cb723ca439ae4c5b7b26f248a714944347d36915d59a43fb7f07ee67c9ca68b26e10cf7a6dd2f36477c0208ce2ad074d1247db919e00f152bc3f4d2e7f5dd3720a07bd72daeaa6953119faabec1f700c8c9eae44899a5af91553f6771dc2f7e09ef772ea32fe68ce07d36b2a1e7fdd7beec3a749c13ac0ec214ae3e6e0367e9f927ce04ecd23b50f816a2ea3d8fa393ca20f640e6639c9652da7392e1d15642ce9176393ddbc7188095089274a7c6d03e886dde722f5c3a6198e49fac8548c4df90bcdddf14b118ee715f1333f20a3f6fffc74c7af2c382ad422c7dd9d6098b29206e11a0e545b1eb21656c820144990f0fdd8e8863ccecb00337d1bc310cc74765327a20d706eaaad709cd94056ba959a135d661446481eeecfb48efcca03fa76b55ac69d6d81f12eab97cab450ce525d1ece8b41db63ca96035b5b3f13fe6bad9279e6da0491d2c0df1671edd0c756adc31e8fb0bd47ae0494d50343ac6c551b57119b26a7a44c7aa32be236f01146a65850df1f43f9f6b0acc06c99ed82aa1880dcb6e27a290781bbe5e5dd435f387f912e93f05651cd2341eb6742401bd51f6098934a4a205ab4e113ddfd383e7f910566d2b8cd9e229d3224910135b8bb7a0305371edadc5bf802e72a39b3f389ccf521572681cc19cb817758bc5439d76d046c7ac71ee208282826a43b3548a2e204bf4af2ea78689090eebd311b7aedda43becbf7f251a7858d90dddb9b7dd4f872a8d606e2abaa5ccd36c984e0f16d83255a6c225a7c5070cbbb25b8967e7efd1391059b2805724e4e54e13304096798623e48856f11d9db59517196704a0fd3310612547999e686968e8a3594666529259c5a0ce9242dc3adf9e0184e0b41da32cf0dad688465af81144e5e62875bebae043da9967a1971bcc0e28923220082619ceef6f71fae7733238d72b8a6cb56a35538ca9e3c9c80c843753df577a7b0177ecbde8af23bd630a4e2a5a1f8ead795c0f3d162d840c66d508cc2b9e52755587c067ec50eec2fd0971ce819668768e9550f9b43ffa7967c663954ed62e2bb684927921caf0e50c7166fcfc6328b99743ad25611109c45a0866ce19d9226cb6ed6d6e325543d1a859f9565c7d3924effa88ff1d1db0e752b80b1bc6e80d34c8f76396b1e91da2a822bf0bcbd30c0639ed477aeb5239fed9f73df93c4516be73c3cb2e2ee443a730ede0d41e0a8d6bcb7331f6628586de616badbde77127e14f6461035967f6774672ed6039392596a25a140aa2ed44917dd33b80ab46a1f017663e1a49190ab63446a33ba73ba58386e5daadf153a4a49b7f6ae04e3fded8c6eba47f0964f7474795f1295e71b36b3ac7e0580ce5cc7a6e85b79b67bdfbca7830ebf0ced225190b8b9e8d7d48bdb6de5c863a610dc7584e6ea6a99d76d33a4cc4630773e22ce67ff6b1c03aef86b66c273cc1d52d473679afd34b7ee9b71b1533f038c4f36e06206525fbd9e515df4ae18fb1e1a6089f252eee0e7089be40f9a197969ed2022b878430fff0bbce99be2cb9b8f6c613353d55e6e242910843d38592c50da34b6630ae0de5520c1b577906c004a6a8ea94fe5a458c8d847dce047c024834b08779c51ec5e6fc94b99fd9d2ab76cbb0fa4622e934c8c519aefca4d9034e8f297ae7ada772d0e3c6552e57e8754c0475f5c4156de14d79d226677fb23d4d1c1571a3e86366790e03697aa5a5a0ed2d2af0de9717	4
\\x7c1b2c6e35df71dae4876c666fda16bbdc0e5951e8d4ff8b5d0f0a9ce9d3328f	3	revoked	1798233455	\\x2d30b5283ffccb803f4945d0d6a1a668	1798233455	\N	\N	\N	\\x308207b2300b0609608648016503040312038207a1003cbf85f5ddc34116cd45e9b1d8de4dd073c8dc3489d8f0bbb57a2bac00e35d707187ffd239add078a1ce0de11cd6f13957e23907fa6b92d1060820c4214f9c0a77ac4f3b72fa1834aae76fff546d33dec4f5627dd832411e10f43c560243f4519541c9304bde9925ef7f89e99313aeb8113879882a15516c32d9e0a8c4e470a8d1e0e991a1022a12c0462394637c10c54c28a181c4bdd79b5905b2fa67120a7876f6ff424e325ebb983480b54d8e239664cba66d236fd2130e8ce052ed44b6eb796f1ba83c0f57726f85e40ee1fa363d04147d84e09174d28de670b81042cc6bd04974c3c604752a111c4b995fbc0efc95a88dc49b69fb81544c0292e876024770c95becdc0fc6eb4935922c4dafe10688e403ceed7ddffd3caab993b1e9341b6d530665b34abecd002e1cb15afd79eb090abe0715957dda30e77de3f63b1c2620ecfadebeedddb1aec0f771ba8c865339d2bf51976e5eb868cd118837044da613df5f51f732413f6d9c43fb7841792d9b1307caf09f32929e859bbe98ffb31f0c0c3a03f8bb287a674ef94a958685b32616f6fb4ac171177811fe5a1d15474a207caa412afe58cca80907cc1d470a789a7d3ec1db5fef41777dbdde08a2905c4b16fdcd2dc9c1ce87b085479c5be2d53408e42bb294fb593e6801916217aecf16c059bca42c339996e4a0804af252ff33993ee66673e65ffafce5a73e7a62705077764f1a42560eb198e8459cd12075143964766d2438f4ca6069051e61251a61235c86cee5acf7e47bd11480414454e6296b158d6b2ee8d30fed55373776c19fec154369ae6d4a8c927fd2b290d067cf1a5731f762399d9222dd07f6f59e9b891048d4dec52eb503b4db66eca01f3a5c977edb42972f0530141f16a85c1c838ca818a69b4d275e003f33d53b86309a4c32dea9de3a89212fdf5e1173ed13802a5f3c44c2ec8ba0e27445f75419f68b0fb13968c39e1e1ca057ab5c9b88f91d8bfbf922bdec4685b287d04223df1272ca3a31a9223c0ec5de99eb484767f8d21a3811cff8a5dcaae70130f6fe6a763af9520769dd7545f9039a1cfb8f279a2deb7cc5bbc3399565be3c158f36c76d8e9197ef2ca27c9c7f4051009c4af24b58947627355d0cfb9ff096e80936a1b3d1b2b28ad7dc0e9d15c690b0dc5f2a5e393beaa58184cb4d06f43c20416a06a336795b3b0ae3bb2be6c5d904f90ddc8ff08cc5f310777fb3b44f6740c34862143d6098b5aae74ca3b683e7358f3b8d069a029e5cc6f25a89257688b1f7ce8468e274bd93575ae8abd754034ab23f805057abb9e43d2c69867a7280f1438d86b1fd45a1feab64f609dc67581523a794eb13848e3c5dec364c3a997f8c282b0592e8ecee0b95fbcdec6fe17b95e9b024cd7f30d54be36355821cd48265f177bd1d3bef35316eba0ceadf8b421f5b7bb498227fdb5c0063aa77bb2a83628b14fc18ce51b782ff1d6cd6e0e7cdc0bba8d67f8aa74d8ef6b00a6d3120b464e921f4021a87e88c86a34a036b61dc528ca4948dee37d957b31281f46e1f9047098745002bfb34dabd5447551d57fa191f067a7853480caff7e80227a244c0b681908f11588c5681a9dadc81ac2b7c9929f2fbda5a0634470bf5c2effdd3accf346aa3c7674e5d8b7be482032d82120a600557733ac7e80522f946de9e3342e23ce0d60a99010ccf0e61a9dd3cd203dc87c03b4e1ede414acb70f3dca1c8c849840a75c913f94aba2e98940610c2db3c0e48d1dfa042e7a29d4422e6b9bc4981d8d369521c7a698792b470236a338d1917e40bb66a3ce905e94a25538ee393505d758342c65e3191c36ddbe8e5d5ba94fe98b6f17b877a7ab7f498a64f845e3ef794dfa56d218fe9df338d22375a71ebf9bdc132d25bb77ab5a3b28914da14e1c3923e8b11e89b56fb6ba15edca6304799b0ca3ed14f0a97b7ea597940c5db13d12a30ef5cfc0f911439c9c21ce1b70ca5fee873730754771ace2deb9593dac34bf22cc62c4b4aeaa6d50b0515fea5ca837bed5b4e28fdbe52b0c6f5de61d140db8aa07876b4f079c3b50bd34056b193326c27f67bd29594e318d8ae26ab624b6a3ae2a93e8cf6773b2eea72eaa6120b991bb6645a753dba18ba39c94c966824f34b0ed2bed2b14748267367efcd4185db64788b892159a6c6126036699bc1da98944736788765c3eba81acf9c273d811140b0baa7061653f2df711bc1edf90701af152165c563e88a2d0fd58a6fed8129aff1492b31a367ef086dcc3b0464d28bcba67bb6e0bc07ae6fd4b201a3ed87ef73be499691c8985be14278f52c81a397c3d3698a945bae87ce88184057ba8c151a296b37b03d49564d5c5f9b6250555e191e4e28ad8a8d1b00db23166b2c6ccea65f7c8b75936410d853432f7ae8d4a388c8ff199ed785072421f340f3930bae1426a2a2a5545302b567a98504c16e2d56b4d4bd6f20bd080dab060b59c76ee58338a71c73e3516883009efc84fd34d4190e8a8e2e1715bc819a74c0c3f1ad629377a3faea16db04b3df0a178cc05864cd078380b31b58f2685de2516a42ed0cc0be5cefff46e590780319a5a11711f2ab47561abaf9a2f2020210ebf694b0998e56c1e4a49679e8f588874f34cf7c7a6f529cc2a757d4172861eac4dfde28718b39600c92e1da37712cb85a370533205494897c4e43455dd4095d0ddffa97f54159de49827c9982258318cbf3f1ba6650d379d6a5ee3cba6587eb2cfcdf31fee8558836	3
\\xf0303e02c7374b102b10eb3b21dc65d549b519487ff5cdc87f05c135ef98d893	2	verified	1798233455	\\x47774750290806afad3624b37e0ae272	1798233455	\N	ml-dsa	\N	\\x308207b2300b0609608648016503040312038207a100678d1b8d3dbfca7ca7ffe44ed4dacd45fa44749e388567bc3c60726fefd63571bdb4a3d5dbf3bdca92d2f607162331df49c67af434ff02009fad4db534d588fd771423ff206c7177f546cd2cc690db4d3a0ba136c28df37d6d6c1c02cfd931a0d48b97bf25cad483ff1bc3604b5ef57ef28aee976450e72098f41a0f7aced92c90c96acb8f85e166de3c8df1f58aad82a04b4f94e7c06689c33f643856303bad3ad5636147ae5b6a893836e08f3825594866e8897d5dd70c2c9eee9370c3cd920db98ab907205dd28065ddc766a31c1c6f7059ecfc5645d5ec68297e2f1c800f44f2d1d1abd563c0fbd8506c9989eca6a407b65c4c93d111d63d53eb40bbe45e1ad3d42ef6f18e281e14e969d95387c2a43a426345a46435e6cb225eacb05a8574552e0ea55878ddd97967c4d486dea078350395812ca0dc3ac0410dd4587b382d2b298cca6d5f74cc6ace84c64ef71ffac99025ba011225457f47077ddcfe21ae6b50b0effb8bf05ad806a136bc880df2a492a65d443c9fba085239ef71b83563f52a0b99ccb8b367462f23c73921ef30c27653c846c5ba7e03b7f46a993b408a98b5606c4fb7c5c654ce357cd78840ff4c4215543270f3b43959d4a7d2313c938f33b3f6233fbad9a0b54b7b12d55fd707b580bcc0a3defd903108e6a65b7e70fb60117d6474efd04492c4685f779e508738b5bb4c611903efe63db480011df59bab31e6f8a1f9cc2b510b2a1c762fcab36c10260ddd23ffc7572fe45185db1db4d6abec08cc4e14c364b7c849ca8373d3735a33bbdfcd71cddb639cbd54d8ce6c557d058a9577bae33067ab9582406d2d62d17c8e5d8f911481862acb3c135351d1699a4b5a6d921e11c0991665655e3ab248867a2717f3cf18e6d204758c52ca6589fafec120f665c6f0a2dc7f17392dc7e296aad561abf9c7d73152ba218b1a958b0d2dfcf22b9b2d3d5f6abe8c3f315171f6e38a41b02e5e41e05acb7e97b7a842d9b64f981a135c24c769eb0f3428c46624f7f850aaa75e27f7c9069ba00984d8898ddf8480c6b0e29b0170478c0fbcf7b3762788ebee57d322efeddaaa21630f5026e9d89352b5fc72ab715aaea808998f4707f88389975655d94b919dcd3c341f542da4872cb6bc94e21126b918c8179faf995034f0a8e28b61810554fd49c871775c92323939a684bbb755596b19be15e204db16c0166d17365ed4657a6de803c780bf814786eb9c4152dec05f296faea3b451b9b63f447b947b2e52e43408d30a439f9a0c6254cac6205473363508d7976b6702aecd20665687742d3b53e432d1ba63af9be51d59565484f15ecf3eac414b649d224766e13303afa69f1f5d2dd0dcd2f664f0cf752f62e1de91de9e2e4deadb7768499121e2b252210c02d634189867bda7bd387ef6a22bb797e45d1c06eecbb70ca1f68b83d11bcd470d92db5e02a5af4472ec97ba487cda5c7f56840be51ad67a839fb4378963cec3bee69d6716f36df3f7d868154b0215bcf1586e1730bf0252bd61427e53ce19372b4c48d1c23a5ba781b7c616167a1d1b005e9aa665dfbd67de3bd95af4988de48cc751cd1bb1a6ed0eec0f7234a7e2b6cba871447939c142c6e4775a280db9f90ba86782942c20b7be5acaccd5daa8863ffb670a2b8a1731e2e523b954b9a3546cc37db9ba2317c8251c1c14ddb1c78e68f91aea7c756055d2c4c5c36fdb365b04190814c84e8cf4c17590ba62a1512eade4b18f95b15794121398c0fddce0cda7db3fe970adc385f4f5f4ad91e5036d03e15a5ba43004e5110b8eb26a21e567fbbb3123937c35ea41d167417980c49dd836b2a53e6866550c052d93b4f240c261429442c858ca52429b0741dffd4de29cec3eb1a09aab583ac5de9e722c0d41109716d7a9cbb620de7be3a112dffb751210d874c62d52ab34e7b85eac895d4b9b56b2fbaa59009f205153c41a60fa55befa36adf8043676e3ae0837e016674abcd72c214da6e0aba9d196c2979977f12478c4c5212f05c25c2f1269bfcbee80aa87fb822c43731254918161f5b4eb41c0e8962304539ca9d5d01c9d59724b884528cd5757b7f4a2b7f763bdc930837a918838993eefc5b1a793dc12bf0546b99599b395daacecbe0094eedc006446d3f5ed19578b928cf06dbc075a867c25f6a7cbc68d5ca524a0f6b9c2a6034325aee0442df1ce96f68a5fc97d74b0162bd0bb9036fb00a3347ee0901e0f5c9dce9f032c7c6432e9fc30c05dea936caad224e083cf5e01bec063e19216b8e921f885602c26237198140b0ac8a513aba726aacdf0717a9c793d5ee7325be68000c685011e0289ffdfe5c3d4399ee121d6326bb52d4bd6992b63d921692e2d22b96cc6af0e45cddf1b708c3273901f4443ec24cb048b8cf1e182ba1b2f2c7d6e982d2400dee59283b3f478a8dbc2da9b541da2e5957aa9a88c18d9f942aeb3cff1e4d04072957f595bf39ddd51395566a4c8bfc1347eeae253026fd7eccd1565a019e8c07fb71b6a8d4326f42a38dae9d01bea3347e184a9de15b895dd1983c8ee1df7918fc39a333ca7ccf018826df6b2a8ca4179b50772aa5e86a37f81af6441ccba3e4254e44fb27bfc2c60c262de1562e1e7881f126b6702f897da4b078e73f8ebfecab96c73eaf2c3077cd89d16748cd556ec67d05ec6aa17adc50af57d5c561bc7f44348b3de3cbab85f51fcdbd72eaa559e9afc63c90bd5fd26085bd83dc7c39cd6039ef22dc558af97ff8da131	2
\.


--
-- Data for Name: devices; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.devices (id, name, trust) FROM stdin;
1	pole-7	verified
2	pole-8	verified
4	pole-10	unverified
3	pole-9	revoked
\.


--
-- Data for Name: enrolment_tokens; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.enrolment_tokens (number, id, device, purpose, hub_key, created_by, created_at, expires_at, revoked, used_by) FROM stdin;
1	\\x62a83756d269ab573f160b12bf8b9b32	pole-11	enrol	\\x8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	local:golden	1798233456	1798319856	f	\N
\.


--
-- Data for Name: evidence_pieces; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_pieces (session, start, content) FROM stdin;
0f876f86883b1bbeafd09a2a127cb29e.evidence	0	\\x416d7068694b657945766964656e63650001010000235f0101cdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b36400000000000000000000000000000000b8ef5ad55e056fab735d0d0380d0396d11aee6f84a24fb0be0118358771f4ef5918e5a7f69801c45e5bbeab3322b76a2f7678e0b8533ef083d9431752b21b46e038acbc713bf226a78b83f8e4c9f38ba3b9e02cb356c5bf845c8335b309f2c6fc04bc10c360f97618090a830f917542a86cf29d9941c564e6f1bcea3969614b6b7d491aeb298ce6a258d198446b3101b824a8ed9d288099085bd17708502b30c5b86eb87a7276173997a961ac11ca1532728c3c495a50d2c83a82240a335200fcc70aa5a0b8fcd20748d16c1efc01f92f83a11697381042385521f1652642df51fe9d0a2ed229fdc8c748217449a13afad193c682abe739b2dc35bc3dc65523514497fb2a64b0261cc8c8d774208a0e7ad516b46a616532428aaf9c580b7fa7f5ce4b5f520b148e71fa3f015541aa6e6d4b2f0fbaf406bbacad3ca71524af857081ad1837d7895df6262c3905f3494c04fa07005fb9c73c00b65aa310a326db81563020c89cfa2c9ffccb53ec3c1c7e435784156e25acdde44bbfe2a07de6ba7fd70508a467cf2682d16bcca3355343648467dc6a1e09b5eb05b62c62623be2246d9c94dab1c793e958005830c7b719339258d379089524c4b5f41c3fd809e1988c9a0b365fd698ed26532d5889fee612a33284f2406a55054372b30a7bc1629e48956bd1942f05a3098c94a7d933392e19cff97722a20611d92602fe0ba3aa11e44bb10ab236d5b0c37375017aab56fd49c24847023019718b5c432a37161a42584f219216dc7592c5408eaa02efdb641a5042660652fce2c1a8a201d7708972d239c543bcc3c627171e5389ba74a38191e46a464fe76a1ef59151d57c7412ccd0d2a1335f86f1909b199041633b4221b691b9a4c5db82c5ca734c885b2784a4478e670040416a836c95f520b7020f07764e1459b395eae798bd7f0c0cbc700ee05427ef29c0c6b37410627513088d130b870a56a17590f9bb81e9adb01fad667e6643aa2c3ce25c63e8ea8af5f2a87f6f5596e3b5b5e414438dc955ee619cc6b7032fa1dd8b82b5687863c10c70e0198fe83c85cec8a2c664937cc6377a7cb236aa5b10c61cba30e2575a8a849af21eb9d12d2a9204381fee71ecb901495b22e126a84dbb22b21a0b07e97123b70998f202d7f6c89362b737fc7adb82512cc61c0b307c30c1c7e4f74bd899babedf4150a39430e132a18dc5f0569cfed273cafb7a2e7541ec1cc4d54f443cac55a2d78c62d797658ea1378a48a8025c60a611002870641e47b3820734494c4d918119f0b5f5e4321b4492d909a4a918b7534583049a34d66cb9cc155893b064b7ee1c3964056c6e66052c389659c6af1c474017c5a7904a6f2f68a6ae1562a99964486aa075b1205388351b9324f831c6cf91b3ef9be88b975223a647ba594a9d15384cb051db8c2997203b5a92e9f80b3c01102f1408bedf7180e65a9e0f2b3211045d0081c8588864eea79b60c3cef3c6544f52f4407ab679b082eb6c7a1a36f82bcaad178323a7a48e2d53e87a921864bbb89b4cf9103481a080f32dc6a528ca672cac747db806af87aba020d874b12b725bbb3943818e22e0c0a6f27e32723c436ae67308933c490f1863d103cf52709c595279a9bcd5902af4561577aea1404d7caa3e7b06606c1eb4d0823952e02cb7f22af5bf05066a0cd670e34e6126349bfc24966b271176ad769f1439edc5ad05c106c154772201e2d251a11743b339b022801deee7bfc1fe3503f6080106d9a25f801105608ce30b13c686d8f2949714e5cdda24937d24f1e1d97c3a2df7d817fe5513c8ff727bd03b8369865a50bfe701ec7b145d542487b0e0c10ad595565da1701ad6fb8256773f4255c2a5925bc0ec15444d8d584ac3b0e9983628af3c02b047d811f13556388c9f1a85c8ed21910f59d823b6922907913541d5454651360f5fcb6080c9566142ffce80a71e9f830a2a41ca9285b3f3b2c21ed2c9ecb2687f2e07e49e377a689b30a307b0904b6787cb07221067b8d302e2d10427c52df79f90a3d4d5c564cc52aad0f4ecd37f0a910b54f28ffb5b996cba157fab3afe6cc5afbbfa9b0235a28cc093d6cec61403174a3ea9a321fde502e7dd45d9bdc3dbade61333458062380b6d44c2b81319a45e9809aa7ae342f2aab6f4f490dd337021750355a8a7a30bd6a54276b7cfcbc260fb0a4a4e27f3da576176632d2a88b5e47fd45b24846c2edb19b7d9c87b9c5e2458dd3a111f8cd0c5abe574045fee4c61b287915ec83350ad95a0b02e1c731739ef04f48042b291b32ca7f52f84316e37554c17a89cfe368922daf50d53ef781365b7ea953770c1e281d8ce37b1bdf088c40af03635a050d6c3240ea499fbb00ca99019ac875f9103a037b0535d9df4cd94e8ed1131849979037aaa413d2bb1e3afb5e65529b4a35462ea5b65666b84faaf7cf066ba4b6129cf6091e36f88360d80e57f206b3f0832802315eba2a2a095429b0444f0f946605e23cb692dc46aff22172ed7e65fa36248e4560faa816d692030d435763d8c00713f369e82d576d342723a7eedfbe42951c36cace5c80c96dcf596f2f9d5184c0f4fcc63e2ac554e9335d74789429884c51544a970d7683f4f1749b4da96fdecec87c93fb4bf34483fba9586af1e8f9303fb7c35db816e1f61c56aa1b19da8d3c9e4b887da794e2898be40d5012bd9e7dca2b04f8bd9c296fb0870b6318b7035feddf702d1750bdac519ff309ea46aa2d5e1453a17d422f4267829ad3769a379c2a710b2f6145cc934f074260e984717e9f722386ed05ce74d3c074d4b56fa8c52c97a32b0e43c644e700014c33a527411a1c6fba1e8c72ac792aba756e67852bdc8720dcace2babcd7e493c81d3e605882e3892d1af6dadc022bb208b76147abea4c4be6826ccb8f1660275528a8a8d304de361bcdea73fd44eabb41e776579244cfbf1a1c472bd3bbe55195a25d9710c7c80988c33f9e04f3d5b996d0b7ea2dde7a1b0146812e9d7d33d2c2040e7649923ba83961b89bc0c51f408b6db8eef4fdedad91260f34ac5fb5ab9a23354aa4e5474d5d8b91c827a7a109f83b9b210f99ed8f64f522fa410b312492d6410059341655eaa95b71e033f0ad449235150371aa71a273bcd5818d719ba4da96b49ea28d9d2cf54955f977769eb6d9028ba27248352c3622e29ca8caa039242c698d55fdde589447eeef433348c53539b8b0e27f4322d6a34f1dc3ed0ecd670fc559276ccf07bceb0cc8752a5461b9428aa995f5e999bda5bc96bc965606d6d473142cbd936428645447d039f8aefb86d622da19444dc7e793552fcc8274c3d9a63e500e7ec4d1fd26be08a46ed389cf6a3c316fe0b6e23ea567f83fa8e88e0695f2a947cf28762199a065913f606b36566d81c3bc2589ba06a730e593c56b835db9c163bb05ad51d4dae6ae71b6bfa99d0335b21cbeca46558f528734d2fc3e22988e56410484d55ed8abc144423d22c0b094d8f14f811b1f35f260fdecff7eb1bfdb15731f975449d1b44d155c12aab85b961bcd46ed01a6ac7edc009bbc1b10272caf5f907769b5d3d9b625e1139842736b5665acd0e9407500071333c740566db5da03d6c2f0cc34588d8775e679f5c5fd2a390d4489b714f3c59a71c8ee6734f74e9b13c11c1b42bdbfb034f00262d0e82138324b63decf752539b2b286fe2129653808b7c336a5146eee08957a7150c7ee68cbd4964a2854211be7e156418a37c40eb50f1dc6e9e55ff2954965d7b6026c188dd1bba69262009521e36d85dc3e7fe68bdbde7faa33728bedf06603b8c32f3b0dbedc4b8ddce3531be8682e9e2e8d64d0dc27feb3ecc5ac3873ce8e22bb3b7111ad168c5bd94e03c479cc618184990099f96c805a56c6d867f8c9f522b89e7c242a14fa787640d9f3fd8ebe6949676531fcd15e4057316316afc2a8ea26f2aebdb66f5e6bfd935e942516f53c510514bae0f4b3deb9c32bb60851156ada272aa34cb282ab3f21350208b31dc648303e046baf976fca6aabd09fab1028a390144e9b09f6e7547d70f68f1de4511169f0467f41363f4194f4ef620e568699b80c30e3a20edc7df9e49558cefc955e4dde3c0ee551ca5b3468c4051a49f871cb6acaf5f80e259dbab50e07d49da6f5cf5daab88e2640f9d173834ccff1dc06668a87e03ce1a2597724d1a5981a3cc911a0ff5943f80cf58f141b5ab63c18046e37222218261ef20b2ceadfba28ffc75e8482ebd405f18bbb2273f8d8f00a3b4ebce0654836d94d78d5caae3c4001e1a9eb82b5de02f7f7557d314bb396d51de19b62c2885d5dc3ac667e673a789d5c63dbdeacadee33aa4486d6f9186fbd495f268204de956d035c231160a6943c5f4a64cc92922c310cf590a6c8b64f68b564c0c8bb594dcf50e022ff27029366f74fd1fb868c21364eada5b57477a84e8347cbc4f9d121d6d0172dda9874f7a1a93016c36e0f5ca28544b43c890b6533b56828faac307fc73907f58eda4dc052bcac430db5f57ffc42c7874cf38b79f87bf6eb89342f70738d3b970331d29d3badf75cb58e05f6cef1a8baff9eb67dff544072276a2cfe8a16d0fafa368a01dfbe5e9f403d2a4a99d59bc3c13eb5f8ec6765a7c315ad9674fff046df4250fd3ae69bdadc964ca3b1c1de7e6bbc2e9040b999e5870135444938470a339c9443bc8854e6b4395230490f3e44b5b91ddde239793d9aebe11a172facfc55a5053d7b1f9617f5946c0b0b704d184d91585656bcfdfc387b92811ff2af470530329d0ef71b8e14585a21760524b746448060b20dd50bc0cded4ec972fdd18e415dfe90c159aee29129c2a63ae858872c7225ef63c827521c0f002a7599407f12945e4d7caf3a9b9dce7d759ab6669f45403d71c8b49ca3ed95cda4d3b27f593a68035e91291fa3d8b42007c6b445976db179dc14890c2fa57d666826a0e11639a97384e765a01802c38228d4d03ff997f7b0a0056eade0b2d26c0e4d27593981a586cdcb173afe3f1f8c4e12695d9f9b0ee317187fa43ea9cf212d1115fb70ab3b6ecc2d103818a08fe22c0045209270f764a3f2007d0e65124aaf50828510a3e8a87924d4d4cd7c2a5271bdb162d46ac110cdda94d1a8589a286660cd4c95dfed42fb187e7462f8f394ad9ec1db4c0383b628f782006dd2c7d248f6689946b1a254e9eccc690183279040b1f2f35de79aaee6be65ccbcdb6efb92da753807c8827e0812a4b71dea617087db50b5dc64b2b0f41348ba99cfa53e581431a9c5ac8070c662be8d7f0b22d9954907570679da92f7f7dad6702769a9d9b32701e6d50adde028b2be3d70c6f982de7a4bf866e99fd5e5f21a5bde949fb906ea185285a8594cea2dc0dc02f39ba041c9e6c3106d70dc3472dd1e28086b09c237d5f62559ffbacfc3b1c9e518fab84b0c1ad3295315c7144bf3cfb110be585c498085892db29b5f5c0fcac8848c3223d178c32004162229401940595f341fc61d3a8acbd56ef7e5664773eecfccdc4de5ef3a3dee72fc67c9aede9647c9d88bf5ce088fce404f93cd9805b7fda9fee7ca97793d058425d7e08ee7e960ed74b7f9e2cb98ace23db9b2e0a743738f9a61eb5f33a457684b9af49cdcb6eaf73b9e91577c087ee4d44af6fafdff076f991aecbbb9a7fd9435d0f38c093a0bd7208253985cb385d63c565619dd35fd7a61dd5cd1b86ef03dea17b471e922001dab6ae28f1e2db817bed893c66bb6d4bd681ea8a0fcd9f8bbd5930d4e373236cc0048edcc11a987d00198efdab835fe0cc99100dc635ee002efc032e9c1e21c80d956b7e95aa65d689d8d04e620e8c0cdf9296a2198a64a341415b8079a6fba48115f6a0c2fe149c48aed65d2c3e35f680d0d0b816fea813ef0114c444f3c665f0e2d06e138f3f257570bfa361a96709e0cc56b2bff60267a6fcd2bc853c765bf2758615e24a26d452aaa53641e37530c9a46fb20f317e93d254ce0bd7b130581843dca480a6ed18067b0f72c563f678cd8f40caddb909167e7db5e028e1ec8a7274b39cfab54c8321c0a2c42850b3cb209aaa3c023cba776b91b627ab2473f6eafc7b8a7e3609549ddc1f221fa489f3059f4b8f35d4163d1dd9afc3f383e7e5b5a94177157588d50f386fc790fbc97d1b9657896abadcea44d8ad6bb0e85d506052f7f114200678f589ab32b27fa13f89db2a22423da18dd1fc5767c201118304d54e325cfb9f6ef326791cc0da686f2a7ba7a39b47b6cce4e156b1647ec56fe36220a85afec2f1c226a0194f1f4e5371936cacb85d80807e9a162122783cb345efa99c676927dfc00b66f6d31ab724cbd9f0f11319397c2dd394d7a8bbee2edf9fd3b90aac70b37405377ebf4fb030a10549ab3defc1b2d2f3e426e8b9aa5fc0000000000000000000710141c242e6030f11a9d0a69ef79b64acce4d372d5722c22a2593e088fa29ba26cc7e23768168a065db970908636c21c08039e6a10aca44797efac48c3dbfe531c3cb4d07f4b2ca5e18159bd1e91ec41bb7e29e367a77d9a96d6faec7c56989a2002a8d7b4f9e9bdaff16d76fe1c6407fc7a0104ceb90b728b946ed8d23a16789bf2cc80573b5695cce728f09c0bf2801b836e021af8f7b74f23b5c40fa32e9a5c6f5e5b08cb02bb8d0228c95ff9b5a0541f6ee4bb85aa6999fd7436a585f91440c8dde196683fea3a7fa7d4bf0789fe3367c47e73dd9dc485f4ffdb4bc416a635ff44bc505daa1310da01f7212d682cff5297424d24eac3ca21a75fca6eaab005e08369c67d9c17d0ab56c4e9027368bb4e6eadad66884865292983386ae9d70e0e69c85292da4e439056ca237a10885a7b1f7e514e1b3f4748528ba36540d3ea110be849f21686953b101128fc6d9ae12609638d9b6ff4b09b29d7506a47fd8bb54be63f67bd0697c3d0089216bbeee101780ece6ed8ad394f9646b9108a88a997ed8a5fe5cedd147ac4e9322b1925dc5a6076fcc58fe0fbb4cc16c531f5b6ee99fb538bf6391940350994ad526bf0b25d9bba15968a61410dd21e4dda4adcc0084cc37e5bcdc0b3bb1a778786469d8022573b697e754f7301d58c88063061cb3d3ce5ad78fd91ddcfe8f437918a4f564d5fb179e1717367985954b867e6351c5769e460eb8db90c6878f87e6a8046d40ba630bbbcafd1f425503f4d59d6eba94cca978308338c2f3d465bf4444915ac26b432b840f414b4d3b6330b8261602490917a2817e345d41a7dc523eacbf4871f909dc37552459ceb95891b157ca045f718da3f6ecb3adb4584bb29f158e983b9fb88aea27dff8c8e54792e7ed64fd100b7706151a84fcb13028b67612ea9b2cf2261034768c59bfb0231673da190aa5d51bc25275d5025d9a59a2514624805287c1e1bdb1090d93c6b4ca1916cfd85f3df711d01985d6d85e66d30a7f0ad197ca43e50f934cc615d5539b395d7653ee303ffa96d5f57d62eccdb0fdf8998a1fa5675df1ad9a8ddcf6bc26fedb4b608145a52f13c277d3b8e18a541254cc20fe4f464ab6bf0c83e9e4dd1530e61676549d24aa63374079362da4d902dab947990519fcc67d9ff6e8ff554dbf08657999f1fccecf3770b9f13d31f49facb3ddf39e90ddb13c99008e030a374bd4d648c7e179b7b7a83f06851ea7a5a833d0d81963ca1188f6ce8feb74471aa8430af978bf7e80a5fc6edd89f3df29f3f1cdc81c21bf209798947fde7985bbfe7e22bc742973940238e981cdacdc48faf3b4eaabb77e8d6f3f5eb48967330f15eeaaba16bc8a1a7b0b8f2f264bd0009887464d0900ad9a7e9ce164905d592735b3f4965d9be899b4c7c7fd9b4965c544eb34ca8ea41c75f8e135e7d35574d19060730a4c3ce3a0e91ef27041ca8b35deed0fec53dccb4374a5a7d8d29c53399dc39c52cbe029bdcaad7b28d2109f506f27560f8d73e222b786b1fdfb2fd9dd46230916cf3c5e576e0d969fa2aa8a1403cb320d9a5d2bc1c0d382ac9ea9e31541e219146247aec65c309be2dc01ab862b6544c8cc3ec1d94fc52f65154de3b2848237ef5dd1c7c554e73c79e472e23bfef8e31150dce0f45e1066f2e62091b652305ca3bf0a0739418e736ff60ac84098bbdab5d00e4561a52932331b6ffa65c31400c747fc89101c59deedfd4a245fb9e7931c6320ae8a8c7463385cdb77d93de1483e75847c427a8679dc060e2ab13b9c09fcde212fd88d55af240ba7753d984c76bd111a47f62acd9591039ee6abd9d219087af84051062b9c1f2f6e8ef16ce90912f9f15331f505fd8214d26016fb72518d253d66ebb5d498ca4ccaf9e9b2eb93ad53aabbae0318db5fda9ded983a56833b88fc87a2f28e848935ba1289c48f285384bd6340cec39a05e4977fb11127a52f530a7caf275d9173a0acedd215f6aa729fb0960e617c3d1e41e268c33253cc3a035f6c55ea27254a0a67ee94987a54fdcc082da435258ff9a8dac47331e9910cf5a8d90b9957477d1d65c0972b6493865f88dade8e1c9e9be9791f7e1b08f84d65a9f3c04119c35abf6d8a4a71f3e01b7813a04a7c2bba17e85259725d7d94c9429138799d4aed20019448e4e497d993489ea04f2d1a9e9596ad891aca68dcfc691d1de11259656c7c907f093fd741bf29216cec0867cfdae4eb04ec84b371bc44b22884c73e752ac925dd0a93e4ced3fbae30b7dadda5f6bd2057cbd8040c3e02107cfb7126d55e344beeafe859c7c8fc903b0e64bc17dc8c3f8dbdd64c1d5289f9d3ae7777d0ff67780d1f3bb2f7b026ce53ac06038c8d618fda08ca5387e5587ef0d2df26c0dc2ba972d062a351fbd9968c37aae19e000b9305720fd20e2dc2dc592d8eeb5e2ebecb0569ae4bad6495624d6811e9ceed1b6f7816a3c11ceb37d97cddbbe085f41506445c688da4e434933e50c327f51a50118b5a8c2d761dcc632de2f24af4a5332a2c382e677c7a5d807adc5a4ddda5eba01fa7afb7f7c2c976b30175f26ccc67cc15afef6f314f242e7da8ec5fbcc0ac5dfc6b31d4711d4f8aec200a806204ee07a852b53448b9393c634a71f6d76b60362c310b9d1d2f366a6303c6461f71debe57e714b709a84b5838d6c7bc014cb4cef23e279a9479ccc74f34a5a508791bdbb4a71798947c77fb2fdf6c5ca53ef9b62a0989fd1f1382e63b0511653aeb5a68ac81dd7d4984e701eaa0a7041adb00d37e5c16d6c449b17643b822a42d2e5f574384186600759fc735e9303dcf8c50bd9b905e00c2ebb84bee2b4e00c04e1a6d3bd1531416c4069051bc1833cc8acef998124b06559b654d954f7efc52569452cbb59fb0a8b4552e9bbf12cf77c041e4be736734a699aeda44223953f4fd5535bfc822391e4f79ba045c28f1adc676fe67092e9dd987e25c480b7a60b1f75bde875fe5617b83e0aad1f7fcef0c9c80acd24a99ea79bc611b1b7ae46649fc42c4a6ebb55af79615754818b1a08c98c7f54a1b6ed1da600b0bf21d7526ddca7e664af08d70489a82cb1bc0d9fe7af1156d6f9bf6812d9e7a471e2b72177dc27edc13581e6bdb3a8ea9bc72cef46b022b421fa65053e6d0b17b3cc74b553add542660b661880c94f3c78ad4f6fd637bca25fdc8946e0f9145fa11501dad339a111742023c3d7185fd5085dbe05a81d81e6e6284ff3f89ee5d2b9f56981ddea90a86bc68aea86a9e6d2873f99d94f6e49deef4b5372588255aeaa833f2beb9428d67abcbabba5a23b28fba6723ba255e2d5e077dee77d7c29fa4f77c2d0c72aad5db7bb2d88702a6f49133f79fbe60cce847aa9f9c06ce93158fa717470a714a5ee2e25705b21abe40f68325282a615e709c7aebef6e15813d9b354a05426c11fd6661c2a70c387e18a6c7fa98794980497b1ccdfce1dc14bc2eca222a41dde94edaad0668ef8c11c35d3435b278f6b123c96831bc3a0ce970787c5107d77fccc78b8dd5caaa4450dd97b82896b121c3256db3f414c36547cc8956566e8dfddb43cf1f982fb4850aa8fd79eb338adf78af9b336e8798d260237659162c0f625a4bd01c35042bddcf555ac4561e566111049f9e7467b41dd5b9ba3668c6f890a26b20b555e54a64c6fc64792f0ec35a99045b6e1f0f033101a2371efb771bf8c256e00a104361cfcae76d578bd3aee8918873e4707e806e1cb9f015afe5cf7286c2b89ec517d9297ae45d7b80c2ed5a39298c8468527654202b1dc157b2d439624eee707cebb7659ecce97913fbbd15536f44a483e385d86d4b4d3023d4046bd2ec5731fc38452c71044d5026531e2e11a8397c50808214a684c5184eb157b192bcd66278cae92dad66ba9526b05b1932a450d48ffa3de4a8a6eeabd1c70711cf6953203af42629b3101815a8e4fab16966b17ca4eb5382f543ac6c2370b52d26890460f34d93ce2e396b5ae7d34501af399e8713ab3981be8b2decadfa0f4107ef25431937f3439c57216ee3e106e93adff8be3faff59ff5d45ee2f98684f912a8818256309d099d8c159a4aebccd35281df613a28361ee49d5def2d5879490ea373a4c708983ae83c6b8b59b7619fcf4479ccd74a27a8b4ba7d27be422e701b034801fbb77ffce213b1cd2fe8502d20ac6a511b877ae867136d5c2b8e2c52217cc7b4b3bfc4391acccd71398928386abb996137a02d37b36c6884e72900e8b7a366c93ef7e07af4ee7c1e4f60a3b8aaae1566c7675d2372fd03d504632236bb375aee3e0710a3ab22e24b3ba3a7f0d889859d6ad96f1a57f07f41acc354ff805f5ffbdbfa70333577a7785f73be80c93452e452fc8ad8d266964b93be4efc5fda6d1c4f20c8fcd33a95480c8ce5fadf0dc69a4a8c15fe7e2df8eb698e1aca58300a1074782a1bf4e449499233aefcd15c5d069894d244eda0ca1ae903545acc9e5ff42199763836fca09ec4f39959001376e75908029c8e1dafbda95e2206f03ffeece0b2f5494dcc9056984829e163ceb718db1866d2b49152e11a49e5f071ade18d0f689d03140a515f9bdf5d70a5f64ba421ae1285ab6673457a2f834446f44705bf57e4ad902c5789551f780053635cf4ee5ad51e9cb459b6ee0613fbaa199536fea3afb65fe5adbe3bfcf48be69ffbedc803b8ae6f777936ad2c1a2eb8da6813a3c8fbc6b6f495931ae06a09486884a64fde0c9867cf0a4b463e200f64c81bb283cb40c078b961d22e3f583c6b9dddac4e64794f15c0320ee3264de065b19668df39fb5fa605647728a8348e2c4b44f89f9a4f45e90ee66db45a6702772a89697fb2e7429ab107d659401a8b0cfee09aaf66921bf29fe8b858b1ee18b37bf5d181caeeb3ccc2540a2ebf09170c4e50152f4bf44229e8fd6d987744035731e8fef109f8e675091ac477fdc4d16e8e7206b85f60c1489805f7ce148071838f828b0a16b2b97f83c5e36453b69be097ea08db0e1552ed02c61b76cbd5096c777dca9f7a410aa256b9f8def4e882188395f1865d2e5ee171fb37f8f08fb8f0705c1e0f68c3cadcf05560f20f4207309e3654a861b56c659943bb1f890a864c8497505b0db7490c83cc335bec7a0c9ec7f350285fd078d7a49acda752a7e7ddd96e70efb819eb48688092ef5eaa373f58a85ae6f4cf73c85024f9fba91f15e8d503287fe574d22fd5f7ffcbb2ee890c3d5238a1b39bd8163a20ad51318117aedc9017776c4eb0237e385a6a9c8114e9b3531c839e0a05c3a416ba8409bca5aa5eceb402c3a8620d9633ca8fc639da8cabba643523b6e704b0724b4a8fdf55fd8f86cf68e7489a5b1a4852ec44ba7c4619a2b87217c5f248dfbc63d887863236bc6065fdd01d03eb1262dc1277e886261eb92051df79fce67814f4d6c19785ed5c34be9366a60663c2a6902ae29ad249c37dbeb4827d6b73f46d5e50a0dcef2b6ddfc49d6e00776f92144072f9aaf844993baf237b7b3d85923eb099fa96e60e671cf1c42181063737c162d2e9032c910159945d65e0521b10c30fe7c4eec8f066d12e2171be85c383bd9f5a1fb2d0fa163572eb4f2d1e33c612a9bcca52e8cc7f0182ac5b2b386b4ba79bbed2a5f5eb096dd131f4c59396c3dac0df12a37e5dd77a6df81d37c0d0af4aebecef09ba5592d47a74d96583d9975a14dacb5191a84e5a9525ab7fdfb837351fc6f0af16dabc0264b0ecda02f591e09ee0a63ffee25ebfb56cef735832ac769306308f3da7812470723e6a5d77b954837e76ba3a590258ddb3a7fb69c792dbe368e386182f33013393973e871605df7122c8608d3332c2762af8e2f43c95d1c2f80aafa40631fdb39e669226531b87e0f9ee0da21749d792ffb091cbd9c55d5fa0b0188a181b9aac067f5162e5b08987203680d0c029af0ecaf378932374a999e3b35489dbb077f90d1bf0df2bc95f13038fac7666c0874b2711b1aca7b67f8a6fbaea24934a81980bc0d05f3e24e8eaac3f5999c10ba2a1ba911afb12fd0c192bf0de03b7e8c610bf6e54da79df910f91e14f90087a7226b2c21c2aae7cb4e3677a9fe36d4a66be7dfa44661a12f43de5c4379eded4c5cdd1af930d401837af9a4aa847cc5f1f1938b02669d879f355ba09caa425a2446a4eb1d1de6960c2eda685f02d331284b91f82c1ab208921ef77c3e427998a0a8ccd0e0333b508fa8ba0c40a0b0d6f3fb296ba2adb55298c4cbfb5f638695abb2e700000000000000000000000000000000090f161b20275fc00784a55d268c0200000061010000000000000000916af876d881b89817ee78b75c6ac6ed000000006b2edd6f01000000000000000200000001a03003ac0764656661756c746025a20480027b01a603800102a806020400000001be10280e810c800a400007000400000001ffac869e75900de4620300000d420f876f86883b1bbeafd09a2a127cb29edb1ce5a419e64f958411f36131bdf605010000000000000000000001010000000000000000015b766183b6aaa7458a8ac4dcebeb0f78b327229ae7101f4489ec4a0470814b48eac03dc837cdb3795b4d1e195e180a541a07a42bd1cb4e3b21eaf4a336e22ee28ca8fa580125e00ee880355e384d7aa880c3983d469f7f064d75372c48fcb64010b4af7ce21be946594a3005be0c0025e4a7b28600c75cf0b78634bff374d3e258388a6b7be290f6eeffe899cda4add9e77e9a7219fb91ca911ca701da15a7a976b4beb94f1aaa70da7982027c2ee274f543084b84ef8b7658e3b7d973573f666b8f87bd4f45772aaf18b1704571eb71a9772a7ec571e0db06e9211ee6e3ee247e40037c325b9e56c4a95586c138f1057d9088efa462fd6e9a8441e3b230d338ec39e4f05a9312320240f46371599391ff625e34f0b40ea829b5165587dcb8ab092208b486c5a019775b9a91422e120e781bf375c59fc51de2f8a76e3590a460bf4830a00f9648d38d8fa084d5daab9bb9bf631a994fd219f1da8d35151fac885e909e6c8f307f4e0717cc5b258fddc6176fe13f40e400984c3b2885b4aa1c3cee7f43ed9068ea3ab84c4d12417aebd8b7dc7ff1b770a1d2994e91911c3a5f88ad9a367bba0e96958901b19ab771736fe5d53527be7dd81a1fcbc802af17dc168cc3281d2fba7f8353c114b1f27b734419b24e4fa2785de3873d8bb4834ca000be6e5233a01aad8a5c1b770febc0f9ef64786246678c8bc2aefcb8f951c73e877ecaecccd937d9cb0db1f0a8b923d491d5bd16465267e31f4501a1296ac0c4da68b62ae1a39979f1885f4a64938f9074d38f9d29f7cf11eb6becf8ff8d2367d9a0249a581274d4710aeeb97fd643495cc18ef5158ee67d55d31679831de9f1cb1ea4ade6cbdb040f4e7ad24593a1ded20ae7d576d8c825d2959fd9a323a4462a90847e70aed4179bdd145d7babb5d876fc7a709923975b44dbe4b13e4185167510aa0aacf801379ccf74603c6f5939b58612f3abcb1e5e7ec661ffb9e1aa955ef04dd6bb0a0b96d38f930ce6e906fc1bd3a047267988e68bd2a6307a0d63ddcae687d91aa02b9dedfae0deb07aaa805795320ef3987c14569b03a07cbef60f22b828ab492955b56e479b610aeb5dcd9ef061d0ea87952009d11291521e2e41cf40df94da6b32fd30d6dac2c6e9668426e44c8d533480d98fc945f7228099014ef2c37beaed8008786772846cc6503ac6245e1c4f74e6514497c6b11964eb5278875563f4b0903dcf637ca19ebc8feccdf34d755e52285ae8deb2b4dcf234e822df73d12eea7e4cfe0454a1e53426660ecb8653e7e857c34dc8f999c66b89070256c83cc67fc0317833bad4e9fef09746b163b2d6272749527b2b2bd3df7335f22a2f9c0e40d6e6b432cd01f4454dc8d1968a20b48d0f822290815ea4d55c16201a9787f3bc599a7cac4d2edd7ad01e1e81a8db7d7a9fd83a205594eb9bb87a475331087aa39c4cc9c2c5d180ac12f92c70158edec1eda7bd1dda2d6a15d7193649bd418930cc00fda9a92b1fc4709409622dda3ab0d0b8ca64c140e9896c07b7fb9a1b4fa9698b292cf0c1614aff266e0248b0ebfee77c0c22abc85872ed1e40f3a57ad5cdbf9650c248f1b4d983e52a947e8ee8f95bbd8f525f3ac57bda4d9a1dd72487b86547aa5fd6b9a07b1febfb5d6b3f446b470835b9348577eae57b03577dcd607833a9c24586c42509c5624dcf5157b7e7fff17298c8090f7e46f5da7ec09307a6804c376ee6529defbb969673d4fecbd08ed18c81036f26a85a5c1191023714b651aa0d98aa318c19e75209805f8e0880bab25d3debef94a3e8b745345c6bc6865f7ab60a27b838ff2ab3616d426aaffef808bbe6f82bd71ab37759eae2ec68e6a270b97b1a646252f6b81b540e8075b053a410613c2a27d990760b8551120cab190a10ddfe48e9b146ab38b3c59f577d066e06a00e9b7f0d3fabdd85318bd8a43baa2fcac29d58ccdec96f7269cd6192fe7171ff65f80a37989ec2a1a158c00e6b8cebff805956d82aea51834c071983259cf5aafeb954c10c4db602d24abc96039210dbb2d44b2dfa51588373fcc4264dd51ab3a25b17ea7afb2cc4aac576416a085f51cae607eef55550c6036a971ab36443ecb483a5aac77811828b2a9090d6515df11363100cf6edcb223d2ba5e2974810b065b647ac0663020158720f416e49b85889f0a3fcfff31ef8e01d67a031d9b5fe1febd4ac9098f118acb7a7e58f3d9b78bf756ac521b8676a665988a8760034cf374e5b78dd3f1e46a589db6b60a997a8ad3a3f32d52cad4dbf643cc11b8b332aedb0e2c8bd080394d37738ff801185ce6642c21b4faa6c9a7268b6e5cfc3a20af564797e5947fe4b9153bf734c4a11915cced55d78a85eb4047bc587fffe38393edcb205162aedf0d064768ef51b7a9de03a11a4c71a82262c029093804c2441d85998a86ee40d344fa8aa1d0b5965974817573378a88cce8a3b1e59f9d101505b13a1d96bf29253ae4de4acc655604b5cb7fd69a1984f1f310d4770f52605c61e01f181df664fee7fae27cdc5fec2905bfec1a6a93f52f6a25b7f01396392ec2b9c298b764bba89676fc8934dc595011112d786ad731bb8db290480e6eb76936530631935aa7170e45f7487f497b5b3221c671a1ec7471712eb19579631d795b1fa1a204fa6698790d3b8aa7e3fd7092e49455d701e01f186abf66dea81ae55bf23b1a80d5ccee972b88e8829fd76199d7c10b9eee64278a351b1570b5ca02f4ae08770609fb7b25e78b75203091da5a9f972a4b20bb4764e4fa00a884747155371ad18e5812a97758ea482139aade14392242eda9d2fe7ac0592ddbd403c8ea16a7cd12f7c200204730ed814077c8bba77a1d5d8265e952dc31ad76db9e224cc64e62123be4b973ad5a74ab236ec7b5b8f10ccf4a20300a56db05f3b29d2c9f0c966495df9812f79fc635dc0418761664be698ee46792e5476acfbefeeef50a35f484b9dac97eb49626ffa622ca564801994f145a1e6e0f18f77e618994125dd85f621abacd7c612e2e026c1fd7682d1a7cb31b9f6b1dcccfb91b91124b3fee3c4c448c65e584b80583d415aaea2d60c49daf9078476ba4556a9d8521065af57ef16b35ea7d494d85192d0e4f76344c0ce0b582a397e0fb1f22e8478c22c90871b931e52e7e55b9b6fdf2f156d8b5ab2664fcfe53f6c0a3aeb03d860773e12ce01ddad4bdb0bcc4d08b67deccef82a129cd71cee1942c4944c759c5bb2cceb2973f8b4dfd3ef3067fbec07bcd7d4c94663ec36f29889fd229128069536910bb0f88447710ffc8e20730ed2174c452121bfcc2d72fc3ba31d14734b29a523ecc592766fea5bdfccbb57aea96b6e75e86d7669c38c90909a849e78d326157b171edc16ae58588b65dfb9592b71363bdde5c3923ea4a307b51c4074f4c4170d94942b7a57acc89a104eae82b0cef7d194380e4a5e9dcc238ee4a85e4d35f510c1bd18ac5df617fd2c2b957a962b0d2c00a8e1455a805d4b32b397402a0729626a82fe6dcf6113f568dd1164a8a167c72e342bfab748bfb0d96c10de3da12e8899bb485472b8c0d46ebabc3c03f76fddd3abcdf912b8016a79aa5c9e434545ed7e07be26da343cc78c1dc29182208141e620156fa965ef3c8e8053bc84a9feb641358a2f14840e2409ee248e6ad9bfe2b0a297abe652e7e94cbdd8a44e1b9081bd678367a52c77b93c203556e11eb9271e0229f01899b84ca58408032ba287ed857bbf6bff0f0005033f7ba3f4d37fa2bd388885ff606e4ffdb498a6f8b6441231f6965e0abf73db2fa6d0aecb7ff560ae66b411aba96f5583e2ae595904439abc5e3ec247b9045a69ff17084ff0502f663cb57a5aec53e9a608b82a618c060409fc1e244798f294ddda88553f6b503f9ffc0630dbfa34d085c50632003d51d317d88835c9f37e5a24da8ab2976f6c4a6041cc1a3ced42111a0425e69859e8862718b39e931ad3e7e14630529e44453ae43c7298525c0561c0b67e7f0c5552b65e5bdd50cfd2c53cc622269869ce3dc70697e626f2b6c2e764660015b2e365f0fd4f68a5d1fa879a9164855e6b7dde001046632e6e2b9cc502ca9a1ee8f8e681db17f82ed0003f150ec8d652449c8517430342b83b20772b66d5f664956c96b8ad4f18b3323f8ad5d7c33dfb8f4dbd0015078bc23f2c8fefae3da465962da3f195b89c233ee4ff9e30a7be30a5dd7ad6c4979c022ea77bf20d9ef39cb2ddd8c74930b5194eabb062bd4b282e15fde5822b96500264b41909aa62a3e32af86a8840d0541d103ab3a5981b98f7e12e49664db16e224c502d543c319b2763c832b8c4317b8cacabfb7444b4fb4e1214514ceb98342bf59d3cb6187d8ac179ff849a09f6fc9bb89b25746924eaf10e7552559f3c14c020e7c522d05d1ba2be8756c830e5c6b1c1fdd64f287d26324fb7bb0de621786e4f1b67b40351e816c3c4c6dd25dec1fa0c6783a39c33e37b67b4a2735ddb860168842a29d45c70143d9a5e4b4eb3e69d93c54bb619d86deddda91becddc568c6c7cdfb113dcc47e511c5d8fc328b9af73c1c802c2538a81ef4e5c6e376e70924cfe254bbd535b2768b768b9d51061d077c56e6cfd077fd1bb7fe9c52c4998feb6c45002a556e9cacf6020c296c717f87d8e5ecfa14898ac1ea27585d5eadafbbbd0982c1c4cb3ac10000000000000000000000000000000000000611161e2325b818a10b0de12a280200000055000000000000000000122536fdd57e22f3de0d0a51a30c3091000000006b2edd6f02000000000000000200000001016024a203800102a406020400000001a60480027b01a806020400000001be0728058103800100c734511792ab66650300000d420f876f86883b1bbeafd09a2a127cb29edb1ce5a419e64f958411f36131bdf6050100000000000000010000010000000000000000009d32d51e6e4538662734069f85a3f8463962587a17fdeb0dd551e830c22733becea28d957c11c1f38fffbce4b2244cae34c0a4bc9bb674be86a632db5b3fbecb4d4d067e7366343622c077bce976f6115edfec0db387ddba7e6a2e674e257fcc33b1df62f45143f28139b812a121d900a8846fefde65ad9695344446c1ecff0b18fae88df686dec73a7377db68f609e1297f10c842a42fcc32ac6dfb884f6ab8fd4159c3c2f3655182a749fe07f12a69972f072418f10c9af47480f8ba2e49613a1a81a13ca461e228470ec50a474387e62159f69b30a9a8d27c9771bdcd17c4366a16afab2d123fcb606364f17a26ab40d41795766eb5fc31c2ea687068db5f6a9da14b8083407a6a9c4f613c3bc4fb0d84448248c354771d6598db6b52a6769f697cecc4c3d7c8c68ff1aff53560d0f7be5950504eb051be0a979b434b78274ec5d63855d9fadfe1d48237098bc6d3f69e3753115ace28443f17aa7d5e74e51970445b2fa01a3450a6783dc58d66dbf300e3c1bfc4f56dae63521cefc7c5d94ab0b071896611e6eafc0ab9b791bb7377eb90051d9514314c3d0e533eaeba3b1e378bce4090a252da66413bea63bff788b84b0bc7969c211f89d2891c5b2566365cbc41e810b71409bf7703c30befc1972d9662a5af375c5c8b1b5d3b9f936e1e5f5c4ee21098af529471e2da67519697bb979c60673c568eb57385667e73a7e777917e416299ffe9a835888ffb4e09d65faba14d54bcc74999c84e95eb428e0f03802c8ab053ff9ac15330b5a68e0a66f9237c6d4b20e5bfb4e63b2aef280c8dbb2187bf85b1184e4bb106c875a658975e34f05d81bc839fcf81b8e82787bda14de97be2ed1f035a8a18035910498d3f23b3d4e2f9f6c0cc83ac18a1365b73ca5d119c7f05653160d6295fdce18250b2da5542029f6e80b1bf139634594ee0643760eeea127b535fa52772d5d4ddf8a27b882fbf3740b53dc4170d0777aa01eafd40aec98cdc4cfeab632cfb1b8b6fdcbd6b693d3be8ed4c8ce745811c89b4f83b90f752503a74b7fcfcfa2d0fe68f578f28fd29f1e493c187f1874ac6dd8a0eb63ee0a495dac58b8e9788ddf531f41be4673a04063b7ea275090447022c844b10b42b122a8066dbd12ac53dd8c76dcffcb4fb845cf7f79a51eab25379ee26f03724a865ed877a8fd6ba3755fae7ddbfdd66ced23df0a1a6442cc3b2b69517a959360a82151a0f3329bbad709cd278a5e341341bf026a126f5b4d78068d5a23ba68dfef5e90ffdadae882bfdef7e4b69f4796236e92599379532536bdb5627ed770348e09b005ff87d27e59da163ddefb93d052ef76effeb8155d7ab91e4bc371b6b2eb3eae9a0b4b85429f77a119dc502413083b98f6cc5ce6e7b1e042c948206c5c54bc7b2ebfda53023945b729c22bf8bfebb93b6479fb025942cb635b7856649efc09ac34becadfc22de5b0cda52bb5b93dc7bd21064b908c64f0264e087b12a321e1fd464499f958c804f2668fe0a250ba50529d8763303094e5a20c41f6954d1ef289a2521eb2ebdcd78719538a0b7492085fe3c21f75dc2c5fec5bc94222afd71dede7a3fae512eb971e1c8dd0fb91b736b268235d8d27512ab9819aa39a75c4c0f3b120dab4d00f2c202cb0e68af2272771dbc78a32d90196c6fc31327a259eb5b6e958a2dde870bf4573304de9a17694b28bc907616135962b9877bd8c6908c87ae9da44a7e3639e402138d8870ba6dab8a78143cec6b36efb3c929899b2701f7c5eda8d7f5e0364b75a17d803ed3be2077a7782398ac0e1f40163ba18713648867a70c62a9209f6fd1401eb7dcada56433c29c0498fa7fffea26d6c379af2a93a53eefdb5e652b965b8586bcba7796963008848cf0b90424a68b7b841b22c2795f55f6df88def11262b027e91fb879ea8bc66c186343515d4b6229f43d67760d6472f0b8008e7adf195567d6b6af53e7b98e2dff3adbbd66ac08ca756a9fa1e5c5f8050ae4b87c3febdfd0dc47981670b30d08d4c8b26ae58356f85ef7e8f4722b72bfbf555883f8a425a478759dc10ebf637ca813970030a2912c468d5e7e69648b186d5026674683caff708effcca45a96a7d38da7e7c2e7befa82eef4095cab4fce49305c96ea2ce6cc0d09690046c13b156e989960e1545dd743611bd67fc5675d4834f25c7ca55a1706724cfd17bb8bee6091daad135256251e8e6d0b9bdac523465214c0a06a0952ab25ee7eaa20fb3ba8f980e8b5b9172d467f0cc5ef3ea74134cf49301d4e1fffe37dd1134406cda52336a0e61467a28beb53b7ec6417cbb10e941596e1c9acaecec2cfa69d61bc945952c0d9c8e3dd9c8ea042f95b2d2d46814978a57333e7138811313a2360b46a995fc26833093428273ee5f4541e5daeec18204fd2b73f624401166a65948b998208f9e2615366f557766de51fcdeda08bca5aca52a728530707158163307ff96e6d053f17cf94cdcd971b00981a92b3a6c7d99cfbbf3ffa2cfc4b2cfde3b1a1a8596c0e33615a07f39becf2ff224b9cba4493a0d3341d46917199c1e5867bee6b94943f839a5d56986d7f3c12532d9113c1083a8319ca20b3500564b497df8772deea90fe697571a7b5c7b3c033e82af9081c8f6a467ab7e1baea283afa067318bdb6cf4e4c49026463d7b145e4d6ec475b1ee20015af19576bc24d62c3a85fe4d3662eac38f38b2c801541e703ba1bea58a4fa9aca8768dc7bb876ca9377bfc27a5515765f96409e92d3b8d1e6a097e0113f187b3823e6f2b3e82dcc5930946aa92e693d5e7666ab11b398130892801f4f9c0336fdf6a7055ca7ec6b6d2031fd2f2b83e0c83f79cb3578bbdef523dea9da5a3840585b6cd01d68f8debdc90852ab4c7378ac1bde6ca44c8b9ab34d4c616d797b95c9735abb06782b6fcfa2d1df4c1d20321fe64072fc0a3e819a7da07a89dc49a69b1bb489baff65bdd7997225229992ccc83e7927e56389827e8975ee8084b6ff1f7063c528f1d22f74bae824a7902e28df919478285d5337f96dcd9a3717a4201bbc48e9a289d144e8164c282c87f9e38ebcdaf60e82ad1b4b533f2ea724d8defa24ec695c2d557f59cfbdb8a615b1040d459d4ee82ad550930eaa8498e0b67c493917fff738513cb772853cada740bba97f429e28d9f02f121632d2185cc3ba89b62610e51a72ae3e76b3cbe64373f6d16bb9c4f30f0e85825a960937e4a9610074d7f9d87f364261580af8649a737190f72b81a1ad957cedeb7d1b3d8a0f7e96e0e1b762e7955f8fdab86cdaea4482ddd011a7162a27e5235b5176a8f648b71289ae78190e822af9a47d44c0dac04ff64c3398bbf6a797e98b78ecfcadd2fb59320512e5f3464cdd25dd94c167f462d6e585c30ffad33b5538d9e09385823a0d1ec518b392d1958c149f5d72c5ff681282ba68a6861f36adc7375bc3a0b3524e54a510a3d52c2adc61f1b1532656ec98b73916c13feefa498cea58d9531f1dfa9c57c1f051aadb2ba4da05402c0c1f8bb2f22f4027977f3d40fa1d1b436dae01828406d6c78b71e58fb615be82d5dd5724fe3a016cc20a67668417309a32b450d6b200b7649ae219b02b136932a028ceb002daffee938cf8a7c6a0772c5ccdf9bb2b08fda80a59285a7b52c16e248bee8d07ff73ee233e1e4a28b38550b5fd2d114ee13828a5b32b58205bd97d1cbe6c1ce2f6e51ffa24c41e7ef88cda7e4f7313e55613282779d28cc84090fd2973ca4b8a0ce7abeceb2ac9fc179c3bf28e0c3b3642c31e18a2b0dd7e1108a2a76e82d5758f80d102815179bd70a42aee3b3cf0c957ad286e2233ddfbb965fbe981310d782ec5fd25ba4a624ba6f659a85b803e515b5a5be62001ed8100799ad246b3c94b84939a3e755228b47f8a5109a3120f24ccd46401fedcc7bcf92b92504abe1ec7d52f119035554f724c76848346d8c0f273230a7ff2ddf477051ade73ef8c5b0e30a4aa9459bd7940cc2cb4f4fe2e79f962fae58762ecfcb1719fb7effd9e9617a797c0446d77b4460b33e3dc676647e06a2581fd8cf724f43ee25f448eb1f0f1adafe02b9860fb2f5f4dc5b26775f8d85c98234095182089aa8f65c0053ed00cb471053f6a6a11a3a82b9c5c6d9454acc2094a32706f3e88cd3b0fc917a795bf69a2794045ceed9c67e7cc9b06b5a6b17a16176336e8ec46cae1d41777111d2b7f8957f3f7959a914bd5490d1b95d14b38e920d9c38f1091a6a7f4046920680c37366701e0a21aac66b41605f1be5b238c12bf27c4ed3c467bbca96e9909819db449cbce6cf7433b573fed20ec80bc4bbfd9665ef8f476578f5c032523be66664369b701af38adea6c0f76f9bd6247601ab9b27205f4deadda8e5005cc951991e724d11a1cb70d8d55d55f7c163c31e1b1b3c87720381c1c74ef31a250ea09d52d0a1623f85425096a01bf831af6564bb0e275cde9a43ea506bec1848d01738565726d311c59868e4f6d595f77ba766ee26d3a41240ef664e09dbf7ff902b0908b3ace27cf14ccc04da21b9bf3a621924a33f3d164b55040ec3132893bb1e8671802d146fbd8462c52c9491c799aacc795d0b863b0a3c6dc64a02d77abef121aad156c166d2fe83de1e3acd8ba01b900656adc253f92a2a7aac8c9ccef6ec6f8839599bdd7f32b2f78cf042f5e686aacc1dd0000000000000000000000000000000000000000040e11171b23e94416cebb15fde90300000d6b0f876f86883b1bbeafd09a2a127cb29edb1ce5a419e64f958411f36131bdf605000000000000000000000002010000000000000000015b766183b6aaa7458a8ac4dcebeb0f78b327229ae7101f4489ec4a0470814b0000000000000000009d32d51e6e4538662734069f85a3f8463962587a17fdeb0dd551e830c22733be795f21d47efa99939d95fd8d0e3657be2f3b9cfc7a76bd7e686111f610d7dd0745941358dea86f648117f8a1ae05475a6f9195767d648496f2115ce99bb49f9f5e70f9046301a501c006897f5bc824890f9164cc87fac556be4333979113d5506963c013e8297d15cc0c76f86a671596b6de72652aed6ed174ef8f994cef19ad1be5e8d0cc235f342fd7c7f49798af5b8e50b0015b121ac0b0ccfac5561f33e1f9258f9f571a3440db19784202d196e9e39fdf2a3e9c222038b15642678815bf39811db2765486ba1b0922c698900bc3aa2b5df326dd8d36ce3a798059ded9b66f58ee68082a14a6914df581d60e203edb2645fc2e875ec2cda062bea0c3f28facd93bf278baf315337f4421dd7e2a2fcb99118888c512fdeb50b9da30cdf27c45dea37a374624c2743ab4c450516bd617dd5ab12abdf8da0a97e3c19f4a7b8c0a23487f45fac4d3c49e93ed87fcbf9667100a236d146166f989ff51bc66c522f88f088cc998056850fdc41a4608deae20417641f2388d4b210f31cfaefcc753c4c2d3b62f61c53be6fb6687723a937b134ccc102b481959f239f1816fae1270777e78f7b02710083446c4d93aa91cfd372f72f45c59cdc7125fb496dba816825f39befe0018f971389c0e40070ae0bd70395cf260bbe4b29ad5708f644ab321cb6c20427f06658e142d65f8474bcb3811386eb657dafc482c07d4ca43208bdfd361edd0416a74d569b6651b8daaaa41379f3f9fe793efc529d3f30ea3f6b1644940ea3b4199fce694fb8ae4d17a0d5c8c753eceb8c58044c9d616d6aa3ba93d5cd54fe5f543ed8ae6f701677636ce18c28116c0c603430d3a490bdd2c6ea1b8bcacc7a99d26af509dce9b0c728da94080122caf00ee53b0ca7e59576674d8a8674e6cf99603a29c864676628bf0304a9c450951fd1b4c7a24928c3a08349ba38b77d043c9779b69de640d8bfd86ceca4615a15f017464c636a238dc6164349298852e78e382c5d39f3b16534a032efc2bedf33c198502092b85f3711c754ee11f9baacb4b3a08314723d2aa73d0d15a441a924ad06fbca9cf8291f0b7005f17093660994cb4be11283740613cff5cd5f683379ed1a4f6694065a51e0617b7f5a1a04249897e429a51f31300ab736964b32fa78c9676b6023dcda3ff62299265700d2508fdd8fe7a876b90cf73bc44379a1eece6875ed2627d30e3d5aafedfbe9747126be0b1800812804aac200c1ed3bd6624665ec8446952c37886241351a678f2f302127a56103ac3263b266ce068836c549865d66f1c49cfb92865d31ae2cf70dba84f627a60b592aef9f062db597b73a010fa47ef2a45f5d2f8cc0212500645741a7dce0eaf26857d227eb33d149a0aa8d642e915131246cc7956cb0bb7c3f3e762138907f6ed5ac7d965ed67583fa5be43c5057cff457b7addf4f56e8d51f1e30484e131f4d91266c1cc1e72025b7bdb5286575e9f97c261edbbf3a16bde46dd7cb1b8132dfc7c53522893e069953086fe252ca9ed2a1bf57c679c0237371a1c61f0eda8e102928f43750706d44c155b5cd7ddece8394775f0b370abd0e811ccaee2f67c55135913d3b6b751cf8bddf3ddf43f4d8c2f6a53733a0761d543743c9952b06b74d3d2ae740d21f4fd34df34541ba7874168e4f3bb1bc300fbfb8f2687622e806ea3bccaa0a844e0acd459bc633a81f0094f16730ef62c1258a9d51a662780431eaa88bdc7a8d626a8a64a155556caa47ebfd390a80d34fd6cdf0acc8cfcf52bcafa9a1ec5c67bd0be184f7180e0863b0c432e0a788e9d4af7c4815e302379cc550f9e27dbc17e845ea633ef66d88970126abaa09eae399a5bbf8e0ffe86072a1b63bca35b497ee41cab32cc6c5e28d1f3364372ba8485c6633c75f2022dc01c7938ce00a31d3dd785d9f9c7906e313b7ca5827a2c3160ba59b5305c17d20972090914c900ed77e2d9777216c189fea5b3eaa32803e2e8dc2d4b709b38775ad029a7005cabd633ec5fc9261f64826544a4985c8c6252b501afe9d6168f564a087780a5a6e7778f380db04f0c318c500af06e9b277b313c4e481e692cc1f174148eece59fee2015745adfbb395c98f76aba74a683231fbee9e109bbd121f1b52ebbca1e824b892197120081fd5fe6e50922e0e00ff8875cf0a589caf7d708157a8beb6603688a74b150a38b4071248d1379e29c8079e33018dd736904ed9749321c18c6522e4823b6990fbfd135a772165f187c5b11d460fff5f3dbde85adc0648d228bfdd4896eda7d5976f4d975705ce05bf3ef55086c3f49741a31c04730d11a74a141e2b145ce493374737e1f91da2ee16723df801e8eac5bbf76aabe8fec1af7b8e4ef5d4824096fa8f6d6f4b9e300091431ea2fae7eabdccbba359b3248b6bc453384827682a4676e8ca6b520a1a9faee6f9f5b07d0db0e75c8c2318e78ecdc762c9f78f8185e284afffdfa870e4fdeac249754fc9c7ecab88812835a19a282f3128271dffa0f4aaee5f1fd6b52059b59179abfd107df68e91a24ba25e34a51df21190005d74956d722613cf1f08bd4c4128d4def293a33a4c66a4fbe6b7777c6c9c327c4b6edae318f82c304eb8013fe8487bbee4a08c7ca182bbe292f26ef200b9130b13684d6c172500bd79403b40e07cafdc8cc562eecf4b4cbe5437d77480fe39e6ced00277e36414eefb687c1422e25fc3e240c666117ef73842e180aace710220ee20aeef9c339dc12635ed6680391fd46da58af38daca2a0c34cd215956efe125d2e0b00597fbd362776e34ecc026c57b6e0735ea286edf472c1bb0bc421f2add058b9620dccde1e860a2b5a98c7e796ace17c25ab14a4e79fbe9e7a9a2d2ca08e099e6a4a58ee1285e52b47c66c5c402962ef84de096531b18ceb6d06d14926948b5218ea96af612c2b2da640d4d71e3afcad92b9d4a4cfeddd0828750c810016961b4b136790e9165009fdaef7e0bec767261df7f83e56ec6930ea948f3ccf896472fce57b2660b2e9e42542177030d03ac86f89549670593d5bd14f411e19c6b42dbb5ca4dfbe99182838703f6201b95c4ae62e668cd3799d2f62b1935080c9ce7130c85dddbbd09a7b14c29ba58d4f09672099ce438064cc10dfb2ea6a0f52a2f9596686a093803cd6ba709f4d3316c4b65b2db5992af065a9dab08fbf5311d58e65cd958ecf4b1c3b843dbd3347c783723d28e88363c469f45383e359bca23a10b072ade00602518c5c9e3c523e1ad2a6da9df6e0ca287bcaee8283a8e17438fac67033c6c63a10ae26bd7786ee627f951e81baabda54b15b76b1586ad82309af56ec9d8104131b22a2ff2aca6d79c53397f082c8a8a0efd3ec7db1c85d82d438379e823b92aefade4cc2424952c851c156ad5c229668cda4d7af055022596a877c629531e128a95dc2f5c6033a9615f153917d078347250831535e216325858054a86af5b260b7d022daf31728d9a0324d1c381e215b76e4fc496ba91c8f4bdfa8615449e1651e3e2162cbc102f55bebb13c58cedac4d7d3e5b7adf89285212399b668204d0684c9c6c329c3ee5c786c82b0861fa7ad6239fdb88420dcbcbe79d422a115b80f15adcb368f770921c5f0b912408061c58331d1d88281c072880f63368246469ce00e38c9bb26988658405c407652ef955df8f37e752a98d2df391e3adff6dc818c27719cad0cab560be22aec0994185110e5b81cd6de453fec161ab8ebadb3e83a6b03b849ee5461e82001876d1486c59c7c931010fa10bcee96d3ad97fae92712786dfc2d5e68a0f41efe75f08cde82a20f1b7aaf6004e051e11c58797ef45952a17ff2dc4aca6dc35534d9e4510500981f440a1a0e5cb0d9bf1463dda310e541417f784f46f1a0f027e532cdcb2d6a6b1826deb0babf8584f7bc9f42276a3ffc68e4eeb292e3f9acda4d6615a8b3c76ac13062e818029214a4e20aaac4d46f5c9c6f0ee40eea7fc62e452e96098b605b26fe0f46bfd8742b5afc9755ce6307b16db030fa6a5113dfaa908b872dda56ca13513e2494a6479a3d81a1220a64be6b23451664a904057b6cdd71d86d88a2a1755401e6c2e31b010f7b07aa3ead10081c16a2140aa4f8399e8853a97b3b38f99ee6623c47f693951d8c40cdbe78e089d9acbc2cadd9a0591a44b894ee6f3bb9e402d09ba4e96fc7bf775c24d605cfe25e68c393a2be1f62a85bcc58a6a7183a6b9cb42b2be46d42c9297eec317be4472c49e5ee0c675f7ef72e5e68dea245a697a44658d96d30cc61fb695e4daa8f48f50692a3ead24d7715b072ce32f76328fa567ced4610f50399b6a00b345af6471fed15273b067b1a3ef176e02069397948761977cf152bf6aaac22913089203e6313c944a325cfcd0dc21003a1c16169a410be0ebb8bf048678a43f4e46e870d011e9118616455d71db8cb44cde81b9d50959c3c8ba57d21e81725f702125f2cb246a5bbfc49c885802c801c9e3038f4ba01919dc893fa0274590a7347ed6c5530eefe36535361bb8fe2a690d9e4a653af9699837aa43f194c1afe53eec3d980e59984ad28006dde414f603f8283ba629eded1187259d03e0081b27445596b6e9ed222956636aa1bfc0fafc1251688a9eff114d5e99a3bbc4d5e0f66a728bb0bec7d836868b96aac5d3f50000000000091319232a327ab9455aeafebb03
\.


--
-- Data for Name: evidence_sessions; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.evidence_sessions (name, device, bytes, written_at, expires_at) FROM stdin;
0f876f86883b1bbeafd09a2a127cb29e.evidence	\\xcdd56e15276d0b6a73b8d08b91da0c1fd313a529316010c0e8ec408e1953361d	19556	1798233455	1806009455
\.


--
-- Data for Name: history; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.history (mark) FROM stdin;
1798233454620301
1798233454647536
1798233454653322
1798233454850107
1798233454909001
1798233455890781
1798233455988218
1798233456120627
1798233456189171
1798233456271455
1798233456383756
1798233456447877
1798233456605447
1798233456668874
1798233456754849
1798233456824826
1798233457302927
1798233457695581
1798233458116103
\.


--
-- Data for Name: hub_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hub_keys (hub, key, was_in_force) FROM stdin;
\\xd47b0057d171c235be40c38d812d86bcbe1b6d96fdd69f31a025108aacae1955	\\x8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	t
\.


--
-- Data for Name: hubs; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.hubs (fingerprint, name, address, urls, public, mac, removed, spki) FROM stdin;
\\xd47b0057d171c235be40c38d812d86bcbe1b6d96fdd69f31a025108aacae1955	first		tcp://127.0.0.1:20928	t	\\xc69d987787ae63e6e9341fc0e055c8151daa9c8ddcf05b7b80eb92ccc7b75e60	f	\\x308207b2300b0609608648016503040312038207a100462a909da13c736ab84c22fccd9e76cc39b6adc6014ad2e4839c06f3ad91ec27f687003a19335eb23ee998d53e13546097382ff46a03bc78552d150f2a5d0ec6522d5414004e1dd6167a459891ec6feac924958322fddddc87ff8692d3588ef56e0d3561ae009a15969ee84996fa25150c218dd6a7bb8a5b9d29a40446eee99e5b9a6b5d2465c8a818d9d77eaaa9fde68dfdb4ea81be1eb882fce422663beec30cec9a3e41d19bb7f56f8529bfccd1c090b41a6623d28804bf899640506f84c33f9c41c14fbc6b4b70ddb86d898bb29dbb519154ec96a4dacd02be8921ecd91741c008c68b41fe8b924287f4538d5e3ac74a71325304260c994c130a62b8d90d175ff6403a9c11e3ceb22f8ff2f22d915b4fa4b5e60f8fdc5edb5e1aa3bcb292674640696443cfa387bf91e1fd776661632ec38faed5a239a6710e3bf8639b1f076615f1054aab1ec801d636d224c2d74b39d2922fdb82035d7e544fe7e554ec4a262c26ec138af4d8af4c00e2f27e3ed5efdad1d687fa94b6ac1e629688eb8fdb3e80279a0a01365cff5b742d76355d5a8581495e1586866f3d9c5cf9dbd7198bef5f8dcc3ab1a8469b47033bc13d84f712a0c334499c01e60ef7c0489afe1926cf518e331b25f59310e46cd6abbc47ceee05a1678efb1688c4d25d915a027e57093302823c100cefb28b9ea214dac6abd6773621c20ea414c281da8fdf130bbe600696e3d6ca3591c7b93b5036de9e25172ad288402495a0adfcf2134019f5d4c1374929ed66c8f8e411f0de2f9d936bce142c00f73c74ae48b10c4c3c18384d647d1ab27dfb3f040b25385fd13730e52b64bf447422d79f45ad68a04e7a507b22e60d892d25ce415886c40ac94facb1bae7329d23fb98c04cd45b26313a0984aa843068f8d117b93fd47f970666f7851e8c936d0dd2ee0afaa2c969d9fdedda8389b6f1372fe7617a83cd88d07f6af928f70aac1a2c3562a955057216e034fe6d9943658925748310586d941e68010b2cf322a50a4fbc67bc4a11da9b9931e5229c6dc0153a75a04205877eb62bbf39e03d1015ed33d47cb0deaeeca1e74dabc5d42f8c2a07f2a4c6fadb6d76a5a7173f0f5d821fea44204fc15b246f62f8887cc05d4bd26de9064dc18ecd1950f2a9b05d87e04dbf84c212bf45dc992b6c126b1b239ea4d321da3b46db4325df32298da539df7dab16b84dd2f253c407203f760b09d36a1e04a80e26cb7029596c7a66fdc03cb6e848551aa8fa5ceb1811b9552dc30dc7aeb5920eb790172dde4a6659b6bbd5375a53e2a6ac2cb87fb1721c2b0b450714a039f8597403f3972bba7bc7ab8c1985c805f0f9082288a7f74d1396e666d6ec055e9a43b22791bee2a1530be7136710ac28e6887dc898171c96a5e4770198c49ec23e207ce44966d5614a2fc5c19fe98cfe3bde9e6caccfb7b1a1a8bd4a0c279923ac410e69f5d4df9d2633a9dffce8056e494ab5843e74eb7a34324badfb28959aa16fcadee654c801dcc6282ef72f6d001d24233d8cc5410baf72277640f4c90c132e556fe102b86fc1fa34e4a732984010c5b1d4f288dc11f5f0f43f551fae304f9698aee8b6fec4a406a4281abe520083f16c511bd4a5762454c2e5ef2e87a8120c707ea63653e0741586f7bb326fdee4cb430f3aa5aeb0281436f9610b2cedf5b51da7cd0ea13cf7cd7511ec337282f137f835de731097def4a1addf5cba94158552bd8ae5c97cb53e0218dc3b232a5cce52ea2786eae06569aaa0807ab13d18c0758b93793137f1ebeaa8571d085dae75786d893b5b7e264c409413ca57163d69f438603736e694e385ffbff13159c0d2e34f94678324b76584e3356d1b53ed570e5de6f58786d1e3d01151086fac3bd107d77d4fefabb2b524d714e916e0e24f20988b615480aafa26d03a1af265e3d0116ecb6d24e55b72fc8597e81c4e02f13fa70da2015d7794419d741dd4e38e06af66111e5cec1f5a92a9db3f8b4bf26aae3352cd75e7408c5ed632844c191112f2c54732a42ea817c709e2e4afb1ca164f767e3cb8713dde76917f9cd42e3622581d83e3f3a5605dbe168f80a96bfc4d39b2d6682ce26278928563f3eeaea9401bbc31d7e2b74fde22a6fb0e270aada5b7e458317d96b9868d084dcf6440c2aa8b802665bd9e06d49bdccf3a0295dcbbe5819f6912dee04dc1087df3dbe496ad4ad775cf15db25cd0b81fa00b9563cef497296c11c076570b68690f6401069ff261261beb296858e3b71936d1d823f0282ccae428b91c8d7299df7a7bfd4c283170d7d8b368842cc5d1fae7e60f06082deb429920dec918d4b396c1dfd1258e36445dc8f957700177d61c88743fd1d0b8683015f022a7314363121125ccb241a6b866dd08cb50ceb6c70bdbfea7fe23ccc9cb61fa7fd4325f58759b97e446b807bcd1fa522ddadc2a09ed7315af920740074af68e539ea5e50b65aeddf9c4b49fcdb8dfcbcb89d0fcf1049255eebfe9f880de6bcfb5acf2b0bf6fac5c5ae06dc1cc6ab99567ba0b6e21246c3278a722560531ae9ea04d3e2a18c63265739a1ed5668560cde3007db6572a653cb8f2aa8f8d7361eee8387c4fb0e90ad558f2456c3fcd2faf07921139b9aadfe864b5a66cb0c4e3b14c68d18a002a9cbfdd1a85fd79e785d8b5a2b0925c80330225cbd6fe028e9facb3df84cf3388534f31db1c22b4930a4712ed9f9e1109cc1897a1695954232facedb1ffa91de0effc4234f26a86d3712a9cf
\\x054cb57853653c91eb3ccaa5921a85ef86f5b7ecbe36a78ae5cb3acbdbd78627	removed	tcp://127.0.0.1:20937	tcp://127.0.0.1:20936	f	\\x6fdcb3f964481c31eed3831db7ec0209c4717c5b8c1341f301ea49286b7457a9	f	\\x308207b2300b0609608648016503040312038207a10068b3084a2dc16b1b7d56062568755f11a8a197c44813d81969199b519778fe72da684e17b73c1c37d096482606b0c3bf310e574d1946164b1575df92738ea319b10a442671af0e5c793c2d0e3e68eeff44791420acf93e9a9671e2315d543f05c110e6353591d04a35c72fa87f2c470af486afa68ce0cab1df39ba1965b24ad3cd0cd89fab4a2f16d8359f766a1f863486d5d8b1ab490978046caa235690c868fdc14ae82e71e5ef2ae6afdb23c0e8f8a21369fb9664e70e64dbf7b1da84f23f7a1a5dadc3dd97b9c00ba59536d5f8b96ab0ee58dc0a4f7685f1286afe1edbbffc83d9860475f72e723483a1e97e8fb25d7039220a4281b94f095ace002d38afd89dbe4f5b70e74c26b7cb35deb837609224837e3a4aba0dc73bcfe1910a40858924ba53e2ca616c82cf8adea2cf986b3ba3e3ea75f05fa21140c232279f5449c06fc469a75b939fef5084a2c4381938bb92600e08acef497120371a321251dd6e302a46b9bdbc9d2dddd76f980fc71a61ec37224a8d6fa8f2fc9ac08ef9a1097a7e3e29f63316977094d8481415d64fa98f8398bfc67f0f765bfadf9dcdbd7aae36a0ea96ae50b54b45413ceefc874ea8e70cef8157342f05b5cfc8bf37292b321d4f843511114cd734547093ac86605ced721b40f7bfce667d3e7afd16d5b876233d00113ff7fa0dc7ad0e6ef290ebab654df43fee640fb273761fa837634537090867617eabf7771826b230a38a1518c06a0a1e755f1825efe50e85b6fe9bc29dcc130644afe4da5c59cd7fd0f46a41dec514e2a93aa8100c4175db1ade984944d5fac793eddcc7a8fc8b0b9694d9459b8ae4722881d973f9a030c6f232ed6fe8abe5cedf99c521697f32e9f4c4049ebfd7b050f3b792088e1a7c7e094b9898b0b5099596c17b669354ce5368d8d7a14a59ab142b2a3a9f6d926cebea164d9112a58d34df20d672e12d589ab78d13c0470709ecb8ea25914a24bb8e45a4c509b5945bf98410adb86d86fa3666ab654d34bcf5b65235626508bd1fffcc7a75498dea6418ed4d2cfa1a41952563f80c721bb849aae8c37e27348feb6f8b9946756fe27ea1f7d2b516a5bcc18d2701ed0da9a3b759253e28e5517f9bf39fd66e3f154c7f92a4e64cba6b03fa5a71ab9e82bc53b1dfbe9ab5cf961180533eaa50f418536d3bbc7364334fce20131af2083b46517b9cdee1a583a06078c4ccfbc8d9ffecdb7a9d86241988903d19eb09b695eb4db14e7f1889c61f90bfd7533f3ad2253159ef25bf1ccc9affc397593cd8d775fee5d10fe0b77ce8c113754f23e8b951c53761a81751c2f1f899bbd942bb237a1c65d652db4f574b7b2543b133b1792de8e56a2abbc1f2229c58951c4dd8da4e4b2d4242d5738a215c09a339766daee0683186a8711e7e6f07a6204884a7b724100b744eba8d1743c50d2c093899d0f953a5d4cb95144888ede8d5f7e99e31944a2510decbfe469f97c9e0ccda5c05bc67e70159c6c5c66c2bd241ecced78620f82de947dac84b17d32aa399e0a7b830a1a51fe817b1d1f8f25a44d6e5f0a341a1b236d13d591e1e7c97a42e9418f1994797762f3b565be2bfa1eaec1c48c5eb3e838313380d0599f5a54a3107ea54cf21550e325c430be288c13847a46c1e15bda8f9eca21a12a11b58bccb19b32ef4e6750f87e668eac6944625ca5670b856149a65e2a06469a7cd051fb6f2eafa422bbf3d9420cd07156f8e979d65017b439be2099d5ad4634fedc1a2d2daab41a5ecffd861d865e8d7c3135166d0c27491aab2d8a0620815f6f4814cfe94eb58dffd9dd3bdc7fcaf58b1fca3de4f920c9c0352deb1f2dc61aa5c57426b28d94125afeeaef856789b7ae84be6cb655d6f299fb26dda41f5a9222c1b1784a84b40ac994ba5532f861d01a805bde507b079e55dd8a28d09e9f0aa3a301f085a4a120a1dd5b5f218a928cc8913009d7fb58c3d6525b051152ab449759099a1561024e20b467fba4d3180eb70fd76d7df32a8783027791ee01cd29fff24724c72ca3503b1439c23beb2f4eb9f9a403766ca81b9a0c912b13378acbdf35ff148f429702e48bbe7cc3a5a987cabe980e957dfe6eeffa684a152f3987d487c15ff5c8ef4e857802afae232f9f94162fe82fff185735067aba24f87604c2d0330623eef42322a9dd43a3723c1ea6bba75fc2363f6157060bcf9c44d509d7cf9a8cdc9c5dbd1d1c0c5cdbbd25ee76843fbda2e27dd9a899446285468ce40e23c10990f70dfe42b3fdc273c703706755f7a756df36308e61a1b52fae63b7b8a7de901c91a042978343f3d055ac3c871c7c5739b9a3fbd90f5b1b7aaddfa7d412227899590ae2269d24e236dfc562e3f405c74af6b2cf8206590d962f0f7472a28daefb1ae2b9ab4e060e1991d32b9d665be8739eb9b387ca8d0ab79bb269ab321552b7502fa61d7c77cf62b4ff89fa711e2fe414af940a9360ce3e9de39a6af30a7a5a598170a99ed2f5b49b0f8cc974f1508210e6e4a626c8f5de47d8bd43e5d8a0447570c0d90abd885c6f4e63d884ed33e08f683ff5e3ce41aedece970e38c10b7614c0933e85918b51125e08cfaaed24884535b7d64fe49c23cc5963a8b29ab4e2fcc6d05577c17adbe90228cd32030dcf5845f6abb7583e6bf0b8c150af9744f46108cc3e92dc5cfdfb39d1c2dc340545a59bf135e1113544afff53b6eb71199dff9ff3bc80c42a42e72f98276f0bcb36a76650dd58965c658e27ae49c942be131db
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
\\x6222a2d31681a5f86d8da005526a3b4ceef242fa7c123032dc83f66ac28da410	admin	1798276657	1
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
A2B16C124F113620A1B22A0C123A1	2.16.124.113620.1.22.0.123.1	1	tcp://127.0.0.1:37197	\N	0
A2B16C124F113620A1B22A0C123A8	2.16.124.113620.1.22.0.123.8	2	udp://192.0.2.8:1153	\N	0
\.


--
-- Data for Name: node_keys; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.node_keys (fingerprint, own, added_at, retired_at, spki, rowid) FROM stdin;
\\x8266d4469b5616fc6741d0234fa122f4ecc264ecc4b4c48a87b9865b4a48b364	t	1798233454	\N	\\x308207b2300b0609608648016503040312038207a1005c963c08b4c5a2485416820fc81b0fc6a28295ab8fd7c302441fddaa8e797efebd0d58bbfa23b7491cc3ca4a5079de803c8db812428d04e705d4577211815bf4ea9ef22585dfc18acb33bf5f2920d35f9c0ccdc9e69270e395f2589d724d4a30e6fe10621f2257f42a2bf4171ab2c7984a82f0ef83ed9c2deea6432406786c32e9956be863ab78c71891a9ea834065e730953a1e26add037650ca06c2f89d247400e312c0b9e1939033c49d70b8f45341e2432dd6507711143e86747ced5ce050de488c16a7e06a432fed8280ba5729b2d3747b55d6130be29bdef6d72677618207707aac49806943da361740c757014d8de7ced70574306ed2fe3f20c0274d8f29e08bad2cd04f6b319688c5fdbb96f7facc5e5b44422cbc67403d2cbef9ddc080e0a02ce594031f4c8101b57bbd74d93c73340ef21a64ab9a972b2b7b5a1a6eeebea2d402d8d3e9a509d08363a3a70788b9fd1f4b2bea885209380838ab2b1d0e97698e3debd14003bd0e2298bff69523a6d4b02b2c6f0ffde864b42440a48e39311a931a342ef73637123c7f96e98316e4992d1c31efea08aa9e53914b8390d0e27f9fad4cbf60b1bc1641d884ae380871425b8eac0977af212009acec9e2eb9888feeff8a5ff1945270082d684d647664416cd67419c2bd96a5960734506add56dc02f1b94128befc563776e2b3c403cdb988b484887b6b2d1cdeebab3975581de937d12fe2212dc61d1129fd31e5268a5fa8fdab67f48378030e1ceec77f76ec5b4a9c66902be158f942e347d5d5347146094edc1251b64e1c1f885529a0e3227d40a6c91d049ed48e7340b7795a0e02332f93d1ab0fd88eed21120ff0db8ef0eb47e801692008513de0cbbea5391cf2bae3284e2c1a0acddadfb394dca02bcb8ed8ccd7f0663ccb8ded92e541608dffd4b20caec4b2ce753c282f550846eedc12648494885aa5673b3efb7b17eea835613fb38c27b870d8c276cd85d443fd9cae79599b8d62a810de55e4c0dfc22a9621d3e7a1e5c023c2b3e7ed91933c6d575a74555c3735606d41aad2d125f924fb4de3cbf6ee2d20d93339fbcd3182303d215e2f1e12c3da7e8c61d0fe917892c264da000860e5c302a492549f6d712c9b953c47db7f750dc124d45d53155db9a516dd3459d717d87d1566680428c188e197a67d2619063dd7835ca4a18fbe3a14c68bf8317b8ead5faf03227f13c4ed4beee77f0808acffe3e9cdff21940b88f8e791224682f39a34101d11ce6336c5e652548b51a476c817ae982decd840aba7ea8c24f7929b0786ddf2e17cd63583116cb05cd668113144af18e8dc588f9db9fffb0aaaffa6adf71419bd965a53608717c6b84f920bd09fac7225c44996832295d74dc1e962d7ff95a0bfd03c4516235291fb68045250446759328a961b4b596c72b473fc036c7266a755291033ae711f30106570e7f739909b1b3975b1708a77f57796d120b101b21a71536cb1d2657abc32a6c3734f5923fc32e1034f92f2f598d56f1479e9413f5bf6afdeee93ecbdb3c031daa0b8d663feff46bf4aa9e133eb4d905a22f6d41c754a03e5806330efa5c54f0be7f5b914a929adb74c3aee6ec6f5ee240fa613a37bdf93eecdf1d76770355b0d674dcc560be5350f9fb25a8a385a0ade95f196982aac1bd651ecac42b0ce67f84e8e1c58b278bd7005461bca586e8a402fb6d1a89ec69d7b8d3ea2666c28ba0a7b8a82fc4f491c4c2494db883cf89d4713acf2cf13b692242c3898db8fee8401c6eb8944eaf55c4a32be6e87ac796d73602a691317a8f4fef596542d9fa5078b454c87a20ac1ad649214bd6048465cae3b9019e98a3b2cb5d62a4ec292c79870a49dd47febadb6a6ad04ec5619e155ed6139bbacdf598ff926930eadb73d9cc9d4fa70fe4eb1776570b43ef50f2a38b706366ee554afec2f5c462cb41fa8dd87340b1f026eb1ed7283b779c53c1fdc6261099e56ba3accf9805c08f1c4fa1eb9a511ab91b2376781f91d4925ab88597e90d73a4f3ec3e9510ee9986790dc93b3773fd21580ca3ac98b77c9832200e43fd15b6311d912774e8af45994632a3cf5a2c40a07103abfaf51705b46d284b664f655eafc103b09206bccea23d9f6a8cd297ebc6773748771dcae5e9483c1788ee39d112a32dc78db813acffa0a546534d0c4707eecee12889bc53bb28508af901b593b0dd7f76ed047f7c26b6f4ac62ba064911d7a9b43df52171221c1706cd33b1d5c2bb67ac1479225c7fdf3e5741df2470d2f53546b60373f6e67524a99368ffd04a85068fb812ae9bef1778218f939a4493e0c0b6598ed81f4a57676c64b375497b4d16afcc5470aeea3f5d41e14cea8ea8df6427ff350eb09cea505bf04bc08f9d010b9f0d1a5e5eac9ed143b90e9db16b2b8a5701771240c270efa7d60dd594686a58a27fece818b6c61d63082c8aa6d52fc3b9f27809be7282e205f61cacd21588556afba778c0c870c331d72522a1d464c2ac7e441701b7d873eb67bf06b01e52850912a4d8afb0d92e60b240f209097fe8822efa7f016b314df62be828e9ec815566cd0af5a00ad97e21ebaed0c8bbc83a3e917be92c6428f4ca7310355b30f5bcf6ce753256c4bc9df776da1bd362af4a4e7bedd80e1b4b77611a4561fa4674269445e465440a653cbd0929442e9934cbc9705df199e00dbf23eed58acc42e95e978af1ed9b79dead538c156e9cbeee3e49a5f06ff6596415777ebc7bcd60ff1dbe2d12	1
\.


--
-- Data for Name: policies; Type: TABLE DATA; Schema: amphikey; Owner: -
--

COPY amphikey.policies (revision, applied_at, author, note, toml) FROM stdin;
1	1798233454	node	the default	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add sign = "before-delivery" or "within-a-second". Without it, control\n# is signed before delivery, and the rest within a second.\nversion = 1\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n[[test]]\nname = "a command never goes unsigned"\nclass = "control"\ntables = ["ST7"]\nexpect = ["authenticated", "deny"]\n\n[[test]]\nname = "an encrypted message on the default listener never goes unsigned"\nclass = "opaque"\nexpect = ["authenticated", "deny"]\n
2	1798233456	local:golden	\N	# The first rule that matches a message decides. A message that matches none is denied.\n#\n# A rule may match on any of:\n#   device = "pole-7"          group = "north"   (with [groups] north = ["pole-7"])\n#   meter = ".123"             that ApTitle and all below it\n#   direction = "to-meter"     or "from-meter"\n#   listener = "billing"       the LAN listener that the message came in on\n#   class = "telemetry"        or "control", "opaque" or "tunnel"\n#   tables = ["ST23", "MT1"]\n# Its action is "deniable", "authenticated" or "deny". For class = "tunnel" it may also be "both".\n# A rule that names no more than a device or group applies to tunnels too.\n# An authenticated rule may add sign = "before-delivery" or "within-a-second". Without it, control\n# is signed before delivery, and the rest within a second.\nversion = 1\n\n[[rule]]\ndevice = "pole-8"\naction = "deny"\nreason = "a golden rule"\n\n[[rule]]\nclass = "telemetry"\naction = "deniable"\nreason = "readings are private"\n\n[[rule]]\nclass = "control"\naction = "authenticated"\nreason = "commands must be provable"\n\n[[rule]]\nclass = "opaque"\naction = "authenticated"\nreason = "an encrypted message may be a command"\n\n[[rule]]\nclass = "tunnel"\naction = "both"\nreason = "the two ends of a tunnel choose its mode"\n\n# A policy is put in force only if its tests pass. Each describes a message in the words of a rule,\n# and says which action, or which of several, it must meet.\n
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
admin	admin	$argon2id$v=19$m=47104,t=2,p=1$yH2U8i8kKLl6lxn5tfJkHA$kiyokcX7amjIF7dkrcwzcf7KX2WfQ8R9o1vVITiJaf4	\\xdc2b724f8dfdb3cb9b723bd5891a90ca	59941115	1798233456	1798233457
\.


--
-- Name: device_keys_rowid_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.device_keys_rowid_seq', 4, true);


--
-- Name: devices_id_seq; Type: SEQUENCE SET; Schema: amphikey; Owner: -
--

SELECT pg_catalog.setval('amphikey.devices_id_seq', 4, true);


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
-- Name: device_keys device_keys_pkey; Type: CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_keys
    ADD CONSTRAINT device_keys_pkey PRIMARY KEY (fingerprint);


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
-- Name: device_keys device_keys_device_fkey; Type: FK CONSTRAINT; Schema: amphikey; Owner: -
--

ALTER TABLE ONLY amphikey.device_keys
    ADD CONSTRAINT device_keys_device_fkey FOREIGN KEY (device) REFERENCES amphikey.devices(id) ON DELETE SET NULL;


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
