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

CREATE SCHEMA normstudy_lab;


CREATE SCHEMA study_test_e7a864c5;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE normstudy_lab.alembic_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE normstudy_lab.audit_records (
    id integer NOT NULL,
    at timestamp without time zone NOT NULL,
    member_id integer NOT NULL,
    study_name text,
    action text NOT NULL,
    detail text NOT NULL
);


CREATE SEQUENCE normstudy_lab.audit_records_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE normstudy_lab.audit_records_id_seq OWNED BY normstudy_lab.audit_records.id;


CREATE TABLE normstudy_lab.collaborators (
    study_key text NOT NULL,
    member_id integer NOT NULL
);


CREATE TABLE normstudy_lab.commitments (
    id integer NOT NULL,
    study_key text NOT NULL,
    member_id integer NOT NULL,
    cents bigint NOT NULL
);


CREATE SEQUENCE normstudy_lab.commitments_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE normstudy_lab.commitments_id_seq OWNED BY normstudy_lab.commitments.id;


CREATE TABLE normstudy_lab.credentials (
    token_hash text NOT NULL,
    member_id integer NOT NULL,
    kind text NOT NULL,
    expires_at timestamp without time zone NOT NULL
);


CREATE TABLE normstudy_lab.file_chunks (
    file_id text NOT NULL,
    number integer NOT NULL,
    owner text NOT NULL,
    data bytea NOT NULL
);


CREATE TABLE normstudy_lab.jobs (
    id text NOT NULL,
    scope text NOT NULL,
    kind text NOT NULL,
    parameters json NOT NULL,
    inputs json NOT NULL,
    outputs json NOT NULL,
    state text NOT NULL,
    attempt integer NOT NULL,
    message text NOT NULL,
    percent integer NOT NULL,
    withdrawal_count integer NOT NULL,
    created_at timestamp without time zone NOT NULL,
    updated_at timestamp without time zone NOT NULL
);


CREATE TABLE normstudy_lab.members (
    id integer NOT NULL,
    email text,
    password_hash text,
    is_owner boolean NOT NULL,
    is_removed boolean NOT NULL,
    can_spend boolean NOT NULL,
    budget_cents bigint NOT NULL
);


CREATE SEQUENCE normstudy_lab.members_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE normstudy_lab.members_id_seq OWNED BY normstudy_lab.members.id;


CREATE TABLE normstudy_lab.settings (
    name text NOT NULL,
    value text NOT NULL
);


CREATE TABLE normstudy_lab.sign_in_attempts (
    id integer NOT NULL,
    email_hash text NOT NULL,
    network_hash text NOT NULL,
    at timestamp without time zone NOT NULL
);


CREATE SEQUENCE normstudy_lab.sign_in_attempts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE normstudy_lab.sign_in_attempts_id_seq OWNED BY normstudy_lab.sign_in_attempts.id;


CREATE TABLE normstudy_lab.studies (
    key text NOT NULL,
    name text NOT NULL,
    owner_id integer NOT NULL,
    is_archived boolean NOT NULL,
    created_at timestamp without time zone NOT NULL
);


CREATE TABLE normstudy_lab.study_versions (
    id text NOT NULL,
    study_key text NOT NULL,
    text text NOT NULL,
    files json NOT NULL,
    author_id integer NOT NULL,
    saved_at timestamp without time zone NOT NULL
);


CREATE TABLE study_test_e7a864c5.alembic_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE study_test_e7a864c5.amendments (
    number integer NOT NULL,
    made_at timestamp without time zone NOT NULL,
    started_count integer NOT NULL,
    kind text NOT NULL,
    category text NOT NULL,
    feature text NOT NULL,
    old_item text NOT NULL,
    new_item text NOT NULL,
    old_text text NOT NULL,
    new_text text NOT NULL
);


CREATE TABLE study_test_e7a864c5.answers (
    assignment_id bigint NOT NULL,
    item text NOT NULL,
    rating integer,
    "position" integer NOT NULL,
    milliseconds integer NOT NULL,
    revision bigint NOT NULL,
    author bigint NOT NULL,
    saved_at timestamp without time zone NOT NULL,
    retracted boolean,
    response text
);


