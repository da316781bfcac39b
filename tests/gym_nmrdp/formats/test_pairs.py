import pytest

from gym_nmrdp import InputError, read_pairs

NAMES = ["0", "1", "2"]


def read(tmp_path, text):
    (tmp_path / "pairs.csv").write_text(text)
    return [x.tolist() for x in read_pairs(tmp_path / "pairs.csv", NAMES)]


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,tie\n2,0,False\n1,2,True\n",
        "Winner;Loser;Tie\r\n2;0;\r\n\r\n1;2;1\r\n",
        "first,second,preferred\n2,0,first\n1,2,tie\n",
        "winner,loser,ties\n2,0,no\n1,2,Yes\n",
        "winner,loser,Is draw?,note\n2,0,0,close\n1,2,1,tie\n",
        "first,second,preferred,tie\n2,0,first,False\n1,2,,True\n",
        "a,b,winner\n2,0,2\n1,2,draw\n",
    ],
)
def test_layouts_and_ties(tmp_path, text):
    assert read(tmp_path, text) == [[[2, 0], [1, 2]], [1, 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser,tie\n2,0,3\n", "line 2: tie is '3'"),
        ("winner,loser,was a tie\n2,0,True\n", "the column 'was a tie' may mark ties"),
        ("winner,loser,result\n2,0,win\n1,2,Tie\n", "line 3: result is 'Tie', but the row has a winner"),
        ("first,second,preferred,tie\n2,0,,False\n", "line 2: preferred is ''"),
        ("winner,loser\n2,7\n", "no episode '7'. Its first is named '0'"),
        ("winner,loser\n2,2\n", "compared with itself"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
