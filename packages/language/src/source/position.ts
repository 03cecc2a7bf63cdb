/** A place in a file. */
export interface Position {
  readonly line: number;
  readonly column: number;
}
