BEGIN TRANSACTION;
CREATE TABLE cogtransfer_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT cogtransfer_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "cogtransfer_version" VALUES('1');
CREATE TABLE responses (
	run INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	answer TEXT NOT NULL, 
	rt_ms DOUBLE, 
	reward DOUBLE, 
	panel TEXT, 
	visit INTEGER, 
	next_step INTEGER NOT NULL, 
	cell INTEGER, 
	presses INTEGER NOT NULL, 
	points DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	PRIMARY KEY (run, number), 
	FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "responses" VALUES(1,1,0,'true',401.0,NULL,NULL,NULL,1,NULL,0,0.0,0,'playing',1.79822647896939349174e+09);
INSERT INTO "responses" VALUES(1,2,1,'true',402.0,NULL,NULL,NULL,2,NULL,0,0.0,0,'playing',1.79822647897529983517e+09);
INSERT INTO "responses" VALUES(1,3,2,'true',403.0,NULL,NULL,NULL,3,NULL,0,0.0,0,'playing',1.79822647898505353931e+09);
INSERT INTO "responses" VALUES(1,4,3,'2',404.0,NULL,NULL,NULL,3,1,1,0.0,0,'playing',1.79822647898898863787e+09);
INSERT INTO "responses" VALUES(1,5,3,'2',405.0,NULL,NULL,NULL,3,2,2,0.0,0,'playing',1.79822647899273395542e+09);
INSERT INTO "responses" VALUES(1,6,3,'2',406.0,0.0,'train',1,4,3,0,0.0,0,'playing',1.79822647899678802487e+09);
INSERT INTO "responses" VALUES(1,7,4,'4',407.0,NULL,NULL,NULL,4,14,1,0.0,0,'playing',1.79822647900484395028e+09);
INSERT INTO "responses" VALUES(1,8,4,'6',408.0,NULL,NULL,NULL,4,10,2,0.0,0,'playing',1.79822647900889348981e+09);
INSERT INTO "responses" VALUES(1,9,4,'6',409.0,NULL,NULL,NULL,4,6,3,0.0,0,'playing',1.7982264790128068924e+09);
INSERT INTO "responses" VALUES(1,10,4,'6',410.0,1.0,'train',1,5,2,0,1.0,0,'playing',1.79822647901997828478e+09);
INSERT INTO "responses" VALUES(1,11,5,'2',411.0,NULL,NULL,NULL,5,3,1,1.0,0,'playing',1.79822647902258038517e+09);
INSERT INTO "responses" VALUES(1,12,5,'0',412.0,1.0,'train',2,6,7,0,2.0,0,'playing',1.79822647903318238258e+09);
INSERT INTO "responses" VALUES(1,13,6,'6',413.0,NULL,NULL,NULL,6,0,1,2.0,0,'playing',1.79822647903554105755e+09);
INSERT INTO "responses" VALUES(1,14,6,'7',414.0,1.0,'train',2,7,1,0,3.0,0,'playing',1.79822647904518151287e+09);
INSERT INTO "responses" VALUES(1,15,7,'5',415.0,0.0,'train',3,8,12,0,3.0,0,'playing',1.79822647905258464814e+09);
INSERT INTO "responses" VALUES(1,16,8,'6',416.0,1.0,'test',1,9,9,0,4.0,0,'playing',1.79822647905682468411e+09);
INSERT INTO "responses" VALUES(1,17,9,'5',417.0,NULL,NULL,NULL,9,13,1,4.0,0,'playing',1.79822647906079220768e+09);
INSERT INTO "responses" VALUES(1,18,9,'7',418.0,NULL,NULL,NULL,9,14,2,4.0,0,'playing',1.79822647906792473793e+09);
INSERT INTO "responses" VALUES(1,19,9,'7',419.0,1.0,'test',1,10,15,0,5.0,0,'playing',1.79822647907282805439e+09);
INSERT INTO "responses" VALUES(1,20,10,'4',420.0,NULL,NULL,NULL,10,2,1,5.0,0,'playing',1.79822647907681584357e+09);
INSERT INTO "responses" VALUES(1,21,10,'5',421.0,NULL,NULL,NULL,10,6,2,5.0,0,'playing',1.79822647908392143243e+09);
INSERT INTO "responses" VALUES(1,22,10,'5',422.0,NULL,NULL,NULL,10,10,3,5.0,0,'playing',1.79822647908897924424e+09);
INSERT INTO "responses" VALUES(1,23,10,'5',423.0,0.0,'test',2,11,14,0,5.0,0,'playing',1.79822647909311652183e+09);
INSERT INTO "responses" VALUES(1,24,11,'4',424.0,NULL,NULL,NULL,11,4,1,5.0,0,'playing',1.79822647910058236115e+09);
INSERT INTO "responses" VALUES(1,25,11,'5',425.0,1.0,'test',2,12,8,0,6.0,0,'playing',1.79822647910491657252e+09);
INSERT INTO "responses" VALUES(1,26,12,'true',426.0,NULL,NULL,NULL,13,NULL,0,6.0,0,'finished',1.79822647910879492762e+09);
INSERT INTO "responses" VALUES(2,1,0,'true',401.0,NULL,NULL,NULL,1,NULL,0,0.0,0,'playing',1798226479.12809);
INSERT INTO "responses" VALUES(2,2,1,'true',402.0,NULL,NULL,NULL,2,NULL,0,0.0,0,'playing',1.79822647913312315946e+09);
INSERT INTO "responses" VALUES(2,3,2,'true',403.0,NULL,NULL,NULL,3,NULL,0,0.0,0,'playing',1.79822647914102339743e+09);
INSERT INTO "responses" VALUES(2,4,3,'3',404.0,1.0,'train',1,4,0,0,1.0,0,'playing',1.79822647914505910878e+09);
INSERT INTO "responses" VALUES(2,5,4,'3',405.0,1.0,'train',2,5,0,0,2.0,0,'playing',1.79822647914891600609e+09);
INSERT INTO "responses" VALUES(2,6,5,'5',406.0,NULL,NULL,NULL,5,6,1,2.0,0,'playing',1.79822647915582394602e+09);
INSERT INTO "responses" VALUES(2,7,5,'5',407.0,NULL,NULL,NULL,5,10,2,2.0,0,'playing',1798226479.16081);
INSERT INTO "responses" VALUES(2,8,5,'7',408.0,0.0,'train',1,6,11,0,2.0,0,'playing',1.79822647916477727889e+09);
INSERT INTO "responses" VALUES(2,9,6,'6',409.0,NULL,NULL,NULL,6,8,1,2.0,0,'playing',1.79822647917190217969e+09);
INSERT INTO "responses" VALUES(2,10,6,'7',410.0,0.0,'train',2,7,9,0,2.0,0,'playing',1.79822647917682766909e+09);
INSERT INTO "responses" VALUES(2,11,7,'4',411.0,NULL,NULL,NULL,7,1,1,2.0,0,'playing',1.79822647918087124823e+09);
CREATE TABLE runs (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	participant TEXT NOT NULL, 
	recruitment TEXT NOT NULL, 
	pseudonym TEXT NOT NULL, 
	token TEXT NOT NULL, 
	model TEXT NOT NULL, 
	condition TEXT NOT NULL, 
	place INTEGER NOT NULL, 
	code TEXT NOT NULL, 
	steps INTEGER NOT NULL, 
	set_aside BOOLEAN NOT NULL, 
	loads INTEGER NOT NULL, 
	started_at DOUBLE NOT NULL, 
	loaded_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (kind, participant), 
	UNIQUE (pseudonym), 
	UNIQUE (token)
);
INSERT INTO "runs" VALUES(1,'person','finisher','{}','p-3988a0fb01','b21edfa5c43d860d8aa317389d027a98ba8c5d8628a03a40','','',0,'DONE',14,0,1,1.79822647895257472995e+09,1.79822647895257472995e+09);
INSERT INTO "runs" VALUES(2,'person','stopper','{}','p-c021ced0d8','f9795e70244effde31b4590b3e8ce8079a0086471a711225','','',1,'DONE',14,0,1,1.79822647911768579483e+09,1.79822647911768579483e+09);
CREATE TABLE scripts (
	run INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (run), 
	FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "scripts" VALUES(1,'["consent",{"title":"Before you begin","text":"You are invited to take part in a study of how people learn. You will play a game in which you earn points, and answer a few questions. It takes about **5 minutes**, and you need a computer with a keyboard.\n\n- We record your choices, how long they take, and your answers.\n- We keep your participant ID so that you can continue after a break and be paid. It is left out of the data that we analyse.\n- Taking part is voluntary. You may stop at any time by closing this page.\n\nBy agreeing, you confirm that you are at least 18 years old and wish to take part."},{}]
["pages",{"title":"How to play","pages":["Find the goal."],"example":{"kind":"walk","color":"#9aa3ad","marker":"oval","keys":["Digit1","Digit2","Digit3","Digit4"],"width":4,"blocked":[10,2,2,6,8,0,1,4,8,0,2,4,9,1,1,5],"start":9,"goals":[["Y",11],["Z",7]],"moves":[3,0,1,2],"max_presses":200}},{}]
["pages",{"title":"The game begins","pages":["From now on your points count. Rest your fingers on these keys:\n\n[[KeyA]] [[KeyS]] [[KeyD]] [[KeyF]] [[KeyJ]] [[KeyK]] [[KeyL]] [[Semicolon]]"]},{}]
["walk",{"color":"#00eeff","marker":"triangle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":0,"goals":[["A",3],["B",11]],"moves":[0,3,2,1,4,4,4,4],"max_presses":200},{"goal_cells":[3,11],"rewarded":1,"context":1,"panel":"train","visit":1}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,9,0,0,4,11,1,1,5],"start":15,"goals":[["A",2],["B",0]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[2,0],"rewarded":0,"context":0,"panel":"train","visit":1}]
["walk",{"color":"#00eeff","marker":"triangle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,3,6,8,0,2,4,8,0,0,4,9,1,1,5],"start":2,"goals":[["A",14],["B",7]],"moves":[0,3,2,1,4,4,4,4],"max_presses":200},{"goal_cells":[14,7],"rewarded":1,"context":1,"panel":"train","visit":2}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,9,0,0,4,10,0,0,4,9,1,1,5],"start":4,"goals":[["A",1],["B",15]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[1,15],"rewarded":0,"context":0,"panel":"train","visit":2}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":8,"goals":[["A",6],["B",12]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[6,12],"rewarded":0,"context":0,"panel":"train","visit":3}]
["walk",{"color":"#ee8833","marker":"star","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,4,12,8,0,0,4,9,1,1,5],"start":13,"goals":[["A",9],["B",1]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[9,1],"rewarded":0,"context":2,"panel":"test","visit":1}]
["walk",{"color":"#771133","marker":"circle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,1,0,4,8,2,0,4,9,1,1,5],"start":9,"goals":[["A",7],["B",15]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[7,15],"rewarded":1,"context":3,"panel":"test","visit":1}]
["walk",{"color":"#771133","marker":"circle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":3,"goals":[["A",14],["B",12]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[14,12],"rewarded":1,"context":3,"panel":"test","visit":2}]
["walk",{"color":"#ee8833","marker":"star","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":5,"goals":[["A",8],["B",2]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[8,2],"rewarded":0,"context":2,"panel":"test","visit":2}]
["pages",{"title":"About this study","pages":["This study is about **transfer of learning**: how people use what they learned in one situation when they meet a new one. We compare the choices of many people with those of computer models.\n\nSome parts of the game were meant to be hard, and different people may play different versions, so your score is not a measure of your ability.\n\nPlease do not describe the game to others who might take part."]},{}]
["end",{"code":"DONE","redirect":null},{}]');
INSERT INTO "scripts" VALUES(2,'["consent",{"title":"Before you begin","text":"You are invited to take part in a study of how people learn. You will play a game in which you earn points, and answer a few questions. It takes about **5 minutes**, and you need a computer with a keyboard.\n\n- We record your choices, how long they take, and your answers.\n- We keep your participant ID so that you can continue after a break and be paid. It is left out of the data that we analyse.\n- Taking part is voluntary. You may stop at any time by closing this page.\n\nBy agreeing, you confirm that you are at least 18 years old and wish to take part."},{}]
["pages",{"title":"How to play","pages":["Find the goal."],"example":{"kind":"walk","color":"#9aa3ad","marker":"oval","keys":["Digit1","Digit2","Digit3","Digit4"],"width":4,"blocked":[10,2,2,6,8,0,1,4,8,0,2,4,9,1,1,5],"start":13,"goals":[["Y",9],["Z",7]],"moves":[3,0,1,2],"max_presses":200}},{}]
["pages",{"title":"The game begins","pages":["From now on your points count. Rest your fingers on these keys:\n\n[[KeyA]] [[KeyS]] [[KeyD]] [[KeyF]] [[KeyJ]] [[KeyK]] [[KeyL]] [[Semicolon]]"]},{}]
["walk",{"color":"#00eeff","marker":"star","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":4,"goals":[["A",0],["B",11]],"moves":[0,3,2,1,4,4,4,4],"max_presses":200},{"goal_cells":[11,0],"rewarded":1,"context":1,"panel":"train","visit":1}]
["walk",{"color":"#00eeff","marker":"star","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":4,"goals":[["A",0],["B",15]],"moves":[0,3,2,1,4,4,4,4],"max_presses":200},{"goal_cells":[15,0],"rewarded":1,"context":1,"panel":"train","visit":2}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,6,10,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":2,"goals":[["A",11],["B",8]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[8,11],"rewarded":0,"context":0,"panel":"train","visit":1}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,4,8,4,8,0,0,4,9,1,1,5],"start":12,"goals":[["A",9],["B",2]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[2,9],"rewarded":0,"context":0,"panel":"train","visit":2}]
["walk",{"color":"#6655ee","marker":"diamond","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,1,4,8,0,2,4,9,1,1,5],"start":2,"goals":[["A",13],["B",5]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[5,13],"rewarded":0,"context":0,"panel":"train","visit":3}]
["walk",{"color":"#ee8833","marker":"circle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":5,"goals":[["A",8],["B",4]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[4,8],"rewarded":0,"context":2,"panel":"test","visit":1}]
["walk",{"color":"#771133","marker":"triangle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,4,12,9,1,1,5],"start":11,"goals":[["A",0],["B",7]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[7,0],"rewarded":1,"context":3,"panel":"test","visit":1}]
["walk",{"color":"#ee8833","marker":"circle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,0,4,8,0,0,4,9,1,1,5],"start":8,"goals":[["A",3],["B",15]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[15,3],"rewarded":0,"context":2,"panel":"test","visit":2}]
["walk",{"color":"#771133","marker":"triangle","room":null,"keys":["KeyA","KeyS","KeyD","KeyF","KeyJ","KeyK","KeyL","Semicolon"],"width":4,"blocked":[10,2,2,6,8,0,1,4,8,0,2,4,9,1,1,5],"start":1,"goals":[["A",0],["B",2]],"moves":[4,4,4,4,3,0,1,2],"max_presses":200},{"goal_cells":[2,0],"rewarded":1,"context":3,"panel":"test","visit":2}]
["pages",{"title":"About this study","pages":["This study is about **transfer of learning**: how people use what they learned in one situation when they meet a new one. We compare the choices of many people with those of computer models.\n\nSome parts of the game were meant to be hard, and different people may play different versions, so your score is not a measure of your ability.\n\nPlease do not describe the game to others who might take part."]},{}]
["end",{"code":"DONE","redirect":null},{}]');
CREATE TABLE study (
	id INTEGER NOT NULL, 
	written TEXT NOT NULL, 
	design TEXT NOT NULL, 
	seed TEXT NOT NULL, 
	token TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "study" VALUES(1,'{"format":1,"family":"gridworld","name":"maze","experiment":{"demographics":[],"instructions":["Find the goal."],"quiz":[],"questions":[],"practice_trials":0,"completion_code":"DONE","dropout_minutes":0.001},"width":4,"height":4,"goals":["A","B"],"start_distance":1,"max_presses":200,"scored_visits":2,"mappings":{"left":{"a":"west","s":"north","d":"south","f":"east"},"right":{"j":"north","k":"west","l":"east",";":"south"}},"contexts":{"one":{"goal":"A","mapping":"left"},"two":{"goal":"B","mapping":"right"},"same":{"goal":"A","mapping":"left"},"other":{"goal":"B","mapping":"left"}},"parts":[{"stage":"train","trials":{"one":3,"two":2},"repeat":0.3},{"stage":"test","trials":{"same":2,"other":2}}],"walls":{"share":0.5,"count":1},"contrasts":[{"name":"same>other","plus":[{"contexts":["same"]}],"minus":[{"contexts":["other"]}]},{"name":"test>train","plus":[{"contexts":["same"]}],"minus":[{"contexts":["one"]}]}],"derived":{"twice":{"same>other":2.0}}}','{"format":1,"family":"gridworld","name":"maze","description":"","experiment":{"title":null,"consent":null,"demographics":[],"instructions":["Find the goal."],"quiz":[],"questions":[],"debrief":null,"words":{},"quiz_attempts":10,"practice_trials":0,"feedback_ms":1000,"gap_ms":250,"keys":null,"ask_best_feature":true,"room_numbers":false,"bonus":null,"completion_code":"DONE","redirect":null,"allocation":"equal","dropout_minutes":0.001,"most_participants":null},"width":4,"height":4,"goals":["A","B"],"keys":["a","s","d","f","j","k","l",";"],"start_distance":1,"max_presses":200,"scored_visits":2,"participants":null,"mappings":{"left":{"a":"west","s":"north","d":"south","f":"east"},"right":{"j":"north","k":"west","l":"east",";":"south"}},"shuffle_mappings":true,"contexts":{"one":{"goal":"A","mapping":"left"},"two":{"goal":"B","mapping":"right"},"same":{"goal":"A","mapping":"left"},"other":{"goal":"B","mapping":"left"}},"conditions":{},"parts":[{"stage":"train","trials":{"one":3,"two":2},"repeat":0.3},{"stage":"test","trials":{"same":2,"other":2},"repeat":0.0}],"walls":{"share":0.5,"count":1,"by_context":false,"fixed":[]},"contrasts":[{"name":"same>other","plus":[{"condition":null,"contexts":["same"]}],"minus":[{"condition":null,"contexts":["other"]}]},{"name":"test>train","plus":[{"condition":null,"contexts":["same"]}],"minus":[{"condition":null,"contexts":["one"]}]}],"derived":{"twice":{"same>other":2.0}}}','3','33b31df985fb53a8e48caec0814f5f9eab1cefb3966e6090','0.1.0');
COMMIT;
