export const EXIT = { completed: 0, failed: 1, usage: 2, rejected: 3, waiting: 4, interrupted: 130 } as const;

let isMeant = false;

/** The one way in which Stepwell itself ends the process. */
export function exit(code: number): never {
  isMeant = true;
  process.exit(code);
}

export function isExitMeant(): boolean {
  return isMeant;
}
