"""Runs pickled calls on every rank. Starting ranks is slow, so one launch serves many tests."""

import json
import pickle
import signal
import sys
import weakref
from contextlib import suppress
from pathlib import Path

from torch.nn.modules.module import register_module_forward_pre_hook
from transformers import AutoModelForImageTextToText

from diagramnet.runtime import ranks
from diagramnet.runtime.preemption import Preempted
from diagramnet.runtime.tracking import Tracker


class WarnedTracker(Tracker):
    """Sends SIGTERM to the last rank alone, after the first step."""

    def log(self, metrics, step=None):
        if step == 1 and ranks.rank() == ranks.world_size() - 1:
            signal.raise_signal(signal.SIGTERM)


def main(folder):
    sharded = {}
    have_run = weakref.WeakSet()
    alive_at_loads = {}
    load = AutoModelForImageTextToText.from_pretrained
    for name, (train, warned) in pickle.loads((folder / "cases.pickle").read_bytes()).items():
        out = folder / name
        out.mkdir(exist_ok=True)

        def count_and_load(*arguments, name=name, **options):
            alive_at_loads.setdefault(name, []).append(len(have_run))
            return load(*arguments, **options)

        AutoModelForImageTextToText.from_pretrained = count_and_load

        def note_shards(module, _, name=name):
            # Not the detector, nor the modules without weights in which transformers wraps its functions.
            in_language_model = type(module).__module__.startswith(("transformers.models", "peft"))
            if in_language_model and list(module.parameters()):
                have_run.add(module)
            for parameter in module.parameters(recurse=False):
                if hasattr(parameter, "ds_tensor") and parameter.ds_tensor.numel() < parameter.ds_numel:
                    sharded[name] = True

        if warned:
            with suppress(Preempted):
                train(out=out, tracker=WarnedTracker())
        with register_module_forward_pre_hook(note_shards):
            train(out=out, tracker=Tracker(out if ranks.is_main() else None))
    if ranks.is_main():
        (folder / "sharded.json").write_text(json.dumps(sorted(sharded)))
        (folder / "alive.json").write_text(json.dumps(alive_at_loads))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
