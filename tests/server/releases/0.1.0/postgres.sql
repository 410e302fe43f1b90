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

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE public.answers (
    assignment_id bigint NOT NULL,
    item text NOT NULL,
    rating integer,
    "position" integer NOT NULL,
    milliseconds integer NOT NULL,
    revision bigint NOT NULL,
    author bigint NOT NULL,
    saved_at timestamp without time zone NOT NULL
);


CREATE TABLE public.assignments (
    id bigint NOT NULL,
    rater text NOT NULL,
    task_id bigint NOT NULL,
    nth_task integer NOT NULL,
    swapped boolean NOT NULL,
    state text NOT NULL,
    code text NOT NULL,
    started_at timestamp without time zone NOT NULL,
    finished_at timestamp without time zone,
    exclusion text
);


CREATE TABLE public.consents (
    digest text NOT NULL,
    text text NOT NULL
);


CREATE TABLE public.payments (
    key text NOT NULL,
    kind text NOT NULL,
    payee text NOT NULL,
    cents integer NOT NULL,
    cost_cents integer NOT NULL,
    is_confirmed boolean NOT NULL,
    at timestamp without time zone NOT NULL
);


CREATE TABLE public.quotas (
    task_id bigint NOT NULL,
    simulated boolean NOT NULL,
    number integer NOT NULL,
    wanted integer NOT NULL,
    replacements integer NOT NULL,
    taken integer NOT NULL
);


CREATE TABLE public.raters (
    pseudonym text NOT NULL,
    recruiter_id text NOT NULL,
    simulated boolean NOT NULL,
    submission text,
    owner bigint NOT NULL,
    consent_digest text NOT NULL,
    consented_at timestamp without time zone NOT NULL
);


CREATE TABLE public.replies (
    assignment_id bigint NOT NULL,
    question text NOT NULL,
    text text NOT NULL,
    is_free_text boolean NOT NULL
);


CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);


CREATE TABLE public.tasks (
    id bigint NOT NULL,
    simulated boolean NOT NULL,
    category text NOT NULL,
    feature text NOT NULL,
    list_number integer NOT NULL,
    definition text NOT NULL
);


CREATE TABLE public.verdicts (
    category text NOT NULL,
    feature text NOT NULL,
    basis text NOT NULL,
    reliability double precision,
    remark text NOT NULL,
    more_raters integer,
    judged_at timestamp without time zone NOT NULL
);


CREATE TABLE public.withdrawals (
    id bigint NOT NULL,
    code text,
    payee text,
    day date NOT NULL
);


INSERT INTO public.alembic_version VALUES ('0001');


