import pandas as pd

from prlib.vision.video.track_table import TRACK_COLUMNS, summarise_tracks


def test_summary_has_time_range_frame_count_and_most_frequent_name():
    tracks = pd.DataFrame(
        {
            "frame": [0, 1, 1, 2, 3, 4, 5],
            "seconds": [0.0, 0.1, 0.1, 0.2, 0.3, 0.4, 0.5],
            "track": [1, 1, 2, 1, 1, 1, 1],
            "name": ["", "", "", "", "Ada", "Bo", "Bo"],
        }
    )
    assert summarise_tracks(tracks).to_dict("records") == [
        {"track": 1, "first": 0.0, "last": 0.5, "frames": 6, "name": "Bo"},
        {"track": 2, "first": 0.1, "last": 0.1, "frames": 1, "name": ""},
    ]


def test_empty_table_gives_empty_summary():
    assert summarise_tracks(pd.DataFrame([], columns=TRACK_COLUMNS)).empty
