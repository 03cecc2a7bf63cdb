import { boolean, defaulted, json, nullable, type Row, text, timestamp } from './columns.ts';

const DEFINITION = { hash: text, file: json, source: json, program: json, build: nullable(text) };
export type DefinitionRow = Row<typeof DEFINITION>;

const WORKFLOW = { name: text, definition: text, layer: nullable(text) };
export type PublishedWorkflow = Row<typeof WORKFLOW>;

/** A published file. Where it has faults, its entries are those of its last good version. */
const FILE = { path: text, layer: nullable(text), kind: text, entries: json, faults: nullable(json) };
export type FileRow = Row<typeof FILE>;

const FOLDER = { name: text, folder: json };
export type FolderRow = Row<typeof FOLDER>;

const PAUSE = {
  workflow: text,
  /** Only its schedules are paused. */
  is_schedule: boolean,
  actor: text,
  reason: text,
  at: defaulted(timestamp),
  ended_at: nullable(timestamp),
};
export type WorkflowPause = Row<typeof PAUSE>;

/** A build that a scheduler has published. */
const BUILD = {
  name: text,
  is_current: boolean,
  /** The hash of each of its pinned workflows, by name. Its runs start their children from these. */
  workflows: json,
  published_at: defaulted(timestamp),
};

export const WORKFLOW_TABLES = {
  builds: BUILD,
  workflow_pauses: PAUSE,
  definitions: DEFINITION,
  workflows: WORKFLOW,
  files: FILE,
  folders: FOLDER,
  active_layer: { name: nullable(text), since: defaulted(timestamp) },
};
