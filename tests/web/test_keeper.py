import shutil
from collections import Counter

from trees import eventually, found, hazards_folder, plant, sabotage

from findling import Library
from findling.web.keeper import MOST_UPDATES_AT_ONCE, Keeper


def test_updates_past_the_limit_queue(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(hazards_folder(tmp_path / "hazards"))
    names = [f"{number}.txt" for number in range(MOST_UPDATES_AT_ONCE + 1)]
    root = plant(tmp_path / "root", dict.fromkeys(names, "gecko"))
    faults = [sabotage(root / name, "hang") for name in names]
    with Library(tmp_path / "index", jobs=1) as library:
        keeper = Keeper(library)

        def phases():
            return Counter(activity.phase for activity in keeper.activities().values())

        try:
            for source in library.remember(*(root / name for name in names)):
                keeper.update([source.location])
            eventually(lambda: sum((one / "reached").exists() for one in faults) == len(names) - 1)
            assert phases() == {"reading": MOST_UPDATES_AT_ONCE, "queued": 1}
        finally:
            for fault in faults:
                shutil.rmtree(fault.rename(fault.with_suffix(".gone")))
        eventually(lambda: not phases())
        assert found(library, "gecko") == names
