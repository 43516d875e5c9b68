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
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.notes (
    id bigint NOT NULL,
    key text NOT NULL,
    note bytea NOT NULL
);
ALTER TABLE public.notes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pauses (
    tenant bigint NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE public.planlane_format (
    version integer NOT NULL
);
CREATE TABLE public.probes (
    count bigint NOT NULL
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.wakeups (
    key text NOT NULL,
    tenant bigint NOT NULL,
    hint text DEFAULT ''::text NOT NULL,
    woken integer DEFAULT 1 NOT NULL,
    since bigint NOT NULL,
    place bigint NOT NULL,
    job bigint DEFAULT 0 NOT NULL,
    lease bigint DEFAULT 0 NOT NULL,
    alarm bigint DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (2, '{"installation":2002,"repository":"org0000/widgets","pull":1}', '\x7b224944223a2230303030303030302d303030302d343030302d383030302d303030303030303030303035222c22566961223a22627574746f6e222c224163746f72223a22777269746572222c224174223a22323032372d30312d30335430313a33353a31375a222c22436f6d6d616e6473223a5b7b2256657262223a22617070726f7665222c22546172676574223a22222c224e616d6573223a6e756c6c2c22526561736f6e223a22222c2250726f626c656d223a22227d5d2c22436f6d6d6974223a2239383338376237656435356432306138316265623363633164306430613934343737636166633833222c225265766973696f6e223a22312d312d646133373964363063303062227d');
INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (3, '{"catch_up":true}', '\x22323032362d30312d30315430313a30303a30305a22');
INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (4, '{"installation":2002,"repository":"org0000/widgets","pull":2}', '\x7b224944223a2230303030303030302d303030302d343030302d383030302d303030303030303030303036222c22566961223a22627574746f6e222c224163746f72223a22777269746572222c224174223a22323032372d30312d30335430313a33353a31375a222c22436f6d6d616e6473223a5b7b2256657262223a22617070726f7665222c22546172676574223a22222c224e616d6573223a6e756c6c2c22526561736f6e223a22222c2250726f626c656d223a22227d5d2c22436f6d6d6974223a2235633830313738376265393733666237323265353635316562363732313530653637333830643430222c225265766973696f6e223a22322d312d316366393733363432373337227d');
INSERT INTO public.pauses VALUES (2003, 1798943710195);
INSERT INTO public.planlane_format VALUES (2);
INSERT INTO public.probes VALUES (0);
INSERT INTO public.river_job VALUES (1, 'completed', 1, 1, '2027-01-03 01:35:09.139583+00', '2027-01-03 01:35:09.122206+00', '2027-01-03 01:35:09.151534+00', '2027-01-03 01:35:09.122206+00', 1, '{"key": "{}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'completed', 1, 1, '2027-01-03 01:35:09.151672+00', '2027-01-03 01:35:09.129675+00', '2027-01-03 01:35:09.156334+00', '2027-01-03 01:35:09.129675+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'completed', 1, 1, '2027-01-03 01:35:09.156413+00', '2027-01-03 01:35:09.147864+00', '2027-01-03 01:35:09.191499+00', '2027-01-03 01:35:09.147864+00', 1, '{"key": "{\"installation\":2002}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (4, 'completed', 1, 1, '2027-01-03 01:35:09.192654+00', '2027-01-03 01:35:09.147864+00', '2027-01-03 01:35:09.196192+00', '2027-01-03 01:35:09.147864+00', 1, '{"key": "{\"installation\":2003}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (5, 'completed', 1, 1, '2027-01-03 01:35:09.196254+00', '2027-01-03 01:35:09.147864+00', '2027-01-03 01:35:09.199598+00', '2027-01-03 01:35:09.147864+00', 1, '{"key": "{\"installation\":2004}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (6, 'completed', 1, 1, '2027-01-03 01:35:09.199653+00', '2027-01-03 01:35:09.147864+00', '2027-01-03 01:35:09.206391+00', '2027-01-03 01:35:09.147864+00', 1, '{"key": "{\"installation\":2005}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (7, 'completed', 1, 1, '2027-01-03 01:35:09.206923+00', '2027-01-03 01:35:09.177854+00', '2027-01-03 01:35:09.251571+00', '2027-01-03 01:35:09.177854+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":1}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (8, 'completed', 1, 1, '2027-01-03 01:35:09.251629+00', '2027-01-03 01:35:09.189557+00', '2027-01-03 01:35:09.264526+00', '2027-01-03 01:35:09.189557+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":2}"}', '{vm_2027_01_03T01_35_09_120300}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (9, 'completed', 1, 1, '2027-01-03 01:35:09.321261+00', '2027-01-03 01:35:09.312987+00', '2027-01-03 01:35:09.329253+00', '2027-01-03 01:35:09.312987+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (10, 'completed', 1, 1, '2027-01-03 01:35:09.33041+00', '2027-01-03 01:35:09.326989+00', '2027-01-03 01:35:09.339413+00', '2027-01-03 01:35:09.326989+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":4}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (11, 'completed', 1, 1, '2027-01-03 01:35:10.577209+00', '2027-01-03 01:35:10.576111+00', '2027-01-03 01:35:10.580665+00', '2027-01-03 01:35:10.576111+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (12, 'completed', 1, 1, '2027-01-03 01:35:10.580754+00', '2027-01-03 01:35:10.576111+00', '2027-01-03 01:35:10.590929+00', '2027-01-03 01:35:10.576111+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":4}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (13, 'completed', 1, 1, '2027-01-03 01:35:12.825015+00', '2027-01-03 01:35:12.823622+00', '2027-01-03 01:35:12.831408+00', '2027-01-03 01:35:12.823622+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (14, 'completed', 1, 1, '2027-01-03 01:35:12.831564+00', '2027-01-03 01:35:12.823622+00', '2027-01-03 01:35:12.838923+00', '2027-01-03 01:35:12.823622+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":4}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (15, 'completed', 1, 1, '2027-01-03 01:35:17.074685+00', '2027-01-03 01:35:17.073476+00', '2027-01-03 01:35:17.077285+00', '2027-01-03 01:35:17.073476+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (16, 'completed', 1, 1, '2027-01-03 01:35:17.077352+00', '2027-01-03 01:35:17.073476+00', '2027-01-03 01:35:17.082543+00', '2027-01-03 01:35:17.073476+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":4}"}', '{vm_2027_01_03T01_35_09_309810}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (19, 'available', 0, 1, NULL, '2027-01-03 01:35:17.150289+00', NULL, '2027-01-03 01:35:17.150289+00', 1, '{"key": "{\"missed\":5000000042}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (18, 'running', 1, 1, '2027-01-03 01:35:17.152375+00', '2027-01-03 01:35:17.146518+00', NULL, '2027-01-03 01:35:17.146518+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":1}"}', '{vm_2027_01_03T01_35_17_122591}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (20, 'available', 0, 1, NULL, '2027-01-03 01:35:17.159858+00', NULL, '2027-01-03 01:35:17.159858+00', 1, '{"key": "{\"installation\":2002,\"repository\":\"org0000/widgets\",\"pull\":2}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (21, 'available', 0, 1, NULL, '2027-01-03 01:35:17.166777+00', NULL, '2027-01-03 01:35:17.166777+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":1}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (22, 'available', 0, 1, NULL, '2027-01-03 01:35:17.169835+00', NULL, '2027-01-03 01:35:17.169835+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":2}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (23, 'available', 0, 1, NULL, '2027-01-03 01:35:17.171616+00', NULL, '2027-01-03 01:35:17.171616+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":3}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (24, 'available', 0, 1, NULL, '2027-01-03 01:35:17.173176+00', NULL, '2027-01-03 01:35:17.173176+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":4}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (25, 'available', 0, 1, NULL, '2027-01-03 01:35:17.174811+00', NULL, '2027-01-03 01:35:17.174811+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":5}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (26, 'available', 0, 1, NULL, '2027-01-03 01:35:17.17836+00', NULL, '2027-01-03 01:35:17.17836+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":6}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (17, 'completed', 1, 1, '2027-01-03 01:35:17.139507+00', '2027-01-03 01:35:17.126789+00', '2027-01-03 01:35:17.152286+00', '2027-01-03 01:35:17.126789+00', 1, '{"key": "{\"catch_up\":true}"}', '{vm_2027_01_03T01_35_17_122591}', NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (27, 'available', 0, 1, NULL, '2027-01-03 01:35:17.183395+00', NULL, '2027-01-03 01:35:17.183395+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":7}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (28, 'available', 0, 1, NULL, '2027-01-03 01:35:17.187974+00', NULL, '2027-01-03 01:35:17.187974+00', 1, '{"key": "{\"installation\":2005,\"repository\":\"org0003/widgets\",\"pull\":8}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (29, 'available', 0, 1, NULL, '2027-01-03 01:35:17.193622+00', NULL, '2027-01-03 01:35:17.193622+00', 1, '{"key": "{\"installation\":2004,\"repository\":\"org0002/widgets\",\"config_changed\":true}"}', NULL, NULL, 'wakeup', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_leader VALUES ('2027-01-03 01:35:17.136995+00', '2027-01-03 01:35:32.136995+00', 'vm_2027_01_03T01_35_17_122591', 'default');
INSERT INTO public.river_migration VALUES ('main', 1, '2027-01-03 01:35:09.10153+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2027-01-03 01:35:09.103469+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2027-01-03 01:35:09.107848+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2027-01-03 01:35:09.108469+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2027-01-03 01:35:09.110084+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2027-01-03 01:35:09.113655+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2027-01-03 01:35:09.114583+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2027-01-03 01:35:09.11675+00');
INSERT INTO public.river_queue VALUES ('default', '2027-01-03 01:35:09.137104+00', '{}', NULL, '2027-01-03 01:35:17.137417+00');
INSERT INTO public.wakeups VALUES ('{}', 0, '', 0, 1798940109120, 1798940109120, 0, 1798940129141, 1798941909149, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2003}', 2003, '', 1, 1798940109146, 1798940409146, 0, 1798940129193, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2002,"repository":"org0000/widgets","pull":4}', 2002, '{"delivery":"00000000-0000-4000-8000-000000000004","head":"7e02179c70f98b8f40975a8b994fd0ee3a5f12a5","base":"main","files":1}', 0, 1798940117072, 1798940117072, 0, 1798940137077, 1798940125082, 4);
INSERT INTO public.wakeups VALUES ('{"missed":5000000042}', 0, '', 1, 1798940117149, 1798940417149, 19, 1798940137149, 0, 0);
INSERT INTO public.wakeups VALUES ('{"catch_up":true}', 0, '', 0, 1798940117125, 1798940117125, 0, 1798940137140, 1798940417151, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2002,"repository":"org0000/widgets","pull":1}', 2002, '{"delivery":"00000000-0000-4000-8000-000000000005","actor":"writer"}', 0, 1798940117145, 1798940117145, 18, 1798940137152, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2002,"repository":"org0000/widgets","pull":2}', 2002, '{"delivery":"00000000-0000-4000-8000-000000000006","actor":"writer"}', 1, 1798940117158, 1798940117158, 20, 1798940137158, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":1}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000002","head":"7f303e325c89ddee8ba458298effb6caaba89b71","base":"main","files":1}', 1, 1798940117165, 1798940117165, 21, 1798940137165, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":2}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000004","head":"f744e092d93bd932d05bf7382e133f96c9caf815","base":"main","files":1}', 1, 1798940117169, 1798940117169, 22, 1798940137169, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":3}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000006","head":"ce5b430e1f441e44e0fc385b167364ffabff0e28","base":"main","files":1}', 1, 1798940117171, 1798940117171, 23, 1798940137171, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":4}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000008","head":"1dee31b3eec00ec50d2aac7738dd83ee7fe93591","base":"main","files":1}', 1, 1798940117172, 1798940117172, 24, 1798940137172, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":5}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000010","head":"b9b6a1686fd6084c1fbb8ad05d3d049163b26c73","base":"main","files":1}', 1, 1798940117174, 1798940117174, 25, 1798940137174, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":6}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000012","head":"d32eb4136bcf09d53887aabab5ba4d13eb04a817","base":"main","files":1}', 1, 1798940117177, 1798940117177, 26, 1798940137177, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":7}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000014","head":"2904cea063ce970201bdd31a97df511b682e7bf3","base":"main","files":1}', 1, 1798940117181, 1798940117181, 27, 1798940137181, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":8}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000016","head":"02ef1021fca19a648378bbe37d55ab79522aa929","base":"main","files":1}', 1, 1798940117187, 1798940117187, 28, 1798940137187, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":9}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000018","head":"11daf081f10f365c46a9f6d21e34847e79f6e162","base":"main","files":1}', 1, 1798940117189, 1798940117189, 0, 0, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","pull":10}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000020","head":"aa76c0613f8f47e18b23e4eb88541b5386a2f98e","base":"main","files":1}', 1, 1798940117191, 1798940117191, 0, 0, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2005,"repository":"org0003/widgets","queue":"main","commit":"edd4c39aeb8163e143caf5c5d42438e2204f9e94"}', 2005, '{"delivery":"00000003-0000-4000-8000-000000000023"}', 1, 1798940117192, 1798940117192, 0, 0, 0, 0);
INSERT INTO public.wakeups VALUES ('{"installation":2004,"repository":"org0002/widgets","config_changed":true}', 2004, '{"delivery":"00000002-0000-4000-8000-000000000001"}', 1, 1798940117193, 1798940117193, 29, 1798940137193, 0, 0);
SELECT pg_catalog.setval('public.notes_id_seq', 4, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 29, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.wakeups
    ADD CONSTRAINT wakeups_pkey PRIMARY KEY (key);
CREATE INDEX notes_by_key ON public.notes USING btree (key, id);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX wakeups_by_alarm ON public.wakeups USING btree (alarm) WHERE (alarm <> 0);
CREATE INDEX wakeups_by_job ON public.wakeups USING btree (job) WHERE (job <> 0);
CREATE INDEX wakeups_in_line ON public.wakeups USING btree (tenant, place) WHERE ((woken = 1) AND (job = 0));
CREATE INDEX wakeups_in_slots ON public.wakeups USING btree (tenant) WHERE (job <> 0);
