import { parseExact } from '@stepwell/sdk/json';
import type { Json, TrackedArtifactRow, TrackedEventRow, TrackedItemRow, TrackedRunRow } from '@stepwell/store';

export const textOf = (json: Json | null): string | null => JSON.parse(json ?? 'null');
const dataOf = (json: Json | null): unknown => parseExact(json ?? 'null');
const timeOf = (time: Date | null): string | null => time?.toISOString() ?? null;

export function toRun(run: TrackedRunRow) {
  return {
    id: run.id,
    workflowName: run.workflow,
    status: run.status,
    source: textOf(run.source),
    startedAt: run.started_at.toISOString(),
    finishedAt: timeOf(run.finished_at),
    lastError: textOf(run.last_error),
    metadata: dataOf(run.metadata),
  };
}

export function toItem(item: TrackedItemRow) {
  return {
    id: item.id,
    workflowName: item.workflow,
    itemKey: item.key,
    itemType: item.type,
    runId: item.run,
    stage: item.stage,
    state: item.state,
    priority: item.priority,
    attemptCount: item.attempts,
    maxAttempts: item.max_attempts,
    nextRetryAt: timeOf(item.next_retry_at),
    leaseOwner: item.lease_owner,
    leaseExpiresAt: timeOf(item.lease_expires_at),
    lastError: textOf(item.last_error),
    lastErrorType: item.last_error_type,
    createdAt: item.created_at.toISOString(),
    updatedAt: item.updated_at.toISOString(),
    metadata: dataOf(item.metadata),
  };
}

export function toEvent(event: TrackedEventRow) {
  return {
    id: event.id,
    runId: event.run,
    itemId: event.item,
    eventType: event.type,
    stage: event.stage,
    state: event.state,
    message: textOf(event.message),
    error: textOf(event.error),
    idempotencyKey: event.idempotency_key,
    createdAt: event.created_at.toISOString(),
    metadata: dataOf(event.metadata),
  };
}

export function toArtifact(artifact: TrackedArtifactRow) {
  return {
    id: artifact.id,
    itemId: artifact.item,
    eventId: artifact.event,
    artifactKind: artifact.kind,
    artifactRef: artifact.ref,
    role: artifact.role,
    createdAt: artifact.created_at.toISOString(),
    metadata: dataOf(artifact.metadata),
  };
}

export type Run = ReturnType<typeof toRun>;
export type Item = ReturnType<typeof toItem>;
export type Event = ReturnType<typeof toEvent>;
export type Artifact = ReturnType<typeof toArtifact>;