CREATE TABLE study_test_e7a864c5.assignments (
    id bigint NOT NULL,
    rater text NOT NULL,
    task_id bigint NOT NULL,
    nth_task integer NOT NULL,
    swapped boolean NOT NULL,
    state text NOT NULL,
    code text NOT NULL,
    started_at timestamp without time zone NOT NULL,
    finished_at timestamp without time zone,
    exclusion text,
    wording_id bigint,
    webdriver integer,
    untrusted_events integer,
    away_seconds integer,
    copy_events integer,
    version_id bigint
);


CREATE TABLE study_test_e7a864c5.consents (
    digest text NOT NULL,
    text text NOT NULL,
    covers_signals boolean
);


CREATE TABLE study_test_e7a864c5.decisions (
    rater text NOT NULL,
    source text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    decided_at timestamp without time zone NOT NULL
);


CREATE TABLE study_test_e7a864c5.exclusions (
    assignment_id bigint NOT NULL,
    feature text NOT NULL,
    source text NOT NULL,
    reason_code text,
    reason text NOT NULL
);


CREATE TABLE study_test_e7a864c5.file_chunks (
    file_id text NOT NULL,
    number integer NOT NULL,
    owner text NOT NULL,
    data bytea NOT NULL
);


CREATE TABLE study_test_e7a864c5.flags (
    assignment_id bigint NOT NULL,
    feature text NOT NULL,
    reason_code text NOT NULL,
    reason text NOT NULL
);


CREATE TABLE study_test_e7a864c5.jobs (
    id text NOT NULL,
    scope text NOT NULL,
    kind text NOT NULL,
    parameters json NOT NULL,
    inputs json NOT NULL,
    outputs json NOT NULL,
    state text NOT NULL,
    attempt integer NOT NULL,
    message text NOT NULL,
    percent integer NOT NULL,
    withdrawal_count integer NOT NULL,
    created_at timestamp without time zone NOT NULL,
    updated_at timestamp without time zone NOT NULL
);


CREATE TABLE study_test_e7a864c5.payments (
    key text NOT NULL,
    kind text NOT NULL,
    payee text NOT NULL,
    cents integer NOT NULL,
    cost_cents integer NOT NULL,
    is_confirmed boolean NOT NULL,
    at timestamp without time zone NOT NULL
);


CREATE TABLE study_test_e7a864c5.quotas (
    task_id bigint NOT NULL,
    simulated boolean NOT NULL,
    number integer NOT NULL,
    wanted integer NOT NULL,
    replacements integer NOT NULL,
    taken integer NOT NULL,
    version_id bigint
);


CREATE TABLE study_test_e7a864c5.raters (
    pseudonym text NOT NULL,
    recruiter_id text NOT NULL,
    simulated boolean NOT NULL,
    submission text,
    owner bigint NOT NULL,
    consent_digest text NOT NULL,
    consented_at timestamp without time zone NOT NULL,
    match_key text
);


CREATE TABLE study_test_e7a864c5.replies (
    assignment_id bigint NOT NULL,
    question text NOT NULL,
    text text NOT NULL,
    is_free_text boolean NOT NULL
);


CREATE TABLE study_test_e7a864c5.reply_drafts (
    assignment_id bigint NOT NULL,
    author bigint NOT NULL,
    revision bigint NOT NULL,
    replies text NOT NULL
);


CREATE TABLE study_test_e7a864c5.screenings (
    key text NOT NULL,
    day date NOT NULL
);


CREATE TABLE study_test_e7a864c5.settings (
    name text NOT NULL,
    value text NOT NULL
);


CREATE TABLE study_test_e7a864c5.task_versions (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    definition text NOT NULL
);


CREATE TABLE study_test_e7a864c5.tasks (
    id bigint NOT NULL,
    simulated boolean NOT NULL,
    category text NOT NULL,
    feature text NOT NULL,
    list_number integer NOT NULL,
    definition text NOT NULL
);


CREATE TABLE study_test_e7a864c5.verdicts (
    category text NOT NULL,
    feature text NOT NULL,
    basis text NOT NULL,
    reliability double precision,
    remark text NOT NULL,
    more_raters integer,
    judged_at timestamp without time zone NOT NULL
);


CREATE TABLE study_test_e7a864c5.withdrawals (
    id bigint NOT NULL,
    code text,
    payee text,
    day date NOT NULL,
    finisher_key text
);


CREATE TABLE study_test_e7a864c5.wordings (
    id bigint NOT NULL,
    definition text NOT NULL
);


ALTER TABLE ONLY normstudy_lab.audit_records ALTER COLUMN id SET DEFAULT nextval('normstudy_lab.audit_records_id_seq'::regclass);


