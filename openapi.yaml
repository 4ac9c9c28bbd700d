openapi: 3.0.3
info:
  title: kgrec
  version: 0.1.0
  license: {name: MIT}
  description: |
    kgrec recommends items from what people did and from a knowledge graph about the items.

    Send a credential as `Authorization: Bearer CREDENTIAL`. The admin key may do everything, and
    the API key everything outside `/admin`. A browser token may ask for recommendations and post
    events, for its own user only.

    Ids are UTF-8 text of up to 1,024 bytes, compared exactly; a JSON integer stands for its
    digits. Percent-encode an id in a path. Items share one namespace with the other entities of
    the graph, and users have their own.

    An error is an RFC 9457 problem document whose `detail` names the cause and the remedy. An
    unknown field or option is an error. A write is all or nothing, is on disk before its reply,
    and shows in the next request.
servers:
  - url: /
tags:
  - {name: Recommending, description: "Answers come from memory, and reflect every acknowledged write."}
  - {name: Events and users, description: "What people did, and who they are."}
  - {name: Catalogue, description: "Items, their attributes and the graph around them."}
  - {name: Files, description: "Data in and out in bulk."}
  - {name: Training, description: "Jobs run one at a time in the background, and the queue survives a restart."}
  - {name: Versions, description: "Each training run stores a version. One is active."}
  - {name: Server, description: "Health, figures and this description."}

