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
