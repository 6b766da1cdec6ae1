// What the server sends. The Go side is in internal/ui and internal/trial.

/**
 * @typedef {{kind: "null" | "string" | "number" | "bool" | "list" | "map", text?: string, items?: Value[], entries?: Entry[], hashed?: boolean}} Value
 * @typedef {{key: string, value: Value}} Entry
 * @typedef {{condition: string, to: string[]}} Arm
 * @typedef {{id: string, generated?: boolean, component: string, options: Entry[], to: string[], arms: Arm[], shards: Vertex[],
 *   weight?: number, source?: {file: string, line: number, lines: string[]}, origin?: object}} Vertex
 * @typedef {{instance: string, vertices: Vertex[], locked: string}} Graph
 */

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{w: number, h: number, boxes: Point[], routes: {points: Point[], label: Point}[]}} Drawing
 */

/**
 * @typedef {"green" | "yellow" | "red"} Status
 * @typedef {{latency?: number, inFlight?: number, tuning?: {why: string}}} Traffic
 * @typedef {Traffic & {id: string, state: string, out: number, failures: number, error: string}} Shard
 * @typedef {Traffic & {in?: number, out?: number, failed?: number, dropped?: number, busy?: number, edges?: number[], trouble?: string,
 *   shards?: Shard[]}} Counters
 * @typedef {{id: string, workers: number, status: Status, reason: string, since: number, backlog: number, blocked: number,
 *   toFull: number, pipeline: string, vertex: string, shard: string, advice: string}} Queue
 * @typedef {{pipeline: string, status: Status, kind: string, vertex: string, shard: string, cause: string, action: string}} Finding
 * @typedef {{id: string, state: string, status: Status}} Pipeline
 * @typedef {{at: number, in: number, out: number, busy: number, backlog: number}} Moment
 * @typedef {{pipelines: Pipeline[], node: {status: Status, problems: Finding[]}, id: string, instance: string, at: number, reloadError?: string,
 *   vertices: Record<string, Counters>, queues: Queue[], history: {vertex: string, points: Moment[]}}} Reading
 */

/**
 * @typedef {{pipeline?: string, vertex: string, component: string, file?: string, line?: number, text: string}} Hit
 * @typedef {{from: string, to: string, record: string}} Origin
 * @typedef {{from: string, to: string, at: number, event: string, origin: Origin}} Sample
 */

/**
 * @typedef {{field: string, pattern: string, pattern_matched: string, stuck: string, within?: string[], skipped: string,
 *   matched: string, rest: string}} Miss
 * @typedef {{vertex: string, component: string, nanos: number, changes?: {field: string, before?: unknown, after?: unknown}[],
 *   arm?: number, condition?: string, to?: string[], emitted?: number, dropped?: boolean, failed?: boolean, error?: string,
 *   skipped?: string, withheld?: boolean, misses?: Miss[], pipeline?: string}} Step
 * @typedef {{line: string, path: string[] | null, steps: Step[] | null, outputs: {pipeline?: string, vertex: string, event: unknown}[] | null,
 *   error?: string}} Result
 */

/**
 * @typedef {{name: string, type: string, help: string, default: string, values: string[] | null, required: boolean,
 *   advanced: boolean, secret: boolean, common: boolean}} Option
 * @typedef {{component: string, summary: string, options: Option[]}} Plugin
 * @typedef {{name: string, title: string, ending: string}} Syntax
 * @typedef {{name: string, text: string}} ConfigFile
 * @typedef {{syntax: string, files: ConfigFile[], inputOptional: boolean}} Loaded
 * @typedef {{files: ConfigFile[], patched: boolean, notes: string[]}} Export
 * @typedef {{severity: "error" | "warning" | "info", code: string, message: string, hint?: string, vertex?: string, option?: string}} Problem
 */

export {};
