export type { Asker } from './actors.ts';
export { Forbidden } from './approvers.ts';
export { Client, type RunDetails, type Submission, type Updates } from './client.ts';
export { Data } from './data.ts';
export { Conflict } from './decide.ts';
export type { EntityDetails, EntityView, RevisionView } from './entities.ts';
export { postEvent } from './events.ts';
export type { AttemptRecord, VariablesView } from './inspection.ts';
export type { ItemView, Totals } from './items.ts';
export { jsonWith } from './json.ts';
export { type FileFaults, Layers, type LayerView, type ToolView, toolsAmong } from './layers.ts';
export { NotFound } from './not-found.ts';
export * from './operations/index.ts';
export { listProcesses, type ProcessView } from './processes.ts';
export type { QueueItemView } from './queue-items.ts';
export { QUEUE_STATUSES, type QueueView } from './queue-status.ts';
export { Queues } from './queues.ts';
export type { PlannedRun, ReplayPlan } from './replay/plan.ts';
export { MAX_RECOVERED, RECOVERY_ACTIONS } from './replay/recover.ts';
export type { Replayed } from './replay/replay.ts';
export type { ReplayRequest } from './replay/request.ts';
export { byFamily, parentsFirst } from './selection.ts';
export { SharedData } from './shared-data.ts';
export type { StepView } from './timeline.ts';
export { hashToken, newToken } from './tokens.ts';
export * as tracking from './tracking/index.ts';
export { listTriggers, TRIGGER_KINDS, type TriggerView } from './triggers.ts';
export { readViewRows, type ViewRow } from './view-rows.ts';
export { type AttemptView, type ErrorView, type LogView, type RunView, runJson, summaryOf } from './views.ts';
export { REASON_KINDS, type Why } from './why.ts';
export {
  type DefinitionView,
  type LimitsView,
  readLimits,
  toDefinitionView,
  toWorkflowView,
  type WorkflowView,
} from './workflows.ts';
