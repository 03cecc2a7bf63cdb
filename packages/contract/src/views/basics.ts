import { z } from 'zod';

/** The type of a schema's values, read-only throughout. */
export type Of<Schema> = Frozen<z.output<Schema>>;
export type Frozen<T> = unknown extends T ? T : { readonly [Key in keyof T]: Frozen<T[Key]> };

export const text = z.string();
export const int = z.int();
export const flag = z.boolean();
export const time = z.iso.datetime();
export const texts = z.array(text);
export const someText = text.nullable();
export const someTime = time.nullable();
export const counts = z.record(text, int);

export const list = <Row extends z.ZodType>(row: Row) => z.object({ data: z.array(row) });
export const page = <Row extends z.ZodType>(row: Row) =>
  list(row).extend({ next: someText.describe('The cursor of the next page') });

export const problem = z.looseObject({
  ...{ title: text, status: int, detail: text, code: text },
  errors: z.array(z.object({ field: text, detail: text })).optional(),
  run: text.optional().describe('The run that a limit has rejected'),
});
