"""Each puzzle takes its solution, turns down wrong answers with a reason and a picture, and survives nonsense."""

import numpy as np
import pytest

import vkinteractive as vki
from tests.views.drawn import Html, still_texts
from vkinteractive.course import PUZZLES, puzzle, show_move, show_photos, show_workgroups

from .solutions import ANSWERS


def edited(name, old, new):
    return name, ANSWERS[name].edit(old, new)


WRONG = [
    ("first_chain", lambda x: 1 - x, "should have (1, 3, 171, 200)"),
    ("first_chain", lambda x: x.permute(0, 1, 3, 2), "elements differ"),
    ("first_chain", lambda x: x.sum(), "Yours has shape ()"),
    ("first_chain", lambda x: x.swapaxes(2, 3), "no 'swapaxes'. Its methods have PyTorch's names"),
    ("which_lane", (2, 1, 0, 1), "holds element (0, 1, 1, 2)"),
    ("which_lane", (2, 1, 1, 3), "holds padding"),
    ("which_lane", (2, 1, 5, 0), "outside the texture"),
    ("which_element", (1, 1, 0, 1), "lane 1 of texel (0, 0, 3)"),
    ("extents", (3, 1, 4), "Along y, 1 is too few"),
    ("pack_by_hand", lambda a: a.transpose(0, 2, 3, 1), "For shape (1, 8, 2, 3) yours has shape"),
    ("pack_by_hand", lambda a: a.reshape(-1, *a.shape[2:], 4), "differs in 22 lanes"),
    ("pack_by_hand", lambda a: vki.Layout(a.shape).pack(a, padding=7), "(1, 6, 2, 3), yours differs in 12 lanes"),
    ("count_padding", 12, "12 is too few"),
    ("least_padding", "channels", "Another packing takes less"),
    ("strides", (24, 8, 4, 1), "One step along c"),
    ("strides", (48, 1, 12, 3), "Offset 48 holds nothing"),
    ("axis_map", (1, 0, 2, 2), "5×3×2 texels"),
    ("which_permute", (0, 2, 3, 1), "into (1, 3, 4, 2)"),
    ("texels_read", 4, "4 is too many"),
    ("upsample_sources", [0, 0, 1, 1, 1, 2, 2], "1 column"),
    (*edited("mirror", "x_limits.x - 1", "x_limits.x"), "out_of_bounds"),
    ("count_workgroups", (2, 3, 2), "Along x, 2 is too few"),
    ("count_workgroups", (10**9, 10**9, 2), "Along y, 1,000,000,000 is too many"),
    ("local_size", (8, 8, 1), "stick out along y"),
    ("barriers", [2], "too little or too much"),
    ("barriers", [2, 3, 4], "too little or too much"),
    (*edited("running_sum", "barrier();  // all have written", ""), "race"),
    (*edited("running_sum", "barrier();  // all have read", ""), "race"),
    ("resized_extents", (4, 4, 1), "Along z, 1 is too few"),
    ("any_size", lambda x: x.upsample_nearest2d(output_size=(2 * x.shape[2], x.shape[3])), "After a resize"),
    (*edited("baked_size", "x_limits.y - 1", "3"), "mismatch"),
    ("count_bytes", 3200, "too few"),
    ("fewer_bytes", lambda x: 1 - x.upsample_nearest2d(scale_factors=4).sqrt(), "The result is the same"),
    ("fewer_bytes", lambda x: x.upsample_nearest2d(scale_factors=4), "elements differ"),
    (*edited("clean_padding", "(pos.z % texels)", "pos.z"), "mismatch"),
    (*edited("channel_mean", "ivec4(channels)", "ivec4(4 * texels)"), "padding_read"),
    (*edited("mirror_lanes", "x_sizes.x", "4 * x_limits.x"), "mismatch"),
    ("model_bytes", 224 * 224 * 3 * 2, "only the elements"),
]


def test_every_puzzle_has_a_solution_and_a_wrong_answer():
    assert set(PUZZLES) == set(ANSWERS) == {name for name, _, _ in WRONG}


@pytest.mark.parametrize("name", PUZZLES)
def test_the_solution_is_right(name):
    verdict = puzzle(name, ANSWERS[name])
    assert verdict.ok is True, verdict
    assert "✓ Right." in Html(verdict._repr_html_()).texts


@pytest.mark.parametrize(("name", "answer", "reason"), WRONG, ids=[f"{case[0]}-{n}" for n, case in enumerate(WRONG)])
def test_a_wrong_answer_is_explained_and_drawn(name, answer, reason):
    verdict = puzzle(name, answer)
    assert verdict.ok is False
    assert reason in repr(verdict)
    # A race that happens to give the right values has only its line to show.
    assert still_texts(verdict) or (reason == "race" and "At line" in verdict._repr_html_())
    assert "</style" not in verdict._repr_html_()  # DOMPurify would drop the picture.


@pytest.mark.parametrize("name", PUZZLES)
def test_no_answer_and_nonsense_do_not_raise(name):
    unanswered = puzzle(name)
    assert unanswered.ok is None
    assert "Not answered yet." in Html(unanswered._repr_html_()).texts
    for nonsense in (None, "<script>", -1, 2.5, 10**30, (), (0, 0, 0), (-9, 9, 9, 9), [[1]], np.ones(3), lambda x: 1):
        verdict = puzzle(name, nonsense)
        assert verdict.ok is False, nonsense
        assert "script" not in Html(verdict._repr_html_()).tags


def test_a_shader_that_does_not_compile_is_a_wrong_answer_with_its_line():
    verdict = puzzle(*edited("mirror", "pos.yz", "position.yz"))
    assert verdict.ok is False
    assert "position" in verdict.message


def test_numbers_count_without_their_brackets_and_from_a_division():
    assert puzzle("which_lane", *ANSWERS["which_lane"])
    assert puzzle("count_padding", ANSWERS["count_padding"] / 1)


def test_the_pictures_say_what_they_take():
    x = vki.ComputeGraph().ones((1, 3, 2, 2))
    for show, *arguments in [
        (show_photos, x),
        (show_move, x, 1, (0, 0, 0)),
        (show_move, x, x, 0),
        (show_workgroups, x),
    ]:
        with pytest.raises(vki.Error, match=show.__name__):
            show(*arguments)


def test_a_misspelt_puzzle_suggests_the_nearest():
    with pytest.raises(vki.Error, match="Did you mean 'which_lane'"):
        puzzle("which lane")


def test_the_pictures_state_what_the_plan_does():
    g = vki.ComputeGraph()
    x = g.input(np.zeros((1, 4, 2, 4)))
    assert "Texel (1, 0, 0) of the result reads 1 texel of the input." in still_texts(
        show_move(x, x.clone(), (1, 0, 0))
    )
    assert "reads 4 texels" in repr(show_move(x, x.to(packing="width"), (0, 0, 1)))
    x.relu().output()
    (dispatch,) = g.plan().dispatches
    assert any(text.endswith(f" {dispatch.idle_invocations} idle") for text in still_texts(show_workgroups(dispatch)))
    with pytest.raises(vki.Error, match="a photograph is"):
        show_photos({"x": x})
