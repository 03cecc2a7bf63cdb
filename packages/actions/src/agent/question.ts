import type { Value, ValueMap } from '@stepwell/expressions';

/** What an agent is asked, whichever backend answers. */
export interface Question {
  readonly prompt: string;
  readonly model?: string;
  readonly role: string;
  readonly step: string;
  readonly token?: string;
  /** The agent's own folder, and the project's. */
  readonly cwd: string;
  readonly project: string;
}

/** One request for a chat completion. Messages and tools are in the API's own form. */
export interface Chat {
  readonly model?: string;
  readonly messages: readonly Value[];
  readonly tools?: readonly Value[];
}

export interface Completion {
  readonly message: ValueMap;
  /** It stops at the model's limit on length. */
  readonly isCutOff?: boolean;
  readonly inputTokens: number;
  readonly outputTokens: number;
}
