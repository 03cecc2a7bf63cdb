export type { Asker } from './access/actors.ts';
export { hashToken, newToken } from './access/tokens.ts';
export { Client, type RunDetails, type Submission, type Updates } from './client.ts';
export * from './dashboards/index.ts';
export { SharedData } from './documents/shared-data.ts';
export type { EntityDetails, EntityView, RevisionView } from './entities/entities.ts';
export { Data } from './installation/data.ts';
export { jsonWith } from './json.ts';
export type { ItemView, Totals } from './ledger/items.ts';
export { NotFound } from './not-found.ts';
export type { QueueItemView } from './queues/items.ts';
export { listProcesses, type ProcessView } from './queues/processes.ts';
export { Queues } from './queues/queues.ts';
export { QUEUE_STATUSES, type QueueView } from './queues/status.ts';
export { readViewRows, type ViewRow } from './queues/view-rows.ts';
export type { PlannedRun, ReplayPlan } from './replay/plan.ts';
export { MAX_RECOVERED, RECOVERY_ACTIONS } from './replay/recover.ts';
export type { Replayed } from './replay/replay.ts';
export type { ReplayRequest } from './replay/request.ts';
export { Forbidden } from './runs/approvers.ts';
export { Conflict } from './runs/decide.ts';
export type { AttemptRecord, VariablesView } from './runs/inspection.ts';
export { byFamily, parentsFirst } from './runs/selection.ts';
export type { StepView } from './runs/timeline.ts';
export { type AttemptView, type ErrorView, type LogView, type RunView, runJson, summaryOf } from './runs/views.ts';
export { REASON_KINDS, type Why } from './runs/why.ts';
export * as tracking from './tracking/index.ts';
export { postEvent } from './workflows/events.ts';
export { type FileFaults, Layers, type LayerView, type ToolView, toolsAmong } from './workflows/layers.ts';
export { listTriggers, TRIGGER_KINDS, type TriggerView } from './workflows/triggers.ts';
export {
  type DefinitionView,
  type LimitsView,
  readLimits,
  toDefinitionView,
  toWorkflowView,
  type WorkflowView,
} from './workflows/workflows.ts';
