"""Other tools' formats: eye trackers' exports and OpenFace's table in, OpenFace's table and BIDS out."""
