BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
	assignment_id BIGINT NOT NULL, 
	item TEXT NOT NULL, 
	rating INTEGER, 
	position INTEGER NOT NULL, 
	milliseconds INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	author BIGINT NOT NULL, 
	saved_at DATETIME NOT NULL, 
	CONSTRAINT pk_answers PRIMARY KEY (assignment_id, item), 
	CONSTRAINT fk_answers_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id)
)
 WITHOUT ROWID

;
INSERT INTO "answers" VALUES(2192173873571644555,'(attention check 1)',7,3,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'año',3,7,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'dolor',1,6,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'guerra',1,4,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'luz',5,5,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'pan',4,2,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(2192173873571644555,'sol',5,1,4000,1,5638159728699637451,'2027-01-05 18:50:12.119504');
INSERT INTO "answers" VALUES(3736473789585188136,'(attention check 1)',7,6,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'guerra',1,7,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'mar',5,2,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'miel',6,4,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'río',4,3,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'sal',3,5,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(3736473789585188136,'sol',NULL,1,4000,1,2292755858799994520,'2027-01-05 18:50:12.028907');
INSERT INTO "answers" VALUES(5410176214680778309,'(attention check 1)',7,7,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'año',3,6,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'dolor',3,3,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'guerra',1,4,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'luz',5,2,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'pan',5,5,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(5410176214680778309,'sol',2,1,4000,1,8097796594928536157,'2027-01-05 18:50:10.518588');
INSERT INTO "answers" VALUES(6617083977395834460,'(attention check 1)',7,5,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'año',3,6,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'dolor',1,4,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'guerra',1,3,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'luz',5,7,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'pan',4,2,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(6617083977395834460,'sol',5,1,4000,1,1990274780516111134,'2027-01-05 18:50:12.289424');
INSERT INTO "answers" VALUES(7325032422999335814,'(attention check 1)',7,7,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'guerra',1,3,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'mar',5,2,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'miel',6,5,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'río',4,4,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'sal',3,6,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7325032422999335814,'sol',6,1,4000,1,2567098224638536493,'2027-01-05 18:50:12.202654');
INSERT INTO "answers" VALUES(7459961956623870685,'(attention check 1)',7,3,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'guerra',1,4,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'mar',5,2,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'miel',6,5,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'río',4,6,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'sal',3,7,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
INSERT INTO "answers" VALUES(7459961956623870685,'sol',6,1,4000,1,142616159787258008,'2027-01-05 18:50:12.385629');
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
	exclusion TEXT, 
	CONSTRAINT pk_assignments PRIMARY KEY (id), 
	CONSTRAINT fk_assignments_rater FOREIGN KEY(rater) REFERENCES raters (pseudonym), 
	CONSTRAINT fk_assignments_task_id FOREIGN KEY(task_id) REFERENCES tasks (id), 
	CONSTRAINT uq_assignments_rater_nth_task UNIQUE (rater, nth_task)
);
INSERT INTO "assignments" VALUES(5410176214680778309,'simulated-0001-careful',1060887851673591975,1,0,'finished','FCC7NEXY','2027-01-05 18:50:10.437911','2027-01-05 18:50:10.536030',NULL);
INSERT INTO "assignments" VALUES(3736473789585188136,'rater-276ad73e7cc4',7364457703014612617,1,1,'finished','9FENMJMJ','2027-01-05 18:50:12.005820','2027-01-05 18:50:12.046685',NULL);
INSERT INTO "assignments" VALUES(2192173873571644555,'rater-7ea5e11b6a11',4448791118800984121,1,1,'finished','NK7P7CPC','2027-01-05 18:50:12.099891','2027-01-05 18:50:12.134070',NULL);
INSERT INTO "assignments" VALUES(7325032422999335814,'rater-ff7b3cdbe5ba',7364457703014612617,1,0,'finished','7ETCTPPP','2027-01-05 18:50:12.178590','2027-01-05 18:50:12.206740',NULL);
INSERT INTO "assignments" VALUES(6617083977395834460,'rater-2129cc739994',4448791118800984121,1,0,'finished','47XHDNCT','2027-01-05 18:50:12.258477','2027-01-05 18:50:12.294258',NULL);
INSERT INTO "assignments" VALUES(7459961956623870685,'rater-bef47ae7d874',7364457703014612617,1,1,'active','ACTTWN4N','2027-01-05 18:50:12.354826',NULL,NULL);
CREATE TABLE consents (
	digest TEXT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_consents PRIMARY KEY (digest)
);
INSERT INTO "consents" VALUES('758ae1fdf22aae4e','Este es un estudio de investigación sobre el significado de las palabras. Valorarás una lista de palabras, lo que lleva unos minutos.

Guardamos tus valoraciones, el momento en que las das y el identificador de participante de tu enlace. Las valoraciones podrán publicarse, sin ese identificador.

La participación es voluntaria y puedes retirarte en cualquier momento.');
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
INSERT INTO "payments" VALUES('reward eb1443ce75424e639fe54eaa4d925d59 0','reward','eb1443ce75424e639fe54eaa4d925d59',150,200,1,'2027-01-05 18:50:12.909560');
INSERT INTO "payments" VALUES('reward d4364a887e2e6559a9f0265f2f909aac 0','reward','d4364a887e2e6559a9f0265f2f909aac',150,200,1,'2027-01-05 18:50:12.909560');
INSERT INTO "payments" VALUES('reward e81822d566644933cd3e49d490b24d99 0','reward','e81822d566644933cd3e49d490b24d99',150,200,1,'2027-01-05 18:50:12.909560');
INSERT INTO "payments" VALUES('reward 917756b2188989d0b41a7ff4db48711a 0','reward','917756b2188989d0b41a7ff4db48711a',150,200,1,'2027-01-05 18:50:12.909560');
INSERT INTO "payments" VALUES('reward 61ef0652f5e34470a76649926c8569f5 0','reward','61ef0652f5e34470a76649926c8569f5',150,200,1,'2027-01-05 18:50:12.909560');
INSERT INTO "payments" VALUES('bonus eb1443ce75424e639fe54eaa4d925d59 0','bonus','eb1443ce75424e639fe54eaa4d925d59',25,34,1,'2027-01-05 18:50:12.956670');
INSERT INTO "payments" VALUES('bonus d4364a887e2e6559a9f0265f2f909aac 0','bonus','d4364a887e2e6559a9f0265f2f909aac',25,34,1,'2027-01-05 18:50:12.956670');
INSERT INTO "payments" VALUES('bonus e81822d566644933cd3e49d490b24d99 0','bonus','e81822d566644933cd3e49d490b24d99',25,34,1,'2027-01-05 18:50:12.956670');
INSERT INTO "payments" VALUES('bonus 917756b2188989d0b41a7ff4db48711a 0','bonus','917756b2188989d0b41a7ff4db48711a',25,34,1,'2027-01-05 18:50:12.956670');
INSERT INTO "payments" VALUES('bonus 61ef0652f5e34470a76649926c8569f5 0','bonus','61ef0652f5e34470a76649926c8569f5',25,34,1,'2027-01-05 18:50:12.956670');
CREATE TABLE quotas (
	task_id BIGINT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	number INTEGER NOT NULL, 
	wanted INTEGER NOT NULL, 
	replacements INTEGER NOT NULL, 
	taken INTEGER NOT NULL, 
	CONSTRAINT pk_quotas PRIMARY KEY (task_id), 
	CONSTRAINT fk_quotas_task_id FOREIGN KEY(task_id) REFERENCES tasks (id)
);
INSERT INTO "quotas" VALUES(4448791118800984121,0,0,3,0,2);
INSERT INTO "quotas" VALUES(7364457703014612617,0,1,3,0,3);
INSERT INTO "quotas" VALUES(1060887851673591975,1,0,3,0,1);
INSERT INTO "quotas" VALUES(2483096722699279371,1,1,3,0,0);
CREATE TABLE raters (
	pseudonym TEXT NOT NULL, 
	recruiter_id TEXT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	submission TEXT, 
	owner BIGINT NOT NULL, 
	consent_digest TEXT NOT NULL, 
	consented_at DATETIME NOT NULL, 
	CONSTRAINT pk_raters PRIMARY KEY (pseudonym), 
	CONSTRAINT fk_raters_consent_digest FOREIGN KEY(consent_digest) REFERENCES consents (digest), 
	CONSTRAINT uq_raters_recruiter_id_simulated UNIQUE (recruiter_id, simulated)
);
INSERT INTO "raters" VALUES('simulated-0001-careful','simulated-0001-careful',1,NULL,8097796594928536157,'758ae1fdf22aae4e','2027-01-05 18:50:10.449050');
INSERT INTO "raters" VALUES('rater-276ad73e7cc4','75f54f5b08606317359eed12',0,'d68adfbe6fdfce3840e1be18',2292755858799994520,'758ae1fdf22aae4e','2027-01-05 18:50:12.006659');
INSERT INTO "raters" VALUES('rater-7ea5e11b6a11','537416b72eee66dca9faacb6',0,'0df2d098ad7e77d3dbca8f93',5638159728699637451,'758ae1fdf22aae4e','2027-01-05 18:50:12.105587');
INSERT INTO "raters" VALUES('rater-ff7b3cdbe5ba','bba4b5121a938aa93e73daca',0,'614d1d15861f536f608b927f',2567098224638536493,'758ae1fdf22aae4e','2027-01-05 18:50:12.179497');
INSERT INTO "raters" VALUES('rater-2129cc739994','677e87012ddf46a885284acf',0,'345784460e54b482a898b095',1990274780516111134,'758ae1fdf22aae4e','2027-01-05 18:50:12.259265');
INSERT INTO "raters" VALUES('rater-bef47ae7d874','ac7bee10d037412f40839d3f',0,'987d3c582ceaa2541fcada54',142616159787258008,'758ae1fdf22aae4e','2027-01-05 18:50:12.355564');
CREATE TABLE replies (
	assignment_id BIGINT NOT NULL, 
	question TEXT NOT NULL, 
	text TEXT NOT NULL, 
	is_free_text BOOLEAN NOT NULL, 
	CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question), 
	CONSTRAINT fk_replies_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id)
);
INSERT INTO "replies" VALUES(3736473789585188136,'edad','21',0);
INSERT INTO "replies" VALUES(3736473789585188136,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(2192173873571644555,'edad','22',0);
INSERT INTO "replies" VALUES(2192173873571644555,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(7325032422999335814,'edad','23',0);
INSERT INTO "replies" VALUES(7325032422999335814,'comment','¡Qué fácil!',1);
INSERT INTO "replies" VALUES(6617083977395834460,'edad','24',0);
INSERT INTO "replies" VALUES(6617083977395834460,'comment','¡Qué fácil!',1);
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('signing key','7xbFQbOv69B9aiEmFHKn35ubV6RPf2DGOG3nnmOblmo');
INSERT INTO "settings" VALUES('dashboard key','2LWWs0fJEtLJXS7ACAyCL5T-U4VzJeIa3IUqdDYK4sw');
INSERT INTO "settings" VALUES('stopping rule','StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)');
INSERT INTO "settings" VALUES('launch','{"service_address":"http://127.0.0.1:41207/api/v1","reference":"normstudy-4f2a31eb1b683f96","terms":"(''Valencia'', ''Valora una lista de palabras en una escala.'', ''{\"service\":\"prolific\",\"url\":\"http://127.0.0.1:34969\",\"reward\":\"1.50\",\"minutes\":5.0,\"budget\":\"100.00\",\"description\":null,\"id_parameter\":\"id\",\"completion_url\":null,\"completion_code\":null,\"return_url\":null,\"countries\":null,\"languages\":[\"English\"],\"min_approval_rate\":null,\"min_approved\":null,\"exclude_studies\":null,\"workspace\":null,\"project\":null,\"sandbox\":false}'', 6, None)","frozen":{"reward":"1.50","url":"\"http://127.0.0.1:34969\"","countries":"null","languages":"[\"English\"]","min_approval_rate":"null","min_approved":"null","exclude_studies":"null"},"posting_id":"bbe7c44639f5c28549315554","is_published":true,"completion_code":"D77CXMMF","currency":"USD","reward":"1.50","place_cost":"2.00","most_places":10,"seats":48,"paused_by":null}');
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
INSERT INTO "verdicts" VALUES('palabras','valencia','4 2027-01-05 18:50:12.294258 2 StoppingRule(reliability=0.9, min_raters=3, raters=3, replacements=2)',0.997745586797528,'',0,'2027-01-05 18:50:12.594869');
CREATE TABLE withdrawals (
	id BIGINT NOT NULL, 
	code TEXT, 
	payee TEXT, 
	day DATE NOT NULL, 
	CONSTRAINT pk_withdrawals PRIMARY KEY (id)
);
INSERT INTO "withdrawals" VALUES(5192149733534185947,'CTMX79MW','eb1443ce75424e639fe54eaa4d925d59','2027-01-05');
CREATE INDEX ix_assignments_started_at ON assignments (started_at) WHERE state = 'active';
CREATE INDEX ix_assignments_task_id ON assignments (task_id);
COMMIT;
