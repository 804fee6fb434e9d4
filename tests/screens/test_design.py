import pytest

from pcalg_joint import InputError
from pcalg_joint.screens.design import named_targets, read_design

GENES = ("TP53", "KLF1", "HLA-A", "NKX2-1", "NKX2", "SGK1", "ATG5", "AT")


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        *(
            (label, ["TP53"])
            for label in ("TP53", "TP53_2", "TP53-sg1", "TP53g1", "sgTP53_1", "TP53_KO", "TP53+NT")
        ),
        *((label, ["TP53", "KLF1"]) for label in ("TP53+KLF1", "TP53_KLF1", "TP53_1;KLF1_2")),
        *((name, [name]) for name in ("HLA-A", "NKX2-1", "SGK1", "MYC", "ATG7")),
        ("NKX2-1_3", ["NKX2-1"]),
        ("ATG5_1", ["ATG5"]),
        ("TP53+MYC", ["TP53", "MYC"]),
        ("NT_12", []),
    ],
)
def test_a_label_names_its_targets(label, expected):
    assert named_targets("labels", "NT", [label], GENES) == [expected]


def test_the_network_is_listed_under_the_control_that_is_named_first():
    labels = ["a", "b", "c"]
    assert read_design({"c": [], "b": "TP53", "a": []}, None, labels, GENES).control == "c"
    assert read_design("unknown", ["b", "a"], labels, GENES).control == "b"


@pytest.mark.parametrize(
    ("targets", "control", "message"),
    [
        ("labels", "nt", "nearest name is 'NT'"),
        ("labels", "NT", "No label names a variable"),
        ({"NT": [], "drug": "TP35"}, None, "nearest name is 'TP53'"),
        ("label", "NT", "must be 'labels'"),
        (None, None, "must be 'labels'"),
    ],
)
def test_refusals(targets, control, message):
    with pytest.raises(InputError, match=message):
        read_design(targets, control, ["NT", "drug"], GENES)
