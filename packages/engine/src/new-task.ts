import type { TaskRow } from '@stepwell/store';
import { queueOf } from './delivery/routes.ts';

type Essentials = Pick<TaskRow, 'run' | 'id' | 'root' | 'workflow' | 'kind' | 'state' | 'priority' | 'due_at'>;

export function newTask({ run, id, root, workflow, kind, state, priority, due_at }: Essentials): TaskRow {
  return {
    run,
    id,
    root,
    workflow,
    kind,
    state,
    priority,
    due_at,
    queue: queueOf({}),
    place: null,
    attempt: 1,
    crashes: 0,
    delivery: 1,
    created_at: null,
    started_at: null,
    worker: null,
    claim: null,
    is_cancelled: false,
    child: null,
    path: null,
    item: null,
    item_id: null,
    key_task: null,
    wait: null,
    action: null,
    timeout_ms: null,
    at_most_once: false,
    throttle: null,
    throttle_ms: null,
    has_turn: false,
    held_by: null,
    counted_at: null,
    args: null,
  };
}
