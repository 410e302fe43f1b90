BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE amendments (
	number INTEGER NOT NULL, 
	made_at DATETIME NOT NULL, 
	started_count INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	category TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	old_item TEXT NOT NULL, 
	new_item TEXT NOT NULL, 
	old_text TEXT NOT NULL, 
	new_text TEXT NOT NULL, 
	CONSTRAINT pk_amendments PRIMARY KEY (number)
);
INSERT INTO "amendments" VALUES(1,'2027-01-09 02:14:41.541518',5,'corrected','palabras','','dolor','dolores','dolor','dolores');
CREATE TABLE answers (
	assignment_id BIGINT NOT NULL, 
	item TEXT NOT NULL, 
	rating INTEGER, 
	position INTEGER NOT NULL, 
	milliseconds INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	author BIGINT NOT NULL, 
	saved_at DATETIME NOT NULL, retracted BOOLEAN, response TEXT, 
	CONSTRAINT pk_answers PRIMARY KEY (assignment_id, item), 
	CONSTRAINT fk_answers_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id)
)
 WITHOUT ROWID

;
INSERT INTO "answers" VALUES(311924956574750141,'(attention check 1)',7,4,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'guerra',1,3,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'mar',5,7,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'miel',6,5,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'río',4,2,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'sal',3,6,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(311924956574750141,'sol',6,1,4000,1,4624576562303567494,'2027-01-09 02:14:41.377699',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'(attention check 1)',7,6,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'año',3,2,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'dolor',1,4,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'guerra',1,7,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'luz',5,3,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'pan',4,5,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(825921299640313421,'sol',5,1,4000,1,1717422054278042902,'2027-01-09 02:14:41.326653',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'(attention check 1)',7,7,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'año',3,6,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'dolor',3,3,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'guerra',1,4,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'luz',5,2,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'pan',5,5,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(2875060209441058848,'sol',2,1,4000,1,2596861416707722628,'2027-01-09 02:14:39.654884',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'(attention check 1)',7,3,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'año',3,7,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'dolor',1,4,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'guerra',1,5,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'luz',5,6,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'pan',4,2,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3546032646141025366,'sol',5,1,300,1,5107375495303669308,'2027-01-09 02:14:40.828163',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'(attention check 1)',7,4,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'guerra',1,5,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'mar',5,7,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'miel',6,2,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'río',4,6,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'sal',3,3,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(3680641206246330512,'sol',6,1,4000,1,498171452346926616,'2027-01-09 02:14:40.886732',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'(attention check 1)',7,7,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'guerra',1,6,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'mar',5,2,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'miel',6,3,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'río',4,5,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'sal',3,4,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
INSERT INTO "answers" VALUES(4564835012600752186,'sol',NULL,1,4000,1,6175028281656385278,'2027-01-09 02:14:40.761955',NULL,NULL);
CREATE TABLE assignments (
	id BIGINT NOT NULL, 
	rater TEXT NOT NULL, 
	task_id BIGINT NOT NULL, 
	nth_task INTEGER NOT NULL, 
	swapped BOOLEAN NOT NULL, 
	state TEXT NOT NULL, 
	code TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	exclusion TEXT, wording_id BIGINT, webdriver INTEGER, untrusted_events INTEGER, away_seconds INTEGER, copy_events INTEGER, version_id BIGINT, 
	CONSTRAINT pk_assignments PRIMARY KEY (id), 
	CONSTRAINT fk_assignments_rater FOREIGN KEY(rater) REFERENCES raters (pseudonym), 
	CONSTRAINT fk_assignments_task_id FOREIGN KEY(task_id) REFERENCES tasks (id), 
	CONSTRAINT uq_assignments_rater_nth_task UNIQUE (rater, nth_task)
);
INSERT INTO "assignments" VALUES(2875060209441058848,'simulated-0001-careful',1060887851673591975,1,0,'finished','MN99HPY3','2027-01-09 02:14:39.512558','2027-01-09 02:14:39.674417',NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(4564835012600752186,'rater-26f807a9858c',7364457703014612617,1,1,'finished','D99HAWK4','2027-01-09 02:14:40.742114','2027-01-09 02:14:40.773482',NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(3546032646141025366,'rater-e4bde388e3bc',4448791118800984121,1,1,'finished','WFMNFRPF','2027-01-09 02:14:40.812818','2027-01-09 02:14:40.832517',NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(3680641206246330512,'rater-9b59147f43bc',7364457703014612617,1,0,'finished','NDRCCDC3','2027-01-09 02:14:40.869567','2027-01-09 02:14:40.899523',NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(825921299640313421,'rater-ac24e27b5db5',4448791118800984121,1,0,'finished','HJFDXH4M','2027-01-09 02:14:41.312018','2027-01-09 02:14:41.335471',NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(311924956574750141,'rater-2f608df64975',7364457703014612617,1,1,'active','3PTEK9PE','2027-01-09 02:14:41.368775',NULL,NULL,4438404070898952228,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE consents (
	digest TEXT NOT NULL, 
	text TEXT NOT NULL, covers_signals BOOLEAN, 
	CONSTRAINT pk_consents PRIMARY KEY (digest)
);
INSERT INTO "consents" VALUES('7abd100c6faaa3ea','Este es un estudio de investigación sobre el significado de las palabras. Valorarás una lista de palabras, lo que lleva unos minutos.

Guardamos tus valoraciones, el momento en que las das y el identificador de participante de tu enlace. Las valoraciones podrán publicarse, sin ese identificador.

La participación es voluntaria y puedes retirarte en cualquier momento.

Primero te haremos unas preguntas. Si pasas a la tarea, guardaremos tus respuestas y podremos publicarlas sin tu identificador de participante. Si no puedes participar, solo guardaremos una forma codificada de ese identificador y la fecha.

Para comprobar la calidad de los datos, también registramos si un programa controla tu navegador, cuántas acciones proceden de un script, cuánto tiempo pasas fuera de la página y cuántas veces copias algo de ella. No registramos lo que copias ni lo que haces en otros sitios. Estos números no te identifican y podrán publicarse con las valoraciones.',1);
CREATE TABLE decisions (
	rater TEXT NOT NULL, 
	source TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	decided_at DATETIME NOT NULL, 
	CONSTRAINT pk_decisions PRIMARY KEY (rater, source), 
	CONSTRAINT fk_decisions_rater FOREIGN KEY(rater) REFERENCES raters (pseudonym) ON DELETE CASCADE
);
INSERT INTO "decisions" VALUES('rater-9b59147f43bc','researcher','excluded','Usó un traductor','2027-01-09 02:14:40.937599');
CREATE TABLE exclusions (
	assignment_id BIGINT NOT NULL, 
	feature TEXT NOT NULL, 
	source TEXT NOT NULL, 
	reason_code TEXT, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_exclusions PRIMARY KEY (assignment_id, feature, source), 
	CONSTRAINT fk_exclusions_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE
);
INSERT INTO "exclusions" VALUES(3680641206246330512,'valencia','researcher','researcher','excluded by the researcher');
CREATE TABLE file_chunks (
	file_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	owner TEXT NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (file_id, number)
);
CREATE TABLE flags (
	assignment_id BIGINT NOT NULL, 
	feature TEXT NOT NULL, 
	reason_code TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_flags PRIMARY KEY (assignment_id, feature), 
	CONSTRAINT fk_flags_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE
);
INSERT INTO "flags" VALUES(3546032646141025366,'valencia','fast','very fast: median of 300 ms for an answer');
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	parameters JSON NOT NULL, 
	inputs JSON NOT NULL, 
	outputs JSON NOT NULL, 
	state TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	message TEXT NOT NULL, 
	percent INTEGER NOT NULL, 
	withdrawal_count INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE payments (
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	payee TEXT NOT NULL, 
	cents INTEGER NOT NULL, 
	cost_cents INTEGER NOT NULL, 
	is_confirmed BOOLEAN NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT pk_payments PRIMARY KEY ("key")
);
INSERT INTO "payments" VALUES('reward 760b60453955693d99da2e1a09828308 0','reward','760b60453955693d99da2e1a09828308',150,200,1,'2027-01-09 02:14:42.276470');
INSERT INTO "payments" VALUES('reward 67693bf5b33179190e5192222924a2a9 0','reward','67693bf5b33179190e5192222924a2a9',150,200,1,'2027-01-09 02:14:42.276470');
INSERT INTO "payments" VALUES('reward 4430f8787bba65176976cbbd65cd0383 0','reward','4430f8787bba65176976cbbd65cd0383',150,200,1,'2027-01-09 02:14:42.276470');
INSERT INTO "payments" VALUES('reward d703e7a47e755c32907be82d169d50f8 0','reward','d703e7a47e755c32907be82d169d50f8',150,200,1,'2027-01-09 02:14:42.276470');
INSERT INTO "payments" VALUES('reward 2d0413dc717ac1569b29af9d90b28eb7 0','reward','2d0413dc717ac1569b29af9d90b28eb7',150,200,1,'2027-01-09 02:14:42.276470');
INSERT INTO "payments" VALUES('bonus 760b60453955693d99da2e1a09828308 0','bonus','760b60453955693d99da2e1a09828308',25,34,1,'2027-01-09 02:14:42.295804');
INSERT INTO "payments" VALUES('bonus 67693bf5b33179190e5192222924a2a9 0','bonus','67693bf5b33179190e5192222924a2a9',25,34,1,'2027-01-09 02:14:42.295804');
INSERT INTO "payments" VALUES('bonus 4430f8787bba65176976cbbd65cd0383 0','bonus','4430f8787bba65176976cbbd65cd0383',25,34,1,'2027-01-09 02:14:42.295804');
INSERT INTO "payments" VALUES('bonus d703e7a47e755c32907be82d169d50f8 0','bonus','d703e7a47e755c32907be82d169d50f8',25,34,1,'2027-01-09 02:14:42.295804');
INSERT INTO "payments" VALUES('bonus 2d0413dc717ac1569b29af9d90b28eb7 0','bonus','2d0413dc717ac1569b29af9d90b28eb7',25,34,1,'2027-01-09 02:14:42.295804');
CREATE TABLE quotas (
	task_id BIGINT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	number INTEGER NOT NULL, 
	wanted INTEGER NOT NULL, 
	replacements INTEGER NOT NULL, 
	taken INTEGER NOT NULL, version_id BIGINT, 
	CONSTRAINT pk_quotas PRIMARY KEY (task_id), 
	CONSTRAINT fk_quotas_task_id FOREIGN KEY(task_id) REFERENCES tasks (id)
);
INSERT INTO "quotas" VALUES(4448791118800984121,0,0,3,0,2,2553831565360965026);
INSERT INTO "quotas" VALUES(7364457703014612617,0,1,3,0,3,NULL);
INSERT INTO "quotas" VALUES(1060887851673591975,1,0,3,0,1,NULL);
INSERT INTO "quotas" VALUES(2483096722699279371,1,1,3,0,0,NULL);
CREATE TABLE raters (
	pseudonym TEXT NOT NULL, 
	recruiter_id TEXT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	submission TEXT, 
	owner BIGINT NOT NULL, 
	consent_digest TEXT NOT NULL, 
	consented_at DATETIME NOT NULL, match_key TEXT, 
	CONSTRAINT pk_raters PRIMARY KEY (pseudonym), 
	CONSTRAINT fk_raters_consent_digest FOREIGN KEY(consent_digest) REFERENCES consents (digest), 
	CONSTRAINT uq_raters_recruiter_id_simulated UNIQUE (recruiter_id, simulated)
);
INSERT INTO "raters" VALUES('simulated-0001-careful','simulated-0001-careful',1,NULL,2596861416707722628,'7abd100c6faaa3ea','2027-01-09 02:14:39.511594',NULL);
INSERT INTO "raters" VALUES('rater-26f807a9858c','a31507644edab120d16bb4d6',0,'5bfef29ec9a41fe374c574d8',6175028281656385278,'7abd100c6faaa3ea','2027-01-09 02:14:40.741838','a31507644edab120d16bb4d6');
INSERT INTO "raters" VALUES('rater-e4bde388e3bc','641fb0278bd44fe1f387e89d',0,'5d2645f0253efab639f7f0ae',5107375495303669308,'7abd100c6faaa3ea','2027-01-09 02:14:40.812700','641fb0278bd44fe1f387e89d');
INSERT INTO "raters" VALUES('rater-9b59147f43bc','eb583731e019bea84d831ffd',0,'d5c7a3e9b0f3a576a46ff6ec',498171452346926616,'7abd100c6faaa3ea','2027-01-09 02:14:40.869457','eb583731e019bea84d831ffd');
INSERT INTO "raters" VALUES('rater-ac24e27b5db5','002a6c445e8510dde050fe3f',0,'6d95426d0e4b855a48128ece',1717422054278042902,'7abd100c6faaa3ea','2027-01-09 02:14:41.311898','002a6c445e8510dde050fe3f');
INSERT INTO "raters" VALUES('rater-2f608df64975','01deda33079fe0a884f634c2',0,'95dea11d41b1f9d7c07bafdd',4624576562303567494,'7abd100c6faaa3ea','2027-01-09 02:14:41.368665','01deda33079fe0a884f634c2');
CREATE TABLE replies (
	assignment_id BIGINT NOT NULL, 
	question TEXT NOT NULL, 
	text TEXT NOT NULL, 
	is_free_text BOOLEAN NOT NULL, 
	CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question), 
	CONSTRAINT fk_replies_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id)
);
INSERT INTO "replies" VALUES(2875060209441058848,'idioma','es',0);
INSERT INTO "replies" VALUES(2875060209441058848,'edad','27',0);
INSERT INTO "replies" VALUES(4564835012600752186,'idioma','es',0);
INSERT INTO "replies" VALUES(4564835012600752186,'edad','21',0);
INSERT INTO "replies" VALUES(4564835012600752186,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(3546032646141025366,'idioma','es',0);
INSERT INTO "replies" VALUES(3546032646141025366,'edad','22',0);
INSERT INTO "replies" VALUES(3546032646141025366,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(3680641206246330512,'idioma','es',0);
INSERT INTO "replies" VALUES(3680641206246330512,'edad','23',0);
INSERT INTO "replies" VALUES(3680641206246330512,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(825921299640313421,'idioma','es',0);
INSERT INTO "replies" VALUES(825921299640313421,'edad','24',0);
INSERT INTO "replies" VALUES(825921299640313421,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(311924956574750141,'idioma','es',0);
CREATE TABLE reply_drafts (
	assignment_id BIGINT NOT NULL, 
	author BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	replies TEXT NOT NULL, 
	CONSTRAINT pk_reply_drafts PRIMARY KEY (assignment_id, author), 
	CONSTRAINT fk_reply_drafts_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE
);
INSERT INTO "reply_drafts" VALUES(311924956574750141,4624576562303567494,1,'{"edad": "25"}');
CREATE TABLE screenings (
	"key" TEXT NOT NULL, 
	day DATE NOT NULL, 
	CONSTRAINT pk_screenings PRIMARY KEY ("key")
);
INSERT INTO "screenings" VALUES('cf694050257a6ef7ea284adcb4aad682','2027-01-09');
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('signing key','Rfiybth6XScmkTxI_yLVPwXQPRBDpYLolAeE5x5KjyM');
INSERT INTO "settings" VALUES('dashboard key','umJmGKqF7cLB4DZ9rJCUx3ZvgfzsKDPEHJla45q8e6s');
INSERT INTO "settings" VALUES('simulated time limit','60');
INSERT INTO "settings" VALUES('stopping rule','StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)');
INSERT INTO "settings" VALUES('served wording','4438404070898952228');
INSERT INTO "settings" VALUES('time limit','60');
INSERT INTO "settings" VALUES('launch','{"service_address":"http://127.0.0.1:46129/api/v1","reference":"normstudy-b1c5aec803e7a2a7-18dd1a747e0b5daa","terms":"(''Valencia'', ''Valora una lista de palabras en una escala.'', ''{\"service\":\"prolific\",\"url\":\"http://127.0.0.1:42243\",\"reward\":\"1.50\",\"minutes\":5.0,\"budget\":\"100.00\",\"description\":null,\"id_parameter\":\"id\",\"completion_url\":null,\"completion_code\":null,\"return_url\":null,\"countries\":null,\"languages\":[\"English\"],\"min_approval_rate\":null,\"min_approved\":null,\"exclude_studies\":null,\"workspace\":null,\"project\":null,\"sandbox\":false}'', 6, None)","frozen":{"reward":"1.50","url":"\"http://127.0.0.1:42243\"","countries":"null","languages":"[\"English\"]","min_approval_rate":"null","min_approved":"null","exclude_studies":"null"},"posting_id":"00e46d5823d06b64ca3a6820","is_published":true,"completion_code":"CTMDCTTW","currency":"USD","reward":"1.50","place_cost":"2.00","most_places":10,"seats":48,"reward_offset":1,"paused_by":null,"filters":{"languages":"Fluent languages: English"}}');
CREATE TABLE task_versions (
	id BIGINT NOT NULL, 
	task_id BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_task_versions PRIMARY KEY (id), 
	CONSTRAINT fk_task_versions_task_id FOREIGN KEY(task_id) REFERENCES tasks (id) ON DELETE CASCADE
);
INSERT INTO "task_versions" VALUES(2553831565360965026,4448791118800984121,'{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolores"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
CREATE TABLE tasks (
	id BIGINT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	category TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	list_number INTEGER NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_tasks PRIMARY KEY (id)
);
INSERT INTO "tasks" VALUES(4448791118800984121,0,'palabras','valencia',1,'{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO "tasks" VALUES(7364457703014612617,0,'palabras','valencia',2,'{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO "tasks" VALUES(1060887851673591975,1,'palabras','valencia',1,'{"category":"palabras","feature":"valencia","list_number":1,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"año"},{"id":"dolor"},{"id":"guerra"},{"id":"luz"},{"id":"pan"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
INSERT INTO "tasks" VALUES(2483096722699279371,1,'palabras','valencia',2,'{"category":"palabras","feature":"valencia","list_number":2,"low":["desagradable"],"high":["agradable"],"scale":{"kind":"likert","minimum":1,"maximum":7,"swap_ends":true,"allow_unknown":true},"items":[{"id":"guerra"},{"id":"mar"},{"id":"miel"},{"id":"río"},{"id":"sal"},{"id":"sol"}],"calibrators":["sol"],"controls":{"guerra":1.0},"attention_checks":1}');
CREATE TABLE verdicts (
	category TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	basis TEXT NOT NULL, 
	reliability DOUBLE, 
	remark TEXT NOT NULL, 
	more_raters INTEGER, 
	judged_at DATETIME NOT NULL, 
	CONSTRAINT pk_verdicts PRIMARY KEY (category, feature)
);
INSERT INTO "verdicts" VALUES('palabras','valencia','4 2027-01-09 02:14:41.335471 2 StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2) 1 2027-01-09 02:14:40.937599 0 1',0.999994999975,'',0,'2027-01-09 02:14:41.808402');
CREATE TABLE withdrawals (
	id BIGINT NOT NULL, 
	code TEXT, 
	payee TEXT, 
	day DATE NOT NULL, finisher_key TEXT, 
	CONSTRAINT pk_withdrawals PRIMARY KEY (id)
);
INSERT INTO "withdrawals" VALUES(6659634928163288442,'E7DJNKNN','760b60453955693d99da2e1a09828308','2027-01-09','3c68d36484e3e823154d90b7e7fd19a3');
CREATE TABLE wordings (
	id BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_wordings PRIMARY KEY (id)
);
INSERT INTO "wordings" VALUES(4438404070898952228,'{"texts":{"likert_hint":"Elige un número en cada fila.","likert_keys_hint":"Haz clic en un número, tócalo o pulsa su tecla.","noun":"elemento","question":"¿Dónde situarías cada {noun} en esta escala?","instructions":"Da una valoración entre «{start}» y «{end}». Usa toda la escala y guíate por tu primera impresión.","practice":"Práctica","practice_end":"La práctica ha terminado. A partir de ahora, tus respuestas cuentan.","item_label":"{item}, de {start} a {end}","attention_check":"Para mostrar que estás leyendo, elige aquí {value}","attention_filler":"No elijas esta opción","unknown":"No conozco esta palabra","play_first":"Podrás responder cuando se haya reproducido hasta el final.","comment":"¿Hay algo que quieras contarnos?"},"nouns":{},"feature_texts":{},"questions":{"edad":{"text":"Edad","kind":"number","options":[]},"idioma":{"text":"Idioma","eligible":["es"],"kind":"text","options":["es","en"],"required":true}},"comment_box":true}');
CREATE INDEX ix_assignments_started_at ON assignments (started_at) WHERE state = 'active';
CREATE INDEX ix_assignments_task_id ON assignments (task_id);
CREATE UNIQUE INDEX ix_raters_match_key ON raters (match_key);
CREATE INDEX ix_withdrawals_finisher_key ON withdrawals (finisher_key);
CREATE INDEX ix_withdrawals_payee ON withdrawals (payee);
CREATE INDEX ix_file_chunks_owner ON file_chunks (owner);
CREATE INDEX ix_jobs_scope ON jobs (scope);
CREATE INDEX ix_jobs_state ON jobs (state);
COMMIT;
