"""Reads a trained model straight from the database, as storage/versions.h describes it."""

import json
import sqlite3
from contextlib import closing

import numpy as np


class Reader:
    def __init__(self, data):
        self.words, self.at = np.frombuffer(data, "<u4"), 0

    def row(self, array):
        length = array["columns"]
        if not length:
            length, self.at = int(self.words[self.at]), self.at + 1
        words, self.at = self.words[self.at:self.at + length], self.at + length
        return words.view("<f4").astype(float) if array["type"] == "float" else words.astype(int)


class Stored:
    """stored["name"] is an array, or a list of rows where they differ in length.

    `users` and `nodes` give the row of each id.
    """

    def __init__(self, path, version):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            def ask(query):
                return db.execute(query, [version]).fetchall()

            [(arrays, record)] = ask("SELECT arrays, record FROM versions WHERE version = ?")
            chunks = ask("SELECT bytes FROM version_chunks WHERE version = ? ORDER BY position")
            people = ask("SELECT bytes FROM version_users WHERE version = ? ORDER BY position")
            user_names = dict(db.execute("SELECT id, name FROM users"))
            node_names = dict(db.execute("SELECT id, name FROM nodes"))

        shared = Reader(b"".join(chunk for chunk, in chunks))
        personal = [Reader(data) for data, in people]
        self.arrays = {}
        for array in json.loads(arrays):
            readers = personal if array["per_user"] else [shared] * array["rows"]
            rows = [reader.row(array) for reader in readers]
            self.arrays[array["name"]] = np.array(rows) if array["columns"] else rows
        self.options = json.loads(record)["options"]
        self.users = {user_names[live]: row for row, [live] in enumerate(self["user_ids"])}
        self.nodes = {node_names[live]: row for row, [live] in enumerate(self["node_ids"])}

    def __getitem__(self, name):
        return self.arrays[name]
