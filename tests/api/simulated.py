"""A small simulated shop with a planted pattern: each user likes the items of one group.

The graph tells the groups apart too, through `genre`, `director` and `series`. `colour` and
`price` say nothing about taste.
"""

import random
from dataclasses import dataclass

START = 1_700_000_000  # Unix seconds
COLOURS = ("red", "green", "blue")


@dataclass
class Data:
    groups: int
    events: list  # user, item, time
    items: list  # item, title, genre, director, colour, price
    triples: list  # head, relation, tail

    @property
    def users(self):
        return list({event["user"]: None for event in self.events})

    def group(self, identifier):
        """The group of a user such as "u7", or of an item such as "i12"."""
        return int(identifier[1:]) % self.groups

    def seen(self, user):
        """The user's items, oldest first."""
        return [event["item"] for event in self.events if event["user"] == user]

    def share_in_group(self, user, items):
        """How much of a list fits the user's taste. Chance is 1 / groups."""
        return sum(self.group(item) == self.group(user) for item in items) / len(items)


def simulate(users=80, items=80, groups=4, events_per_user=10, noise=0.05, seed=1):
    """Users are u0, u1, ... and items i0, i1, ...; the number modulo `groups` is the group."""
    rng = random.Random(seed)
    events = []
    for user in range(users):
        own = range(user % groups, items, groups)
        liked = [rng.randrange(items) if rng.random() < noise else item
                 for item in rng.sample(own, min(events_per_user, len(own)))]
        events += [{"user": f"u{user}", "item": f"i{item}", "time": START + step * 86400 + user}
                   for step, item in enumerate(dict.fromkeys(liked))]
    catalogue = [{"item": f"i{item}", "title": f"Title {item}", "genre": f"genre{item % groups}",
                  "director": f"director{item % (2 * groups)}", "colour": rng.choice(COLOURS),
                  "price": item + 0.5} for item in range(items)]
    triples = [{"head": f"i{item}", "relation": "series", "tail": f"series{item % (3 * groups)}"}
               for item in range(items)]
    return Data(groups, events, catalogue, triples)
