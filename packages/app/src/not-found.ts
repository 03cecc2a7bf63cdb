export class NotFound extends Error {
  override readonly name = 'NotFound';
}

export function noSuchRun(id: string): never {
  throw new NotFound(`There is no run "${id}".`);
}
