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
INSERT INTO "responses" VALUES(1,1,0,'true',401.0,NULL,NULL,NULL,1,NULL,0,0.0,0,'playing',1.79822647492864489552e+09);
INSERT INTO "responses" VALUES(1,2,1,'{"age": 30}',402.0,NULL,NULL,NULL,2,NULL,0,0.0,0,'playing',1.79822647493419218063e+09);
INSERT INTO "responses" VALUES(1,3,2,'true',403.0,NULL,NULL,NULL,3,NULL,0,0.0,0,'playing',1.79822647494775271414e+09);
INSERT INTO "responses" VALUES(1,4,3,'{"quiz_1": "Shape"}',404.0,NULL,NULL,NULL,4,NULL,0,0.0,0,'playing',1.79822647495608377464e+09);
INSERT INTO "responses" VALUES(1,5,4,'true',405.0,NULL,NULL,NULL,5,NULL,0,0.0,0,'playing',1.79822647496505069733e+09);
INSERT INTO "responses" VALUES(1,6,5,'0',406.0,2.64,NULL,NULL,6,NULL,0,0.0,0,'playing',1.79822647497452116011e+09);
INSERT INTO "responses" VALUES(1,7,6,'true',407.0,NULL,NULL,NULL,7,NULL,0,0.0,0,'playing',1798226474.9859);
INSERT INTO "responses" VALUES(1,8,7,'0',408.0,3.69,'first',1,8,NULL,0,3.69,0,'playing',1.7982264749980185032e+09);
INSERT INTO "responses" VALUES(1,9,8,'1',409.0,4.73,'first',2,9,NULL,0,8.42,0,'playing',1.79822647500948548313e+09);
INSERT INTO "responses" VALUES(1,10,9,'0',410.0,2.87,'first',3,10,NULL,0,11.29,0,'playing',1.79822647502140522002e+09);
INSERT INTO "responses" VALUES(1,11,10,'1',411.0,5.12,'first',4,11,NULL,0,16.41,0,'playing',1.79822647502472949022e+09);
INSERT INTO "responses" VALUES(1,12,11,'{"best_shape": "square"}',412.0,NULL,NULL,NULL,12,NULL,0,16.41,0,'playing',1.79822647503509783746e+09);
INSERT INTO "responses" VALUES(1,13,12,'true',413.0,NULL,NULL,NULL,13,NULL,0,16.41,0,'playing',1.79822647504527854921e+09);
INSERT INTO "responses" VALUES(1,14,13,'0',414.0,1.05,'second',1,14,NULL,0,17.46,0,'playing',1.79822647505768370632e+09);
INSERT INTO "responses" VALUES(1,15,14,'1',415.0,3.03,'second',2,15,NULL,0,20.49,0,'playing',1.79822647506787371639e+09);
INSERT INTO "responses" VALUES(1,16,15,'0',416.0,1.27,'second',3,16,NULL,0,21.76,0,'playing',1.79822647507663750643e+09);
INSERT INTO "responses" VALUES(1,17,16,'1',417.0,1.58,'second',4,17,NULL,0,23.34,0,'playing',1.79822647508590483661e+09);
INSERT INTO "responses" VALUES(1,18,17,'0',418.0,0.95,'second',5,18,NULL,0,24.29,0,'playing',1.79822647509640860556e+09);
INSERT INTO "responses" VALUES(1,19,18,'{"best_color": "red"}',419.0,NULL,NULL,NULL,19,NULL,0,24.29,0,'playing',1.79822647510451722146e+09);
INSERT INTO "responses" VALUES(1,20,19,'true',420.0,NULL,NULL,NULL,20,NULL,0,24.29,0,'playing',1.79822647511242079739e+09);
INSERT INTO "responses" VALUES(1,21,20,'1',421.0,4.64,'first',1,21,NULL,0,28.93,0,'playing',1.79822647512051486968e+09);
INSERT INTO "responses" VALUES(1,22,21,'0',422.0,2.74,'first',2,22,NULL,0,31.67,0,'playing',1.79822647513128924369e+09);
INSERT INTO "responses" VALUES(1,23,22,'1',423.0,3.06,'first',3,23,NULL,0,34.73,0,'playing',1.79822647513787722589e+09);
INSERT INTO "responses" VALUES(1,24,23,'0',424.0,3.11,'first',4,24,NULL,0,37.84,0,'playing',1.7982264751478810311e+09);
INSERT INTO "responses" VALUES(1,25,24,'{"best_shape": "square"}',425.0,NULL,NULL,NULL,25,NULL,0,37.84,0,'playing',1.79822647515641164785e+09);
INSERT INTO "responses" VALUES(1,26,25,'true',426.0,NULL,NULL,NULL,26,NULL,0,37.84,0,'playing',1.79822647516485047344e+09);
INSERT INTO "responses" VALUES(1,27,26,'1',427.0,3.05,'second',1,27,NULL,0,40.89,0,'playing',1.79822647517242336268e+09);
INSERT INTO "responses" VALUES(1,28,27,'0',428.0,5.06,'second',2,28,NULL,0,45.95,0,'playing',1.79822647518051362044e+09);
INSERT INTO "responses" VALUES(1,29,28,'1',429.0,2.52,'second',3,29,NULL,0,48.47,0,'playing',1.79822647518779659271e+09);
INSERT INTO "responses" VALUES(1,30,29,'{"best_color": "red"}',430.0,NULL,NULL,NULL,30,NULL,0,48.47,0,'playing',1.79822647519191169736e+09);
INSERT INTO "responses" VALUES(1,31,30,'{"hand": "Left"}',431.0,NULL,NULL,NULL,31,NULL,0,48.47,0,'playing',1.79822647519742393491e+09);
INSERT INTO "responses" VALUES(1,32,31,'true',432.0,NULL,NULL,NULL,32,NULL,0,48.47,0,'finished',1.79822647520937752723e+09);
INSERT INTO "responses" VALUES(2,1,0,'true',401.0,NULL,NULL,NULL,1,NULL,0,0.0,0,'playing',1.79822647523516154291e+09);
INSERT INTO "responses" VALUES(2,2,1,'{"age": 30}',402.0,NULL,NULL,NULL,2,NULL,0,0.0,0,'playing',1.79822647524555349353e+09);
INSERT INTO "responses" VALUES(2,3,2,'true',403.0,NULL,NULL,NULL,3,NULL,0,0.0,0,'playing',1.79822647525439023976e+09);
INSERT INTO "responses" VALUES(2,4,3,'{"quiz_1": "Shape"}',404.0,NULL,NULL,NULL,4,NULL,0,0.0,0,'playing',1.79822647526225376131e+09);
INSERT INTO "responses" VALUES(2,5,4,'true',405.0,NULL,NULL,NULL,5,NULL,0,0.0,0,'playing',1.7982264752673635483e+09);
INSERT INTO "responses" VALUES(2,6,5,'0',406.0,5.35,NULL,NULL,6,NULL,0,0.0,0,'playing',1798226475.27403);
INSERT INTO "responses" VALUES(2,7,6,'true',407.0,NULL,NULL,NULL,7,NULL,0,0.0,0,'playing',1.79822647528223609927e+09);
INSERT INTO "responses" VALUES(2,8,7,'0',408.0,5.64,'first',1,8,NULL,0,5.64,0,'playing',1.79822647528979682922e+09);
INSERT INTO "responses" VALUES(2,9,8,'1',409.0,5.28,'first',2,9,NULL,0,10.92,0,'playing',1.79822647529338717456e+09);
INSERT INTO "responses" VALUES(2,10,9,'0',410.0,5.31,'first',3,10,NULL,0,16.23,0,'playing',1.79822647529744863515e+09);
INSERT INTO "responses" VALUES(2,11,10,'1',411.0,5.19,'first',4,11,NULL,0,21.42,0,'playing',1.79822647530570936197e+09);
INSERT INTO "responses" VALUES(2,12,11,'{"best_shape": "square"}',412.0,NULL,NULL,NULL,12,NULL,0,21.42,0,'playing',1.79822647531533551211e+09);
INSERT INTO "responses" VALUES(2,13,12,'true',413.0,NULL,NULL,NULL,13,NULL,0,21.42,0,'playing',1.79822647532189059263e+09);
INSERT INTO "responses" VALUES(2,14,13,'0',414.0,2.24,'second',1,14,NULL,0,23.66,0,'playing',1.79822647532555484773e+09);
INSERT INTO "responses" VALUES(2,15,14,'1',415.0,5.74,'second',2,15,NULL,0,29.4,0,'playing',1.79822647533531260492e+09);
INSERT INTO "responses" VALUES(2,16,15,'0',416.0,4.14,'second',3,16,NULL,0,33.54,0,'playing',1.79822647534187889098e+09);
INSERT INTO "responses" VALUES(2,17,16,'{"best_color": "red"}',417.0,NULL,NULL,NULL,17,NULL,0,33.54,0,'playing',1.79822647534536027907e+09);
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
INSERT INTO "runs" VALUES(1,'person','finisher','{}','p-7a06860da8','1c5e9056920d1dcf09fe1e6e7a1d15c6514b5c51048f849f','','reversed',0,'0977CDF8',33,0,1,1.79822647491387724878e+09,1.79822647491387724878e+09);
INSERT INTO "runs" VALUES(2,'person','stopper','{}','p-82bae58676','d5e9f0df001c6ffe5d8d7d9bc6e68e6309557d5583990942','','kept',0,'029410B3',33,0,1,1.79822647522327566148e+09,1.79822647522327566148e+09);
CREATE TABLE scripts (
	run INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (run), 
	FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "scripts" VALUES(1,'["consent",{"title":"Before you begin","text":"This takes **5 minutes**."},{}]
["form",{"title":"About you","questions":[{"name":"age","text":"Age?","options":[],"range":[18,99],"required":true}]},{}]
["pages",{"title":"How to play","pages":["Pick a card."],"example":{"kind":"choice","options":[{"shape":"star"},{"shape":"triangle"}],"keys":["KeyA","KeyS"],"decimals":2}},{}]
["quiz",{"title":"A quick check","questions":[{"name":"quiz_1","text":"What pays?","options":["Shape","Place"],"range":null,"required":true}]},{"targets":{"quiz_1":"Shape"},"back_to":2,"attempts":10}]
["pages",{"title":"Practice","pages":["Try a few choices first. The options here are only for practice, and their points do not count."]},{}]
["choice",{"options":[{"shape":"star"},{"shape":"triangle"}],"keys":["KeyA","KeyS"],"decimals":2,"practice":true},{"outcomes":[2.64,4.64],"features":[[1],[0]]}]
["pages",{"title":"The game begins","pages":["From now on your points count. Rest your fingers on these keys:\n\n[[KeyA]] [[KeyS]]"]},{}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.69,5.69],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":1}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.73,4.73],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":2}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.87,4.87],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":3}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.12,5.12],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":4}]
["form",{"title":"What did you find?","questions":[{"name":"best_shape","text":"Which shape gave the most points?","options":["square","circle"],"range":null,"required":true,"pictures":[{"shape":"square"},{"shape":"circle"}]}]},{"block":1,"stage":"first","targets":{"best_shape":"circle"}}]
["pages",{"title":"Something new","pages":["The options now also differ in **colour**."]},{}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[1.05,5.05],"features":[[1,2],[0,3]],"block":0,"stage":1,"expected":[1.0,5.0],"panel":"second","visit":1}]
["choice",{"options":[{"shape":"square","color":"#d1361b"},{"shape":"circle","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.03,3.03],"features":[[0,2],[1,3]],"block":0,"stage":1,"expected":[3.0,3.0],"panel":"second","visit":2}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[1.27,5.27],"features":[[1,2],[0,3]],"block":0,"stage":1,"expected":[1.0,5.0],"panel":"second","visit":3}]
["choice",{"options":[{"shape":"square","color":"#1f62d0"},{"shape":"circle","color":"#d1361b"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.58,1.58],"features":[[0,3],[1,2]],"block":0,"stage":1,"expected":[5.0,1.0],"panel":"second","visit":4}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[0.95,4.95],"features":[[1,2],[0,3]],"block":0,"stage":1,"expected":[1.0,5.0],"panel":"second","visit":5}]
["form",{"title":"What did you find?","questions":[{"name":"best_color","text":"Which colour gave the most points?","options":["red","blue"],"range":null,"required":true,"pictures":[{"color":"#d1361b"},{"color":"#1f62d0"}]}]},{"block":1,"stage":"second","targets":{"best_color":"blue"}}]
["pages",{"title":"Round 2 of 2","pages":["A new round begins. The best features have been drawn again."]},{}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.64,4.64],"features":[[1,-1],[0,-1]],"block":1,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":1}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.74,4.74],"features":[[1,-1],[0,-1]],"block":1,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":2}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.06,3.06],"features":[[0,-1],[1,-1]],"block":1,"stage":0,"expected":[5.0,3.0],"panel":"first","visit":3}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.11,5.11],"features":[[1,-1],[0,-1]],"block":1,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":4}]
["form",{"title":"What did you find?","questions":[{"name":"best_shape","text":"Which shape gave the most points?","options":["square","circle"],"range":null,"required":true,"pictures":[{"shape":"square"},{"shape":"circle"}]}]},{"block":2,"stage":"first","targets":{"best_shape":"square"}}]
["pages",{"title":"Something new","pages":["The options now also differ in **colour**."]},{}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.05,3.05],"features":[[1,2],[0,3]],"block":1,"stage":1,"expected":[3.0,3.0],"panel":"second","visit":1}]
["choice",{"options":[{"shape":"circle","color":"#1f62d0"},{"shape":"square","color":"#d1361b"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.06,1.06],"features":[[1,3],[0,2]],"block":1,"stage":1,"expected":[5.0,1.0],"panel":"second","visit":2}]
["choice",{"options":[{"shape":"square","color":"#1f62d0"},{"shape":"circle","color":"#d1361b"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.52,2.52],"features":[[0,3],[1,2]],"block":1,"stage":1,"expected":[3.0,3.0],"panel":"second","visit":3}]
["form",{"title":"What did you find?","questions":[{"name":"best_color","text":"Which colour gave the most points?","options":["red","blue"],"range":null,"required":true,"pictures":[{"color":"#d1361b"},{"color":"#1f62d0"}]}]},{"block":2,"stage":"second","targets":{"best_color":"blue"}}]
["form",{"title":"A few last questions","questions":[{"name":"hand","text":"Which hand?","options":["Left","Right"],"range":null,"required":true}]},{}]
["pages",{"title":"About this study","pages":["This study is about **transfer of learning**: how people use what they learned in one situation when they meet a new one. We compare the choices of many people with those of computer models.\n\nSome parts of the game were meant to be hard, and different people may play different versions, so your score is not a measure of your ability.\n\nPlease do not describe the game to others who might take part."]},{}]
["end",{"code":"0977CDF8","redirect":null},{}]');
INSERT INTO "scripts" VALUES(2,'["consent",{"title":"Before you begin","text":"This takes **5 minutes**."},{}]
["form",{"title":"About you","questions":[{"name":"age","text":"Age?","options":[],"range":[18,99],"required":true}]},{}]
["pages",{"title":"How to play","pages":["Pick a card."],"example":{"kind":"choice","options":[{"shape":"star"},{"shape":"triangle"}],"keys":["KeyA","KeyS"],"decimals":2}},{}]
["quiz",{"title":"A quick check","questions":[{"name":"quiz_1","text":"What pays?","options":["Shape","Place"],"range":null,"required":true}]},{"targets":{"quiz_1":"Shape"},"back_to":2,"attempts":10}]
["pages",{"title":"Practice","pages":["Try a few choices first. The options here are only for practice, and their points do not count."]},{}]
["choice",{"options":[{"shape":"star"},{"shape":"triangle"}],"keys":["KeyA","KeyS"],"decimals":2,"practice":true},{"outcomes":[5.35,3.35],"features":[[1],[0]]}]
["pages",{"title":"The game begins","pages":["From now on your points count. Rest your fingers on these keys:\n\n[[KeyA]] [[KeyS]]"]},{}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.64,3.64],"features":[[1,-1],[0,-1]],"block":0,"stage":0,"expected":[5.0,3.0],"panel":"first","visit":1}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.28,5.28],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":2}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.31,3.31],"features":[[1,-1],[0,-1]],"block":0,"stage":0,"expected":[5.0,3.0],"panel":"first","visit":3}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.19,5.19],"features":[[0,-1],[1,-1]],"block":0,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":4}]
["form",{"title":"What did you find?","questions":[{"name":"best_shape","text":"Which shape gave the most points?","options":["square","circle"],"range":null,"required":true,"pictures":[{"shape":"square"},{"shape":"circle"}]}]},{"block":1,"stage":"first","targets":{"best_shape":"circle"}}]
["pages",{"title":"Something new","pages":["The options now also differ in **colour**."]},{}]
["choice",{"options":[{"shape":"square","color":"#d1361b"},{"shape":"circle","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[2.24,6.24],"features":[[0,2],[1,3]],"block":0,"stage":1,"expected":[3.0,7.0],"panel":"second","visit":1}]
["choice",{"options":[{"shape":"square","color":"#1f62d0"},{"shape":"circle","color":"#d1361b"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.74,5.74],"features":[[0,3],[1,2]],"block":0,"stage":1,"expected":[5.0,5.0],"panel":"second","visit":2}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[4.14,4.14],"features":[[1,2],[0,3]],"block":0,"stage":1,"expected":[5.0,5.0],"panel":"second","visit":3}]
["form",{"title":"What did you find?","questions":[{"name":"best_color","text":"Which colour gave the most points?","options":["red","blue"],"range":null,"required":true,"pictures":[{"color":"#d1361b"},{"color":"#1f62d0"}]}]},{"block":1,"stage":"second","targets":{"best_color":"blue"}}]
["pages",{"title":"Round 2 of 2","pages":["A new round begins. The best features have been drawn again."]},{}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[4.63,2.63],"features":[[0,-1],[1,-1]],"block":1,"stage":0,"expected":[5.0,3.0],"panel":"first","visit":1}]
["choice",{"options":[{"shape":"square"},{"shape":"circle"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.09,3.09],"features":[[0,-1],[1,-1]],"block":1,"stage":0,"expected":[5.0,3.0],"panel":"first","visit":2}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.47,5.47],"features":[[1,-1],[0,-1]],"block":1,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":3}]
["choice",{"options":[{"shape":"circle"},{"shape":"square"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[3.1,5.1],"features":[[1,-1],[0,-1]],"block":1,"stage":0,"expected":[3.0,5.0],"panel":"first","visit":4}]
["form",{"title":"What did you find?","questions":[{"name":"best_shape","text":"Which shape gave the most points?","options":["square","circle"],"range":null,"required":true,"pictures":[{"shape":"square"},{"shape":"circle"}]}]},{"block":2,"stage":"first","targets":{"best_shape":"square"}}]
["pages",{"title":"Something new","pages":["The options now also differ in **colour**."]},{}]
["choice",{"options":[{"shape":"square","color":"#1f62d0"},{"shape":"circle","color":"#d1361b"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.77,5.77],"features":[[0,3],[1,2]],"block":1,"stage":1,"expected":[5.0,5.0],"panel":"second","visit":1}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[5.42,5.42],"features":[[1,2],[0,3]],"block":1,"stage":1,"expected":[5.0,5.0],"panel":"second","visit":2}]
["choice",{"options":[{"shape":"square","color":"#d1361b"},{"shape":"circle","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[7.98,3.98],"features":[[0,2],[1,3]],"block":1,"stage":1,"expected":[7.0,3.0],"panel":"second","visit":3}]
["choice",{"options":[{"shape":"square","color":"#d1361b"},{"shape":"circle","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[6.34,2.34],"features":[[0,2],[1,3]],"block":1,"stage":1,"expected":[7.0,3.0],"panel":"second","visit":4}]
["choice",{"options":[{"shape":"circle","color":"#d1361b"},{"shape":"square","color":"#1f62d0"}],"keys":["KeyA","KeyS"],"decimals":2},{"outcomes":[4.01,4.01],"features":[[1,2],[0,3]],"block":1,"stage":1,"expected":[5.0,5.0],"panel":"second","visit":5}]
["form",{"title":"What did you find?","questions":[{"name":"best_color","text":"Which colour gave the most points?","options":["red","blue"],"range":null,"required":true,"pictures":[{"color":"#d1361b"},{"color":"#1f62d0"}]}]},{"block":2,"stage":"second","targets":{"best_color":"red"}}]
["form",{"title":"A few last questions","questions":[{"name":"hand","text":"Which hand?","options":["Left","Right"],"range":null,"required":true}]},{}]
["pages",{"title":"About this study","pages":["This study is about **transfer of learning**: how people use what they learned in one situation when they meet a new one. We compare the choices of many people with those of computer models.\n\nSome parts of the game were meant to be hard, and different people may play different versions, so your score is not a measure of your ability.\n\nPlease do not describe the game to others who might take part."]},{}]
["end",{"code":"029410B3","redirect":null},{}]');
CREATE TABLE study (
	id INTEGER NOT NULL, 
	written TEXT NOT NULL, 
	design TEXT NOT NULL, 
	seed TEXT NOT NULL, 
	token TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "study" VALUES(1,'{"format":1,"family":"bandit","name":"cards","description":"Two cards, whose colour comes to matter","experiment":{"consent":"This takes **{minutes} minutes**.","demographics":[{"name":"age","text":"Age?","range":[18,99]}],"instructions":["Pick a card."],"quiz":[{"text":"What pays?","options":["Shape","Place"],"answer":"Shape"}],"questions":[{"name":"hand","text":"Which hand?","options":["Left","Right"]}],"practice_trials":1,"bonus":{"per_point":0.01,"above":10.0,"most":0.5,"currency":"£"},"dropout_minutes":0.001},"options":2,"blocks":2,"dimensions":{"shape":["square","circle"],"color":["red","blue"]},"stages":[{"adds":["shape"],"trials":4,"name":"first"},{"adds":["color"],"trials":[3,5],"targets":"each","name":"second"}],"reward":{"kind":"normal","base":3.0,"bonus":2.0,"noise_sd":0.5},"conditions":{"kept":{"carry":1.0},"reversed":{"carry":-1.0}},"contrasts":[{"name":"kept>reversed","plus":[{"condition":"kept","blocks":[1,-1],"stages":["second"]}],"minus":[{"condition":"reversed","stages":["second"]}],"metric":"jumpstart","scale":"gain"}]}','{"format":1,"family":"bandit","name":"cards","description":"Two cards, whose colour comes to matter","experiment":{"title":null,"consent":"This takes **{minutes} minutes**.","demographics":[{"name":"age","text":"Age?","options":[],"range":[18,99],"required":true}],"instructions":["Pick a card."],"quiz":[{"text":"What pays?","options":["Shape","Place"],"answer":"Shape"}],"questions":[{"name":"hand","text":"Which hand?","options":["Left","Right"],"range":null,"required":true}],"debrief":null,"words":{},"quiz_attempts":10,"practice_trials":1,"feedback_ms":1000,"gap_ms":250,"keys":null,"ask_best_feature":true,"room_numbers":false,"bonus":{"per_point":0.01,"above":10.0,"most":0.5,"currency":"£"},"completion_code":null,"redirect":null,"allocation":"equal","dropout_minutes":0.001,"most_participants":null},"options":2,"blocks":2,"dimensions":{"shape":["square","circle"],"color":["red","blue"]},"stages":[{"adds":["shape"],"trials":4,"targets":"each","name":"first"},{"adds":["color"],"trials":[3,5],"targets":"each","name":"second"}],"reward":{"kind":"normal","base":3.0,"bonus":2.0,"noise_sd":0.5},"conditions":{"kept":{"carry":1.0},"reversed":{"carry":-1.0}},"contrasts":[{"name":"kept>reversed","plus":[{"condition":"kept","blocks":[1,-1],"stages":["second"]}],"minus":[{"condition":"reversed","blocks":[],"stages":["second"]}],"metric":"jumpstart","scale":"gain"}],"search":{"blocks":null,"stage_trials":null,"bonus":null,"noise_sd":null}}','3','32ee13d865c274fd314db8e7b688468aa929aaa0143b12d5','0.1.0');
COMMIT;
