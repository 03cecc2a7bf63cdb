import { Problem } from '@stepwell/app';

/** One request's body, as a share knows it. */
export interface Holder {
  /** Stops reading the body, and answers with this. */
  refuse(problem: Problem): void;
}

/** Memory for the bodies of one class of requests. A body that is alone in it always fits. */
export interface Share {
  /**
   * The holder has received `size` bytes, and may have `most` in the end. Calls `proceed` once there is room for them, or
   * else refuses the holder.
   */
  grow(holder: Holder, size: number, most: number, proceed: () => void): void;
  /** All of the body has arrived. */
  complete(holder: Holder, size: number): void;
  release(holder: Holder): void;
}

export function noRoom(): Problem {
  const detail = 'The service holds as many request bodies as it may (setting limits.requestBytes). Try again.';
  return new Problem('busy', detail, { retryAfterSeconds: 1 });
}
