import type { Place } from '@stepwell/machine';

/** Which workers may take a task. Each route is a queue of its own. */
export interface Route {
  readonly label?: string;
  readonly host?: string;
}

/** Neither a label nor a host's id has an `@`. The queue that all workers take from is the empty name. */
export function queueOf({ label = '', host }: Route): string {
  return host === undefined ? label : `${label}@${host}`;
}

export function routeOf(queue: string): Route {
  const [label, host] = queue.split('@');
  return { label: label || undefined, host };
}

export function queuesOf({ host, labels }: Place): string[] {
  return [undefined, ...labels].flatMap((label) => [queueOf({ label }), queueOf({ label, host })]);
}
