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
INSERT INTO "answers" VALUES(6592807377650923937,'ant',0,1,4000,1,7196162243279847416,'2027-01-09 02:14:47.383177',NULL,NULL);
INSERT INTO "answers" VALUES(6592807377650923937,'cat',25,5,4000,1,7196162243279847416,'2027-01-09 02:14:47.383177',NULL,NULL);
INSERT INTO "answers" VALUES(6592807377650923937,'dog',50,3,4000,1,7196162243279847416,'2027-01-09 02:14:47.383177',NULL,NULL);
INSERT INTO "answers" VALUES(6592807377650923937,'horse',75,4,4000,1,7196162243279847416,'2027-01-09 02:14:47.383177',NULL,NULL);
INSERT INTO "answers" VALUES(6592807377650923937,'whale',100,2,4000,1,7196162243279847416,'2027-01-09 02:14:47.383177',NULL,NULL);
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
INSERT INTO "assignments" VALUES(6592807377650923937,'rater-ebe8c68e4292',1558816390012842972,1,0,'finished','EEFPWFYD','2027-01-09 02:14:47.362878','2027-01-09 02:14:47.389676',NULL,3963173663362095516,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE consents (
	digest TEXT NOT NULL, 
	text TEXT NOT NULL, covers_signals BOOLEAN, 
	CONSTRAINT pk_consents PRIMARY KEY (digest)
);
INSERT INTO "consents" VALUES('573c2b38596847de','This is a research study about the meanings of words. You will rate a list of words, which takes a few minutes.

We store your ratings, when you gave them, and the participant id in your link. The ratings may be published, without that id.

Taking part is your choice, and you can withdraw at any time.

To check the quality of the data, we also record whether your browser is controlled by a program, how many inputs come from a script, how long you are away from the page, and how often you copy from it. We do not record what you copy, or what you do elsewhere. These numbers do not identify you, and may be published with the ratings.',1);
CREATE TABLE decisions (
	rater TEXT NOT NULL, 
	source TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	decided_at DATETIME NOT NULL, 
	CONSTRAINT pk_decisions PRIMARY KEY (rater, source), 
	CONSTRAINT fk_decisions_rater FOREIGN KEY(rater) REFERENCES raters (pseudonym) ON DELETE CASCADE
);
CREATE TABLE exclusions (
	assignment_id BIGINT NOT NULL, 
	feature TEXT NOT NULL, 
	source TEXT NOT NULL, 
	reason_code TEXT, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_exclusions PRIMARY KEY (assignment_id, feature, source), 
	CONSTRAINT fk_exclusions_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE
);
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
INSERT INTO "quotas" VALUES(1558816390012842972,0,0,2,0,1,NULL);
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
INSERT INTO "raters" VALUES('rater-ebe8c68e4292','bo',0,NULL,7196162243279847416,'573c2b38596847de','2027-01-09 02:14:47.361949','bo');
CREATE TABLE replies (
	assignment_id BIGINT NOT NULL, 
	question TEXT NOT NULL, 
	text TEXT NOT NULL, 
	is_free_text BOOLEAN NOT NULL, 
	CONSTRAINT pk_replies PRIMARY KEY (assignment_id, question), 
	CONSTRAINT fk_replies_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id)
);
CREATE TABLE reply_drafts (
	assignment_id BIGINT NOT NULL, 
	author BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	replies TEXT NOT NULL, 
	CONSTRAINT pk_reply_drafts PRIMARY KEY (assignment_id, author), 
	CONSTRAINT fk_reply_drafts_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE
);
CREATE TABLE screenings (
	"key" TEXT NOT NULL, 
	day DATE NOT NULL, 
	CONSTRAINT pk_screenings PRIMARY KEY ("key")
);
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('stopping rule','None');
INSERT INTO "settings" VALUES('served wording','3963173663362095516');
INSERT INTO "settings" VALUES('time limit','60');
INSERT INTO "settings" VALUES('signing key','bByvBDSS_NRgdFAF5pDDqUdB8jK9MA_mhwvK1MAYJt0');
INSERT INTO "settings" VALUES('dashboard key','CaqIhPaMMXIUxGdt0th4UOO81Lw0qZKdLAtFel70wjI');
INSERT INTO "settings" VALUES('version','24e8f54c19157978');
CREATE TABLE task_versions (
	id BIGINT NOT NULL, 
	task_id BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_task_versions PRIMARY KEY (id), 
	CONSTRAINT fk_task_versions_task_id FOREIGN KEY(task_id) REFERENCES tasks (id) ON DELETE CASCADE
);
CREATE TABLE tasks (
	id BIGINT NOT NULL, 
	simulated BOOLEAN NOT NULL, 
	category TEXT NOT NULL, 
	feature TEXT NOT NULL, 
	list_number INTEGER NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_tasks PRIMARY KEY (id)
);
INSERT INTO "tasks" VALUES(1558816390012842972,0,'animals','size',0,'{"category":"animals","feature":"size","list_number":0,"low":["small","little"],"high":["large","big"],"scale":{"kind":"slider","minimum":0,"maximum":100,"swap_ends":false,"allow_unknown":false},"items":[{"id":"ant"},{"id":"cat"},{"id":"dog"},{"id":"horse"},{"id":"whale"}],"calibrators":[],"controls":{},"attention_checks":0}');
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
CREATE TABLE withdrawals (
	id BIGINT NOT NULL, 
	code TEXT, 
	payee TEXT, 
	day DATE NOT NULL, finisher_key TEXT, 
	CONSTRAINT pk_withdrawals PRIMARY KEY (id)
);
CREATE TABLE wordings (
	id BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	CONSTRAINT pk_wordings PRIMARY KEY (id)
);
INSERT INTO "wordings" VALUES(3963173663362095516,'{"texts":{"slider_hint":"Click, tap or drag on a line, or use Tab and the arrow keys.","noun":"item","question":"Where does each {noun} belong on this scale?","instructions":"Rate each one between “{start}” and “{end}”. Use the whole scale, and go by your first impression.","practice":"Practice","practice_end":"The practice is over. Your answers count from now on.","item_label":"{item}, from {start} to {end}","attention_check":"To show that you are reading, choose {value} here","attention_filler":"Do not choose this one","unknown":"I don’t know this word","play_first":"You can answer once it has played to the end.","comment":"Is there anything that you would like to tell us?"},"nouns":{"animals":"animal"},"feature_texts":{},"questions":{},"comment_box":false}');
CREATE INDEX ix_assignments_started_at ON assignments (started_at) WHERE state = 'active';
CREATE INDEX ix_assignments_task_id ON assignments (task_id);
CREATE UNIQUE INDEX ix_raters_match_key ON raters (match_key);
CREATE INDEX ix_withdrawals_finisher_key ON withdrawals (finisher_key);
CREATE INDEX ix_withdrawals_payee ON withdrawals (payee);
CREATE INDEX ix_file_chunks_owner ON file_chunks (owner);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_jobs_scope ON jobs (scope);
COMMIT;
