"""The baseline that a Python team would deploy: FastAPI over an exact faiss index.

    service.py PORT VECTORS.npz

Everything that can be is computed at start-up. The handler is a coroutine, so it skips the thread
pool, and it bypasses FastAPI's validation and encoding, which would halve its speed.
"""

import json
import sys

import faiss
import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response

faiss.omp_set_num_threads(1)
stored = np.load(sys.argv[2])
item_names, item_vectors = stored["names"].tolist(), stored["vectors"]
histories = np.split(stored["seen"], stored["starts"][1:])
users = {f"u{user}": (item_vectors[seen].mean(axis=0, keepdims=True), frozenset(seen.tolist()))
         for user, seen in zip(stored["users"].tolist(), histories)}
index = faiss.IndexFlatIP(item_vectors.shape[1])
index.add(item_vectors)
app = FastAPI()


async def recommend(request: Request) -> Response:
    query = json.loads(await request.body())
    vector, seen = users[query["user"]]
    scores, found = index.search(vector, query["k"] + len(seen))
    items = [{"item": item_names[item], "score": score}
             for item, score in zip(found[0].tolist(), scores[0].tolist()) if item not in seen]
    return Response(json.dumps({"items": items[:query["k"]]}), media_type="application/json")


app.add_route("/recommend", recommend, ["POST"])
uvicorn.run(app, port=int(sys.argv[1]), loop="uvloop", http="httptools", log_level="error",
            access_log=False)