paths:
  /recommend:
    post:
      tags: [Recommending]
      operationId: recommend
      summary: Recommend items for a user
      description: >-
        Filters apply before the best `k` are taken, so a page is short only when nothing else
        qualifies. With neither `user` nor `history`, the reply holds what is popular.
      security: &token [browserToken: [], apiKey: [], adminKey: []]
      requestBody:
        required: true
        content:
          application/json:
            example: {user: sci-fi-fan, k: 3, explain: true, fields: [title]}
            schema:
              type: object
              properties:
                user: &user {$ref: "#/components/schemas/User"}
                history: &history {$ref: "#/components/schemas/History"}
                k: &k {type: integer, minimum: 1, maximum: 1000, default: 10, description: How many items to return.}
                candidates: &candidates
                  description: Rank only these items.
                  type: array
                  maxItems: 10000
                  items: {$ref: "#/components/schemas/Id"}
                exclude: &exclude
                  description: Never return these items.
                  type: array
                  maxItems: 10000
                  items: {$ref: "#/components/schemas/Id"}
                filter: &filter {$ref: "#/components/schemas/Filter"}
                cap: &cap
                  type: object
                  maxProperties: 8
                  additionalProperties: {type: integer, minimum: 1}
                  description: 'How many items of a page may share a value of an attribute, as in `{"brand": 2}`.'
                include_seen: &include_seen {type: boolean, default: false, description: Also return items that the user has seen.}
                explain: &explain {type: boolean, default: false, description: Add `why` to each item.}
                fields: &fields {type: array, maxItems: 100, items: {type: string}, description: Attributes to return with each item.}
                cursor: &cursor {type: string, description: "The `next` of the previous page. Pages never overlap, up to 1,000 items in all."}
                version: &asked_version {$ref: "#/components/schemas/AskedVersion"}
      responses:
        "200": {$ref: "#/components/responses/Recommendations"}
        default: &problem {$ref: "#/components/responses/Problem"}

  /similar:
    post:
      tags: [Recommending]
      operationId: similar
      summary: Find items like one item, or like a basket
      description: Give `item` or `items`. When none of them is an item, the answer is 404.
      security: *token
      requestBody:
        required: true
        content:
          application/json:
            example: {item: alien, k: 3, explain: true}
            schema:
              type: object
              properties:
                item: {$ref: "#/components/schemas/Id"}
                items:
                  description: Several items, in place of `item`.
                  type: array
                  maxItems: 100
                  items: {$ref: "#/components/schemas/Id"}
                user: *user
                history: *history
                k: *k
                candidates: *candidates
                exclude: *exclude
                filter: *filter
                cap: *cap
                include_seen: *include_seen
                explain: *explain
                fields: *fields
                cursor: *cursor
                version: *asked_version
      responses:
        "200": {$ref: "#/components/responses/Recommendations"}
        default: *problem

  /predict:
    post:
      tags: [Recommending]
      operationId: predict
      summary: Estimate how likely a user is to want each item
      security: *token
      requestBody:
        required: true
        content:
          application/json:
            example: {user: sci-fi-fan, items: [aliens, notting-hill]}
            schema:
              type: object
              required: [items]
              properties:
                user: *user
                history: *history
                items:
                  description: The items to score.
                  type: array
                  maxItems: 10000
                  items: {$ref: "#/components/schemas/Id"}
                version: {$ref: "#/components/schemas/AskedVersion"}
      responses:
        "200":
          description: A probability for each item, in the order asked.
          content:
            application/json:
              schema:
                type: object
                required: [items, calibration, source, model, request_id]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [item, probability]
                      properties:
                        item: {type: string}
                        probability: {type: number, minimum: 0, maximum: 1, nullable: true, description: Null for an id that is no item.}
                  calibration: {$ref: "#/components/schemas/Calibration"}
                  source: {$ref: "#/components/schemas/Source"}
                  model: {$ref: "#/components/schemas/AnsweringModel"}
                  request_id: {$ref: "#/components/schemas/RequestId"}
        default: *problem

  /events:
    post:
      tags: [Events and users]
      operationId: postEvents
      summary: Record events
      description: >-
        One event or an array. An event is a repeat, and stored once, when its user, item, type and
        `id` match a stored one; without an `id`, when its user, item, type and time do. So give ids
        if you retry. A browser token may send 100 at once.
      security: *token
      requestBody:
        required: true
        content:
          application/json:
            example: {user: sci-fi-fan, item: aliens, type: click}
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Event"}
                - {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Event"}}
      responses:
        "200":
          description: The events are on disk.
          content:
            application/json:
              schema:
                type: object
                required: [added, repeated, skipped]
                properties:
                  added: {type: integer}
                  repeated: {type: integer}
                  skipped: {type: integer, description: Events dated before their user's erasure.}
        default: *problem

  /admin/events:
    delete:
      tags: [Events and users]
      operationId: deleteEvents
      summary: Delete events
      description: >-
        Undoes an import or a flood, or drops old events. An event must meet every condition, and
        there must be at least one. The same fields may come as a JSON body instead.
      security: &admin [adminKey: []]
      parameters:
        - {name: import, in: query, schema: {type: integer}, example: 2, description: The import that brought them.}
        - {name: item, in: query, schema: {type: string}, description: "Their item, aliases included."}
        - {name: type, in: query, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}, description: "From this time on, as RFC 3339 or Unix seconds."}
        - {name: before, in: query, schema: {type: string}, description: Before this time. An undated event meets neither bound.}
        - {name: dry_run, in: query, schema: {type: boolean, default: false}, example: true, description: "Count them, and delete nothing."}
      responses:
        "200":
          description: How many events met the conditions.
          content:
            application/json:
              schema:
                type: object
                required: [removed, dry_run]
                properties:
                  removed: {type: integer}
                  dry_run: {type: boolean}
        default: *problem

  /users:
    get:
      tags: [Events and users]
      operationId: searchUsers
      summary: Find users by the start of their id
      security: &api [apiKey: [], adminKey: []]
      parameters:
        - {name: q, in: query, schema: {type: string}, example: sci, description: What the id starts with.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 10}}
      responses:
        "200":
          description: The first matches, oldest user first.
          content:
            application/json:
              schema:
                type: object
                required: [users]
                properties:
                  users:
                    type: array
                    items:
                      type: object
                      required: [user, events]
                      properties:
                        user: {type: string}
                        events: {type: integer}
        default: *problem

  /users/{id}:
    get:
      tags: [Events and users]
      operationId: getUser
      summary: Read a user's events
      security: *api
      parameters:
        - &userId {name: id, in: path, required: true, schema: {type: string}, example: simulated-1}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
        - {name: offset, in: query, schema: {type: integer, default: 0}}
      responses:
        "200":
          description: One page of events, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [user, total, events]
                properties:
                  user: {type: string}
                  total: {type: integer}
                  events:
                    type: array
                    items:
                      type: object
                      required: [item, meaning]
                      properties:
                        item: {type: string}
                        time: {$ref: "#/components/schemas/Timestamp"}
                        type: {type: string}
                        value: {type: number}
                        id: {type: string}
                        request_id: {type: string}
                        meaning: {type: string, enum: [interest, unwanted, shown], description: How the event counts.}
        default: *problem
    delete:
      tags: [Events and users]
      operationId: eraseUser
      summary: Erase a user
      description: >-
        Removes the user from the data, from every stored version and from a job in progress.
        Importing an old file does not bring them back.
      security: *api
      parameters: [*userId]
      responses:
        "200":
          description: The user is gone.
          content:
            application/json:
              schema:
                type: object
                required: [erased, removed]
                properties:
                  erased: {type: boolean, description: False when there was no such user.}
                  removed: {type: integer, description: Events deleted.}
        default: *problem

  /users/{id}/merge:
    post:
      tags: [Events and users]
      operationId: mergeUser
      summary: Join a visitor to an account
      description: >-
        The visitor's events move to the account, and the old id becomes an alias of it. Either id
        may be new.
      security: *api
      parameters: [*userId]
      requestBody:
        required: true
        content:
          application/json:
            example: {into: simulated-2}
            schema:
              type: object
              required: [into]
              properties:
                into: {$ref: "#/components/schemas/Id"}
      responses:
        "200":
          description: The two are one user.
          content:
            application/json:
              schema:
                type: object
                required: [user, moved]
                properties:
                  user: {type: string}
                  moved: {type: integer, description: Events moved.}
        default: *problem

  /tokens:
    post:
      tags: [Events and users]
      operationId: createToken
      summary: Create a browser token
      description: >-
        Your back end can also sign one itself: it is an HS256 JWT with `sub` and `exp`, signed with
        the API key. A token without a user posts no events.
      security: *api
      requestBody:
        content:
          application/json:
            example: {user: sci-fi-fan}
            schema:
              type: object
              properties:
                user: {$ref: "#/components/schemas/Id"}
                expires_in: {type: integer, minimum: 1, maximum: 2592000, default: 3600, description: Seconds.}
      responses:
        "200":
          description: The token.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires]
                properties:
                  token: {type: string}
                  expires: {$ref: "#/components/schemas/Timestamp"}
        default: *problem

  /items:
    get:
      tags: [Catalogue]
      operationId: searchItems
      summary: Search items by title or id
      security: *api
      parameters:
        - {name: q, in: query, schema: {type: string}, example: alien, description: Words to find. Without any you get the most liked items.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      responses:
        "200":
          description: An item with exactly that id first, then the most liked.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [item, title, likes, hidden]
                      properties:
                        item: {type: string}
                        title: {type: string, nullable: true}
                        likes: {type: integer}
                        hidden: {type: boolean}
        default: *problem
    post:
      tags: [Catalogue]
      operationId: putItems
      summary: Add or replace items
      description: >-
        One item or an array, each with its `item`. A new item can be recommended at once, to people
        who like its neighbours in the graph.
      security: *api
      requestBody:
        required: true
        content:
          application/json:
            example: [{item: moon, attributes: {title: Moon, year: 2009, genre: [Science fiction]}}]
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Item"}
                - {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Item"}}
      responses: &itemsWritten
        "200":
          description: What changed.
          content:
            application/json:
              schema:
                type: object
                required: [added, changed, repeated]
                properties:
                  added: {type: integer}
                  changed: {type: integer}
                  repeated: {type: integer, description: Items that were already just so.}
        default: *problem
    patch:
      tags: [Catalogue]
      operationId: patchItems
      summary: Change parts of items
      description: >-
        What a request leaves out stays as it is, and `null` erases an attribute. An unknown item
        answers 404.
      security: *api
      requestBody:
        required: true
        content:
          application/json:
            example: [{item: alien, attributes: {price: 3.99}}]
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Item"}
                - {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Item"}}
      responses: *itemsWritten

  /items/{id}:
    get:
      tags: [Catalogue]
      operationId: getItem
      summary: Read an item
      security: *api
      parameters: &itemId
        - {name: id, in: path, required: true, schema: {type: string}, example: alien}
      responses:
        "200":
          description: The item's record.
          content:
            application/json:
              schema:
                type: object
                required: [item, attributes, hidden, aliases]
                properties:
                  item: {type: string}
                  attributes: {$ref: "#/components/schemas/Attributes"}
                  hidden: {type: boolean}
                  aliases: {type: array, items: {type: string}}
        default: *problem
    put:
      tags: [Catalogue]
      operationId: putItem
      summary: Add or replace an item
      description: >-
        This also undoes a deletion.
      security: *api
      parameters: *itemId
      requestBody:
        required: true
        content:
          application/json:
            example: {attributes: {title: Alien, year: 1979, director: Ridley Scott}}
            schema: {$ref: "#/components/schemas/Item"}
      responses: *itemsWritten
    patch:
      tags: [Catalogue]
      operationId: patchItem
      summary: Change part of an item
      security: *api
      parameters: *itemId
      requestBody:
        required: true
        content:
          application/json:
            example: {hidden: true}
            schema: {$ref: "#/components/schemas/Item"}
      responses: *itemsWritten
    delete:
      tags: [Catalogue]
      operationId: deleteItem
      summary: Delete an item
      description: >-
        It is gone from the next reply of every version, reasons included. An event never brings it
        back.
      security: *api
      parameters: *itemId
      responses: &removed
        "200":
          description: How many were deleted.
          content:
            application/json:
              schema:
                type: object
                required: [removed]
                properties:
                  removed: {type: integer}
        default: *problem

  /triples:
    post:
      tags: [Catalogue]
      operationId: addTriples
      summary: Add facts to the graph
      description: >-
        A triple whose head or tail is an item's id is a fact about that item.
      security: *api
      requestBody: &triples
        required: true
        content:
          application/json:
            example: [{head: aliens, relation: sequel_of, tail: alien}]
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Triple"}
                - {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Triple"}}
      responses:
        "200":
          description: What changed.
          content:
            application/json:
              schema:
                type: object
                required: [added, repeated]
                properties:
                  added: {type: integer}
                  repeated: {type: integer}
        default: *problem
    delete:
      tags: [Catalogue]
      operationId: deleteTriples
      summary: Delete facts
      description: >-
        A fact that comes from an attribute changes only with that attribute.
      security: *api
      requestBody: *triples
      responses: *removed

  /admin/import/events:
    post:
      tags: [Files]
      operationId: importEvents
      summary: Import a file of events
      description: >-
        A file with usual column names needs no options. An option that picks a column takes its
        name, its number from 1, or `none`. Importing the same file twice adds nothing.
      security: *admin
      parameters:
        - {name: user, in: query, schema: {type: string}, description: The column of user ids.}
        - &itemColumn {name: item, in: query, schema: {type: string}, description: The column of item ids.}
        - {name: time, in: query, schema: {type: string}, description: The column of times.}
        - {name: type, in: query, schema: {type: string}, description: The column of event types.}
        - {name: value, in: query, schema: {type: string}, description: The column of ratings or quantities.}
        - {name: id, in: query, schema: {type: string}, description: The column of event ids.}
        - {name: status, in: query, schema: {type: string}, description: "The column of order states. Cancelled, failed, refunded and voided orders are skipped."}
        - {name: min_value, in: query, schema: {type: number}, description: Events with a lower value count as seen but not wanted.}
        - &timeFormat {name: time_format, in: query, schema: {type: string}, description: "`unix`, `excel`, `day-first`, `month-first` or a `strptime` format."}
        - &decimal {name: decimal, in: query, schema: {type: string, enum: [point, comma]}, description: The decimal mark of numbers.}
        - &header {name: header, in: query, schema: {type: boolean}, description: "Whether the first row names the columns. Unless told, kgrec looks for a row of usual names."}
        - &separator {name: separator, in: query, schema: {type: string}, description: "The text between columns, or `tab` or `space`."}
        - &encoding {name: encoding, in: query, schema: {type: string}, description: "Such as `latin1`, for a file that is not UTF-8."}
        - &skipBadRows {name: skip_bad_rows, in: query, schema: {type: boolean, default: false}, description: Report unreadable rows and go on. Otherwise the first one refuses the file.}
        - &dryRun {name: dry_run, in: query, schema: {type: boolean, default: false}, description: "Report how the file would be read, and store nothing."}
      requestBody: &file
        required: true
        description: The file itself. Its format, gzip included, is read from its bytes, whatever the `Content-Type`.
        content:
          "*/*":
            schema: {type: string, format: binary}
      responses: &imported
        "200":
          description: How the file was read, and what it changed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ImportReport"}
        default: *problem

  /admin/import/items:
    post:
      tags: [Files]
      operationId: importItems
      summary: Import a product table
      description: >-
        Categories, brands, people and tags become relations of the graph. Once an items file has
        been imported, only items with a record are recommended.
      security: *admin
      parameters:
        - *itemColumn
        - name: columns
          in: query
          schema: {type: string}
          description: >-
            Roles for columns, by name or number, such as `Vendor:label,7:list`. The roles are
            `relation`, `list`, `label`, `labels`, `number`, `time`, `boolean`, `aliases`, `parent`,
            `hidden`, `published` and `ignore`. `Vendor:relation=brand` also names the attribute.
        - {name: replace, in: query, schema: {type: boolean, default: false}, description: "The file is the whole catalogue: items that it lacks are hidden."}
        - &force {name: force, in: query, schema: {type: boolean, default: false}, description: Let `replace` remove more than a fifth.}
        - *timeFormat
        - *decimal
        - *header
        - *separator
        - *encoding
        - *skipBadRows
        - *dryRun
      requestBody: *file
      responses: *imported

  /admin/import/triples:
    post:
      tags: [Files]
      operationId: importTriples
      summary: Import a knowledge graph
      security: *admin
      parameters:
        - {name: head, in: query, schema: {type: string}, description: The column of heads.}
        - {name: relation, in: query, schema: {type: string}, description: The column of relations.}
        - {name: tail, in: query, schema: {type: string}, description: The column of tails.}
        - {name: replace, in: query, schema: {type: boolean, default: false}, description: "The file is the whole graph: facts that it lacks are deleted."}
        - *force
        - *header
        - *separator
        - *encoding
        - *skipBadRows
        - *dryRun
      requestBody: *file
      responses: *imported

  /admin/imports:
    get:
      tags: [Files]
      operationId: listImports
      summary: Follow running imports
      security: *admin
      responses:
        "200":
          description: The imports that are under way.
          content:
            application/json:
              schema:
                type: object
                required: [imports]
                properties:
                  imports:
                    type: array
                    items:
                      type: object
                      required: [kind, dry_run, started, stage, rows, progress]
                      properties:
                        kind: &fileKind {type: string, enum: [events, items, triples]}
                        dry_run: {type: boolean}
                        started: {$ref: "#/components/schemas/Timestamp"}
                        stage: {type: string, enum: [surveying, reading, storing]}
                        rows: {type: integer}
                        progress: {type: number, description: From 0 to 1.}
        default: *problem

  /admin/export/events:
    get:
      tags: [Files]
      operationId: exportEvents
      summary: Export the events
      description: &roundTrip The file imports again to the same data.
      security: *admin
      responses: &exported
        "200":
          description: A CSV file with a header.
          content:
            text/csv:
              schema: {type: string}
        default: *problem

  /admin/export/items:
    get:
      tags: [Files]
      operationId: exportItems
      summary: Export the catalogue
      description: *roundTrip
      security: *admin
      responses: *exported

  /admin/export/triples:
    get:
      tags: [Files]
      operationId: exportTriples
      summary: Export the graph
      description: *roundTrip
      security: *admin
      responses: *exported

  /admin/export/recommendations:
    get:
      tags: [Files]
      operationId: exportRecommendations
      summary: Export every user's recommendations
      description: The columns are `user`, `rank`, `item` and `score`.
      security: *admin
      parameters:
        - {name: k, in: query, schema: {type: integer, default: 10}, description: Items for each user.}
        - &versionParameter {name: version, in: query, schema: {type: integer}, description: A stored version other than the active one.}
      responses: *exported

  /admin/export/embeddings:
    get:
      tags: [Files]
      operationId: exportEmbeddings
      summary: Export the item vectors
      description: The columns are `item`, `d1`, `d2` and so on. A model that has no item vectors answers 409.
      security: *admin
      parameters: [*versionParameter]
      responses: *exported

  /admin/backup:
    get:
      tags: [Files]
      operationId: backup
      summary: Download a backup
      description: A consistent copy of the database, taken while the server goes on working. Serve it with `--db` to restore it.
      security: *admin
      responses:
        "200":
          description: An SQLite database.
          content:
            application/vnd.sqlite3:
              schema: {type: string, format: binary}
        default: *problem

  /admin/retrain:
    post:
      tags: [Training]
      operationId: retrain
      summary: Train a model
      description: >-
        The active version keeps answering until the new one is stored. A request equal to a
        queued one gets that job back, and a full queue answers 503.
      security: *admin
      requestBody:
        content:
          application/json:
            example: {model: lightkgcn, options: {seed: 1}}
            schema:
              type: object
              properties:
                model: {type: string, description: One of the `models` of `GET /admin/models`. The first there is the default.}
                options: {$ref: "#/components/schemas/Options"}
      responses:
        "202": &job {$ref: "#/components/responses/Job"}
        default: *problem

  /admin/evaluate:
    post:
      tags: [Training]
      operationId: evaluate
      summary: Compare models on your data
      description: Holds events back, trains each model on the rest and measures it. Nothing is stored or activated.
      security: *admin
      requestBody:
        content:
          application/json:
            example: {models: [auto, lightkgcn], k: 10}
            schema:
              type: object
              properties:
                models: {type: array, items: {type: string}, default: [auto], description: "`popular` and `ease` are always added."}
                options: {type: object, additionalProperties: {$ref: "#/components/schemas/Options"}, description: Options by model name.}
                protocol:
                  type: string
                  enum: [time, random, last, clicks, new-items, new-users]
                  description: Which events are held back. The default is `time` when events have times, and otherwise `random`.
                k: {type: integer, minimum: 1, maximum: 1000, default: 20, description: The length of the lists that are measured.}
                seed: {type: integer, default: 1}
                max_users: {type: integer, minimum: 1, maximum: 1000000, default: 5000, description: Measure on a sample of this many users.}
                shuffled_graph: {type: boolean, default: true, description: "Also train on a shuffled graph, to show what the real one adds."}
                test:
                  type: array
                  description: Test events of your own, in place of a protocol.
                  items:
                    type: object
                    required: [user, item]
                    properties:
                      user: {$ref: "#/components/schemas/Id"}
                      item: {$ref: "#/components/schemas/Id"}
      responses:
        "202": *job
        default: *problem

  /admin/jobs:
    get:
      tags: [Training]
      operationId: listJobs
      summary: List jobs
      security: *admin
      responses:
        "200":
          description: The jobs, newest first, without their `curve`.
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: *problem

  /admin/jobs/{id}:
    get:
      tags: [Training]
      operationId: getJob
      summary: Follow a job
      security: *admin
      parameters: &jobId
        - {name: id, in: path, required: true, schema: {type: integer}, example: 1}
      responses:
        "200": *job
        default: *problem
    delete:
      tags: [Training]
      operationId: cancelJob
      summary: Cancel a job
      description: A running job turns `cancelled` shortly after the reply. One that has ended answers 409.
      security: *admin
      parameters: *jobId
      responses:
        "200": *job
        default: *problem

  /admin/models:
    get:
      tags: [Versions]
      operationId: listModels
      summary: List stored versions, and the models that can be trained
      security: *admin
      responses:
        "200":
          description: Versions and models.
          content:
            application/json:
              schema:
                type: object
                required: [active, pinned, versions, models]
                properties:
                  active: {type: integer, nullable: true, description: "The active version, or null before the first."}
                  pinned: {type: boolean, description: True after a rollback. Scheduled retraining waits until someone trains or activates again.}
                  versions: {type: array, items: {$ref: "#/components/schemas/Version"}, description: Newest first.}
                  models: {type: array, items: {$ref: "#/components/schemas/Model"}, description: The first is the default.}
        default: *problem

  /admin/models/{version}/activate:
    post:
      tags: [Versions]
      operationId: activateVersion
      summary: Activate a version
      description: Rolls back or forward, and ends any split. A damaged version answers 409.
      security: *admin
      parameters:
        - {name: version, in: path, required: true, schema: {type: integer}, example: 1}
      responses:
        "200":
          description: The version that now answers.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Version"}
        default: *problem

  /admin/split:
    put:
      tags: [Versions]
      operationId: startSplit
      summary: Split users between two versions
      description: >-
        A stable hash sends a share of the users to `version`, and the rest to the active one.
        Events that carry a reply's `request_id` count for the version that gave it.
      security: *admin
      requestBody:
        required: true
        content:
          application/json:
            example: {version: 1, share: 0.1}
            schema:
              type: object
              required: [version]
              properties:
                version: {type: integer, description: A stored version other than the active one.}
                share: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: true, default: 0.5, description: The part of the users who get it.}
      responses:
        "200": &split {$ref: "#/components/responses/Split"}
        default: *problem
    get:
      tags: [Versions]
      operationId: getSplit
      summary: Read the results of the latest split
      description: Answers 404 when there has never been one.
      security: *admin
      responses:
        "200": *split
        default: *problem
    delete:
      tags: [Versions]
      operationId: endSplit
      summary: End the split
      security: *admin
      responses:
        "200": *split
        default: *problem

  /admin/stats:
    get:
      tags: [Server]
      operationId: getStats
      summary: Read the size of the data
      security: *admin
      responses:
        "200":
          description: The data as of now.
          content:
            application/json:
              schema:
                type: object
                required: [users, items, events, triples, impressions, items_without_record, items_in_graph, graph_coverage, has_catalogue, server]
                properties:
                  users: {type: integer}
                  items: {type: integer, description: Items that can be recommended.}
                  events: {type: integer}
                  triples: {type: integer, description: Those that attributes make included.}
                  impressions: {type: integer}
                  items_without_record: {type: integer, description: Items that only events name. They train but are not recommended once there is a catalogue.}
                  items_in_graph: {type: integer}
                  graph_coverage: {type: number, description: The share of the items that the graph touches.}
                  has_catalogue: {type: boolean, description: An items file has been imported.}
                  server:
                    type: object
                    properties:
                      version: {type: string}
                      started: {$ref: "#/components/schemas/Timestamp"}
                      replica: {type: boolean}
                      lag_seconds: {type: number, description: How far a replica is behind its primary.}
        default: *problem

  /health:
    get:
      tags: [Server]
      operationId: health
      summary: Check that the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, enum: [alive]}
        default: *problem

  /ready:
    get:
      tags: [Server]
      operationId: ready
      summary: Check that requests can be answered
      description: >-
        Succeeds once the database is loaded, even with no data or model. Answers 503 before that,
        and on a replica that lags too far.
      security: []
      responses:
        "200":
          description: They can.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, enum: [ready]}
        default: *problem

  /metrics:
    get:
      tags: [Server]
      operationId: metrics
      summary: Read metrics for Prometheus
      security: []
      responses:
        "200":
          description: Requests, latency, jobs, versions, data sizes and memory.
          content:
            text/plain:
              schema: {type: string}

  /openapi.yaml:
    get:
      tags: [Server]
      operationId: openapiYaml
      summary: Read this description
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.3.
          content:
            application/yaml:
              schema: {type: string}

  /openapi.json:
    get:
      tags: [Server]
      operationId: openapiJson
      summary: Read this description as JSON
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.3.
          content:
            application/json:
              schema: {type: object}

components:
  securitySchemes:
    adminKey: {type: http, scheme: bearer, description: "`KGREC_ADMIN_KEY`. May do everything."}
    apiKey: {type: http, scheme: bearer, description: "`KGREC_API_KEY`. May do everything outside `/admin`. Keep it on your back end."}
    browserToken:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: >-
        An HS256 JWT with `sub` and `exp`, signed with the API key. It acts for that user only,
        sees only the `--public-fields`, and posts only the `--browser-types`.

  responses:
    Problem:
      description: The request was refused or failed, and nothing changed.
      content:
        application/problem+json:
          schema:
            type: object
            required: [title, status, detail]
            properties:
              type: {type: string}
              title: {type: string, description: The name of the status.}
              status: {type: integer}
              detail: {type: string, description: "The field or line, the cause and the remedy."}

    Recommendations:
      description: Items, best first.
      content:
        application/json:
          schema:
            type: object
            required: [items, source, model, request_id]
            properties:
              items: {type: array, items: {$ref: "#/components/schemas/Recommendation"}}
              next: {type: string, description: The `cursor` of the next page. Absent on the last.}
              warnings:
                type: array
                items: {type: string}
                description: Names in `filter`, `cap` or `fields` that no item has. Never for a token.
              source: {$ref: "#/components/schemas/Source"}
              model: {$ref: "#/components/schemas/AnsweringModel"}
              request_id: {$ref: "#/components/schemas/RequestId"}

    Job:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}

    Split:
      description: The split and its results so far.
      content:
        application/json:
          schema:
            type: object
            required: [id, running, started, share, basis, arms, verdict]
            properties:
              id: {type: integer}
              running: {type: boolean}
              started: {$ref: "#/components/schemas/Timestamp"}
              ended: {$ref: "#/components/schemas/Timestamp"}
              share: {type: number, description: The part of the users in the second arm.}
              basis: {type: string, enum: [impressions, replies], description: What the click rate is a share of.}
              arms:
                type: array
                description: The version that was active comes first.
                items:
                  type: object
                  required: [version, replies, shown, clicked, click_rate]
                  properties:
                    version: {type: integer}
                    replies: {type: integer, description: Lists that this version gave.}
                    shown: {type: integer, description: Replies that an impression points back at.}
                    clicked: {type: integer, description: Replies that an event of interest points back at.}
                    click_rate: {$ref: "#/components/schemas/Estimate"}
              verdict: {type: string, description: What the figures allow you to conclude.}

  schemas:
    Id:
      description: Text of up to 1,024 bytes. An integer stands for its digits.
      oneOf: &id [type: string, type: integer]
    User:
      description: Whom it is for. A browser token supplies its own user.
      oneOf: *id
    History:
      description: Items, oldest first, that count as the user's latest events in this request only.
      type: array
      maxItems: 10000
      items: {$ref: "#/components/schemas/Id"}
    AskedVersion: {type: integer, description: A stored version to ask in place of the active one. Not for browser tokens.}
    Timestamp: {type: string, format: date-time}
    RequestId: {type: string, description: Names this reply. Send it with the events that the reply leads to.}

    Event:
      type: object
      required: [item]
      properties:
        user: {description: Required unless a browser token supplies it., oneOf: &optionalId [{type: string, nullable: true}, type: integer]}
        item: {description: An item's id or one of its aliases., oneOf: *id}
        type:
          type: string
          nullable: true
          description: >-
            By default `impression` means shown; `dislike`, refunds, returns and ratings below half
            the scale mean seen but not wanted; anything else is interest.
        time:
          description: RFC 3339 or Unix seconds. The default is its arrival.
          oneOf: [{type: string, nullable: true}, type: number]
        value: {type: number, nullable: true, description: A rating or a quantity.}
        id: {description: "Your own id for the event, which makes a retry safe.", oneOf: *optionalId}
        request_id: {type: string, nullable: true, description: Of the reply that led to this event.}

    Item:
      type: object
      properties:
        item: {description: Required unless the path gives it., oneOf: *id}
        attributes: {$ref: "#/components/schemas/Attributes"}
        hidden: {type: boolean, description: A hidden item is in no reply.}
        aliases: {type: array, items: {$ref: "#/components/schemas/Id"}, description: "Other ids that count for this item, such as its variants' SKUs."}

    Attributes:
      type: object
      description: >-
        Text, numbers, times, booleans or lists of text, by name. Text that describes the item, such
        as a brand or a genre, is also a fact of the graph. Titles, prose and URLs are not.
      additionalProperties:
        oneOf: [{type: string, nullable: true}, type: number, type: boolean, {type: array, items: {$ref: "#/components/schemas/Id"}}]

    Triple:
      type: object
      required: [head, relation, tail]
      properties:
        head: {$ref: "#/components/schemas/Id"}
        relation: {$ref: "#/components/schemas/Id"}
        tail: {$ref: "#/components/schemas/Id"}

    Filter:
      type: object
      additionalProperties: true
      description: >-
        Conditions by attribute or relation, all of which must hold, such as
        `{"genre": {"in": ["jazz", "soul"]}, "price": {"lt": 20}, "brand": {"not": "Acme"}}`.
        The operators are `in`, `all`, `not`, `lt`, `lte`, `gt` and `gte`; a bare value or list
        means `in`. Times compare as times. An item that lacks the attribute passes only `not`. Up
        to 32 fields and 1,000 values.

    Source:
      type: string
      enum: [model, history, popular]
      description: >-
        `model` for a user whom training saw, `history` for one it did not, and `popular` when
        nothing is known or there is no model yet.

    Calibration:
      type: string
      enum: [impressions, sampled]
      description: >-
        With `impressions`, a probability is that of a click on a shown item. With `sampled`, the
        data held no impressions, and it is measured against one random unseen item per event.

    AnsweringModel:
      type: object
      nullable: true
      description: The version that answered. Null while there is no model.
      required: [name, version]
      properties:
        name: {type: string}
        version: {type: integer}

    Recommendation:
      type: object
      required: [item, score]
      properties:
        item: {type: string}
        score: {type: number, description: Orders this list. Scores of different lists do not compare.}
        fields: {type: object, description: "The attributes asked for, as far as the item has them."}
        why: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Reason"}, description: With `explain`. Empty when there is no reason to give.}

    Reason:
      type: object
      required: [kind, path, weight, text]
      properties:
        text: {type: string, description: The path as a sentence.}
        kind:
          type: string
          enum: [model, graph, co-occurrence]
          description: Whether the model's own attention or path scores chose the path, or a search of the graph, or what people like together.
        weight: {type: number, description: The weights of an item's reasons add up to 1.}
        path:
          type: array
          description: Steps that chain from an item of the history to this one.
          items:
            type: object
            required: [from, relation, to, backward]
            properties:
              from: {type: string}
              relation: {type: string, description: "A relation of the graph, or `also_liked` for what several people have in common."}
              to: {type: string}
              backward: {type: boolean, description: The step follows its triple from tail to head.}
              from_title: {type: string}
              to_title: {type: string}

    ImportReport:
      type: object
      required: [import, kind, dry_run, rows, added, changed, repeated, removed, skipped, skips, columns, types, warnings]
      properties:
        import: {type: integer, nullable: true, description: Names the import for `DELETE /admin/events`. Null in a dry run.}
        kind: *fileKind
        dry_run: {type: boolean}
        format: {type: string, enum: [delimited, json, n-triples]}
        separator: {type: string, nullable: true}
        header: {type: boolean}
        rows: {type: integer, description: Rows read.}
        added: {type: integer}
        changed: {type: integer}
        repeated: {type: integer, description: Rows that were already stored.}
        removed: {type: integer, description: Items hidden or facts deleted by `replace`.}
        skipped: {type: integer}
        skips:
          type: array
          description: The skipped rows by reason.
          items:
            type: object
            required: [reason, rows, lines]
            properties:
              reason: {type: string}
              rows: {type: integer}
              lines: {type: array, items: {type: integer}, description: The first few line numbers.}
              example: {type: string, description: What was wrong with the first.}
        columns:
          type: array
          items:
            type: object
            required: [number, name, read_as, samples]
            properties:
              number: {type: integer}
              name: {type: string, description: Empty when the file has no header.}
              read_as: {type: string, description: "A field such as `user`, a role such as `list`, or `ignore`."}
              attribute: {type: string, description: The attribute that the column became.}
              note: {type: string}
              samples: {type: array, items: {type: string}}
        types:
          type: array
          description: How each event type in the file counts.
          items:
            type: object
            required: [type, rows, counts_as]
            properties:
              type: {type: string, description: Empty for events that have none.}
              rows: {type: integer}
              counts_as: {type: string, enum: [interest, rating, shown, unwanted], description: A `rating` below half the scale is unwanted.}
        coverage:
          type: object
          description: The catalogue with this file in it.
          properties:
            items: {type: integer}
            items_in_graph: {type: integer}
            items_without_record: {type: integer}
        warnings: {type: array, items: {type: string}}

    Estimate:
      type: object
      nullable: true
      description: A mean with its 95% interval. Null when there was nothing to measure on.
      required: [mean, low, high]
      properties:
        mean: {type: number}
        low: {type: number}
        high: {type: number}

    Options:
      type: object
      description: Values by option name. `GET /admin/models` lists the options of each model.
      additionalProperties: {$ref: "#/components/schemas/OptionValue"}
    OptionValue:
      oneOf: [type: number, type: boolean, type: string]

    Model:
      type: object
      required: [name, summary, options]
      properties:
        name: {type: string}
        summary: {type: string}
        options:
          type: array
          items:
            type: object
            required: [name, kind, default, help]
            properties:
              name: {type: string}
              kind: {type: string, enum: [integer, real, flag, choice]}
              default:
                description: '`"auto"` when the model chooses the value from the data.'
                oneOf: [type: number, type: boolean, type: string]
              min: {type: number}
              max: {type: number}
              choices: {type: array, items: {type: string}}
              help: {type: string}

    Metrics:
      type: object
      description: Measured on validation events, with lists of 20.
      properties:
        users: {type: integer, description: How many users were measured.}
        recall: &estimate {$ref: "#/components/schemas/Estimate"}
        ndcg: *estimate
        auc: *estimate
        popular_recall: *estimate
        popular_ndcg: *estimate
        lead: *estimate

    Version:
      type: object
      required: [version, active, state]
      properties:
        active: {type: boolean}
        state: {type: string, enum: [ready, loading, damaged]}
        error: {type: string, description: What is wrong with a damaged version.}
        created: {$ref: "#/components/schemas/Timestamp"}
        version: &version {type: integer}
        model: &model {type: string}
        request: &request {type: object, description: What was asked for.}
        seconds: &seconds {type: number, description: How long the work took.}
        options: &options {$ref: "#/components/schemas/Options"}
        data: &data
          type: object
          description: What the model was trained on.
          properties:
            users: {type: integer}
            items: {type: integer}
            events: {type: integer}
            likes: {type: integer, description: Distinct pairs of a user and a wanted item.}
            triples: {type: integer}
            sequence: {type: integer, description: The last change to the database that it saw.}
        calibration: &calibration {$ref: "#/components/schemas/Calibration"}
        metrics: &metrics {$ref: "#/components/schemas/Metrics"}
        notes: &notes {type: string, description: "What training chose, such as the members of `auto`."}
        warnings: &warnings {type: array, items: {type: string}}
        ran_out_of_time: &ran_out_of_time {type: boolean, description: Training stopped at `max_seconds`.}
        held_back: &held_back {type: string, description: Why the version was not activated by itself. You can still activate it.}

    Job:
      type: object
      description: A training job that is done also carries the record of its version.
      required: [id, kind, state, scheduled, request, created]
      properties:
        id: {type: integer}
        kind: {type: string, enum: [train, evaluate]}
        state: {type: string, enum: [queued, running, done, failed, cancelled]}
        attempts: {type: integer, description: How often it has started without ending.}
        scheduled: {type: boolean, description: The server started it by itself.}
        created: {$ref: "#/components/schemas/Timestamp"}
        started: {$ref: "#/components/schemas/Timestamp"}
        finished: {$ref: "#/components/schemas/Timestamp"}
        error: {type: string, description: Why it failed.}
        progress:
          type: object
          required: [stage, fraction]
          properties:
            stage: {type: string}
            fraction: {type: number, minimum: 0, maximum: 1}
        curve:
          type: array
          description: One point for each epoch so far.
          items:
            type: object
            required: [stage, epoch, loss, validation]
            properties:
              stage: {type: string}
              epoch: {type: integer}
              loss: {type: number, nullable: true}
              validation: {type: number, nullable: true}
              seconds: {type: number, description: "Of learning since the last point, without validation."}
        activated: {type: boolean, description: The new version became the active one.}
        version: *version
        model: *model
        request: *request
        seconds: *seconds
        options: *options
        data: *data
        calibration: *calibration
        metrics: *metrics
        notes: *notes
        warnings: *warnings
        ran_out_of_time: *ran_out_of_time
        held_back: *held_back
        result: {$ref: "#/components/schemas/Evaluation"}

    Evaluation:
      type: object
      description: The result of an evaluation job.
      required: [protocol, k, users, models, verdict]
      properties:
        protocol: {type: string, enum: [time, random, last, clicks, new-items, new-users, given]}
        k: {type: integer}
        seed: {type: integer}
        users: {type: integer, description: How many users were measured.}
        train_likes: {type: integer}
        test_likes: {type: integer}
        test_unknown: {type: integer, description: Events of `test` whose user or item is not in the data.}
        best: {type: string, description: The model to use.}
        verdict: {type: string, description: "Which model to use, and why."}
        models:
          type: array
          description: >-
            `graph_gain` is a model's NDCG less its NDCG with a shuffled graph. `behind_best` is the
            best model's NDCG less this one's, paired by user.
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              seconds: {type: number, description: Training time.}
              coverage: {type: number, nullable: true, description: The share of the catalogue that appears in some list.}
              recall: *estimate
              precision: *estimate
              hit_rate: *estimate
              ndcg: *estimate
              auc: *estimate
              f1: *estimate
              calibration_error: *estimate
              graph_gain: *estimate
              behind_best: *estimate
              new_items: {$ref: "#/components/schemas/Slice"}
              short_histories: {$ref: "#/components/schemas/Slice"}

    Slice:
      type: object
      description: The figures for one part of the test events.
      required: [users, recall, ndcg]
      properties:
        users: {type: integer}
        recall: *estimate
        ndcg: *estimate