INSERT INTO public.answers VALUES (2192173873571644555, '(attention check 1)', 7, 3, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'año', 3, 7, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'dolor', 1, 6, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'guerra', 1, 4, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'luz', 5, 5, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'pan', 4, 2, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (2192173873571644555, 'sol', 5, 1, 4000, 1, 5638159728699637451, '2027-01-05 18:50:12.119504');
INSERT INTO public.answers VALUES (3736473789585188136, '(attention check 1)', 7, 6, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'guerra', 1, 7, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'mar', 5, 2, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'miel', 6, 4, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'río', 4, 3, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'sal', 3, 5, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (3736473789585188136, 'sol', NULL, 1, 4000, 1, 2292755858799994520, '2027-01-05 18:50:12.028907');
INSERT INTO public.answers VALUES (5410176214680778309, '(attention check 1)', 7, 7, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'año', 3, 6, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'dolor', 3, 3, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'guerra', 1, 4, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'luz', 5, 2, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'pan', 5, 5, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (5410176214680778309, 'sol', 2, 1, 4000, 1, 8097796594928536157, '2027-01-05 18:50:10.518588');
INSERT INTO public.answers VALUES (6617083977395834460, '(attention check 1)', 7, 5, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'año', 3, 6, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'dolor', 1, 4, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'guerra', 1, 3, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'luz', 5, 7, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'pan', 4, 2, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (6617083977395834460, 'sol', 5, 1, 4000, 1, 1990274780516111134, '2027-01-05 18:50:12.289424');
INSERT INTO public.answers VALUES (7325032422999335814, '(attention check 1)', 7, 7, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'guerra', 1, 3, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'mar', 5, 2, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'miel', 6, 5, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'río', 4, 4, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'sal', 3, 6, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7325032422999335814, 'sol', 6, 1, 4000, 1, 2567098224638536493, '2027-01-05 18:50:12.202654');
INSERT INTO public.answers VALUES (7459961956623870685, '(attention check 1)', 7, 3, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'guerra', 1, 4, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'mar', 5, 2, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'miel', 6, 5, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'río', 4, 6, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'sal', 3, 7, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');
INSERT INTO public.answers VALUES (7459961956623870685, 'sol', 6, 1, 4000, 1, 142616159787258008, '2027-01-05 18:50:12.385629');


INSERT INTO public.assignments VALUES (5410176214680778309, 'simulated-0001-careful', 1060887851673591975, 1, false, 'finished', 'FCC7NEXY', '2027-01-05 18:50:10.437911', '2027-01-05 18:50:10.53603', NULL);
INSERT INTO public.assignments VALUES (3736473789585188136, 'rater-276ad73e7cc4', 7364457703014612617, 1, true, 'finished', '9FENMJMJ', '2027-01-05 18:50:12.00582', '2027-01-05 18:50:12.046685', NULL);
INSERT INTO public.assignments VALUES (2192173873571644555, 'rater-7ea5e11b6a11', 4448791118800984121, 1, true, 'finished', 'NK7P7CPC', '2027-01-05 18:50:12.099891', '2027-01-05 18:50:12.13407', NULL);
INSERT INTO public.assignments VALUES (7325032422999335814, 'rater-ff7b3cdbe5ba', 7364457703014612617, 1, false, 'finished', '7ETCTPPP', '2027-01-05 18:50:12.17859', '2027-01-05 18:50:12.20674', NULL);
INSERT INTO public.assignments VALUES (6617083977395834460, 'rater-2129cc739994', 4448791118800984121, 1, false, 'finished', '47XHDNCT', '2027-01-05 18:50:12.258477', '2027-01-05 18:50:12.294258', NULL);
INSERT INTO public.assignments VALUES (7459961956623870685, 'rater-bef47ae7d874', 7364457703014612617, 1, true, 'active', 'ACTTWN4N', '2027-01-05 18:50:12.354826', NULL, NULL);


INSERT INTO public.consents VALUES ('758ae1fdf22aae4e', 'Este es un estudio de investigación sobre el significado de las palabras. Valorarás una lista de palabras, lo que lleva unos minutos.

Guardamos tus valoraciones, el momento en que las das y el identificador de participante de tu enlace. Las valoraciones podrán publicarse, sin ese identificador.

La participación es voluntaria y puedes retirarte en cualquier momento.');


INSERT INTO public.payments VALUES ('reward eb1443ce75424e639fe54eaa4d925d59 0', 'reward', 'eb1443ce75424e639fe54eaa4d925d59', 150, 200, true, '2027-01-05 18:50:12.90956');
INSERT INTO public.payments VALUES ('reward d4364a887e2e6559a9f0265f2f909aac 0', 'reward', 'd4364a887e2e6559a9f0265f2f909aac', 150, 200, true, '2027-01-05 18:50:12.90956');
INSERT INTO public.payments VALUES ('reward e81822d566644933cd3e49d490b24d99 0', 'reward', 'e81822d566644933cd3e49d490b24d99', 150, 200, true, '2027-01-05 18:50:12.90956');
INSERT INTO public.payments VALUES ('reward 917756b2188989d0b41a7ff4db48711a 0', 'reward', '917756b2188989d0b41a7ff4db48711a', 150, 200, true, '2027-01-05 18:50:12.90956');
INSERT INTO public.payments VALUES ('reward 61ef0652f5e34470a76649926c8569f5 0', 'reward', '61ef0652f5e34470a76649926c8569f5', 150, 200, true, '2027-01-05 18:50:12.90956');
INSERT INTO public.payments VALUES ('bonus eb1443ce75424e639fe54eaa4d925d59 0', 'bonus', 'eb1443ce75424e639fe54eaa4d925d59', 25, 34, true, '2027-01-05 18:50:12.95667');
INSERT INTO public.payments VALUES ('bonus d4364a887e2e6559a9f0265f2f909aac 0', 'bonus', 'd4364a887e2e6559a9f0265f2f909aac', 25, 34, true, '2027-01-05 18:50:12.95667');
INSERT INTO public.payments VALUES ('bonus e81822d566644933cd3e49d490b24d99 0', 'bonus', 'e81822d566644933cd3e49d490b24d99', 25, 34, true, '2027-01-05 18:50:12.95667');
INSERT INTO public.payments VALUES ('bonus 917756b2188989d0b41a7ff4db48711a 0', 'bonus', '917756b2188989d0b41a7ff4db48711a', 25, 34, true, '2027-01-05 18:50:12.95667');
INSERT INTO public.payments VALUES ('bonus 61ef0652f5e34470a76649926c8569f5 0', 'bonus', '61ef0652f5e34470a76649926c8569f5', 25, 34, true, '2027-01-05 18:50:12.95667');


INSERT INTO public.quotas VALUES (4448791118800984121, false, 0, 3, 0, 2);
INSERT INTO public.quotas VALUES (7364457703014612617, false, 1, 3, 0, 3);
INSERT INTO public.quotas VALUES (1060887851673591975, true, 0, 3, 0, 1);
INSERT INTO public.quotas VALUES (2483096722699279371, true, 1, 3, 0, 0);


INSERT INTO public.raters VALUES ('simulated-0001-careful', 'simulated-0001-careful', true, NULL, 8097796594928536157, '758ae1fdf22aae4e', '2027-01-05 18:50:10.44905');
INSERT INTO public.raters VALUES ('rater-276ad73e7cc4', '75f54f5b08606317359eed12', false, 'd68adfbe6fdfce3840e1be18', 2292755858799994520, '758ae1fdf22aae4e', '2027-01-05 18:50:12.006659');
INSERT INTO public.raters VALUES ('rater-7ea5e11b6a11', '537416b72eee66dca9faacb6', false, '0df2d098ad7e77d3dbca8f93', 5638159728699637451, '758ae1fdf22aae4e', '2027-01-05 18:50:12.105587');
INSERT INTO public.raters VALUES ('rater-ff7b3cdbe5ba', 'bba4b5121a938aa93e73daca', false, '614d1d15861f536f608b927f', 2567098224638536493, '758ae1fdf22aae4e', '2027-01-05 18:50:12.179497');
INSERT INTO public.raters VALUES ('rater-2129cc739994', '677e87012ddf46a885284acf', false, '345784460e54b482a898b095', 1990274780516111134, '758ae1fdf22aae4e', '2027-01-05 18:50:12.259265');
INSERT INTO public.raters VALUES ('rater-bef47ae7d874', 'ac7bee10d037412f40839d3f', false, '987d3c582ceaa2541fcada54', 142616159787258008, '758ae1fdf22aae4e', '2027-01-05 18:50:12.355564');


INSERT INTO public.replies VALUES (3736473789585188136, 'edad', '21', false);
INSERT INTO public.replies VALUES (3736473789585188136, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (2192173873571644555, 'edad', '22', false);
INSERT INTO public.replies VALUES (2192173873571644555, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (7325032422999335814, 'edad', '23', false);
INSERT INTO public.replies VALUES (7325032422999335814, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (6617083977395834460, 'edad', '24', false);
INSERT INTO public.replies VALUES (6617083977395834460, 'comment', '¡Qué fácil!', true);


INSERT INTO public.settings VALUES ('signing key', '7xbFQbOv69B9aiEmFHKn35ubV6RPf2DGOG3nnmOblmo');
INSERT INTO public.settings VALUES ('dashboard key', '2LWWs0fJEtLJXS7ACAyCL5T-U4VzJeIa3IUqdDYK4sw');
INSERT INTO public.settings VALUES ('stopping rule', 'StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)');
INSERT INTO public.settings VALUES ('launch', '{"service_address":"http://127.0.0.1:41207/api/v1","reference":"normstudy-4f2a31eb1b683f96","terms":"(''Valencia'', ''Valora una lista de palabras en una escala.'', ''{\"service\":\"prolific\",\"url\":\"http://127.0.0.1:34969\",\"reward\":\"1.50\",\"minutes\":5.0,\"budget\":\"100.00\",\"description\":null,\"id_parameter\":\"id\",\"completion_url\":null,\"completion_code\":null,\"return_url\":null,\"countries\":null,\"languages\":[\"English\"],\"min_approval_rate\":null,\"min_approved\":null,\"exclude_studies\":null,\"workspace\":null,\"project\":null,\"sandbox\":false}'', 6, None)","frozen":{"reward":"1.50","url":"\"http://127.0.0.1:34969\"","countries":"null","languages":"[\"English\"]","min_approval_rate":"null","min_approved":"null","exclude_studies":"null"},"posting_id":"bbe7c44639f5c28549315554","is_published":true,"completion_code":"D77CXMMF","currency":"USD","reward":"1.50","place_cost":"2.00","most_places":10,"seats":48,"paused_by":null}');


INSERT INTO public.tasks VALUES (4448791118800984121, false, 'palabras', 'valencia', 1, '{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (7364457703014612617, false, 'palabras', 'valencia', 2, '{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (1060887851673591975, true, 'palabras', 'valencia', 1, '{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (2483096722699279371, true, 'palabras', 'valencia', 2, '{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');


INSERT INTO public.verdicts VALUES ('palabras', 'valencia', '4 2027-01-05 18:50:12.294258 2 StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)', 0.997745586797528, '', 0, '2027-01-05 18:50:12.594869');


INSERT INTO public.withdrawals VALUES (5192149733534185947, 'CTMX79MW', 'eb1443ce75424e639fe54eaa4d925d59', '2027-01-05');


ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY public.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (assignment_id, item);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT pk_assignments PRIMARY KEY (id);


ALTER TABLE ONLY public.consents
    ADD CONSTRAINT pk_consents PRIMARY KEY (digest);


ALTER TABLE ONLY public.payments
    ADD CONSTRAINT pk_payments PRIMARY KEY (key);


ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT pk_quotas PRIMARY KEY (task_id);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT pk_raters PRIMARY KEY (pseudonym);


ALTER TABLE ONLY public.replies
    ADD CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question);


ALTER TABLE ONLY public.settings
    ADD CONSTRAINT pk_settings PRIMARY KEY (name);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT pk_tasks PRIMARY KEY (id);


ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT pk_verdicts PRIMARY KEY (category, feature);


ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT pk_withdrawals PRIMARY KEY (id);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT uq_assignments_rater_nth_task UNIQUE (rater, nth_task);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT uq_raters_recruiter_id_simulated UNIQUE (recruiter_id, simulated);


CREATE INDEX ix_assignments_started_at ON public.assignments USING btree (started_at) WHERE (state = 'active'::text);


CREATE INDEX ix_assignments_task_id ON public.assignments USING btree (task_id);


ALTER TABLE ONLY public.answers
    ADD CONSTRAINT fk_answers_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT fk_assignments_rater FOREIGN KEY (rater) REFERENCES public.raters(pseudonym);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT fk_assignments_task_id FOREIGN KEY (task_id) REFERENCES public.tasks(id);


ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT fk_quotas_task_id FOREIGN KEY (task_id) REFERENCES public.tasks(id);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT fk_raters_consent_digest FOREIGN KEY (consent_digest) REFERENCES public.consents(digest);


ALTER TABLE ONLY public.replies
    ADD CONSTRAINT fk_replies_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id);


