"""Made-up studies, saved as each platform saves them, with the habits that labs really have."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from files.test_importing import as_csv
from files.test_importing_matlab import objects, struct_array
from scipy.io import savemat

HABITS = [
    "unusual id",
    "no id",
    "unusual block",
    "restarts",  # only the trial numbers show the blocks
    "test",  # with no feedback
    "practice",
    "total",  # under the name points, beside an outcome with an unusual name
    "no-go",  # no response is an option, and pays
    "penalty",  # for a miss
    "one file",
    "variant",  # the platform's other way of saving
]


@dataclass
class Trial:
    block: int
    number: int
    choice: int | None  # from 0
    reward: int | None
    phase: str = "learning"
    total: int = 0


class Study:
    def __init__(self, chance, habits):
        self.chance, self.habits = chance, habits
        self.n_blocks, self.length = chance.randint(1, 3), chance.randint(10, 14)
        self.n_options = 2 if "no-go" in habits else chance.randint(2, 3)
        self.miss_rate = 0 if "no-go" in habits else chance.choice([0, 0.15])
        self.people = {who: self.play() for who in range(101, chance.randint(103, 104))}

    def play(self):
        phases = [(0, "practice", 4)] * ("practice" in self.habits)
        phases += [(block + 1, "learning", self.length) for block in range(self.n_blocks)]
        phases += [(self.n_blocks, "test", 10)] * ("test" in self.habits)
        trials, total = [], 0
        for block, phase, length in phases:
            for number in range(1, length + 1):
                choice, reward = self.chance.randrange(self.n_options), self.chance.randint(-1, 3)
                if self.chance.random() < self.miss_rate:
                    choice, reward = None, -2 * ("penalty" in self.habits)
                total += reward
                number += self.length * (phase == "test")
                trials.append(
                    Trial(block, number, choice, None if phase == "test" else reward, phase, total)
                )
        return trials

    def truth(self):
        """Each person's blocks, each a list of choices and rewards."""
        return [
            [
                [
                    (None, None) if t.choice is None else (t.choice, t.reward)
                    for t in trials
                    if t.block == block
                ]
                for block in range(1, self.n_blocks + 1)
            ]
            for trials in self.people.values()
        ]

    def response(self, trial, keys, none):
        is_withheld = trial.choice is None or ("no-go" in self.habits and trial.choice == 1)
        return none if is_withheld else keys[trial.choice]

    def id(self, name, who):
        if "no id" in self.habits and "one file" not in self.habits:
            return {}
        return {"vp_code" if "unusual id" in self.habits else name: who}

    def logged(self, trial, block="block"):
        """The fields that the experimenter adds to the platform's."""
        fields = {"reward": trial.reward}
        if "total" in self.habits:
            fields = {"won": trial.reward, "points": trial.total}
        if "restarts" in self.habits:
            fields["trial"] = trial.number
        else:
            fields["set" if "unusual block" in self.habits else block] = trial.block
        return fields | ({"phase": trial.phase} if {"test", "practice"} & self.habits else {})

    def files(self, write, ending, joined=False):
        texts = {f"{who}.{ending}": write(who, trials) for who, trials in self.people.items()}
        if joined or "one file" in self.habits:
            return {f"all.{ending}": "".join(texts.values())}
        return texts


def table(records, separator=","):
    fields = list(dict.fromkeys(field for record in records for field in record))
    text = as_csv([fields, *([record.get(field) for field in fields] for record in records)])
    return text if separator == "," else text.replace(",", separator)


def psychopy(study, none="None", spell=lambda value: value):
    def write(who, trials):
        rows = [{"ready.keys": spell("space"), "ready.rt": spell(2.5)}]
        for count, trial in enumerate(trials):
            is_later = "variant" in study.habits and count >= len(trials) // 2
            loop, keyboard = ("trials_2", "key_resp_2") if is_later else ("trials", "key_resp")
            key = study.response(trial, "dfj", None)
            row = {
                f"{loop}.thisN": trial.number - 1,
                f"{keyboard}.keys": spell(key) if key else none,
            }
            row |= {f"{keyboard}.rt": spell(0.5) if key else None}
            rows.append(row | study.logged(trial, "blocks.thisN"))
        return "\ufeff" + table([row | study.id("participant", who) for row in rows])

    return study.files(write, "csv")


def pavlovia(study):
    return psychopy(study, None, lambda value: json.dumps([value]))


def gorilla(study):
    rows = []
    for who, trials in study.people.items():
        person = {"Participant Public ID": "BLIND", "Participant Private ID": who}
        rows.append(person | {"Zone Type": "continue_button", "Reaction Time": 4000})
        for trial in trials:
            key = study.response(trial, ["left", "middle", "right"], None)
            late = "left" if "variant" in study.habits else None  # what a timeout is saved as
            rows.append(person | {"Zone Type": "fixation", "Reaction Time": 500})
            row = {"Zone Type": "response_keyboard", "Response": key or late, "Reaction Time": 600}
            rows.append(person | row | {"Timed Out": None if key else 1} | study.logged(trial))
    return {"task.csv": table(rows) + "END OF FILE\n"}


def sesame_rows(study, trials, number):
    return [
        {"subject_nr": number, "response": study.response(trial, "amz", "None")}
        | {"response_time": 500}
        | study.logged(trial, "count_block_sequence")
        for trial in trials
    ]


