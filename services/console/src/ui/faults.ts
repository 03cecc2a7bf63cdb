// What is wrong with a form's values. Each fault is shown at its field, and all of them at once.
import { StepwellError } from '@stepwell/sdk/errors';
import { createContext, type RefObject, useState } from 'react';
import { plural } from '../words.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
/** By the id of the control. */
type Faults = Readonly<Record<string, string | undefined>>;

export const FieldFaults = createContext<Faults>({});

interface Checking {
  readonly faults: Faults;
  /** What belongs to no field, and how many fields are at fault. */
  readonly summary: string;
  /** Says whether the browser finds every value right. */
  check(): boolean;
  /** A fault that the service names by a control's name goes to that control. */
  showRefusal(error: Error): void;
  clear(control: Element): void;
}

export function useFaults(form: RefObject<HTMLFormElement | null>): Checking {
  const [{ faults, others }, setFound] = useState({ faults: {} as Faults, others: [] as string[] });
  const controls = (): Control[] => [...(form.current?.querySelectorAll<Control>('.field [id][name]') ?? [])];
  const show = (faultOf: (control: Control) => string, rest: string[] = []): boolean => {
    const wrong = controls().filter(faultOf);
    setFound({ faults: Object.fromEntries(wrong.map((control) => [control.id, faultOf(control)])), others: rest });
    wrong[0]?.focus({ preventScroll: true });
    wrong[0]?.scrollIntoView({ block: 'center' });
    return wrong.length === 0;
  };
  const count = Object.values(faults).filter(Boolean).length;
  return {
    faults,
    summary: [...others, ...(count > 0 ? [`Correct the ${plural(count, 'marked field')}.`] : [])].join('\n'),
    check: () => show((control) => (control.validity.valueMissing ? 'This is required.' : control.validationMessage)),
    showRefusal(error) {
      const named = error instanceof StepwellError ? error.errors : [];
      const isOf = (field: string, { name }: Control): boolean => `${field}.`.startsWith(`${name}.`);
      const rest = named.filter(({ field }) => !controls().some((control) => isOf(field, control)));
      show(
        (control) => named.flatMap(({ field, detail }) => (isOf(field, control) ? detail : [])).join('\n'),
        rest.length === named.length ? [error.message] : rest.map(({ detail }) => detail),
      );
    },
    clear: ({ id }) => faults[id] && setFound({ faults: { ...faults, [id]: undefined }, others }),
  };
}
