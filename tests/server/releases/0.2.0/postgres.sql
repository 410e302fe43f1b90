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


CREATE TABLE public.amendments (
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


CREATE TABLE public.answers (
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
    exclusion text,
    wording_id bigint,
    webdriver integer,
    untrusted_events integer,
    away_seconds integer,
    copy_events integer,
    version_id bigint
);


CREATE TABLE public.consents (
    digest text NOT NULL,
    text text NOT NULL,
    covers_signals boolean
);


CREATE TABLE public.decisions (
    rater text NOT NULL,
    source text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    decided_at timestamp without time zone NOT NULL
);


CREATE TABLE public.exclusions (
    assignment_id bigint NOT NULL,
    feature text NOT NULL,
    source text NOT NULL,
    reason_code text,
    reason text NOT NULL
);


CREATE TABLE public.file_chunks (
    file_id text NOT NULL,
    number integer NOT NULL,
    owner text NOT NULL,
    data bytea NOT NULL
);


CREATE TABLE public.flags (
    assignment_id bigint NOT NULL,
    feature text NOT NULL,
    reason_code text NOT NULL,
    reason text NOT NULL
);


CREATE TABLE public.jobs (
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
    taken integer NOT NULL,
    version_id bigint
);


CREATE TABLE public.raters (
    pseudonym text NOT NULL,
    recruiter_id text NOT NULL,
    simulated boolean NOT NULL,
    submission text,
    owner bigint NOT NULL,
    consent_digest text NOT NULL,
    consented_at timestamp without time zone NOT NULL,
    match_key text
);


CREATE TABLE public.replies (
    assignment_id bigint NOT NULL,
    question text NOT NULL,
    text text NOT NULL,
    is_free_text boolean NOT NULL
);


CREATE TABLE public.reply_drafts (
    assignment_id bigint NOT NULL,
    author bigint NOT NULL,
    revision bigint NOT NULL,
    replies text NOT NULL
);


CREATE TABLE public.screenings (
    key text NOT NULL,
    day date NOT NULL
);


CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);


CREATE TABLE public.task_versions (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    definition text NOT NULL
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
    day date NOT NULL,
    finisher_key text
);


CREATE TABLE public.wordings (
    id bigint NOT NULL,
    definition text NOT NULL
);


INSERT INTO public.alembic_version VALUES ('0006');


INSERT INTO public.amendments VALUES (1, '2027-01-09 02:14:41.541518', 5, 'corrected', 'palabras', '', 'dolor', 'dolores', 'dolor', 'dolores');


