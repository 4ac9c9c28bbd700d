// The shapes that the console relies on. openapi.yaml describes the replies in full.

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {string} lead
 * @property {boolean} [public] needs no key
 * @property {(signal: AbortSignal) => Promise<HTMLElement[]>} draw the signal aborts on leaving
 */

/**
 * Makes a listener that sends a request and then refreshes the page.
 * @typedef {(method: string, path: string, body?: object) => () => void} Act
 */

/** @typedef {{mean: number, low: number, high: number} | null} Estimate */

/**
 * @typedef {object} Stats
 * @property {number} users
 * @property {number} items
 * @property {number} events
 * @property {number} triples
 * @property {number} items_without_record
 * @property {number} graph_coverage
 */

/**
 * @typedef {object} ImportReport
 * @property {number | null} import
 * @property {"events" | "items" | "triples"} kind
 * @property {boolean} dry_run
 * @property {number} rows
 * @property {number} added
 * @property {number} changed
 * @property {number} removed
 * @property {number} repeated
 * @property {number} skipped
 * @property {{reason: string, rows: number, lines: number[], example?: string}[]} skips
 * @property {{number: number, name: string, read_as: string, note?: string,
 *   samples: string[]}[]} columns
 * @property {{type: string, rows: number,
 *   counts_as: "interest" | "rating" | "shown" | "unwanted"}[]} types
 * @property {string[]} warnings
 */

/** @typedef {{kind: string, stage: string, rows: number, progress: number}} RunningImport */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {string} summary
 * @property {{name: string, kind: string, default: number | boolean | string, min?: number,
 *   max?: number, choices?: string[], help: string}[]} options
 */

/**
 * @typedef {object} Version
 * @property {number} version
 * @property {boolean} active
 * @property {string} state
 * @property {string} [model]
 * @property {string} [created]
 * @property {string} [error]
 * @property {string} [held_back]
 * @property {{options?: Record<string, unknown>}} [request]
 * @property {string[]} [warnings]
 * @property {Record<"recall" | "ndcg" | "auc" | "popular_ndcg", Estimate>} [metrics]
 */

/**
 * @typedef {{active: number | null, pinned: boolean, versions: Version[],
 *   models: Model[]}} Models
 */

/**
 * @typedef {object} Job
 * @property {number} id
 * @property {"train" | "evaluate"} kind
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} state
 * @property {boolean} scheduled
 * @property {{model?: string, models?: string[]}} request
 * @property {string} created
 * @property {{stage: string, fraction: number}} [progress]
 * @property {{stage: string, epoch: number, loss: number | null,
 *   validation: number | null}[]} [curve]
 * @property {number} [seconds]
 * @property {string} [error]
 * @property {string} [model]
 * @property {number} [version]
 * @property {boolean} [activated]
 * @property {string} [held_back]
 * @property {string} [notes]
 * @property {string[]} [warnings]
 * @property {boolean} [ran_out_of_time]
 * @property {Evaluation} [result]
 */

/**
 * @typedef {object} Evaluation
 * @property {string} protocol
 * @property {number} k
 * @property {number} users
 * @property {string} best
 * @property {string} verdict
 * @property {({name: string, seconds: number, coverage: number | null} &
 *   Record<"recall" | "ndcg" | "auc" | "graph_gain", Estimate>)[]} models
 */

/**
 * @typedef {object} Split
 * @property {boolean} running
 * @property {string} started
 * @property {number} share
 * @property {"impressions" | "replies"} basis
 * @property {{version: number, replies: number, shown: number, clicked: number,
 *   click_rate: Estimate}[]} arms
 * @property {string} verdict
 */

/**
 * @typedef {object} Reason
 * @property {string} text
 * @property {number} weight
 * @property {{from: string, relation: string, to: string,
 *   from_title?: string, to_title?: string}[]} path
 */

/**
 * @typedef {object} Recommendations
 * @property {{item: string, score: number, fields: Record<string, string>, why: Reason[]}[]} items
 * @property {"model" | "history" | "popular"} source
 * @property {{name: string, version: number} | null} model
 * @property {string[]} [warnings]
 */

/**
 * @typedef {object} Schema
 * @property {string} [type]
 * @property {string} [description]
 * @property {boolean} [nullable]
 * @property {string[]} [enum]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [maxItems]
 * @property {Schema} [items]
 * @property {Schema[]} [oneOf]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 */

/**
 * @typedef {{name: string, in: string, schema: Schema, description?: string, required?: boolean,
 *   example?: unknown}} Parameter
 * @typedef {{description?: string,
 *   content?: Record<string, {schema: Schema, example?: object}>}} Body
 */

/**
 * @typedef {object} Operation
 * @property {string[]} tags
 * @property {string} summary
 * @property {string} [description]
 * @property {object[]} [security] the weakest credential first
 * @property {Parameter[]} [parameters]
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} responses
 */

/**
 * @typedef {object} Spec
 * @property {{description: string}} info
 * @property {{name: string, description: string}[]} tags
 * @property {Record<string, Record<string, Operation>>} paths
 * @property {{responses: Record<string, Body>}} components
 */

export {};