ALTER TABLE ONLY normstudy_lab.commitments ALTER COLUMN id SET DEFAULT nextval('normstudy_lab.commitments_id_seq'::regclass);


ALTER TABLE ONLY normstudy_lab.members ALTER COLUMN id SET DEFAULT nextval('normstudy_lab.members_id_seq'::regclass);


ALTER TABLE ONLY normstudy_lab.sign_in_attempts ALTER COLUMN id SET DEFAULT nextval('normstudy_lab.sign_in_attempts_id_seq'::regclass);


INSERT INTO normstudy_lab.alembic_version VALUES ('0001');


INSERT INTO normstudy_lab.audit_records VALUES (1, '2027-01-09 02:14:51.122837', 2, 'test', 'change study members', 'None');
INSERT INTO normstudy_lab.audit_records VALUES (2, '2027-01-09 02:14:51.139392', 2, 'test', 'launch', 'by link');


INSERT INTO normstudy_lab.collaborators VALUES ('test_e7a864c5', 1);


INSERT INTO normstudy_lab.commitments VALUES (1, 'test_e7a864c5', 2, 10000);


INSERT INTO normstudy_lab.credentials VALUES ('d98f20292e2310abc2a687be13cc021dfb9132fa892a93a6f098cfe1d8da41d1', 1, 'sign-in', '2027-01-16 02:14:50.439947');
INSERT INTO normstudy_lab.credentials VALUES ('da251c107fbedfc6b91297e72d53c28bfbcc3e83010117da99bf40561d6d3e8b', 2, 'sign-in', '2027-01-16 02:14:50.641921');


INSERT INTO normstudy_lab.file_chunks VALUES ('b1c1b3b8bba9c61878ced9d79912117277509fd4edb56bad02340f5bdfded586', 0, 'test_e7a864c5', '\x6974656d0a616e740a6361740a646f670a686f7273650a7768616c65');
INSERT INTO normstudy_lab.file_chunks VALUES ('f18ea320e5dc6b4c971e1db7ccd78a79de46ef2b9d936d5f6d75f26f77225058', 0, 'd8fd6e700334cc9f', '\x5061727469636970616e74732077696c6c207261746520312063617465676f72792d666561747572652070616972206f6e6c696e652028616e696d616c732f73697a65292c20696e2031207461736b2e20496e2061207461736b2c20746865792077696c6c20726174652035206974656d73206f6e206f6e6520666561747572652c20696e20612072616e646f6d206f726465722c207573696e6720736c69646572732066726f6d203020746f2031303020776974682074686520616e63686f7220776f7264732061742074686520656e64732e2057652077696c6c2073746f70206174203220757361626c652072617465727320666f722065616368207461736b20283220696e20616c6c292e2057652077696c6c207265706c61636520757020746f2031206578636c756465642072617465722061207461736b2e2057652077696c6c206170706c792074686573652072756c657320696e206f7264657220746f20656163682063617465676f72792d6665617475726520706169722e2057652077696c6c206578636c756465207261746572732077686f7365206d656469616e2074696d6520666f7220616e20616e737765722077617320756e64657220313530206d733b2077686f20616e73776572656420696e206120726570656174696e67207061747465726e3b2077686f20617070656172656420746f207368617265206120736f757263652c2061732061206d696e6f726974792077686f7365206d65616e20636f7272656c6174696f6e2077697468206f6e6520616e6f7468657220776173206174206c65617374202e383520616e642c20696e204669736865722773207a2c206f76657220302e3320706c75732032207374616e64617264206572726f72732061626f766520776861742074686569722061677265656d656e74207769746820746865206f7468657220726174657273206578706c61696e65643b206f722077686f2067617665206576657279206974656d207468652073616d6520726174696e672c20776865726520746865206f74686572207261746572732720616e73776572732067617665207468617420612070726f626162696c69747920756e646572202e30303120616e642073686f776564206e6f20666c6f6f72206f72206365696c696e67206566666563742e20496e20706169727320746861742073686f7765642061677265656d656e742c20616e642065786365707420666f72207261746572732077686f2068616420726576657273656420746865207363616c65206f7220737461796564206174206120666c6f6f72206f72206365696c696e672c2077652077696c6c206578636c7564652074686f73652077686f20616e73776572656420696e20756e64657220333325206f6620746865206d656469616e2074696d6520616e642077686f7365204669736865722d7472616e73666f726d656420636f7272656c6174696f6e20776974682061207765696768746564206d65616e206f6620746865206f74686572732077617320756e6465722033207374616e64617264206572726f72732061626f7665207a65726f20616e6420756e64657220353025206f662074686520383074682070657263656e74696c6520616d6f6e6720726174657273206f66207468652073616d65206974656d733b206f722077686f7365204669736865722d7472616e73666f726d656420636f7272656c6174696f6e20776974682061207765696768746564206d65616e206f6620746865206f74686572732077617320756e6465722033207374616e64617264206572726f72732061626f7665207a65726f20616e6420756e64657220333025206f662074686520383074682070657263656e74696c6520616d6f6e6720726174657273206f66207468652073616d65206974656d732c2061732077656c6c206173206f76657220332e34207374616e64617264206572726f72732062656c6f7720746861742070657263656e74696c652028342e31207769746820757020746f203234206974656d73292c20756e6c6573732074686579207368617265642061206d696e6f7269747920766965772e2057652077696c6c2064726f70206120706169722069662061207065726d75746174696f6e207465737420646964206e6f742073686f772061677265656d656e74206265747765656e2069747320726174657273202870203e202e3032292c206f722069662061677265656d656e7420636f756c64206e6f74206265206d656173757265642e2057652077696c6c20757365206e6f726d737475647920302e322e302e');


