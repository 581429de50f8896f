import pytest

from diagramnet.reader.markup import comparable, is_well_formed, spellings, to_plain


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        ("⟦K│s(s^2⌟+4s+5)⟧", "K/(s(s^2+4s+5))"),
        ("⟦s+1│Ts⟧", "(s+1)/(Ts)"),
        ("⟦z^-1⌟│1-z^-1⌟⟧", "z^-1/(1-z^-1)"),
        ("⟦K_VCO│s⟧", "K_VCO/s"),
        ("2⟦1│s⟧", "2·1/s"),
        ("⟦1│s⟧e^-2s⌟", "1/s·e^(-2s)"),
        ("⟦1│1+⟦s│ω_p⟧⟧", "1/(1+s/ω_p)"),
        ("A/D", "A/D"),
    ],
)
def test_brackets_follow_from_what_is_stacked_or_raised(markup, plain):
    assert is_well_formed(markup)
    assert to_plain(markup) == plain


@pytest.mark.parametrize("plain", ["K/(s(s+2))", "1+1/(T_i s)", "e^(-sτ)", "Ĥ_1(f)", "(s+1)/(s+2)"])
def test_every_spelling_of_a_text_reads_back_as_it(plain):
    assert {to_plain(markup) for markup in spellings(plain)} == {plain}


def test_an_open_fraction_is_ill_formed():
    assert not is_well_formed("⟦K│s")


def test_transcriptions_may_differ_in_form_but_not_in_meaning():
    assert comparable("G_1(S) z^(-1)") == comparable("G1(s)z^-1")
    assert comparable("K/(s(s+2))") != comparable("K/s(s+2)")
