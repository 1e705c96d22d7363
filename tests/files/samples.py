"""Small tables, and what they mean, written out by hand."""

from cogtransfer.files.tables.reading import read_data

BANDIT = """\
participant,block,trial,stage,option1_color,option2_color,choice,reward,Note
007,1,1,early,red,blé,1,0.5,a
007,1,2,late,blé,red,,,b
007,2,1,early,red,blé,2,-1.25,c
p10,1,1,early,blé,red,2,1200,d
p2,1,1,early,red,blé,1,3,e
p2,1,2,late,blé,red,1,0,f
"""
# For each person: features (blé is 0), blocks, stages, choices from 0, and rewards.
BANDIT_MEANS = [
    ("007", [[1, 0], [1, 0]], [0, 1], [0, 0], [0, 1], [0.5, -1.25]),
    ("p2", [[1, 0], [0, 1]], [0, 0], [0, 1], [0, 0], [3, 0]),
    ("p10", [[0, 1]], [0], [0], [1], [1200]),
]

GRID = """\
participant,trial,context,x,y,goal_A_x,goal_A_y,goal_b_x,goal_b_y,key,move,goal,reward
007,1,train-1,0,0,2,0,5,5,a,none,,
007,1,train-1,0,0,2,0,5,5,;,east,,
007,1,train-1,1,0,2,0,5,5,;,east,A,1
007,2,test-1,5,3,2,0,5,5,s,none,,
007,2,test-1,5,3,2,0,5,5,k,north,,
007,2,test-1,5,4,2,0,5,5,k,north,b,0
"""
# Cells, keys among "asdfjkl;", moves (north 0, east 2, none 4), goals reached and rewarded.
GRID_MEANS = [
    ("007", [0, 0, 1, 23, 23, 29], [0, 7, 7, 1, 5, 5], [4, 2, 2, 4, 0, 0], [0, 1], [0, -1])
]

MEANS = {BANDIT: BANDIT_MEANS, GRID: GRID_MEANS}


def meaning(source):
    data = read_data(source)
    fields = ("cell", "key", "move", "reached", "rewarded")
    if data.family.name == "bandit":
        fields = ("features", "block", "stage", "choice", "reward")
    return [
        (person.name, *(_plain(getattr(person.episode, name)) for name in fields))
        for person in data.people
    ]


def _plain(array):
    return (array[:, :, 0] if array.ndim == 3 else array).tolist()


def save(folder, content, name="table.csv"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows(text):
    return [line.split(",") for line in text.splitlines()]