INSERT INTO normstudy_lab.jobs VALUES ('d8fd6e700334cc9f', 'test_e7a864c5', 'preregistration', '{"digest": "4eb8ea3fa2e3f561"}', '{}', '{"preregistration.txt": "f18ea320e5dc6b4c971e1db7ccd78a79de46ef2b9d936d5f6d75f26f77225058"}', 'done', 1, '', 0, 0, '2027-01-09 02:14:51.209954', '2027-01-09 02:14:54.020686');


INSERT INTO normstudy_lab.members VALUES (1, NULL, NULL, true, false, true, 0);
INSERT INTO normstudy_lab.members VALUES (2, 'ann@lab.test', 'scrypt:32768:8:1$JE1H7Ft49u921rZo$9d8ba49c36f23c0aa900b8da2582ec49e317d59829837842e05bf6e32b953459caa014c966d9aecc3d48fd792fa98471939d6061e4769df38318ef9a88c51054', false, false, true, 50000);


INSERT INTO normstudy_lab.settings VALUES ('signing key', '8OhF_yf-uwMpZRBbydotLkC6-p8HmD8UvDVgE7RpFiI');
INSERT INTO normstudy_lab.settings VALUES ('url', 'http://lab.test');


INSERT INTO normstudy_lab.sign_in_attempts VALUES (1, '47aa334246c811b998150c38365298fcda7ef991a3708037645f4d3b3a787b47', '491ae066e668fc71119a29b551fc063866b43d17254ede0c7770ca8289d648a2', '2027-01-09 02:14:50.665128');


INSERT INTO normstudy_lab.studies VALUES ('test_e7a864c5', 'test', 2, false, '2027-01-09 02:14:51.093758');