INSERT INTO public.answers VALUES (311924956574750141, '(attention check 1)', 7, 4, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'guerra', 1, 3, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'mar', 5, 7, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'miel', 6, 5, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'río', 4, 2, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'sal', 3, 6, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (311924956574750141, 'sol', 6, 1, 4000, 1, 4624576562303567494, '2027-01-09 02:14:41.377699', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, '(attention check 1)', 7, 6, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'año', 3, 2, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'dolor', 1, 4, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'guerra', 1, 7, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'luz', 5, 3, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'pan', 4, 5, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (825921299640313421, 'sol', 5, 1, 4000, 1, 1717422054278042902, '2027-01-09 02:14:41.326653', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, '(attention check 1)', 7, 7, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'año', 3, 6, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'dolor', 3, 3, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'guerra', 1, 4, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'luz', 5, 2, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'pan', 5, 5, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (2875060209441058848, 'sol', 2, 1, 4000, 1, 2596861416707722628, '2027-01-09 02:14:39.654884', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, '(attention check 1)', 7, 3, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'año', 3, 7, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'dolor', 1, 4, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'guerra', 1, 5, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'luz', 5, 6, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'pan', 4, 2, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3546032646141025366, 'sol', 5, 1, 300, 1, 5107375495303669308, '2027-01-09 02:14:40.828163', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, '(attention check 1)', 7, 4, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'guerra', 1, 5, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'mar', 5, 7, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'miel', 6, 2, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'río', 4, 6, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'sal', 3, 3, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (3680641206246330512, 'sol', 6, 1, 4000, 1, 498171452346926616, '2027-01-09 02:14:40.886732', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, '(attention check 1)', 7, 7, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'guerra', 1, 6, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'mar', 5, 2, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'miel', 6, 3, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'río', 4, 5, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'sal', 3, 4, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);
INSERT INTO public.answers VALUES (4564835012600752186, 'sol', NULL, 1, 4000, 1, 6175028281656385278, '2027-01-09 02:14:40.761955', NULL, NULL);


INSERT INTO public.assignments VALUES (2875060209441058848, 'simulated-0001-careful', 1060887851673591975, 1, false, 'finished', 'MN99HPY3', '2027-01-09 02:14:39.512558', '2027-01-09 02:14:39.674417', NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.assignments VALUES (4564835012600752186, 'rater-26f807a9858c', 7364457703014612617, 1, true, 'finished', 'D99HAWK4', '2027-01-09 02:14:40.742114', '2027-01-09 02:14:40.773482', NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.assignments VALUES (3546032646141025366, 'rater-e4bde388e3bc', 4448791118800984121, 1, true, 'finished', 'WFMNFRPF', '2027-01-09 02:14:40.812818', '2027-01-09 02:14:40.832517', NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.assignments VALUES (3680641206246330512, 'rater-9b59147f43bc', 7364457703014612617, 1, false, 'finished', 'NDRCCDC3', '2027-01-09 02:14:40.869567', '2027-01-09 02:14:40.899523', NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.assignments VALUES (825921299640313421, 'rater-ac24e27b5db5', 4448791118800984121, 1, false, 'finished', 'HJFDXH4M', '2027-01-09 02:14:41.312018', '2027-01-09 02:14:41.335471', NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.assignments VALUES (311924956574750141, 'rater-2f608df64975', 7364457703014612617, 1, true, 'active', '3PTEK9PE', '2027-01-09 02:14:41.368775', NULL, NULL, 4438404070898952228, NULL, NULL, NULL, NULL, NULL);


INSERT INTO public.consents VALUES ('7abd100c6faaa3ea', 'Este es un estudio de investigación sobre el significado de las palabras. Valorarás una lista de palabras, lo que lleva unos minutos.

Guardamos tus valoraciones, el momento en que las das y el identificador de participante de tu enlace. Las valoraciones podrán publicarse, sin ese identificador.

La participación es voluntaria y puedes retirarte en cualquier momento.

Primero te haremos unas preguntas. Si pasas a la tarea, guardaremos tus respuestas y podremos publicarlas sin tu identificador de participante. Si no puedes participar, solo guardaremos una forma codificada de ese identificador y la fecha.

Para comprobar la calidad de los datos, también registramos si un programa controla tu navegador, cuántas acciones proceden de un script, cuánto tiempo pasas fuera de la página y cuántas veces copias algo de ella. No registramos lo que copias ni lo que haces en otros sitios. Estos números no te identifican y podrán publicarse con las valoraciones.', true);


INSERT INTO public.decisions VALUES ('rater-9b59147f43bc', 'researcher', 'excluded', 'Usó un traductor', '2027-01-09 02:14:40.937599');


INSERT INTO public.exclusions VALUES (3680641206246330512, 'valencia', 'researcher', 'researcher', 'excluded by the researcher');


INSERT INTO public.flags VALUES (3546032646141025366, 'valencia', 'fast', 'very fast: median of 300 ms for an answer');


INSERT INTO public.payments VALUES ('reward 760b60453955693d99da2e1a09828308 0', 'reward', '760b60453955693d99da2e1a09828308', 150, 200, true, '2027-01-09 02:14:42.27647');
INSERT INTO public.payments VALUES ('reward 67693bf5b33179190e5192222924a2a9 0', 'reward', '67693bf5b33179190e5192222924a2a9', 150, 200, true, '2027-01-09 02:14:42.27647');
INSERT INTO public.payments VALUES ('reward 4430f8787bba65176976cbbd65cd0383 0', 'reward', '4430f8787bba65176976cbbd65cd0383', 150, 200, true, '2027-01-09 02:14:42.27647');
INSERT INTO public.payments VALUES ('reward d703e7a47e755c32907be82d169d50f8 0', 'reward', 'd703e7a47e755c32907be82d169d50f8', 150, 200, true, '2027-01-09 02:14:42.27647');
INSERT INTO public.payments VALUES ('reward 2d0413dc717ac1569b29af9d90b28eb7 0', 'reward', '2d0413dc717ac1569b29af9d90b28eb7', 150, 200, true, '2027-01-09 02:14:42.27647');
INSERT INTO public.payments VALUES ('bonus 760b60453955693d99da2e1a09828308 0', 'bonus', '760b60453955693d99da2e1a09828308', 25, 34, true, '2027-01-09 02:14:42.295804');
INSERT INTO public.payments VALUES ('bonus 67693bf5b33179190e5192222924a2a9 0', 'bonus', '67693bf5b33179190e5192222924a2a9', 25, 34, true, '2027-01-09 02:14:42.295804');
INSERT INTO public.payments VALUES ('bonus 4430f8787bba65176976cbbd65cd0383 0', 'bonus', '4430f8787bba65176976cbbd65cd0383', 25, 34, true, '2027-01-09 02:14:42.295804');
INSERT INTO public.payments VALUES ('bonus d703e7a47e755c32907be82d169d50f8 0', 'bonus', 'd703e7a47e755c32907be82d169d50f8', 25, 34, true, '2027-01-09 02:14:42.295804');
INSERT INTO public.payments VALUES ('bonus 2d0413dc717ac1569b29af9d90b28eb7 0', 'bonus', '2d0413dc717ac1569b29af9d90b28eb7', 25, 34, true, '2027-01-09 02:14:42.295804');


INSERT INTO public.quotas VALUES (4448791118800984121, false, 0, 3, 0, 2, 2553831565360965026);
INSERT INTO public.quotas VALUES (7364457703014612617, false, 1, 3, 0, 3, NULL);
INSERT INTO public.quotas VALUES (1060887851673591975, true, 0, 3, 0, 1, NULL);
INSERT INTO public.quotas VALUES (2483096722699279371, true, 1, 3, 0, 0, NULL);


INSERT INTO public.raters VALUES ('simulated-0001-careful', 'simulated-0001-careful', true, NULL, 2596861416707722628, '7abd100c6faaa3ea', '2027-01-09 02:14:39.511594', NULL);
INSERT INTO public.raters VALUES ('rater-26f807a9858c', 'a31507644edab120d16bb4d6', false, '5bfef29ec9a41fe374c574d8', 6175028281656385278, '7abd100c6faaa3ea', '2027-01-09 02:14:40.741838', 'a31507644edab120d16bb4d6');
INSERT INTO public.raters VALUES ('rater-e4bde388e3bc', '641fb0278bd44fe1f387e89d', false, '5d2645f0253efab639f7f0ae', 5107375495303669308, '7abd100c6faaa3ea', '2027-01-09 02:14:40.8127', '641fb0278bd44fe1f387e89d');
INSERT INTO public.raters VALUES ('rater-9b59147f43bc', 'eb583731e019bea84d831ffd', false, 'd5c7a3e9b0f3a576a46ff6ec', 498171452346926616, '7abd100c6faaa3ea', '2027-01-09 02:14:40.869457', 'eb583731e019bea84d831ffd');
INSERT INTO public.raters VALUES ('rater-ac24e27b5db5', '002a6c445e8510dde050fe3f', false, '6d95426d0e4b855a48128ece', 1717422054278042902, '7abd100c6faaa3ea', '2027-01-09 02:14:41.311898', '002a6c445e8510dde050fe3f');
INSERT INTO public.raters VALUES ('rater-2f608df64975', '01deda33079fe0a884f634c2', false, '95dea11d41b1f9d7c07bafdd', 4624576562303567494, '7abd100c6faaa3ea', '2027-01-09 02:14:41.368665', '01deda33079fe0a884f634c2');


INSERT INTO public.replies VALUES (2875060209441058848, 'idioma', 'es', false);
INSERT INTO public.replies VALUES (2875060209441058848, 'edad', '27', false);
INSERT INTO public.replies VALUES (4564835012600752186, 'idioma', 'es', false);
INSERT INTO public.replies VALUES (4564835012600752186, 'edad', '21', false);
INSERT INTO public.replies VALUES (4564835012600752186, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (3546032646141025366, 'idioma', 'es', false);
INSERT INTO public.replies VALUES (3546032646141025366, 'edad', '22', false);
INSERT INTO public.replies VALUES (3546032646141025366, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (3680641206246330512, 'idioma', 'es', false);
INSERT INTO public.replies VALUES (3680641206246330512, 'edad', '23', false);
INSERT INTO public.replies VALUES (3680641206246330512, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (825921299640313421, 'idioma', 'es', false);
INSERT INTO public.replies VALUES (825921299640313421, 'edad', '24', false);
INSERT INTO public.replies VALUES (825921299640313421, 'comment', '¡Qué fácil!', true);
INSERT INTO public.replies VALUES (311924956574750141, 'idioma', 'es', false);


INSERT INTO public.reply_drafts VALUES (311924956574750141, 4624576562303567494, 1, '{"edad": "25"}');


INSERT INTO public.screenings VALUES ('cf694050257a6ef7ea284adcb4aad682', '2027-01-09');


INSERT INTO public.settings VALUES ('signing key', 'Rfiybth6XScmkTxI_yLVPwXQPRBDpYLolAeE5x5KjyM');
INSERT INTO public.settings VALUES ('dashboard key', 'umJmGKqF7cLB4DZ9rJCUx3ZvgfzsKDPEHJla45q8e6s');
INSERT INTO public.settings VALUES ('simulated time limit', '60');
INSERT INTO public.settings VALUES ('stopping rule', 'StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)');
INSERT INTO public.settings VALUES ('served wording', '4438404070898952228');
INSERT INTO public.settings VALUES ('time limit', '60');
INSERT INTO public.settings VALUES ('launch', '{"service_address":"http://127.0.0.1:46129/api/v1","reference":"normstudy-b1c5aec803e7a2a7-18dd1a747e0b5daa","terms":"(''Valencia'', ''Valora una lista de palabras en una escala.'', ''{\"service\":\"prolific\",\"url\":\"http://127.0.0.1:42243\",\"reward\":\"1.50\",\"minutes\":5.0,\"budget\":\"100.00\",\"description\":null,\"id_parameter\":\"id\",\"completion_url\":null,\"completion_code\":null,\"return_url\":null,\"countries\":null,\"languages\":[\"English\"],\"min_approval_rate\":null,\"min_approved\":null,\"exclude_studies\":null,\"workspace\":null,\"project\":null,\"sandbox\":false}'', 6, None)","frozen":{"reward":"1.50","url":"\"http://127.0.0.1:42243\"","countries":"null","languages":"[\"English\"]","min_approval_rate":"null","min_approved":"null","exclude_studies":"null"},"posting_id":"00e46d5823d06b64ca3a6820","is_published":true,"completion_code":"CTMDCTTW","currency":"USD","reward":"1.50","place_cost":"2.00","most_places":10,"seats":48,"reward_offset":1,"paused_by":null,"filters":{"languages":"Fluent languages: English"}}');


INSERT INTO public.task_versions VALUES (2553831565360965026, 4448791118800984121, '{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolores"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');


INSERT INTO public.tasks VALUES (4448791118800984121, false, 'palabras', 'valencia', 1, '{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (7364457703014612617, false, 'palabras', 'valencia', 2, '{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (1060887851673591975, true, 'palabras', 'valencia', 1, '{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO public.tasks VALUES (2483096722699279371, true, 'palabras', 'valencia', 2, '{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');


INSERT INTO public.verdicts VALUES ('palabras', 'valencia', '4 2027-01-09 02:14:41.335471 2 StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2) 1 2027-01-09 02:14:40.937599 0 1', 0.999994999975, '', 0, '2027-01-09 02:14:41.808402');


INSERT INTO public.withdrawals VALUES (6659634928163288442, 'E7DJNKNN', '760b60453955693d99da2e1a09828308', '2027-01-09', '3c68d36484e3e823154d90b7e7fd19a3');


INSERT INTO public.wordings VALUES (4438404070898952228, '{"texts":{"likert_hint":"Elige un número en cada fila.","likert_keys_hint":"Haz clic en un número, tócalo o pulsa su tecla.","noun":"elemento","question":"¿Dónde situarías cada {noun} en esta escala?","instructions":"Da una valoración entre «{start}» y «{end}». Usa toda la escala y guíate por tu primera impresión.","practice":"Práctica","practice_end":"La práctica ha terminado. A partir de ahora, tus respuestas cuentan.","item_label":"{item}, de {start} a {end}","attention_check":"Para mostrar que estás leyendo, elige aquí {value}","attention_filler":"No elijas esta opción","unknown":"No conozco esta palabra","play_first":"Podrás responder cuando se haya reproducido hasta el final.","comment":"¿Hay algo que quieras contarnos?"},"nouns":{},"feature_texts":{},"questions":{"edad":{"text":"Edad","kind":"number","options":[]},"idioma":{"text":"Idioma","eligible":["es"],"kind":"text","options":["es","en"],"required":true}},"comment_box":true}');


ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (file_id, number);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.amendments
    ADD CONSTRAINT pk_amendments PRIMARY KEY (number);


ALTER TABLE ONLY public.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (assignment_id, item);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT pk_assignments PRIMARY KEY (id);


ALTER TABLE ONLY public.consents
    ADD CONSTRAINT pk_consents PRIMARY KEY (digest);


ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT pk_decisions PRIMARY KEY (rater, source);


ALTER TABLE ONLY public.exclusions
    ADD CONSTRAINT pk_exclusions PRIMARY KEY (assignment_id, feature, source);


ALTER TABLE ONLY public.flags
    ADD CONSTRAINT pk_flags PRIMARY KEY (assignment_id, feature);


ALTER TABLE ONLY public.payments
    ADD CONSTRAINT pk_payments PRIMARY KEY (key);


ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT pk_quotas PRIMARY KEY (task_id);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT pk_raters PRIMARY KEY (pseudonym);


ALTER TABLE ONLY public.replies
    ADD CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question);


ALTER TABLE ONLY public.reply_drafts
    ADD CONSTRAINT pk_reply_drafts PRIMARY KEY (assignment_id, author);


ALTER TABLE ONLY public.screenings
    ADD CONSTRAINT pk_screenings PRIMARY KEY (key);


ALTER TABLE ONLY public.settings
    ADD CONSTRAINT pk_settings PRIMARY KEY (name);


ALTER TABLE ONLY public.task_versions
    ADD CONSTRAINT pk_task_versions PRIMARY KEY (id);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT pk_tasks PRIMARY KEY (id);


ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT pk_verdicts PRIMARY KEY (category, feature);


ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT pk_withdrawals PRIMARY KEY (id);


ALTER TABLE ONLY public.wordings
    ADD CONSTRAINT pk_wordings PRIMARY KEY (id);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT uq_assignments_rater_nth_task UNIQUE (rater, nth_task);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT uq_raters_recruiter_id_simulated UNIQUE (recruiter_id, simulated);


CREATE INDEX ix_assignments_started_at ON public.assignments USING btree (started_at) WHERE (state = 'active'::text);


CREATE INDEX ix_assignments_task_id ON public.assignments USING btree (task_id);


CREATE INDEX ix_file_chunks_owner ON public.file_chunks USING btree (owner);


CREATE INDEX ix_jobs_scope ON public.jobs USING btree (scope);


CREATE INDEX ix_jobs_state ON public.jobs USING btree (state);


CREATE UNIQUE INDEX ix_raters_match_key ON public.raters USING btree (match_key);


CREATE INDEX ix_withdrawals_finisher_key ON public.withdrawals USING btree (finisher_key);


CREATE INDEX ix_withdrawals_payee ON public.withdrawals USING btree (payee);


ALTER TABLE ONLY public.answers
    ADD CONSTRAINT fk_answers_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT fk_assignments_rater FOREIGN KEY (rater) REFERENCES public.raters(pseudonym);


ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT fk_assignments_task_id FOREIGN KEY (task_id) REFERENCES public.tasks(id);


ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT fk_decisions_rater FOREIGN KEY (rater) REFERENCES public.raters(pseudonym) ON DELETE CASCADE;


ALTER TABLE ONLY public.exclusions
    ADD CONSTRAINT fk_exclusions_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.flags
    ADD CONSTRAINT fk_flags_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT fk_quotas_task_id FOREIGN KEY (task_id) REFERENCES public.tasks(id);


ALTER TABLE ONLY public.raters
    ADD CONSTRAINT fk_raters_consent_digest FOREIGN KEY (consent_digest) REFERENCES public.consents(digest);


ALTER TABLE ONLY public.replies
    ADD CONSTRAINT fk_replies_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id);


ALTER TABLE ONLY public.reply_drafts
    ADD CONSTRAINT fk_reply_drafts_assignment_id FOREIGN KEY (assignment_id) REFERENCES public.assignments(id) ON DELETE CASCADE;


ALTER TABLE ONLY public.task_versions
    ADD CONSTRAINT fk_task_versions_task_id FOREIGN KEY (task_id) REFERENCES public.tasks(id) ON DELETE CASCADE;


