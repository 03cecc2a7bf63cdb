/** A value could not be computed. Workflows catch it under its `code`. */
export class ValueError extends Error {
  constructor(
    message: string,
    readonly code: 'expression' | 'limit' = 'expression',
  ) {
    super(message);
  }
}

/** A file stands where text is wanted. Unlike other failures, this never counts as a false condition. */
export class NotText extends ValueError {}

/** An expression's text is not valid. `offset` counts from the start of the text that was parsed. */
export class ParseError extends Error {
  constructor(
    message: string,
    readonly offset: number,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export function wrongCountMessage(name: string, least: number, most: number, given: number): string {
  const wanted = least === most ? `${most}` : `${least} to ${most}`;
  return `${name} takes ${wanted} argument${most === 1 ? '' : 's'}, not ${given}`;
}