INSERT INTO normstudy_lab.study_versions VALUES ('eaed48fb0d51494e', 'test_e7a864c5', 'title = "Animal size"
raters = 2

[features.size]
low = ["small", "little"]
high = ["large", "big"]

[features.danger]
low = ["safe"]
high = ["dangerous"]

[categories.animals]
noun = "animal"
features = ["size"]
items_file = "items.csv"
', '{"items.csv": "b1c1b3b8bba9c61878ced9d79912117277509fd4edb56bad02340f5bdfded586"}', 2, '2027-01-09 02:14:51.068176');


INSERT INTO study_test_e7a864c5.alembic_version VALUES ('0006');


INSERT INTO study_test_e7a864c5.answers VALUES (6553078974623693351, 'ant', 0, 2, 4000, 1, 4756835473444989095, '2027-01-09 02:14:51.266427', NULL, NULL);
INSERT INTO study_test_e7a864c5.answers VALUES (6553078974623693351, 'cat', 25, 1, 4000, 1, 4756835473444989095, '2027-01-09 02:14:51.266427', NULL, NULL);
INSERT INTO study_test_e7a864c5.answers VALUES (6553078974623693351, 'dog', 50, 4, 4000, 1, 4756835473444989095, '2027-01-09 02:14:51.266427', NULL, NULL);
INSERT INTO study_test_e7a864c5.answers VALUES (6553078974623693351, 'horse', 75, 3, 4000, 1, 4756835473444989095, '2027-01-09 02:14:51.266427', NULL, NULL);
INSERT INTO study_test_e7a864c5.answers VALUES (6553078974623693351, 'whale', 100, 5, 4000, 1, 4756835473444989095, '2027-01-09 02:14:51.266427', NULL, NULL);


INSERT INTO study_test_e7a864c5.assignments VALUES (6553078974623693351, 'rater-9b02dba3c565', 1558816390012842972, 1, false, 'finished', '34AK4F7W', '2027-01-09 02:14:51.251667', '2027-01-09 02:14:51.273002', NULL, 3963173663362095516, NULL, NULL, NULL, NULL, NULL);


INSERT INTO study_test_e7a864c5.consents VALUES ('573c2b38596847de', 'This is a research study about the meanings of words. You will rate a list of words, which takes a few minutes.

We store your ratings, when you gave them, and the participant id in your link. The ratings may be published, without that id.

Taking part is your choice, and you can withdraw at any time.

To check the quality of the data, we also record whether your browser is controlled by a program, how many inputs come from a script, how long you are away from the page, and how often you copy from it. We do not record what you copy, or what you do elsewhere. These numbers do not identify you, and may be published with the ratings.', true);


INSERT INTO study_test_e7a864c5.quotas VALUES (1558816390012842972, false, 0, 2, 0, 1, NULL);


INSERT INTO study_test_e7a864c5.raters VALUES ('rater-9b02dba3c565', 'bo', false, NULL, 4756835473444989095, '573c2b38596847de', '2027-01-09 02:14:51.249955', 'bo');


INSERT INTO study_test_e7a864c5.settings VALUES ('stopping rule', 'None');
INSERT INTO study_test_e7a864c5.settings VALUES ('served wording', '3963173663362095516');
INSERT INTO study_test_e7a864c5.settings VALUES ('time limit', '60');
INSERT INTO study_test_e7a864c5.settings VALUES ('signing key', '9JqxK1V9Bb-q-8iDOdwVkaT6WhyH-R-YwHLABjME52k');
INSERT INTO study_test_e7a864c5.settings VALUES ('dashboard key', 'FleUSz6vSQXdfqNwrVXedTNl-BcOul0udXKGYo7C18g');
INSERT INTO study_test_e7a864c5.settings VALUES ('version', 'eaed48fb0d51494e');


INSERT INTO study_test_e7a864c5.tasks VALUES (1558816390012842972, false, 'animals', 'size', 0, '{"category":"animals","feature":"size","list_number":0,"low":["small","little"],"high":["large","big"],"scale":{"kind":"slider","minimum":0,"maximum":100,"swap_ends":false,"allow_unknown":false},"items":[{"id":"ant"},{"id":"cat"},{"id":"dog"},{"id":"horse"},{"id":"whale"}],"calibrators":[],"controls":{},"attention_checks":0}');


INSERT INTO study_test_e7a864c5.wordings VALUES (3963173663362095516, '{"texts":{"slider_hint":"Click, tap or drag on a line, or use Tab and the arrow keys.","noun":"item","question":"Where does each {noun} belong on this scale?","instructions":"Rate each one between “{start}” and “{end}”. Use the whole scale, and go by your first impression.","practice":"Practice","practice_end":"The practice is over. Your answers count from now on.","item_label":"{item}, from {start} to {end}","attention_check":"To show that you are reading, choose {value} here","attention_filler":"Do not choose this one","unknown":"I don’t know this word","play_first":"You can answer once it has played to the end.","comment":"Is there anything that you would like to tell us?"},"nouns":{"animals":"animal"},"feature_texts":{},"questions":{},"comment_box":false}');


SELECT pg_catalog.setval('normstudy_lab.audit_records_id_seq', 2, true);


SELECT pg_catalog.setval('normstudy_lab.commitments_id_seq', 1, true);


SELECT pg_catalog.setval('normstudy_lab.members_id_seq', 2, true);


SELECT pg_catalog.setval('normstudy_lab.sign_in_attempts_id_seq', 1, true);


ALTER TABLE ONLY normstudy_lab.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY normstudy_lab.audit_records
    ADD CONSTRAINT audit_records_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.collaborators
    ADD CONSTRAINT collaborators_pkey PRIMARY KEY (study_key, member_id);


ALTER TABLE ONLY normstudy_lab.commitments
    ADD CONSTRAINT commitments_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (token_hash);


ALTER TABLE ONLY normstudy_lab.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (file_id, number);


ALTER TABLE ONLY normstudy_lab.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);


ALTER TABLE ONLY normstudy_lab.sign_in_attempts
    ADD CONSTRAINT sign_in_attempts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.studies
    ADD CONSTRAINT studies_pkey PRIMARY KEY (key);


ALTER TABLE ONLY normstudy_lab.study_versions
    ADD CONSTRAINT study_versions_pkey PRIMARY KEY (id);


ALTER TABLE ONLY normstudy_lab.members
    ADD CONSTRAINT uq_members_email UNIQUE (email);


ALTER TABLE ONLY normstudy_lab.studies
    ADD CONSTRAINT uq_studies_name UNIQUE (name);


ALTER TABLE ONLY study_test_e7a864c5.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY study_test_e7a864c5.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (file_id, number);


ALTER TABLE ONLY study_test_e7a864c5.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.amendments
    ADD CONSTRAINT pk_amendments PRIMARY KEY (number);


ALTER TABLE ONLY study_test_e7a864c5.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (assignment_id, item);


ALTER TABLE ONLY study_test_e7a864c5.assignments
    ADD CONSTRAINT pk_assignments PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.consents
    ADD CONSTRAINT pk_consents PRIMARY KEY (digest);


ALTER TABLE ONLY study_test_e7a864c5.decisions
    ADD CONSTRAINT pk_decisions PRIMARY KEY (rater, source);


ALTER TABLE ONLY study_test_e7a864c5.exclusions
    ADD CONSTRAINT pk_exclusions PRIMARY KEY (assignment_id, feature, source);


ALTER TABLE ONLY study_test_e7a864c5.flags
    ADD CONSTRAINT pk_flags PRIMARY KEY (assignment_id, feature);


ALTER TABLE ONLY study_test_e7a864c5.payments
    ADD CONSTRAINT pk_payments PRIMARY KEY (key);


ALTER TABLE ONLY study_test_e7a864c5.quotas
    ADD CONSTRAINT pk_quotas PRIMARY KEY (task_id);


ALTER TABLE ONLY study_test_e7a864c5.raters
    ADD CONSTRAINT pk_raters PRIMARY KEY (pseudonym);


ALTER TABLE ONLY study_test_e7a864c5.replies
    ADD CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question);


