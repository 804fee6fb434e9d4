"""Lists of names, targets and knowledge, as people type and save them."""

import pandas as pd
import pytest

from pcalg_joint import InputError, JointGES, Knowledge, read_knowledge, read_names, read_targets
from pcalg_joint.errors import PcalgJointWarning
from tests.files.samples import table_t


@pytest.fixture
def typed(tmp_path):
    def write(text):
        (tmp_path / "list.txt").write_bytes(text.encode())
        return tmp_path / "list.txt"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "NA\n1\nNF κB\n",
        "\ufeffNA \r\n\r\n 1\r\n# the last\r\nNF κB",
        "NA, 1, NF κB\n",
        "NA\t1\tNF κB",
        "Gene\nNA\n1\nNF κB\n",
        '"","x"\n"1","NA"\n"2","1"\n"3","NF κB"\n',
        "My order\n\norder;gene\n1;NA\n2;1\n3;NF κB\n",
        "#,gene\n1,NA\n#REF!,1\n3,NF κB\n",
        "NA,\n1,\nNF κB,\n",
    ],
)
def test_names(typed, text):
    assert read_names(typed(text)) == ["NA", "1", "NF κB"]


def test_a_variable_called_like_a_header_is_kept(typed):
    assert read_names(typed("gene\nprotein\n"), known={"gene", "protein"}) == ["gene", "protein"]


@pytest.mark.parametrize(
    "text",
    [
        "condition,target\nctrl,\n01,Mek\nboth,Mek;p44/42\n",
        "condition,target\nctrl\n01,Mek\nboth,Mek\nboth,p44/42\n",
        'condition,targets\nctrl,none\n01,Mek\nboth,"Mek, p44/42"\n',
        "condition,target\nctrl,-\n01,Mek\nboth,Mek,p44/42\n",
        '"","condition","target"\n"1","ctrl",NA\n"2","01","Mek"\n"3","both","Mek|p44/42"\n',
        "Targets\n\nTarget 1;Target 2;Drug;Note\n;;ctrl;x\nMek;;01;y\nMek;p44/42;both;z\n",
    ],
)
def test_targets(typed, text):
    assert read_targets(typed(text)) == {"ctrl": [], "01": ["Mek"], "both": ["Mek", "p44/42"]}


def test_targets_from_a_workbook(tmp_path):
    pd.DataFrame({"condition": [0, 1], "target": [None, "NA"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_targets(tmp_path / "t.xlsx", known={"NA"}) == {"0": [], "1": ["NA"]}


def test_knowledge(typed):
    text = (
        "Rule,Source,Target,Why\nrequired,A,B,paper\nForbidden,C,A\nunlinked,A,D\n"
        "tier 10,B\ntier 2,A\nregulator,A,\n"
    )
    assert read_knowledge(typed(text)) == Knowledge(
        required=[("A", "B")],
        forbidden=[("C", "A")],
        forbidden_pairs=[("A", "D")],
        tiers=[["A"], ["B"]],
        regulators=["A"],
    )


def test_tetrads_knowledge(typed):
    text = (
        "// from Tetrad\n/knowledge\naddtemporal\n\n1*- x*\n2  B\n3\tC\n\nforbiddirect\nB C\nB D\n"
        "requiredirect\nB C\nforbiddengroup\nD E\nB\n"
    )
    assert read_knowledge(typed(text), ["x1", "x2", "B", "C"]) == Knowledge(
        required=[("B", "C")],
        forbidden=[("D", "B"), ("E", "B"), ("B", "D"), ("x1", "x2"), ("x2", "x1"), ("x1", "C"), ("x2", "C")],
        tiers=[["x1", "x2"], ["B"], ["C"]],
    )
    commas = read_knowledge(typed("/knowledge comma\naddtemporal\n0 NF κB, A\n1\nrequiredirect\nA, NF κB"))
    assert commas == Knowledge(required=[("A", "NF κB")], tiers=[["NF κB", "A"], []])


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_knowledge, "/knowledge\nrequiredirect\nA B C\n", "row 3: requiredirect takes a source"),
        (read_knowledge, "/knowledge\naddtemporal\n1 x*\n", "row 3: no variable matches 'x"),
        (read_names, "A,B\nC,D\n", "row 1, has 2 values"),
        (read_names, "gene,rank\nA,2\nB,1\n", "sort it by its column 'rank'"),
        (read_names, "\n", "is empty"),
        (read_names, "rank,gene\n1,\n2,\n", "no names below"),
        (read_targets, "ctrl,\nu0126,Mek\n", "needs a header"),
        (read_targets, "condition,target\n,Mek\n", "row 2, names no condition"),
        (read_targets, "condition,target\nboth,Mek\nBoth,Erk\n", "row 3.*'Both' is spelt 'both'"),
        (read_knowledge, "rule,source,target\nrequierd,A,B\n", "row 2.*nearest name is 'required'"),
        (read_knowledge, "rule,source,target\nrequired,A\n", "takes a source and a target"),
        (read_knowledge, "rule,source,target\ntier 1,A,B\n", "takes a source and no target"),
    ],
)
def test_mistakes_name_the_row(typed, reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(typed(text))


def test_regulators_may_be_unmeasured():
    model = JointGES(knowledge=Knowledge(regulators=["A", "B", "SOX2"]), engine="builtin", resamples=0)
    with pytest.warns(PcalgJointWarning, match="not in the data: 'SOX2'"):
        assert set(model.fit(table_t(), "subtype").edges_["source"]) == {"A", "B"}
    with pytest.raises(InputError, match="None of the regulators"):
        model.set_params(knowledge=Knowledge(regulators=["a", "SOX2"])).fit(table_t(), "subtype")