def opensesame(study):
    is_unset = "no id" in study.habits
    return study.files(
        lambda who, trials: table(sesame_rows(study, trials, 0 if is_unset else who)), "csv"
    )


def jatos(study):
    def write(who, trials):
        context = study.id("jatosStudyResultId", who)
        return json.dumps({"data": sesame_rows(study, trials, 0), "context": context}) + "\n"

    return study.files(write, "txt", joined=True)


def labjs(study):
    def write(who, trials):
        rows = [{"sender": "Consent"} | study.id("openLabId", who)]
        for trial in trials:
            row = {"sender": "Pick", "response": study.response(trial, "abc", None)}
            rows += [{"sender": "Fixation"}, row | study.logged(trial)]
        return json.dumps([*rows, {"sender": "Loop"}]) + "\n"

    return study.files(write, "txt")


def jspsych_rows(study, trials, field, keys, plugin):
    rows = [{"trial_type": "instructions", "rt": 4000}]
    for trial in trials:
        row = {"trial_type": plugin, field: study.response(trial, keys, None), "rt": 500}
        logged = study.logged(trial)
        if "variant" in study.habits and "reward" in logged:  # on the feedback screen's row
            shown = {"trial_type": plugin, "task": "feedback", "reward": logged.pop("reward")}
            rows += [row | logged | {"task": "pick"}, shown]
        else:
            rows += [{"trial_type": "html-keyboard-response", field: None}, row | logged]
    return [row | {"trial_index": n, "time_elapsed": 900 * n} for n, row in enumerate(rows)]


def jspsych(field, keys, plugin, ending):
    def platform(study):
        def write(who, trials):
            rows = jspsych_rows(study, trials, field, keys, plugin)
            rows = [row | study.id("subject_id", who) for row in rows]
            return table(rows) if ending == "csv" else json.dumps(rows) + "\n"

        return study.files(write, ending)

    return platform


def psiturk(study):
    sessions = [
        [
            {
                "uniqueid": f"w{who}:a",
                "current_trial": n,
                "dateTime": 16 * 10**11 + n,
                "trialdata": row,
            }
            for n, row in enumerate(jspsych_rows(study, trials, "response", "dfj", "pick"))
        ]
        for who, trials in study.people.items()
    ]
    if "one file" not in study.habits:
        rows = [[*row.values()] for session in sessions for row in session]
        return {"trialdata.csv": as_csv([*row[:3], json.dumps(row[3])] for row in rows)}

    def write(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE study (datastring)")
            rows = [[json.dumps({"data": session})] for session in sessions]
            database.executemany("INSERT INTO study VALUES (?)", rows)

    return {"participants.db": write}


def eprime(study):
    def write(who, trials):
        rows = []
        for count, trial in enumerate(trials, 1):
            row = {"Subject": who, "Session": 1, "Procedure": "TrialProc"}
            row |= {"Pick.RESP": study.response(trial, "123", None), "Pick.RT": 500}
            if "variant" in study.habits:  # with one List, Block numbers the trials
                row |= {"Block": count} | study.logged(trial, "Problem")
            else:
                logged = study.logged(trial, "Block")
                row |= {"Trial": logged.pop("trial", trial.number)} | logged
            rows.append(row)
        return table(rows, "\t")

    return {name: text.encode("utf-16") for name, text in study.files(write, "txt").items()}


def vectors(study, trials):
    if "variant" in study.habits:
        responses = "".join(study.response(trial, "dfj", "x") for trial in trials)
    else:
        responses = [study.response(trial, [1, 2, 3], np.nan) for trial in trials]
    rows = [study.logged(trial) for trial in trials]
    fields = {
        field: [np.nan if row[field] is None else row[field] for row in rows] for field in rows[0]
    }
    if "phase" in fields:
        fields["phase"] = objects(*fields["phase"])
    return {"response": responses} | fields


def matlab(study):
    def saver(who, trials):
        variables = {"task": vectors(study, trials), "screen": [800, 600]} | study.id(
            "subject", who
        )
        return lambda path: savemat(path, variables)

    return {f"{who}.mat": saver(who, trials) for who, trials in study.people.items()}


def nested_matlab(study):
    def blocks(trials):
        numbers = sorted({trial.block for trial in trials})
        return [vectors(study, [t for t in trials if t.block == block]) for block in numbers]

    def saver(who, trials):
        variables = {"blocks": struct_array(*blocks(trials))} | study.id("subject", who)
        return lambda path: savemat(path, variables)

    if "one file" in study.habits:
        cells = np.stack([objects(*blocks(trials)) for trials in study.people.values()])
        return {"study.mat": lambda path: savemat(path, {"data": cells})}
    return {f"{who}.mat": saver(who, trials) for who, trials in study.people.items()}


PLATFORMS = {
    "PsychoPy": psychopy,
    "Pavlovia": pavlovia,
    "Gorilla": gorilla,
    "OpenSesame": opensesame,
    "JATOS": jatos,
    "lab.js": labjs,
    "jsPsych 6": jspsych("key_press", [68, 70, 74], "image-keyboard-response", "csv"),
    "jsPsych 7": jspsych("response", [0, 1, 2], "html-button-response", "json"),
    "jsPsych 8": jspsych("response", "dfj", "html-keyboard-response", "json"),
    "psiTurk": psiturk,
    "E-Prime": eprime,
    "MATLAB": matlab,
    "nested MATLAB": nested_matlab,
}