ALTER TABLE ONLY study_test_e7a864c5.reply_drafts
    ADD CONSTRAINT pk_reply_drafts PRIMARY KEY (assignment_id, author);


ALTER TABLE ONLY study_test_e7a864c5.screenings
    ADD CONSTRAINT pk_screenings PRIMARY KEY (key);


ALTER TABLE ONLY study_test_e7a864c5.settings
    ADD CONSTRAINT pk_settings PRIMARY KEY (name);


ALTER TABLE ONLY study_test_e7a864c5.task_versions
    ADD CONSTRAINT pk_task_versions PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.tasks
    ADD CONSTRAINT pk_tasks PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.verdicts
    ADD CONSTRAINT pk_verdicts PRIMARY KEY (category, feature);


ALTER TABLE ONLY study_test_e7a864c5.withdrawals
    ADD CONSTRAINT pk_withdrawals PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.wordings
    ADD CONSTRAINT pk_wordings PRIMARY KEY (id);


ALTER TABLE ONLY study_test_e7a864c5.assignments
    ADD CONSTRAINT uq_assignments_rater_nth_task UNIQUE (rater, nth_task);


ALTER TABLE ONLY study_test_e7a864c5.raters
    ADD CONSTRAINT uq_raters_recruiter_id_simulated UNIQUE (recruiter_id, simulated);


CREATE INDEX ix_commitments_member_id ON normstudy_lab.commitments USING btree (member_id);


CREATE INDEX ix_commitments_study_key ON normstudy_lab.commitments USING btree (study_key);


CREATE INDEX ix_credentials_member_id ON normstudy_lab.credentials USING btree (member_id);


CREATE INDEX ix_file_chunks_owner ON normstudy_lab.file_chunks USING btree (owner);


CREATE INDEX ix_jobs_scope ON normstudy_lab.jobs USING btree (scope);


CREATE INDEX ix_jobs_state ON normstudy_lab.jobs USING btree (state);


CREATE INDEX ix_study_versions_study_key ON normstudy_lab.study_versions USING btree (study_key);


