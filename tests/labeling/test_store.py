from dataclasses import replace

import pytest
from fixtures.diagrams import LOOP
from PIL import Image

from diagramnet.data.native import write_native
from diagramnet.data.splits import write_example
from diagramnet.labeling.store import LabelStore, Notes, ResultStore, StaleEditError

NAME = "a[1].v2"


@pytest.fixture
def store(tmp_path):
    picture = write_example(tmp_path, NAME, Image.new("RGB", LOOP.size, "white"), LOOP).image
    picture.rename(picture.with_suffix(".PNG"))
    return LabelStore(tmp_path)


def repaint(store):
    Image.new("RGB", LOOP.size, "grey").save(store.picture_path(NAME))


def test_a_label_is_reviewed_only_with_the_picture_that_was_seen(store):
    store.note(NAME, reviewed=True)
    revision = store.revision(NAME)
    assert store.notes(NAME).reviewed
    repaint(store)
    store.note(NAME, questions_written=True)
    assert store.picture_changed(NAME) and not store.notes(NAME).reviewed
    with pytest.raises(StaleEditError):
        store.replace(NAME, LOOP, revision)
    store.note(NAME, reviewed=True)
    assert store.notes(NAME).reviewed and not store.picture_changed(NAME)


def test_a_new_label_inherits_nothing_from_an_earlier_one(store, tmp_path):
    store.replace(NAME, LOOP, store.revision(NAME))
    store.note(NAME, reviewed=True, questions_written=True)
    with store.locked():
        store.start(NAME)
    assert store.notes(NAME).model_copy(update={"picture": None}) == Notes()
    assert not list(tmp_path.glob("originals/*"))
    repaint(store)
    assert store.picture_changed(NAME)


def test_a_result_stays_reviewed_through_an_edit_but_not_when_it_is_recognised_again(store, tmp_path):
    results = ResultStore(tmp_path / "jsons", {NAME: store.picture_path(NAME)})
    results.note(NAME, reviewed=True)
    results.replace(NAME, replace(LOOP, edges=()), results.revision(NAME))
    assert results.notes(NAME).reviewed
    write_native(results.label_path(NAME), LOOP)
    assert not results.notes(NAME).reviewed
