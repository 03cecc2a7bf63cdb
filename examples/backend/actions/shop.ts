interface Line {
  readonly cents: number;
  readonly quantity: number;
}

export function total({ lines }: { lines: readonly Line[] }): number {
  return lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
}

export function ship({ customer }: { customer: string }): string {
  return `post to ${customer.toLowerCase()}`;
}