CREATE INDEX ix_assignments_started_at ON study_test_e7a864c5.assignments USING btree (started_at) WHERE (state = 'active'::text);


CREATE INDEX ix_assignments_task_id ON study_test_e7a864c5.assignments USING btree (task_id);


CREATE INDEX ix_file_chunks_owner ON study_test_e7a864c5.file_chunks USING btree (owner);


CREATE INDEX ix_jobs_scope ON study_test_e7a864c5.jobs USING btree (scope);


CREATE INDEX ix_jobs_state ON study_test_e7a864c5.jobs USING btree (state);


CREATE UNIQUE INDEX ix_raters_match_key ON study_test_e7a864c5.raters USING btree (match_key);


CREATE INDEX ix_withdrawals_finisher_key ON study_test_e7a864c5.withdrawals USING btree (finisher_key);


CREATE INDEX ix_withdrawals_payee ON study_test_e7a864c5.withdrawals USING btree (payee);


ALTER TABLE ONLY normstudy_lab.audit_records
    ADD CONSTRAINT audit_records_member_id_fkey FOREIGN KEY (member_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY normstudy_lab.collaborators
    ADD CONSTRAINT collaborators_member_id_fkey FOREIGN KEY (member_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY normstudy_lab.collaborators
    ADD CONSTRAINT collaborators_study_key_fkey FOREIGN KEY (study_key) REFERENCES normstudy_lab.studies(key) ON DELETE CASCADE;


ALTER TABLE ONLY normstudy_lab.commitments
    ADD CONSTRAINT commitments_member_id_fkey FOREIGN KEY (member_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY normstudy_lab.credentials
    ADD CONSTRAINT credentials_member_id_fkey FOREIGN KEY (member_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY normstudy_lab.studies
    ADD CONSTRAINT studies_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY normstudy_lab.study_versions
    ADD CONSTRAINT study_versions_author_id_fkey FOREIGN KEY (author_id) REFERENCES normstudy_lab.members(id);


ALTER TABLE ONLY study_test_e7a864c5.answers
    ADD CONSTRAINT fk_answers_assignment_id FOREIGN KEY (assignment_id) REFERENCES study_test_e7a864c5.assignments(id);


ALTER TABLE ONLY study_test_e7a864c5.assignments
    ADD CONSTRAINT fk_assignments_rater FOREIGN KEY (rater) REFERENCES study_test_e7a864c5.raters(pseudonym);


ALTER TABLE ONLY study_test_e7a864c5.assignments
    ADD CONSTRAINT fk_assignments_task_id FOREIGN KEY (task_id) REFERENCES study_test_e7a864c5.tasks(id);


ALTER TABLE ONLY study_test_e7a864c5.decisions
    ADD CONSTRAINT fk_decisions_rater FOREIGN KEY (rater) REFERENCES study_test_e7a864c5.raters(pseudonym) ON DELETE CASCADE;


ALTER TABLE ONLY study_test_e7a864c5.exclusions
    ADD CONSTRAINT fk_exclusions_assignment_id FOREIGN KEY (assignment_id) REFERENCES study_test_e7a864c5.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY study_test_e7a864c5.flags
    ADD CONSTRAINT fk_flags_assignment_id FOREIGN KEY (assignment_id) REFERENCES study_test_e7a864c5.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY study_test_e7a864c5.quotas
    ADD CONSTRAINT fk_quotas_task_id FOREIGN KEY (task_id) REFERENCES study_test_e7a864c5.tasks(id);


ALTER TABLE ONLY study_test_e7a864c5.raters
    ADD CONSTRAINT fk_raters_consent_digest FOREIGN KEY (consent_digest) REFERENCES study_test_e7a864c5.consents(digest);


ALTER TABLE ONLY study_test_e7a864c5.replies
    ADD CONSTRAINT fk_replies_assignment_id FOREIGN KEY (assignment_id) REFERENCES study_test_e7a864c5.assignments(id);


ALTER TABLE ONLY study_test_e7a864c5.reply_drafts
    ADD CONSTRAINT fk_reply_drafts_assignment_id FOREIGN KEY (assignment_id) REFERENCES study_test_e7a864c5.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY study_test_e7a864c5.task_versions
    ADD CONSTRAINT fk_task_versions_task_id FOREIGN KEY (task_id) REFERENCES study_test_e7a864c5.tasks(id) ON DELETE CASCADE;


