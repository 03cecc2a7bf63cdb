/** The user asked for something that cannot be done. The message is printed as it stands. */
export class UsageError extends Error {}

export function unknownRun(id: string): never {
  throw new UsageError(`There is no run "${id}". "stepwell runs" lists them.`);
}
